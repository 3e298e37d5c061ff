"""Adopting `pr-gate`, and taking a branch through it."""

import hashlib
import json

import pytest

LOCK = "agentscm-skills.lock.json"


def evidence(gate, who, *more):
    return "--as", who, "skill", "evidence", "pr-gate", gate, "--head", "HEAD", "-m", "done", *more


def gates(repo):
    (run,) = repo.ok("skill", "status")["runs"]
    return {
        gate["id"]: (gate["state"], gate["assurance"]) for gate in run["gates"] if gate["state"] != "missing"
    }


@pytest.fixture
def repo(team):
    team.fails("not_adopted", *evidence("tests", "ada"))
    team.says("skill", "adopt", "pr-gate")
    team.policy('[checks.test]\nrun = "exit ${STATUS:-0}"')
    team.git("switch", "-c", "topic")
    team.edit("a", {3: "work"}, "Work")
    return team


def test_from_a_branch_to_its_merge(repo):
    observed, reported = ("passed", "observed"), ("passed", "self_reported")
    assert gates(repo) == {"branch": observed}
    repo.ok("verify")
    repo.ok(*evidence("findings_resolved", "ada"))
    repo.ok(*evidence("independent_review", "bob"))
    assert gates(repo) == {
        "branch": observed,
        "tests": observed,
        "independent_review": reported,
        "findings_resolved": ("stale", None),
    }
    repo.ok(*evidence("findings_resolved", "ada"))
    assert "[self-reported]" in repo.says("skill", "status", "--exit-code", status=1)
    assert not repo.ok(*evidence("ci", "ada", "--url", "https://example.com/1"))["run"]["finishing_blocked"]
    repo.git("commit", "--amend", "-m", "Reworded")
    repo.says("skill", "status", "--exit-code")
    repo.git("branch", "-f", "main", "topic")
    assert repo.ok("skill", "status")["runs"][0]["state"] == "completed"
    repo.edit("a", {4: "more"}, "More")
    assert gates(repo)["independent_review"] == ("stale", None)
    assert "1 run" in repo.says("skill", "list")


def test_the_refusals(repo):
    repo.fails("unknown_gate", *evidence("vibes", "ada"))
    repo.fails("stale_head", *evidence("tests", "ada", "--head", repo.rev("HEAD~")))
    repo.fails("not_independent", *evidence("independent_review", "")[2:])
    repo.ok(*evidence("tests", "ada", "--session", "one"))
    repo.ok("--as", "lead", "work", "start", "Work")
    for who in (["ada"], ["lead"], ["bob", "--session", "one"]):
        repo.fails("not_independent", *evidence("independent_review", *who))
    repo.ok(*evidence("independent_review", "ada", "--session", "two"))
    repo.fails("not_independent", *evidence("findings_resolved", "ada", "--session", "two"))
    assert gates(repo)["independent_review"] == ("passed", "self_reported")
    repo.ok("--as", "lead", "work", "checkpoint", "-m", "fixing", "--session", "two")
    assert "independent_review" not in gates(repo)


def test_a_reported_merge_does_not_stand_in_for_the_gates_that_block(repo):
    run = repo.ok(*evidence("merge", "ada"))["run"]
    assert (run["state"], run["finishing_blocked"]) == ("open", True)
    repo.ok("verify")
    for gate, who in (("independent_review", "bob"), ("findings_resolved", "ada"), ("ci", "ada")):
        run = repo.ok(*evidence(gate, who))["run"]
    assert run["state"] == "completed"


def test_a_report_does_not_hide_an_observed_failure(repo, monkeypatch):
    monkeypatch.setenv("STATUS", "1")
    repo.fails("check_failed", "verify")
    repo.ok(*evidence("tests", "ada"))
    assert gates(repo)["tests"] == ("failed", "observed")


def test_a_run_is_full_at_256_records(repo):

    repo.ok(*evidence("ci", "ada"))
    editing = repo.worktree("editing", "refs/agentscm/work")
    (file,) = editing.path.glob("skills/*/*.json")
    for position in range(2, 256):
        line = json.dumps(json.loads(file.read_text()) | {"position": position})
        file.with_stem(hashlib.sha256(line.encode()).hexdigest()[:16]).write_text(line + "\n")
    repo.git("update-ref", "refs/agentscm/work", editing.commit("More"))
    assert repo.ok(*evidence("ci", "ada"))["run"]["records"] == 256
    repo.fails("run_full", *evidence("ci", "ada"))


@pytest.mark.parametrize(
    ("pin", "status"),
    [
        ({}, "adopted"),
        ({"version": "9"}, "unknown_version"),
        ({"source": "https://example.com/skill"}, "unsupported_source"),
        ({"params": {"require_ci": "yes"}}, "invalid_params"),
    ],
)
def test_pin_statuses(team, pin, status):
    other = {"id": "later", "version": "1", "note": "kept"}
    team.write(
        LOCK, "\ufeff" + json.dumps({"skills": [{"id": "pr-gate", "version": "1"} | pin, other]}) + "\r\n"
    )
    listed = team.ok("skill", "list")
    assert (listed["source"], listed["pins"][0]["status"]) == ("reported_by_checkout", status)
    assert listed["skills"][0]["adopted"] == (status == "adopted")
    team.ok("skill", "adopt", "pr-gate", "--param", "require_ci=false")
    assert team.ok("skill", "list")["skills"][0]["params"] == {"require_ci": False, "require_approval": False}
    assert json.loads(team.read(LOCK))["skills"][1] == other


def test_the_targets_lock_wins_and_a_broken_one_is_not_overwritten(repo):
    repo.commit("Excuse myself", {LOCK: "{oops"})
    assert repo.ok("skill", "list")["source"] == "target"
    repo.fails("policy_invalid", "skill", "adopt", "pr-gate")
    assert repo.read(LOCK) == "{oops"
