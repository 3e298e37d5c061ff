"""Let go of your leases."""

from pydantic import Field

from git_agentscm.commands.lease import _leases
from git_agentscm.commands.lease._leases import Generation, LeaseArguments, Leases, Paths, Reason
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool, flag
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import count, invalid
from git_agentscm.leases import scope


class ReleaseArguments(LeaseArguments):
    paths: Paths = Field([], description="Only these. Default: all of yours.")
    generation: Generation = None
    force: bool = flag("End others' leases on PATH too. Needs --reason, and is recorded.")
    reason: Reason = Field("", description="Why another's lease is ended.")


def run(ctx: Context, args: ReleaseArguments) -> Write[Leases]:
    """Releasing what nobody holds does nothing, and is no error."""
    paths, reason = scope.parse(ctx.repo, args.paths), _leases.reason(args.reason, args.force)
    if args.force and not paths:
        raise invalid("paths", "--force needs the paths to free")
    forced_by = reason if args.force else None
    return _leases.change(ctx, args, lambda it: it.release(paths, args.generation, forced_by))


def show(out: Terminal, result: Leases) -> None:
    verb = out.did("Released", "Would release")
    paths = sorted({path for lease in result.leases for path in lease.paths})
    if not paths:
        out.line(f"{result.identity} holds nothing to release{_leases.where(result)}.")
        return
    out.line(f"{verb} {count(len(paths), 'path')}{_leases.where(result)}.")
    out.some(paths, "    ")
    _leases.details(out, result.replacing(leases=[]))


TOOL = Tool(
    "paths identity",
    "Let go of your leases; without paths, of all.",
    lambda d: f"Released {count(len(d['leases']), 'lease')}.",
    idempotent=True,
)
