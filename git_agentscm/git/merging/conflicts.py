"""Where in a file a conflict lies, and what the file is when one side wins."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from git_agentscm.git import diffs, trees
from git_agentscm.git.merging.hunks import MARKER, lines_of
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge, Stages
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

_BLOCK = 1 << 20


class MergedText(NamedTuple):
    clean: bool
    content: bytes


class Side:
    """The merged file with every conflict decided for this side, and the lines where they were."""

    def __init__(self, mode: str, staged: bytes, parts: Sequence[bytes]) -> None:
        """`staged` is what it brought to the merge. Every second of `parts` is its version of a conflict."""
        self.mode, self.staged, self.text = mode, staged, b"".join(parts)
        counts = list(map(_length, parts))
        # How many lines come before each conflict, and how many it has.
        self._spans = list(zip(list(accumulate(counts))[::2], counts[1::2], strict=False))
        self._length = sum(counts)

    @cached_property
    def lines(self) -> list[bytes]:
        return lines_of(self.text)

    def ranges(self, margin: int = 0) -> list[tuple[int, int]]:
        """Inclusive, and counted from 1."""
        return _inclusive(self._spans, self._length, margin)

    def ranges_in(self, own: bytes) -> list[tuple[int, int]]:
        """The same in this side's own file, which lacks the lines that the other side changed cleanly."""
        if own == self.text:
            return self.ranges()
        edits = _edits(self.text, own)
        spans = [
            (start + sum(e.added - e.removed for e in edits if e.start + e.removed <= start), size)
            for start, size in self._spans
        ]
        return _inclusive(spans, _length(own), 0)

    def with_only_resolutions(self, resolved: list[bytes], other: "Side") -> list[bytes]:
        """The resolved file, without the changes that go beyond settling its conflicts with `other`."""
        lines, done, shift = list[bytes](), 0, 0
        for start, removed, added in diffs.hunks(self.text, b"".join(resolved)):
            new = resolved[start + shift : start + shift + added]
            lines += self.lines[done:start] + self._resolution_in(start, start + removed, new, other)
            done, shift = start + removed, shift + added - removed
        return lines + self.lines[done:]

    def _resolution_in(self, start: int, end: int, new: list[bytes], other: "Side") -> list[bytes]:
        """An edit of a conflict is a resolution, unless it adds lines with words that neither side has, or
        takes lines away beside the conflict. Then only the lines that are made of the sides' words are.
        """
        touched = [n for n, (first, size) in enumerate(self._spans) if start <= first + size and first <= end]
        if not touched:
            return self.lines[start:end]
        rivals = {line for side in (self, other) for number in touched for line in side._conflict(number)}
        known = _words(rivals)
        inside = {n for first, size in self._spans for n in range(first, first + size)}
        first = self._spans[touched[0]][0]
        above = self.lines[start:first]
        below = [self.lines[n] for n in range(max(start, first), end) if n not in inside]
        only_settles = len(new) <= end - start or _words(new) <= known
        if only_settles and not _words(above + below):
            return new

        def is_the_sides(line: bytes) -> bool:
            return line in rivals or (bool(_words([line])) and _words([line]) <= known)

        return above + list(filter(is_the_sides, new)) + below

    def _conflict(self, number: int) -> list[bytes]:
        first, size = self._spans[number]
        return self.lines[first : first + size]

    def write(self, repo: Repository) -> Entry:
        return Entry(self.mode, repo.objects.write("blob", self.text))


def _length(text: bytes) -> int:
    return text.count(b"\n") + (text[-1:] not in (b"", b"\n"))


def _edits(old: bytes, new: bytes) -> list[diffs.Hunk]:
    """Of a large file, the beginning and end that lie over a block away from every change are not diffed."""
    head, tail, room = 0, 0, min(len(old), len(new)) - 3 * _BLOCK
    while head < room and new.startswith(old[head : head + 2 * _BLOCK], head):
        head += _BLOCK
    while head + tail < room and new.endswith(old[-tail - 2 * _BLOCK : len(old) - tail], 0, len(new) - tail):
        tail += _BLOCK
    above = old.count(b"\n", 0, head)
    found = diffs.hunks(old[head : len(old) - tail], new[head : len(new) - tail])
    return [hunk._replace(start=above + hunk.start) for hunk in found]


