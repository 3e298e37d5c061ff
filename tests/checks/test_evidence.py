"""Evidence between clones, its assurance, and the gates that judge it."""

import json
import shutil
import subprocess

import pytest
from running import finished

REF = "refs/notes/agentscm/evidence"
GATED = '[checks.test]\nrun = "exit ${STATUS:-0}"\n[gates]\nchecks = ["test"]\n'


def report(name, result="passed"):
    return "evidence", "record", name, "--result", result, "--summary", "by hand"


def names(repo):
    return sorted(record["name"] for record in repo.notes())


@pytest.fixture
def clones(team):
    team.policy(GATED)
    origin = team.clone("origin.git", "--bare")
    return origin, origin.clone("first"), origin.clone("second")


def test_32_writers_lose_nothing(team):
    wanted = [f"check{n:02}" for n in range(32)]
    assert {finished(p)["status"] for p in [team.race(*report(name)) for name in wanted]} == {"success"}
    assert names(team) == wanted


def test_racing_pushes_lose_nothing_and_a_fresh_clone_erases_nothing(clones):
    origin = clones[0]
    racers = [origin.clone(f"racer{n}") for n in range(6)]
    for number, racer in enumerate(racers):
        racer.ok(*report(f"check{number}"))
    assert [finished(p)["notices"] for p in [racer.race("sync") for racer in racers]] == [[]] * 6
    assert names(origin) == [f"check{n}" for n in range(6)]
    for racer in racers:
        racer.ok("sync")
    assert {racer.rev(REF) for racer in racers} == {origin.rev(REF)}


def test_what_ci_ran_is_reused_and_a_failure_that_a_pass_never_saw_stands(clones, monkeypatch):
    _, first, second = clones
    first.ok("verify")
    assert "to send" in first.says("sync", "-n")
    first.ok("sync")
    second.ok("sync")
    assert second.ok("verify")["checks"][0]["cached"]
    assert second.ok("evidence", "show", "test")["record"]["output"]["availability"] == "unavailable"
    monkeypatch.setenv("STATUS", "1")
    second.fails("check_failed", "verify", "--force")
    monkeypatch.delenv("STATUS")
    first.ok("verify", "--force")
    for clone in (second, first, second):
        clone.ok("sync")
    assert first.gates() == second.gates() == {"test": "failed"}


def test_unreadable_records_are_reported_and_kept_and_a_removal_is_undone(clones):
    origin, first, second = clones
    first.ok(*report("mine"))
    forged = first.notes()[0] | {"assurance": "observed", "name": "test"}
    odd = ["{not json", '{"format": 2}', json.dumps(forged)]
    first.git("notes", f"--ref={REF}", "append", "-m", "\n".join(odd), first.tree())
    first.ok(*report("later"))
    first.ok("sync")
    second.ok(*report("theirs"))
    second.ok("sync")
    listed = second.ok("evidence", "list")
    assert sorted(record["name"] for record in listed["records"]) == ["later", "mine", "theirs"]
    assert [each["problem"][:15] for each in listed["malformed"]] == [
        "it is not JSON",
        "it has format 2",
        "it claims a pas",
    ]
    assert "record_unreadable" in second.ok("gate", "status")["notices"]
    origin.git("notes", f"--ref={REF}", "remove", first.tree())
    second.ok("sync")
    assert set(odd) < set(origin.git("notes", f"--ref={REF}", "show", first.tree()).splitlines())


def test_a_host_that_takes_only_branches(clones):
    origin, first, second = clones
    origin.hook("update", "case $1 in refs/heads/*) ;; *) exit 1; esac")
    first.ok("verify")
    assert "remotePrefix" in first.ok("sync")["notices"]["records_not_sent"]["message"]
    first.git("config", "agentscm.remotePrefix", "refs/heads/agentscm")
    first.ok("sync")
    second.ok("sync")
    assert second.gates() == {"test": "passed"}


