"""Which patches a `sync` keeps, where one side or both have taken some out."""

from collections import defaultdict
from typing import Literal

from git_agentscm.series.remote.versions import Edits, Version

Side = Literal["ours", "theirs"]
_WHO: dict[Side, str] = {"ours": "you", "theirs": "they"}


class Removals:
    """`kept` are the ids of the patches that remain, `folds` the commits that go into some of them because
    another patch was squashed there, and `rivals` what only a person can decide.
    """

    def __init__(
        self, edits: Edits, old: Version, ours: Version, theirs: Version, prefer: Side | None
    ) -> None:
        self._edits, self._old, self._prefer = edits, old, prefer
        self._sides: dict[Side, Version] = {"ours": ours, "theirs": theirs}
        both = ours.held.keys() & theirs.held.keys()
        self.kept = both | ({*ours.held, *theirs.held} - old.held.keys())
        self.folds: defaultdict[str, list[str]] = defaultdict(list)
        self.rivals: list[str] = []
        squashes = []
        pairs: tuple[tuple[Side, Side], ...] = (("ours", "theirs"), ("theirs", "ours"))
        for key in (key for key in old.held if key not in both):
            for remover, other in pairs:
                if key in self._sides[remover].held:
                    continue
                if target := self._sides[remover].squashed_into(key):
                    squashes.append((key, target, remover, other))
                elif key in self._sides[other].held:
                    self._removed(key, remover, other)
        for squash in squashes:
            self._squashed(*squash)

    def is_disabled(self, key: str) -> bool:
        ours, theirs = sides = self._sides.values()
        waits = any(off.id == key for side in sides for off in side.series.waiting)
        if waits and ours.series.base == theirs.series.base and key in ours.todo | theirs.todo:
            return False  # The other side has resolved it on that very base.
        states = {key in side.disabled for side in sides if key in side.held}
        return states.pop() if len(states) == 1 else key not in self._old.disabled

    def _edit(self, key: str, side: Side) -> str | None:
        edits = self._edits
        return edits.between(edits.commit(self._old.held[key]), edits.commit(self._sides[side].held[key]))

    def _removed(self, key: str, remover: Side, keeper: Side) -> None:
        old, side = self._old, self._sides[keeper]
        patch = side.held[key].patch
        if old.series.is_bookkeeping(patch):
            return
        enabled = key in old.disabled and key in side.todo
        if key in side.disabled and key not in old.disabled:
            self.kept.add(key)
        elif enabled or self._edit(key, keeper):
            how = self._sides[remover].removals().get(key)
            if how and how.reason in ("upstreamed", "empty"):  # The base has it as it was, not the edit.
                self.kept.add(key)
                return
            did = "enabled" if enabled else "edited"
            self.rivals.append(f"{patch.name}, which {_WHO[keeper]} {did} and {_WHO[remover]} dropped")
            self.kept |= {key} if self._prefer != remover else set()

    def _squashed(self, key: str, target: str, squasher: Side, other: Side) -> None:
        side, was = self._sides[other], self._old.held[key]
        if target not in self.kept:
            self.kept |= {key} & side.held.keys()
        elif key in side.todo:
            self.folds[target] += filter(None, [self._edit(key, other)])
        elif not side.squashed_into(key):
            how = side.removals().get(key)
            if key not in side.disabled and how and how.reason in ("upstreamed", "empty"):
                return
            into = self._sides[squasher].held[target].patch.name
            did = "disabled" if key in side.held else "dropped"
            self.rivals.append(
                f"{was.patch.name}, which {_WHO[squasher]} squashed into {into} and {_WHO[other]} {did}"
            )
            if self._prefer == other:
                self.folds[target].append(self._edits.inverse(self._edits.commit(was)))
                self.kept |= {key} & side.held.keys()
