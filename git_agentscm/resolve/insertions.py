"""Two sides that added lines at the same place."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

from git_agentscm.git.merging.hunks import Lines
from git_agentscm.resolve import edits, spacing
from git_agentscm.resolve.rules import Answer, by
from git_agentscm.resolve.syntax import Syntax

# From this similarity on, two additions are rival versions of one. The items of a list resemble each other
# anyway, so single lines may be more alike.
_RIVAL_LINES, _RIVAL_BLOCKS = 0.75, 0.5
# The same for the share of lines that they have in common.
_SHARED = 0.3
# A decorator, annotation or attribute, which is about the next line.
_PREFIX = re.compile(rb"\s*(@[\w.]+(\(.*\))?|#\[.*\])\s*$")
_ITEM_ENDS = (b'"', b"'", b")", b"]")
_TITLE = re.compile(rb"##+ \w.*|\w.*(?=\n[-=]{4,}\r?\n)")


def merge(syntax: Syntax, before: Lines, ours: Lines, theirs: Lines, after: Lines) -> Answer | None:
    """`before` and `after` are all the rest of the file."""
    if not all(side[-1].endswith(b"\n") for side in (ours, theirs)) or _set_the_same(ours, theirs):
        return None
    alone = [before + side + after for side in (ours, theirs)]
    for separator in _separators(syntax, before, ours, theirs, after):
        one, other = (_ended(side, b"", separator) for side in (ours, theirs))
        for answer in _orders(syntax, before, one, other, after):
            lines = _ended(answer.lines, separator, b"")
            if syntax.allows(before + lines + after, alone):
                return answer._replace(lines=lines)
    return None


def _orders(syntax: Syntax, before: Lines, ours: Lines, theirs: Lines, after: Lines) -> Iterator[Answer]:
    if listed := _sorted(before, ours, theirs, after):
        yield by("sorted_list", listed)
    # Definitions with names of their own, such as two tests, are alike only in form.
    if _are_rivals(ours, theirs) and not all(syntax.defines(before, side, after) for side in (ours, theirs)):
        return
    if _may_follow(syntax, before, ours, theirs, after):
        yield by("both_inserted", ours + theirs)
    if _may_follow(syntax, before, theirs, ours, after):
        yield by("attached", theirs + ours)


def _may_follow(syntax: Syntax, before: Lines, first: Lines, second: Lines, after: Lines) -> bool:
    """Not if that parts `first` from what it stands in front of, or puts `second` into a block of `first`."""
    # Then a diff has cut both in the middle of a block, and each supplies what the other lacks.
    ends = ((first[:1], second[:1], after[:1]), (first[-1:], second[-1:], before[-1:]))
    if any(one == other == beside and one[0].strip() for one, other, beside in ends):
        return True
    if _PREFIX.match(first[-1]) and not edits.has_words(second[-1]):
        return False
    if syntax.grammar:
        return not syntax.encloses(before + first + second + after, len(before), len(before + first))
    depths = [[len(spacing.indentation(line)) for line in side if line.strip()] for side in (first, second)]
    return depths[1][0] <= min(depths[0])


def _separators(syntax: Syntax, before: Lines, ours: Lines, theirs: Lines, after: Lines) -> Iterator[bytes]:
    """If each side has a new last item for a list, what may have to end all items there but the last."""
    above, *last_lines = (lines[-1].rstrip() for lines in (before or [b""], ours, theirs))
    if above.endswith(b"\\") and all(line and not line.endswith(b"\\") for line in last_lines):
        yield b" \\"
    # Two strings or brackets without a comma between them can parse as one.
    if above.endswith(b",") and syntax.grammar and all(line.endswith(_ITEM_ENDS) for line in last_lines):
        yield b","
    yield b""
    if syntax.errors(before + ours + theirs + after) > syntax.errors(before + ours + after):
        yield b","


def _ended(lines: Lines, old: bytes, new: bytes) -> Lines:
    """With `new` in the place of `old` at the end of the last line."""
    text = lines[-1].rstrip(b"\r\n")
    return [*lines[:-1], text.removesuffix(old) + new + lines[-1][len(text) :]]


def _set_the_same(ours: Lines, theirs: Lines) -> bool:
    """Whether both begin by giving a value to one name."""
    first, second = (next(filter(edits.has_words, side), b"") for side in (ours, theirs))
    # Two colons follow a directive of reStructuredText, and give no value.
    for sign in (b"=",) if re.match(rb"\s*\.\. [\w:-]+::", first) else (b"=", b": "):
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
            return sorted((Counter(ours) | Counter(theirs)).elements(), key=key)
    return None


def _are_rivals(ours: Lines, theirs: Lines) -> bool:
    # Sections with titles of their own, such as two releases in a changelog, are alike only in form.
    titles = [_TITLE.match(b"".join(side).lstrip()) for side in (ours, theirs)]
    if titles[0] and titles[1] and titles[0][0] != titles[1][0]:
        return False
    first, second = ({line.strip() for line in side if edits.has_words(line)} for side in (ours, theirs))
    fewer = min(len(first), len(second))
    most = _RIVAL_BLOCKS if fewer > 1 else _RIVAL_LINES
    return not fewer or edits.similarity(ours, theirs) > most or len(first & second) > _SHARED * fewer
