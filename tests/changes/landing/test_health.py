"""A target that fails its own gates, and taking a landing back."""

import pytest

from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch

pytestmark = pytest.mark.slow

GATES = """
[checks.test]
run = "git rev-parse HEAD^{tree} >> $RUNS; ! grep BAD c"
[checks.lint]
run = "! grep UGLY d"
[gates]
checks = ["test", "lint"]
"""


def approved(repo, name, **edits):
    repo.branch(name, **edits)
    repo.approve(review := repo.submit(name, "--as", name), "--as", "rita")
    return review


def verdict(repo, branch):
    found = repo.ok("work", "show", branch)["verdict"]
    return found["state"], [each["code"] for each in found["blockers"]]


@pytest.mark.parametrize("options", [(), ("--batch", "-j", "2")], ids=["each", "batch"])
def test_a_red_target_blames_no_branch_and_takes_what_mends_it(team, options):
    team.policy(GATES)
    approved(team, "sound", a={3: "fine"})
    approved(team, "ugly", d={3: "UGLY"})
    for number in range(5):
        team.edit("c", {number + 2: "BAD" if number == 1 else "harmless"}, f"Step {number}")
    culprit = team.rev("main~3")
    team.ok("verify", "lint", "--rev", "main")
    result = team.ok("land", "--approved", *options)
    assert (result["red"]["checks"], result["red"]["commit"]) == (["test"], culprit)
    assert (result["landed"], result["refused"][0]["reason"]) == ([], "target_red")
    assert "refusal" not in team.says("inbox", "list", "--as", "sound", "--json")
    assert verdict(team, "sound") == ("ready", ["target_red"])
    runs = team.runs()
    for command in ("status", "report"):
        assert team.says(command).startswith(f"main is red: it fails test by itself, since {culprit[:10]}")
    assert team.runs() == runs

    approved(team, "fix", c={3: "good"})
    landed, refused = team.land("--approved", *options)
    assert (sorted(landed), refused) == (["fix", "sound"], {"ugly": "check_failed"})
    assert team.ok("work", "status")["red"] is None


def test_a_watch_waits_while_the_target_is_red_and_other_clones_learn_of_it(crew):
    crew.policy(GATES)
    ann, watched = crew.ann, set()
    approved(ann, "sound", a={3: "fine"})

    def look():
        return dispatch("land", "execute", {"push": True}, Caller(ann.path, watched=watched)).result

    for number in range(4):  # More often than a branch that fails is tried.
        ann.edit("c", {number + 2: "BAD"}, "Break it")
        ann.git("push")
        assert look().refused[0].reason == "target_red"
    runs = ann.runs()
    assert (look().held_back, ann.runs()) == (["sound"], runs)
    crew.bob.git("pull")
    crew.bob.ok("sync")
    red = crew.bob.ok("work", "status")["red"]
    assert red["commit"] == ann.rev("main~3") and red["next_action"].endswith("--push")

    ann.commit("Mend it", {"c": "good"})
    ann.git("push")
    ann.change("a", {9: "a note to myself"})
    assert [each.branch for each in look().landed] == ["sound"]
    assert "fine" in crew.origin.git("show", "main:a") and "a note to myself" in ann.read("a")


@pytest.mark.parametrize("strategy", ["merge", "squash", "rebase"])
def test_a_reverted_change_is_fixed_and_lands_again_whole(crew, strategy):
    crew.policy(f'[land]\nstrategy = "{strategy}"\n[review]\napprovals = 1\n')
    crew.origin.ok("hook", "install", "--server")
    ann, bob, origin = crew.ann, crew.bob, crew.origin
    bob.branch("topic", a={3: "wrong"}, b={3: "right"})
    if strategy == "squash":
        with bob.on("topic"):
            bob.ok("work", "start", "Topic")

    def land(branch):
        bob.ok("propose", branch)
        ann.ok("sync")
        ann.ok("review", "diff", branch)
        ann.ok("accept", branch, "--push")

    before = origin.rev("main")
    land("topic")
    bob.branch("later", d={3: "later"})
    land("later")
    assert ann.ok("land", "--revert", "topic", "-m", "It drops the table", "--push")["reopened_work"]
    assert origin.git("diff", "--name-only", before, "main").split() == ["d"]
    ann.fails("invalid_request", "land", "--revert", "topic", "-m", "Twice", "--push")

    bob.git("pull")
    bob.ok("sync")
    assert "It drops the table" in bob.says("inbox", "list")
    assert verdict(bob, "topic")[0] == "working"
    with bob.on("topic"):
        bob.edit("a", {3: "mended"}, "Mend it")
    assert bob.land("topic") == ([], {"topic": "review_differs"})
    land("topic")
    assert origin.git("diff", "--name-only", before, "main").split() == ["a", "b", "d"]
    assert "mended" in origin.git("show", "main:a") and verdict(ann, "topic")[0] == "landed"


