"""Running checks, and when a record is reused."""

import hashlib
import signal

import pytest
from running import alive, eventually, finished
from world import Team

COUNTED = '[checks.test]\nrun = "echo ran >> $RUNS"\n'


def cached(repo, *words):
    return [check["cached"] for check in repo.ok("verify", *words)["checks"]]


def test_edit_verify_commit_and_reword_run_once(team):
    team.policy(COUNTED)
    team.change("a", {3: "edited"})
    team.stage("b", {3: "staged"})
    team.write("new", "untracked")
    before = team.git("status", "--porcelain")
    assert cached(team) == [False]
    assert team.git("status", "--porcelain") == before
    team.commit("All of it")
    assert [(r["outcome"], r["result"]) for r in team.notes()] == [
        ("incomplete", "unknown"),
        ("exited", "passed"),
    ]
    team.git("commit", "--amend", "-m", "Reworded")
    assert cached(team) == cached(team, "--rev", "HEAD") == [True]
    assert team.runs() == ["ran"]
    (listed,) = team.ok("evidence", "list", "HEAD")["records"]
    assert [listed[key] for key in ("name", "tree", "result", "assurance")] == [
        "test",
        team.tree(),
        "passed",
        "observed",
    ]
    assert cached(team, "--force") == [False]
    team.change("a", {4: "again"})
    assert team.ok("evidence", "list")["records"] == []
    assert {r["applicability"] for r in team.ok("evidence", "list", "--all")["records"]} == {"stale"}
    assert cached(team) == [False]


@pytest.mark.parametrize("more", ['setup = "true"', 'env = { A = "1" }', "isolated = true"])
def test_another_set_up_on_the_same_tree_runs_again(team, more):
    team.policy(COUNTED, commit=False)
    assert cached(team, "--rev", "HEAD") == [False]
    team.policy(COUNTED + more, commit=False)
    assert [r["stale_because"] for r in team.ok("evidence", "list", "HEAD")["records"]] == ["recipe_changed"]
    assert cached(team, "--rev", "HEAD") + cached(team, "--rev", "HEAD") == [False, True]


def test_a_fingerprint_is_part_of_the_set_up_and_no_value_or_path_is_shared(team, monkeypatch):
    team.policy('[checks.test]\nrun = "pwd; echo $TOOL"\nfingerprint = "echo $TOOL"\n')
    seen = []
    for value in ("secret-one", "secret-one", "secret-two", "secret-one"):
        monkeypatch.setenv("TOOL", value)
        seen += cached(team)
    assert seen == [False, True, False, True]
    shared = team.git("log", "-p", "refs/notes/agentscm/evidence")
    assert "secret" not in shared and str(team.path.parent) not in shared
    printed = f"{team.path}\nsecret-two\n"
    assert team.notes()[-1]["output"] == {
        "digest": hashlib.sha256(printed.encode()).hexdigest(),
        "size": len(printed),
    }
    assert team.ok("evidence", "show", team.notes()[-1]["id"], "--output")["output"] == printed


def test_declared_inputs_are_reused_and_labelled(team):
    team.commit("Sources", {"src/x": "x"})
    team.policy(COUNTED + 'inputs = ["src", "a"]\n[gates]\nchecks = ["test"]')
    team.ok("verify")
    team.edit("b", {3: "no input"}, "Docs")
    assert team.ok("verify")["checks"][0]["reused"] == "same_inputs"
    assert "same inputs" in team.says("verify") and "same inputs" in team.says("gate", "status")
    assert [r["applicability"] for r in team.ok("evidence", "list")["records"]] == ["current"]
    team.write("src/y", "new")
    assert cached(team) == [False]
    (team.path / "a").chmod(0o755)
    assert cached(team) == [False]


def test_a_mistyped_input_is_not_reused_forever(team):
    team.policy(COUNTED + 'inputs = ["a", "scr/**"]')
    assert "nothing_matched" in team.ok("verify")["notices"]
    team.change("b", {3: "x"})
    assert cached(team) == [False]


