"""Forks whose history has merges."""

import pytest
from world import numbered


def flattened(fork):
    """Rebase on the branch's own base, which must keep the tree and leave a line."""
    tree, base = fork.tree(), fork.ok("status")["base"]
    result = fork.ok("rebase", "--flatten", "--onto", base)
    assert fork.tree() == tree
    assert fork.git("rev-list", "--merges", f"{base}..") == ""
    assert [p["commit"] for p in fork.patches()] == fork.git("rev-list", "--reverse", f"{base}..").split()
    return result


def test_topic_merges_are_flattened_in_the_order_of_merging(fork):
    fork.git("switch", "-c", "topic")
    fork.edit("a", {1: "x"}, "Topic one")
    fork.edit("a", {9: "x"}, "Topic two")
    fork.git("switch", "main")
    fork.edit("b", {1: "x"}, "Direct")
    fork.git("merge", "topic")
    assert fork.ok("init")["merges"] == 1
    assert "history_flattened" in flattened(fork)["notices"]
    assert fork.names() == ["direct", "topic-one", "topic-two"]


def test_a_merge_from_upstream_moves_the_base(fork):
    fork.edit("a", {1: "x"}, "Before")
    merged = fork.upstream.edit("b", {1: "y"}, "Theirs")
    fork.git("pull", "--no-rebase", "upstream", "main")
    fork.edit("c", {1: "x"}, "After")
    assert fork.ok("init")["base"] == merged
    flattened(fork)
    assert fork.names() == ["before", "after"]


@pytest.mark.parametrize("upstream_first", [True, False])
def test_nothing_below_a_restart_merge_belongs_to_the_series(fork, upstream_first):
    old = fork.edit("a", {1: "x"}, "Old generation")
    new = fork.upstream.edit("b", {1: "y"}, "Theirs")
    fork.git("fetch", "upstream")
    first, second = (new, old) if upstream_first else (old, new)
    fork.git(
        "reset", "--hard", fork.git("commit-tree", "-p", first, "-p", second, "-m", "Restart", fork.tree(new))
    )
    fork.git("switch", "-c", "topic")
    fork.edit("a", {1: "z"}, "New generation")
    fork.git("switch", "main")
    fork.git("merge", "--no-ff", "topic")
    assert fork.ok("init")["base"] == new
    assert fork.names() == ["new-generation"]
    flattened(fork)
    fork.forget_the_unreachable()
    assert fork.git("cat-file", "-t", old) == "commit"


def test_what_only_the_merges_held_becomes_one_patch(fork):
    fork.edit("a", {1: "fork"}, "Mine")
    fork.upstream.edit("a", {1: "upstream"}, "Theirs")
    fork.git("pull", "--no-rebase", "upstream", "main", check=False)
    fork.commit("Merge upstream", {"a": numbered({1: "both"}), "evil": "made in the merge\n"})
    fork.ok("init")
    assert list(fork.forecast("--flatten")) == ["mine", "merge-resolutions"]
    flattened(fork)
    assert fork.names() == ["mine", "merge-resolutions"]
    assert fork.git("show", "HEAD^:a") + "\n" == numbered({1: "fork"})
    assert fork.ok("patch", "show", "merge-resolutions")["changed_paths"] == ["a", "evil"]


def test_flattening_does_not_stop_at_conflicts_that_have_no_lines(fork):
    fork.commit("Binary, deletion and file", {"bin": b"\0fork", "a": None, "thing": "a file\n"})
    fork.upstream.commit("Theirs", {"bin": b"\0up", "a": numbered({1: "y"}), "thing/inside": "a folder\n"})
    fork.git("fetch", "upstream")
    fork.git("merge", "-s", "ours", "upstream/main")
    fork.ok("init")
    flattened(fork)


def test_a_patch_that_came_back_in_a_merge_from_upstream_is_dropped(fork):
    fork.edit("a", {1: "x"}, "Sent upstream")
    fork.edit("b", {1: "x"}, "Stays")
    taker = fork.upstream.edit("a", {1: "x"}, "Sent upstream")
    fork.upstream.edit("a", {1: "improved"}, "Improve it")
    fork.git("pull", "--no-rebase", "-X", "theirs", "upstream", "main")
    fork.ok("init")
    [dropped] = flattened(fork)["dropped_patches"]
    assert (dropped["name"], dropped["upstream_commit"]) == ("sent-upstream", taker)
    assert fork.names() == ["stays"]


def test_a_history_with_merges_is_rebased_as_git_would_merge_it(fork):
    fork.git("switch", "-c", "topic")
    fork.edit("a", {1: "x"}, "Topic")
    fork.git("switch", "main")
    fork.edit("b", {1: "x"}, "Direct")
    fork.git("merge", "--no-commit", "topic")
    fork.commit("Merge", {"evil": "1\n"})
    fork.upstream.edit("a", {9: "y"}, "Theirs")
    fork.git("fetch", "upstream")
    fork.ok("init")
    expected, old = fork.git("merge-tree", "HEAD", "upstream/main"), fork.rev("HEAD")
    fork.ok("rebase")
    assert fork.tree() == expected
    fork.ok("undo")
    assert (fork.rev("HEAD"), fork.names()) == (old, ["direct", "topic"])
