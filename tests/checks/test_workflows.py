"""Graphs of checks, and runs that stop and go on."""

import pytest
from running import alive, eventually, finished

POLICY = """
[checks.lint]
run = "echo lint >> $RUNS"
[checks.docs]
run = "echo docs >> $RUNS; false"
[checks.test]
run = "echo test >> $RUNS; ${TEST:-true}"
[checks.pack]
run = "echo pack-$(head -1 a | tr -d ' ') >> $RUNS"
[workflows.release.steps]
pack = { needs = ["test", "docs"] }
test = { needs = ["docs"] }
docs = { needs = ["lint"], optional = true }
lint = {}
"""
ALL = ["lint", "docs", "test", "pack-thefilea"]


@pytest.fixture
def repo(team):
    team.policy(POLICY)
    return team


def states(repo):
    run = repo.ok("workflow", "status")
    return run["state"], [step["state"] for step in run["steps"]]


@pytest.mark.parametrize("where", [(), ("--rev", "HEAD", "-j", "4")])
def test_steps_follow_their_needs_and_an_optional_one_may_fail(repo, where):
    assert [s["name"] for s in repo.ok("workflow", "inspect", "release")["steps"]] == [
        "lint",
        "docs",
        "test",
        "pack",
    ]
    assert repo.ok("workflow", "run", "release", *where)["tree"] == repo.tree()
    assert (repo.runs(), states(repo)) == (ALL, ("passed", ["passed", "failed", "passed", "passed"]))
    assert repo.ok("workflow", "run", "release", "-n")["to_run"] == ["docs"]
    assert [s["cached"] for s in repo.ok("workflow", "run", "release")["steps"]] == [True, False, True, True]
    assert [run["run_id"] for run in repo.ok("workflow", "list")["runs"]] == [2, 1]
    for words in ("list", "inspect release", "status 1", "handoff", "run release -n"):
        assert "release" in repo.says("workflow", *words.split())


def test_a_failure_blocks_what_needs_it_until_a_retry(repo, monkeypatch):
    monkeypatch.setenv("TEST", "false")
    repo.fails("check_failed", "workflow", "run", "release")
    assert states(repo) == ("failed", ["passed", "failed", "failed", "blocked"])
    monkeypatch.delenv("TEST")
    repo.fails("check_failed", "workflow", "resume")
    assert repo.runs() == ALL[:3]
    repo.ok("workflow", "resume", "--retry")
    assert repo.runs() == ALL[:3] + ALL[1:]


def test_a_step_whose_check_has_failed_since_does_not_stay_passed(repo, monkeypatch):
    repo.ok("workflow", "run", "release")
    monkeypatch.setenv("TEST", "false")
    repo.fails("check_failed", "verify", "test", "--force")
    assert "failed at test" in repo.fails("check_failed", "workflow", "resume")["message"]
    monkeypatch.delenv("TEST")
    repo.ok("workflow", "resume", "--retry")
    assert repo.runs() == [*ALL, "test", "docs", "test"]


def test_another_worktree_resumes_a_killed_run_on_its_own_tree(repo, monkeypatch):
    other = repo.worktree("other")
    repo.change("a", {1: "uncommitted"})
    monkeypatch.setenv("TEST", "sleep 100")
    process = repo.start("workflow", "run", "release")
    eventually(lambda: "test" in repo.runs())
    assert states(other) == ("running", ["passed", "failed", "running", "pending"])
    other.fails("operation_in_progress", "workflow", "resume")
    process.kill()
    process.communicate()
    monkeypatch.delenv("TEST")
    repo.git("checkout", "a")
    repo.git("update-ref", "-d", "refs/agentscm/timeline/main")
    repo.forget_the_unreachable()
    handoff = other.ok("workflow", "handoff")
    assert (handoff["state"], handoff["working_tree_matches"]) == ("interrupted", False)
    other.ok("workflow", "resume", "1", "--force")
    assert repo.runs() == ["lint", "docs", "test", "test", "pack-uncommitted"]


def test_cancel_ends_the_processes(team):
    team.policy('[checks.slow]\nrun = "sleep 100 & echo $! >> $RUNS; wait"\n[workflows.w.steps]\nslow = {}')
    process = team.start("workflow", "run", "w")
    (child,) = eventually(team.runs)
    team.ok("workflow", "cancel", "--as", "ada")
    assert "cancelled by ada" in finished(process)["error"]["message"]
    eventually(lambda: not alive(child))
    assert (states(team)[0], team.notes()[-1]["outcome"]) == ("cancelled", "interrupted")
    team.fails("precondition_failed", "workflow", "resume")


@pytest.mark.parametrize(
    ("step", "named"),
    [
        ('lint = { needs = ["pack"] }', "circle"),
        ('lint = { needs = ["x"] }', "needs x"),
        ('lint = { check = "y" }', "[checks.y]"),
    ],
)
def test_a_broken_graph_is_named(team, step, named):
    team.policy(POLICY.replace("lint = {}", step))
    assert named in team.fails("policy_invalid", "workflow", "run", "release")["message"]
    assert team.runs() == []
