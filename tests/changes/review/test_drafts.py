"""Drafts from the command line: of branches and of operations, and their conflicts."""

import json

import pytest
from templates import built_once
from world import numbered

MEMORY = "refs/agentscm/memory"


def draft(repo, *words):
    return repo.ok("draft", "create", *words)["draft"]["draft_id"]


def kinds(repo, key):
    return [(each["kind"], each["path"]) for each in repo.ok("draft", "reconcile", key)["conflicts"]]


def test_a_branch_follows_its_draft_and_undo_takes_it_back(team):
    team.branch("topic", a={3: "topic"}, b={3: "topic"})
    key, old = draft(team, "topic"), team.rev("topic")
    team.edit("a", {15: "main"}, "Main moves")
    expected, tree = team.git("merge-tree", "main", "topic"), team.worktree("topic")
    tree.write("c", "uncommitted")
    team.fails("precondition_failed", "draft", "rebase", key)
    assert "+topic" in team.says("draft", "reconcile", key)
    team.ok("draft", "rebase", key)
    assert (team.subjects("main..topic"), team.tree("topic")) == (["topic: a", "topic: b"], expected)
    assert (tree.read("a"), tree.git("status", "-s")) == (
        numbered({1: "the file a", 3: "topic", 15: "main"}),
        " M c",
    )
    tree.ok("undo")
    assert team.rev("topic") == old
    assert team.ok("draft", "show", "topic")["branch_moved"]


def test_operations_on_a_branch_touch_no_file_and_land(team, tmp_path):
    (text := tmp_path / "text").write_bytes("\ufeffnew\r\n".encode())
    words = (
        "--create",
        "dir/n",
        str(text),
        "--update",
        "a",
        str(text),
        "--rename",
        "b",
        "e",
        "--delete",
        "c",
    )
    made = team.ok("draft", "create", *words, "-t", "Tidy up")
    assert team.git("status", "-s") == ""
    assert {e["resource"]["path"]: e["action"] for e in made["operations"]} == (
        {"a": "update", "b": "rename", "c": "delete", "dir/n": "create"}
    )
    team.publish_drafts(made["draft"]["draft_id"])
    assert team.git("ls-files").split() == ["a", "d", "dir/n", "e"]
    assert (team.path / "a").read_bytes() == text.read_bytes()


@pytest.mark.parametrize("path", ["../out", ".git/hooks/x", "a/.GIT/x", "a/below"])
def test_an_operation_cannot_reach_outside_or_through_a_file(team, path):
    before = team.refs()
    assert team.run("draft", "create", "--create", path, "b").status in (1, 2)
    assert team.refs() == before


@pytest.fixture
def conflicting(team):
    team.branch("topic", a={3: "topic", 10: "only topic"})
    team.key = draft(team, "topic")
    team.edit("a", {3: "main", 18: "only main"}, "Main moves")
    assert kinds(team, team.key) == [("content", "a")]
    return team


def merged(line):
    return numbered({1: "the file a", 3: line, 10: "only topic", 18: "only main"}).rstrip("\n")


@pytest.mark.parametrize(("side", "line"), [("current", "main"), ("draft", "topic")])
def test_taking_a_side_keeps_what_merged(conflicting, side, line):
    conflicting.fails("invalid_request", "draft", "rebase", "topic")
    conflicting.ok("draft", "rebase", "topic", "--take", side)
    assert conflicting.git("show", "topic:a") == merged(line)


def test_the_editor_resolves_and_leftover_markers_lose_no_edit(conflicting, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "sed -i s/^topic$/both/")
    assert conflicting.fails("invalid_request", "draft", "rebase", "topic", "--edit")["details"]["paths"] == [
        "a"
    ]
    monkeypatch.setenv("GIT_EDITOR", "sed -i -e '/^<<<<<<</,/^=======/d' -e '/^>>>>>>>/d'")
    conflicting.ok("draft", "rebase", "topic", "--edit")
    assert conflicting.git("show", "topic:a") == merged("both")
    assert conflicting.git("status", "-s") == ""


def test_the_mergetool_resolves(conflicting):
    conflicting.git("config", "merge.tool", "mine")
    conflicting.git("config", "mergetool.mine.cmd", 'sed -sn 3p "$BASE" "$LOCAL" "$REMOTE" > "$MERGED"')
    conflicting.git("config", "mergetool.mine.trustExitCode", "true")
    conflicting.ok("draft", "rebase", "topic", "--mergetool")
    assert conflicting.git("show", "topic:a").split("\n") == ["line 3", "main", "topic"]
    assert conflicting.git("status", "-s") == ""