def test_a_later_failure_is_not_hidden(team, monkeypatch):
    team.policy('[checks.test]\nrun = "echo why; exit ${STATUS:-0}"\n[gates]\nchecks = ["test"]')
    team.ok("verify")
    monkeypatch.setenv("STATUS", "3")
    details = team.fails("check_failed", "verify", "--force")["details"]
    assert [(f["message"], f["output"]) for f in details["findings"]] == [("exited with 3", "why")]
    assert team.fails("check_failed", "verify")["details"]["checks"][0]["cached"] is False
    team.ok("evidence", "record", "test", "--result", "passed", "--summary", "trust me")
    assert team.gates() == {"test": "failed"}
    monkeypatch.delenv("STATUS")
    assert team.ok("verify")["checks"][0]["earlier_failures"] == 2
    assert team.gates() == {"test": "passed"}


@pytest.mark.parametrize(
    ("declared", "outcome", "result"),
    [
        ('run = "kill -TERM $$"', "signalled", "failed"),
        ('run = "echo more >> a"', "source_changed", "unknown"),
        ('run = "echo more >> a"\nisolated = true', "source_changed", "unknown"),
        ('run = "touch unignored"', "source_changed", "unknown"),
        ('run = "cp a .git/a; echo x > a; cp .git/a a"', "source_changed", "unknown"),
        ('run = "git checkout a"\nsetup = "echo more >> a"', "source_changed", "unknown"),
        ('run = "true"\nsetup = "false"', "setup_failed", "unknown"),
    ],
)
def test_what_never_passes(team, declared, outcome, result):
    team.policy(f'[checks.test]\n{declared}\n[gates]\nchecks = ["test"]')
    team.fails("check_failed", "verify")
    assert (team.notes()[-1]["outcome"], team.notes()[-1]["result"]) == (outcome, result)
    assert team.gates("--rev", "HEAD") != {"test": "passed"}


def test_ignored_output_and_that_of_an_isolated_check_are_no_change(team):
    team.write(".gitignore", "built\n")
    team.policy(
        '[checks.one]\nrun = "touch built"\n[checks.two]\nrun = "test -f new && touch out"\nisolated = true'
    )
    team.write("new", "")
    assert cached(team) == [False, False]
    assert not (team.path / "out").exists()


SLEEPER = '[checks.test]\nrun = "sleep 100 & echo $! >> $RUNS; wait"\n'


def test_a_timeout_ends_the_whole_group(team):
    team.policy(SLEEPER + "timeout = 1")
    team.fails("check_failed", "verify")
    assert team.notes()[-1]["outcome"] == "timed_out"
    eventually(lambda: not alive(team.runs()[0]))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("where", [(), ("--rev", "HEAD")])
def test_a_crash_shows_as_incomplete_and_leaves_no_process(team, how, where):
    team.policy(SLEEPER + '[gates]\nchecks = ["test"]')
    process = team.start("verify", *where)
    (child,) = eventually(team.runs)
    process.send_signal(how)
    process.communicate(timeout=30)
    eventually(lambda: not alive(child))
    assert [(r["outcome"], r["result"]) for r in team.ok("evidence", "list")["records"]] == [
        ("incomplete", "unknown")
    ]
    assert team.gates() == {"test": "incomplete"}


def test_output_is_bounded(team):
    team.policy('[checks.test]\nrun = "head -c 3000000 /dev/zero; echo end"')
    team.ok("verify")
    shown = team.ok("evidence", "show", "test", "--output")
    assert (shown["record"]["output"]["size"], shown["record"]["output"]["availability"]) == (
        3000004,
        "truncated",
    )
    assert len(shown["output"]) == 1 << 20 and shown["output"].endswith("end\n")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_another_tree(team, flag):
    team.policy(COUNTED)
    team.git("update-index", flag, "a")
    team.change("a", {3: "hidden"})
    tree = team.ok("verify")["checks"][0]["tree"]
    assert team.git("diff", "--name-only", "HEAD", tree) == "a"
    assert team.git("status", "--porcelain") == ""


def test_a_sparse_checkout_and_a_dirty_submodule_satisfy_no_gate(team, tmp_path):
    module = Team(tmp_path / "module")
    team.git("-c", "protocol.file.allow=always", "submodule", "add", module.path, "module")
    team.commit("More", {"far/x": "x"})
    team.policy(COUNTED + '[gates]\nchecks = ["test"]')
    team.write("module/a", "changed")
    assert team.ok("verify")["checks"][0]["coverage"] == "partial"
    team.git("-C", "module", "checkout", "a")
    team.git("sparse-checkout", "set", "near")
    (check,) = team.ok("verify")["checks"]
    assert (check["coverage"], check["tree"]) == ("partial", team.tree())
    assert team.ok("gate", "status")["next_action"] == "git agentscm verify test --rev HEAD"
    team.ok("verify", "--rev", "HEAD")
    assert team.gates() == {"test": "passed"}


