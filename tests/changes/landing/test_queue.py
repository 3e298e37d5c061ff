"""Several results at once, batches, retries, what is approved, and the way past a gate."""

import json
import random
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest
from running import eventually

from git_agentscm.interfaces.cli import watch
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch

pytestmark = pytest.mark.slow

# A tree fails if it has a file `bad*`, or both files of a pair `x-N` and `y-N`.
CHECK = "! ls bad* && ! ls | sed -n 's/^[xy]-//p' | sort | uniq -d | grep ."


def gated(run=CHECK, more=""):
    script = json.dumps(f"git rev-parse HEAD^{{tree}} >> $RUNS; {run}")
    return f'[checks.test]\nrun = {script}\n{more}\n[gates]\nchecks = ["test"]\n'


def adding(team, *names):
    """A branch for each name, which adds a file of that name."""
    stream = "".join(
        f"commit refs/heads/{name}\ncommitter A <a@example.com> 1 +0000\ndata 1\n.\nfrom refs/heads/main\n"
        f"M 100644 inline {name}\ndata 0\n"
        for name in names
    )
    team.git("fast-import", stdin=stream.encode())
    return names


def one_by_one(names):
    landed = []
    for name in names:
        if not name.startswith("bad") and not any(each[1:] == name[1:] for each in landed):
            landed.append(name)
    return landed


@pytest.mark.parametrize("options", [("-j", "3"), ("--batch",), ("--batch", "-j", "3")], ids=" ".join)
@pytest.mark.parametrize("seed", range(2))
def test_the_same_branches_land_as_one_by_one_and_the_target_has_passed(team, options, seed):
    team.policy(gated())
    names = ["bad1", "bad2", "x-1", "y-1", "x-2", "y-2", "ok3", "ok4", "ok5"]
    random.Random(seed).shuffle(names)
    landed, refused = team.land(*adding(team, *names), *options)
    assert landed == one_by_one(names)
    assert refused == {name: "check_failed" for name in names if name not in landed}
    assert set(team.git("ls-files").split()) == {".agentscm.toml", *"abcd", *landed}
    assert team.notes()[-1]["result"] == "passed"


def test_results_run_at_once_and_those_behind_a_failure_are_cancelled(team):
    """The bad one fails once three have started. Those that are built on it would never end."""
    wait = "until test $(wc -l < $RUNS) -ge 3; do sleep 0.02; done"
    team.policy(gated(f"{wait}; if ls bad && ls ok*; then sleep 100; fi; ! ls bad", "timeout = 50"))
    assert team.land(*adding(team, "bad", "ok1", "ok2"), "-j", "3") == (
        ["ok1", "ok2"],
        {"bad": "check_failed"},
    )
    notes = team.git("grep", "-h", "outcome", "refs/notes/agentscm/evidence").splitlines()
    outcomes = sorted(each for row in notes if (each := json.loads(row)["outcome"]) != "incomplete")
    assert outcomes == ["exited"] * 4 + ["interrupted"] * 2  # One is on the target itself.


def test_a_branch_that_fails_first_is_not_blamed_for_one_ahead_of_it(team):
    team.policy(
        gated(
            "if ls bad && ! ls ok; then until test $(wc -l < $RUNS) -ge 3; do sleep 0.02; done; fi; ! ls bad"
        )
    )
    assert team.land(*adding(team, "bad", "ok", "third"), "-j", "2") == (
        ["ok", "third"],
        {"bad": "check_failed"},
    )


def test_a_good_batch_costs_one_run_and_a_conflict_costs_none(team):
    team.policy(gated())
    team.branch("one", a={3: "one"})
    team.branch("rival", a={3: "rival"})
    result = team.ok("land", "--batch", "one", "rival", *adding(team, "ok1", "ok2"))
    assert [(e["branch"], e["checked_with"]) for e in result["landed"]] == [
        ("one", "ok2"),
        ("ok1", "ok2"),
        ("ok2", None),
    ]
    assert ([e["reason"] for e in result["refused"]], team.runs()) == (["conflict"], [team.tree()])


