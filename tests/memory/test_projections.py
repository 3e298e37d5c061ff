"""What a project sees of the memory: its selection, its own documents, bundles, and how new it all is."""

import pytest
from guidance import stream

TEXTS = {"ops/a.md": "# A\nDeploy.\n", "ops/b.md": "# B\nDeploy twice.\n", "style.md": "# Style\n"}
A, B = "mem_000000000000", "mem_000000000001"


@pytest.fixture
def guided(crew):
    crew.origin.git("fast-import", stdin=stream(TEXTS).encode())
    crew.ann.ok("sync")
    return crew.ann


def paths(repo, *words):
    return {each["path"]: each["scope"] for each in repo.ok("memory", "list", *words)["items"]}


def change(repo, *operation):
    repo.publish_drafts(repo.ok("draft", "create", "--memory", *operation)["draft"]["draft_id"])


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_selecting_edits_one_list_and_keeps_the_rest_of_the_file(guided, start, ending):
    text = '# Ours\n[memory]\nuse = ["style.md"]  # why\n\n[hooks]\nscope = "warn"\n'
    guided.write(".agentscm.toml", start + text.replace("\n", ending))
    assert guided.ok("memory", "select", "ops/", "--remove", "style.md")["use"] == ["ops/**"]
    expected = start + text.replace("style.md", "ops/").replace("\n", ending)
    assert (guided.path / ".agentscm.toml").read_bytes().decode() == expected
    assert list(paths(guided)) == ["ops/a.md", "ops/b.md"]
    guided.fails("invalid_request", "memory", "select", "--remove", "style.md")
    assert "No document is opz/**" in guided.says("memory", "select", "opz/", "--remove", "ops/")
    assert paths(guided) == {}


def test_the_projection_changes_only_with_this_projects_view(guided, tmp_path):
    def projection():
        ways = [
            ("list",),
            ("load", "ops/a.md"),
            ("search", "deploy"),
            ("export", str(tmp_path / "out"), "-n"),
        ]
        (only,) = {guided.ok("memory", *way)["projection_id"] for way in ways}
        return only

    guided.ok("memory", "select", "ops/")
    before = projection()
    guided.publish_drafts(guided.store("other.md", "Not selected"))
    assert projection() == before
    guided.replace("ops/b.md", "twice", "once")
    assert projection() != before


def test_a_projects_own_documents_lie_on_top_of_a_shared_memory(guided, crew, team):
    team.policy(f'[memory]\nrepository = "{crew.origin.path}"\nuse = ["ops/"]')
    team.ok("sync")
    team.publish_drafts(team.store("OPS/a.md", "# Our own A\n", "--scope", "project"))
    team.store("local.md", "Only here", "--scope", "project")
    assert paths(team) == {"OPS/a.md": "project", "local.md": "project", "ops/b.md": "org"}
    team.replace("OPS/a.md", "Our own", "Still our")
    team.ok("sync")
    assert team.document("OPS/a.md")["content"] == "# Still our A\n"
    assert not any(map(crew.origin.holds, ("Still our", "Only here", "Our own")))


def test_a_bundle_follows_renames_marks_what_is_deleted_and_narrows(guided):
    bundle = ("memory", "bundle")
    assert guided.ok(*bundle, "create", "ops", "ops/a.md", B, "-m", "For deploys")["version"] == 1
    guided.fails("precondition_failed", *bundle, "create", "ops")
    change(guided, "--rename", "ops/a.md", "moved.md", "--delete", "ops/b.md")
    assert guided.ok(*bundle, "show", "ops")["documents"] == [
        {"id": A, "path": "moved.md", "state": "present"},
        {"id": B, "path": None, "state": "deleted"},
    ]
    assert [each["path"] for each in guided.ok("memory", "load", "--bundle", "ops")["documents"]] == [
        "moved.md"
    ]
    assert guided.ok("memory", "search", "style", "--bundle", "ops")["items"] == []
    guided.fails("version_conflict", *bundle, "update", "ops", "style.md", "--expected-version", "2")
    assert "style.md" in guided.says(
        *bundle, "update", "ops", "style.md", "--remove", B, "--expected-version", "1"
    )
    guided.fails("not_found", *bundle, "show", "ops", "--as", "another")
    guided.ok(*bundle, "delete", "ops")
    assert guided.ok(*bundle, "list")["items"] == [] and list(paths(guided)) == ["moved.md", "style.md"]


def test_what_two_clones_add_to_a_bundle_adds_up(guided, crew, monkeypatch):
    monkeypatch.setenv("AGENTSCM_AGENT", "ann")
    guided.ok("memory", "bundle", "create", "ops")
    crew.sync()
    guided.ok("memory", "bundle", "update", "ops", A)
    crew.bob.ok("memory", "bundle", "update", "ops", B)
    crew.sync()
    assert list(paths(guided, "--bundle", "ops")) == ["ops/a.md", "ops/b.md"]
    assert guided.ok("memory", "bundle", "list")["items"][0]["version"] == 3


def test_a_document_whose_hash_is_known_is_not_sent(guided):
    known = guided.document("ops/a.md")["content_hash"]
    found = guided.ok("memory", "load", "ops/a.md", "ops/b.md", "--known", known)
    assert [[e["path"] for e in found[part]] for part in ("documents", "unchanged")] == [
        ["ops/b.md"],
        ["ops/a.md"],
    ]


def test_the_status_asks_the_remote_only_when_told_to(guided, crew):
    first = crew.origin.rev("refs/agentscm/memory")
    assert crew.bob.ok("memory", "status")["latest"] == "ref-none"
    guided.publish_drafts(guided.store("new.md", "New"))
    assert guided.ok("memory", "status", "--local-commit", first)["update_available"]
    assert not guided.ok("memory", "status", "--fetch")["update_available"]
    found = crew.bob.ok("memory", "status", "--fetch")
    assert (found["latest"], found["update_available"], bool(found["fetched_at"])) == (first, True, True)


def test_a_draft_says_how_it_stands_with_the_remote(guided, crew, monkeypatch):
    monkeypatch.setenv("AGENTSCM_AGENT", "ann")
    key, states = guided.store("new.md", "One"), []

    def look():
        states.append(guided.ok("draft", "show", key)["sync_state"])

    look()
    crew.sync()
    look()
    guided.replace("new.md", "One", "Two")
    look()
    crew.bob.replace("new.md", "One", "Three")
    crew.sync()
    look()
    assert states == ["local", "synced", "ahead", "rivals"]


def test_the_status_has_the_projects_own_documents_too(guided, crew, team):
    team.git("fast-import", stdin=stream({"shared.md": "# Shared\n"}).encode())
    crew.bob.write(".agentscm.toml", f'[memory]\nrepository = "{team.path}"\n')
    found = crew.bob.ok("memory", "status", "--fetch")
    assert found["latest"] == team.rev("refs/agentscm/memory")
    assert found["project"]["latest"] == crew.origin.rev("refs/agentscm/memory")
