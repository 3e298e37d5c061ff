"""Running the commands that a page shows: side by side, once for all who ask, and without waiting long."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Problem, Response, Success
from git_agentscm.store import documents

# A result that only refs decide is shown again while no ref has moved, for this long.
_FRESH_SECONDS = 60
_REMOTE_SECONDS = 10
_AT_ONCE, _KEPT = 24, 64


@dataclass
class CommandRun:
    """One run of a command. `response` is None until it has ended, or if too much else is running.

    `state` is that of the refs when it was last asked for, which is before it began.
    """

    state: str | None
    time: str = field(default_factory=documents.now)
    response: Response | None = None
    ended: threading.Event = field(default_factory=threading.Event)
    ended_at: float = 0
    has_begun: bool = False
    # The run before it, for a page that cannot wait for this one.
    previous: "CommandRun | None" = None

    @property
    def is_recent(self) -> bool:
        return self.ended.is_set() and time.monotonic() - self.ended_at < _FRESH_SECONDS


@dataclass(frozen=True)
class PagePart:
    """As a template sees a reading: with a `result`, or a `problem`, or neither while it is slow.

    One that `is_old` stands in for a slow one, and may no longer hold. If it `is_overtaken`, a ref has moved.
    """

    time: str
    result: Any = None
    problem: str | None = None
    code: str | None = None
    notices: tuple[str, ...] = ()
    is_old: bool = False
    is_overtaken: bool = False

    @property
    def is_slow(self) -> bool:
        return self.result is None and self.problem is None


class Reader:
    """One for a server. Its threads do not keep the process alive, since a remote may never answer."""

    def __init__(self, directory: Path, tell: Callable[[Problem], str]) -> None:
        """`tell` gives what a page may say of a failure."""
        self._directory, self._tell, self._lock = directory, tell, threading.Lock()
        self._readings: dict[str, CommandRun] = {}

    def start(
        self, command: str, arguments: Mapping[str, object], state: str | None, branch: str | None, live: bool
    ) -> CommandRun:
        """A run whose result is that of now. It waits its turn behind one that has begun too early."""
        key = repr((command, sorted(arguments.items()), branch))
        with self._lock:
            known = self._readings.get(key)
            if known and not known.has_begun:
                known.state = state
                return known
            if known and not live and _still_holds(known, state):
                return known
            if sum(not each.ended.is_set() for each in self._readings.values()) >= _AT_ONCE:
                return CommandRun(state)
            self._readings.pop(key, None)
            for old in [name for name, each in self._readings.items() if each.ended.is_set()][:-_KEPT]:
                del self._readings[old]
            reading = self._readings[key] = CommandRun(state, previous=known)

        def run() -> None:
            if known:
                known.ended.wait()
                known.previous = None
            with self._lock:
                reading.has_begun, reading.time = True, documents.now()
            reading.response = dispatch(command, "execute", arguments, Caller(self._directory, branch=branch))
            reading.ended_at = time.monotonic()
            reading.ended.set()

        threading.Thread(target=run, daemon=True).start()
        return reading

    def once(self, command: str) -> PagePart:
        """Now, and for this caller alone."""
        reading = CommandRun(None, response=dispatch(command, "execute", {}, Caller(self._directory)))
        reading.ended.set()
        return self.part(reading, None)

    def part(self, reading: CommandRun, deadline: float | None) -> PagePart:
        if not reading.ended.wait(None if deadline is None else max(deadline - time.monotonic(), 0)):
            earlier = reading.previous
            if earlier and not earlier.ended.is_set():
                earlier = earlier.previous
            if earlier and earlier.is_recent:
                has_moved = earlier.state != reading.state
                return replace(self.part(earlier, None), is_old=True, is_overtaken=has_moved)
            return PagePart(reading.time)
        response = reading.response
        assert response
        if isinstance(response, Success):
            notices = tuple(dict.fromkeys(each.message for each in response.notices))
            return PagePart(reading.time, response.result, notices=notices)
        return PagePart(reading.time, problem=self._tell(response.error), code=response.error.code)


def _still_holds(reading: CommandRun, state: str | None) -> bool:
    is_good = not reading.ended.is_set() or (reading.is_recent and isinstance(reading.response, Success))
    return state is not None and reading.state == state and is_good


class Visit:
    """The readings of one page, which share a deadline. `patience` is in seconds, or None for no limit."""

    def __init__(self, reader: Reader, patience: float | None, *, worktrees: bool, timeout: int = 60) -> None:
        self._reader, self.worktrees, self.timeout = reader, worktrees, timeout
        self._deadline = None if patience is None else time.monotonic() + patience
        self.parts: list[PagePart] = []
        self.standing = reader.once("source.standing")

    def ask(
        self, command: str, *, live: bool = False, series: str | None = None, **arguments: object
    ) -> CommandRun:
        """One that is `live` depends on more than refs: on files, the time or a remote."""
        state = self.standing.result.state if self.standing.result else None
        return self._reader.start(command, arguments, state, series, live)

    def get(self, reading: CommandRun, *, remote: bool = False) -> PagePart:
        """What may be asking a `remote` is never waited for without a limit."""
        deadline = self._deadline or (time.monotonic() + _REMOTE_SECONDS if remote else None)
        self.parts.append(part := self._reader.part(reading, deadline))
        return part
