"""Shared guidance: the effective view, storing, searching and exporting."""

import hashlib

import pytest
from world import Repo, Team, numbered

MEMORY = "refs/agentscm/memory"
TEXTS = {
    "plain.md": "no newline at the end",
    "Windows.MD": "\ufeff# Title\r\n\r\nline\r\n",
    "old mac/cr.md": "one\rtwo\r",
    "指南/回滚.md": "# 回滚\n部署之前确认上一个稳定版本。\n",
    "עברית.md": "\u202bمرحب\u202c 👩‍💻 e\u0301\u2028\n",
    "empty.md": "",
}


def paths(repo, *words):
    return [each["path"] for each in repo.ok("memory", *words)["items"]]


def test_any_script_and_line_ending_round_trips(crew, tmp_path):
    ann, bob = crew.ann, crew.bob
    for each in (ann, bob):
        each.git("config", "core.autocrlf", "true")
    keys = []
    for path, text in TEXTS.items():
        (tmp_path / "text").write_bytes(text.encode())
        keys.append(ann.ok("memory", "store", path, "-F", str(tmp_path / "text"))["draft"]["draft_id"])
    assert not ann.refs(MEMORY)
    ann.publish_drafts(*keys)
    crew.sync()
    bob.ok("memory", "export", "out")
    for path, text in TEXTS.items():
        assert bob.document(path)["content"] == text
        assert (bob.path / "out" / path).read_bytes() == text.encode()
    bob.replace("Windows.MD", "line", "a\r\nb")
    assert bob.document("Windows.MD")["content"] == "\ufeff# Title\r\n\r\na\r\nb\r\n"


def test_paths_cannot_escape_and_content_is_text_within_the_limit(team, tmp_path):
    for path in ("../a.md", "/a.md", "a/../../b.md", ".git/a.md", "a\\..\\b.md", "C:a.md", "a.txt", "a\n.md"):
        team.fails("invalid_request", "memory", "store", path, "--content", "x")
    for content in ("é".encode("latin-1"), "text".encode("utf-16-le"), b"x" * (1 << 20 | 1)):
        (tmp_path / "text").write_bytes(content)
        team.fails("invalid_request", "memory", "store", "a.md", "-F", str(tmp_path / "text"))
    assert not team.refs("refs/agentscm")


def test_an_update_needs_the_hash_and_replacements_that_match_once(team):
    text = "aaa\none\r\ntwo\n"
    team.publish_drafts(team.store("a.md", text))
    head, digest = team.rev(MEMORY), hashlib.sha256(text.encode()).hexdigest()
    store = ("memory", "store", "a.md", "--expected-hash", digest)
    team.fails("precondition_failed", "memory", "store", "a.md", "--content", "over it")
    team.fails("invalid_request", "memory", "store", "a.md", "--replace", "one", "1")
    for old, why in (("aa", "more than once"), ("three", "nothing"), ("one\ntwo", "CRLF")):
        assert why in team.fails("invalid_request", *store, "--replace", old, "x")["message"]
    team.fails("invalid_request", *store, "--replace", "one", "1", "--replace", "ne", "2")

    swap = (*store, "--replace", "one", "two", "--replace", "two", "one", "--request-id", "r1")
    first, again = team.ok(*swap), team.ok(*swap)
    assert (team.document("a.md")["content"], team.rev(MEMORY)) == ("aaa\ntwo\r\none\n", head)
    assert (again["replayed"], again["draft"]["version"]) == (True, 1)
    assert team.document("a.md", "--published")["content"] == text
    stale = team.fails("precondition_failed", *store, "--replace", "aaa", "b")["details"]
    assert (stale["precondition"], stale["actual"]) == ("content_hash", first["content_hash"])
    assert team.replace("a.md", "aaa", "b") == first["draft"]["draft_id"]


