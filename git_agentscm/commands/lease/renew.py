"""Extend your leases."""

from git_agentscm.commands.lease import _leases
from git_agentscm.commands.lease._leases import Leases, RenewArguments
from git_agentscm.core.command import Context, Write
from git_agentscm.core.terminal import Terminal
from git_agentscm.leases import scope


def run(ctx: Context, args: RenewArguments) -> Write[Leases]:
    """The generation stays. A lease that has expired, or was taken over, must be acquired again."""
    paths, ttl = scope.parse(ctx.repo, args.paths), None if args.ttl is None else _leases.ttl(args.ttl)
    return _leases.change(ctx, args, lambda it: it.renew(paths, args.generation, ttl))


def show(out: Terminal, result: Leases) -> None:
    _leases.show(out, result, out.did("Renewed", "Would renew"))
