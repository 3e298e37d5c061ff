"""Answers that are given hunk by hunk, or for a whole file that has no hunks."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from pydantic import Field

from git_agentscm.core.command import Arguments
from git_agentscm.git import commits, trees
from git_agentscm.git.errors import invalid
from git_agentscm.git.merging import markers
from git_agentscm.git.merging.hunks import ConflictHunk, Lines, lines_of
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.resolve import rules, spacing
from git_agentscm.resolve.advice import Advice, Adviser, Remedy
from git_agentscm.resolve.rules import Answer
from git_agentscm.resolve.stop import Parties

FileTake = Literal["keep", "delete", "move", "stay", "ours", "theirs"]


class HunkChoice(Arguments):
    """`path` is from the root, and `hunk` counts from 1. `both` is ours and then theirs. `text`
    needs `text`. Without a `hunk`, `take` is one of the file's `options`.
    """

    path: str
    hunk: int | None = Field(default=None, ge=1)
    take: Literal["suggestion", "both", "text", FileTake]
    text: str | None = None


class Option(NamedTuple):
    explanation: str
    files: dict[str, Entry | None]


def of_whole_file(repo: Repository, advice: Advice, merge: Merge, parties: Parties) -> dict[FileTake, Option]:
    """What can be chosen where there are no hunks to choose in."""
    path, stages = advice.path, advice.stages
    sides = [stages[side] for side in (OURS, THEIRS) if side in stages]
    if (advice.text and advice.text.hunks) or not all(side.mode.startswith("100") for side in sides):
        return {}
    if BASE in stages and len(sides) == 1:
        return {
            "keep": Option("the file stays, with its changes", {path: sides[0]}),
            "delete": Option("the file goes, and its changes with it", {path: None}),
        }
    if len(sides) == 2 and not advice.text:
        return {
            "ours": Option("our version, without their changes", {path: stages[OURS]}),
            "theirs": Option("their version, without our changes", {path: stages[THEIRS]}),
        }
    entry, places = trees.entry_at(repo, merge.tree, path), _earlier_places(repo, advice, merge, parties)
    if not entry or not places:
        return {}
    options: dict[FileTake, Option] = {"move": Option(f"it follows its folder, to {path}", {path: entry})}
    if len(places) == 1 and _is_vacant(repo, places[0]):
        options["stay"] = Option(f"it stays at {places[0]}", {path: None, places[0]: entry})
    return options


def chosen(repo: Repository, merge: Merge, options: Mapping[FileTake, Option], choice: HunkChoice) -> Remedy:
    for take, option in options.items():
        if take == choice.take:
            if markers.left_in(repo, merge, trees.edit(repo, merge.tree, option.files), [choice.path]):
                raise invalid("choices", f"that version of {choice.path} has conflict markers; edit the file")
            return Remedy([], option.files)
    offer = f"it takes {' or '.join(options)}" if options else "it cannot be decided as a whole"
    raise invalid("choices", f"{choice.path} has no choice '{choice.take}': {offer}")


def _earlier_places(repo: Repository, advice: Advice, merge: Merge, parties: Parties) -> list[str]:
    """Where a side can have had a file that git has put into the folder that the other side moved."""
    tips = {OURS: repo.resolve("HEAD"), THEIRS: parties.theirs}
    sides = {side: commits.tree_of(repo, tip) for side, tip in tips.items() if tip}
    if any(trees.entry_at(repo, tree, advice.path) for tree in sides.values()):
        return []
    base = commits.tree_of(repo, parties.base) if parties.base else trees.empty(repo)
    return [
        path
        for side in sides.keys() & advice.stages.keys()
        for path, entry in trees.changed(repo, base, sides[side]).items()
        if entry == advice.stages[side]
        and PurePosixPath(path).name == PurePosixPath(advice.path).name
        and not trees.entry_at(repo, merge.tree, path)
    ]


def _is_vacant(repo: Repository, path: str) -> bool:
    """Whether a file can be written there without displacing anything, tracked or not."""
    folders = (repo.cwd / folder for folder in PurePosixPath(path).parents[:-1])
    in_the_way = any(each.is_symlink() or each.is_file() for each in folders)
    return not in_the_way and not os.path.lexists(repo.cwd / path)


def partly(repo: Repository, advice: Advice) -> Remedy | None:
    """An open file with each suggestion that it has, and markers around its other hunks.

    Not in the place of what a merge driver made, which may have settled more.
    """
    driver = advice.attributes.get("merge", repo.settings.get("merge.default", "text"))
    used = rules.used_in(advice.answers)
    if advice.candidates or not advice.text or not used or driver not in ("text", "set"):
        return None
    lines = advice.text.filled([each.lines for each in _with_markers(repo, advice, advice.answers)])
    return Remedy(used, {advice.path: advice.entry(repo, b"".join(lines))}, resolves=False)


def is_partly_taken(repo: Repository, advice: Advice, on_disk: Entry | None) -> bool:
    """Whether the file is just as `partly` makes it, which is no edit of the user's."""
    part = partly(repo, advice)
    written = part.files[advice.path] if part else None
    return bool(written and on_disk and written.oid == on_disk.oid)


