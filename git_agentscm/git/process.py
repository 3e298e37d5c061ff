"""Running git: once, or as a co-process that answers one request after another.

Output is always captured. Names are `str` made by `os.fsdecode`, so any bytes survive a round trip.
"""

import contextlib
import os
import re
import selectors
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.text import without_credentials

Completed = subprocess.CompletedProcess[bytes]


def lines(items: Sequence[str], end: str = "\n") -> bytes:
    """Standard input for a command that reads one item a line."""
    return os.fsencode("".join(item + end for item in items))


def readable(output: bytes) -> str:
    return output.decode(errors="replace").strip()


def is_a_lock(said: str) -> bool:
    """Whether git failed because another process holds a lock."""
    return bool(re.search(r"\.lock\b|cannot lock", said))


def is_a_passing_lock(said: str) -> bool:
    """The same, unless it is a ref in the way of another, which no waiting mends."""
    return is_a_lock(said) and "exists; cannot create" not in said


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

    def rows(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Only a newline ends one: a ref's name can have Unicode's other line ends and spaces."""
        return [row for row in self.text(*args, stdin=stdin).split("\n") if row]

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
        from git_agentscm.git.error_details import SubprocessDetails

        name = next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")
        said, shown = without_credentials(readable(stderr)), list(map(without_credentials, args))
        return Error(
            "subprocess_failed",
            f"git {name} failed",
            causes=[line for line in said.split("\n") if line.strip()][:20],
            details=SubprocessDetails("git", shown, str(self.cwd), exit_code, said),
            suggest=command_line("doctor") if is_a_lock(said) else None,
        )


class Coprocess:
    """A running git. Starting one does not wait for it, so its start-up overlaps with other work."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git = git
        self._args = args
        self._process = subprocess.Popen(
            ["git", *args],
            cwd=git.cwd,
            env={**git.env, "GIT_FLUSH": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin = self._process.stdin
        self._stdout = self._process.stdout
        self._stderr = self._process.stderr
        self._complaints = bytearray()
        self._outputs = selectors.DefaultSelector()  # Some Pythons for macOS have no `poll`.
        for output in (self._stdout, self._stderr):
            self._outputs.register(output, selectors.EVENT_READ)
        self._buffer = bytearray()

    @property
    def is_listening(self) -> bool:
        return not self._stdin.closed

    def send(self, request: str, *, last: bool = False) -> None:
        unsent = lines([request])
        try:
            while unsent:  # A signal can cut a long write short.
                unsent = unsent[self._stdin.write(unsent) :]
        except (BrokenPipeError, ValueError):  # The second, if its end has been noticed before.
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
        data = bytes(memoryview(self._buffer)[:size])
        del self._buffer[:size]
        return data

    def whole(self) -> bytes:
        """All the output of one that takes no request."""
        output, complaints = self._process.communicate()
        if self._process.returncode:
            raise self._git.failure(self._args, self._process.returncode, complaints)
        return output

    def hang_up(self) -> None:
        """So that it begins to end."""
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()

    def close(self) -> None:
        self.hang_up()
        self._outputs.close()
        self._stdout.close()
        self._stderr.close()
        self._process.wait()

    def _fill(self) -> None:
        # Unless stderr is drained meanwhile, git can block on it and never answer.
        while all(ready.fileobj is not self._stdout for ready, _ in self._outputs.select()):
            if chunk := self._stderr.read(1 << 16):
                self._complaints += chunk
            else:
                self._outputs.unregister(self._stderr)
        if not (chunk := self._stdout.read(1 << 16)):
            raise self._died()
        self._buffer += chunk

    def _died(self) -> Error:
        self.hang_up()
        complaints = bytes(self._complaints) + self._stderr.read()
        return self._git.failure(self._args, self._process.wait(), complaints)