def test_two_agents_of_one_project_keep_their_changes_apart(team):
    team.publish_drafts(team.store("a.md", numbered()))
    ann = team.replace("a.md", "line 3\n", "ann\n", "--as", "ann")
    bob = team.replace("a.md", "line 15\n", "bob\n")
    seen = team.document("a.md")
    assert seen["content"] == numbered({3: "ann", 15: "bob"})
    team.fails(
        "forbidden",
        "memory",
        "store",
        "a.md",
        "--expected-hash",
        seen["content_hash"],
        "--replace",
        "ann",
        "x",
    )
    team.publish_drafts(bob)
    assert team.document("a.md", "--published")["content"] == numbered({15: "bob"})
    assert team.replace("a.md", "bob", "ann again", "--as", "ann") == ann
    assert team.document("a.md")["content"] == numbered({3: "ann", 15: "ann again"})


def test_an_organisation_shares_one_and_each_project_selects(tmp_path):
    (organisation := Repo(tmp_path / "org.git")).path.mkdir()
    organisation.git("init", "--bare")
    web, api = (Team(tmp_path / name) for name in ("web", "api"))
    web.policy(f'[memory]\nrepository = "{organisation.path}"')
    api.policy(f'[memory]\nrepository = "{organisation.path}"\nuse = ["ops/"]')
    web.publish_drafts(web.store("ops/deploy.md", "deploy"), web.store("css.md", "style"))
    assert organisation.git("show", f"{MEMORY}:css.md") == "style"
    assert "remote_unreadable" in api.ok("memory", "list")["notices"]
    api.ok("sync")
    assert (paths(api, "list"), paths(api, "search", "style")) == (["ops/deploy.md"], [])
    assert paths(api, "list", "--all") == ["css.md", "ops/deploy.md"]
    api.fails("not_found", "memory", "load", "css.md")
    api.fails("forbidden", "draft", "create", "--memory", "--delete", "css.md")

    key = api.ok("review", "create", api.replace("ops/deploy.md", "deploy", "ship"))["review"]["review_id"]
    api.ok("sync")
    web.ok("sync")
    assert [each.document("ops/deploy.md")["content"] for each in (api, web)] == ["ship", "deploy"]
    web.ok("review", "diff", key)
    web.ok("review", "merge", key)
    api.ok("sync")
    assert api.document("ops/deploy.md", "--published")["content"] == "ship"
    assert not web.refs(MEMORY, "refs/agentscm/reviews")


def test_of_two_clones_that_merged_at_once_the_later_is_reopened_and_loses_nothing(crew):
    ann, bob = crew.ann, crew.bob
    ann.publish_drafts(ann.store("ann.md", "ann"))
    merged = bob.publish_drafts(bob.store("bob.md", "bob"))
    key = merged["review"]["review_id"]
    ann.ok("sync")
    ann.fails("precondition_failed", "undo")
    notice = bob.ok("sync")["notices"]["memory_reopened"]
    assert bob.rev(notice["details"]["recovery_tag"] + "^{}") == merged["commit_id"]
    assert (bob.rev(MEMORY), bob.ok("review", "show", key)["review"]["status"]) == (
        ann.rev(MEMORY),
        "approved",
    )
    assert bob.land(key) == ([key], {})
    bob.ok("sync")
    ann.ok("sync")
    assert paths(ann, "list", "--published") == ["ann.md", "bob.md"]


def test_the_first_merge_can_be_undone(team):
    team.publish_drafts(team.store("a.md", "a"))
    team.ok("undo")
    assert (team.refs(MEMORY), team.document("a.md")["source"]) == ({}, "draft")
    team.ok("undo")
    assert team.document("a.md")["source"] == "published"


def test_a_damaged_memory_on_the_remote_is_not_adopted(crew):
    ann = crew.ann
    inner = ann.git("mktree", stdin=f"100644 blob {ann.rev('HEAD:a')}\tescape.md\n".encode())
    tree = ann.git("mktree", stdin=f"040000 tree {inner}\t..\n".encode())
    ann.git("push", "origin", f"{ann.git('commit-tree', '-m', 'Bad', tree)}:{MEMORY}")
    assert "escape.md" in crew.bob.ok("sync")["notices"]["record_unreadable"]["message"]
    assert not crew.bob.refs(MEMORY)


