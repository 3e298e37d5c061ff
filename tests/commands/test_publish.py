import shlex

import pytest
from world import Repo

STATE = "refs/agentscm/series/main"


def colleague_pushes(fork):
    colleague = fork.origin.clone("colleague")
    commit = colleague.commit("Their work", {"theirs": "1\n"})
    colleague.git("push")
    return commit


def test_branch_state_and_recovery_tag_go_in_one_push_as_planned(published, tmp_path):
    old, old_state = published.rev("HEAD"), published.rev(STATE)
    tag = published.ok("rebase")["recovery_tag"]
    published.git("config", "push.followTags", "true")
    published.git("tag", "-a", "-m", "private", "private")
    published.origin.hook("pre-receive", f"(echo push; cut -d' ' -f3) >> {tmp_path}/pushes")
    before = published.everything(), published.origin.everything()
    plan = published.ok("publish", "-n")
    assert (published.everything(), published.origin.everything()) == before
    assert plan["refspecs"] == [f"{published.rev(ref)}:{ref}" for ref in ("refs/heads/main", STATE, tag)]
    assert plan["leases"] == {"refs/heads/main": old, STATE: old_state, tag: None}
    assert published.ok("publish")["refspecs"] == plan["refspecs"]
    assert sorted((tmp_path / "pushes").read_text().split()) == sorted(
        ["push", "refs/heads/main", STATE, tag]
    )
    assert published.origin.refs("refs/heads/main", STATE, tag) == published.refs(
        "refs/heads/main", STATE, tag
    )


def test_publishing_again_does_nothing(published):
    before = published.refs(), published.origin.refs()
    assert published.ok("publish")["up_to_date"]
    assert (published.refs(), published.origin.refs()) == before


def test_a_rewrite_by_plain_git_leaves_a_recovery_tag_too(published):
    old = published.rev("HEAD")
    published.edit("c", {9: "more"}, "Patch c", "--amend")
    [tag] = published.ok("publish")["recovery_tags"]
    assert published.origin.rev(f"{tag}^{{}}") == old


@pytest.mark.parametrize("first_time", [True, False])
@pytest.mark.parametrize("options", [[], ["--append"], ["-n"]])
def test_a_colleagues_commit_is_named_and_kept_even_after_a_fetch(series, first_time, options):
    series.git("push") if first_time else series.ok("publish")
    theirs = colleague_pushes(series)
    series.ok("rebase")
    series.git("fetch", "origin")
    before = series.origin.refs()
    error = series.fails("remote_advanced", "publish", *options)
    assert [(c["commit"], c["subject"]) for c in error["details"]["commits"]] == [(theirs, "Their work")]
    assert error["retryable"]
    assert series.origin.refs() == before


def test_the_suggested_cherry_pick_lets_the_publication_through(published):
    theirs = colleague_pushes(published)
    published.ok("rebase")
    published.git(*shlex.split(published.fails("remote_advanced", "publish")["suggested_command"])[1:])
    published.ok("publish")
    assert published.origin.subjects("main")[-1] == "Their work"
    published.origin.forget_the_unreachable()
    assert published.origin.git("cat-file", "-t", theirs) == "commit"


def test_replace_must_name_the_tip_that_it_replaces(published):
    stale, theirs = published.rev("HEAD"), colleague_pushes(published)
    published.ok("rebase")
    published.fails("remote_advanced", "publish", "--replace", stale)
    published.fails("invalid_request", "publish", "--replace", "origin/main")
    tags = published.ok("publish", "--replace", theirs[:10])["recovery_tags"]
    assert theirs in [published.origin.rev(f"{tag}^{{}}") for tag in tags]


def test_a_commit_that_someone_took_off_the_branch_is_not_put_back_unasked(published):
    published.origin.git("update-ref", "refs/heads/main", "main^")
    published.commit("More")
    assert [c["subject"] for c in published.fails("remote_advanced", "publish")["details"]["commits"]] == [
        "Patch c"
    ]


def test_a_push_that_lands_during_ours_is_not_erased(published):
    colleague = published.origin.clone("colleague")
    theirs = colleague.commit("Their work")
    published.ok("rebase")
    published.hook("pre-push", f"unset GIT_DIR; git -C {colleague.path} push -q")
    before = published.origin.refs("refs/agentscm")
    assert published.fails("remote_advanced", "publish")["details"]["commits"][0]["commit"] == theirs
    assert (published.origin.rev("main"), published.origin.refs("refs/agentscm")) == (theirs, before)