def test_each_finds_the_first_patch_that_breaks(series):
    series.policy('[checks.test]\nrun = "! grep -q fork b"', commit=False)
    error = series.fails("check_failed", "verify", "--each")
    assert error["details"]["first_failure"] == series.rev("HEAD~")
    assert [(c["subject"], c["result"], c["cached"]) for c in error["details"]["checks"]] == [
        ("patch-a", "passed", False),
        ("patch-b", "failed", False),
        ("patch-c", "unknown", False),
    ]
    assert "patch-b" in series.says("verify", "--each", "v1..HEAD", "-j", "3", status=1).splitlines()[0]
    results = series.fails("check_failed", "verify", "--each", "v1..", "--keep-going")["details"]["checks"]
    assert [(c["result"], c["cached"]) for c in results] == [
        ("passed", True),
        ("failed", False),
        ("failed", False),
    ]


def test_jobs_really_run_together(series):
    wait = "echo x >> $RUNS; until [ $(wc -l < $RUNS) = 3 ]; do sleep 0.05; done"
    series.policy(f'[checks.test]\nrun = "{wait}"\ntimeout = "30s"', commit=False)
    assert cached(series, "--each", "-j", "3") == [False] * 3


@pytest.mark.parametrize("options", [["--bare"], ["--depth=1"], ["--filter=blob:none", "--no-checkout"]])
def test_other_kinds_of_clone(team, options):
    team.policy('[checks.test]\nrun = "grep -q edited a"')
    team.git("config", "uploadpack.allowFilter", "true")
    clone = team.clone("clone", *options)
    team.edit("a", {3: "edited"}, "Edit")
    clone.git("fetch", "origin", "main:refs/heads/topic")
    assert cached(clone, "--rev", "topic") == [False]


def test_sha256_and_an_unborn_head(tmp_path):
    repo = Team(tmp_path / "repo", "--object-format=sha256")
    repo.git("switch", "--orphan", "fresh")
    repo.policy(COUNTED, commit=False)
    repo.ok("verify")
    repo.commit("First")
    assert repo.notes()[-1]["result"] == "passed"


def test_a_check_started_from_a_hook_can_use_another_repository(team):
    team.policy('[checks.test]\nrun = "git init -q $RUNS.d && test -z \\"$(git -C $RUNS.d ls-files)\\""')
    tree = team.worktree("linked")
    tree.hook("pre-commit", "git agentscm verify")
    tree.change("a", {3: "x"})
    tree.git("commit", "-am", "Edit")
    assert tree.notes()[-1]["result"] == "passed"


def test_a_plan_and_the_reads_write_nothing(team):
    team.policy(COUNTED + '[gates]\nchecks = ["test"]')
    team.change("a", {3: "dirty"})
    before = team.everything()
    assert cached(team, "-n") == [False]
    for words in (
        "evidence list",
        "gate status",
        "evidence record x --result passed -m y -n",
        "timeline capture -n",
    ):
        team.says(*words.split())
    assert team.everything() == before and team.runs() == []


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[checks.test]\ncommand = 'x'", "checks.test"),
        ("[checks.test]\nrun = ' '", "empty"),
        ("[checks.test]\nrun = 'x'\ntimeout = 'soon'", "timeout"),
        ("[checks.test]\nrun = 'x'\ninputs = ['../x']", "inputs"),
        ("[check.test]\nrun = 'x'", "[check]"),
        ("[checks.test]\nrun = 'x'\n[gates]\nchecks = ['tset']", "tset"),
        ("[checks.test]\nrun = 'x'\n[gates]\nchecks = ['test']\nassurance = 'signed'", "signers"),
    ],
)
def test_a_mistake_in_the_policy_is_named(team, text, named):
    team.policy(text, commit=False)
    assert named in team.fails("policy_invalid", "verify")["message"]


def test_no_check_is_no_pass_and_a_windows_file_is_read(team):
    team.fails("not_found", "verify")
    team.write(".agentscm.toml", '\ufeff[checks.test]\r\nrun = """\r\ntrue\r\ntrue\r\n"""\r\n')
    team.fails("not_found", "verify", "other")
    assert finished(team.start("verify"))["status"] == "success"