def test_search_ranks_and_its_cache_changes_no_answer(team):
    documents = {
        "rollback.md": "# Rollback\n\nConfirm the release.\nA rollback needs the previous release.\n",
        "notes.md": "# Notes\n" + "Words about other things.\n" * 30 + "One mention of a rollback.\n",
        "café.md": "Deploying from the CAFÉ\n",
        "zh.md": "部署之前确认稳定版本。\n",
        "hi.md": "हिन्दी में लिखा\n",
        "other.md": "版图 本来 हद\n",
    }
    for path, text in documents.items():
        team.store(path, text)
    found = team.ok("memory", "search", "rollback previous")["items"]
    assert [(e["path"], e["line"]) for e in found] == [("rollback.md", 4), ("notes.md", 32)]
    assert found[1]["excerpt"] == "One mention of a rollback."
    expected = {
        "deploy": "café.md",
        "cafe": "café.md",
        "版本": "zh.md",
        "हिन्दी": "hi.md",
        '"other things"': "notes.md",
    }
    for query, path in expected.items():
        assert paths(team, "search", query) == [path]
    assert paths(team, "search", 'NEAR( cafe* AND "') == ["café.md"]
    team.fails("invalid_request", "memory", "search", "*")

    team.replace("notes.md", "rollback", "kitten")
    assert paths(team, "search", "rollback") == ["rollback.md"]
    before = team.ok("memory", "search", "the")
    (index,) = (team.path / ".git/agentscm/cache").glob("*.sqlite")
    index.write_bytes(b"damaged" * 1000)
    assert team.ok("memory", "search", "the") == team.ok("memory", "search", "the") == before
    assert paths(team, "search", "the", "--published") == []


@pytest.fixture
def exported(team):
    team.publish_drafts(team.store("dir/a.md", "a"), team.store("b.md", "b"))
    team.ok("memory", "export", "out")
    return team


def test_an_export_follows_the_view_and_spares_what_is_not_its_own(exported):
    exported.write("out/mine.md", "mine")
    exported.ok("draft", "create", "--memory", "--rename", "dir/a.md", "b2.md")
    assert exported.ok("memory", "export", "out")["removed"] == ["dir/a.md"]
    assert sorted(each.name for each in (exported.path / "out").glob("[!.]*")) == ["b.md", "b2.md", "mine.md"]
    exported.write("out/b.md", "edited")
    exported.store("mine.md", "theirs")
    assert exported.fails("dirty_worktree", "memory", "export", "out")["details"]["paths"] == [
        "b.md",
        "mine.md",
    ]
    assert [exported.read(f"out/{name}.md") for name in ("b", "mine")] == ["edited", "mine"]


def test_an_export_follows_no_link_and_no_forged_manifest(exported, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (exported.path / "out/link").symlink_to(outside)
    exported.store("link/c.md", "c")
    exported.fails("dirty_worktree", "memory", "export", "out")
    assert not list(outside.iterdir())
    exported.write("out/.agentscm-memory.json", '{"format": 1, "files": {"../x.md": "0"}}')
    exported.fails("manifest_invalid", "memory", "export", "out")
    exported.fails("invalid_request", "memory", "export", ".git/hooks")


def test_rejected_text_is_seen_only_by_its_author(team):
    team.ok("review", "create", team.store("a.md", "always force push"))
    assert team.ok("memory", "export", "out", "--as", "bob")["unreviewed"] == ["a.md"]
    team.ok("review", "show", "--as", "bob")
    team.ok("review", "reject", "--as", "bob")
    assert (paths(team, "list"), paths(team, "list", "--as", "bob")) == (["a.md"], [])