def test_a_report_satisfies_only_a_gate_that_asks_for_no_more(team):
    team.policy(GATED.replace('["test"]', '["test", "qa"]') + 'assurance_of = { qa = "self_reported" }')
    assert team.gates() == {"test": "missing", "qa": "missing"}
    team.says("gate", "status", "--exit-code", status=1)
    for name in ("test", "qa"):
        assert "self_reported" in team.says(*report(name))
    assert team.gates() == {"test": "insufficient", "qa": "passed"}
    assert not team.ok("verify")["checks"][0]["cached"]
    team.says("gate", "status", "--exit-code")
    team.ok(*report("test", "failed"))
    assert team.gates()["test"] == "failed"


def test_a_branch_cannot_weaken_its_gates(team):
    team.policy(GATED.replace("exit ${STATUS:-0}", "test -f a"))
    team.git("switch", "-c", "topic")
    team.policy('[checks.test]\nrun = "true"')
    team.ok("verify")
    status = team.ok("gate", "status")
    assert (status["policy_from"], status["gates"][0]["state"]) == ("main", "stale")
    team.ok(*status["next_action"].split()[2:])
    assert team.gates() == {"test": "passed"}


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_signed_means_by_a_signer_of_the_target_and_unaltered(team, tmp_path):
    for key in ("ci", "other"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)

    def allowing(key):
        public = (tmp_path / f"{key}.pub").read_text().strip()
        return GATED + f'assurance = "signed"\nsigners = ["{key}@example.com {public}"]'

    team.policy(allowing("ci"))
    team.git("switch", "-c", "topic")
    team.policy(allowing("other"))
    assert "signing key" in team.fails("precondition_failed", "verify", "--sign")["message"]
    team.git("config", "gpg.format", "ssh")
    team.git("config", "user.signingKey", tmp_path / "other")
    assert "signer_unknown" in team.ok("verify", "--sign")["notices"]
    assert team.gates() == {"test": "insufficient"}
    team.git("config", "user.signingKey", tmp_path / "ci")
    assert team.ok("verify", "--sign")["checks"][0]["assurance"] == "signed"
    assert team.ok("verify", "--sign")["checks"][0]["cached"]
    assert "signed by ci@example.com" in team.says("gate", "status")

    signed = team.notes()[-1]
    (tmp_path / "signature").write_text(signed.pop("signature"))
    check = ["ssh-keygen", "-Y", "check-novalidate", "-n", "agentscm-evidence", "-s", tmp_path / "signature"]
    subprocess.run(
        check, input=json.dumps(signed, sort_keys=True, separators=(",", ":")).encode(), check=True
    )

    team.edit("a", {3: "unchecked"}, "Edit")
    moved = team.notes("HEAD~")[-1] | {"tree": team.tree()}
    team.git("notes", f"--ref={REF}", "add", "-m", json.dumps(moved), team.tree())
    (record,) = team.ok("evidence", "list")["records"]
    assert (record["assurance"], record["signature"]) == ("observed", "unverified")
    assert team.gates() == {"test": "insufficient"}


def test_publish_enforces_the_published_gates(series):
    series.policy(GATED)
    before = series.origin.refs()
    for words in (["publish"], ["publish", "-n"]):
        error = series.fails("check_failed", *words)
    assert (error["suggested_command"], series.origin.refs()) == ("git agentscm verify test", before)
    series.ok("verify")
    assert series.ok("publish")["gates"][0]["assurance"] == "observed"
    series.commit("Drop the gates", {".agentscm.toml": None, "e": "unchecked"})
    assert series.gates() == {"test": "missing"}
    series.ok(*series.fails("check_failed", "publish")["suggested_command"].split()[2:])
    series.ok("publish")


def test_an_override_is_published_with_the_branch_or_not_at_all(series):
    series.policy(GATED)
    hook = series.origin.hook("pre-receive", "exit 1")
    series.fails("publication_rejected", "publish", "--override", "CI is down")
    assert series.notes() == series.origin.notes() == []
    hook.unlink()
    assert series.ok("publish", "--as", "ada", "--override", "CI is down")["overridden"] == ["test"]
    assert series.notes() == series.origin.notes("main")
    assert [(r["kind"], r["name"], r["by"], r["summary"]) for r in series.notes()] == [
        ("override", "test", "ada", "CI is down")
    ]
    (gate,) = series.ok("gate", "status")["gates"]
    assert (gate["state"], gate["override"]) == ("missing", "CI is down")
    assert series.ok("publish")["up_to_date"]
