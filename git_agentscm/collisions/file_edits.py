"""Pairs that need no merge, since they only edit different lines of their files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import permutations

from git_agentscm.collisions.base_merge import BaseMerge
from git_agentscm.git import commits, diffs
from git_agentscm.git.checkout.paths import folders
from git_agentscm.git.merging.attributes import Attributes, are_settings_usual
from git_agentscm.git.process import Coprocess
from git_agentscm.git.repository import Repository

# Two tips.
Pair = Sequence[str]
_LARGE, _BLOCK = 4 << 20, 1 << 20


class FileEdits:
    def __init__(
        self, repo: Repository, base: str, landings: Mapping[str, BaseMerge], pairs: Sequence[Pair]
    ) -> None:
        """The tips have been landed by this command, so the blobs of that are there."""
        self._landings = landings
        sharers = Counter(path for pair in pairs for path in self._shared(pair))
        special = repo.shared(Attributes).with_own_merge(commits.tree_of(repo, base), sorted(sharers))
        self._sides: dict[tuple[str, str, str], list[Sequence[str]]] = {}
        for pair in pairs if are_settings_usual(repo) else ():
            shared = self._shared(pair)
            sides = {(a, b, p): self._sides_of(a, b, p) for p in shared for a, b in permutations(pair)}
            alone = (_better_merged(repo, sides[pair[0], pair[1], p]) for p in shared if sharers[p] == 1)
            if all(sides.values()) and special.isdisjoint(shared) and not any(alone):
                self._sides |= sides
        # The versions of a file are stored as deltas of each other, so one process is to read them all.
        by_path = sorted(self._sides, key=lambda key: key[2])
        hunks = diffs.of_blobs(repo, list(dict.fromkeys(s for key in by_path for s in self._sides[key])))
        self._lines = {side: _touched(text) for side, text in hunks.items() if text}
        tips = {tip for pair in pairs for tip in pair}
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


def _better_merged(repo: Repository, sides: Sequence[Sequence[str]]) -> bool:
    """A large file's diffs cost as much as the merge, which changes that begin together often need anyway."""
    blobs = [sides[0][0], *(new for _, new in sides)]
    if (size := min(info.size if (info := repo.objects.info(oid)) else 0 for oid in blobs)) <= _LARGE:
        return False
    with ExitStack() as stack:
        readers = [stack.enter_context(closing(Coprocess(repo, "cat-file", "blob", oid))) for oid in blobs]
        blocks = ([reader.read(_BLOCK) for reader in readers] for _ in range(size // _BLOCK))
        return next((old not in new for old, *new in blocks if new != [old, old]), True)


def _touched(hunks: bytes) -> int:
    """A bit for each gap between the old lines that a change begins at, ends at or spans.

    Git finds a conflict only between changes that have such a gap in common.
    """
    gaps, gap = list[int](), 0
    for row in hunks.split(b"\n"):
        if (sign := row[:1]) == b"@":
            gap = max(int(row.split()[1][1:].partition(b",")[0]) - 1, 0)
        elif sign == b"+":
            gaps.append(gap)
        elif sign == b"-":
            gaps += [gap, gap + 1]
            gap += 1
        elif sign == b" ":
            gap += 1
    bits = bytearray(max(gaps, default=0) // 8 + 1)
    for gap in gaps:
        bits[gap >> 3] |= 1 << (gap & 7)
    return int.from_bytes(bits, "little")
