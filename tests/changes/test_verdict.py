"""What a verdict has beyond the refusals of `land -n`, and what `land` obeys of it."""

import shlex

import pytest

GATE = '[checks.suite]\nrun = "! grep -q BAD a"\n[gates]\nchecks = ["suite"]\n'


def standing(repo, name="topic"):
    verdict = repo.ok("work", "show", name)["verdict"]
    return verdict["state"], [each["code"] for each in verdict["blockers"]]


def follow(repo, name="topic"):
    step = repo.ok("work", "show", name)["verdict"]["next"]
    words = shlex.split(step)
    outcome = repo.run(*words[2:]) if words[1] == "agentscm" else repo.process(*words)
    assert outcome.status == 0, (step, outcome)
    return step


def approved(repo, text="topic"):
    with repo.on("topic"):
        repo.ok("work", "start", "A topic")
        repo.edit("a", {5: text}, "Topic")
        repo.ok("propose")
    repo.approve("topic", "--as", "editor")


def test_the_queue_leaves_out_a_change_with_commits_that_its_review_lacks(team):
    approved(team, "buggy")
    with team.on("topic"):
        team.edit("a", {5: "fixed"}, "Fix the bug")
    assert standing(team)[0] == "working"
    result = team.ok("land", "--approved")
    assert result["landed"] == [] and "propose topic" in result["notices"]["draft_outdated"]["message"]
    team.ok("propose", "topic")
    team.approve("topic", "--as", "editor")
    assert team.land("--approved") == (["topic"], {})
    assert "fixed" in team.read("a")


def test_each_next_command_leads_on_until_the_landing_is_pushed(crew):
    ann, bob = crew.ann, crew.bob
    ann.git("switch", "-c", "topic")
    ann.ok("work", "start", "A topic")
    assert standing(ann) == ("working", ["no_commits"])
    ann.edit("a", {5: "topic"}, "Topic")
    assert standing(ann) == ("working", ["not_proposed"])
    follow(ann)
    bob.ok("sync")
    assert [follow(bob).split()[3] for _ in range(2)] == ["diff", "approve"]
    assert standing(bob) == ("ready", [])
    bob.land("topic")
    assert standing(bob) == ("landed", ["not_pushed"])
    assert [each["next_action"] for each in bob.ok("report")["agents"]] == ["git push origin main"]
    follow(bob)
    assert (standing(bob), crew.origin.rev("main")) == (("landed", []), bob.rev("main"))


def test_a_new_review_of_rejected_commits_waits_for_a_reviewer(team):
    approved(team)
    team.ok("review", "reject", "topic", "-m", "No", "--as", "editor")
    team.git("branch", "-m", "topic", "better")
    verdict = team.ok("propose", "better")["verdict"]
    assert (verdict["state"], verdict["blockers"][0]["code"]) == ("in_review", "review_rejected")
    team.approve("better", "--as", "editor")
    assert standing(team, "better") == ("ready", [])


def test_a_landing_that_another_push_has_overtaken_is_made_again(crew):
    approved(crew.ann)
    crew.ann.land("topic")
    crew.bob.edit("b", {5: "moved"}, "Move on")
    crew.bob.git("push")
    crew.ann.git("fetch")
    assert follow(crew.ann).endswith("--push") and standing(crew.ann) == ("landed", [])


@pytest.mark.parametrize("cause", ["check", "hook"])
def test_a_refused_landing_outlasts_the_tip_that_it_was_judged_on(team, cause):
    team.policy(f'{GATE}[land]\nstrategy = "squash"')
    approved(team, "BAD" if cause == "check" else "good")
    team.hook("commit-msg", f"echo ran >>../runs; test {cause} = check")
    assert (standing(team), team.runs()) == (("ready", []), [])
    assert team.land("--approved", "--as", "editor")[1]
    team.edit("b", {5: "moved"}, "Move on", "--no-verify")
    assert standing(team) == ("blocked", ["landing_refused"])
    (message,) = (each for each in team.ok("inbox", "list")["messages"] if each["kind"] == "refusal")
    assert message["next_action"] == follow(team) == "git rebase main topic"
    assert standing(team) == ("working", ["not_proposed"])


def test_land_obeys_a_declared_blocker(team):
    approved(team)
    team.ok("work", "checkpoint", "topic", "--blocker", "It needs the migration")
    assert standing(team) == ("blocked", ["declared"])
    assert team.land("topic") == team.land("--approved") == ([], {"topic": "declared"})
    follow(team)
    assert team.land("--approved") == (["topic"], {})


def test_a_failed_check_blocks_before_any_review(team):
    team.policy(GATE)
    team.branch("topic", a={5: "BAD"})
    team.ok("propose", "topic")
    team.fails("check_failed", "verify", "--rev", "topic")
    assert standing(team) == ("blocked", ["check_failed", "review_required"])


def test_status_is_of_the_identity_that_is_given(team):
    assert team.says("status", "--as", "ann").startswith("You are ann,")


@pytest.mark.parametrize("fate", ["extended", "amended", "abandoned"])
def test_a_stacked_change_is_led_on_whatever_becomes_of_the_one_below(team, fate):
    for branch, file in (("lower", "a"), ("topic", "b")):
        team.git("switch", "-c", branch)
        team.edit(file, {5: branch}, branch)
        team.ok("propose")
    team.approve("topic", "--as", "editor")
    team.git("switch", "lower")
    if fate == "abandoned":
        team.ok("work", "finish", "--abandon")
    else:
        if fate == "amended":
            team.git("reset", "--hard", "main")
        team.edit("a", {5: fate}, "Again")
        team.ok("propose")
        team.approve("lower", "--as", "editor")
    for _ in range(6):
        if (state := standing(team)[0]) == "landed":
            break
        team.git("switch", "main")
        if state == "in_review" and standing(team)[1] == ["review_required"]:
            team.approve("topic", "--as", "editor")
        follow(team)
    assert standing(team)[0] == "landed"
    assert "topic" in team.git("show", "main:b") and "lower" not in team.git("show", "main:a")
