"""Answers that are given hunk by hunk."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from git_agentscm.core.command import Arguments
from git_agentscm.git.errors import invalid
from git_agentscm.git.merging.hunks import ConflictHunk, Lines, lines_of
from git_agentscm.resolve import spacing
from git_agentscm.resolve.advice import Advice
from git_agentscm.resolve.rules import Answer


class HunkChoice(Arguments):
    """`path` is from the root, and `hunk` counts from 1. `both` is ours and then theirs. `text`
    needs `text`.
    """

    path: str
    hunk: int = Field(ge=1)
    take: Literal["suggestion", "ours", "theirs", "both", "text"]
    text: str | None = None


def answers(advice: Advice, choices: Sequence[HunkChoice]) -> list[Answer]:
    """A hunk without a choice gets its markers back."""
    text, chosen = advice.text, {choice.hunk: choice for choice in choices}
    if not text or max(chosen) > len(text.hunks):
        raise invalid("choices", f"{advice.path} has no hunk {max(chosen)}")
    end = spacing.line_end(b"".join(text.ours)) or b"\n"
    return [
        _answer(chosen[number], hunk, suggested, end) if number in chosen else Answer(_marked(hunk, end))
        for number, (hunk, suggested) in enumerate(zip(text.hunks, advice.answers, strict=True), 1)
    ]


def _answer(choice: HunkChoice, hunk: ConflictHunk, suggested: Answer | None, end: bytes) -> Answer:
    if choice.take == "suggestion" and suggested:
        return suggested
    if choice.take == "text" and choice.text is not None:
        return Answer(_ended(lines_of(choice.text.replace("\r\n", "\n").encode().replace(b"\n", end)), end))
    sides = {"ours": hunk.ours, "theirs": hunk.theirs, "both": _ended(hunk.ours, end) + hunk.theirs}
    if choice.take not in sides:
        raise invalid("choices", f"hunk {choice.hunk} of {choice.path} has no {choice.take}")
    return Answer(sides[choice.take])


def _marked(hunk: ConflictHunk, end: bytes) -> Lines:
    ours, theirs = _ended(hunk.ours, end), _ended(hunk.theirs, end)
    return [b"<<<<<<< ours" + end, *ours, b"=======" + end, *theirs, b">>>>>>> theirs" + end]


def _ended(lines: Lines, end: bytes) -> Lines:
    return [line if line.endswith(b"\n") else line + end for line in lines]
