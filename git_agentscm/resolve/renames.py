"""A word that one side replaced wherever it stood, and that the other side's new lines still use."""

from collections import Counter, defaultdict

from git_agentscm.git.merging.hunks import ConflictedText, ConflictHunk, Lines, lines_of
from git_agentscm.resolve import edits
from git_agentscm.resolve.edits import Edit
from git_agentscm.resolve.rules import Answer

_SHORTEST = 3
# A name can become a short expression, such as `index->size`.
_LONGEST_SUCCESSOR = 9
_QUOTES = (b"'", b'"')

Renames = dict[bytes, bytes]


def followed(text: ConflictedText, hunk: ConflictHunk, answer: Answer) -> Answer | None:
    """None if the answer brings back a word that a side took out of the file, and no successor is known."""
    for side, other, whole in ((hunk.ours, hunk.theirs, text.ours), (hunk.theirs, hunk.ours, text.theirs)):
        was = Counter(edits.words(hunk.base))
        used = set(Counter(edits.words(other)) - was).intersection(edits.words(answer.lines))
        gone = used & _gone(text.base, whole)
        gone_here = set(filter(_can_be_renamed, used & was.keys() - set(edits.words(side))))
        renames = _successors(text.base, whole, gone) | _successors(hunk.base, side, gone_here)
        if gone - renames.keys():
            return None
        if renames:
            answer = answer._replace(lines=applied(renames, answer.lines), rules=answer.rules | {"renamed"})
    return answer


def throughout(text: ConflictedText, merged: Lines) -> Renames:
    """Those that the rest of the merged file needs, where git found no conflict."""
    used, renames = edits.names(b"".join(merged)), Renames()
    for side in (text.ours, text.theirs):
        renames |= _successors(text.base, side, _gone(text.base, side) & used)
    return renames


def applied(renames: Renames, lines: Lines) -> Lines:
    return lines_of(b"".join(renames.get(word, word) for word in edits.words(lines))) if renames else lines


def _gone(base: Lines, side: Lines) -> set[bytes]:
    return set(filter(_can_be_renamed, edits.names(b"".join(base)) - edits.names(b"".join(side))))


def _can_be_renamed(word: bytes) -> bool:
    return word in _QUOTES or (edits.has_words(word) and len(word) >= _SHORTEST and not word[:1].isdigit())


def _successors(base: Lines, side: Lines, wanted: set[bytes]) -> Renames:
    """What `side` has put in the place of each of these words, if that is the same every time."""
    if not wanted:
        return {}
    found: defaultdict[bytes, list[bytes]] = defaultdict(list)
    touched = (
        e for e in edits.between(base, side) if wanted.intersection(edits.words(base[e.start : e.end]))
    )
    for edit in edits.refined(base, touched):
        old = edits.words(base[edit.start : edit.end])
        changes = edits.between(old, edits.words(edit.new))
        if all(map(_is_substitution, changes)) and edits.similarity(old, edit.new) > 0:
            for change in changes:
                found[old[change.start]].append(b"".join(change.new))
    uses = Counter(edits.words(base))
    return {word: new[0] for word, new in found.items() if word in wanted and new == new[:1] * uses[word]}


def _is_substitution(change: Edit) -> bool:
    one_word = change.end - change.start == 1
    return one_word and 0 < len(change.new) <= _LONGEST_SUCCESSOR and not any(map(bytes.isspace, change.new))
