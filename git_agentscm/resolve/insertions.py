"""Two sides that added lines at the same place."""

import re
from itertools import pairwise, takewhile

from git_agentscm.git.merging.hunks import Lines
from git_agentscm.resolve import edits, spacing
from git_agentscm.resolve.rules import Answer, by

# From this similarity on, two additions are rival versions of one. The items of a list resemble each other
# anyway, so single lines may be more alike.
_RIVAL_LINES, _RIVAL_BLOCKS = 0.75, 0.5
# The same for the share of lines that they have in common.
_SHARED = 0.3
# A decorator, annotation or attribute, which is about the next line.
_PREFIX = re.compile(rb"\s*(@[\w.]+(\(.*\))?|#\[.*\])\s*$")
_CONTINUATION = re.compile(rb"\s*(\} ?)?(else|elif|elsif|except|catch|rescue|finally|endif|fi)\b")
_LAST_ITEM = re.compile(rb'^\s+("[^"]*": .*["\w\]}]|"[^"]*"|[\]}])$')


def merge(before: Lines, ours: Lines, theirs: Lines, after: Lines) -> Answer | None:
    if not all(side[-1].endswith(b"\n") for side in (ours, theirs)) or _set_the_same(ours, theirs):
        return None
    separator = _missing_separator(before, ours, theirs)
    answer = _joined(before, _ended(ours, b"", separator), _ended(theirs, b"", separator), after)
    return answer and answer._replace(lines=_ended(answer.lines, separator, b""))


def _joined(before: Lines, ours: Lines, theirs: Lines, after: Lines) -> Answer | None:
    if listed := _sorted(before, ours, theirs, after):
        return by("sorted_list", listed)
    if _are_rivals(ours, theirs):
        return None
    orders = [(one, other) for one, other in ((ours, theirs), (theirs, ours)) if _may_follow(one, other)]
    if not orders:
        return None
    first, second = orders[0]
    return by("both_inserted" if orders[1:] else "attached", first + second)


def _may_follow(first: Lines, second: Lines) -> bool:
    """Not if that parts `first` from what it stands in front of, or `second` from what it continues."""
    is_whole = not edits.has_words(second[-1])
    if _PREFIX.match(first[-1]) and is_whole:
        return False
    return _continues(first) or not _continues(second)


def _continues(lines: Lines) -> bool:
    code = (line for line in lines if line.strip() and not line.lstrip().startswith((b"# ", b"#\n", b"//")))
    return bool(_CONTINUATION.match(next(code, b"")))


def _missing_separator(before: Lines, ours: Lines, theirs: Lines) -> bytes:
    """If each side has a new last item for a list, what ends all items there but the last."""
    above, *last_lines = (lines[-1].rstrip() for lines in (before or [b""], ours, theirs))
    if above.endswith(b",") and all(map(_LAST_ITEM.search, last_lines)):
        return b","
    if above.endswith(b"\\") and all(line and not line.endswith(b"\\") for line in last_lines):
        return b" \\"
    return b""


def _ended(lines: Lines, old: bytes, new: bytes) -> Lines:
    """With `new` in the place of `old` at the end of the last line."""
    text = lines[-1].rstrip(b"\r\n")
    return [*lines[:-1], text.removesuffix(old) + new + lines[-1][len(text) :]]


def _set_the_same(ours: Lines, theirs: Lines) -> bool:
    """Whether both begin by giving a value to one name."""
    first, second = (next(filter(edits.has_words, side), b"") for side in (ours, theirs))
    for sign in (b"=", b": "):
        (name, found, _), (other, also, _) = first.partition(sign), second.partition(sign)
        if found and also and name.strip() == other.strip() and name[-1:] not in b"+|" and first != second:
            return True
    return False


def _sorted(before: Lines, ours: Lines, theirs: Lines, after: Lines) -> Lines | None:
    """None unless each side's lines are in order with at least two around them."""

    def is_item(line: bytes) -> bool:
        return edits.has_words(line) and spacing.indentation(line) == spacing.indentation(ours[0])

    above, below = list(takewhile(is_item, reversed(before[-2:])))[::-1], list(takewhile(is_item, after[:2]))
    if len(above + below) < 2 or not all(map(is_item, ours + theirs)):
        return None
    for key in (bytes, bytes.lower):
        if all(key(a) <= key(b) for side in (ours, theirs) for a, b in pairwise(above + side + below)):
            return sorted(dict.fromkeys(ours + theirs), key=key)
    return None


def _are_rivals(ours: Lines, theirs: Lines) -> bool:
    first, second = ({line.strip() for line in side if edits.has_words(line)} for side in (ours, theirs))
    fewer = min(len(first), len(second))
    most = _RIVAL_BLOCKS if fewer > 1 else _RIVAL_LINES
    return not fewer or edits.similarity(ours, theirs) > most or len(first & second) > _SHARED * fewer