def test_a_revert_gets_the_approvals_that_the_policy_asks_for_and_no_more_content(crew):
    ann, bob = crew.ann, crew.bob
    ann.edit("a", {3: "wrong"}, "Wrong")
    wrong = ann.rev("main")
    keys = [member.signing_key(f"{member.path.name}@example.com") for member in (ann, bob)]
    crew.policy(f"[review]\napprovals = 2\nmaintainers = {keys}\n")
    crew.origin.ok("hook", "install", "--server")
    words = ("land", "--revert", wrong, "-m", "Wrong", "--push")
    (refused,) = ann.ok(*words)["refused"]
    assert "has 1 of 2 approvals" in refused["message"]
    assert bob.ok(*words)["landed"][0]["review_id"] == refused["review_id"]
    assert "wrong" not in crew.origin.git("show", "main:a")


def test_an_edited_revert_is_its_editors_own_work(team):
    team.edit("a", {3: "wrong"}, "Wrong")
    team.policy("[review]\napprovals = 2\n")
    review = team.ok("land", "--revert", "main~", "-m", "Wrong")["refused"][0]["review_id"]
    team.ok("draft", "update", review, "--delete", "b")
    team.ok("review", "show", review)
    team.fails("forbidden", "review", "approve", review)


def test_a_revert_that_conflicts_or_fails_changes_nothing_and_one_that_landed_can_be_undone(team):
    team.policy(GATES)
    approved(team, "topic", a={3: "one"})
    team.land("topic")
    team.ok("land", "--revert", "topic", "-m", "Why")
    team.ok("undo")
    assert verdict(team, "topic")[0] == "landed"
    for code, name, text in (("check_failed", "c", "BAD"), ("operation_conflict", "a", "two")):
        team.edit(name, {3: text}, "Later")
        before = team.refs("refs/heads", "refs/agentscm/reviews", "refs/agentscm/work")
        team.fails(code, "land", "--revert", "topic", "-m", "Why")
        assert team.refs("refs/heads", "refs/agentscm/reviews", "refs/agentscm/work") == before


def test_an_outage_makes_no_commit_the_culprit(team, tmp_path):
    team.policy(GATES.replace("! grep BAD c", f"test ! -e {tmp_path}/down"))
    team.ok("verify", "test")
    team.edit("c", {3: "harmless"}, "Harmless")
    approved(team, "sound", a={3: "fine"})
    (tmp_path / "down").touch()
    assert team.ok("land", "sound")["red"]["commit"] is None
    assert team.ok("work", "status")["red"]["commit"] is None


def test_any_commit_stands_for_its_landing_and_a_rebase_onto_the_revert_loses_nothing(team):
    team.policy('[land]\nstrategy = "rebase"\n')
    before = team.rev("main")
    team.branch("topic", a={3: "wrong"})
    with team.on("topic"):
        team.edit("b", {3: "right"}, "Second")
    team.ok("propose", "topic")
    team.land("topic")
    assert team.ok("land", "--revert", "main~", "-m", "Why")["reopened_work"]
    assert not team.git("diff", before, "main")
    with team.on("topic"):
        team.edit("c", {3: "fix"}, "Fix")
        team.git("rebase", "main")
        team.fails("precondition_failed", "propose")
    assert team.land("topic") == ([], {"topic": "review_differs"})
    with team.on("topic"):
        team.git("revert", "--no-edit", "-m", "1", "main")
        team.ok("propose")
    team.land("topic")
    assert team.git("diff", "--name-only", before, "main").split() == ["a", "b", "c"]


def test_the_rejection_of_a_revert_stands(team):
    team.edit("a", {3: "wrong"}, "Wrong")
    team.policy("[review]\napprovals = 2\n")
    words = ("land", "--revert", "main~", "-m", "Wrong")
    review = team.ok(*words)["refused"][0]["review_id"]
    team.ok("review", "show", review, "--as", "rita")
    team.ok("review", "reject", review, "-m", "No", "--as", "rita")
    assert "rita has rejected" in str(team.fails("precondition_failed", *words, "--as", "bob"))
