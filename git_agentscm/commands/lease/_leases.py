"""What the verbs of `lease` share: arguments, the outcome, the way to edit the table, and the text."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from git_agentscm.core import actor, lists
from git_agentscm.core.command import Acting, Cli, Context, Effects, Planned, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.error_details import LeaseDetails
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.text import squeezed
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.rules import LeaseEditor
from git_agentscm.leases.table import Lease, TableEvent
from git_agentscm.store.model import Model, Word, seconds

Paths = Annotated[list[str], Cli(positional=True, metavar="PATH"), Field(max_length=1000)]
Reason = Annotated[str, Cli(("-m", "--reason"), "TEXT"), Field(max_length=500)]
Generation = Annotated[
    int | None,
    Cli(metavar="N"),
    Field(ge=1, description="Only the lease of this generation; `lease_lost` if it is no longer yours."),
]


class LeaseArguments(Acting):
    remote: Word | None = option(
        None,
        "REMOTE",
        "The remote that keeps the leases, or . for this repository. Default: agentscm.leaseRemote.",
    )


class RenewArguments(LeaseArguments):
    paths: Paths = Field([], description="Only the leases on these. Default: all of yours.")
    generation: Generation = None
    ttl: str | None = option(None, "TIME", "How long from now. Default: as before.")


class LeaseView(Model):
    """`ttl` is in seconds. An `automatic` lease was taken by an agent's hook. `branch` was checked out
    when it was asked for. `mine` is from the caller's view.
    """

    holder: str
    paths: list[str]
    reason: str
    generation: int
    acquired_at: str
    expires_at: str
    ttl: int
    worktree: str
    automatic: bool
    branch: str | None
    mine: bool


class LeaseEvent(Model):
    """`kind` is `takeover`, `break` or `handoff`. `generation` is that of the lease that lost `paths`."""

    kind: str
    time: str
    by: str
    previous_holder: str
    new_holder: str | None
    paths: list[str]
    reason: str
    generation: int


class Leases(Model):
    """`remote` is null if this repository keeps the leases. A release lists the paths that were let go."""

    identity: str
    remote: str | None
    leases: list[LeaseView]
    events: list[LeaseEvent]


def change(
    ctx: Context, args: LeaseArguments, edit: Callable[[LeaseEditor], list[Lease]], *, waits: bool = False
) -> Write[Leases]:
    """With `waits`, the holder of a lease that is in the way is told who waits for it."""
    me, authority = ctx.actor, LeaseAuthority(ctx.repo, args.remote)

    def outcome(editor: LeaseEditor) -> Leases:
        return leases_view(me, authority, edit(editor), editor.recorded)

    def plan() -> Planned[Leases]:
        reading = authority.read()
        facts = outcome(editor := LeaseEditor(ctx.repo, reading.table, me))
        where = [reading.ref + (f" on {authority.remote}" if authority.remote else "")]
        return facts, Effects(reads=where, writes=where if editor.table != reading.table else [])

    def apply() -> Leases:
        try:
            return authority.change(me, outcome)
        except Error as error:
            if waits and isinstance(error.details, LeaseDetails):
                from git_agentscm.changes.inbox import letters

                waiting = [letters.of_waiting(e.holder, e.paths, e.expires_at) for e in error.details.leases]
                letters.post(ctx.repo, me.name, waiting, shared=bool(authority.remote))
            raise

    return Write(plan, apply)


def leases_view(
    me: actor.Actor, authority: LeaseAuthority, leases: list[Lease], events: list[TableEvent]
) -> Leases:
    live = [each._asdict() | {"branch": each.branch or None, "mine": each.belongs_to(me)} for each in leases]
    told = [each._asdict() | {"new_holder": each.new_holder or None} for each in events]
    return Leases.model_validate(
        {"identity": me.name, "remote": authority.remote, "leases": live, "events": told}
    )


def ttl(text: str) -> int:
    try:
        return seconds(text)
    except ValueError as error:
        raise invalid("ttl", f"ttl {error}") from None


def reason(text: str, force: bool) -> str:
    if force and not text.strip():
        suggest = command_line("lease", "list")
        raise invalid("reason", "--force needs a --reason, which the holder will be shown", suggest)
    return squeezed(text)


def show(out: Terminal, result: Leases, verb: str) -> None:
    out.line(f"{verb} {count(len(result.leases), 'lease')}{where(result)}.")
    details(out, result)


def where(result: Leases) -> str:
    return f" on {result.remote}" if result.remote else ""


def details(out: Terminal, result: Leases) -> None:
    for lease in result.leases:
        out.gap()
        you = " (you)" if lease.mine else ""
        lists.lease(out, lease.holder + you, lease.paths, lease.reason, lease.expires_at)
        out.labelled("generation", [str(lease.generation)])
    if result.events:
        out.gap()
    for event in result.events:
        to = f" to {event.new_holder}" if event.new_holder else ""
        moved = f"{', '.join(event.paths)} from {event.previous_holder}{to}"
        why = f" ({event.reason})" if event.reason else ""
        out.line(("dim", event.time), " ", ("yellow", event.kind), f" by {event.by}: {moved}{why}")
