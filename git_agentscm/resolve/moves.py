"""A change of lines that the other side has moved, within the file or to another."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.merging.hunks import ConflictedText, ConflictHunk, Lines, lines_of
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import edits, spacing
from git_agentscm.resolve.edits import Edit
from git_agentscm.resolve.rules import Answer, Transplant
from git_agentscm.resolve.syntax import Syntax

# How many lines before and after a change are looked for, the most first.
_CONTEXTS = ((3, 3), (2, 2), (1, 1), (3, 0), (0, 3), (2, 0), (0, 2), (1, 0), (0, 1), (0, 0))
# Lines with fewer characters than this could be anywhere.
_TELLING = 30
# A side that is more like the base than this still has the lines.
_STILL_THERE = 0.5
_MOST_FILES = 50


def taken_away(hunk: ConflictHunk) -> Answer | None:
    """The side that has least left of the lines stands, if the other side's edits can follow them."""
    kept, changed = sorted([hunk.ours, hunk.theirs], key=lambda side: edits.similarity(hunk.base, side))
    if edits.similarity(hunk.base, kept) > _STILL_THERE:
        return None
    return Answer(kept, frozenset(["moved"]), transplants(hunk.base, changed))


def transplants(base: Lines, changed: Lines) -> tuple[Transplant, ...]:
    return tuple(
        Transplant(base[: edit.start][-3:], base[edit.start : edit.end], edit.new, base[edit.end :][:3])
        for edit in edits.between(base, changed)
    )


def left_behind(text: ConflictedText, hunk: ConflictHunk, ours: list[Edit], theirs: list[Edit]) -> bool:
    """Whether one side added lines beside a line that the other has moved elsewhere in the file."""

    def uses(line: bytes, lines: Lines) -> int:
        longest = max(edits.names(line), key=len)
        return sum(longest in each and edits.names(each) == edits.names(line) for each in lines)

    for mover, other, here, whole in (
        (ours, theirs, hunk.ours, text.ours),
        (theirs, ours, hunk.theirs, text.theirs),
    ):
        removed = {number for edit in mover for number in range(edit.start, edit.end)}
        beside = {number for edit in other if edit.inserts for number in (edit.start - 1, edit.start)}
        telling = [hunk.base[n] for n in beside & removed if len(edits.names(hunk.base[n])) > 1]
        if any(not uses(line, here) and uses(line, whole) >= uses(line, text.base) for line in telling):
            return True
    return False


class Relocated(NamedTuple):
    """The conflicted file, and the other files that have taken a change."""

    lines: Lines
    others: dict[str, Lines]


class Mover:
    """Finds moved lines in the merged `tree`. Lines that `base` has in the same file have not moved there."""

    def __init__(self, repo: Repository, tree: str, base: str | None, off_limits: Collection[str]) -> None:
        self._repo, self._tree, self._base, self._off_limits = repo, tree, base, off_limits
        # What earlier suggestions have made of other files.
        self.changed: dict[str, Lines] = {}

    def follow(self, path: str, base: Lines, lines: Lines, changes: Sequence[Transplant]) -> Relocated | None:
        """None unless each change has exactly one place. `base` and `lines` are the file before and after."""
        found, others = Relocated(lines, {}), None
        for change in changes:
            for narrowed in _narrowing(change):
                places = _places(found.lines, narrowed)
                if places and len(places) >= len(_places(base, narrowed)):
                    hits = [(path, found.lines, place) for place in places]
                    break
                others = self._candidates(path, changes) if others is None else others
                if hits := list(self._hits(others | found.others, narrowed)):
                    break
            else:
                return None
            target, old, place = hits[0]
            if hits[1:] or (target != path and target in self._off_limits):
                return None
            new = _applied(narrowed, old, place)
            if target == path:
                found = found._replace(lines=new)
            elif Syntax(target, old, old).allows(new):
                found.others[target] = new
            else:
                return None
        return found

    def _hits(self, files: dict[str, Lines], change: Transplant) -> Iterator[tuple[str, Lines, int]]:
        for path, lines in files.items():
            places = _places(lines, change)
            if places and not (self._base and _places(self._read(self._base, path), change)):
                yield from ((path, lines, place) for place in places)

    def _candidates(self, path: str, changes: Sequence[Transplant]) -> dict[str, Lines]:
        """Files of the same kind that have one of the longest lines around a change."""
        parts = (part for change in changes for part in (change.before, change.removed, change.after))
        longest = {max(map(bytes.strip, part), key=len) for part in parts if part}
        wanted = b"".join(line + b"\n" for line in longest if 2 * len(line) >= _TELLING)
        kind = f":(top)*{PurePosixPath(path).suffix or PurePosixPath(path).name}"
        if not wanted:
            return {}
        search = ("--no-literal-pathspecs", "grep", "--no-color", "--no-recurse-submodules", "-FIlz", "-f-")
        env = {"GIT_NO_LAZY_FETCH": "1"}
        said = self._repo.text(*search, self._tree, "--", kind, stdin=wanted, env=env, ok=(0, 1, 128))
        found = [name.partition(":")[2] for name in said.split("\0")[:-1]]
        if len(found) > _MOST_FILES:
            return {}
        others = (each for each in found if each != path)
        return {each: self.changed.get(each) or self._read(self._tree, each) for each in others}

    def _read(self, tree: str, path: str) -> Lines:
        entry = trees.entry_at(self._repo, tree, path)
        return lines_of(self._repo.objects.read(entry.oid)) if entry and entry.mode.startswith("100") else []


def _narrowing(change: Transplant) -> Iterator[Transplant]:
    """With less and less of the lines around it, while those still tell its place."""
    for above, below in _CONTEXTS:
        narrowed = change._replace(before=change.before[-above:] if above else [], after=change.after[:below])
        if sum(len(line.strip()) for line in narrowed.old) >= _TELLING:
            yield narrowed


def _places(lines: Lines, change: Transplant) -> list[int]:
    """Where `lines` has the change's old lines, however they are indented."""
    have, want = list(map(bytes.strip, lines)), list(map(bytes.strip, change.old))
    return [n for n, line in enumerate(have) if line == want[0] and have[n : n + len(want)] == want]


def _applied(change: Transplant, lines: Lines, place: int) -> Lines:
    start = place + len(change.before)
    added = spacing.like(change.old, lines[place : place + len(change.old)], change.added)
    if end := spacing.line_end(b"".join(lines)):
        added = [line.rstrip(b"\r\n") + end for line in added]
    return lines[:start] + added + lines[start + len(change.removed) :]
