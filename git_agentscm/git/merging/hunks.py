"""A conflicted text file as git's merge cuts it: the lines that merged, and between them the three versions
of each hunk that did not.
"""

import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merger, Stages
from git_agentscm.git.repository import Repository

# So long that no file's own underline or sample conflict is taken for a marker.
MARKER = 211

Lines = list[bytes]


class ConflictHunk(NamedTuple):
    base: Lines
    ours: Lines
    theirs: Lines


class ConflictedText(NamedTuple):
    """`merged` has one more item than `hunks`: the lines before each hunk, and those after the last."""

    base: Lines
    ours: Lines
    theirs: Lines
    merged: list[Lines]
    hunks: list[ConflictHunk]

    def filled(self, answers: Sequence[Lines]) -> Lines:
        """The file with these lines in the place of its hunks."""
        pairs = zip(self.merged, [*answers, []], strict=True)
        return [line for before, answer in pairs for line in (*before, *answer)]

    def swapped(self) -> "ConflictedText":
        hunks = [ConflictHunk(base, theirs, ours) for base, ours, theirs in self.hunks]
        return ConflictedText(self.base, self.theirs, self.ours, self.merged, hunks)


def lines_of(text: bytes) -> Lines:
    """With their ends. As for git, only a line feed ends one."""
    return list(io.BytesIO(text))


def markers(text: bytes, size: int = 7) -> Counter[bytes]:
    """How many lines of each sign are conflict markers. Only `size` tells `=======` from an underline."""
    runs = re.findall(rb"(?m)^(<+|\|+|=+|>+)(?:\s|$)", text)
    return Counter(run[:1] for run in runs if len(run) == size or (len(run) > 7 and run[:1] != b"="))


def has_new_markers(answer: bytes, base: bytes, ours: bytes, theirs: bytes, size: int = 7) -> bool:
    """Whether it has more than the sides of its conflict have between them."""
    was, first, second = (markers(each, size) for each in (base, ours, theirs))
    return bool(markers(answer, size) - (first | second | first + second - was))


def split(repo: Repository, files: Sequence[Stages]) -> list[ConflictedText]:
    """Each file has OURS and THEIRS, and is text. It is merged by its lines, whatever its attributes say."""
    if not files:
        return []
    nothing = trees.Entry(trees.FILE, repo.objects.write("blob", b""))
    blobs = {stage: [file.get(stage, nothing).oid for file in files] for stage in (BASE, OURS, THEIRS)}
    merged = trees.entries(repo, _merge(repo, blobs))
    return [
        _parse(
            repo.objects.read(merged[str(n)].oid), *(repo.objects.read(each[n]) for each in blobs.values())
        )
        for n in range(len(files))
    ]


def _merge(repo: Repository, blobs: dict[int, list[str]]) -> str:
    """By `merge-tree`, since `merge-file` of older git lines the versions up in another way than a merge."""
    base, ours, theirs = (
        trees.edit(repo, None, {str(n): trees.Entry(trees.FILE, oid) for n, oid in enumerate(blobs[stage])})
        for stage in (BASE, OURS, THEIRS)
    )
    return repo.shared(Merger).merge(base, ours, theirs, place=repo.shared(Attributes).as_text(MARKER)).tree


def _parse(marked: bytes, *versions: bytes) -> ConflictedText:
    parts = list(map(lines_of, re.split(rb"(?m)^(?:<{%d}|\|{%d}|={%d}|>{%d}).*\n" % ((MARKER,) * 4), marked)))
    hunks = list(map(ConflictHunk, parts[2::4], parts[1::4], parts[3::4]))
    whole = list(map(lines_of, versions))
    # Git ends a last line that has no end, so that a marker can follow it.
    if hunks and not parts[-1]:
        for side, version in zip(hunks[-1], whole, strict=True):
            if side and version and not version[-1].endswith(b"\n"):
                side[-1] = version[-1]
    base, ours, theirs = whole
    return ConflictedText(base, ours, theirs, parts[::4], hunks)