def test_a_resolved_state_comes_from_a_file_as_people_save_it(conflicting, tmp_path):
    state = [{"resource": {"path": "a"}, "exists": False}]
    (file := tmp_path / "state.json").write_bytes(
        json.dumps(state, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    conflicting.ok("draft", "rebase", "topic", "--resolved-state", str(file))
    assert conflicting.git("ls-tree", "--name-only", "topic").split() == ["b", "c", "d"]


@built_once
def documents(team):
    team.publish_drafts(team.store("a.md", numbered()))
    return team


def of_memory(repo, *words):
    return draft(repo, "--memory", *words)


def texts(repo):
    paths = [each["path"] for each in repo.ok("memory", "list")["items"]]
    return {path: repo.document(path)["content"] for path in paths}


def test_an_edit_follows_a_rename_by_id(documents):
    key, mine = documents.document("a.md")["id"], documents.replace("a.md", "line 3\n", "mine\n")
    documents.publish_drafts(of_memory(documents, "--rename", "a.md", "deep/b.md"))
    assert kinds(documents, mine) == []
    documents.publish_drafts(mine)
    assert documents.document(key, "--published")["path"] == "deep/b.md"
    assert texts(documents) == {"deep/b.md": numbered({3: "mine"})}


def test_a_conflict_of_path(documents):
    mine = of_memory(documents, "--rename", "a.md", "mine.md")
    documents.publish_drafts(of_memory(documents, "--rename", "a.md", "theirs.md"))
    assert kinds(documents, mine) == [("path", "mine.md")]
    documents.ok("draft", "rebase", mine, "--move", "mine.md", "agreed.md")
    assert texts(documents) == {"agreed.md": numbered()}


@pytest.mark.parametrize(("side", "left"), [("current", {}), ("draft", {"a.md": numbered({3: "mine"})})])
def test_a_conflict_of_existence(documents, side, left):
    mine = documents.replace("a.md", "line 3\n", "mine\n")
    documents.publish_drafts(of_memory(documents, "--delete", "a.md"))
    assert kinds(documents, mine) == [("existence", "a.md")]
    assert "draft_left_out" in documents.ok("memory", "list")["notices"]
    documents.ok("draft", "rebase", mine, "--take", side)
    assert texts(documents) == left


@pytest.mark.parametrize("theirs", ["new.md", "NEW.md", "new.md/below.md"])
def test_an_occupied_path_keeps_both(documents, theirs):
    mine = documents.store("new.md", "mine")
    documents.publish_drafts(of_memory(documents, "--create", theirs, "b"))
    assert kinds(documents, mine) == [("occupied_path", "new.md")]
    documents.fails("precondition_failed", "draft", "rebase", mine, "--take", "draft")
    documents.ok("draft", "rebase", mine, "--move", "new.md", "mine.md")
    assert texts(documents) == {"a.md": numbered(), "mine.md": "mine", theirs: documents.read("b")}


def test_two_files_added_at_one_path_can_both_stay(team):
    with team.on("topic"):
        team.commit("Add", {"n": "topic\n"})
    key = draft(team, "topic")
    team.commit("Add too", {"n": "main\n"})
    assert kinds(team, key) == [("occupied_path", "n")]
    team.ok("draft", "rebase", key, "--move", "n", "m")
    assert [team.git("show", f"topic:{name}") for name in "nm"] == ["main", "topic"]


def test_rival_edits_in_two_clones_are_shown_and_chosen_between(crew):
    me = ("--as", "me")
    key = crew.ann.store("a.md", "start", *me)
    crew.sync()
    crew.ann.replace("a.md", "start", "from ann", *me)
    crew.bob.replace("a.md", "start", "from bob", *me)
    chosen = crew.bob.ok("draft", "show", key, *me)["draft"]["commit"]
    crew.sync()
    assert len(crew.ann.ok("draft", "show", key, *me)["draft"]["rivals"]) == 2
    crew.ann.fails("version_conflict", "review", "create", key, *me)
    crew.ann.ok("draft", "update", key, "--prefer", chosen, *me)
    crew.sync()
    assert [each.document("a.md")["content"] for each in (crew.ann, crew.bob)] == ["from bob"] * 2


def test_plans_and_reads_write_no_ref_and_no_object(conflicting):
    def stored():
        return conflicting.refs(), conflicting.git("count-objects")

    before = stored()
    conflicting.ok("draft", "rebase", "topic", "--take", "draft", "-n")
    conflicting.ok("draft", "discard", "topic", "-n")
    conflicting.ok("draft", "reconcile", "topic")
    conflicting.ok("memory", "store", "a.md", "--content", "x", "-n")
    conflicting.ok("land", "topic", "-n")
    assert stored() == before
