"""Hold some paths for a while, all or none."""

from typing import Literal

from git_agentscm.commands.lease import _leases
from git_agentscm.commands.lease._leases import AcquireArguments, Leases
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs
from git_agentscm.leases import scope


class Acquired(Leases):
    type: Literal["lease_acquire"] = "lease_acquire"


def run(ctx: Context, args: AcquireArguments) -> Write[Acquired]:
    """All the paths are taken, or none. If someone else holds one, the error says who, why and until when.
    Each grant has a generation that is larger than all before it. Asking again extends the lease.
    """
    paths, ttl, reason = (
        scope.parse(ctx.repo, args.paths),
        _leases.seconds(args.ttl),
        _leases.reason(args.reason, args.force),
    )
    branch = refs.current_branch(ctx.repo) or ""
    return _leases.change(
        ctx, args, Acquired, lambda it: it.acquire(paths, reason, ttl, force=args.force, branch=branch)
    )


def show(out: Terminal, result: Leases) -> None:
    _leases.show(out, result, out.did("Acquired", "Would acquire"))


TOOL = Tool(
    "lease_acquire",
    "paths reason ttl identity",
    "Hold paths before you edit them, all or none. Call it again to extend. It fails with lease_held if "
    "someone else has one: work on something else meanwhile.",
    lambda d: "You hold the paths.",
)
