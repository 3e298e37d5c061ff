"""Show who holds what, why and until when."""

from typing import Literal

from pydantic import Field

from git_agentscm.commands.lease import _leases
from git_agentscm.commands.lease._leases import LeaseArguments, Leases, Paths
from git_agentscm.core import narration
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, Tool, flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority


class LeaseListArguments(LeaseArguments):
    paths: Paths = Field([], description="Only leases that overlap these.")
    mine: bool = flag("Only your own.")
    events: bool = flag("Also the latest takeovers, breaks and handoffs.")


class LeaseList(Leases):
    type: Literal["lease_list"] = "lease_list"


def run(ctx: Context, args: LeaseListArguments) -> LeaseList:
    """If the remote that keeps them cannot be reached, this fails with `lease_unknown`."""
    repo, me = ctx.repo, ctx.actor
    authority = LeaseAuthority(repo, args.remote)
    wanted = scope.of(repo, scope.parse(repo, args.paths) or ["**"])
    table = authority.read().table
    leases = [lease for lease in table.leases if any(map(wanted.overlaps, lease.paths))]
    events = [event for event in table.events if args.events and any(map(wanted.overlaps, event.paths))]
    shown = [lease for lease in leases if not args.mine or lease.belongs_to(me)]
    return LeaseList(**dict(_leases.leases_view(me, authority, shown, events)))


def show(out: Terminal, result: Leases) -> Hints:
    number = count(len(result.leases), "lease") if result.leases else "No leases"
    out.line(f"{number}{_leases.where(result)}. You are {result.identity}.")
    _leases.details(out, result)
    return [] if result.leases else [(command_line("lease", "acquire", "PATH"), "to take one")]


TOOL = Tool(
    "paths mine identity",
    "See who holds which paths, why and until when.",
    lambda d: f"{count(len(d['leases']), 'lease')}, {narration.those(d['leases'], 'mine')} yours.",
)


ROUTES = [Route(f"{LOCAL}leases", "events")]
