"""What a side did to a list of lines or words, and where the edits of two sides meet."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from git_agentscm.git import diffs
from git_agentscm.git.merging.hunks import ConflictHunk

NAME = re.compile(rb"[\w\x80-\xff]+")
# A number stays whole with its dots, or two rival versions would merge digit by digit.
_WORD = re.compile(rb"v?\d[\w.+-]*\w|[\w\x80-\xff]+|\r?\n|[ \t]+|[-+*/<>=!&|^~%]+|.")
# From this similarity on, a new line is taken for a changed old one.
_ALIKE = 0.5
# Beyond this many pairs of an old and a new line, they are not compared each with each.
_MOST_PAIRS = 4000


class Edit(NamedTuple):
    """`new` takes the place of the base's items from `start` up to `end`."""

    start: int
    end: int
    new: list[bytes]

    @property
    def inserts(self) -> bool:
        return self.start == self.end


@dataclass
class Cluster:
    """Edits that overlap, and the part of the base that they cover."""

    start: int
    end: int
    ours: list[Edit]
    theirs: list[Edit]

    def versions(self, base: Sequence[bytes]) -> ConflictHunk:
        sides = (list[Edit](), self.ours, self.theirs)
        return ConflictHunk(*(applied(base, edits, self.start, self.end) for edits in sides))


def between(old: Sequence[bytes], new: Sequence[bytes]) -> list[Edit]:
    numbers: dict[bytes, int] = {}

    def as_lines(items: Sequence[bytes]) -> bytes:
        return b"".join(b"%d\n" % numbers.setdefault(item, len(numbers)) for item in items)

    return of_hunks(diffs.hunks(as_lines(old), as_lines(new), patience=True), new)


def of_hunks(hunks: Iterable[diffs.Hunk], new: Sequence[bytes]) -> list[Edit]:
    found, shift = [], 0
    for start, removed, added in hunks:
        found.append(Edit(start, start + removed, list(new[start + shift : start + shift + added])))
        shift += added - removed
    return found


def refined(base: Sequence[bytes], edits: Iterable[Edit]) -> list[Edit]:
    """With each line that was only changed as an edit of its own, apart from what was added or removed."""
    return [part for edit in edits for part in _parts(base, edit)]


def _parts(base: Sequence[bytes], edit: Edit) -> list[Edit]:
    """Splits at the two lines that are most alike, and then again on either side of those."""
    start, end, new = edit
    if edit.inserts and not new:
        return []
    if not 1 < (end - start) * len(new) <= _MOST_PAIRS:
        return [edit]
    pairs = [(old, now) for old in range(start, end) for now in range(len(new))]
    old, now = max(pairs, key=lambda pair: _likeness(base[pair[0]], new[pair[1]]))
    if _likeness(base[old], new[now]) < _ALIKE:
        return [edit]
    above, below = Edit(start, old, new[:now]), Edit(old + 1, end, new[now + 1 :])
    return [*_parts(base, above), Edit(old, old + 1, [new[now]]), *_parts(base, below)]


@functools.lru_cache(maxsize=_MOST_PAIRS)
def _likeness(one: bytes, other: bytes) -> float:
    first, second = names(one), names(other)
    total = sum(map(len, first)) + sum(map(len, second))
    return 2 * sum(map(len, first & second)) / total if total else 0.0


def applied(base: Sequence[bytes], edits: Iterable[Edit], start: int, end: int) -> list[bytes]:
    result: list[bytes] = []
    for edit in edits:
        result += [*base[start : edit.start], *edit.new]
        start = edit.end
    return [*result, *base[start:end]]


def clusters(ours: Sequence[Edit], theirs: Sequence[Edit]) -> list[Cluster]:
    """Edits that only touch are in clusters of their own, except for two insertions at one place."""
    found: list[Cluster] = []
    tagged = [*((edit, True) for edit in ours), *((edit, False) for edit in theirs)]
    for edit, is_ours in sorted(tagged, key=lambda each: (each[0].start, each[0].end)):
        last = found[-1] if found else None
        if not last or not (edit.start < last.end or (edit.inserts and last.start == edit.start)):
            found.append(last := Cluster(edit.start, edit.end, [], []))
        last.end = max(last.end, edit.end)
        (last.ours if is_ours else last.theirs).append(edit)
    return found


def words(lines: Iterable[bytes]) -> list[bytes]:
    """With the white space between them, so that they join to the same text."""
    return _WORD.findall(b"".join(lines))


@functools.lru_cache(maxsize=256)
def names(text: bytes) -> frozenset[bytes]:
    """Its words, without punctuation and white space."""
    return frozenset(NAME.findall(text))


def has_words(line: bytes) -> bool:
    return bool(NAME.search(line))


def similarity(one: Iterable[bytes], other: Iterable[bytes]) -> float:
    """From 0 to 1: the share of their letters that is in words which both have."""
    return _likeness(b"".join(one), b"".join(other))
