"""Completion behind `git`, in the real shells."""

import os
import pty
import select
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from templates import built_once

pytestmark = pytest.mark.slow

CASES = {
    "reb": "rebase",
    "operation cont": "continue",
    "rebase --autost": "--autostash",
    "rebase -n --onto upstream/ma": "upstream/main",
    "rebase --onto=upstream/ma": "--onto=upstream/main",
    "patch show uni": "unique-name",
}


@built_once
def repo(fork):
    fork.commit("Unique name")
    fork.ok("init")
    return fork


def gits_bash_completion():
    prefixes = (Path(shutil.which("git")).parent.parent, Path("/usr"))
    files = (prefix / "share/bash-completion/completions/git" for prefix in prefixes)
    return next((file for file in files if file.exists()), None)


def typed(repo, shell, setup):
    """Type each case and Tab into an interactive shell, and read back the line that results."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen(
        shell, cwd=repo.path, env=os.environ | {"TERM": "vt100"}, start_new_session=True, **streams
    )
    log = repo.path.parent / "lines"
    log.touch()
    try:
        for number, keys in enumerate(
            [f"{setup}; echo ready >> {log}", *(f"git agentscm {c}\t\x01echo >> {log} " for c in CASES)]
        ):
            os.write(ours, f"{keys}\n".encode())
            deadline, seen = time.monotonic() + 60, b""
            while len(log.read_text().splitlines()) <= number:
                assert time.monotonic() < deadline, seen
                if select.select([ours], [], [], 0.05)[0]:
                    seen += os.read(ours, 4096)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    return [line.split()[-1] for line in log.read_text().splitlines()[1:]]


@pytest.mark.skipif(not gits_bash_completion(), reason="needs git's bash completion")
def test_bash(repo):
    setup = f"source {gits_bash_completion()}; source <(git agentscm completion bash)"
    assert typed(repo, ["bash", "--norc", "-i"], setup) == list(CASES.values())


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
@pytest.mark.parametrize("installed", [False, True])
def test_zsh(repo, tmp_path, installed):
    start = "bindkey -e; autoload -U compinit; compinit -u -D"
    setup = f"{start}; source <(git agentscm completion zsh)"
    if installed:
        (tmp_path / "functions").mkdir()
        (tmp_path / "functions/_git-agentscm").write_text(repo.says("completion", "zsh"))
        setup = f"fpath+=({tmp_path}/functions); {start}"
    assert typed(repo, ["zsh", "-f", "-i"], setup) == list(CASES.values())


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish(repo):
    for start, expected in CASES.items():
        script = f"git agentscm completion fish | source; complete -C 'git agentscm {start}'"
        done = subprocess.run(
            ["fish", "-c", script], cwd=repo.path, capture_output=True, text=True, check=True
        )
        assert [row.split("\t")[0] for row in done.stdout.splitlines()] == [expected]
