"""The merge queue, in one clone and on a remote."""

import shutil

import pytest
from running import finished
from world import Crew, numbered

GATED = """
[checks.test]
run = "git rev-parse HEAD^{tree} >> $RUNS; test $(cat a b | grep -c extra) -lt 2"
[gates]
checks = ["test"]
"""


def meanwhile(command):
    """A policy whose check does this the first time that it runs."""
    return GATED.replace('run = "', f'run = "test -e $RUNS || (unset GIT_DIR GIT_INDEX_FILE; {command}); ')


def test_a_conflict_is_set_aside_and_the_rest_land_as_git_would_merge_them(team):
    team.branch("one", a={3: "one"})
    team.branch("rival", a={3: "rival"})
    team.branch("two", a={15: "two"}, b={3: "two"})
    plain = team.clone("plain")
    for name in ("one", "two"):
        plain.git("merge", "--no-ff", f"origin/{name}", "-m", f"Merge branch '{name}'")
    forecast = team.ok("land", "one", "rival", "two", "-n")
    result = team.ok("land", "one", "rival", "two")
    for each in (forecast, result):
        assert [e["tree"] for e in each["landed"]] == [plain.tree("HEAD~"), plain.tree()]
        assert [(e["branch"], e["reason"], e["paths"]) for e in each["refused"]] == [
            ("rival", "conflict", ["a"])
        ]
    assert team.git("log", "--first-parent", "--format=%s %T") == plain.git(
        "log", "--first-parent", "--format=%s %T"
    )
    assert (team.rev("main^2"), team.git("status", "-s")) == (team.rev("two"), "")
    assert team.ok("land", "one")["already_landed"] == ["one"]
    assert [team.run("land", name, "--exit-code").status for name in ("rival", "one")] == [1, 0]


@pytest.mark.parametrize(
    ("strategy", "subjects"), [("squash", ["topic: a"]), ("rebase", ["topic: a", "topic: b"])]
)
def test_the_other_strategies_give_the_same_tree_and_keep_the_author(team, strategy, subjects):
    team.git("config", "user.name", "Writer")
    team.branch("topic", a={3: "topic"}, b={3: "topic"})
    team.git("config", "user.name", "Lander")
    team.policy(f'[land]\nstrategy = "{strategy}"')
    old, tip, tree = team.rev("main"), team.rev("topic"), team.git("merge-tree", "main", "topic")
    team.ok("land", "topic")
    assert (team.subjects(f"{old}..main"), team.tree(), team.rev("topic")) == (subjects, tree, tip)
    assert team.git("log", "-1", "--format=%an %cn") == "Writer Lander"
    assert team.ok("land", "topic")["already_landed"] == ["topic"]


def test_a_rebase_does_not_lose_what_a_merge_commit_changed(team):
    team.branch("side", b={3: "side"})
    team.branch("topic", a={3: "topic"})
    with team.on("topic"):
        team.git("merge", "--no-commit", "side")
        team.edit("c", {3: "only in the merge"}, "Merge side")
    assert team.land("topic", "--strategy", "rebase") == ([], {"topic": "cannot_merge"})


def test_unrelated_history_is_refused_and_an_unknown_name_lands_nothing(team):
    team.git("branch", "stranger", team.git("commit-tree", "-m", "Root", team.tree()))
    team.branch("topic", a={3: "topic"})
    old = team.rev("main")
    team.fails("not_found", "land", "topic", "topci")
    team.fails("not_found", "land", "topic", "--into", "nowhere")
    assert team.rev("main") == old
    assert team.land("stranger", "topic") == (["topic"], {"stranger": "cannot_merge"})


def test_two_that_pass_alone_and_fail_together_and_evidence_is_reused(team):
    team.policy(GATED)
    team.branch("one", a={3: "extra"})
    team.branch("two", b={3: "extra"})
    team.branch("three", c={3: "three"})
    for name in ("one", "two"):
        team.ok("verify", "--rev", name)
    together = team.git("merge-tree", "one", "two")
    result = team.ok("land", "one", "two", "three")
    assert [(e["branch"], e["checks"][0]["cached"]) for e in result["landed"]] == [
        ("one", True),
        ("three", False),
    ]
    assert [(e["branch"], e["reason"], e["after"]) for e in result["refused"]] == [
        ("two", "check_failed", ["one"])
    ]
    assert team.runs() == [team.tree("one"), team.tree("two"), together, team.tree()]
    team.ok("undo")
    assert team.land("one", "two", "three", "-n") == (["one", "three"], {"two": "check_failed"})
    assert len(team.runs()) == 4


