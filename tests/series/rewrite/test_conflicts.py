"""A rebase that has stopped."""

import json

import pytest
from running import validator
from world import Repo, numbered


def test_a_conflict_is_gits_own_and_the_branch_has_not_moved(stopped):
    assert stopped.rev("main") == stopped.old_tip
    stages = [stopped.git("show", f":{stage}:b") + "\n" for stage in (1, 2, 3)]
    assert stages == [numbered(), numbered({3: "upstream"}), numbered({3: "fork"})]
    assert "<<<<<<< HEAD\nupstream\n=======\nfork\n>>>>>>> " in stopped.read("b")
    operation = stopped.ok("operation", "status")["operation"]
    assert (operation["patch"]["name"], operation["unmerged_paths"], operation["done"]) == (
        "patch-b",
        ["b"],
        1,
    )
    assert stopped.ok("status")["operation"] == operation
    assert stopped.ok("patch", "show")["name"] == "patch-b"
    validator("operation").validate(
        json.loads(stopped.git("show", "refs/agentscm/journal/main:operation.json"))
    )


def test_nothing_else_may_start_meanwhile(stopped):
    for words in (["rebase"], ["publish"], ["undo"], ["init"]):
        assert stopped.fails("operation_in_progress", *words)["details"]["patch"] == "patch-b"


def test_a_mergetool_resolves_and_continue_finishes(stopped):
    author = stopped.git("log", "-1", "--format=%an %ad %B", "main^")
    stopped.fails("operation_conflict", "operation", "continue")
    stopped.git("config", "mergetool.take.cmd", 'cp "$REMOTE" "$MERGED"')
    stopped.git("-c", "mergetool.keepBackup=false", "mergetool", "--no-prompt", "--tool=take")
    stopped.forget_the_unreachable()
    result = stopped.ok("operation", "continue")["result"]
    assert [(p["fate"], p["resolution"]) for p in result["patches"]][:2] == [
        ("clean", None),
        ("conflict", "resolved"),
    ]
    assert stopped.subjects("upstream/main..main") == ["Patch a", "Patch b", "Patch c"]
    assert stopped.git("log", "-1", "--format=%an %ad %B", "main^") == author
    assert (stopped.git("branch", "--show-current"), stopped.git("status", "--porcelain")) == ("main", "")
    assert not (stopped.path / ".git/MERGE_MSG").exists()
    stopped.fails("no_operation", "operation", "continue")


def test_staged_markers_and_unstaged_edits_are_refused(stopped):
    stopped.git("add", "b")
    assert "markers" in stopped.fails("operation_conflict", "rebase", "--continue")["causes"][-1]
    stopped.ok("operation", "continue", "--keep-markers", "-n")
    stopped.write("b", numbered({3: "resolved but not added"}))
    assert stopped.fails("dirty_worktree", "rebase", "--continue")["details"]["paths"] == ["b"]


def test_skip_drops_the_patch_records_it_and_keeps_the_edits(stopped):
    stopped.write("b", "half resolved\n")
    skipped = stopped.ok("operation", "skip")
    assert stopped.names() == ["patch-a", "patch-c"]
    assert stopped.read("b") == numbered({3: "upstream"})
    stopped.forget_the_unreachable()
    entry = stopped.ok("log")["operations"][0]
    assert [(p["name"], p["reason"]) for p in entry["dropped"]] == [("patch-b", "skipped")]
    assert stopped.subjects(f"{entry['dropped'][0]['commit']}^!") == ["Patch b"]
    assert (
        stopped.git("show", skipped["notices"]["work_saved"]["details"]["commit"] + ":b") == "half resolved"
    )


def test_a_resolution_that_leaves_nothing_drops_the_patch_and_says_so(stopped):
    stopped.git("checkout", "--ours", "b")
    stopped.git("add", "b")
    assert stopped.ok("rebase", "--continue")["notices"]["patch_dropped"]["details"]["patch"] == "patch-b"


def test_a_conflict_that_was_reset_away_comes_back_instead_of_dropping_the_patch(stopped):
    stopped.git("reset", "--hard")
    assert stopped.fails("operation_conflict", "rebase", "--continue")["details"]["paths"] == ["b"]
    assert "<<<<<<<" in stopped.read("b")


def test_commits_made_at_the_stop_are_kept(stopped):
    stopped.commit("resolved", {"b": numbered({3: "both"})})
    stopped.commit("A follow-up", {"extra": "1\n"})
    stopped.ok("rebase", "--continue")
    assert stopped.subjects("upstream/main..") == ["Patch a", "resolved", "A follow-up", "Patch c"]
    assert stopped.names() == ["patch-a", "patch-b", "a-follow-up", "patch-c"]


def test_an_amend_at_the_stop_is_refused_with_the_way_out(stopped):
    stopped.commit("Patch a", {"b": numbered({3: "both"})}, "--amend")
    stopped.git(
        *stopped.fails("precondition_failed", "rebase", "--continue")["suggested_command"].split()[1:]
    )
    stopped.ok("rebase", "--continue")
    assert stopped.git("show", "--name-only", "--format=%s", "HEAD^").split() == ["Patch", "b", "b"]


