"""Running our command, in this process or another, and the schema that its answers must fit."""

import contextlib
import functools
import io
import json
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import jsonschema_rs
import pytest

from git_agentscm.interfaces import main


def finished(process):
    return json.loads(process.communicate(timeout=100)[0])


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return found


def alive(pid):
    """A zombie, which only waits to be reaped, is not."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def in_process(*words, stdin=b""):
    given, out, err = (
        io.TextIOWrapper(io.BytesIO(each), "utf-8", write_through=True) for each in (stdin, b"", b"")
    )
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(sys, "stdin", given)
        status = main.run(words)
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


class Forked:
    """Our command in a process of its own, which is forked so that it need not import everything again."""

    def __init__(self, folder, words):
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        self._pid = os.fork()
        if not self._pid:
            try:
                os.chdir(folder)
                self._said.write(in_process(*words).out.encode())
                self._said.flush()
            finally:
                os._exit(0)

    def communicate(self, timeout=None):
        os.waitpid(self._pid, 0)
        with self._said:
            self._said.seek(0)
            return self._said.read(), None


@functools.cache
def published_schema(kind):
    return json.loads(in_process("api", "schema", "-k", kind).out)


@functools.cache
def validator(kind):
    return jsonschema_rs.Draft202012Validator(published_schema(kind))


def check_response(response):
    """The validator takes no surrogate, which stands for a byte of a name that is not UTF-8."""
    text = json.dumps(response, ensure_ascii=False).encode(errors="replace")
    validator("response").validate(json.loads(text))
