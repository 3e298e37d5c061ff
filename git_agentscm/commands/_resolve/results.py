"""What `resolve` tells of each file."""

from typing import Literal

from git_agentscm.core.command import Findings
from git_agentscm.git.error_details import CommitSummary, Finding
from git_agentscm.git.merging.hunks import Lines
from git_agentscm.resolve import rules
from git_agentscm.resolve.advice import Advice, Remedy, Status
from git_agentscm.resolve.rules import Rule
from git_agentscm.store.model import Model, Oid


class Suggestion(Model):
    """The whole file, resolved; a null `blob` deletes it. `rule` is the boldest of the `rules` that it took.

    `other_files` has the blob of each further file that it changes, because lines have moved there.
    """

    rule: Rule
    rules: list[Rule]
    explanation: str
    blob: Oid | None
    other_files: dict[str, Oid]


class ShownHunk(Model):
    """`line` counts in the file with ours in the place of each hunk. A hunk can have a `suggestion` although
    its file is open. It is `taken` if that file has it in the place of the hunk's markers.
    """

    line: int
    base: str
    ours: str
    theirs: str
    suggestion: str | None
    rule: Rule | None
    explanation: str | None
    taken: bool = False


class ConflictedFile(Model):
    """An `edited` file has changed since the stop, and is not written. A `written` one now has an answer, and
    is staged if it is `resolved` as well. `upstream_commits` made the lines of the side that is merged or
    rebased onto, and `own_commits` those of the other. `options` are what a choice without a hunk can take,
    each with what it does. A `chosen` file was written by choices.
    """

    path: str
    status: Status | Literal["standing"]
    standing_answer: str | None = None
    reason: str | None
    edited: bool
    written: bool = False
    resolved: bool = False
    chosen: bool = False
    upstream_commits: list[CommitSummary] = []
    own_commits: list[CommitSummary] = []
    hunks: list[ShownHunk] = []
    suggestions: list[Suggestion] = []
    options: dict[str, str] = {}


class ResolveResult(Findings):
    """`unmerged` are the paths that are left. `reviewed` are the patches whose marks went, and `guessed`
    those that still have one. `next_action` goes on with whatever has stopped. `upstream_side` is git's name
    for the side that is merged or rebased onto. `explanation` is what an agent said, and `diff` is all
    that it changed, in whichever file. `by_name` says that paths were given.
    """

    files: list[ConflictedFile] = []
    upstream_side: Literal["ours", "theirs"] | None = None
    accepting: bool = False
    by_name: bool = False
    unmerged: list[str] = []
    next_action: str | None = None
    explanation: str = ""
    diff: str = ""
    reviewed: list[str] = []
    guessed: list[str] = []
    # Why a standing answer could not be taken.
    findings: list[Finding] = []

    @property
    def failing(self) -> bool:
        """If some file is still unmerged."""
        return bool(self.unmerged)


def file_of(advice: Advice, *, taken: bool = False) -> ConflictedFile:
    """As far as the conflict alone tells, without the worktree or the history."""
    return ConflictedFile(
        path=advice.path,
        status=advice.status,
        reason=advice.reason,
        edited=False,
        hunks=hunks(advice, taken=taken),
        suggestions=[suggestion(advice.path, each) for each in advice.candidates],
    )


def suggestion(path: str, candidate: Remedy) -> Suggestion:
    own = candidate.files[path]
    return Suggestion(
        rule=candidate.rules[0],
        rules=candidate.rules,
        explanation=rules.explained(candidate.rules),
        blob=own.oid if own else None,
        other_files={other: entry.oid for other, entry in candidate.files.items() if entry and other != path},
    )


def hunks(advice: Advice, *, taken: bool) -> list[ShownHunk]:
    found, line, text = [], 1, advice.text
    for before, hunk, answer in zip(text.merged, text.hunks, advice.answers, strict=False) if text else ():
        used = rules.used_in([answer])
        line += len(before)
        found.append(
            ShownHunk(
                line=line,
                base=_text(hunk.base),
                ours=_text(hunk.ours),
                theirs=_text(hunk.theirs),
                suggestion=_text(answer.lines) if answer else None,
                rule=used[0] if used else None,
                explanation=rules.explained(used) or None,
                taken=taken and answer is not None,
            )
        )
        line += len(hunk.ours)
    return found


def _text(lines: Lines) -> str:
    return b"".join(lines).decode()
