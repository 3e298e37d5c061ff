"""Pairs that need no merge, since they only edit different lines of their files."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

from git_agentscm.collisions.base_merge import BaseMerge
from git_agentscm.git import commits, diffs
from git_agentscm.git.checkout.paths import folders
from git_agentscm.git.merging.attributes import Attributes, are_settings_usual
from git_agentscm.git.repository import Repository

# Two tips.
Pair = Sequence[str]


class FileEdits:
    def __init__(
        self, repo: Repository, base: str, landings: Mapping[str, BaseMerge], pairs: Iterable[Pair]
    ) -> None:
        """The tips have been landed by this command, so the blobs of that are there."""
        self._landings = landings
        wanted = {(*two, path) for pair in pairs for path in self._shared(pair) for two in permutations(pair)}
        paths = sorted({path for _, _, path in wanted})
        special = repo.shared(Attributes).with_own_merge(commits.tree_of(repo, base), paths)
        is_usual = are_settings_usual(repo)
        self._sides = {key: self._sides_of(*key) for key in wanted if is_usual and key[2] not in special}
        hunks = diffs.of_blobs(repo, list({side for sides in self._sides.values() for side in sides}))
        self._lines = {side: _touched(text) for side, text in hunks.items() if text}
        tips = {tip for tip, _, _ in wanted}
        self._claims = {tip: {*landings[tip].added, *landings[tip].emptied} for tip in tips}
        self._entered = {
            tip: {each for path in landings[tip].added for each in folders(path)} for tip in tips
        }

    def _sides_of(self, first: str, second: str, path: str) -> list[Sequence[str]]:
        """The two pairs of blobs that git compares to merge `second`, once `first` has landed."""
        landed, later = self._landings[first].edited.get(path), self._landings[second]
        own = later.stale.get(path, later.edited.get(path))
        return [(own[0], landed[1]), (own[0], own[1])] if landed and own else []

    def are_apart(self, pair: Pair) -> bool:
        """Whether they are sure to land in either order, if the base is all that they share."""
        if not (shared := self._shared(pair)):
            return False
        for path in shared:
            for first, second in permutations(pair):
                lines = [self._lines.get(side) for side in self._sides.get((first, second, path), ())]
                if not lines or lines[0] is None or lines[1] is None or lines[0] & lines[1]:
                    return False
        return all(self._claims[tip].isdisjoint(self._entered[other]) for tip, other in permutations(pair))

    def _shared(self, pair: Pair) -> set[str]:
        return self._landings[pair[0]].changes.keys() & self._landings[pair[1]].changes.keys()


def _touched(hunks: bytes) -> int:
    """A bit for each gap between the old lines that a change begins at, ends at or spans.

    Git finds a conflict only between changes that have such a gap in common.
    """
    mask = gap = 0
    for row in hunks.split(b"\n"):
        if row.startswith(b"@@ -"):
            gap = max(int(row.split()[1][1:].partition(b",")[0]) - 1, 0)
        elif row.startswith(b"+"):
            mask |= 1 << gap
        elif row.startswith(b"-"):
            mask, gap = mask | 3 << gap, gap + 1
        elif row.startswith(b" "):
            gap += 1
    return mask
