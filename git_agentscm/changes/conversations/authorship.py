"""Which lines a turn wrote, and whether a later line is one of them."""

import os
import re
import zlib
from itertools import pairwise
from typing import NamedTuple

from git_agentscm.git import diffs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.repository import Repository

_FILES, _LINES, _MOVES = 200, 10_000, 100
# As HEAD's reflog calls a move that records edits. Any other, such as a merge, brings others' lines.
_RECORDING = r"commit( \((amend|initial)\))?:|agentscm: (refresh|absorb) "


class LineOfFile(NamedTuple):
    """`place` counts the `lines` before it."""

    path: str
    lines: list[str]
    place: int

    @property
    def text(self) -> str:
        return self.lines[self.place]


def checksum(path: str, line: str) -> int:
    return zlib.crc32(os.fsencode(f"{path}\0{line.strip()}"))


def written(repo: Repository, head: str | None, before: str, now: Snapshot) -> list[int]:
    """The checksums of the lines that were added to the tree `before` here, since HEAD was at `head`."""
    spans = [] if worktree.gits_own_operation(repo) else [(now.head or before, now.tree)]
    if now.head and now.head != head:
        moves = repo.rows("log", "--walk-reflogs", "--no-show-signature", f"-{_MOVES}", "--format=%H %gs")
        for (new, _, why), (old, _, _) in pairwise(row.partition(" ") for row in [*moves, before]):
            if new == head:
                break
            if re.match(_RECORDING, why):
                spans.append((old, new))
    own = {line for span in spans for line in _checksums(repo, *span)}
    return sorted(own and own & _checksums(repo, before, now.tree))[:_LINES]


def _checksums(repo: Repository, old: str, new: str) -> set[int]:
    files = diffs.following_renames(repo, old, new)
    names = [((was or now)[0], now[0]) for was, now in files if now and len(files) <= _FILES]
    return {checksum(now, line) for was, now in names for line in added(repo, old, new, now, was).values()}


def added(repo: Repository, old: str, new: str, path: str, old_path: str | None = None) -> dict[int, str]:
    """By their places in `new`."""
    lines = diffs.text_lines(repo, new, path)
    sources = _sources(diffs.text_lines(repo, old, old_path or path), lines)
    return {place: lines[place] for place, source in enumerate(sources) if source is None}


def adds(repo: Repository, old: str, new: str, line: LineOfFile) -> bool:
    """Whether this very line is one that `new` has and `old` lacks. An equal one elsewhere is not."""
    place = _sources(diffs.text_lines(repo, new, line.path), line.lines)[line.place]
    return place in added(repo, old, new, line.path)


def _sources(old: list[str], new: list[str]) -> list[int | None]:
    """For each line of `new`, its place in `old` by git's diff. None for one that was added."""
    found: list[int | None] = []
    done = 0
    for hunk in diffs.hunks(*(os.fsencode("".join(f"{line}\n" for line in each)) for each in (old, new))):
        found += [*range(done, hunk.start), *[None] * hunk.added]
        done = hunk.start + hunk.removed
    return [*found, *range(done, len(old))]