@pytest.mark.parametrize("own", ["", GATED.replace("test $(", "true $("), "[gates"])
def test_a_branch_cannot_weaken_its_own_gates_or_break_the_policy(team, own):
    team.policy(GATED)
    team.branch("topic", a={3: "extra"}, b={3: "extra"})
    with team.on("topic"):
        team.policy(own)
        team.run("verify")
        assert team.land("topic") == ([], {"topic": "policy_invalid" if own == "[gates" else "check_failed"})


def test_a_queue_keeps_the_gates_that_it_began_with_and_takes_on_new_ones(team):
    team.branch("bad", a={3: "extra"}, b={3: "extra"})
    with team.on("strict"):
        team.policy(GATED)
    assert team.land("strict", "bad") == (["strict"], {"bad": "check_failed"})
    with team.on("lax"):
        team.policy("")
    assert team.land("lax", "bad") == (["lax"], {"bad": "check_failed"})


def test_a_gate_that_only_a_person_can_report(team):
    team.policy('[gates]\nchecks = ["qa"]\nassurance = "self_reported"')
    team.branch("topic", a={3: "topic"})
    (refused,) = team.ok("land", "topic")["refused"]
    assert refused["reason"] == "gate_unsatisfied"
    team.ok(*refused["next_action"].split()[2:])
    assert team.land("topic") == (["topic"], {})


def test_a_target_that_moves_during_a_check_is_built_on_and_checked_again(team):
    team.policy(meanwhile(f"git -C {team.path} merge -q --no-ff other"))
    team.branch("other", b={3: "other"})
    team.branch("topic", a={3: "topic"})
    result = team.ok("land", "topic")
    assert (result["rebuilds"], team.git("branch", "--no-merged")) == (1, "")
    assert team.runs() == [team.tree("topic"), team.tree()]


def test_a_rejection_during_a_check_stops_the_landing(team):
    team.policy(
        meanwhile(f"cd {team.path}; git-agentscm review show --as b && git-agentscm review reject --as b")
    )
    team.branch("topic", a={3: "topic"})
    team.submit("topic")
    assert team.land("topic") == ([], {"topic": "review_rejected"})


def test_a_checked_out_target_keeps_other_work_and_is_refused_if_that_is_in_the_way(team):
    team.policy(GATED)
    with team.on("topic"):
        team.commit("Change", {"a": numbered({3: "topic"}), "new": "topic"})
    elsewhere, old = team.worktree("topic"), team.rev("main")
    for name in ("a", "new"):
        team.write(name, "mine")
        assert elsewhere.fails("dirty_worktree", "land", "topic")["details"]["paths"] == [name]
        assert (team.rev("main"), team.read(name), team.runs()) == (old, "mine", [])
        team.git("stash", "-u")
    team.stage("b", {3: "staged"})
    team.write("c", "unstaged")
    elsewhere.ok("land", "topic")
    assert (team.read("new"), team.git("status", "-s")) == ("topic", "M  b\n M c")


def test_landing_finishes_work_and_releases_its_leases_and_undo_reopens(team):
    one, two = team.worktree("one"), team.worktree("two")
    for tree, name, file in ((one, "ann", "a"), (two, "bob", "b")):
        tree.ok("work", "start", f"Change {file}", "--as", name)
        tree.ok("lease", "acquire", file, "--as", name)
        tree.edit(file, {3: name}, "Edit")
    one.ok("lease", "acquire", "c")
    team.ok("lease", "acquire", "d", "--as", "cy")
    key, old = one.submit("one", "--as", "ann"), team.rev("main")

    def state():
        works = {each["title"]: each["state"] for each in team.ok("work", "list", "--all")["items"]}
        return works["Change a"], works["Change b"], team.ok("review", "show", key)["review"]["status"]

    new = team.ok("land", "one")["new_tip"]
    assert (state(), team.holders()) == (("done", "active", "merged"), {"b": "bob", "d": "cy"})
    two.fails("not_initialized", "undo")
    team.ok("undo")
    assert (state(), team.rev("main"), team.git("status", "-s")) == (("active", "active", "open"), old, "")
    team.forget_the_unreachable()
    team.ok("undo")
    assert (state(), team.rev("main")) == (("done", "active", "merged"), new)
    team.commit("Newer work")
    team.fails("precondition_failed", "undo")


