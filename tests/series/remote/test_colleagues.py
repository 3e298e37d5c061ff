"""What a colleague did to the published branch survives, and the refusal's advice works."""

import subprocess

import pytest


def obey(repo, error):
    subprocess.run(error["suggested_command"], shell=True, cwd=repo.path, check=True, capture_output=True)


def named(error):
    return [commit["subject"] for commit in error["details"]["commits"]]


@pytest.mark.parametrize("how", ["replace", "grafts"])
def test_a_graft_does_not_pass_for_having_their_commit(both, how):
    me, colleague = both
    theirs = colleague.commit("Theirs", {"x": "1\n"})
    colleague.git("push")
    me.git("fetch")
    mine = me.commit("Mine", {"y": "1\n"})
    if how == "replace":
        me.git("replace", "--graft", mine, theirs)
    else:
        me.write(".git/info/grafts", f"{mine} {theirs}\n")
    assert named(me.fails("remote_advanced", "publish")) == ["Theirs"]


def test_a_replace_that_failed_is_no_consent_for_later(both):
    me, colleague = both
    theirs = colleague.commit("Theirs", {"x": "1\n"})
    colleague.git("push")
    me.commit("Mine")
    hook = me.hook("pre-push", "exit 1")
    me.fails("publication_rejected", "publish", "--replace", theirs)
    hook.unlink()
    assert named(me.fails("remote_advanced", "publish")) == ["Theirs"]


def test_init_is_no_consent_to_erase_what_was_pulled_and_reset_away(both):
    me, colleague = both
    colleague.commit("Theirs", {"x": "1\n"})
    colleague.ok("publish")
    me.git("pull", "--ff-only", "origin", "main")
    me.git("reset", "--hard", "HEAD~")
    me.commit("Mine")
    assert "series_behind" in me.ok("init")["notices"]
    assert named(me.fails("remote_advanced", "publish")) == ["Theirs"]


@pytest.mark.parametrize("rebased", [False, True])
def test_a_patch_that_they_removed_from_the_middle_is_not_brought_back(both, rebased):
    me, colleague = both
    colleague.git("rebase", "--onto", "HEAD~2", "HEAD~")
    assert "patch-b" in colleague.ok("publish")["notices"]["patches_withdrawn"]["message"]
    me.commit("Mine", {"y": "1\n"})
    if rebased:
        me.ok("rebase")
    error = me.fails("remote_advanced", "publish")
    assert named(error) == ["Patch b"]
    if not rebased:
        obey(me, error)
        me.ok("publish")
        assert me.origin.subjects("v1..main") == ["Patch a", "Patch c", "Mine"]


def test_a_rebase_that_they_rolled_back_is_not_published_again_unasked(both):
    me, colleague = both
    me.ok("rebase")
    me.ok("publish")
    colleague.git("push", "--force")
    assert named(me.fails("remote_advanced", "publish")) == ["Upstream d"]


def test_their_change_of_an_author_is_their_work(both):
    me, colleague = both
    colleague.git("commit", "--amend", "--no-edit", "--author=Other <other@example.com>")
    colleague.git("push", "--force")
    me.fails("remote_advanced", "publish")


def test_a_cherry_pick_among_other_lines_counts_as_carrying_their_commit(both):
    me, colleague = both
    colleague.edit("d", {5: "colleague"}, "Theirs")
    colleague.git("push")
    me.ok("rebase")
    obey(me, me.fails("remote_advanced", "publish"))
    me.ok("publish")


@pytest.mark.parametrize("options", [(), ("--append",)])
def test_after_their_rebase_the_advice_moves_my_commit_over(both, options):
    me, colleague = both
    colleague.ok("rebase")
    colleague.ok("publish", *options)
    me.commit("Mine", {"y": "1\n"})
    obey(me, me.fails("remote_advanced", "publish"))
    assert me.ok("publish")["fast_forward"]
    assert me.names() == ["patch-a", "patch-b", "patch-c", "mine"]


def test_a_pulled_rebase_is_doubted_until_upstream_is_fetched(both):
    me, colleague = both
    me.upstream.commit("Upstream e", {"e": "1\n"})
    colleague.ok("rebase")
    colleague.ok("publish")
    me.git("pull", "--rebase")
    assert "base_uncertain" in me.ok("status")["notices"]
    assert list(me.forecast()) == ["patch-a", "patch-b", "patch-c"]


def test_the_published_branch_is_no_base(both):
    me, colleague = both
    colleague.commit("Theirs", {"x": "1\n"})
    colleague.git("push")
    me.commit("Mine", {"y": "1\n"})
    me.git("fetch")
    assert me.ok("status")["downstream"]["new_commits"] == 1
    obey(me, me.fails("invalid_request", "rebase", "--onto", "origin/main"))
    assert me.names() == ["patch-a", "patch-b", "patch-c", "theirs", "mine"]


def test_a_fresh_clone_takes_on_a_series_that_plain_git_force_pushed(both):
    me, _ = both
    me.edit("c", {9: "more"}, "Reworded", "--amend")
    me.git("push", "--force")
    clone = me.origin.clone("clone")
    clone.ok("init")
    assert clone.names() == ["patch-a", "patch-b", "patch-c"]
    clone.ok("publish")


def test_moving_to_another_published_branch_leaves_colleagues_on_theirs(both):
    me, colleague = both
    me.ok("init", "--reconfigure", "--downstream-branch", "next")
    me.ok("publish")
    theirs = colleague.commit("Theirs")
    assert colleague.ok("publish")["branch"] == "main"
    assert (me.origin.rev("main"), me.origin.rev("next")) == (theirs, me.rev("HEAD"))
    assert me.names() == ["patch-a", "patch-b", "patch-c"]


def test_undo_after_a_publication_does_not_forget_the_series(both):
    me, _ = both
    me.fails("not_found", "undo")
    assert len(me.names()) == 3


def test_publish_says_that_a_colleague_dropped_a_patch(both):
    series, colleague = both
    colleague.ok("patch", "drop", "patch-a", "--reason", "Obsolete")
    colleague.ok("publish")
    series.commit("More")
    assert "dropped the patch patch-a (Obsolete)" in series.fails("remote_advanced", "publish")["message"]