def test_append_publishes_each_rebase_as_a_fast_forward(published):
    published.origin.git("config", "receive.denyNonFastForwards", "true")
    follower, names = published.origin.clone("follower"), published.names()
    for line in (9, 12):
        published.upstream.edit("d", {line: "x"}, "More")
        published.ok("rebase")
        tree = published.tree()
        assert "--append" in published.fails("publication_rejected", "publish")["suggested_command"]
        assert published.ok("publish", "--append")["fast_forward"]
        assert published.ok("publish", "--append")["up_to_date"]
        follower.git("pull", "--ff-only")
        follower.ok("init")
        assert (follower.tree(), follower.rev("HEAD")) == (tree, published.rev("HEAD"))
        assert follower.names() == published.names() == names
        assert published.ok("rebase")["up_to_date"]
    published.commit("On top")
    assert published.ok("publish")["fast_forward"]
    assert published.names() == [*names, "on-top"]


def test_a_host_without_atomic_pushes_gets_nothing(series):
    series.origin.git("config", "receive.advertiseAtomic", "false")
    before = series.origin.refs()
    assert "receive.advertiseAtomic" in series.fails("publication_rejected", "publish")["causes"][-2]
    assert series.origin.refs() == before


def test_asking_whether_a_ref_is_hidden_spares_what_a_rival_has_just_created(series):
    rival, ref = series.origin.rev("main"), "refs/agentscm/series/main"
    series.origin.hook("pre-receive", f"env -u GIT_QUARANTINE_PATH git update-ref {ref} {rival} '' || :")
    series.fails("remote_advanced", "publish")
    assert series.origin.refs(ref) == {ref: rival}


@pytest.mark.parametrize("how", ["receive.hideRefs", "transfer.hideRefs", "update", "pre-receive"])
def test_a_host_that_refuses_custom_refs_gets_nothing_until_the_suggested_setting(series, how):
    series.git("push")
    refuse = 'case $ref in refs/heads/*) ;; *) echo "$ref is not allowed"; exit 1;; esac'
    if how == "update":
        series.origin.hook(how, f"ref=$1; {refuse}")
    elif how == "pre-receive":
        series.origin.hook(how, f"while read old new ref; do {refuse}; done")
    else:
        series.origin.git("config", how, "refs/agentscm")
    series.ok("rebase")
    before = series.origin.refs()
    error = series.fails("publication_rejected", "publish")
    assert series.origin.refs() == before
    series.git(*error["suggested_command"].split()[1:])
    series.ok("publish")
    clone = series.origin.clone("clone")
    [tag] = clone.ok("init")["recovery_tags"]
    assert (clone.patches(), clone.rev(f"{tag}^{{}}")) == (series.patches(), series.rev(f"{tag}^{{}}"))
    clone.commit("More")
    clone.ok("publish")


def test_a_pre_push_hook_can_refuse(published):
    published.commit("More")
    published.hook("pre-push", "echo tests fail >&2; exit 1")
    assert "tests fail" in published.fails("publication_rejected", "publish")["causes"]


@pytest.mark.parametrize("options", [[], ["--append"]])
def test_a_connection_that_dies_after_the_server_accepted_is_finished_by_a_retry(published, options):
    published.ok("rebase")
    here, away = published.origin.path, published.origin.path.with_name("away")
    dying = f'test "$1" != committed || {{ mv {here} {away}; kill -9 $PPID; }}'
    hook = published.origin.hook("reference-transaction", dying)
    assert published.fails("publication_uncertain", "publish", *options)["retryable"]
    away.rename(here)
    hook.unlink()
    arrived = published.origin.refs()
    assert published.ok("publish", *options)["up_to_date"]
    assert (published.origin.refs(), published.rev("HEAD")) == (arrived, arrived["refs/heads/main"])
    assert published.ok("status")["downstream"]["state"] == "published"


def test_a_lost_reply_is_a_success_if_the_remote_shows_it(published):
    published.ok("rebase")
    published.origin.hook("reference-transaction", 'test "$1" != committed || kill -9 $PPID')
    assert published.ok("publish")["head"] == published.origin.rev("main")


def test_upstream_itself_is_never_published_over(fork):
    clone = fork.origin.clone("plain")
    clone.commit("Mine")
    clone.ok("init", "--upstream", "origin/main")
    assert "upstream itself" in clone.fails("precondition_failed", "publish")["message"]


def test_leases_come_from_where_the_push_goes(series):
    target = series.origin.clone("target.git", "--bare")
    theirs = Repo(target.path).git("commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}")
    target.git("update-ref", "refs/heads/main", theirs)
    series.git("remote", "set-url", "--push", "origin", target.path)
    assert series.fails("remote_advanced", "publish")["details"]["actual"] == theirs
