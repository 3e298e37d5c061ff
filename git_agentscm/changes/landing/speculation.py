"""Which results of a queue are checked when.

Each branch is built on those before it, as if they will all land. When one fails, those behind it are built
again without it. It stays in its place, since its failure may be the fault of one ahead that is not decided.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Protocol

from git_agentscm.changes.landing.checks import Checker, GateVerdict, Needed
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.landing.rules import Policy
from git_agentscm.changes.landing.strategies import Built
from git_agentscm.changes.review.approvals import Approval
from git_agentscm.core.command import Progress


@dataclass(eq=False)
class Hopeful:
    """A branch on top of those before it. With neither `built` nor `refusal`, it brings nothing new."""

    entry: QueueEntry
    built: Built | None = None
    policies: list[Policy] = field(default_factory=list)
    approvals: list[Approval] = field(default_factory=list)
    refusal: SetAside | None = None
    passed: GateVerdict | None = None
    # In a batch: the later branch whose result passed, or the failure that may be an earlier branch's.
    checked_with: str | None = None
    suspicion: SetAside | None = None

    @property
    def lands(self) -> bool:
        return bool(self.built) and not self.refusal

    @property
    def is_open(self) -> bool:
        return self.lands and not self.passed


class Referee(Protocol):
    def build(self, entry: QueueEntry, ahead: Sequence[Hopeful]) -> Hopeful: ...

    def judge(self, hopeful: Hopeful) -> GateVerdict:
        """Raises SetAside if it has failed."""

    def settle(self, hopeful: Hopeful) -> None:
        """Called for each branch in order, once its fate is certain."""


class Speculation:
    def __init__(self, referee: Referee, checker: Checker, entries: Sequence[QueueEntry]) -> None:
        self._referee, self._checker = referee, checker
        self._waiting, self._line, self._total = deque(entries), list[Hopeful](), len(entries)
        # The results of a batch that are being checked, and how many branches have broken a batch.
        self._probes: list[Hopeful] = []
        self._culprits = 0

    def run(self, progress: Progress, *, batch: bool) -> None:
        try:
            while self._waiting or self._line:
                needed = self._for_a_batch() if batch else self._for_each()
                self._settle()
                if needed:
                    commits = {each.job.commit for each in needed[: self._checker.jobs]}
                    names = [
                        each.entry.name for each in self._line if each.built and each.built.commit in commits
                    ]
                    what = "the batch up to " if batch else ""
                    progress(f"Checking {what}{', '.join(names)}", self._settled, self._total)
                    self._checker.work_on(needed)
            self._checker.drain()
        finally:
            self._checker.cancel()

    @property
    def _settled(self) -> int:
        return self._total - len(self._waiting) - len(self._line)

    def _settle(self) -> None:
        while self._line and not self._line[0].is_open:
            self._referee.settle(self._line.pop(0))

    def _extend(self) -> None:
        ahead = [each for each in self._line if each.lands]
        self._line.append(self._referee.build(self._waiting.popleft(), ahead))

    def _refuse(self, hopeful: Hopeful, why: SetAside) -> None:
        hopeful.refusal = why
        while self._line[-1] is not hopeful:
            self._waiting.appendleft(self._line.pop().entry)

    def _for_each(self) -> list[Needed]:
        """The runs that the front of the line waits for; as many as can run at once, if there are as many."""
        needed: list[Needed] = []
        place = 0
        while place < len(self._line) or (self._waiting and len(needed) < self._checker.jobs):
            if place == len(self._line):
                self._extend()
            hopeful, place = self._line[place], place + 1
            if not hopeful.is_open:
                continue
            try:
                verdict = self._referee.judge(hopeful)
            except SetAside as why:
                self._refuse(hopeful, why)
                continue
            hopeful.passed = None if verdict.needed else verdict
            needed += verdict.needed
        return needed

    def _for_a_batch(self) -> list[Needed]:
        """A pass decides for all before it. A failure is narrowed down until it is one branch's alone."""
        if not (batch := self._batch()):
            return []
        if why := batch[0].suspicion:
            self._culprits += 1
            self._refuse(batch[0], why)
            return []
        failed = next((place for place, each in enumerate(batch) if each.suspicion), None)
        doubted = batch[:failed]
        self._probes = [each for each in self._probes if each in doubted] or (
            _spread(doubted, self._checker.jobs) if failed else batch[-1:]
        )
        needed: list[Needed] = []
        for probe in self._probes:
            try:
                verdict = self._referee.judge(probe)
            except SetAside as why:
                probe.suspicion = why
                return []
            if not verdict.needed:
                for earlier in batch[: batch.index(probe)]:
                    earlier.passed, earlier.checked_with = GateVerdict([], [], []), probe.entry.name
                probe.passed = verdict
                return []
            needed += verdict.needed
        return needed

    def _batch(self) -> list[Hopeful]:
        """A branch that conflicts with one in it is not in it. It ends where the policy changes.

        Once failures prove common, it is only as long as the usual distance between them.
        """
        if not any(each.is_open for each in self._line):
            size = self._settled // self._culprits if self._culprits > 1 else self._total
            while self._waiting and sum(each.is_open for each in self._line) < size:
                self._extend()
        undecided = [each for each in self._line if each.is_open]
        return list(takewhile(lambda each: each.policies == undecided[0].policies, undecided))


def _spread(doubted: list[Hopeful], most: int) -> list[Hopeful]:
    """Those that cut `doubted`, and the failure that follows it, into equal parts."""
    parts, length = min(most, len(doubted)) + 1, len(doubted) + 1
    return [doubted[number * length // parts - 1] for number in range(1, parts)]
