"""Passes that must not be reused, and content that a check must not miss."""

import signal

import pytest
from running import eventually, finished
from world import Team

GATED = '[gates]\nchecks = ["test"]\n[checks.test]\n'


def cached(repo, *words):
    return repo.ok("verify", *words)["checks"][0]["cached"]


def test_a_pass_under_another_fingerprint_does_not_bring_back_an_old_one(team, monkeypatch):
    team.policy(GATED + 'run = "test ! -e ../broken-$PY"\nfingerprint = "echo $PY"')
    monkeypatch.setenv("PY", "a")
    team.ok("verify")
    team.write("../broken-a", "")
    team.fails("check_failed", "verify", "--force")
    monkeypatch.setenv("PY", "b")
    assert [cached(team), cached(team)] == [False, True]
    monkeypatch.setenv("PY", "a")
    team.fails("check_failed", "verify")


def test_a_later_failure_with_the_same_inputs_counts_on_a_tree_that_had_passed(team):
    team.policy(GATED + 'run = "test ! -e ../broken"\ninputs = ["a"]')
    team.ok("verify")
    team.write("../broken", "")
    team.change("b", {3: "elsewhere"})
    team.fails("check_failed", "verify", "--force")
    team.git("checkout", "b")
    assert team.gates() == {"test": "failed"}
    (team.path / "../broken").unlink()
    assert [cached(team), cached(team)] == [False, True]


def test_a_failure_that_leaves_a_file_behind_puts_an_earlier_pass_in_doubt(team):
    team.policy(GATED + 'run = "test ! -e ../broken || { echo x > crash.log; exit 1; }"')
    team.ok("verify")
    team.write("../broken", "")
    team.fails("check_failed", "verify", "--force")
    (team.path / "crash.log").unlink()
    assert team.gates() == {"test": "incomplete"}
    (team.path / "../broken").unlink()
    assert (cached(team), team.gates()) == (False, {"test": "passed"})


def test_a_file_that_was_moved_away_and_back_has_changed_and_one_after_chmod_has_not(team):
    team.policy(GATED + 'run = "sed -i.bak s/line/ok/ a; grep -q ok a; mv a.bak a"')
    (finding,) = team.fails("check_failed", "verify")["details"]["findings"]
    assert (finding["code"], finding["paths"]) == ("check_source_changed", ["a"])
    team.policy(GATED + 'run = "chmod u+r a"')
    team.ok("verify")


def test_a_pass_that_took_longer_than_the_timeout_is_now_is_run_again(team):
    team.policy(GATED + 'run = "sleep 1.2"', commit=False)
    team.ok("verify", "--rev", "HEAD")
    team.policy(GATED + 'run = "sleep 1.2"\ntimeout = 1', commit=False)
    team.fails("check_failed", "verify", "--rev", "HEAD")


@pytest.mark.parametrize(
    ("glob", "matched"),
    [
        ("src", {"src/x.py", "src/deep/y.py", "src/deep/z.txt"}),
        ("src/", {"src/x.py", "src/deep/y.py", "src/deep/z.txt"}),
        ("src/*.py", {"src/x.py"}),
        ("src/d*", {"src/deep/y.py", "src/deep/z.txt"}),
        ("**/*.py", {"top.py", "src/x.py", "src/deep/y.py"}),
        ("*/deep", {"src/deep/y.py", "src/deep/z.txt"}),
        ("*.py", {"top.py"}),
    ],
)
def test_exactly_the_files_that_an_input_matches_make_a_check_run(team, glob, matched):
    files = ["top.py", "src/x.py", "src/deep/y.py", "src/deep/z.txt"]
    team.commit("Sources", dict.fromkeys(files, "old"))
    team.policy(GATED + f'run = "true"\ninputs = ["{glob}"]')
    team.ok("verify")
    assert {file for file in files if (team.write(file, "new"), not cached(team))[1]} == matched


