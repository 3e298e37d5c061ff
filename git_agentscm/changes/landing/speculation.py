"""Which results of a queue are checked when.

Each branch is built on those before it, as if they will all land. When one fails, those behind it are built
again without it. It stays in its place, since its failure may be the fault of one ahead that is not decided.
"""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile

from git_agentscm.changes.landing.checks import GateVerdict, Needed
from git_agentscm.changes.landing.queue import Hopeful, Queue
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.results import SetAside


def take(queue: Queue, entries: Sequence[QueueEntry], *, batch: bool = False) -> None:
    """What a red target has kept back gets another turn, once a later entry has mended that."""
    queue.total += len(entries)
    Speculation(queue, entries).run(batch=batch)
    Speculation(queue, queue.no_longer_waiting()).run(batch=batch)


class Speculation:
    def __init__(self, queue: Queue, entries: Sequence[QueueEntry]) -> None:
        self._queue, self._checker = queue, queue.checker
        self._waiting, self._line, self._total = deque(entries), list[Hopeful](), len(entries)
        # The results of a batch that are being checked, and how many branches have broken a batch.
        self._probes: list[Hopeful] = []
        self._culprits = 0

    def run(self, *, batch: bool) -> None:
        try:
            while self._waiting or self._line:
                needed = self._for_a_batch() if batch else self._for_each()
                while self._line and not self._line[0].is_open:
                    self._queue.settle(self._line.pop(0))
                if needed:
                    commits = {each.job.commit for each in needed[: self._checker.jobs]}
                    names = [e.entry.name for e in self._line if e.built and e.built.commit in commits]
                    what = ("the batch up to " if batch else "") + ", ".join(names)
                    self._queue.ctx.progress(f"Checking {what}", self._settled, self._total)
                    self._checker.work_on(needed)
            self._checker.drain()
        finally:
            self._checker.cancel()

    @property
    def _settled(self) -> int:
        return self._total - len(self._waiting) - len(self._line)

    def _extend(self) -> None:
        ahead = [each for each in self._line if each.lands]
        self._line.append(self._queue.build(self._waiting.popleft(), ahead))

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
                verdict = self._queue.judge(hopeful)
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
                verdict = self._queue.judge(probe)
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
