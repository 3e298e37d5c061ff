from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Cli, Context, Effects, Planned, ResultT, Write
from git_agentscm.git import refs
from git_agentscm.git.error_details import LeaseDetails
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.text import squeezed
from git_agentscm.inbox import letters
from git_agentscm.leases import scope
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
    remote: Annotated[Word | None, Cli(metavar="REMOTE")] = Field(
        None,
        description="The remote that keeps the leases, or . for this repository. Default: "
        "agentscm.leaseRemote.",
    )


class AcquireArguments(LeaseArguments):
    paths: Paths = Field(min_length=1, description="A file, a folder or DIR/**. It need not exist yet.")
    reason: Reason = Field("", description="Why; shown to whoever runs into the lease.")
    ttl: Annotated[str, Cli(metavar="TIME")] = Field(
        "20m", description="How long: 90s, 20m, 1h30m or 2d. Default: 20m."
    )
    force: bool = Field(
        False, description="Take over live leases of others. Needs --reason, and is recorded."
    )


class RenewArguments(LeaseArguments):
    paths: Paths = Field([], description="Only the leases on these. Default: all of yours.")
    generation: Generation = None
    ttl: Annotated[str | None, Cli(metavar="TIME")] = Field(
        None, description="How long from now. Default: as before."
    )


class ReleaseArguments(LeaseArguments):
    paths: Paths = Field([], description="Only these. Default: all of yours.")
    generation: Generation = None
    force: bool = Field(False, description="End others' leases on PATH too. Needs --reason, and is recorded.")
    reason: Reason = Field("", description="Why another's lease is ended.")


class HandoffArguments(RenewArguments):
    to: Annotated[Word, Cli(metavar="NAME")] = Field(description="The new holder.")
    reason: Reason = Field("", description="The new lease's reason. Default: the old one's.")


class LeaseListArguments(LeaseArguments):
    paths: Paths = Field([], description="Only leases that overlap these.")
    mine: bool = Field(False, description="Only your own.")
    events: bool = Field(False, description="Also the latest takeovers, breaks and handoffs.")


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
    """`remote` is null if this repository keeps the leases."""

    identity: str
    remote: str | None
    leases: list[LeaseView]
    events: list[LeaseEvent]


class LeaseList(Leases):
    type: Literal["lease_list"] = "lease_list"


class Acquired(Leases):
    type: Literal["lease_acquire"] = "lease_acquire"


class Renewed(Leases):
    type: Literal["lease_renew"] = "lease_renew"


class Released(Leases):
    """`leases` have the paths that were let go."""

    type: Literal["lease_release"] = "lease_release"


class HandedOff(Leases):
    type: Literal["lease_handoff"] = "lease_handoff"


def acquire(ctx: Context, args: AcquireArguments) -> Write[Acquired]:
    """All the paths are taken, or none. If someone else holds one, the error says who, why and until when.
    Each grant has a generation that is larger than all before it. Asking again extends the lease.
    """
    paths, ttl, reason = (
        scope.parse(ctx.repo, args.paths),
        _seconds(args.ttl),
        _reason(args.reason, args.force),
    )
    branch = refs.current_branch(ctx.repo) or ""
    return _change(
        ctx, args, Acquired, lambda it: it.acquire(paths, reason, ttl, force=args.force, branch=branch)
    )


def renew(ctx: Context, args: RenewArguments) -> Write[Renewed]:
    """The generation stays. A lease that has expired, or was taken over, must be acquired again."""
    paths, ttl = scope.parse(ctx.repo, args.paths), None if args.ttl is None else _seconds(args.ttl)
    return _change(ctx, args, Renewed, lambda it: it.renew(paths, args.generation, ttl))


def release(ctx: Context, args: ReleaseArguments) -> Write[Released]:
    """Releasing what nobody holds does nothing, and is no error."""
    paths, reason = scope.parse(ctx.repo, args.paths), _reason(args.reason, args.force)
    if args.force and not paths:
        raise invalid("paths", "--force needs the paths to free")
    forced_by = reason if args.force else None
    return _change(ctx, args, Released, lambda it: it.release(paths, args.generation, forced_by))


def handoff(ctx: Context, args: HandoffArguments) -> Write[HandedOff]:
    """The paths are never free in between. The new holder gets a new generation, and the
    handoff is recorded.
    """
    paths, ttl = scope.parse(ctx.repo, args.paths), None if args.ttl is None else _seconds(args.ttl)
    to, reason = actor.checked(args.to, "to"), _reason(args.reason, force=False)
    return _change(ctx, args, HandedOff, lambda it: it.handoff(paths, args.generation, to, reason, ttl))


def list_(ctx: Context, args: LeaseListArguments) -> LeaseList:
    """If the remote that keeps them cannot be reached, this fails with `lease_unknown`."""
    repo, me = ctx.repo, actor.identify(ctx.repo, args.identity)
    authority, wanted = (
        LeaseAuthority(repo, args.remote),
        scope.of(repo, scope.parse(repo, args.paths) or ["**"]),
    )
    table = authority.read().table
    leases = [lease for lease in table.leases if any(map(wanted.overlaps, lease.paths))]
    events = [event for event in table.events if args.events and any(map(wanted.overlaps, event.paths))]
    shown = [lease for lease in leases if not args.mine or lease.belongs_to(me)]
    return LeaseList(**dict(_facts(me, authority, shown, events)))


def _change(
    ctx: Context,
    args: LeaseArguments,
    result_type: type[ResultT],
    edit: Callable[[LeaseEditor], list[Lease]],
) -> Write[ResultT]:
    me, authority = actor.identify(ctx.repo, args.identity), LeaseAuthority(ctx.repo, args.remote)

    def plan() -> Planned[ResultT]:
        reading = authority.read()
        editor = LeaseEditor(ctx.repo, reading.table, me)
        facts = _facts(me, authority, edit(editor), editor.recorded)
        where = [reading.ref + (f" on {authority.remote}" if authority.remote else "")]
        writes = where if editor.table != reading.table else []
        return result_type(**dict(facts)), Effects(reads=where, writes=writes)

    def apply() -> ResultT:
        try:
            editor, leases = authority.change(me, edit)
        except Error as error:
            if isinstance(args, AcquireArguments) and isinstance(error.details, LeaseDetails):
                waiting = [letters.of_waiting(e.holder, e.paths, e.expires_at) for e in error.details.leases]
                letters.post(ctx.repo, me.name, waiting, shared=bool(authority.remote))
            raise
        return result_type(**dict(_facts(me, authority, leases, editor.recorded)))

    return Write(plan, apply)


def _facts(
    me: actor.Actor, authority: LeaseAuthority, leases: list[Lease], events: list[TableEvent]
) -> Leases:
    return Leases(
        identity=me.name,
        remote=authority.remote,
        leases=[
            LeaseView.model_validate(
                lease._asdict() | {"branch": lease.branch or None, "mine": lease.belongs_to(me)}
            )
            for lease in leases
        ],
        events=[
            LeaseEvent.model_validate(event._asdict() | {"new_holder": event.new_holder or None})
            for event in events
        ],
    )


def _seconds(text: str) -> int:
    try:
        return seconds(text)
    except ValueError as error:
        raise invalid("ttl", f"ttl {error}") from None


def _reason(text: str, force: bool) -> str:
    if force and not text.strip():
        suggest = command_line("lease", "list")
        raise invalid("reason", "--force needs a --reason, which the holder will be shown", suggest)
    return squeezed(text)
