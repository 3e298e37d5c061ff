"""Where an unfinished operation stands. `status` shows it without loading the code that resumes one."""

from git_agentscm.core.command import Context
from git_agentscm.git.checkout import worktree
from git_agentscm.series.model.operation import PatchFate, SeriesJournal
from git_agentscm.series.rewrite import report
from git_agentscm.store.journal import Phase
from git_agentscm.store.model import Model, Oid


class OperationSummary(Model):
    """`done` and `remaining` count patches. `worktree` is git's name for it, empty for the main one."""

    id: str
    kind: str
    summary: str
    phase: Phase
    started_at: str
    branch: str
    worktree: str
    here: bool
    old_tip: Oid
    head: Oid
    done: int
    remaining: int
    patch: PatchFate | None
    unmerged_paths: list[str]
    autostash: Oid | None
    saved: list[Oid]
    subjects: dict[str, str]
    next_actions: list[str]
    skip_drops: str | None


def summarize(ctx: Context, journal: SeriesJournal) -> OperationSummary:
    repo, op = ctx.repo, journal.operation
    ctx.operation_id, here = op.id, op.worktree == repo.worktree_name
    unmerged, patch = worktree.changes(repo).unmerged if here else [], op.stopped
    if patch and here:
        waiting = [path for path in patch.suggested_paths if path in unmerged]
        patch = patch.replacing(suggested_paths=waiting)
    return OperationSummary(
        **op.model_dump(include=set(OperationSummary.model_fields)),
        here=here,
        done=op.rebase.place[0] if op.rebase else 0,
        remaining=op.rebase.place[1] if op.rebase else 0,
        patch=patch,
        unmerged_paths=unmerged,
        subjects=report.subjects(repo, [op.stopped] if op.stopped else []),
        next_actions=op.next_actions,
        skip_drops=op.skip_drops,
    )