@pytest.mark.parametrize("push", [(), ("--push",)])
def test_racing_landers_lose_nothing(crew, push):
    clones = [crew.ann, crew.bob if push else crew.ann] * 2
    for clone, name in zip(clones, "abcd", strict=True):
        clone.branch(f"t{name}", **{name: {3: "changed"}})
        clone.submit(f"t{name}")
    running = [clone.race("land", f"t{name}", *push) for clone, name in zip(clones, "abcd", strict=True)]
    assert [len(finished(each)["result"]["landed"]) for each in running] == [1] * 4
    judge = crew.join("judge") if push else crew.ann
    judge.ok("sync")
    assert judge.git("grep", "-l", "changed").split() == list("abcd")
    assert [each["status"] for each in judge.ok("review", "list", "--all")["items"]] == ["merged"] * 4
    assert {clone.git("status", "-s") for clone in clones} == {""}


def test_a_push_rebuilds_on_a_remote_that_moved_and_leaves_local_commits_out(crew):
    ann, bob = crew.ann, crew.bob
    crew.policy(meanwhile(f"git -C {bob.path} push -q"))
    theirs = bob.edit("b", {3: "bob"}, "Pushed meanwhile")
    ann.branch("topic", a={3: "topic"})
    own = ann.edit("c", {3: "unpushed"}, "Not landed")
    before = crew.origin.refs(), ann.refs()
    assert ann.land("topic", "--push", "-n") == (["topic"], {})
    assert (crew.origin.refs(), ann.refs()) == before
    result = ann.ok("land", "topic", "--push")
    assert crew.origin.git("log", "-1", "--format=%P", "main") == f"{theirs} {ann.rev('topic')}"
    assert (ann.rev("main"), list(result["notices"])) == (own, ["branch_not_moved"])
    assert crew.origin.notes("main")[-1]["result"] == "passed"


def test_a_refused_push_changes_nothing_and_a_pushed_landing_is_not_undone(crew):
    ann = crew.ann
    ann.branch("topic", a={3: "topic"})
    key, before = ann.submit("topic"), crew.origin.refs()
    hook = crew.origin.hook("update", 'test "$1" != refs/agentscm/reviews')
    assert "remotePrefix" in ann.fails("publication_rejected", "land", "topic", "--push")["suggested_command"]
    hook.unlink()
    crew.origin.git("config", "receive.hideRefs", "refs/agentscm")
    ann.fails("publication_rejected", "land", "topic", "--push")
    assert (crew.origin.refs(), ann.ok("review", "show", key)["review"]["status"]) == (before, "open")
    ann.git("config", "agentscm.remotePrefix", "refs/heads/agentscm")
    ann.ok("land", "topic", "--push")
    assert ann.rev("main") == ann.rev("origin/main") == crew.origin.rev("main") != before["refs/heads/main"]
    ann.fails("precondition_failed", "undo")
    crew.bob.ok("sync")
    assert crew.bob.ok("review", "show", key)["review"]["status"] == "merged"


def test_a_push_whose_reply_is_lost_has_landed_once(crew):
    crew.ann.branch("topic", a={3: "topic"})
    crew.origin.hook("reference-transaction", 'test "$1" != committed || kill -9 $PPID')
    assert crew.ann.land("topic", "--push") == (["topic"], {})
    assert crew.origin.subjects("main") == ["Start", "topic: a", "Merge branch 'topic'"]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_a_signed_gate_runs_only_for_someone_who_signs(team):
    team.policy(GATED + f'assurance = "signed"\nsigners = ["{team.signing_key("ci")}"]')
    team.branch("topic", a={3: "topic"})
    assert (team.land("topic"), team.runs()) == (([], {"topic": "gate_unsatisfied"}), [])
    assert team.land("topic", "--sign") == (["topic"], {})


def test_sha256_and_a_bare_repository(tmp_path):
    crew = Crew(tmp_path, "--object-format=sha256")
    crew.ann.branch("topic", a={3: "topic"})
    crew.ann.submit("topic")
    crew.ann.publish_drafts(crew.ann.store("a.md", "text"))
    crew.ann.ok("sync")
    assert crew.origin.land("topic") == (["topic"], {})
    assert crew.origin.tree("main") == crew.ann.tree("topic")
    assert crew.origin.document("a.md")["content"] == "text"


def test_a_branch_does_not_bring_back_what_the_series_has_dropped(series):
    series.git("switch", "-c", "topic")
    series.commit("Topic", {"new": "new"})
    series.git("switch", "main")
    series.ok("patch", "drop", "patch-b", "--reason", "Not needed")
    (refused,) = series.ok("land", "topic")["refused"]
    series.git(*refused["next_action"].split()[1:])
    assert series.land("topic", "--strategy", "rebase") == (["topic"], {})
    assert series.subjects("v1..main") == ["Patch a", "Patch c", "Topic"]
