"""Syncing where a side has disabled, dropped or squashed a patch."""

import pytest
from maintainers import colleague_of, converge, refresh
from templates import built_once
from world import numbered


@pytest.mark.parametrize("disablers", ["theirs", "ours", "ours theirs"])
def test_a_disabled_patch_keeps_the_published_edits_and_ones_own(both, disablers):
    me, colleague = both
    for repo, side, line in ((me, "ours", 10), (colleague, "theirs", 20)):
        refresh(repo, "b", {line: side})
        if repo is colleague:
            repo.ok("publish")
        if side in disablers:
            repo.ok("patch", "disable", "patch-b")
    colleague.ok("publish")
    news = me.ok("sync")["series"]
    assert (news["removed"], news["disabled"]) == ([], ["patch-b"] * (disablers == "theirs"))
    converge(me, colleague)
    for repo, own in ((me, {10: "ours"}), (colleague, {})):
        repo.forget_the_unreachable()
        repo.ok("patch", "enable", "patch-b")
        assert repo.read("b") == numbered({3: "fork", 20: "theirs"} | own)


def test_rival_edits_of_a_disabled_patch_are_asked_about(both):
    me, colleague = both
    refresh(colleague, "b", {10: "theirs"})
    colleague.ok("publish")
    colleague.ok("patch", "disable", "patch-b")
    colleague.ok("publish")
    refresh(me, "b", {10: "ours"})
    assert "patch-b, which is disabled" in me.fails("operation_conflict", "sync")["causes"][0]
    me.ok("sync", "--prefer", "ours")
    me.ok("patch", "enable", "patch-b")
    assert me.read("b") == numbered({3: "fork", 10: "ours"})


def test_dropping_a_disabled_patch_does_not_beat_an_edit(published):
    published.ok("patch", "disable", "patch-b")
    me, colleague = published, colleague_of(published)
    me.ok("patch", "enable", "patch-b")
    refresh(me, "b", {10: "ours"})
    me.ok("patch", "disable", "patch-b")
    colleague.ok("patch", "drop", "patch-b")
    colleague.ok("publish")
    assert me.fails("operation_conflict", "sync")["causes"][0] == "patch-b, which you edited and they dropped"
    me.ok("sync", "--prefer", "ours")
    me.ok("patch", "enable", "patch-b")
    assert me.read("b") == numbered({3: "fork", 10: "ours"})


@built_once
def squashed(both):
    both[1].ok("patch", "squash", "patch-b", "--into", "patch-a")
    both[1].ok("publish")
    return both[0]


def test_an_edit_follows_a_squash(squashed):
    refresh(squashed, "b", {10: "ours"})
    squashed.ok("sync")
    assert squashed.touched() == [["a", "b"], ["c"]]
    assert squashed.read("b") == numbered({3: "fork", 10: "ours"})


@pytest.mark.parametrize(("dropped", "left"), [("patch-a", "b"), ("patch-b", "a")])
def test_a_drop_against_a_squash_removes_only_what_was_dropped(squashed, dropped, left):
    squashed.ok("patch", "drop", dropped)
    assert dropped in squashed.fails("operation_conflict", "sync")["causes"][0]
    squashed.ok("sync", "--prefer", "ours")
    assert squashed.touched() == [[left], ["c"]]


@pytest.mark.parametrize("colleague_publishes", [False, True])
def test_a_commit_pushed_with_plain_git_stays_dropped(both, colleague_publishes):
    me, colleague = both
    me.commit("plain", {"plain": "1\n"})
    me.git("push")
    me.ok("patch", "drop", "plain")
    if colleague_publishes:
        colleague.ok("sync")
        refresh(colleague, "a", {10: "theirs"})
        colleague.ok("publish")
    me.ok("sync")
    assert me.touched() == [["a"], ["b"], ["c"]]
    converge(me, colleague)


def test_a_follower_gets_exactly_the_published_tip_and_has_nothing_to_publish(series):
    series.ok("documents", "--ledger", "PATCHES.md")
    me, colleague = series, colleague_of(series)
    refresh(colleague, "a", {10: "theirs"})
    tip = colleague.commit("On top of the documents", {"plain": "1\n"})
    colleague.ok("publish")
    me.ok("sync")
    assert me.rev("HEAD") == me.rev("origin/main") == tip
    assert me.ok("status")["downstream"]["state"] == "published"
    assert "remote_unchanged" not in me.ok("undo")["notices"]
    assert me.ok("status")["downstream"]["new_commits"] == 5


def test_a_branch_on_an_earlier_tip_follows_a_rebase(series):
    series.git("switch", "-c", "topic")
    series.commit("Topic", {"topic": "1\n"})
    series.git("switch", "main")
    series.git("branch", "backup")
    backup = series.rev("backup")
    refresh(series, "a", {10: "later"})
    series.ok("rebase", "--dependents")
    assert (series.rev("topic~1"), series.rev("backup")) == (series.rev("main"), backup)
