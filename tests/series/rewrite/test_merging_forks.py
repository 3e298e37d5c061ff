"""Forks that take upstream by merges."""

import pytest
from maintainers import colleague_of, converge
from templates import built_once
from world import numbered


@built_once
def merging(fork):
    fork.edit("a", {3: "fork"}, "Patch a")
    fork.edit("b", {3: "fork"}, "Patch b")
    fork.upstream.edit("d", {3: "upstream"}, "Upstream d")
    fork.git("pull", "--no-rebase", "upstream", "main")
    assert fork.ok("init")["method"] == "merge"
    fork.origin.git("config", "receive.denyNonFastForwards", "true")
    return fork


def test_it_stops_once_as_git_does_and_rewrites_nothing(merging):
    merging.upstream.edit("a", {3: "rival"}, "Upstream a")
    taker = merging.upstream.edit("b", {3: "fork"}, "Patch b")
    old, patches = merging.rev("HEAD"), [patch["commit"] for patch in merging.patches()]
    plan = merging.ok("rebase", "-n")
    assert [(each["fate"], each["paths"]) for each in plan["patches"]] == [
        ("conflict", ["a"]),
        ("upstreamed", []),
    ]
    merging.fails("operation_conflict", "rebase")
    [file] = merging.ok("resolve")["files"]
    assert [[c["subject"] for c in file[side]] for side in ("upstream_commits", "own_commits")] == [
        ["Upstream a"],
        ["Patch a"],
    ]
    merging.resolve("a", {3: "both"})
    merging.ok("rebase", "--continue")
    assert merging.git("log", "-1", "--format=%P %s") == f"{old} {taker} Merge 'upstream/main' into main"
    assert [(p["commit"], p["upstream_commit"]) for p in merging.patches()] == [
        *zip(patches, (None, taker), strict=True)
    ]
    resolution = merging.ok("range-diff")["patches"][-1]["diff"].splitlines()
    assert {"-fork", "-rival", "+both"} <= set(resolution)
    assert merging.ok("rebase")["up_to_date"] and merging.ok("check")["ok"]
    merging.ok("undo")
    assert merging.rev("HEAD") == old
    assert merging.ok("rebase", "--resolve")["guessed"] == []
    assert (merging.read("a"), merging.ok("publish")["fast_forward"]) == (numbered({3: "both"}), True)


def test_a_plain_merge_shows_its_resolutions_and_the_fork_exports_its_difference(merging):
    merging.edit("a", {3: "again"}, "Patch a again")
    merging.upstream.edit("a", {3: "rival"}, "Upstream a")
    merging.upstream.git("rm", "b")
    merging.upstream.commit("No b")
    merging.git("fetch", "upstream")
    merging.git("merge", "--no-commit", "-s", "ours", "upstream/main")
    merging.commit("Merge upstream", {"a": numbered({3: "both"}), "glue": "new\n"})
    files = merging.ok("range-diff")["patches"][-1]["resolutions"]
    assert [(file["path"], file["conflict"], file["kept"]) for file in files] == [
        ("a", True, "edited"),
        ("b", True, "fork"),
        ("glue", False, "edited"),
    ]
    assert "+both" in files[0]["diff"] and "glue" not in files[0]["diff"]
    listed = [f"{f['added']}\t{f['removed']}\t{f['path']}" for f in merging.ok("patch", "list")["difference"]]
    assert listed == merging.git("diff", "--numstat", "upstream/main", "main").splitlines()
    mailbox = str(merging.path.parent / "fork.mbox")
    assert "patch-a" in merging.ok("export", "-n", "--commits", mailbox)["patches"]
    assert merging.ok("export", mailbox)["patches"] == ["fork"]
    merging.git("switch", "--detach", "upstream/main")
    merging.git("am", mailbox)
    assert merging.rev("HEAD^{tree}") == merging.rev("main^{tree}")


