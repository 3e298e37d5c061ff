"""Hold some paths for a while, all or none."""

from pydantic import Field

from git_agentscm.commands.lease import _leases
from git_agentscm.commands.lease._leases import LeaseArguments, Leases, Paths, Reason
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool, flag, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs
from git_agentscm.leases import scope


class AcquireArguments(LeaseArguments):
    paths: Paths = Field(min_length=1, description="A file, a folder or DIR/**. It need not exist yet.")
    reason: Reason = Field("", description="Why; shown to whoever runs into the lease.")
    ttl: str = option("20m", "TIME", "How long: 90s, 20m, 1h30m or 2d. Default: 20m.")
    force: bool = flag("Take over live leases of others. Needs --reason, and is recorded.")


def run(ctx: Context, args: AcquireArguments) -> Write[Leases]:
    """All the paths are taken, or none. If someone else holds one, the error says who, why and until when.
    Each grant has a generation that is larger than all before it. Asking again extends the lease.
    """
    paths = scope.parse(ctx.repo, args.paths)
    ttl = _leases.ttl(args.ttl)
    reason = _leases.reason(args.reason, args.force)
    branch = refs.current_branch(ctx.repo) or ""
    return _leases.change(
        ctx, args, lambda it: it.acquire(paths, reason, ttl, force=args.force, branch=branch), waits=True
    )


def show(out: Terminal, result: Leases) -> None:
    _leases.show(out, result, out.did("Acquired", "Would acquire"))


TOOL = Tool(
    "paths reason ttl identity",
    "Hold paths before you edit them, all or none. Call it again to extend. It fails with lease_held if "
    "someone else has one: work on something else meanwhile.",
    lambda d: "You hold the paths.",
)
