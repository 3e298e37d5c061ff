"""Go on after resolving a conflict, or a crash."""

from git_agentscm.commands.operation import _resumption
from git_agentscm.commands.operation._resumption import Resumed, Resuming
from git_agentscm.core.command import Context, Planned, Write
from git_agentscm.core.declarations import flag
from git_agentscm.git import commits, diffs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import moved_meanwhile
from git_agentscm.git.merging import rerere
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.operation import SeriesJournal, SeriesOperation
from git_agentscm.series.remote import shared_resolutions
from git_agentscm.series.rewrite import planning, report, resolution, sequencer, uncommitted_work
from git_agentscm.series.rewrite.planning import Outcome
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.resolution import Resolution
from git_agentscm.store import transition
from git_agentscm.store.transition import Files


class ContinueArguments(Resuming):
    keep_markers: bool = flag("Accept a resolution that still has conflict markers.")


def run(ctx: Context, args: ContinueArguments) -> Write[Resumed]:
    """Resolve the conflict and `git add` the files first. The patch keeps its author, and its message unless
    you committed it with another. It is dropped if the resolution leaves nothing of it. After a crash, this
    finishes what was interrupted.
    """
    journal = _resumption.resumable(ctx, args)
    repo, op = ctx.repo, journal.operation
    answered = sequencer.take_standing_answers(repo, op, ctx)
    resolved = resolution.read(repo, op, answered) if op.stopped else None
    if resolved and not args.keep_markers:
        resolution.refuse_markers(repo, op, resolved)

    awaited = op.rebase.awaited if op.rebase else []
    # Rerere would replay only the files that were in conflict, and so lose the rest.
    is_partial = bool(resolved and awaited and resolution.goes_beyond_conflict(repo, op, resolved))

    def work_out(resolved: Resolution) -> Outcome:
        return planning.work_out(ctx, journal, *resolution.commit(ctx, op, resolved))

    def plan() -> Planned[Resumed]:
        if resolved is None or resolved.wiped:
            return _resumption.plan(ctx, op, None, None)
        outcome, effects = _resumption.plan(ctx, op, resolved.tree, work_out(resolved))
        recorded = [shared_resolutions.REF] if awaited and not is_partial else []
        return outcome, effects.replacing(writes=[*effects.writes, *recorded])

    def end_conflict() -> None:
        worktree.end_conflict(repo, resolved=True)
        if is_partial and op.stopped:
            rerere.forget(repo, awaited, op.stopped.paths)
        else:
            _keep_resolutions(repo, op)

    def resume() -> RebaseResult | None:
        if resolved is None or resolved.wiped:
            return _recover(ctx, journal)
        found = work_out(resolved)
        if resolution.read(repo, op) != resolved:
            raise moved_meanwhile("the resolution changed while this command ran")
        files = Files(resolved.tree, snapshot=resolved.committed[-1].oid if resolved.committed else None)
        return sequencer.carry_out(ctx, found, files, first=end_conflict)

    return Write(plan, lambda: _resumption.resumed(op, resume()))


def _keep_resolutions(repo: Repository, op: SeriesOperation) -> None:
    progress, stopped = op.rebase, op.stopped
    if progress and stopped and progress.awaited:
        source = progress.todo[0].source
        # Upstream may have renamed a file, whose lines the patch has under the old name.
        paths = sorted({*stopped.paths, *diffs.changed_paths(repo, [source])[source]})
        shared_resolutions.keep(repo, progress.awaited, op.subject, paths, [progress.old_base, progress.onto])


def _recover(ctx: Context, journal: SeriesJournal) -> RebaseResult | None:
    """Do again what the journal's phase was doing."""
    repo, op = ctx.repo, journal.operation
    files = uncommitted_work.take_back(journal, commits.tree_of(repo, op.head)) if op.takes_over else None
    if files:
        transition.preflight(repo, files, commits.tree_of(repo, op.head))
        uncommitted_work.mention_saved(ctx, files.snapshot)
        journal.save(phase="applying" if op.phase == "applying" else "stopping", saved=files.saving(journal))
    if files and op.phase != "applying":
        raise sequencer.show_conflict(journal, files)
    if files and op.rebase:
        return sequencer.finish(ctx, journal, files)
    known = len(journal.operation.saved)
    report.restored(ctx, transition.complete(journal, files))
    for snapshot in journal.operation.saved[known:]:
        uncommitted_work.mention_saved(ctx, snapshot)
    return None
