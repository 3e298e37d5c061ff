"""Uncommitted work in collisions."""

import shutil

import pytest
from world import numbered


def name(worktree):
    return f"worktree:{worktree.path}"


def change(repo, file, changes):
    repo.write(file, numbered({1: f"the file {file}", **changes}))


@pytest.mark.parametrize("state", ["unstaged", "staged", "staged only", "untracked", "deleted"])
def test_uncommitted_work_is_really_merged_and_nothing_is_touched(team, state):
    with team.on("other"):
        team.commit("Other", {"new": "other\n", "a": numbered({1: "the file a", 5: "other"})})
    tree = team.worktree("agent")
    if state == "untracked":
        tree.write("new", "agent\n")
    elif state == "deleted":
        (tree.path / "a").unlink()
    else:
        change(tree, "a", {5: "agent"})
    if state.startswith("staged"):
        tree.git("add", "a")
    if state == "staged only":
        change(tree, "a", {})
    before = team.everything(), tree.everything()
    assert team.collisions() == {}
    assert team.collisions("--worktrees") == {f"other {name(tree)}": "conflict"}
    assert (
        {f: c for f, c in team.everything().items() if "cache" not in f.parts},
        tree.everything(),
    ) == before


def test_two_worktrees_in_one_file_conflict_only_on_the_same_lines(team):
    first, second = team.worktree("first"), team.worktree("second")
    change(first, "a", {3: "first"})
    change(second, "a", {15: "second"})
    assert team.collisions("--worktrees") == {f"{name(first)} {name(second)}": "same-file"}
    change(second, "a", {3: "second"})
    assert second.collisions("--worktrees", "--mine") == {f"{name(first)} {name(second)}": "conflict"}


def test_a_worktree_collides_neither_with_its_branch_nor_for_it(team):
    team.branch("agent", a={5: "agent"})
    team.branch("other", a={5: "other"}, b={3: "other"})
    tree = team.worktree("agent")
    change(tree, "b", {15: "uncommitted"})
    assert team.collisions("--worktrees") == {"agent other": "conflict", f"other {name(tree)}": "same-file"}
    item = team.ok("collisions", "--worktrees")["items"][-1]
    assert (item["kind"], item["commit"], item["paths_total"]) == ("worktree", team.rev("agent"), 1)
    change(tree, "a", {5: "changed again"})
    assert f"agent {name(tree)}" not in team.collisions("--worktrees")


def test_a_detached_worktrees_commits_are_its_own(team):
    team.branch("other", a={5: "other"})
    tree = team.worktree("agent")
    tree.git("switch", "--detach")
    tree.edit("a", {5: "agent"}, "Detached")
    assert team.collisions("--worktrees") == {f"other {name(tree)}": "conflict"}


def test_ignored_files_and_nested_worktrees_are_no_work(team):
    team.git("worktree", "add", "nested/agent")
    team.write(".git/info/exclude", "built\n")
    team.write("built", "1\n")
    report = team.ok("collisions", "--worktrees")
    assert (report["items"], report["skipped"]) == ([], [])


def test_worktrees_that_cannot_be_read_are_skipped(team):
    team.branch("other", a={5: "other"})
    gone, merging, large = (team.worktree(each) for each in ("gone", "merging", "large"))
    shutil.rmtree(gone.path)
    merging.edit("a", {5: "mine"}, "Mine")
    merging.git("merge", "other", check=False)
    with (large.path / "data").open("wb") as file:
        file.truncate(33 << 20)
    skipped = {each["id"]: each["reason"] for each in team.ok("collisions", "--worktrees")["skipped"]}
    assert skipped == {name(gone): "missing", name(merging): "unmerged", name(large): "large_files"}


def test_sparse_checkout_and_split_index_show_no_false_deletions(team):
    team.commit("Folders", {"in/x": numbered(), "out/x": numbered()})
    with team.on("other"):
        team.commit("Other", {"out/x": numbered({3: "other"}), "in/x": numbered({3: "other"})})
    team.git("sparse-checkout", "set", "in")
    team.git("config", "core.splitIndex", "true")
    team.git("update-index", "--split-index")
    team.write("in/x", numbered({15: "mine"}))
    before = sorted((team.path / ".git").glob("sharedindex*"))
    assert [p["shared_paths"] for p in team.ok("collisions", "--worktrees")["collisions"]] == [["in/x"]]
    assert sorted((team.path / ".git").glob("sharedindex*")) == before


def test_an_edit_far_from_the_branchs_own_conflict_is_not_blamed_for_it(team):
    team.branch("agent", a={5: "agent"})
    team.branch("other", a={5: "other"})
    change(tree := team.worktree("agent"), "a", {5: "agent", 15: "far"})
    assert team.collisions("--worktrees") == {"agent other": "conflict", f"other {name(tree)}": "same-file"}
