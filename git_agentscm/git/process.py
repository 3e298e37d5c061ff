"""Running git: once, or as a co-process that answers one request after another.

Output is always captured. Names are `str` made by `os.fsdecode`, so any bytes survive a round trip.
"""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from git_agentscm.errors import Error, SubprocessDetails

Completed = subprocess.CompletedProcess[bytes]


def lines(items: Sequence[str], end: str = "\n") -> bytes:
    """Standard input for a command that reads one item a line."""
    return os.fsencode("".join(item + end for item in items))


def readable(output: bytes) -> str:
    return output.decode(errors="replace").strip()


class Git:
    def __init__(self, cwd: Path, env: Mapping[str, str]) -> None:
        self.cwd = cwd
        self.env = dict(env)

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, program: str = "git"
    ) -> Completed:
        """Run to the end, leaving the exit status to the caller."""
        return subprocess.run(
            [program, *args], cwd=self.cwd, env={**self.env, **(env or {})}, input=stdin, capture_output=True
        )

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode not in ok:
            raise self.failure(args, done.returncode, done.stderr)
        return done.stdout

    def text(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env, ok=ok)).removesuffix("\n")

    def fields(self, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> list[str]:
        """The NUL-terminated fields that a command prints under `-z`."""
        return os.fsdecode(self.run(*args, stdin=stdin, ok=ok)).split("\0")[:-1]

    def test(self, *args: str) -> bool:
        """Ask a question that git answers with exit status 0 or 1."""
        done = self.attempt(*args)
        if done.returncode not in (0, 1):
            raise self.failure(args, done.returncode, done.stderr)
        return done.returncode == 0

    def failure(self, args: Sequence[str], exit_code: int | None, stderr: bytes) -> Error:
        name = next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")
        return Error(
            "subprocess_failed",
            f"git {name} failed",
            causes=[line for line in readable(stderr).splitlines() if line.strip()][:20],
            details=SubprocessDetails("git", list(args), str(self.cwd), exit_code, readable(stderr)),
        )


class Coprocess:
    """A running git. Starting one does not wait for it, so its start-up overlaps with other work."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git = git
        self._args = args
        # A file, not a pipe: nobody drains stderr while we wait for an answer.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            ["git", *args],
            cwd=git.cwd,
            env={**git.env, "GIT_FLUSH": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            bufsize=0,
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._buffer = bytearray()

    def send(self, request: str, *, last: bool = False) -> None:
        try:
            self._stdin.write(lines([request]))
        except BrokenPipeError:
            raise self._died() from None
        if last:
            self._stdin.close()

    def read_until(self, end: bytes) -> str:
        while (size := self._buffer.find(end)) < 0:
            self._fill()
        return os.fsdecode(self.read(size + 1)[:-1])

    def read(self, size: int) -> bytes:
        while len(self._buffer) < size:
            self._fill()
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()
        self._stdout.close()
        self._process.wait()
        self._stderr.close()

    def _fill(self) -> None:
        chunk = self._stdout.read(1 << 16)
        if not chunk:
            raise self._died()
        self._buffer += chunk

    def _died(self) -> Error:
        exit_code = self._process.wait()
        self._stderr.seek(0)
        return self._git.failure(self._args, exit_code, self._stderr.read())
