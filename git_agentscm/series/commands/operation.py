from typing import Annotated, Literal, TypeVar

from pydantic import Field

from git_agentscm.core.command import (
    Arguments,
    Cli,
    Context,
    Effects,
    NoArguments,
    Planned,
    PlanOnly,
    ResultOnly,
    Write,
)
from git_agentscm.git import commits, diffs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, moved_meanwhile
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
from git_agentscm.series.model.operation import PatchFate, SeriesJournal, SeriesOperation
from git_agentscm.series.model.patch_arguments import Text
from git_agentscm.series.remote import shared_resolutions
from git_agentscm.series.rewrite import planning, report, resolution, sequencer, uncommitted_work, unfinished
from git_agentscm.series.rewrite.operation_status import OperationSummary, summarize
from git_agentscm.series.rewrite.planning import Outcome
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.resolution import Resolution
from git_agentscm.series.rewrite.steps.topics import Steps
from git_agentscm.store import transition
from git_agentscm.store.journal import Phase
from git_agentscm.store.model import Model
from git_agentscm.store.transition import Files


class OperationStatus(Model):
    type: Literal["operation_status"] = "operation_status"
    operation: OperationSummary | None
    next_actions: list[str]


class Resumed(Model):
    """`result` is there when the operation replayed patches.

    In a plan, `patch` is the one that is stopped, and `patches` forecasts those after it. `next_phase` says
    whether it would stop again. `ref_updates` is empty then.
    """

    kind: str
    summary: str
    from_phase: Phase
    result: ResultOnly[RebaseResult | None] = None
    next_phase: PlanOnly[Literal["conflict", "done"]] = "done"
    patch: PlanOnly[str | None] = None
    patches: PlanOnly[list[PatchFate]] = []
    subjects: PlanOnly[dict[str, str]] = {}


ResumedT = TypeVar("ResumedT", bound=Resumed)


class ContinueResult(Resumed):
    type: Literal["operation_continue"] = "operation_continue"


class SkipResult(Resumed):
    type: Literal["operation_skip"] = "operation_skip"


class Resuming(Arguments):
    resolve: bool = Field(False, description="From here on, go through conflicts as `rebase --resolve` does.")


class SkipArguments(Resuming):
    reason: Annotated[Text | None, Cli(("-r", "--reason"), "TEXT")] = Field(
        None, description="Why; kept in the series' history."
    )
    disable: bool = Field(False, description="Keep the patch as a disabled one, for `patch enable`.")


class ContinueArguments(Resuming):
    keep_markers: bool = Field(False, description="Accept a resolution that still has conflict markers.")


def status(ctx: Context, args: NoArguments) -> OperationStatus:
    """Shows the patch that is stopped, its paths, the upstream commits behind the conflict, and what can be
    run next. An operation that was killed half way shows here too.
    """
    journal = unfinished.find(ctx.repo)
    summary = summarize(ctx, journal) if journal else None
    return OperationStatus(operation=summary, next_actions=summary.next_actions if summary else [])


def continue_(ctx: Context, args: ContinueArguments) -> Write[ContinueResult]:
    """Resolve the conflict and `git add` the files first. The patch keeps its author, and its message unless
    you committed it with another. It is dropped if the resolution leaves nothing of it. After a crash, this
    finishes what was interrupted.
    """
    journal = _resumable(ctx, args)
    repo, op = ctx.repo, journal.operation
    resolved = resolution.read(repo, op) if op.stopped else None
    if resolved and not args.keep_markers:
        resolution.refuse_markers(repo, op, resolved)

    awaited = op.rebase.awaited if op.rebase else []
    # Rerere would replay only the files that were in conflict, and so lose the rest.
    is_partial = bool(resolved and awaited and resolution.goes_beyond_conflict(repo, op, resolved))

    def work_out(resolved: Resolution) -> Outcome:
        return planning.work_out(ctx, op, Merger(repo), *resolution.commit(ctx, op, resolved))

    def plan() -> Planned[ContinueResult]:
        if resolved is None or resolved.wiped:
            return _plan(ctx, ContinueResult, op, None, None)
        outcome, effects = _plan(ctx, ContinueResult, op, resolved.tree, work_out(resolved))
        recorded = [shared_resolutions.REF] if awaited and not is_partial else []
        return outcome, effects.model_copy(update={"writes": [*effects.writes, *recorded]})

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
        return sequencer.carry_out(ctx, journal, found, files, first=end_conflict)

    return Write(plan, lambda: _resumed(ContinueResult, op, resume()))


