"""`doctor` and `gc`."""

import json
import os
import shutil
import subprocess

import pytest
from running import eventually
from templates import built_once
from world import numbered

SERIES, TAGS = "refs/agentscm/series/main", "refs/agentscm/recovery"


def problems(repo, *words):
    found = repo.ok("doctor", *words)["problems"]
    return [
        (each["code"], each["subject"].removeprefix(f"{repo.path}/"))
        for each in found
        if each["severity"] == "error"
    ]


def holding(repo, name, content, *parents):
    blob = repo.git("hash-object", "-w", "--stdin", stdin=content.encode())
    tree = repo.git("mktree", stdin=f"100644 blob {blob}\t{name}\n".encode())
    return repo.git("commit-tree", "-m", "Damage", tree, *(word for each in parents for word in ("-p", each)))


def test_a_sound_repository_has_only_advice_and_looking_changes_nothing(busy):
    before = busy.refs()
    found = busy.ok("doctor")
    assert (found["healthy"], {each["code"] for each in found["problems"]}) == (True, {"hook_missing"})
    busy.ok("doctor", "--fix")
    assert (busy.refs(), (busy.path / ".git/hooks/pre-commit").exists()) == (before, False)


@pytest.mark.parametrize("seen_by", ["proc", "lsof"])
def test_a_lock_is_deleted_only_once_no_git_can_hold_it(series, tmp_path, monkeypatch, seen_by):
    if seen_by == "lsof":
        if not shutil.which("lsof"):
            pytest.skip("needs lsof")
        monkeypatch.setattr("git_agentscm.commands._doctor.locks._PROCESSES", tmp_path / "none")
    series.change("a", {9: "edited"})
    editor = f"touch {tmp_path}/editing; sleep 60 #"
    running = subprocess.Popen(
        ["env", f"GIT_EDITOR={editor}", "git", "commit", "-a"], cwd=series.path, start_new_session=True
    )
    eventually((tmp_path / "editing").exists)
    os.utime(series.path / ".git/index.lock", (0, 0))
    assert "lock_in_use" in [each["code"] for each in series.ok("doctor", "--fix")["problems"]]
    subprocess.run(["kill", "-9", "--", f"-{running.pid}"], check=True)
    running.wait()
    series.write(".git/refs/agentscm/leases.lock", "")
    assert series.run("doctor", "--exit-code").status == 1
    assert problems(series, "--fix") == [
        ("stale_lock", ".git/index.lock"),
        ("stale_lock", ".git/refs/agentscm/leases.lock"),
    ]
    series.ok("lease", "acquire", "a")
    series.commit("Edited")


def test_every_ref_can_be_damaged_at_once_and_is_set_aside(busy):
    names, last = busy.names(), busy.rev(SERIES)
    damaged = {
        SERIES: holding(busy, "series.toml", "format = 1\nid = 7", last),
        "refs/agentscm/journal/main": holding(busy, "operation.json", "{"),
        "refs/agentscm/memory": busy.rev("HEAD"),
        "refs/agentscm/oplog": busy.rev("HEAD"),
        "refs/agentscm/runs/1": busy.tree(),
        "refs/agentscm/timeline/main": busy.rev("HEAD"),
        "refs/agentscm/work": busy.rev("HEAD:a"),
    }
    for ref, oid in damaged.items():
        busy.git("update-ref", ref, oid)
    busy.write(".git/refs/agentscm/leases", "1" * 40 + "\n")
    busy.write(".git/refs/agentscm/reviews", "\0\0\0")
    assert busy.fails("manifest_invalid", "status")["suggested_command"] == "git agentscm doctor"
    expected = {*damaged, "refs/agentscm/leases", "refs/agentscm/reviews"}
    assert {ref for code, ref in problems(busy, "--fix", "-n") if code == "state_damaged"} == expected
    assert "Repaired 9 problems" in busy.says("doctor", "--fix")
    assert (problems(busy), busy.rev(SERIES), busy.names()) == ([], last, names)
    assert set(busy.refs("refs/agentscm/set-aside").values()) == set(damaged.values())
    assert not busy.ok("report")["unavailable"]


def test_a_newer_format_is_left_alone(series):
    series.git("update-ref", SERIES, newer := holding(series, "series.toml", "format = 4"))
    assert (problems(series, "--fix"), series.rev(SERIES)) == ([("state_newer", SERIES)], newer)


def test_orphans_a_mistaken_policy_and_a_lost_hook(series):
    series.ok("publish")
    series.ok("hook", "install")
    (series.path / ".git/hooks/pre-push").unlink()
    series.git("update-ref", "-d", SERIES)
    series.policy('[land]\nstrategy = "octopus"', commit=False)
    found = [("state_orphaned", "main"), ("policy_invalid", ".agentscm.toml"), ("hook_missing", "pre-push")]
    assert (problems(series, "--fix"), problems(series)) == (found, found[1:2])
    assert len(series.names()) == 3

    series.git("switch", "-c", "other", "v1")
    series.git("branch", "-D", "main")
    (orphan,) = [
        each for each in series.ok("doctor", "--fix")["problems"] if each["code"] == "state_orphaned"
    ]
    assert series.process("sh", "-c", orphan["suggested_command"]).status == 0
    assert len(series.names()) == 3