def test_a_guess_in_the_merge_runs_the_checks_and_waits_for_a_review(merging):
    merging.upstream.edit("a", {4: "upstream"}, "Upstream a")
    merging.ok("patch", "edit", "patch-b", "-C", "alone=! grep upstream a")
    merging.fails("operation_conflict", "rebase", "--resolve")
    merging.ok("rebase", "--abort")
    merging.ok("patch", "edit", "patch-b", "--clear-checks")
    [name] = merging.ok("rebase", "--resolve")["guessed"]
    merging.fails("guesses_unreviewed", "publish")
    merging.ok("resolve", "--reviewed", name)
    merging.ok("publish")


def test_a_colleague_merges_too_and_sync_keeps_what_is_published(merging):
    colleague = colleague_of(merging)
    merging.upstream.edit("c", {3: "upstream"}, "Upstream c")
    merging.ok("rebase")
    colleague.edit("b", {9: "theirs"}, "Theirs")
    colleague.ok("publish")
    merging.ok("sync")
    assert (
        merging.git("log", "-1", "--format=%P") == f"{colleague.rev('HEAD')} {merging.upstream.rev('main')}"
    )
    converge(merging, colleague)
    merging.upstream.commit("More")
    assert colleague.ok("rebase")["merged"]


def test_the_series_keeps_to_the_way_that_was_last_chosen(series):
    series.upstream.git("pull", "--no-rebase", series.path, series.rev("HEAD~2"))
    result = series.ok("rebase", "--merge")
    assert ([patch["name"] for patch in result["dropped_patches"]], series.names()) == (
        ["patch-a"],
        ["patch-b", "patch-c"],
    )
    series.fails("invalid_request", "rebase", "--autosquash")
    series.upstream.commit("More")
    assert series.ok("rebase")["merged"]
    series.ok("rebase", "--no-merge")
    assert series.touched("upstream/main..") == [["b"], ["c"]]
    assert series.ok("status")["method"] == "rebase"


def test_a_patch_that_upstream_took_and_reverted_is_listed_as_undone(merging):
    merging.upstream.edit("b", {3: "fork"}, "Patch b")
    assert "upstream took patch-b\n" in merging.says("rebase")
    assert [each["undone"] for each in merging.patches()] == [False, False]
    merging.upstream.git("revert", "--no-edit", "HEAD")
    merging.ok("rebase")
    assert merging.git("diff", "--name-only", "upstream/main") == "a"
    assert [each["undone"] for each in merging.patches()] == [False, True]


@pytest.mark.parametrize("mine", ["theirs", "mine"])
def test_sync_stops_if_both_have_merged_upstream_and_resolved_it_differently(merging, mine):
    colleague = colleague_of(merging)
    merging.upstream.edit("a", {3: "rival"}, "Upstream a")
    for who, answer in ((colleague, "theirs"), (merging, mine)):
        who.fails("operation_conflict", "rebase")
        who.resolve("a", {3: answer})
        who.ok("rebase", "--continue")
    colleague.ok("publish")
    if mine == "theirs":
        merging.ok("sync")
    else:
        assert merging.fails("operation_conflict", "sync")["details"]["paths"] == ["a"]
        assert {"theirs", "mine"} <= set(merging.read("a").split())
        merging.resolve("a", {3: mine})
        merging.ok("operation", "continue")
    assert merging.read("a") == numbered({3: mine}) and merging.ok("publish")["fast_forward"]


@pytest.mark.parametrize("merger", ["me", "colleague"])
@pytest.mark.parametrize("prefer", ["ours", "theirs"])
def test_a_merge_against_a_rebase_needs_a_choice(series, merger, prefer):
    colleague = colleague_of(series)
    colleague.ok("rebase", *(["--merge"] if merger == "colleague" else []))
    colleague.ok("publish")
    series.upstream.edit("d", {9: "newer"}, "Newer")
    series.ok("rebase", *(["--merge"] if merger == "me" else []))
    assert "one side has merged" in series.fails("operation_conflict", "sync")["causes"][0]
    series.ok("sync", "--prefer", prefer)
    merges = (merger == "me") == (prefer == "ours")
    assert (series.ok("status")["method"] == "merge", series.names()) == (
        merges,
        ["patch-a", "patch-b", "patch-c"],
    )
    assert ("newer" in series.read("d")) == ((merger, prefer) != ("colleague", "theirs"))
    assert bool(series.git("log", "--merges", "--oneline")) == merges
