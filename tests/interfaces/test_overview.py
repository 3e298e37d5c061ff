"""The overview says all that the commands say, and "Nothing" only if they have nothing to say."""

import os
import random
import socket

import gitea as server
import pytest
from served import Page, serving
from world import numbered

FIRST = int(os.environ.get("AGENTSCM_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("AGENTSCM_TEST_SEEDS", "2")))
GATE = '[checks.suite]\nrun = "! grep -q BAD a b c d"\n[gates]\nchecks = ["suite"]\n'
NOTHING = "Nothing does"


def overview(repo):
    return Page(repo.says("report", "--html")).texts


def of_changes(repo):
    """What the commands for a lead report."""
    reviews = repo.ok("review", "list")["items"]
    verdicts = [each["verdict"] for each in reviews]
    said = [each["title"].split()[-1] for each in reviews]  # The branch, which the title of its work has too.
    for work in repo.ok("work", "list")["items"]:
        verdict = repo.ok("work", "show", work["id"])["verdict"]
        verdicts += [verdict] if verdict["state"] == "blocked" else []
    waits = [each for verdict in verdicts for each in verdict["blockers"]]
    said += [each["text"] for each in waits if each["code"] != "prerequisite_open"]
    for review in repo.ok("review", "list", "--all")["items"]:
        codes = [each["code"] for each in review["verdict"]["blockers"]]
        said += ["not pushed"] if "not_pushed" in codes else []
    for branch in repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads/b*").split():
        status = repo.ok("gate", "status", "--rev", branch)
        said += [gate["name"] for gate in status["gates"] if gate["state"] == "failed"]
        said += [each["text"] for each in status["verdict"]["blockers"] if each["code"] == "landing_refused"]
    scan, red = repo.ok("collisions", "--worktrees"), repo.ok("work", "status")["red"]
    said += [" and ".join(pair["items"]) for pair in scan["collisions"] if pair["level"] == "conflict"]
    said += [each["id"] for each in scan["items"] if each["base_merge"]["result"] != "clean"]
    return said + [each["message"] for each in scan["skipped"]] + ([red["text"]] if red else [])


def assert_all_is_shown(repo, said):
    shown, report = overview(repo)["attention"], repo.ok("report")
    assert [text for text in said if text not in shown] == []
    assert not (said and NOTHING in shown)
    assert [line for line in report["attention"] if " ".join(line["text"].split()) not in shown] == []
    assert (NOTHING in shown) == (not report["attention"])
    return shown


@pytest.mark.parametrize("seed", SEEDS)
def test_in_any_state_of_a_team_the_overview_has_what_the_commands_report(crew, seed):
    pick, ann = random.Random(seed), crew.ann
    crew.policy(f"{GATE}[review]\napprovals = {pick.choice([0, 1])}")
    ann.git("fetch")
    assert NOTHING in overview(ann)["attention"]
    for number in range(pick.randint(1, 3)):
        name, me = f"b{number}", ("--as", f"agent{number}")
        ann.git("switch", "--no-track", "-c", name, "origin/main")
        ann.edit(pick.choice("ab"), {5: f"{pick.choice(['BAD', 'good', 'good'])} {number}"}, f"Change {name}")
        steps = [("work", "start", f"Work {name}", *me), ("propose", *me), ("verify",)]
        steps = [step for step in steps if pick.random() < 0.7]
        ends = [("review", "approve"), ("review", "reject", "-m", "Not so"), ("land", name)]
        ends += [("work", "checkpoint", "--blocker", f"Decision {name}", *me)]
        ends += [("work", "add", f"After {name}", "--after", name), ("work", "finish", "--abandon", *me)]
        for step in [*steps, ("review", "diff"), *(step for step in ends if pick.random() < 0.4)]:
            assert ann.run(*step).status in (0, 1, 2)
    if pick.random() < 0.6:
        crew.bob.edit(pick.choice("ad"), {5: pick.choice(["BAD", "theirs"])}, "Move on")
        crew.bob.git("push")
        ann.git("fetch")
        ann.run("verify", "--rev", "origin/main")
    if pick.random() < 0.4:
        ann.git("branch", "orphan", ann.git("commit-tree", "-m", "Unrelated", ann.tree()))
    said = of_changes(ann)
    if pick.random() < 0.3:
        ann.git("remote", "add", "gone", ann.path.parent / "gone")
        ann.git("config", "agentscm.leaseRemote", "gone")
        said.append(ann.fails("lease_unknown", "lease", "list")["message"])
    assert NOTHING in assert_all_is_shown(ann, said) or said or ann.rev("main") != ann.rev("origin/main")


@pytest.mark.parametrize("seed", SEEDS)
def test_in_any_state_of_a_fork_the_overview_has_every_stop(fork, seed):
    pick = random.Random(seed)
    fork.edit("a", {3: "fork"}, "Patch a")
    fork.git("switch", "-c", "topic")
    fork.edit("b", {3: "fork"}, "Patch b")
    fork.git("switch", "main")
    fork.git("merge", "--no-ff", "--no-commit", "topic")
    fork.edit("c", {3: "only in the merge"}, "Merge topic")
    fork.ok("init")
    fork.git("push")
    for name in pick.sample("abc", pick.randint(1, 2)):
        fork.upstream.edit(name, {pick.choice([3, 3, 15]): "upstream"}, f"Upstream {name}")
    fork.git("fetch", "upstream")
    if words := pick.choice([None, None, ["rebase"], ["rebase", "--set-aside"]]):
        fork.run(*words)
    status = fork.ok("status")
    said = [each["name"] for each in status["waiting"]] + status["guessed"]
    if fork.rev("main") != fork.rev("origin/main"):
        said.append("not pushed")
    if status["operation"]:
        said.append(status["operation"]["summary"])
    else:
        plan = fork.ok("rebase", "-n")
        stops = [each for each in plan["patches"] if each["fate"] in ("conflict", "blocked")]
        said += [each["name"] for each in stops]
        said += [each["fate"] for each in plan["merges"] if each["fate"] in ("conflict", "blocked")]
    assert NOTHING in assert_all_is_shown(fork, said) or said


def test_the_lead_sees_the_target_the_queue_each_agent_and_what_waits_for_what(team):
    team.policy(GATE)
    team.ok("verify")
    for name, line in (("one", 3), ("two", 3), ("late", 15)):
        team.branch(name, a={line: name})
        team.git("switch", name)
        team.ok("work", "start", f"Work {name}", "--as", name)
    team.ok("work", "checkpoint", "--blocker", "Which licence?", "--as", "late")
    team.ok("work", "usage", "--input-tokens", "5", "--as", "late")
    team.git("switch", "main")
    team.approve(team.submit("one", "--as", "one"), "--as", "reviewer")
    team.edit("a", {15: "main"}, "Meanwhile")
    team.ok("verify")
    last = team.ok("work", "add", "Second", "--after", "two")["work"]["id"]
    team.ok("work", "add", "Free")
    team.ok("work", "add", "Third", "--after", last)
    markup = team.says("report", "--html")
    texts = Page(markup).texts
    assert next(name for name in texts if name in ("target", "attention", "work")) == "target"
    assert "suite: passed" in texts["target"] and "1 ready" in texts["target"]
    assert "Work two by two waits Second waits Third can start Free" in texts["backlog"]
    assert "Which licence?; it conflicts with main" in texts["work"] and "cost unknown" in texts["work"]
    assert "Which licence?; it conflicts" in team.says("report")
    assert texts["collisions"].index("one and two") < texts["collisions"].rindex("late and main")
    # One cause has one line, and one that no verdict names keeps its own.
    team.branch("stray", a={15: "stray"})
    team.git("switch", "main")
    team.edit("a", {15: "again"}, "Once more")
    team.git("switch", "-c", "broken")
    team.edit("c", {3: "BAD"}, "Break this too")
    team.run("verify")
    team.git("switch", "-c", "led", "main")
    team.ok("work", "start", "Work led", "--as", "led")
    team.edit("d", {3: "BAD"}, "And this")
    team.run("verify")
    shown = overview(team)["attention"]
    assert "by late: it conflicts with main" in shown and "late and main" not in shown
    assert "by led: suite did not pass" in shown and "on led" not in shown
    assert "stray and main" in shown and "suite, on broken" in shown
    green = '"badge good">ready'
    assert green in markup
    team.git("switch", "main")
    team.edit("c", {3: "BAD"}, "Break the target")
    team.run("verify")
    markup = team.says("report", "--html")
    assert "1 ready" in Page(markup).texts["target"] and green not in markup


def test_an_old_fetch_and_a_drawing_that_is_cut_are_said(crew):
    ann = crew.ann
    crew.bob.edit("a", {3: "bob"}, "Move on")
    crew.bob.git("push")
    ann.git("fetch", env={"GIT_COMMITTER_DATE": "1500000000 +0000"})
    (ann.path / ".git/FETCH_HEAD").unlink()
    ann.git("reflog", "expire", "--expire=all", "refs/remotes/origin/HEAD")
    assert "stale origin/main: its last recorded fetch was" in overview(ann)["attention"]
    for number in range(19):
        ann.commit("Change b", {"b": numbered({3: f"by {number}"})})
        ann.git("branch", f"b{number}")
        ann.git("reset", "--hard", "HEAD^")
    assert "The drawing leaves out 21 pairs;" in overview(ann)["collisions"]  # Of 171, for 19 branches.


def test_a_target_whose_policy_is_broken_is_no_all_clear(team):
    team.commit("Break the policy", {".agentscm.toml": "[gates]\nchecks = 1\n"})
    team.git("switch", "--detach", "HEAD^")
    assert "policy cannot be used" in overview(team)["attention"]


@pytest.mark.slow
def test_a_remote_that_hangs_is_no_all_clear(team):
    with socket.create_server(("127.0.0.1", 0)) as silent, serving(team) as client:
        server.until(lambda: NOTHING in client.get("/").text)
        team.git("remote", "add", "slow", f"git://127.0.0.1:{silent.getsockname()[1]}/r")
        team.git("config", "agentscm.leaseRemote", "slow")
        texts = Page(client.get("/").text).texts
        assert "leases: it is still being read" in texts["attention"] and NOTHING not in texts["attention"]
        assert "The queue is empty" in texts["target"]
