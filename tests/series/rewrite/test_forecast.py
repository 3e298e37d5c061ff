import itertools
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world import Fork, numbered

from git_agentscm.git import history
from git_agentscm.git.repository import Repository


def test_the_forecast_needs_no_init_and_touches_nothing_in_a_dirty_tree(fork):
    fork.edit("a", {3: "fork"}, "Collides")
    fork.edit("b", {3: "fork"}, "Applies")
    fork.upstream.edit("a", {3: "upstream"}, "Theirs")
    fork.git("fetch", "upstream")
    fork.resolve("c", {1: "staged"})
    fork.write("a", "unstaged")
    before = fork.everything()
    fates = fork.forecast("--onto", "upstream/main")
    assert {name: patch["fate"] for name, patch in fates.items()} == {
        "collides": "conflict",
        "applies": "clean",
    }
    assert fork.everything() == before
    fork.fails("not_initialized", "rebase", "-n")


def test_without_onto_it_sees_upstreams_tip_and_moves_no_ref(series):
    before = series.refs()
    assert series.ok("rebase", "-n")["new_base"] == series.upstream.rev("main")
    assert series.refs() == before


def test_all_conflicts_come_at_once_with_the_commits_that_touched_those_lines(fork):
    fork.edit("a", {3: "fork"}, "One")
    fork.edit("a", {17: "fork"}, "Two")
    fork.edit("b", {3: "fork"}, "Three")
    near_top = fork.upstream.edit("a", {3: "upstream"}, "Top")
    fork.upstream.edit("a", {10: "ten\nand more\nlines"}, "Middle")
    near_end = fork.upstream.edit("a", {19: "upstream"}, "End")
    deleter = fork.upstream.commit("Delete", {"b": None})
    fork.ok("init")
    found = [
        (p["fate"], p["paths"], p["conflicting_commits"], p["blocked_by"]) for p in fork.forecast().values()
    ]
    assert found == [
        ("conflict", ["a"], [near_top], []),
        ("conflict", ["a"], [near_end], []),
        ("conflict", ["b"], [deleter], []),
    ]


def test_a_patch_that_only_needs_an_earlier_one_is_blocked_by_that_one(fork):
    fork.commit("Adds", {"a": numbered({3: "fork"}), "new": numbered()})
    fork.edit("a", {17: "fork"}, "Elsewhere")
    fork.edit("a", {3: "fork again"}, "Same line")
    fork.edit("new", {1: "x"}, "Its file")
    fork.edit("new", {1: "y"}, "Second hand")
    fork.commit("Also on its own", {"new": numbered({1: "z"}), "b": numbered({3: "fork"})})
    fork.upstream.commit("Theirs", {"a": numbered({3: "up", 17: "up"}), "b": numbered({3: "up"})})
    fork.ok("init")
    assert {name: (patch["fate"], patch["blocked_by"]) for name, patch in fork.forecast().items()} == {
        "adds": ("conflict", []),
        "elsewhere": ("conflict", []),
        "same-line": ("blocked", ["adds"]),
        "its-file": ("blocked", ["adds"]),
        "second-hand": ("blocked", ["adds", "its-file"]),
        "also-on-its-own": ("conflict", ["adds", "its-file", "second-hand"]),
    }


def test_a_patch_that_is_empty_only_without_an_earlier_one_is_not_upstreamed(fork):
    fork.commit("Adds", {"a": numbered({3: "fork"}), "b": numbered({3: "fork"})})
    fork.commit("Takes half back", {"b": numbered()})
    fork.upstream.edit("a", {3: "upstream"}, "Theirs")
    fork.ok("init")
    patch = fork.forecast()["takes-half-back"]
    assert (patch["fate"], patch["blocked_by"]) == ("blocked", ["adds"])


def test_a_detached_head_is_forecast_as_it_is(series):
    series.git("fetch", "upstream")
    series.git("switch", "--detach", "HEAD^")
    assert list(series.forecast("--onto", "upstream/main")) == ["patch-a", "patch-b"]


# What a commit does to one of the files that exist by then.
CHANGES = st.tuples(
    st.sampled_from(["edit"] * 6 + ["insert", "delete", "rename", "move folder", "add", "chmod", "folder"]),
    st.integers(0, 3),
    st.integers(1, 8),
)


def apply(repo, side, number, change):
    kind, which, line = change
    files = repo.git("ls-files").split("\n")
    name, message = files[which % len(files)], f"{side} {number}"
    if kind in ("edit", "insert"):
        repo.edit(name, {line: message if kind == "edit" else f"line {line}\n{message}"}, message)
        return
    if kind == "delete" and len(files) > 1:
        repo.git("rm", name)
    elif kind == "rename":
        repo.git("mv", name, f"renamed-{side}-{number}")
    elif kind == "move folder" and (repo.path / "dir").is_dir():
        repo.git("mv", "dir", f"dir-{side}-{number}")
    elif kind == "chmod":
        (repo.path / name).chmod((repo.path / name).stat().st_mode ^ 0o111)
    elif kind == "folder":
        repo.git("rm", name)
        repo.write(f"{name}/inside", f"{message}\n" * 9)
    else:
        repo.write(f"dir/new{line}", f"{message}\n" * 9)
    repo.commit(message)


@pytest.mark.slow
def test_the_forecast_agrees_with_a_cherry_pick_of_each_in_turn(tmp_path):
    counter = itertools.count()

    @settings(max_examples=int(os.environ.get("AGENTSCM_TEST_SEEDS", "8")))
    @given(st.lists(CHANGES, min_size=2, max_size=6), st.lists(CHANGES, min_size=1, max_size=4))
    def check(ours, theirs):
        (root := tmp_path / str(next(counter))).mkdir()
        fork = Fork(root)
        files = {name: numbered().replace("line", name) for name in ("a", "dir/x", "dir/y")}
        fork.upstream.commit("Shape", {**dict.fromkeys("bcd"), **files})
        fork.git("pull", "upstream", "main")
        for repo, side, changes in ((fork, "ours", ours), (fork.upstream, "theirs", theirs)):
            for number, change in enumerate(changes):
                apply(repo, side, number, change)
        fork.git("fetch", "upstream")
        patches = fork.forecast("--onto", "upstream/main").values()
        assert [patch["commit"] for patch in patches] == fork.git(
            "rev-list", "--reverse", "upstream/main.."
        ).split()

        fork.git("switch", "--detach", "upstream/main")
        for patch in patches:
            applied = fork.git("cherry-pick", "--allow-empty", patch["commit"], check=False) is not None
            unmerged = fork.git("diff", "--name-only", "--diff-filter=U").splitlines()
            assert applied == (patch["fate"] == "clean")
            if patch["fate"] in ("conflict", "blocked"):
                # Git names a file that a folder displaced after the side that it came from.
                assert set(patch["paths"]) == {p.split("~")[0] for p in unmerged}
            fork.git("reset", "--hard")
        if all(patch["fate"] in ("clean", "upstreamed") for patch in patches):
            expected = fork.tree()
            fork.git("switch", "main")
            fork.ok("init")
            fork.ok("rebase")
            assert fork.tree() == expected
        shutil.rmtree(root)

    check()


def test_two_ranges_in_one_file_are_traced_where_older_git_would_abort(fork):
    first = fork.commit("Five", {"file": "".join(f"{n}\n" for n in range(1, 6))})
    second = fork.commit("Ten", {"file": "".join(f"{n}\n" for n in range(1, 11))})
    with Repository(fork.path) as repo:
        assert set(history.touching_lines(repo, second, ["v1"], {"file": [(3, 5), (7, 8)]})) == {
            first,
            second,
        }
