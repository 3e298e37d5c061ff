"""Exchanging the refs that only grow. One that cannot be read, or is refused, does not stop the others."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.evidence import sharing as evidence
from git_agentscm.forge import sharing as publications
from git_agentscm.git import hooks, refs
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, count
from git_agentscm.review import sharing as reviews
from git_agentscm.review.authority import Home
from git_agentscm.series.remote import shared_resolutions
from git_agentscm.store import documents, outbox, push, unions
from git_agentscm.store.model import Model
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote
from git_agentscm.work import sharing as work

Kind = Literal["evidence", "work", "reviews", "publications"]
KINDS: dict[Kind, str] = {
    "evidence": unions.EVIDENCE,
    "work": unions.WORK,
    "reviews": unions.REVIEWS,
    "publications": unions.PUBLICATIONS,
}


class Traffic(Model):
    """`unsent` says that the remote, or the pre-push hook, refused what this clone has for it. `unreadable`
    counts what the remote has, and was skipped. Only evidence and work are listed even where there is none.
    `repository` is another that keeps the memory.
    """

    kind: Kind | Literal["memory"]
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

    def traffic(self, kind: Kind | Literal["memory"], home: Home) -> Traffic:
        return Traffic(
            kind=kind,
            received=self.received,
            sent=self.sent,
            unsent=self.unsent,
            unreadable=self.unreadable,
            repository=home.shown,
        )


def kinds(home: Home, remote: Remote) -> list[Kind]:
    if home.repository:
        always, others = list[Kind](), list[Kind](["reviews"])
    else:
        always, others = ["evidence", "work"], ["reviews", "publications"]
    here = refs.read(remote.repo, *(home.local(KINDS[kind]) for kind in others))
    return always + [k for k in others if remote.value(KINDS[k]) or home.local(KINDS[k]) in here]


def exchange(ctx: Context, home: Home, remote: Remote, ref: str) -> Exchanged:
    """Someone who may only read can sync all the same. A plan moves no ref."""
    what, local = ref.rpartition("/")[2], home.local(ref)
    choose = _chooser(ctx, home, remote, ref)
    try:
        if ref == unions.RESOLUTIONS:
            shared_resolutions.require_readable(ctx.repo, remote.value(ref))
        intake = outbox.take_in(remote, ref, local, planning=ctx.planning)
    except Error as error:
        if error.code not in documents.UNREADABLE:
            raise
        ctx.notice("record_unreadable", f"Skipped the {what} on {remote.name}: {error.message}.")
        return Exchanged(unreadable=1)
    if intake.oversized:
        number = count(len(intake.oversized), "oversized record")
        ctx.notice("record_unreadable", f"Ignored {number} in the {what} on {remote.name}.")
    if ref == unions.WORK and intake.before and intake.received:
        _mention_fenced(ctx, intake.before, intake.commit)
    found = Exchanged(intake.received, unreadable=len(intake.oversized))
    if intake.commit == remote.value(ref):
        return found
    try:
        if ctx.planning:
            push.check(remote, parcel := choose(intake.commit))
            return found._replace(sent=parcel.moves, parcel=parcel)
        return found._replace(sent=outbox.send(remote, ref, choose, local))
    except Error as error:
        mention_unsent(ctx, remote, what, error)
        return found._replace(unsent=True)


def mention_unsent(ctx: Context, remote: Remote, what: str, error: Error) -> None:
    """Raises any error that is no refusal of the push."""
    is_refusal = isinstance(error, hooks.HookRefusal) or isinstance(error.details, RemoteDetails)
    if not is_refusal and error.code != "guesses_unreviewed":
        raise error
    ctx.notice(
        "resolutions_not_sent" if what == "resolutions" else "records_not_sent",
        f"Your {what} did not reach {remote.name}: {push.in_a_sentence(error)}",
    )


def _chooser(ctx: Context, home: Home, remote: Remote, ref: str) -> Callable[[str | None], Parcel]:
    if ref == unions.REVIEWS:
        return lambda commit: reviews.parcel(ctx, remote, home, commit)
    makers: dict[str, Callable[[Remote, str | None], Parcel]] = {
        unions.EVIDENCE: evidence.parcel,
        unions.WORK: work.parcel,
        unions.PUBLICATIONS: publications.parcel,
        unions.RESOLUTIONS: shared_resolutions.parcel,
    }
    return lambda commit: makers[ref](remote, commit)


def _mention_fenced(ctx: Context, before: str, after: str | None) -> None:
    from git_agentscm.work import state

    earlier = {each.id: each.fenced for each in state.load(ctx.repo, before)[0]}
    for each in state.load(ctx.repo, after)[0]:
        if (more := each.fenced - earlier.get(each.id, each.fenced)) > 0:
            lead = " and ".join(each.rivals) or each.lead
            message = f"{each.id} was taken over by {lead}. Kept, but without effect: {count(more, 'event')}."
            ctx.notice("work_fenced", message)
