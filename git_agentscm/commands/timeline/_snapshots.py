"""Finding an entry of a timeline, and describing it."""

import os
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import diffs, refs
from git_agentscm.git.errors import command_line, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store import timeline
from git_agentscm.store.model import Model, Oid, Word
from git_agentscm.store.timeline import StoredSnapshot

Id = Annotated[int, Cli(positional=True, metavar="ID"), Field(ge=1, description="An entry of the timeline.")]


class TimelineArguments(Arguments):
    worktree: Word | None = option(
        None, "NAME", "Read another worktree's timeline, even a removed one's. `timeline list` names them."
    )


class FileChange(Model):
    path: str
    status: Literal["added", "deleted", "modified"]
    patch: str | None = None
    patch_truncated: bool = False


class SnapshotView(Model):
    """`commit` has the files, on top of `head`. `left_out` has oversized files and nested repositories."""

    id: int
    reason: timeline.Reason
    label: str | None
    time: str
    tree: Oid
    commit: Oid
    head: Oid | None
    branch: str | None
    left_out: list[str]
    left_out_omitted: int


def timeline_ref(repo: Repository, other: str | None) -> str:
    return timeline.REFS + other if other else timeline.ref_of(repo.worktree_name)


def entries(repo: Repository, other: str | None) -> list[StoredSnapshot]:
    """This worktree's, unless `other` names a timeline."""
    commit = refs.get(repo, ref := timeline_ref(repo, other))
    if other and not commit:
        raise not_found(f"there is no timeline {other}", command_line("timeline", "list"))
    return timeline.read(repo, commit, ref)


def entry(repo: Repository, args: TimelineArguments, number: int) -> StoredSnapshot:
    found = entries(repo, args.worktree)
    if entry := next((entry for entry in found if entry.id == number), None):
        return entry
    gone = "no longer has" if found and number < found[-1].id else "has no"
    raise not_found(f"the timeline {gone} entry {number}", command_line("timeline", "list"))


def changes(repo: Repository, old: str, new: str) -> list[FileChange]:
    return [
        FileChange(path=path, status="added" if status == "A" else "deleted" if status == "D" else "modified")
        for path, status, _ in sorted(diffs.between(repo, old, new), key=lambda c: os.fsencode(c.path))
    ]


def view(entry: StoredSnapshot) -> SnapshotView:
    return SnapshotView(**entry._asdict())


def left_out(out: Terminal, entry: SnapshotView) -> None:
    out.labelled("left out", entry.left_out, omitted=entry.left_out_omitted)
