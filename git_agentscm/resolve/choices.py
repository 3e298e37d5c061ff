"""Answers that are given hunk by hunk."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from git_agentscm.core.command import Arguments
from git_agentscm.git.errors import invalid
from git_agentscm.git.merging.hunks import ConflictHunk, Lines, lines_of
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import rules, spacing
from git_agentscm.resolve.advice import Advice, Remedy
from git_agentscm.resolve.rules import Answer


class HunkChoice(Arguments):
    """`path` is from the root, and `hunk` counts from 1. `both` is ours and then theirs. `text`
    needs `text`.
    """

    path: str
    hunk: int = Field(ge=1)
    take: Literal["suggestion", "ours", "theirs", "both", "text"]
    text: str | None = None


def partly(repo: Repository, advice: Advice) -> Remedy | None:
    """An open file with each suggestion that it has, and markers around its other hunks.

    Not in the place of what a merge driver made, which may have settled more.
    """
    driver = advice.attributes.get("merge", repo.settings.get("merge.default", "text"))
    used = frozenset(rule for answer in advice.answers if answer for rule in answer.rules)
    if advice.candidates or not advice.text or not used or driver not in ("text", "set"):
        return None
    pairs = zip(advice.text.hunks, advice.answers, strict=True)
    lines = advice.text.filled([each.lines if each else _marked(repo, advice, hunk) for hunk, each in pairs])
    return Remedy(rules.boldest_first(used), {advice.path: advice.entry(repo, b"".join(lines))})


def answers(repo: Repository, advice: Advice, choices: Sequence[HunkChoice]) -> list[Answer]:
    """A hunk without a choice gets its markers back."""
    text, chosen = advice.text, {choice.hunk: choice for choice in choices}
    if not text or max(chosen) > len(text.hunks):
        raise invalid("choices", f"{advice.path} has no hunk {max(chosen)}")
    return [
        _answer(chosen[number], hunk, suggested, _line_end(advice))
        if number in chosen
        else Answer(_marked(repo, advice, hunk))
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


def _marked(repo: Repository, advice: Advice, hunk: ConflictHunk) -> Lines:
    """In the size and style that git would write, and that it looks for."""
    given = advice.attributes.get("conflict-marker-size", "")
    size = int(given) if given.isdecimal() and int(given) else 7
    with_base = repo.settings.get("merge.conflictstyle") in ("diff3", "zdiff3")
    base = [b"|" * size + b" base", *hunk.base] if with_base else []
    lines = [b"<" * size + b" ours", *hunk.ours, *base, b"=" * size, *hunk.theirs, b">" * size + b" theirs"]
    return _ended(lines, _line_end(advice))


def _line_end(advice: Advice) -> bytes:
    assert advice.text
    return spacing.line_end(b"".join(advice.text.ours)) or b"\n"


def _ended(lines: Lines, end: bytes) -> Lines:
    return [line if line.endswith(b"\n") else line + end for line in lines]
