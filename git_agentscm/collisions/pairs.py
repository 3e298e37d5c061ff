"""Whether, once one of two items has landed, the other still does.

The two landed trees are merged, which leaves the base's own changes out of it, and is several times quicker
than landing one and merging the other. It is the same merge unless the base has come near an item's lines or
moved its files. Then, and for every conflict, the real merge is made too, in both orders.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Literal, NamedTuple

from git_agentscm.collisions import line_ranges
from git_agentscm.collisions.base_merge import DELETED, BaseMerge, BaseMerger, has_submodule
from git_agentscm.collisions.cache import Cache
from git_agentscm.collisions.items import Item
from git_agentscm.collisions.line_ranges import Places
from git_agentscm.collisions.overlap import Overlap
from git_agentscm.git import diffs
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


def _changes_attributes(landing: BaseMerge) -> bool:
    """Then it matters which of two lands first."""
    return any(path.endswith(attributes.NAME) for path in landing.changes)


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

    def verdicts(
        self, overlaps: Sequence[Overlap], base_merger: BaseMerger, deadline: float
    ) -> list[PairVerdict]:
        pairs = {self._key(overlap): overlap for overlap in overlaps}
        found = {key: PairVerdict(*known) for key in pairs if (known := self._cache.get(key))}
        new = {key: overlap for key, overlap in pairs.items() if key not in found}
        base_merger.land([tip for overlap in new.values() for tip in self._tips(overlap)])
        landed = base_merger.landed
        found |= {
            key: PairVerdict("unknown", {})
            for key, o in new.items()
            if not set(self._tips(o)) <= landed.keys()
        }
        todo = {key: self._tips(overlap) for key, overlap in new.items() if key not in found}

        doubted = self._in_doubt({key: new[key] for key in todo if self._has_real_merge(new[key])})
        real, quick = sorted(doubted), [key for key in todo if key not in doubted]
        merges = batch.merge_all(
            self._repo, [(landed[todo[k][0]], landed[todo[k][1]]) for k in quick], deadline
        )
        for key, merge in zip(quick, merges, strict=True):
            if isinstance(merge, Merge) and not merge.clean and self._has_real_merge(new[key]):
                real.append(key)
            else:
                found[key] = self._verdict(merge, *todo[key])
        for order in (1, -1):
            ordered = [todo[key][::order] for key in real]
            merges = batch.merge_all(self._repo, [(landed[a], b) for a, b in ordered], deadline)
            found |= {
                key: self._verdict(m, *tips) for key, m, tips in zip(real, merges, ordered, strict=True)
            }
            real = [key for key in real if found[key].result == "clean"]

        for key in todo:
            first, second = self._sides(new[key])
            if found[key].result != "unknown" and not has_submodule(
                first, first.changes.keys() & second.changes
            ):
                self._cache.put(
                    key, found[key], {*found[key].conflicts, *(first.changes.keys() & second.changes)}
                )
        return [self._blamed(overlap, found[self._key(overlap)]) for overlap in overlaps]

    def _tips(self, overlap: Overlap) -> list[str]:
        return sorted(self._items[place].tip for place in (overlap.first, overlap.second))

    def _key(self, overlap: Overlap) -> str:
        return " ".join(self._tips(overlap))

    def _sides(self, overlap: Overlap) -> list[BaseMerge]:
        return [self._landings[self._items[place].tip] for place in (overlap.first, overlap.second)]

    def _has_real_merge(self, overlap: Overlap) -> bool:
        """Whether both land, and the real merge is not the very merge of the landed trees."""
        sides = self._sides(overlap)
        return all(side.result == "clean" for side in sides) and any(
            side.fork != self._base or _changes_attributes(side) for side in sides
        )

    def _in_doubt(self, pairs: dict[str, Overlap]) -> set[str]:
        """Those for which the merge of the landed trees may differ from the real one."""
        doubted = {key for key, overlap in pairs.items() if overlap.entangled}
        doubted |= {key for key, each in pairs.items() if any(map(_changes_attributes, self._sides(each)))}
        edits: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for key, overlap in pairs.items():
            for side, other in permutations(self._sides(overlap)):
                for path in side.stale.keys() & other.changes.keys():
                    if side.stale[path] and other.changes[path] != DELETED:
                        edits[tuple(side.stale[path])].append(key)
                    else:
                        doubted.add(key)
        hunks = diffs.bare_hunks(self._repo, [pair for four in edits for pair in (four[:2], four[2:])])
        for keys, own, landed in zip(edits.values(), hunks[::2], hunks[1::2], strict=True):
            doubted.update(keys if own != landed else ())
        return doubted

    def _verdict(self, merge: Outcome, ours: str, theirs: str) -> PairVerdict:
        if not isinstance(merge, Merge):
            return PairVerdict("unknown", {}, merge or "")
        return (
            _CLEAN
            if merge.clean
            else PairVerdict("conflict", line_ranges.of(self._repo, merge, {OURS: ours, THEIRS: theirs}))
        )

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
        between_them = set(paths)
        for place, side, changed in zip((overlap.first, overlap.second), sides, overlap.changed, strict=True):
            item = self._items[place]
            if item.only_uncommitted and item.commit in self._landings and not overlap.entangled:
                paths -= side.changes.keys() - changed - set(side.added)
                committed = paths & self._landings[item.commit].changes.keys()
                spans = ((path, verdict.conflicts[path].get(item.tip)) for path in committed)
                paths -= {
                    p
                    for p, lines in spans
                    if lines and not line_ranges.edits(self._repo, item.commit, item.tip, p, lines)
                }
        own = {path: verdict.conflicts[path] for path in sorted(paths)}
        inherited = {path: verdict.conflicts[path] for path in sorted(between_them - paths)}
        return PairVerdict("conflict" if own else "clean", own, inherited=inherited)