def test_an_operation_at_a_conflict_is_no_fault_and_an_interrupted_one_is(stopped):
    assert problems(stopped) == []
    ref = "refs/agentscm/journal/main"
    interrupted = json.loads(stopped.git("show", f"{ref}:operation.json")) | {"phase": "stopping"}
    stopped.git("update-ref", ref, holding(stopped, "operation.json", json.dumps(interrupted), ref))
    assert "git agentscm rebase --continue" in stopped.says("doctor", "--fix")
    assert [code for code, _ in problems(stopped)] == ["operation_interrupted"]


def test_an_operation_that_is_running_is_not_called_interrupted(series):
    is_due = 'test "$1" = committed && grep -q agentscm/journal && ! test -e ../seen'
    series.hook("reference-transaction", f"if {is_due}; then git-agentscm doctor --json >../seen; fi")
    series.stage("a", {9: "edited"})
    series.ok("patch", "refresh", "patch-a")
    seen = json.loads((series.path.parent / "seen").read_text())["result"]["problems"]
    assert [each["code"] for each in seen if "operation" in each["code"]] == ["operation_stopped"]


@built_once
def rewritten(series):
    series.tips = []
    for number in range(4):
        series.tips.append(series.rev("main"))
        if number < 3:
            series.git("push", "origin", f"main:refs/heads/shown-{number}")
        series.stage("a", {9: f"version {number}"})
        series.ok("patch", "refresh", "patch-a")
        if number == 2:
            series.ok("publish")
    return series


def test_gc_bounds_the_tags_and_keeps_their_commits_and_what_is_unpublished(rewritten):
    assert rewritten.ok("gc")["recovery_tags"] == []
    before, colleague = rewritten.refs(), rewritten.origin.clone("colleague")
    colleague.ok("init")
    assert len(rewritten.ok("gc", "--keep", "0", "-n")["recovery_tags"]) == 3 and rewritten.refs() == before
    done = rewritten.ok("gc", "--days", "0", "--remote", "origin")
    assert (len(done["remote_tags"]), done["refs_left"]) == (3, len(rewritten.refs("refs/agentscm")))
    for repo in (rewritten, rewritten.origin):
        repo.forget_the_unreachable()
        repo.git("cat-file", "-e", rewritten.tips[0])
    assert rewritten.tips[0] in rewritten.says("log")

    colleague.ok("patch", "rename", "patch-c", "renamed")
    colleague.ok("publish")
    rewritten.ok("sync")
    rewritten.ok("publish")
    assert done["recovery_tags"][0] not in rewritten.refs(TAGS) | rewritten.origin.refs(TAGS)
    assert rewritten.tips[3] in [rewritten.origin.rev(f"{tag}^{{}}") for tag in rewritten.origin.refs(TAGS)]
    colleague.ok("sync")
    assert colleague.read("a") == numbered({3: "fork", 9: "version 3"})


def test_gc_drops_old_snapshots_runs_and_caches_and_changes_no_answer(busy):
    busy.git("worktree", "add", "--detach", "../gone")
    assert busy.process("sh", "-c", "cd ../gone && git agentscm timeline capture").status == 0
    busy.git("worktree", "remove", "../gone")
    busy.ok("workflow", "run", "ci")
    before = [
        busy.ok(*words.split())
        for words in ("collisions", "evidence list --all", "review list", "memory list")
    ]
    assert busy.ok("gc")["snapshots"] == 0
    done = busy.ok("gc", "--days", "0")
    assert (done["snapshots"], done["runs"], done["files"] > 0) == (3, 1, True)
    busy.forget_the_unreachable()
    after = [
        busy.ok(*words.split())
        for words in ("collisions", "evidence list --all", "review list", "memory list")
    ]
    assert (after[0], after[2:]) == (before[0], before[2:])
    assert [each["id"] for each in after[1]["records"]] == [each["id"] for each in before[1]["records"]]
    assert ([e["id"] for e in busy.ok("timeline", "list")["entries"]], busy.read("new")) == (
        [3],
        "uncommitted",
    )


@pytest.mark.parametrize("published", [True, False])
def test_a_record_lost_in_a_power_cut_comes_back_from_the_log(series, published):
    if published:
        series.ok("publish")
    name = series.names()[-1]
    series.ok("patch", "disable", name, "--reason", "Later")
    before = series.rev("refs/agentscm/series/main")
    series.write(".git/refs/agentscm/series/main", "")
    assert series.ok("doctor", "--fix")["healthy"]
    assert series.rev("refs/agentscm/series/main") == before
    series.ok("patch", "enable", name)


def test_a_lock_on_the_index_is_named(series):
    series.upstream.commit("Release", {"new": "1"})
    series.write(".git/index.lock", "")
    said = series.run("rebase").err
    assert "index.lock" in said and "git agentscm doctor" in said


def test_gc_leaves_a_resolution_that_is_half_done(series):
    series.write(".git/agentscm/resolve/cand_1/a", "by hand")
    series.ok("gc", "--days", "0")
    assert series.read(".git/agentscm/resolve/cand_1/a") == "by hand"