def test_the_rival_of_a_culprit_lands_in_the_next_batch(team):
    team.policy(gated("! grep -q broken a"))
    team.branch("broken", a={3: "broken"})
    team.branch("rival", a={3: "rival"})
    assert team.land("--batch", "broken", "rival") == (["rival"], {"broken": "check_failed"})


def test_a_batch_does_not_carry_a_branch_past_a_gate_that_came_and_went(team):
    team.policy(gated("true"))
    with team.on("strict"):
        team.policy(gated())
    with team.on("lax", "strict"):
        team.policy(gated("true"))
    assert team.land("--batch", "strict", *adding(team, "bad"), "lax", *adding(team, "ok")) == (
        ["strict", "lax", "ok"],
        {"bad": "check_failed"},
    )


@pytest.mark.parametrize("command", [("land", "ok"), ("verify",), ("verify", "--rev", "ok")], ids=" ".join)
def test_a_pass_on_a_retry_is_flaky_and_is_reported(team, command):
    team.policy(gated("test $(wc -l < $RUNS) -ge 3", "retries = 2"))
    adding(team, "ok")
    assert team.ok("report")["flaky"] == []
    result = team.ok(*command)
    (run,) = result.get("checks") or result["landed"][0]["checks"]
    assert (run["result"], run["flaky"], run["earlier_failures"], len(team.runs())) == ("passed", True, 2, 3)
    (listed,) = team.ok("report")["flaky"]
    assert (listed["name"], listed["times"]) == ("test", 1) and "another try, 1 time" in team.says("report")


def test_retries_end_and_a_pass_of_a_mended_check_is_not_flaky(team):
    team.policy(gated("false", "retries = 1"))
    assert team.land(*adding(team, "ok")) == ([], {"ok": "target_red"}) and len(team.runs()) == 4
    team.policy(gated("true"))
    assert not team.ok("land", "ok")["landed"][0]["checks"][0]["flaky"]


def test_a_pipe_gets_a_line_for_each_branch(team):
    team.policy(gated())
    outcome = team.run("land", *adding(team, "ok", "bad"))
    assert outcome.err == "[1/2] passed ok\n[2/2] refused bad: test did not pass on the merged result\n"


def test_what_is_approved_lands_in_the_order_of_approval_and_as_it_was_reviewed(team):
    reviews = {name: team.submit(name) for name in adding(team, "first", "second", "waiting")}
    assert "Nothing is approved" in team.says("land", "--approved")
    for name in ("second", "first"):
        team.approve(reviews[name], "--as", "rita")
    assert team.land("--approved") == (["second", "first"], {})
    team.approve(reviews["waiting"], "--as", "rita")
    team.branch("waiting", a={3: "unseen"})
    assert team.land("--approved") == ([], {})
    assert team.land(reviews["waiting"])[0] and "unseen" not in team.read("a")
    team.fails("invalid_request", "land")


def test_two_watchers_land_each_review_once_and_tell_the_author_of_a_failure(crew):
    crew.policy(gated())
    ann, watchers = crew.ann, []

    def offer(*names):
        for name in adding(ann, *names):
            ann.approve(ann.submit(name, "--as", "author"), "--as", "rita")
        ann.ok("sync")

    offer("bad", "ok1", "ok2")
    words = ["git-agentscm", "land", "--watch", "--push", "--json"]
    try:
        for clone in (crew.bob, crew.join("carl")):
            watchers.append(subprocess.Popen(words, cwd=clone.path, stdout=subprocess.PIPE))
        first = [json.loads(each.stdout.readline())["result"] for each in watchers]
        assert [[e["branch"] for e in each["refused"]] for each in first] == [["bad"], ["bad"]]
        assert [json.loads(each.stdout.readline())["result"]["held_back"] for each in watchers] == [
            ["bad"]
        ] * 2
        offer("ok3")
        eventually(lambda: crew.origin.git("cat-file", "-t", "main:ok3", check=False))
    finally:
        for each in watchers:
            each.send_signal(signal.SIGINT)
    for each in watchers:
        each.communicate()
    ann.ok("sync")
    ann.git("fetch")
    messages = ann.ok("inbox", "list", "--as", "author")["messages"]
    told = next(each for each in messages if each["kind"] == "refusal")
    assert "test did not pass" in told["text"] and "verify test --rev" in told["next_action"]
    merged = crew.origin.git("log", "--merges", "--reverse", "--format=%s").splitlines()
    assert merged == [f"Merge branch 'ok{number}'" for number in (1, 2, 3)]