def by_hunks(
    repo: Repository, adviser: Adviser, advice: Advice, choices: Sequence[HunkChoice], *, taken: bool
) -> Remedy:
    """A hunk without a choice keeps its suggestion if that is `taken` already, or else its markers."""
    path, hunks = advice.path, advice.text.hunks if advice.text else []
    given = {choice.hunk: choice for choice in choices if choice.hunk}
    if max(given) > len(hunks):
        raise invalid("choices", f"{path} has no hunk {max(given)}")
    answers = [suggested if taken else None for suggested in advice.answers]
    for number, choice in sorted(given.items()):
        place = number - 1
        answers[place] = _answer(choice, hunks[place], advice.answers[place], _line_end(advice))
    if remedy := adviser.assemble(advice, _with_markers(repo, advice, answers)):
        return remedy._replace(resolves=all(answers))
    raise invalid("choices", f"the lines that have moved out of {path} cannot be changed where they are now")


def _answer(choice: HunkChoice, hunk: ConflictHunk, suggested: Answer | None, end: bytes) -> Answer:
    if choice.take == "suggestion" and suggested:
        return suggested
    if choice.take == "text" and choice.text is not None:
        return Answer(_ended(lines_of(choice.text.replace("\r\n", "\n").encode().replace(b"\n", end)), end))
    sides = {"ours": hunk.ours, "theirs": hunk.theirs, "both": _ended(hunk.ours, end) + hunk.theirs}
    if choice.take not in sides:
        raise invalid("choices", f"hunk {choice.hunk} of {choice.path} has no {choice.take}")
    return Answer(sides[choice.take])


def _with_markers(repo: Repository, advice: Advice, answers: Sequence[Answer | None]) -> list[Answer]:
    """For each hunk that has no answer, in the size and style that git would write, and that it looks for."""
    given = advice.attributes.get("conflict-marker-size", "")
    size = int(given) if given.isdecimal() and int(given) else 7
    with_base = repo.settings.get("merge.conflictstyle") in ("diff3", "zdiff3")

    def marked(hunk: ConflictHunk) -> Answer:
        ours, theirs = [b"<" * size + b" ours", *hunk.ours], [*hunk.theirs, b">" * size + b" theirs"]
        base = [b"|" * size + b" base", *hunk.base] if with_base else []
        return Answer(_ended([*ours, *base, b"=" * size, *theirs], _line_end(advice)))

    assert advice.text
    return [answer or marked(hunk) for hunk, answer in zip(advice.text.hunks, answers, strict=True)]


def _line_end(advice: Advice) -> bytes:
    assert advice.text
    return spacing.line_end(b"".join(advice.text.ours)) or b"\n"


def _ended(lines: Lines, end: bytes) -> Lines:
    return [line if line.endswith(b"\n") else line + end for line in lines]
