"""Pass your leases to someone else."""

from pydantic import Field

from git_agentscm.commands.lease import _leases
from git_agentscm.commands.lease._leases import Leases, Reason, RenewArguments
from git_agentscm.core import actor
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.leases import scope
from git_agentscm.store.model import Word


class HandoffArguments(RenewArguments):
    to: Word = option(..., "NAME", "The new holder.")
    reason: Reason = Field("", description="The new lease's reason. Default: the old one's.")


def run(ctx: Context, args: HandoffArguments) -> Write[Leases]:
    """The paths are never free in between. The new holder gets a new generation, and the
    handoff is recorded.
    """
    paths, ttl = scope.parse(ctx.repo, args.paths), None if args.ttl is None else _leases.ttl(args.ttl)
    to, reason = actor.checked(args.to, "to"), _leases.reason(args.reason, force=False)
    return _leases.change(ctx, args, lambda it: it.handoff(paths, args.generation, to, reason, ttl))


def show(out: Terminal, result: Leases) -> None:
    _leases.show(out, result, out.did("Handed off", "Would hand off"))
