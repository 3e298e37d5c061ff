"""Stacked changes, a worktree of someone else's change, and what is new to a reviewer."""

import shlex
from pathlib import Path

import pytest
from world import Repo

BOB = ("--as", "bob")


def changed(repo, *words):
    patch = repo.ok("review", "diff", *words)["drafts"][0]["patch"]
    return [row for row in patch.splitlines() if row.startswith("+") and not row.startswith("+++")]


def stack(team):
    """Lower in the main worktree, and upper in one of its own."""
    team.git("switch", "-c", "lower")
    team.ok("work", "start", "Lower")
    team.edit("a", {5: "first"}, "Lower")
    upper = Repo(Path(team.ok("work", "start", "Upper", "--on", "lower")["worktree"]["path"]))
    upper.fails("invalid_request", "propose")
    upper.edit("b", {5: "upper"}, "Upper")
    return upper


@pytest.mark.parametrize("strategy", ["merge", "squash", "rebase"])
def test_propose_follows_the_change_below_until_that_has_landed(team, strategy):
    upper = stack(team)
    assert team.land("upper", "--strategy", strategy) == ([], {"upper": "review_differs"})
    with team.on("main"):
        team.edit("c", {5: "moved on"}, "Main")
    team.git("switch", "lower")
    assert upper.ok("propose")["stacked_on"] == "lower" and upper.rev("HEAD^") == team.rev("lower")
    assert team.land("upper", "--strategy", strategy) == ([], {"upper": "review_differs"})

    old = upper.rev("HEAD")
    upper.change("d", {5: "uncommitted"})
    team.edit("a", {5: "second"}, "Lower", "--amend")
    team.ok("propose")
    assert upper.ok("propose", "-n") and upper.rev("HEAD") == old
    assert upper.ok("propose")["steps"] == ["draft.rebase"] and upper.rev("HEAD^") == team.rev("lower")
    assert upper.git("status", "--porcelain").split() == ["M", "d"] and "second" in upper.read("a")
    assert team.git("for-each-ref", "--points-at", old, "refs/agentscm/recovery")
    assert changed(team, "upper", *BOB) == ["+upper"]

    team.git("switch", "main")
    team.land("lower", "--strategy", strategy)
    team.edit("c", {5: "and on"}, "Main again")
    upper.edit("b", {6: "more"}, "More", "b")
    assert upper.ok("propose")["stacked_on"] is None and upper.rev("HEAD~2") == team.rev("main")
    assert team.land("upper") == (["upper"], {})


def test_a_conflict_moves_nothing_and_its_command_leads_on(team):
    upper = stack(team)
    team.ok("propose")
    upper.edit("a", {5: "upper's"}, "Clash")
    old = upper.rev("HEAD")
    team.edit("a", {5: "second"}, "Lower", "--amend")
    team.ok("propose")
    error = upper.fails("reconciliation_required", "propose")
    assert upper.rev("HEAD") == old
    assert upper.process(*shlex.split(error["suggested_command"])).status == 1
    upper.resolve("a", {1: "the file a", 5: "both"})
    upper.git("-c", "core.editor=true", "rebase", "--continue")
    upper.ok("propose")
    assert upper.subjects("lower..upper") == ["Upper", "Clash"]
    assert changed(team, "upper", *BOB) == ["+both", "+upper"]


def test_a_branch_that_only_copied_a_commit_is_not_below_it(team):
    team.branch("topic", a={5: "mine"})
    team.ok("propose", "topic")
    team.git("branch", "copy", "topic")
    team.ok("propose", "copy")
    with team.on("copy"):
        team.edit("a", {5: "theirs"}, "Theirs", "--amend")
        team.ok("propose")
    with team.on("topic"):
        team.edit("b", {5: "more"}, "More")
        assert team.ok("propose")["stacked_on"] is None
    assert changed(team, "topic", *BOB) == ["+mine", "+more"]


def test_a_reviewer_opens_a_change_and_later_sees_only_what_is_new(crew):
    ann, bob = crew.ann, crew.bob
    ann.git("switch", "-c", "topic")
    ann.ok("work", "start", "Topic")
    ann.edit("a", {5: "seen"}, "Topic")
    ann.edit("b", {5: "clashes"}, "More")
    ann.ok("propose")
    first, second = (bob.ok("work", "open", "topic")["worktree"] for _ in range(2))
    there = Repo(Path(first["path"]))
    assert (first["detached"], second["detached"], there.rev("topic")) == (False, True, ann.rev("topic"))
    there.fails("not_lead", "work", "checkpoint", "--next", "Mine now")
    assert changed(there, "--since-last", *BOB) == ["+seen", "+clashes"]
    there.ok("review", "approve", *BOB)
    there.ok("sync")

    with ann.on("main"):
        ann.edit("a", {1: "from main"}, "Main")
        ann.edit("b", {5: "main's"}, "Main again")
        ann.git("push")
    ann.git("switch", "topic")
    ann.git("rebase", "main", check=False)
    ann.resolve("b", {1: "the file b", 5: "resolved"})
    ann.git("-c", "core.editor=true", "rebase", "--continue")
    ann.edit("c", {5: "new"}, "New")
    ann.ok("propose")
    bob.ok("sync")
    assert changed(bob, "topic", "--since-last", "--as", "cat") == ["+seen", "+resolved", "+new"]
    assert changed(bob, "topic", "--since-last", *BOB) == ["+resolved", "+new"]
    assert bob.ok("review", "diff", "topic", "--since-last", *BOB)["conflicts"] == ["b"]
    bob.ok("review", "approve", "topic", *BOB)
    assert changed(bob, "topic", "--since-last", *BOB) == []
    bob.git("pull")
    assert "commits_left_behind" not in bob.ok("accept", "topic", *BOB)["notices"]
    assert bob.ok("work", "show", "topic")["verdict"]["state"] == "landed"


