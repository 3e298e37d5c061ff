"""Merging lines that both sides changed, word by word."""

import re
from collections import Counter

from git_agentscm.git.merging.hunks import ConflictHunk, Lines, lines_of
from git_agentscm.resolve import edits
from git_agentscm.resolve.edits import Edit
from git_agentscm.resolve.rules import Answer, Rule, by

# A side that is less like the base has rewritten the lines, and a word that survived is chance.
_RECOGNISABLE = 0.3
# A longer line was written by a program, such as a minifier, which has to write it again.
_LONGEST = 2000
_STAGES = b"dev|a|b|alpha|beta|rc|pre|post|final|stable|snapshot"
_VERSION = re.compile(rb"(?i)(?:v|next-)?(\d+\.\d+(?:\.\d+)?)(?:[.-]?(?:%s)(?:[.-]?\d+)?){0,3}" % _STAGES)
_NEGATION = re.compile(rb"\bnot\b|!=|!(?=[\w(])")
_ITEM = rb"[\w./'\"-]+"


def merge(hunk: ConflictHunk) -> Answer | None:
    if min(edits.similarity(hunk.base, side) for side in (hunk.ours, hunk.theirs)) < _RECOGNISABLE:
        return None
    if _both_negate(hunk) or max(map(len, hunk.base)) > _LONGEST:
        return None
    base, merged = edits.words(hunk.base), list[Edit]()
    rule: Rule = "words"
    for cluster in edits.clusters(*(_edits(base, edits.words(side)) for side in (hunk.ours, hunk.theirs))):
        old, ours, theirs = map(b"".join, cluster.versions(base))
        new: bytes | None
        if ours == theirs or not cluster.theirs:
            new = ours
        elif not cluster.ours:
            new = theirs
        elif new := _newer_version(old, ours, theirs):
            rule = "newer_version"
        elif not old:
            new = _two_items(b"".join(base[: cluster.start]), ours, theirs)
        if new is None:
            return None
        merged.append(Edit(cluster.start, cluster.end, [new]))
    lines = lines_of(b"".join(edits.applied(base, merged, 0, len(base))))
    return None if _doubles(hunk, lines) else by(rule, lines)


def _doubles(hunk: ConflictHunk, lines: Lines) -> bool:
    """Whether what both sides added, at different places, is now there twice."""
    base, ours, theirs, now = (Counter(edits.NAME.findall(b"".join(each))) for each in (*hunk, lines))
    return bool((ours - base) & (theirs - base) & (now - (ours | theirs)))


def _both_negate(hunk: ConflictHunk) -> bool:
    """Each in its own way, so that together they would cancel out."""
    base, ours, theirs = (Counter(_NEGATION.findall(b"".join(lines))) for lines in hunk)
    return base != ours != theirs != base


def _edits(base: list[bytes], side: list[bytes]) -> list[Edit]:
    """A space that survives between two edits is chance, so those are one."""
    found: list[Edit] = []
    for edit in edits.between(base, side):
        gap = base[found[-1].end : edit.start] if found else []
        if gap and not b"".join(gap).strip(b" \t"):
            last = found.pop()
            edit = Edit(last.start, edit.end, [*last.new, *gap, *edit.new])
        found.append(edit)
    return found


def _newer_version(old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None unless all three are versions. `1.5` could be any number, so one must be more than that."""
    found = [match for word in (old, ours, theirs) if (match := _VERSION.fullmatch(word))]
    if len(found) < 3 or all(re.fullmatch(rb"\d+\.\d+", word) for word in (old, ours, theirs)):
        return None
    was, mine, other = ([*map(int, match[1].split(b".")), 0][:3] for match in found)
    if mine == other or was > min(mine, other):
        return None
    return ours if mine > other else theirs


def _two_items(before: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Each added an item to a list within a line. Without commas, they must look like the item before."""

    def both_are(pattern: bytes) -> bool:
        return all(re.fullmatch(pattern % _ITEM, each) for each in (ours, theirs))

    if both_are(rb" %s"):
        items = [*before.split()[-1:], ours.strip(), theirs.strip()]
        alike = len({item[:2] for item in items}) == 1 or len({item[-2:] for item in items}) == 1
    else:
        alike = both_are(rb"(?:, ?%s)+") or both_are(rb"(?:%s, ?)+")
    repeated = edits.names(ours) & edits.names(theirs) - edits.names(before)
    return b"".join(sorted([ours, theirs])) if alike and not repeated else None
