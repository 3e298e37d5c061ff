"""What `operation continue` and `operation skip` share."""

from typing import Literal

from git_agentscm.commands import _fates
from git_agentscm.core.command import Arguments, Context, Effects, Planned, PlanOnly, ResultOnly
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits
from git_agentscm.git.errors import invalid
from git_agentscm.series.model.operation import PatchFate, SeriesJournal, SeriesOperation
from git_agentscm.series.rewrite import report, unfinished
from git_agentscm.series.rewrite.planning import Outcome
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.steps.mechanical import Maker
from git_agentscm.series.rewrite.steps.topics import Steps
from git_agentscm.store.journal import Phase
from git_agentscm.store.model import Model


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


class Resuming(Arguments):
    resolve: bool = flag("From here on, go through conflicts as `rebase --resolve` does.")
    set_aside: bool = flag("From here on, leave conflicts waiting as `rebase --set-aside` does.")


def resumable(ctx: Context, args: Resuming) -> SeriesJournal:
    journal = unfinished.resumable(ctx)
    op, asked = journal.operation, args.model_dump(include={"resolve", "set_aside"}, exclude_defaults=True)
    if args.set_aside and (op.kind != "rebase" or (op.rebase and op.rebase.takes_by_merge)):
        raise invalid("set_aside", f"only a rebase can set patches aside, and this is '{op.summary}'")
    if op.rebase:
        journal.operation = op.replacing(rebase=op.rebase.replacing(**asked))
    return journal


def resumed(op: SeriesOperation, result: RebaseResult | None) -> Resumed:
    return Resumed(kind=op.kind, summary=op.summary, from_phase=op.phase, result=result)


def plan(ctx: Context, op: SeriesOperation, tree: str | None, found: Outcome | None) -> Planned[Resumed]:
    """`tree` is what the stopped patch leaves, and `found` what follows, if the rebase goes past it."""
    from git_agentscm.series.rewrite.forecast import Forecast

    fates = []
    if op.rebase and tree:
        progress = op.rebase
        stopped = progress.todo[0]
        parents = [op.head, *([progress.commit_of(stopped.joins)] if stopped.joins else [])]
        head = commits.private_writer(ctx.repo).create(tree, parents, "")
        steps = Steps([], progress.todo[1:], head, progress.placed | {stopped.patch.id: head})
        policy = op.old_tip if op.kind == "rebase" else None
        maker = Maker(ctx, progress.wanted(ctx.repo), op.kind)
        every = Forecast(ctx, [progress.old_base], progress.onto, steps, policy, maker).fates(
            resolve=progress.resolve
        )
        fates = [fate for fate in every if not fate.is_merge or fate.fate != "clean"]
    outcome = resumed(op, None).replacing(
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


def show(out: Terminal, resumed: Resumed, verb: str = "commit") -> Hints:
    if resumed.patch:
        out.line(f"Would {verb} ", ("bold", resumed.patch), f", then replay {_fates.tally(resumed.patches)}.")
        _fates.fates(out, resumed.patches, resumed.subjects)
        return []
    if resumed.result and resumed.kind == "rebase":
        return _fates.show_rebased(out, resumed.result)
    planned = f"Would resume the {resumed.kind} where it was interrupted."
    out.line(out.did(f"Finished: {resumed.summary}.", planned))
    for patch in resumed.result.dropped_patches if resumed.result else ():
        out.labelled("dropped", [f"{patch.name} ({patch.reason})"])
    return []
