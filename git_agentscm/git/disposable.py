"""A checkout that shares objects with the repository and nothing else, and running a command in it."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository

_KEPT_OUTPUT = 4000


def checkout(repo: Repository, commit: str, folder: Path) -> Git:
    """It has no remote, so a push from it goes nowhere. A hook's environment does not follow into it."""
    local = set(repo.text("rev-parse", "--local-env-vars").split())
    env = {name: value for name, value in repo.env.items() if name not in local}
    clone = ("clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", "--template=", "--")
    Git(repo.scratch, env).run(*clone, str(repo.common_dir), str(folder))
    git = Git(folder, env)
    git.run("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
    git.run("remote", "remove", "origin")
    return git


def shell(git: Git, script: str, arguments: Sequence[str], seconds: int) -> tuple[int | None, str]:
    """The exit status, which is None if the time ran out, and the end of the output. No child outlives it."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            ["sh", "-c", script, "sh", *arguments],
            cwd=git.cwd,
            env=git.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status: int | None = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_OUTPUT, 0))
        return status, readable(output.read())