def test_abort_needs_confirming_restores_everything_and_loses_nothing(stopped):
    stopped.commit("Made at the stop", {"b": "committed\n"})
    stopped.write("b", "an hour's work\n")
    stopped.write("untracked", "mine\n")
    made = stopped.rev("HEAD")
    stopped.fails("invalid_request", "operation", "abort")
    plan = stopped.ok("operation", "abort", "-n")
    assert (plan["requires_confirmation"], plan["discarded_paths"], plan["discarded_commits"][0]) == (
        True,
        ["b"],
        made,
    )
    [saved] = stopped.ok("operation", "abort", "-y")["saved"]
    assert (stopped.git("branch", "--show-current"), stopped.rev("HEAD")) == ("main", stopped.old_tip)
    assert stopped.git("status", "--porcelain") == "?? untracked"
    stopped.forget_the_unreachable()
    assert (stopped.git("show", f"{saved}:b"), stopped.git("show", f"{made}:b")) == (
        "an hour's work",
        "committed",
    )


def test_an_autostash_outlives_a_stop_and_gc(stopped):
    stopped.ok("rebase", "--abort")
    stopped.write("a", numbered({3: "fork", 15: "mine"}))
    for ending in ("--abort", "--skip"):
        stopped.fails("operation_conflict", "rebase", "--autostash")
        stopped.forget_the_unreachable()
        stopped.ok("rebase", ending)
        assert stopped.read("a") == numbered({3: "fork", 15: "mine"})


def test_plans_of_continue_and_skip_forecast_the_rest_and_touch_nothing(stopped):
    stopped.resolve("b", {3: "both"})
    before = stopped.everything()
    for verb in ("continue", "skip"):
        assert [(p["name"], p["fate"]) for p in stopped.ok("operation", verb, "-n")["patches"]] == [
            ("patch-c", "clean")
        ]
    assert stopped.everything() == before


def test_a_commit_that_reached_the_branch_meanwhile_is_not_lost(stopped, tmp_path):
    stopped.git("worktree", "add", tmp_path / "other", "main")
    other = Repo(tmp_path / "other")
    stopped.resolve("b", {3: "both"})
    stopped.fails("branch_checked_out", "rebase", "--continue")
    assert "another worktree" in other.fails("operation_in_progress", "rebase", "--abort")["message"]
    newer = other.commit("Meanwhile")
    other.git("switch", "--detach")
    assert "has moved" in stopped.fails("precondition_failed", "rebase", "--continue")["message"]
    stopped.ok("rebase", "--abort")
    assert stopped.rev("HEAD") == stopped.rev("main") == newer


def test_a_branch_renamed_meanwhile_is_followed(stopped):
    stopped.git("branch", "-m", "main", "trunk")
    stopped.ok("rebase", "--skip")
    assert (stopped.git("branch", "--show-current"), stopped.refs("refs/heads/main")) == ("trunk", {})


def test_abort_leaves_alone_someone_who_has_switched_to_other_work(stopped):
    stopped.git("checkout", "--force", "-b", "other", "v1")
    stopped.write("a", "other work\n")
    stopped.fails("precondition_failed", "rebase", "--skip")
    stopped.ok("rebase", "--abort")
    assert (stopped.git("branch", "--show-current"), stopped.read("a")) == ("other", "other work\n")


def test_a_rebase_whose_worktree_was_removed_can_be_aborted(stopped, tmp_path):
    stopped.ok("rebase", "--abort")
    stopped.git("switch", "--detach")
    stopped.git("worktree", "add", tmp_path / "other", "main")
    Repo(tmp_path / "other").fails("operation_conflict", "rebase")
    stopped.git("worktree", "remove", "--force", tmp_path / "other")
    stopped.git("switch", "main")
    stopped.ok("rebase", "--abort")
    stopped.fails("operation_conflict", "rebase")


def test_rerere_learns_a_resolution(stopped):
    stopped.ok("rebase", "--abort")
    stopped.git("config", "rerere.enabled", "true")
    stopped.fails("operation_conflict", "rebase")
    stopped.resolve("b", {3: "both"})
    stopped.ok("rebase", "--continue")
    stopped.ok("undo")
    stopped.fails("operation_conflict", "rebase")
    assert stopped.read("b") == numbered({3: "both"})


def test_abort_from_a_branch_keeps_the_commits_made_at_the_stop(stopped):
    made = stopped.commit("Resolved", {"b": "resolved\n"})
    stopped.git("switch", "main")
    assert made in stopped.ok("rebase", "--abort")["saved"]
    stopped.forget_the_unreachable()
    assert stopped.git("show", f"{made}:b") == "resolved"


def test_a_conflict_without_markers_is_explained(series):
    series.upstream.commit("Remove b", {"b": None})
    assert series.fails("operation_conflict", "rebase")["causes"] == [
        "b: upstream or an earlier patch deleted it"
    ]


@pytest.mark.parametrize(("size", "left"), [(3, "<"), (7, "="), (32, ">")])
def test_any_one_marker_of_the_declared_size_is_refused(series, size, left):
    series.write(".git/info/attributes", f"b conflict-marker-size={size}\n")
    series.upstream.edit("b", {3: "upstream"}, "Upstream b")
    series.fails("operation_conflict", "rebase")
    rows = series.read("b").splitlines(True)
    series.write("b", "".join(row for row in rows if row[0] == left or row[0] not in "<=>"))
    series.git("add", "b")
    series.fails("operation_conflict", "rebase", "--continue")
    series.resolve("b", {3: "both\n=========="})
    series.ok("rebase", "--continue")
    series.ok("undo")
    assert series.forecast()["patch-b"]["recorded_resolutions"] == ["b"]
