"""White space: the indentation of some lines, blank lines, and the line ends of a whole file."""

from itertools import groupby

from git_agentscm.git.merging.hunks import ConflictHunk, Lines
from git_agentscm.resolve.edits import Cluster, Edit
from git_agentscm.resolve.rules import Answer, by


def indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def reindented(hunk: ConflictHunk) -> Answer | None:
    """If one side changed only the white space around each line."""
    for spaced, other in ((hunk.ours, hunk.theirs), (hunk.theirs, hunk.ours)):
        if list(map(bytes.strip, spaced)) == list(map(bytes.strip, hunk.base)):
            both_did = list(map(bytes.strip, other)) == list(map(bytes.strip, spaced))
            return None if both_did else by("reformatted", like(hunk.base, spaced, other))
    return None


def amid(base: Lines, cluster: Cluster, lines: Lines, others: list[Edit]) -> Answer:
    """One side's `lines`. If it put them between two lines that the other side only indented, they follow."""
    spaced = {
        edit.start: edit.new[0]
        for edit in others
        if edit.end == edit.start + 1 and [line.lstrip() for line in edit.new] == [base[edit.start].lstrip()]
    }
    around = (cluster.start - 1, cluster.start)
    if cluster.start != cluster.end or (cluster.ours and cluster.theirs) or not spaced.keys() >= set(around):
        return Answer(lines)
    return by("reformatted", like([base[n] for n in around], [spaced[n] for n in around], lines))


def like(old: Lines, new: Lines, lines: Lines) -> Lines:
    """`lines`, spaced as each of `old` is in `new`. Any other line follows the nearest indentation."""
    known = dict(zip(old, new, strict=True))
    depths = {indentation(was): indentation(now) for was, now in known.items() if was.strip()}

    def respaced(line: bytes) -> bytes:
        if line in known:
            return known[line]
        depth = max((each for each in depths if line.startswith(each)), key=len, default=None)
        return depths[depth] + line.removeprefix(depth) if depth is not None and line.strip() else line

    return list(map(respaced, lines))


def without_doubled_gaps(before: Lines, lines: Lines, after: Lines, hunk: ConflictHunk) -> Lines:
    """Where the blank lines of two sides meet, no more stay than a version of `hunk` has in a row."""
    most = max(_longest_gap(before + version + after) for version in hunk)
    kept: Lines = []
    for number, line in enumerate(lines, 1):
        following = after if number == len(lines) else []
        if line.strip() or _longest_gap([*(before + kept[-most:])[-most:], line, *following]) <= most:
            kept.append(line)
    return kept


def _longest_gap(lines: Lines) -> int:
    return max((len(list(run)) for blank, run in groupby(lines, bytes.isspace) if blank), default=0)


def line_end(text: bytes) -> bytes | None:
    """The one that all its lines have."""
    feeds, returns = text.count(b"\n"), text.count(b"\r\n")
    if not feeds or 0 < returns < feeds:
        return None
    return b"\r\n" if returns else b"\n"


def with_new_line_ends(base: bytes, ours: bytes, theirs: bytes) -> list[bytes] | None:
    """All three with the line ends that one side has given the whole file, if one has."""
    old, *sides = map(line_end, (base, ours, theirs))
    new = next((end for end in sides if end != old), None)
    if not old or not new or old not in sides:
        return None
    return [text if line_end(text) == new else text.replace(old, new) for text in (base, ours, theirs)]