def _words(lines: Iterable[bytes]) -> set[bytes]:
    return {word for line in lines for word in re.findall(rb"[\w\x80-\xff]+", line)}


def _inclusive(spans: list[tuple[int, int]], length: int, margin: int) -> list[tuple[int, int]]:
    # Lines that a side deleted are found between their neighbours.
    ends = ((start + 1, start + size) if size else (start, start + 1) for start, size in spans)
    clipped = ((max(first - margin, 1), min(last + margin, length)) for first, last in ends)
    return [(first, last) for first, last in clipped if first <= last]


def sides(repo: Repository, stages: Stages, marked: Entry | None = None) -> dict[int, Side] | None:
    """OURS and THEIRS of a conflict between two text files. None for any other kind of conflict.

    `marked` is the file as the merge left it. If its markers are plain and unmistakable, they spare a
    process.
    """
    if not (texts := _texts(repo, stages)):
        return None
    if marked and marked.mode.startswith("100") and not any(map(_has_markers, texts.values())):
        merged = repo.objects.read(marked.oid)
        if _has_markers(merged) and b"\n|||||||" not in merged:
            return _split(merged, stages, texts, 7)
    done = _merge_file(
        repo, texts, "-c", "merge.conflictStyle=merge", "merge-file", f"--marker-size={MARKER}"
    )
    return _split(done.content, stages, texts, MARKER) if done else None


def merged_text(repo: Repository, stages: Stages, labels: Sequence[str]) -> MergedText | None:
    """The merge of two text files, whatever the attributes say. `labels` name OURS, BASE and THEIRS."""
    texts = _texts(repo, stages)
    return _merge_file(repo, texts, "merge-file", *(f"-L{label}" for label in labels)) if texts else None


def _texts(repo: Repository, stages: Stages) -> dict[int, bytes]:
    if not {OURS, THEIRS} <= stages.keys() or not all(e.mode.startswith("100") for e in stages.values()):
        return {}
    return {s: repo.objects.read(stages[s].oid) if s in stages else b"" for s in (OURS, BASE, THEIRS)}


def _merge_file(repo: Repository, texts: dict[int, bytes], *command: str) -> MergedText | None:
    for stage, text in texts.items():
        (repo.scratch / f"stage{stage}").unlink(missing_ok=True)
        (repo.scratch / f"stage{stage}").write_bytes(text)
    done = repo.attempt(*command, "--stdout", *(str(repo.scratch / f"stage{stage}") for stage in texts))
    # The status is the number of conflicts; anything else means a binary file.
    return MergedText(not done.returncode, done.stdout) if 0 <= done.returncode <= 127 else None


def _has_markers(text: bytes) -> bool:
    # One byte is found many times faster than several.
    marks = (sign * 7 for sign in (b"<", b"=", b">") if sign in text)
    return any(text.startswith(mark) or b"\n" + mark in text for mark in marks)


def _split(merged: bytes, stages: Stages, texts: dict[int, bytes], size: int) -> dict[int, Side]:
    # A pattern that begins with `^` would be tried at every byte.
    before, *conflicts = re.split(rb"<(?<![^\n]<)<{%d}.*\n" % (size - 1), merged)
    parts = {OURS: [before], THEIRS: [before]}
    for conflict in conflicts:
        *hunks, after = re.split(rb"(?m)^(?:={%d}|>{%d}).*\n?" % (size, size), conflict, maxsplit=2)
        for side, hunk in zip(parts.values(), hunks, strict=False):
            side += [hunk, after]
    return {stage: Side(stages[stage].mode, texts[stage], parts[stage]) for stage in parts}


def forced(repo: Repository, merge: Merge, otherwise: str | None = None) -> str:
    """The merged tree with each conflict of lines decided for the patch.

    Any other conflict gets what the tree `otherwise` has at that path. Without one it gets the patch's
    file, unless the file was deleted under it.
    """
    edits: dict[str, trees.Entry | None] = {}
    for path, stages in merge.conflicts.items():
        if split := sides(repo, stages, trees.entry_at(repo, merge.tree, path)):
            edits[path] = split[THEIRS].write(repo)
        elif otherwise:
            edits[path] = trees.entry_at(repo, otherwise, path)
        else:
            edits[path] = stages.get(THEIRS) if OURS in stages or len(stages) == 1 else None
    return trees.edit(repo, merge.tree, edits) if edits else merge.tree
