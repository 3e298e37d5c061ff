"""Drop the patch in conflict, and go on."""

from git_agentscm.commands.operation import _resumption
from git_agentscm.commands.operation._resumption import Resumed, Resuming
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import command_line, unmet
from git_agentscm.git.text import squeezed
from git_agentscm.series.model.patch_arguments import HistoryReason
from git_agentscm.series.rewrite import planning, resolution, sequencer, uncommitted_work, waiting
from git_agentscm.series.rewrite.planning import Outcome
from git_agentscm.series.rewrite.report import RebaseResult


class SkipArguments(Resuming):
    reason: HistoryReason = None
    disable: bool = flag("Keep the patch as a disabled one, for `patch enable`.")


def run(ctx: Context, args: SkipArguments) -> Write[Resumed]:
    """The patch is recorded as dropped in the series' history, and stays reachable from the recovery tag.
    Edits made since the stop are kept in a commit that `log` names. A move, a squash or an enable drops no
    patch, so there it is refused. With --set-aside the patch waits instead, as do later ones that conflict.
    """
    journal = _resumption.resumable(ctx, args)
    repo, op = ctx.repo, journal.operation
    progress, stopped = op.rebase, op.stopped
    if not progress or not stopped:
        message = f"the {op.kind} was interrupted, and is not stopped at a patch"
        raise unmet(message, op.next_actions[0], details=op.details())
    waits = args.set_aside and not args.disable
    if not op.skip_drops and not waits:
        message = f"skipping would lose changes of {stopped.name}, and '{op.summary}' drops nothing"
        if progress.todo[0].joins:
            message = "a merge cannot be skipped, since that would lose all that it brings in"
        causes = [
            f"resolve the conflict and run `{op.next_actions[0]}`, or go back with `{op.next_actions[-1]}`"
        ]
        if op.kind == "enable":
            causes.append(f"to give it up, go back and run `{command_line('patch', 'drop', stopped.name)}`")
        raise unmet(message, causes=causes, details=op.details())
    if args.disable and (
        stopped.is_merge or any(todo.folds and todo.patch.id == stopped.id for todo in progress.todo)
    ):
        message = (
            f"only a whole patch can be disabled here, and {stopped.name} is a merge or takes in "
            "other changes"
        )
        raise unmet(message, details=op.details())
    resolution.committed_since(repo, op)

    def work_out() -> Outcome:
        past = waiting.past(repo, progress, op.head) if waits else None
        past = past or resolution.skipped(ctx, op, squeezed(args.reason or ""), disable=args.disable)
        return planning.work_out(ctx, journal, *past)

    def resume() -> RebaseResult:
        found = work_out()
        files = uncommitted_work.take_back(journal, commits.tree_of(repo, op.head))
        uncommitted_work.mention_saved(ctx, files.snapshot)
        return sequencer.carry_out(
            ctx, found, files, first=lambda: worktree.end_conflict(repo, resolved=False)
        )

    return Write(
        lambda: _resumption.plan(ctx, op, commits.tree_of(repo, op.head), work_out()),
        lambda: _resumption.resumed(op, resume()),
    )


def show(out: Terminal, resumed: Resumed) -> Hints:
    return _resumption.show(out, resumed, "drop")
