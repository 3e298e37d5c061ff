"""A command is killed just before each git call that changes something, and must be recoverable."""

import itertools
import os
import shutil
import subprocess
import zlib

import pytest
from world import Repo, numbered

# Of the calls that a command makes, every so many is a crash.
STEP = int(os.environ.get("AGENTSCM_TEST_CRASH_STEP", "3"))
# Runs the real git. Only the timing of the kill is ours.
WRAPPER = """#!/bin/sh
case " $* " in
*" -n "*) ;;
*" update-ref "* | *" read-tree "* | *" cherry-pick "* | *" symbolic-ref -m "* | *" apply "* | *" push "*)
    echo >> "$CALLS"
    if test "$(wc -l < "$CALLS")" -eq "$DIE_AT"; then kill -9 $PPID; exit 1; fi;;
esac
exec {git} "$@"
"""


def crashed_copies(repo, tmp_path, *words):
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").write_text(WRAPPER.format(git=shutil.which("git")))
    (folder / "git").chmod(0o755)
    for number in itertools.count(1 + zlib.crc32(os.environ["PYTEST_CURRENT_TEST"].encode()) % STEP, STEP):
        copy = shutil.copytree(repo.path, tmp_path / f"copy{number}", symlinks=True)
        env = {"PATH": f"{folder}:{os.environ['PATH']}", "CALLS": f"{copy}.calls", "DIE_AT": str(number)}
        done = subprocess.run(["git-agentscm", *words], cwd=copy, env=os.environ | env, capture_output=True)
        if done.returncode != -9:
            assert number > 3, done.stderr
            return
        Repo(copy).forget_the_unreachable()
        yield Repo(copy)


def interrupted(repo):
    return repo.ok("operation", "status")["operation"] is not None


MINE = numbered({3: "fork", 15: "uncommitted"})


@pytest.mark.parametrize("ending", ["continue", "abort"])
def test_a_rebase(series, tmp_path, ending):
    series.git("fetch", "upstream")
    old, new_tree = series.rev("HEAD"), series.git("merge-tree", "HEAD", "upstream/main")
    series.write("a", MINE)
    for repo in crashed_copies(series, tmp_path, "rebase", "--autostash"):
        if interrupted(repo):
            assert repo.ok("status")["operation"]["next_actions"]
            repo.ok("rebase", f"--{ending}")
            assert repo.tree() == new_tree if ending == "continue" else repo.rev("HEAD") == old
        assert (repo.git("status", "--porcelain"), repo.read("a")) == (" M a", MINE)
        assert (repo.git("branch", "--show-current"), repo.names()) == ("main", series.names())


def test_a_rebase_on_its_way_to_a_conflict(stopped, tmp_path):
    stopped.ok("rebase", "--abort")
    for repo in crashed_copies(stopped, tmp_path, "rebase"):
        repo.fails("operation_conflict", "rebase", *(["--continue"] if interrupted(repo) else []))
        repo.resolve("b", {3: "both"})
        repo.ok("rebase", "--continue")
        assert repo.git("diff", "--name-only", "upstream/main").split() == ["a", "b", "c"]


def test_continue_keeps_the_resolution(stopped, tmp_path):
    stopped.resolve("b", {3: "both"})
    for repo in crashed_copies(stopped, tmp_path, "rebase", "--continue"):
        repo.ok("rebase", "--continue")
        assert (repo.read("b"), repo.git("status", "--porcelain")) == (numbered({3: "both"}), "")
        assert repo.subjects("upstream/main..main") == ["Patch a", "Patch b", "Patch c"]


def test_abort(stopped, tmp_path):
    for repo in crashed_copies(stopped, tmp_path, "rebase", "--abort"):
        repo.ok("rebase", "--abort")
        assert (repo.rev("HEAD"), repo.git("status", "--porcelain")) == (stopped.old_tip, "")
        assert repo.git("branch", "--show-current") == "main"


def test_undo(series, tmp_path):
    old = series.rev("HEAD")
    series.ok("rebase")
    for repo in crashed_copies(series, tmp_path, "undo"):
        repo.ok(*(["operation", "continue"] if interrupted(repo) else ["undo"]))
        assert (repo.rev("HEAD"), repo.git("status", "--porcelain")) == (old, "")


def test_publish(series, tmp_path):
    series.ok("publish")
    series.ok("rebase")
    pristine = shutil.copytree(series.origin.path, tmp_path / "pristine")
    for repo in crashed_copies(series, tmp_path, "publish", "--append"):
        repo.ok("publish", "--append")
        assert series.origin.rev("main") == repo.rev("HEAD")
        assert repo.rev("HEAD^1") == series.rev("HEAD")
        shutil.rmtree(series.origin.path)
        shutil.copytree(pristine, series.origin.path)


@pytest.mark.parametrize("ending", ["continue", "abort"])
def test_a_refresh_keeps_what_was_staged_and_what_was_not(series, tmp_path, ending):
    series.ok("documents", "--exports", "patches")
    series.stage("a", {9: "staged"})
    series.change("a", {15: "unstaged"})
    for repo in crashed_copies(series, tmp_path, "patch", "refresh", "patch-a"):
        if interrupted(repo):
            repo.ok("rebase", f"--{ending}")
        assert repo.read("a") == numbered({3: "fork", 9: "staged", 15: "unstaged"})
        assert repo.git("show", ":a") + "\n" == numbered({3: "fork", 9: "staged"})
        assert repo.ok("check")["ok"]


def test_a_sync_that_has_to_stash(series, tmp_path):
    series.ok("publish")
    colleague = series.origin.clone("colleague")
    colleague.edit("a", {9: "theirs"}, "Theirs")
    colleague.git("push")
    series.write("a", MINE)
    for repo in crashed_copies(series, tmp_path, "sync"):
        repo.ok(*(["operation", "continue"] if interrupted(repo) else ["sync"]))
        assert (repo.rev("HEAD"), repo.git("status", "--short")) == (colleague.rev("HEAD"), " M a")
        assert repo.read("a") == numbered({3: "fork", 9: "theirs", 15: "uncommitted"})


@pytest.mark.parametrize("ending", ["continue", "abort"])
def test_a_landing_moves_the_branch_the_files_and_the_review_together(team, tmp_path, ending):
    team.branch("topic", a={3: "topic"})
    team.submit("topic")
    team.write("b", "uncommitted")
    for repo in crashed_copies(team, tmp_path, "land", "topic"):
        # Once the log has it, it can only be finished.
        if interrupted(repo) and (ending == "continue" or repo.run("operation", "abort", "-y").status):
            repo.ok("operation", "continue")
        merged = repo.ok("review", "show", "topic")["review"]["status"] == "merged"
        assert repo.tree() == team.tree("topic" if merged else "main")
        assert (repo.git("status", "--porcelain"), repo.read("b")) == (" M b", "uncommitted")
