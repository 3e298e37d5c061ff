"""A word that one side removed or replaced, and that the other side's new lines still use."""

from collections import Counter

from git_agentscm.git.merging.hunks import ConflictedText, ConflictHunk, Lines
from git_agentscm.resolve import edits

_SHORTEST = 3


def brings_back(text: ConflictedText, hunk: ConflictHunk, answer: Lines) -> bool:
    """Whether it uses a word that a side took out of the file, or replaced throughout the hunk."""
    was = edits.words(hunk.base)
    for side, other, whole in ((hunk.ours, hunk.theirs, text.ours), (hunk.theirs, hunk.ours, text.theirs)):
        used = set(Counter(edits.words(other)) - Counter(was)).intersection(edits.words(answer))
        now = edits.words(side)
        replaced = {was[e.start] for e in edits.between(was, now) if e.end - e.start == len(e.new) == 1}
        gone = used & edits.names(b"\n".join(set(text.base).difference(whole)))
        if gone:
            gone -= edits.names(b"".join(whole))
        if any(map(_is_name, used & (gone | replaced.difference(now)))):
            return True
    return False


def _is_name(word: bytes) -> bool:
    return edits.has_words(word) and len(word) >= _SHORTEST and not word[:1].isdigit()