def test_a_disposable_checkout_has_the_submodules_that_the_working_tree_has(team, tmp_path):
    module = Team(tmp_path / "module")
    team.git("-c", "protocol.file.allow=always", "submodule", "add", module.path, "lib")
    team.policy(GATED + 'run = "! grep -rq line lib"')
    team.fails("check_failed", "verify", "--rev", "HEAD")
    team.git("update-index", "--cacheinfo", f"160000,{module.commit('Not fetched')},lib")
    team.git("commit", "-m", "Move the submodule")
    assert "lib lacks the commit" in team.fails("precondition_failed", "verify", "--rev", "HEAD")["message"]


@pytest.mark.parametrize("how", ["added", "moved", "nested", "deinit", "unreachable"])
def test_a_gate_runs_with_the_submodules_that_the_tree_names(team, tmp_path, how):
    def submodule(repo, *words):
        repo.git("-c", "protocol.file.allow=always", "submodule", *words)

    module, outer = Team(tmp_path / "module"), Team(tmp_path / "outer")
    module.commit("Bad", {"code.txt": "bad\n"})
    submodule(outer, "add", module.path, "inner")
    outer.commit("Nest")
    team.commit("Text", {"good.txt": "good\n"})
    team.policy(GATED + 'run = "! grep -rqx bad --include=*.txt ."\ninputs = ["**/*.txt"]')
    team.ok("verify")
    there = team.worktree("topic")
    submodule(there, "add", outer.path if how == "nested" else module.path, "lib")
    submodule(there, "update", "--init", "--recursive")
    if how == "moved":
        there.git("mv", "lib", "vendor")
    there.commit("Add a submodule")
    if how == "deinit":
        submodule(there, "deinit", "--all")
        there.fails("check_failed", "verify")
    elif how == "unreachable":
        team.git("worktree", "remove", "--force", there.path)
    reason = "gate_unsatisfied" if how == "unreachable" else "check_failed"
    assert team.land("topic") == ([], {"topic": reason})
    if how == "unreachable":
        team.git("switch", "topic")
        team.fails("precondition_failed", "verify")
        submodule(team, "update", "--init")
        team.git("-C", "lib", "checkout", "HEAD~")
        team.commit("Use its good commit")
        team.git("switch", "main")
        assert team.land("topic") == (["topic"], {})


def test_a_nested_repository_is_named_as_no_part_of_the_tree(team):
    team.policy(GATED + 'run = "true"')
    Team(team.path / "vendor")
    assert "vendor/" in team.ok("verify")["notices"]["files_left_out"]["message"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP])
def test_a_cancelled_job_leaves_no_checkout(team, how):
    team.policy(GATED + 'run = "pwd >> $RUNS; sleep 100"')
    process = team.start("verify", "--rev", "HEAD")
    (checkout,) = eventually(team.runs)
    process.send_signal(how)
    error = finished(process)["error"]
    assert (error["code"], (team.path / checkout).exists()) == ("interrupted", False)
    team.ok(*error["suggested_command"].split()[2:])


def test_a_report_about_a_mistyped_name_or_commit(team):
    team.policy(GATED + 'run = "true"')
    report = ("evidence", "record", "tset", "--result", "passed", "-m", "fine")
    assert "tset" in team.ok(*report)["notices"]["nothing_matched"]["message"]
    team.fails("invalid_request", *report, "--rev", "deadbeef" * 5)


def test_remembered_inputs_are_bound_to_tree_and_globs_and_may_be_damaged(team):
    team.policy(GATED + 'run = "true"\ninputs = ["a*"]')
    team.ok("verify")
    team.change("b", {3: "no input"})
    assert cached(team)
    file = team.path / ".git/agentscm/cache/inputs"
    file.write_bytes(file.read_bytes()[:-8])
    assert cached(team)
    team.change("a", {3: "an input"})
    assert not cached(team)
    team.policy(GATED + 'run = "true"\ninputs = ["b*"]')
    team.ok("verify")
    team.change("b", {3: "an input now"})
    assert not cached(team)
