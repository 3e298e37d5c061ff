"""The rules by name, and the answer that one gives for some lines."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from git_agentscm.git.merging.hunks import Lines

Rule = Literal[
    "recorded",
    "agent",
    "resolver",
    "moved",
    "renamed",
    "reformatted",
    "other_order",
    "both_inserted",
    "attached",
    "sorted_list",
    "newer_version",
    "words",
    "both_removed",
    "contained",
    "neighbours",
]

# The boldest comes first. A suggestion that needed several rules goes by the name of the boldest.
EXPLANATIONS: dict[Rule, str] = {
    "recorded": "this conflict was resolved before, and rerere has the answer",
    "agent": "the coding agent that you asked for answered",
    "resolver": "the command in agentscm.resolver answered",
    "moved": "one side moved the lines, so the other side's change is made where they are now",
    # No rule gives this one any more, but stored guesses name it.
    "renamed": "one side replaced a word wherever it stood, so the other side's lines get the new word",
    "reformatted": "one side changed only white space, which the other side's lines get too",
    "other_order": "both sides added lines at one place, and both are kept, theirs first",
    "both_inserted": "both sides added lines at one place, and both are kept, ours first",
    "attached": "both sides added lines at one place, and each stays with the code that it belongs to",
    "sorted_list": "both sides added to a sorted list, and it stays sorted",
    "newer_version": "both sides raised a version number, and the higher one is taken",
    "words": "the two sides changed different words of the same lines",
    "both_removed": "both sides only removed lines, and all of those are removed",
    "contained": "one side's change is part of the other's, which is taken",
    "neighbours": "the two sides changed neighbouring lines, and both changes are kept",
}


class Transplant(NamedTuple):
    """A change whose lines the other side has taken away from here. They may be somewhere else."""

    before: Lines
    removed: Lines
    added: Lines
    after: Lines

    @property
    def old(self) -> Lines:
        return self.before + self.removed + self.after


class Answer(NamedTuple):
    """It holds only if each of `transplants` finds its place."""

    lines: Lines
    rules: frozenset[Rule] = frozenset()
    transplants: tuple[Transplant, ...] = ()


def by(rule: Rule, lines: Lines) -> Answer:
    return Answer(lines, frozenset([rule]))


def boldest_first(rules: Collection[Rule]) -> list[Rule]:
    return [rule for rule in EXPLANATIONS if rule in rules]


def used_in(answers: Iterable[Answer | None]) -> list[Rule]:
    return boldest_first({rule for answer in answers if answer for rule in answer.rules})


def explained(rules: Sequence[Rule]) -> str:
    """Any other rule deals with neighbouring lines too, so that goes without saying."""
    return "; ".join(EXPLANATIONS[rule] for rule in rules if rule != "neighbours" or len(rules) == 1)