def _resumable(ctx: Context, args: Resuming) -> SeriesJournal:
    journal = unfinished.resumable(ctx)
    if args.resolve and (progress := journal.operation.rebase):
        changes = {"rebase": progress.model_copy(update={"resolve": True})}
        journal.operation = journal.operation.model_copy(update=changes)
    return journal


def _keep_resolutions(repo: Repository, op: SeriesOperation) -> None:
    progress, stopped = op.rebase, op.stopped
    if progress and stopped and progress.awaited:
        source = progress.todo[0].source
        # Upstream may have renamed a file, whose lines the patch has under the old name.
        paths = sorted({*stopped.paths, *diffs.changed_paths(repo, [source])[source]})
        shared_resolutions.keep(repo, progress.awaited, op.subject, paths, [progress.old_base, progress.onto])


def skip(ctx: Context, args: SkipArguments) -> Write[SkipResult]:
    """The patch is recorded as dropped in the series' history, and stays reachable from the recovery tag.
    Edits made since the stop are kept in a commit that `log` names. A move, a squash or an enable drops no
    patch, so there it is refused.
    """
    journal = _resumable(ctx, args)
    repo, op = ctx.repo, journal.operation
    progress, stopped = op.rebase, op.stopped
    if not progress or not stopped:
        message = f"the {op.kind} was interrupted, and is not stopped at a patch"
        raise Error("precondition_failed", message, details=op.details(), suggest=op.next_actions[0])
    if not op.skip_drops:
        message = f"skipping would lose changes of {stopped.name}, and '{op.summary}' drops nothing"
        if progress.todo[0].joins:
            message = "a merge cannot be skipped, since that would lose all that it brings in"
        causes = [
            f"resolve the conflict and run `{op.next_actions[0]}`, or go back with `{op.next_actions[-1]}`"
        ]
        raise Error("precondition_failed", message, causes=causes, details=op.details())
    if args.disable and (
        stopped.is_merge or any(todo.folds and todo.patch.id == stopped.id for todo in progress.todo)
    ):
        message = (
            f"only a whole patch can be disabled here, and {stopped.name} is a merge or takes in "
            "other changes"
        )
        raise Error("precondition_failed", message, details=op.details())
    resolution.committed_since(repo, op)

    def work_out() -> Outcome:
        past = resolution.skipped(ctx, op, squeezed(args.reason or ""), disable=args.disable)
        return planning.work_out(ctx, op, Merger(repo), *past)

    def resume() -> RebaseResult:
        found = work_out()
        files = uncommitted_work.take_back(journal, commits.tree_of(repo, op.head))
        uncommitted_work.mention_saved(ctx, files.snapshot)
        return sequencer.carry_out(
            ctx, journal, found, files, first=lambda: worktree.end_conflict(repo, resolved=False)
        )

    return Write(
        lambda: _plan(ctx, SkipResult, op, commits.tree_of(repo, op.head), work_out()),
        lambda: _resumed(SkipResult, op, resume()),
    )


def _resumed(model: type[ResumedT], op: SeriesOperation, result: RebaseResult | None) -> ResumedT:
    return model(kind=op.kind, summary=op.summary, from_phase=op.phase, result=result)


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


def _plan(
    ctx: Context, model: type[ResumedT], op: SeriesOperation, tree: str | None, found: Outcome | None
) -> Planned[ResumedT]:
    """`tree` is what the stopped patch leaves, and `found` what follows, if the rebase goes past it."""
    from git_agentscm.series.rewrite import forecast

    fates = []
    if op.rebase and tree:
        progress = op.rebase
        stopped = progress.todo[0]
        parents = [op.head, *([progress.commit_of(stopped.joins)] if stopped.joins else [])]
        head = commits.private_writer(ctx.repo).create(tree, parents, "")
        steps = Steps([], progress.todo[1:], head, progress.placed | {stopped.patch.id: head})
        every = forecast.fates(
            ctx, Merger(ctx.repo), [progress.old_base], progress.onto, steps, resolve=progress.resolve
        )
        fates = [fate for fate in every if not fate.is_merge or fate.fate != "clean"]
    outcome = model(
        kind=op.kind,
        summary=op.summary,
        from_phase=op.phase,
        next_phase="conflict" if (found.conflict if found else op.stopped) else "done",
        patch=op.stopped.name if op.stopped else None,
        patches=fates,
        subjects=report.subjects(ctx.repo, fates),
    )
    return outcome, Effects(
        writes=["the index and files"] if op.checkout else [],
        hooks=["post-rewrite"] if op.rebase else [],
        ref_updates=found.updates if found else op.ref_updates,
    )
