"""What a person reads."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import sys

from world import numbered


def test_every_result_and_plan_can_be_read(stopped):
    cause = stopped.upstream.rev("main")[:10]
    assert f"changed by   {cause} Upstream b" in stopped.says("operation", "status")
    assert "stopped at patch-b (2 of 3)" in stopped.says("status")
    assert "Would drop patch-b, then replay 1 patch (1 clean)" in stopped.says("rebase", "--skip", "-n")
    assert "Would abort the rebase" in stopped.says("operation", "abort", "-n")
    assert f"main is at {stopped.old_tip[:10]}" in stopped.says("rebase", "--abort")
    assert "3 patches (2 clean, 1 in conflict)" in stopped.says("rebase", "-n")
    stop = stopped.run("rebase")
    assert (stop.status, stop.out) == (1, "")
    assert stop.err.startswith(
        "stopped: patch patch-b (2 of 3) conflicts on upstream/main\n    in           b\n"
    )
    stopped.resolve("b", {3: "both"})
    assert "Would commit patch-b" in stopped.says("rebase", "--continue", "-n")
    assert "3 patches (1 resolved by hand)" in stopped.says("rebase", "--continue")
    assert "++both" in stopped.says("range-diff")
    assert f"--force-with-lease=refs/heads/main:{stopped.origin.rev('main')}\n" in stopped.says(
        "publish", "-n"
    )
    assert "Published 3 patches to origin/main" in stopped.says("publish")
    assert "already published" in stopped.says("publish")
    assert "move refs/heads/main" in stopped.says("undo", "-n")
    assert f"main is back at {stopped.old_tip[:10]}" in stopped.says("undo")
    assert "main: undo rebase onto upstream/main" in stopped.says("log")
    assert "+fork" in stopped.says("patch", "show", "patch-a")
    assert "Would fetch the series" in stopped.origin.clone("clone").says("init", "-n")
    assert "No operation" in stopped.says("operation", "status")


def test_an_error_names_the_cause_and_the_next_command(fork):
    outcome = fork.run("patch", "list")
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err == "error: branch main has no series\nnext: git agentscm init\n"
    assert "Did you mean operation continue?" in fork.says("continue", status=2)


def test_other_peoples_text_cannot_drive_the_terminal(fork):
    nasty = "\x1b]0;title\x07 \u202eevil \x9b2J [red]"
    fork.commit(nasty, {"a": numbered({3: nasty})})
    fork.upstream.edit("a", {3: "up"}, nasty)
    fork.ok("init")
    for words in (["patch", "list"], ["patch", "show", "HEAD"], ["rebase", "-n"]):
        assert r"\x1b]0;title\x07 \u202eevil \x9b2J [red]" in fork.says(*words)
    assert fork.patches()[0]["subject"] == nasty


def on_a_terminal(repo, *words):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(["git-agentscm", *words], cwd=repo.path, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        seen = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                seen += chunk
    os.close(ours)
    return seen.decode()


def test_progress_and_colour_show_on_a_terminal_but_never_with_json(series):
    assert "\x1b" not in on_a_terminal(series, "rebase", "-n", "--json")
    seen = on_a_terminal(series, "rebase")
    assert "Replaying" in seen
    assert "3/3" in seen
    assert "\x1b[1mmain" in seen


def test_help_and_version_load_no_command():
    for word in ("-h", "--version"):
        done = subprocess.run(
            [sys.executable, "-Ximporttime", "-m", "git_agentscm", word], capture_output=True, text=True
        )
        assert "git agentscm" in done.stdout
        assert "click" in done.stderr
        assert "pydantic" not in done.stderr
        assert "git_agentscm.series" not in done.stderr


def test_the_demo_runs_and_leaves_nothing(tmp_path, fork):
    (temporary := tmp_path / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(temporary), "GIT_DIR": "/nonexistent"}
    done = subprocess.run(["git-agentscm", "demo"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "1 clean, 1 in conflict, 1 upstreamed" in done.stdout and "Landed 1 branch on main" in done.stdout
    used = set(re.findall(r"^\$ git agentscm (\S+)", done.stdout, re.M))
    assert used and used <= set(fork.says("-h").split()) and "Enter" not in done.stdout
    assert list(temporary.iterdir()) == []


def test_the_demo_waits_for_enter_in_a_terminal_and_ctrl_c_leaves_nothing(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    ours, theirs = pty.openpty()
    env = os.environ | {"TMPDIR": str(temporary)}

    def until_the_pause():
        seen = b""
        while not seen.endswith(b"ends the demo] "):
            seen += os.read(ours, 4096)
        return seen.decode()

    with subprocess.Popen(["git-agentscm", "demo"], env=env, stdin=theirs, stdout=theirs) as demo:
        os.close(theirs)
        before = until_the_pause()
        os.write(ours, b"\n")
        after = until_the_pause()
        demo.send_signal(signal.SIGINT)
    os.close(ours)
    assert "Adopted" not in before and "Adopted" in after and "Forecast" not in after
    assert (demo.returncode, list(temporary.iterdir())) == (130, [])
