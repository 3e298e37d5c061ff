"""Snapshots of a working tree."""

import os

from world import Repo, numbered


def ids(repo, *words):
    return [entry["id"] for entry in repo.ok("timeline", "list", *words)["entries"]]


def files(repo):
    return {file: text for file, text in repo.everything().items() if ".git" not in file.parts}


def test_a_capture_is_what_add_all_would_commit_and_adds_nothing_twice(team):
    team.write(".gitignore", "secret\n")
    for name in ("secret", "-odd name\n", os.fsdecode(b"caf\xe9")):
        team.write(name, "x")
    (team.path / "b").unlink()
    team.write("b/inside", "x")
    with (team.path / "huge").open("wb") as huge:
        huge.truncate(33 << 20)
    index = (team.path / ".git/index").read_bytes()
    entry = team.ok("timeline", "capture", "-m", "first")["entry"]
    assert (entry["left_out"], (team.path / ".git/index").read_bytes()) == (["huge"], index)
    before = team.refs()
    assert not team.ok("timeline", "capture")["added"] and team.refs() == before
    assert "huge" in team.says("timeline", "show", "1")
    (team.path / "huge").unlink()
    team.commit("Everything")
    assert entry["tree"] == team.tree()


def test_restore_first_captures_and_leaves_head_and_index(team):
    team.change("a", {3: "one"})
    team.write("old", "old")
    first = files(team)
    team.ok("timeline", "capture")
    team.stage("a", {3: "staged"})
    team.change("a", {3: "two"})
    (team.path / "old").rename(team.path / "new")
    second, state = files(team), (team.rev("HEAD"), team.git("write-tree"))
    assert "Would restore 3 files" in team.says("timeline", "restore", "1", "-n")
    assert team.ok("timeline", "restore", "1")["saved_as"] == 2
    assert (files(team), (team.rev("HEAD"), team.git("write-tree"))) == (first, state)
    team.forget_the_unreachable()
    team.says("timeline", "restore", "2")
    assert files(team) == second
    team.ok("timeline", "restore", "1", "old")
    assert files(team) == second | {team.path / "old": b"old"}
    team.fails("not_found", "timeline", "restore", "1", "nowhere")


def test_restore_does_not_replace_what_it_cannot_capture(team):
    team.write("notes", "captured")
    team.ok("timeline", "capture")
    team.write(".git/info/exclude", "notes\n")
    team.write("notes", "ignored now")
    assert team.fails("dirty_worktree", "timeline", "restore", "1")["details"]["paths"] == ["notes"]
    assert team.read("notes") == "ignored now"


def test_diff_and_list_page(team):
    team.ok("timeline", "capture")
    team.change("a", {3: "changed"})
    (team.path / "b").unlink()
    team.write("e", "new")
    page = team.ok("timeline", "diff", "1", "--limit", "2")
    team.ok("timeline", "capture")
    rest = team.ok("timeline", "diff", "1", "2", "--after", page["next"])
    changes = [(c["path"], c["status"]) for c in page["changes"] + rest["changes"]]
    assert (changes, rest["next"]) == ([("a", "modified"), ("b", "deleted"), ("e", "added")], None)
    assert "+changed" in team.says("timeline", "diff", "1", "-p")
    assert team.ok("timeline", "list", "--limit", "1")["next_before"] == 2
    assert ids(team, "--before", "2") == [1]


def test_retention_is_bounded_and_automatic_entries_do_not_push_out_yours(team):
    team.policy('[checks.test]\nrun = "true"')
    team.git("config", "agentscm.timelineKeep", "2")
    team.ok("timeline", "capture")
    for number in range(4):
        team.write("file", f"version {number}")
        team.ok("verify")
    assert ids(team) == [5, 4, 1]
    assert "2 more" in team.says("timeline", "list")
    assert "no longer" in team.fails("not_found", "timeline", "show", "2")["message"]
    team.forget_the_unreachable()
    assert (
        team.git("cat-file", "-e", team.git("hash-object", "--stdin", stdin=b"version 0"), check=False)
        is None
    )


def test_fork_recovers_a_removed_worktree_and_sync_sends_no_snapshot(team):
    origin = team.clone("origin.git", "--bare")
    team.git("remote", "add", "origin", origin.path)
    tree = team.worktree("agent")
    tree.change("a", {3: "unsaved"})
    tree.write("new", "new")
    tree.ok("timeline", "capture")
    team.git("worktree", "remove", "--force", tree.path)
    team.forget_the_unreachable()
    (name,) = team.ok("timeline", "list")["others"]
    team.says("timeline", "fork", "1", "../again", "-b", "again", "--worktree", name)
    again = Repo(team.path.parent / "again")
    assert again.git("status", "--porcelain", "--branch").splitlines() == ["## again", " M a", "?? new"]
    assert again.read("a") == numbered({1: "the file a", 3: "unsaved"})
    team.fails("precondition_failed", "timeline", "fork", "1", "../again", "--worktree", name)
    team.ok("sync")
    assert list(origin.refs()) == ["refs/heads/main"]


def test_a_restore_names_the_files_that_it_stops_ignoring(team):
    team.ok("timeline", "capture")
    team.write(".gitignore", "build\n")
    team.write("build/x", "x")
    assert "build/x" in team.ok("timeline", "restore", "1")["notices"]["no_longer_ignored"]["message"]
    assert team.read("build/x") == "x"


def test_a_snapshot_keeps_each_version_that_is_only_staged(team):
    for version in ("first", "second"):
        team.stage("a", {5: version})
        team.change("a", {5: "later"})
        staged, entry = team.rev(":a"), team.ok("timeline", "capture")["entry"]
        assert team.rev(f"{entry['commit']}^2:a") == staged
    assert not team.ok("timeline", "capture")["added"]