@pytest.mark.parametrize("declared", [True, False])
def test_a_commit_that_the_change_below_borrowed_and_dropped_is_kept(team, declared):
    if declared:
        upper = stack(team)
        team.ok("propose")
    else:
        team.git("switch", "-c", "lower")
        team.edit("a", {5: "first"}, "Lower")
        team.ok("propose")
        team.git("worktree", "add", "-b", "upper", str(team.path.with_name("upper")))
        upper = Repo(team.path.with_name("upper"))
        upper.edit("b", {5: "upper"}, "Upper")
    upper.ok("propose")
    team.git("merge", "upper")
    team.ok("propose")
    upper.edit("c", {5: "more"}, "More")
    upper.ok("propose")
    team.git("reset", "--hard", "HEAD^")
    team.ok("propose")
    upper.ok("propose")
    assert upper.subjects("lower..upper") == ["Upper", "More"]


def test_propose_takes_in_nothing_that_the_change_below_made_after_its_proposal(team):
    upper = stack(team)
    team.edit("a", {5: "second"}, "Second")
    team.ok("propose")
    team.edit("c", {5: "private"}, "Private")
    upper.ok("propose")
    assert upper.subjects("main..upper") == ["Lower", "Second", "Upper"]


def test_since_last_shows_what_was_dropped_at_a_conflict(team):
    team.branch("topic", a={5: "guard"}, b={5: "feature"})
    team.ok("propose", "topic")
    changed(team, "topic", *BOB)
    team.ok("review", "approve", "topic", *BOB)
    team.edit("a", {5: "main's"}, "Main")
    team.git("rebase", "-Xours", "main", "topic")
    team.ok("propose")
    assert "\n-guard\n" in team.ok("review", "diff", "--since-last", *BOB)["drafts"][0]["patch"]


def plain_stack(team, *options):
    team.git("switch", "-c", "lower")
    team.edit("a", {5: "first"}, "Lower")
    team.ok("propose", *options)
    team.git("worktree", "add", "-b", "upper", str(team.path.with_name("upper")))
    (upper := Repo(team.path.with_name("upper"))).edit("b", {5: "upper"}, "Upper")
    return upper


@pytest.mark.parametrize("declared", [True, False])
def test_a_stacked_change_is_meant_for_the_target_of_the_one_below(team, declared):
    team.git("branch", "release")
    upper = stack(team) if declared else plain_stack(team, "--into", "release")
    team.ok("propose", "--into", "release")
    proposed = upper.ok("propose")
    assert (proposed["review"]["authority"], proposed["stacked_on"]) == ("refs/heads/release", "lower")


@pytest.mark.parametrize("known_by", ["its work", "its draft", "its reflog"])
def test_a_plain_rebase_does_not_make_the_commits_below_its_own(team, known_by):
    upper = stack(team) if known_by == "its work" else plain_stack(team)
    if known_by == "its draft":
        upper.ok("propose")
    team.git("switch", "main")
    team.edit("c", {5: "moved on"}, "Main")
    upper.git("rebase", "main")
    if known_by != "its reflog":
        assert team.land("upper") == ([], {"upper": "review_differs"})
    rebased = upper.rev("HEAD")
    assert upper.ok("propose")["stacked_on"] == "lower" and upper.rev("HEAD") == rebased
    assert changed(team, "upper", *BOB) == ["+upper"]
    assert team.land("upper") == ([], {"upper": "review_differs"})
    team.land("lower")
    upper.ok("propose")
    assert team.subjects("main..upper") == ["Upper"]
    assert team.land("upper") == (["upper"], {})


def test_an_edit_to_a_rebased_commit_of_the_change_below_is_kept(team):
    upper = stack(team)
    team.git("switch", "main")
    team.edit("a", {5: "clash"}, "Main")
    upper.git("rebase", "main", check=False)
    upper.resolve("a", {1: "the file a", 5: "both"})
    upper.git("-c", "core.editor=true", "rebase", "--continue")
    assert upper.ok("propose")["stacked_on"] == "lower" and "both" in upper.read("a")
    assert team.land("upper") == ([], {"upper": "review_differs"})


def test_a_rebased_stack_is_shared_until_a_line_below_is_moved_and_that_is_kept(team):
    server = team.clone("server.git", "--bare")
    team.git("remote", "add", "origin", str(server.path))
    team.git("switch", "-c", "lower")
    team.commit("Lower", {"a": (old := team.read("a")) + "new\n"})
    team.ok("propose")
    team.git("switch", "main")
    team.edit("c", {5: "moved on"}, "Main")
    team.git("push", "origin", "main")
    team.git("switch", "-c", "upper", "lower")
    team.edit("b", {5: "upper"}, "Upper")
    team.git("rebase", "main")
    assert team.ok("propose")["shared_with"] == "origin" and server.holds("upper\n")
    team.write("a", "new\n" + old)
    team.git("commit", "-a", "--fixup", "HEAD^")
    team.git("-c", "sequence.editor=true", "rebase", "-i", "--autosquash", "main")
    team.land("lower")
    team.ok("propose")
    assert team.read("a") == "new\n" + old
