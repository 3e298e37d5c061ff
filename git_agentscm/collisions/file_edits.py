"""What can be told of a pair from each side's own diff, so that it needs one merge less, or none."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

from git_agentscm.collisions.base_merge import DELETED, BaseMerge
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
        wanted = {(tip, path) for pair in pairs for path in self._shared(pair) for tip in pair}
        blobs = {(tip, path): tuple(landings[tip].edited.get(path, ())) for tip, path in wanted}
        stale = {(tip, path): tuple(landings[tip].stale.get(path, ())[:2]) for tip, path in wanted}
        hunks = diffs.of_blobs(repo, list({*blobs.values(), *stale.values()} - {()}))
        self._moved = {
            key for key, own in stale.items() if own and not _alike(hunks[own], hunks.get(blobs[key]))
        }
        paths = sorted({path for _, path in wanted})
        special = repo.shared(Attributes).with_own_merge(commits.tree_of(repo, base), paths)
        is_usual = are_settings_usual(repo)
        self._lines = {
            key: _touched(text)
            for key, pair in blobs.items()
            if is_usual and key[1] not in special and (text := hunks.get(pair))
        }
        tips = {tip for tip, _ in wanted}
        self._claims = {tip: {*landings[tip].added, *landings[tip].emptied} for tip in tips}
        self._entered = {
            tip: {each for path in landings[tip].added for each in folders(path)} for tip in tips
        }

    def is_near_the_base(self, pair: Pair) -> bool:
        """Whether the base has changed a file of both in such a way that it may matter how they land."""
        for tip, other in permutations(pair):
            stale, changes = self._landings[tip].stale, self._landings[other].changes
            for path in stale.keys() & changes.keys():
                if not stale[path] or changes[path] == DELETED or (tip, path) in self._moved:
                    return True
        return False

    def are_apart(self, pair: Pair) -> bool:
        """Whether their landed trees are sure to merge cleanly, if the base is all that they share."""
        first, second = pair
        if not (shared := self._shared(pair)):
            return False
        for path in shared:
            ours, theirs = self._lines.get((first, path)), self._lines.get((second, path))
            if ours is None or theirs is None or ours & theirs:
                return False
        return all(self._claims[tip].isdisjoint(self._entered[other]) for tip, other in permutations(pair))

    def _shared(self, pair: Pair) -> set[str]:
        return self._landings[pair[0]].changes.keys() & self._landings[pair[1]].changes.keys()


def _alike(own: bytes | None, landed: bytes | None) -> bool:
    """Apart from their line numbers."""
    if own is None or landed is None:
        return False
    return re.sub(rb"(?m)^@@.*", b"", own) == re.sub(rb"(?m)^@@.*", b"", landed)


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
