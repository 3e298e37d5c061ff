"""Show the operation that is not finished."""

from git_agentscm.commands import _fates
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.series.rewrite import unfinished
from git_agentscm.series.rewrite.operation_status import OperationSummary, summarize
from git_agentscm.store.model import Model


class OperationStatus(Model):
    operation: OperationSummary | None
    next_actions: list[str]


def run(ctx: Context, args: NoArguments) -> OperationStatus:
    """Shows the patch that is stopped, its paths, the upstream commits behind the conflict, and what can be
    run next. An operation that was killed half way shows here too.
    """
    journal = unfinished.find(ctx.repo)
    summary = summarize(ctx, journal) if journal else None
    return OperationStatus(operation=summary, next_actions=summary.next_actions if summary else [])


def show(out: Terminal, result: OperationStatus) -> Hints:
    if result.operation:
        return _fates.show_unfinished(out, result.operation)
    out.line("No operation is in progress.")
    return []
