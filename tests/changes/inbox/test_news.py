"""An author learns what has become of a change without a person in between."""

import json
import shlex

import pytest
from agents import caller, fire, session, write

pytestmark = pytest.mark.slow

GATE = '[checks.suite]\nrun = "test $(cat a b c | grep -c extra) -lt 2"\n[gates]\nchecks = ["suite"]\n'


def propose(repo, branch, **edits):
    repo.branch(branch, **edits)
    repo.ok("propose", branch)


def waited(repo, *words):
    result = repo.ok("work", "wait", *words)
    return result["reason"], result["verdict"]["state"], [each["kind"] for each in result["messages"]]


def test_a_wait_follows_a_change_through_another_clone_and_sends_nothing(crew):
    ann, bob = crew.ann, crew.bob
    propose(ann, "topic", a={5: "topic"})
    ann.ok("inbox", "send", "bob", "Unsent")
    there, own = crew.origin.refs(), ann.refs("refs/heads")
    assert waited(ann, "topic", "--timeout", "1s") == ("timeout", "in_review", [])
    assert crew.origin.refs() == there
    with ann.start("work", "wait", "topic", "--timeout", "2m") as waiter:
        bob.ok("sync")
        bob.approve("topic")
        bob.ok("sync")
        result = json.load(waiter.stdout)["result"]
    assert (result["verdict"]["state"], [each["kind"] for each in result["messages"]]) == (
        "ready",
        ["approval"],
    )
    bob.land("topic", "--push")
    assert waited(ann, "topic", "--timeout", "2m") == ("message", "landed", ["landing"])
    assert waited(ann, "topic") == ("ended", "landed", [])
    assert (ann.rev("origin/main"), ann.refs("refs/heads")) == (crew.origin.rev("main"), own)
    assert bob.ok("inbox", "list")["messages"] == []


def test_a_target_that_moves_into_a_conflict_ends_the_tools_wait(crew):
    propose(crew.ann, "topic", a={5: "topic"})
    crew.bob.edit("a", {5: "rival"}, "Rival")
    crew.bob.git("push")

    async def talk(client):
        call = caller(client, {})
        result = await call("work_wait", change="topic")
        assert (result["reason"], result["verdict"]["blockers"][0]["code"]) == ("verdict", "conflict")
        assert (await call("work_wait", timeout="soon"))["code"] == "invalid_request"
        assert (await call("sync"))["remote"] == "origin"

    session(crew.ann, talk, "--tools", "core")


def test_a_remote_that_cannot_be_read_is_named_and_local_news_still_come(team):
    team.git("remote", "add", "origin", team.path.parent / "gone")
    assert "origin" in team.ok("work", "wait", "--timeout", "1s")["notices"]["remote_unreadable"]["message"]
    place = team.worktree("topic")
    place.ok("work", "start", "Topic")
    place.edit("a", {5: "topic"}, "Topic")
    team.land("topic")
    assert waited(place) == ("message", "landed", ["landing"])


@pytest.mark.parametrize("strategy", ["merge", "squash"])
def test_a_refusal_has_one_command_that_checks_the_same_result(crew, strategy):
    ann, bob = crew.ann, crew.bob
    crew.policy(f'{GATE}[land]\nstrategy = "{strategy}"')
    propose(ann, "topic", a={5: "extra"})
    bob.branch("before", b={5: "extra"})
    bob.branch("after", d={5: "after"})
    bob.ok("sync")
    bob.approve("topic")
    together = bob.git("merge-tree", "before", ann.rev("topic"))
    assert bob.land("before", "topic", "after", "--push") == (["before", "after"], {"topic": "check_failed"})
    ann.ok("sync", "--records-only")
    (told,) = (each for each in ann.ok("inbox", "list")["messages"] if each["kind"] == "refusal")
    assert "suite" in told["text"]
    assert told["next_action"] == ann.ok("work", "show", "topic")["verdict"]["next"]
    (run,) = ann.fails("check_failed", *shlex.split(told["next_action"])[2:])["details"]["checks"]
    assert (run["name"], run["tree"], run["cached"]) == ("suite", together, False)
    assert ann.ok("work", "show", "topic")["verdict"]["next"] == "git rebase origin/main topic"
    stray = ann.git("commit-tree", "main^{tree}", "-p", "main", "-m", "On no branch")
    ann.fails("invalid_request", "verify", "--rev", "topic", "--onto", stray)


@pytest.mark.parametrize("steps", ["propose end", "end propose"])
def test_a_proposed_change_holds_only_uncommitted_edits_once_its_session_has_ended(team, steps):
    team.ok("hook", "install", "--agent", "generic")
    place = team.worktree("topic")
    fire(place, "SessionStart")
    write(place, "a", "committed")
    place.commit("A")
    write(place, "b", "uncommitted")
    for step in steps.split():
        assert set(team.holders()) == {"a", "b"}
        fire(place, "SessionEnd") if step == "end" else place.ok("propose")
    assert not write(team, "a", "x", "other") and write(team, "b", "x", "other")
