"""Running a user's command in a process group that ends with it, and with us."""

import contextlib
import hashlib
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from typing import BinaryIO, Literal, NamedTuple

from git_agentscm.git.errors import count, invalid
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository

KEPT_OUTPUT = 1 << 20
_POLL = 0.05
# The watcher reads a pipe that only we hold open, so the group ends even if we are killed.
# It alone keeps the file that is given as standard error.
_WATCHED = (
    'exec 3<&0 4>&2 2>&1 </dev/null; ( (%s; kill -9 0) >/dev/null 2>&1 & ); exec sh -c "$0" sh "$@" 3<&- 4>&-'
)


class Ended(NamedTuple):
    """`code` is the exit status or the signal. `output` is the end of what `size` and `digest` describe."""

    how: Literal["exited", "signalled", "timed_out", "interrupted"]
    code: int | None
    output: bytes
    size: int
    digest: str

    @property
    def well(self) -> bool:
        return self.how == "exited" and self.code == 0

    def in_words(self, timeout: int) -> str:
        return {
            "exited": f"exited with {self.code}",
            "signalled": f"was ended by signal {self.code}",
            "timed_out": f"was stopped after {count(timeout, 'second')}",
            "interrupted": "was interrupted",
        }[self.how]


def environment(repo: Repository) -> dict[str, str]:
    """Without what ties git to this repository, as in a hook, since the command may use another."""
    local = set(repo.text("rev-parse", "--local-env-vars").split())
    return {name: value for name, value in repo.env.items() if name not in local}


def time_limit(repo: Repository, setting: str, default: int) -> int:
    section, _, key = setting.rpartition(".")
    given = repo.settings.get(f"{section}.{key.lower()}", str(default))
    if not (given.isascii() and given.isdigit() and int(given)):
        raise invalid(None, f"{setting} is {given[:40]!r}, and must be a number of seconds")
    return int(given)


def run(
    place: Git,
    script: str,
    seconds: int,
    arguments: Sequence[str] = (),
    stop: threading.Event | None = None,
    grace: int = 0,
    log: BinaryIO | None = None,
) -> Ended:
    """With `grace`, a command that has to end gets SIGTERM first, and that many seconds.

    `log` gets the output as it comes. A lock on it lasts until the group has ended, even if we are killed.
    """
    watcher = f"trap '' TERM; read _ <&3; kill 0; sleep {grace}" if grace else "read _ <&3"
    deadline, digest, kept, size = time.monotonic() + seconds, hashlib.sha256(), bytearray(), 0
    with subprocess.Popen(
        ["sh", "-c", _WATCHED % watcher, script, *arguments],
        cwd=place.cwd,
        env=place.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log or subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout
        pipe = process.stdout.fileno()

        def collect(wait: float) -> bool:
            nonlocal size
            chunk = os.read(pipe, 1 << 20) if select.select([pipe], [], [], wait)[0] else None
            if chunk:
                if log:
                    log.write(chunk)
                digest.update(chunk)
                size += len(chunk)
                kept.extend(chunk)
                del kept[:-KEPT_OUTPUT]
            elif chunk is not None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(wait)
            return bool(chunk)

        try:
            while (code := process.poll()) is None and time.monotonic() < deadline:
                if stop and stop.is_set():
                    break
                collect(_POLL)
        finally:
            if grace and process.poll() is None:
                with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGTERM)
                    process.wait(grace)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        collect(0)
    output = bytes(kept), size, digest.hexdigest()
    if code is None:
        return Ended("interrupted" if stop and stop.is_set() else "timed_out", None, *output)
    return Ended("signalled" if code < 0 else "exited", abs(code), *output)