def test_a_watch_says_only_once_that_nothing_is_approved(team, monkeypatch, capsys):
    one, two = (team.submit(name) for name in adding(team, "one", "two"))
    between_rounds = [
        lambda: team.commit("Move on", {"moved": "1"}),
        lambda: team.approve(one, "--as", "rita"),
        lambda: None,
        lambda: team.approve(two, "--as", "rita"),
        lambda: None,
    ]
    clock = SimpleNamespace(**vars(time) | {"sleep": lambda _: between_rounds.pop(0)()})
    monkeypatch.setattr(watch, "time", clock)
    monkeypatch.chdir(team.path)
    with pytest.raises(IndexError, match="pop from empty list"):
        watch.follow("land", {}, as_json=False, exit_code=False)
    rounds = capsys.readouterr().out.split("watching until Ctrl-C")[1:]
    assert [each.split()[0] for each in rounds] == ["Nothing", "Landed", "Landed"]


def test_the_repair_of_a_gate_lands_by_an_override_which_is_recorded_and_sent(crew):
    crew.policy(gated("sh missing.sh"))
    ann = crew.ann
    with ann.on("repair"):
        ann.policy(gated("true"))
    (refused,) = ann.ok("land", "repair", "--push")["refused"]
    assert refused["next_action"] == "git agentscm land repair --override REASON"
    before = ann.refs()
    assert ann.ok("land", "repair", "--override", "Why", "-n")["landed"] and ann.refs() == before
    (landed,) = ann.ok("land", "repair", "--push", "--override", "The script is gone", "--as", "ann")[
        "landed"
    ]
    assert (landed["overridden"], len(ann.runs())) == (["test"], 2)
    (record,) = [each for each in crew.origin.notes("main") if each["kind"] == "override"]
    assert (record["name"], record["by"], record["summary"]) == ("test", "ann", "The script is gone")


def test_an_override_passes_an_unreadable_policy_but_no_review(team):
    team.policy('[review]\napprovals = 1\n[gates]\nchecks = ["undeclared"]')
    with team.on("repair"):
        team.policy("[review]\napprovals = 1")
    assert "--override" in team.fails("policy_invalid", "land", "repair")["causes"][-1]
    assert team.land("repair", "--override", "Why") == ([], {"repair": "review_required"})
    team.fails("invalid_request", "land", "--approved", "--override", "Why")
    team.approve(team.submit("repair"), "--as", "rita")
    assert team.land("repair", "--override", "Why") == (["repair"], {})
    assert [(each["kind"], each["name"]) for each in team.notes()] == [("override", "policy")]


def test_an_override_passes_a_policy_that_is_no_toml(team):
    team.policy("[gates")
    with team.on("repair"):
        team.policy("")
    assert team.land("repair", "--override", "Why") == (["repair"], {})


def test_a_watch_tries_a_failure_again_when_the_target_has_moved_but_not_for_ever(team):
    team.policy(gated())
    team.approve(team.submit(*adding(team, "bad")), "--as", "rita")
    watched, refusals = set(), []
    for number in range(8):
        if number % 2:
            team.commit("Move on", {"moved": str(number)})
        refusals.append(
            len(dispatch("land", "execute", {}, Caller(team.path, watched=watched)).result.refused)
        )
    assert refusals == [1, 1, 0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("strategy", ["squash", "rebase"])
@pytest.mark.parametrize("upper", [{"f": None, "k": "k"}, {"f": None}, {"f": "edited"}], ids=str)
def test_a_stack_that_has_landed_as_copies_does_not_land_twice(team, strategy, upper):
    with team.on("lower"):
        team.commit("Lower", {"f": "one"})
    with team.on("upper", "lower"):
        team.commit("Upper", upper)
    team.commit("Main moves", {"m": "m"})
    assert team.land("--strategy", strategy, "lower", "upper") == (["lower", "upper"], {})
    for names in (["lower", "upper"], ["lower"]):
        assert team.ok("land", "--strategy", strategy, *names)["already_landed"] == names
