"""Dropping, disabling, moving and squashing patches, and the branches that follow a rebase."""

import pytest
from world import numbered


def test_a_dropped_patch_keeps_its_reason_and_its_commit_and_can_be_undone(series):
    old, commit = series.rev("HEAD"), series.rev("HEAD~")
    series.change("d", {9: "dirty"})
    series.fails("dirty_worktree", "patch", "drop", "patch-b")
    series.ok("patch", "drop", "patch-b", "-r", "Not needed", "--autostash")
    assert (series.touched(), series.git("status", "--short")) == ([["a"], ["c"]], " M d")
    entry = series.ok("log")["operations"][0]
    assert (entry["reason"], entry["dropped"][0]["commit"]) == ("Not needed", commit)
    series.forget_the_unreachable()
    series.ok("undo", "--autostash")
    assert (series.rev("HEAD"), series.names()[1]) == (old, "patch-b")


def test_a_disabled_patch_comes_back_in_its_place_in_another_clone_after_a_rebase(series):
    series.ok("patch", "edit", "patch-b", "-a", "more/**")
    series.ok("publish")
    for name in ("patch-b", "patch-a"):
        series.ok("patch", "disable", name, "-r", "Broken here")
    assert [(p["name"], p["reason"]) for p in series.ok("patch", "list")["disabled"]] == [
        ("patch-b", "Broken here"),
        ("patch-a", "Broken here"),
    ]
    series.ok("rebase")
    series.ok("publish")
    series.origin.forget_the_unreachable()
    clone = series.origin.clone("clone")
    clone.ok("init")
    assert clone.ok("patch", "show", "patch-b")["disabled"]
    for name in ("patch-b", "patch-a"):
        clone.ok("patch", "enable", name)
    assert [(p["name"], p["scope"]) for p in clone.patches()] == [
        ("patch-a", ["a"]),
        ("patch-b", ["b", "more/**"]),
        ("patch-c", ["c"]),
    ]
    clone.fails("patch_not_found", "patch", "enable", "patch-a")


def test_enabling_can_conflict_and_aborting_keeps_it_disabled(series):
    series.ok("patch", "disable", "patch-b")
    series.upstream.edit("b", {3: "upstream"}, "Upstream b")
    series.ok("rebase")
    series.fails("operation_conflict", "patch", "enable", "patch-b")
    series.ok("operation", "abort", "-y")
    series.ok("patch", "drop", "patch-b")
    assert series.ok("patch", "list")["disabled"] == []


@pytest.mark.parametrize(
    ("words", "order"),
    [
        ("patch-a --after patch-c", "bca"),
        ("patch-c --before patch-b", "acb"),
        ("patch-c --position 1", "cab"),
    ],
)
def test_moving(series, words, order):
    tree = series.tree()
    assert series.ok("patch", "move", *words.split(), "-n")["patches"] == [f"patch-{each}" for each in order]
    series.ok("patch", "move", *words.split())
    assert (series.touched(), series.tree()) == ([[each] for each in order], tree)


def test_a_move_that_changes_nothing_records_nothing(series):
    before = series.refs()
    assert series.ok("patch", "move", "patch-b", "--position", "2")["recovery_tag"] is None
    for words in ([], ["--position", "4"], ["--after", "patch-b"], ["--position", "1", "--after", "patch-a"]):
        series.fails("invalid_request", "patch", "move", "patch-b", *words)
    assert series.refs() == before


@pytest.mark.parametrize(
    ("gone", "kept", "paths"), [("later", "patch-a", "abc"), ("patch-a", "later", "bca")]
)
def test_squashing_dependent_patches_in_either_direction(series, gone, kept, paths):
    series.edit("a", {3: "later"}, "Later\n\nIts body.\n\nDrop-When: v2")
    tree = series.tree()
    series.ok("patch", "edit", gone, "-a", "extra", "-C", "mine=true")
    series.ok("patch", "squash", gone, "--into", kept)
    assert (series.touched(), series.tree()) == ([[each] for each in paths], tree)
    shown = series.ok("patch", "show", kept)
    assert (shown["scope"], shown["drop_when"], shown["checks"][0]["name"]) == (["a", "extra"], "v2", "mine")
    assert all(words in shown["message"] for words in ("Patch a", "Later", "Its body."))


def test_squash_defaults_to_the_patch_below(series):
    series.fails("invalid_request", "patch", "squash", "patch-a")
    series.ok("patch", "squash", "patch-c", "-m", "Both")
    assert (series.touched(), series.subjects("v1..HEAD")) == ([["a"], ["b", "c"]], ["Patch a", "Both"])


def test_dependent_branches_follow_a_rebase_or_are_named_and_come_back_with_undo(series):
    for name, start, file in (
        ("one", "main", "a"),
        ("two", "one", "b"),
        ("low", "main~", "a"),
        ("clash", "main", "d"),
    ):
        series.git("switch", "-c", name, start)
        series.edit(file, {3 if name == "clash" else 9: name}, name)
    series.git("switch", "main")
    series.git("branch", "backup")
    series.git("branch", "busy", "two")
    series.git("worktree", "add", "../busy", "busy")
    before = series.refs("refs/heads")
    done = series.envelope("rebase", "--dependents")
    assert done["result"]["moved_branches"] == ["low", "one", "two"]
    assert [n["message"].split()[1] for n in done["notices"] if n["code"] == "dependent_not_moved"] == [
        "busy",
        "clash",
    ]
    assert [series.rev(each) for each in ("one^", "two^", "low^")] == [
        series.rev(each) for each in ("main", "one", "main~")
    ]
    assert series.git("show", "two:b") + "\n" == numbered({3: "fork", 9: "two"})
    assert all(series.rev(name) == before[f"refs/heads/{name}"] for name in ("backup", "busy", "clash"))
    series.forget_the_unreachable()
    series.ok("undo")
    assert series.refs("refs/heads") == before
