"""Whether, once one of two items has landed, the other still does.

One is landed and the other merged, in both orders. Two that only edit different lines of their files need no
merge. If one conflicts with the base, it cannot land, so the trees in which each has won are merged.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from git_agentscm.collisions import line_ranges
from git_agentscm.collisions.base_merge import DELETED, BaseMerge, BaseMerger, has_submodule
from git_agentscm.collisions.cache import Cache
from git_agentscm.collisions.file_edits import FileEdits
from git_agentscm.collisions.items import Item
from git_agentscm.collisions.line_ranges import Places
from git_agentscm.collisions.overlap import Overlap
from git_agentscm.git.merging import attributes, batch
from git_agentscm.git.merging.batch import Outcome
from git_agentscm.git.merging.merge import OURS, THEIRS, Merge
from git_agentscm.git.repository import Repository


class PairVerdict(NamedTuple):
    result: Literal["clean", "conflict", "unknown"]
    conflicts: Places
    # Why it is unknown; empty if the time was up.
    problem: str = ""
    # Conflicts that are left out, since the commits under a worktree have them already.
    inherited: Places | None = None


_CLEAN = PairVerdict("clean", {})


class PairJudge:
    def __init__(
        self,
        repo: Repository,
        base: str,
        items: Sequence[Item],
        landings: Mapping[str, BaseMerge],
        cache: Cache,
    ) -> None:
        self._repo, self._base, self._items, self._landings, self._cache = repo, base, items, landings, cache
        # With one of these, it matters which of two lands first.
        self._change_attributes = {
            tip
            for tip, each in landings.items()
            if any(path.endswith(attributes.NAME) for path in each.changes)
        }

    def verdicts(
        self, overlaps: Sequence[Overlap], base_merger: BaseMerger, deadline: float
    ) -> list[PairVerdict]:
        pairs = {self._key(overlap): overlap for overlap in overlaps}
        found = {key: PairVerdict(*known) for key in pairs if (known := self._cache.get(key))}
        new = {key: overlap for key, overlap in pairs.items() if key not in found}
        base_merger.land([tip for overlap in new.values() for tip in self._tips(overlap)])
        landed = base_merger.landed if time.monotonic() < deadline else {}
        todo = {key: self._tips(new[key]) for key in new if set(self._tips(new[key])) <= landed.keys()}
        found |= dict.fromkeys(new.keys() - todo.keys(), PairVerdict("unknown", {}))
        landing, stuck = [], set[str]()
        plain = {
            key: tips
            for key, tips in todo.items()
            if new[key].only_base and self._change_attributes.isdisjoint(tips)
        }
        if plain:
            edits = FileEdits(self._repo, self._base, self._landings, list(plain.values()))
        for key, tips in todo.items():
            if key in plain and edits.are_apart(tips):
                found[key] = _CLEAN
            elif all(side.result == "clean" for side in self._sides(new[key])):
                landing.append(key)
            else:
                stuck.add(key)

        def judge(ordered: Mapping[str, Sequence[str]]) -> None:
            """Merges the second tip of each pair into the landing of the first."""
            asked = [(landed[a], landed[b] if key in stuck else b) for key, (a, b) in ordered.items()]
            for key, merge in zip(ordered, batch.merge_all(self._repo, asked, deadline), strict=True):
                found[key] = self._verdict(merge, *ordered[key])

        judge({key: tips for key, tips in todo.items() if key not in found})
        judge({key: todo[key][::-1] for key in landing if found[key].result == "clean"})
        for key in todo:
            first, second = self._sides(new[key])
            shared = first.changes.keys() & second.changes
            if found[key].result != "unknown" and not has_submodule(first, shared):
                self._cache.put(key, found[key], {*found[key].conflicts, *shared})
        return [self._blamed(overlap, found[self._key(overlap)]) for overlap in overlaps]

    def _tips(self, overlap: Overlap) -> list[str]:
        return sorted(self._items[place].tip for place in (overlap.first, overlap.second))

    def _key(self, overlap: Overlap) -> str:
        return " ".join([self._base, *self._tips(overlap)])

    def _sides(self, overlap: Overlap) -> list[BaseMerge]:
        return [self._landings[self._items[place].tip] for place in (overlap.first, overlap.second)]

    def _verdict(self, merge: Outcome, ours: str, theirs: str) -> PairVerdict:
        if not isinstance(merge, Merge):
            return PairVerdict("unknown", {}, merge or "")
        if merge.clean:
            return _CLEAN
        return PairVerdict("conflict", line_ranges.of(self._repo, merge, {OURS: ours, THEIRS: theirs}))

    def _blamed(self, overlap: Overlap, verdict: PairVerdict) -> PairVerdict:
        """Without the conflicts that are the base's, or those of the branch under a worktree."""
        if verdict.result != "conflict":
            return verdict
        sides, paths = self._sides(overlap), set(verdict.conflicts)
        if any(side.result == "conflict" for side in sides):
            renaming = (s for s in sides if any(s.changes.get(path) == DELETED for path in overlap.shared))
            paths &= {*overlap.shared, *(path for side in renaming for path in side.added)}
        elif not paths:
            return verdict
        between_them, others = set(paths), [self._base, *self._tips(overlap)]
        for place, side, changed in zip((overlap.first, overlap.second), sides, overlap.changed, strict=True):
            item = self._items[place]
            if item.only_uncommitted and item.commit in self._landings and not overlap.entangled:
                paths -= side.changes.keys() - changed - set(side.added)
                committed = paths & self._landings[item.commit].changes.keys()
                spans = ((path, verdict.conflicts[path].get(item.tip)) for path in committed)
                paths -= {
                    p
                    for p, lines in spans
                    if lines and not line_ranges.edits(self._repo, item.commit, item.tip, p, lines, others)
                }
        own = {path: verdict.conflicts[path] for path in sorted(paths)}
        inherited = {path: verdict.conflicts[path] for path in sorted(between_them - paths)}
        return PairVerdict("conflict" if own else "clean", own, inherited=inherited)
