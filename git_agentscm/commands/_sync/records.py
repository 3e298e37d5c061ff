"""Exchanging the refs that only grow. One that cannot be read, or is refused, does not stop the others."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

from git_agentscm.changes.review.authority import Home
from git_agentscm.core.command import Context
from git_agentscm.git import hooks, refs
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, count
from git_agentscm.series.remote import shared_resolutions
from git_agentscm.store import documents, kinds, outbox, push, unions
from git_agentscm.store.kinds import EXCHANGED, KINDS, RecordKind
from git_agentscm.store.model import Model, one_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote


class Traffic(Model):
    """`unsent` says that the remote, or the pre-push hook, refused what this clone has for it. `unreadable`
    counts what the remote has, and was skipped. Only evidence and work are listed even where there is none.
    `repository` is another that keeps the memory.
    """

    kind: Annotated[str, one_of(*(kind.name for kind in EXCHANGED), "memory")]
    received: bool
    sent: bool
    unsent: bool = False
    unreadable: int = 0
    repository: str | None = None


class Exchanged(NamedTuple):
    """`parcel` is what a plan would send."""

    received: bool = False
    sent: bool = False
    unsent: bool = False
    unreadable: int = 0
    parcel: Parcel = Parcel()

    def traffic(self, kind: str, home: Home) -> Traffic:
        facts = {name: value for name, value in self._asdict().items() if name in Traffic.model_fields}
        return Traffic(kind=kind, repository=home.shown, **facts)


def listed(home: Home, remote: Remote) -> list[RecordKind]:
    possible = [KINDS["reviews"]] if home.repository else EXCHANGED
    here = refs.read(remote.repo, *(home.local(kind.ref) for kind in possible))
    always = (unions.EVIDENCE, unions.WORK)
    return [k for k in possible if k.ref in always or remote.value(k.ref) or home.local(k.ref) in here]


def exchange(ctx: Context, home: Home, remote: Remote, *wanted: str) -> dict[str, Exchanged]:
    """By ref. Someone who may only read can sync all the same. A plan moves no ref."""
    done, due = {}, {}
    for ref in wanted:
        try:
            intake = _take_in(ctx, home, remote, ref)
        except Error as error:
            done[ref] = failure(ctx, remote, ref.rpartition("/")[2], error)
            continue
        done[ref] = Exchanged(intake.received, unreadable=len(intake.oversized))
        if intake.commit != remote.value(ref):
            due[ref] = intake.commit
    choose = partial(_parcel, ctx, home)
    # One push saves time. Only one for each tells which is refused, and a hook must not be asked twice.
    if len(due) > 1 and not ctx.planning and not hooks.exists(ctx.repo, "pre-push"):
        try:
            sent = outbox.send_together(remote, {ref: home.local(ref) for ref in due}, choose)
            return done | {ref: done[ref]._replace(sent=True) for ref in sent}
        except Error as error:
            if error.code == "interrupted":
                raise
    for ref, commit in due.items():
        try:
            if ctx.planning:
                push.check(remote, parcel := choose(remote, ref, commit))
                done[ref] = done[ref]._replace(sent=parcel.moves, parcel=parcel)
            elif outbox.send(remote, ref, partial(choose, remote, ref), home.local(ref)):
                done[ref] = done[ref]._replace(sent=True)
        except Error as error:
            failure(ctx, remote, ref.rpartition("/")[2], error)
            done[ref] = done[ref]._replace(unsent=True)
    return done


def _take_in(ctx: Context, home: Home, remote: Remote, ref: str) -> outbox.Intake:
    if ref == unions.RESOLUTIONS:
        shared_resolutions.fetched(remote)
    intake = outbox.take_in(remote, ref, home.local(ref), planning=ctx.planning)
    if intake.oversized:
        number, what = count(len(intake.oversized), "oversized record"), ref.rpartition("/")[2]
        ctx.notice("record_unreadable", f"Ignored {number} in the {what} on {remote.name}.")
    if ref == unions.WORK and intake.before and intake.received:
        _mention_work(ctx, intake.before, intake.commit)
    return intake


def _parcel(ctx: Context, home: Home, remote: Remote, ref: str, commit: str | None) -> Parcel:
    choose: Callable[..., Parcel] = kinds.load(str(KINDS[ref.rpartition("/")[2]].parcel))
    return choose(ctx, remote, home, commit) if ref == unions.REVIEWS else choose(remote, commit)


def failure(ctx: Context, remote: Remote, what: str, error: Error) -> Exchanged:
    """Raises any error that is neither of unreadable records nor a refusal of the push."""
    if error.code in documents.UNREADABLE:
        ctx.notice("record_unreadable", f"Skipped the {what} on {remote.name}: {error.message}.")
        return Exchanged(unreadable=1)
    if not isinstance(error, hooks.HookRefusal) and not isinstance(error.details, RemoteDetails):
        error.raise_unless("guesses_unreviewed")
    failed = "may not have reached" if error.code == "publication_uncertain" else "did not reach"
    message = f"Your {what} {failed} {remote.name}: {push.in_a_sentence(error)}"
    ctx.notice("resolutions_not_sent" if what == "resolutions" else "records_not_sent", message)
    return Exchanged(unsent=True)


def _mention_work(ctx: Context, before: str, after: str | None) -> None:
    from git_agentscm.changes import backlog
    from git_agentscm.changes.work import state

    old, new = (state.load(ctx.repo, commit)[0] for commit in (before, after))
    backlog.mention_freed(ctx, new, {w.id for w in old if w.open} & {w.id for w in new if not w.open})
    earlier = {each.id: each.fenced for each in old}
    for each in new:
        if (more := each.fenced - earlier.get(each.id, each.fenced)) > 0:
            lead = " and ".join(each.rivals) or each.lead or "the backlog"
            message = f"{each.id} was taken over by {lead}. Kept, but without effect: {count(more, 'event')}."
            ctx.notice("work_fenced", message)
