"""The rules for one hunk. Edits that only touch are both kept; those that overlap go to the other rules."""

from collections import Counter

from git_agentscm.git.merging.hunks import ConflictedText, ConflictHunk, Lines
from git_agentscm.resolve import edits, insertions, moves, renames, spacing, words
from git_agentscm.resolve.edits import Edit
from git_agentscm.resolve.rules import Answer, Rule, Transplant, by
from git_agentscm.resolve.syntax import Syntax

# In a file with more hunks, it takes too long to find those that break it.
_MOST_TRIALS = 12


def merge(syntax: Syntax, text: ConflictedText) -> list[Answer | None]:
    """One for each hunk, or None."""
    return [_merge(syntax, text, number) for number in range(len(text.hunks))]


def sound_part(syntax: Syntax, text: ConflictedText, answers: list[Answer | None]) -> list[Answer | None]:
    """Those that can be taken while other hunks stay open: with one side for these, the file is sound."""

    def is_sound(trial: list[Answer | None]) -> bool:
        for hunks in (text.hunks, text.swapped().hunks):
            pairs = zip(hunks, trial, strict=True)
            if syntax.allows(text.filled([answer.lines if answer else hunk.ours for hunk, answer in pairs])):
                return True
        return False

    if not any(answers) or (not all(answers) and is_sound(answers)):
        return answers
    kept: list[Answer | None] = [None] * len(answers)
    for number, answer in enumerate(answers[:_MOST_TRIALS]):
        trial = [*kept[:number], answer, *kept[number + 1 :]]
        if answer and not all(trial) and is_sound(trial):
            kept = trial
    return kept


def _merge(syntax: Syntax, text: ConflictedText, number: int) -> Answer | None:
    hunk = text.hunks[number]
    # Two files that were each written whole are not simply put one after the other.
    if (answer := _contained(hunk)) or not text.base:
        return answer
    ours = [each.ours for each in text.hunks]
    start = sum(map(len, text.merged[: number + 1] + ours[:number]))
    whole = text.filled(ours)
    answer = _by_edits(syntax, text, whole[:start], hunk, whole[start + len(hunk.ours) :])
    return None if not answer or renames.brings_back(text, hunk, answer.lines) else answer


def _by_edits(
    syntax: Syntax, text: ConflictedText, before: Lines, hunk: ConflictHunk, after: Lines
) -> Answer | None:
    base, merged, transplants = hunk.base, list[Edit](), list[Transplant]()
    rules: set[Rule] = {"neighbours"}
    ours, theirs = (edits.refined(base, edits.between(base, side)) for side in (hunk.ours, hunk.theirs))
    if moves.left_behind(text, hunk, ours, theirs):
        return None
    for cluster in edits.clusters(ours, theirs):
        part = cluster.versions(base)
        answer: Answer | None
        if not cluster.theirs or part.ours == part.theirs:
            answer = spacing.amid(base, cluster, part.ours, theirs)
        elif not cluster.ours:
            answer = spacing.amid(base, cluster, part.theirs, ours)
        else:
            above = before + edits.applied(base, merged, 0, cluster.start)
            answer = _overlapping(syntax, above, part, base[cluster.end :] + after)
        if not answer:
            return None
        merged.append(Edit(cluster.start, cluster.end, answer.lines))
        rules |= answer.rules
        transplants += answer.transplants
    lines = edits.applied(base, merged, 0, len(base))
    if not all(line.endswith(b"\n") for line in lines[:-1]):
        return None
    if rules.isdisjoint(("both_inserted", "attached")) and _repeats(hunk, lines):
        return None
    lines = spacing.without_doubled_gaps(before[-3:], lines, after[:3], hunk)
    return Answer(lines, frozenset(rules), tuple(transplants))


def _repeats(hunk: ConflictHunk, lines: Lines) -> bool:
    """Whether a line that both sides added, at different places, is now there twice."""
    most = Counter(hunk.ours) | Counter(hunk.theirs)
    return any(edits.has_words(line) and line in most for line in Counter(lines) - most)


def _overlapping(syntax: Syntax, before: Lines, hunk: ConflictHunk, after: Lines) -> Answer | None:
    if answer := _contained(hunk):
        return answer
    for spaced, other in ((hunk.theirs, hunk.ours), (hunk.ours, hunk.theirs)):
        if list(filter(bytes.strip, spaced)) == list(filter(bytes.strip, hunk.base)):
            return by("contained", other)
    if not hunk.base:
        return insertions.merge(syntax, before, hunk.ours, hunk.theirs, after)
    return _both_removed(hunk) or spacing.reindented(hunk) or words.merge(hunk) or moves.taken_away(hunk)


def _contained(hunk: ConflictHunk) -> Answer | None:
    """A side that only removed lines is no part of one that changed them."""
    was, ours, theirs = ([line.removesuffix(b"\n") for line in version if line.strip()] for version in hunk)
    # Or a patch that upstream has taken would live on as a blank line.
    if was != ours == theirs:
        return by("contained", hunk.ours)
    for part, whole, lines in ((ours, theirs, hunk.theirs), (theirs, ours, hunk.ours)):
        base, small, large, rest = Counter(was), Counter(part), Counter(whole), iter(whole)
        in_order = all(line in rest for line in part if line not in base)
        adds = any(map(edits.has_words, small - base))
        if adds and in_order and small - base <= large - base and base - small <= base - large:
            return by("contained", lines)
    return None


def _both_removed(hunk: ConflictHunk) -> Answer | None:
    both = [edit for side in (hunk.ours, hunk.theirs) for edit in edits.between(hunk.base, side)]
    if any(edit.new for edit in both):
        return None
    gone = {number for edit in both for number in range(edit.start, edit.end)}
    return by("both_removed", [line for number, line in enumerate(hunk.base) if number not in gone])
