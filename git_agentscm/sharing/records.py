"""Taking the refs that only grow to their union, here and on a remote."""

import time
from typing import Literal

from git_agentscm.command import Context
from git_agentscm.errors import count
from git_agentscm.git import refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model
from git_agentscm.review.authority import Home
from git_agentscm.review.remote import Reading
from git_agentscm.store import namespace, unions

Kind = Literal["evidence", "work", "reviews", "publications"]
KINDS: dict[Kind, str] = {
    "evidence": unions.EVIDENCE,
    "work": unions.WORK,
    "reviews": unions.REVIEWS,
    "publications": unions.PUBLICATIONS,
}
_PATIENCE, _PATIENCE_WITH_A_LOCK = 120.0, 15.0


class Traffic(Model):
    """`unsent` says that the remote refused what this clone has for it. Only evidence and work are listed
    even where there is none. `repository` is another that keeps the memory.
    """

    kind: Kind | Literal["memory"]
    received: bool
    sent: bool
    unsent: bool = False
    repository: str | None = None


def _kinds(repo: Repository, home: Home, reading: Reading) -> list[Kind]:
    wanted: list[Kind] = ["reviews"] if home.repository else list(KINDS)
    here = refs.read(repo, *(home.local(KINDS[kind]) for kind in wanted))
    used = (kind for kind in wanted if reading.value(KINDS[kind]) or home.local(KINDS[kind]) in here)
    return list(dict.fromkeys([*wanted[:2] * (not home.repository), *used]))


def forecast(repo: Repository, home: Home, reading: Reading) -> list[Traffic]:
    found = []
    for kind in _kinds(repo, home, reading):
        ref, theirs = home.local(KINDS[kind]), reading.value(KINDS[kind])
        both = unions.union(repo, ref, ours := refs.get(repo, ref), theirs)
        found.append(
            Traffic(kind=kind, received=both != ours, sent=both != theirs, repository=home.repository)
        )
    return found


def exchange(ctx: Context, home: Home, reading: Reading) -> list[Traffic]:
    before = refs.get(ctx.repo, unions.WORK)
    traffic = [exchange_one(ctx, kind, home, reading) for kind in _kinds(ctx.repo, home, reading)]
    if before and any(each.kind == "work" and each.received for each in traffic):
        _mention_fenced(ctx, before)
    return traffic


def _mention_fenced(ctx: Context, before: str) -> None:
    from git_agentscm.work import state

    earlier = {work.id: work.fenced for work in state.load(ctx.repo, before)[0]}
    for work in state.load(ctx.repo, refs.get(ctx.repo, unions.WORK))[0]:
        if (more := work.fenced - earlier.get(work.id, work.fenced)) > 0:
            lead = " and ".join(work.rivals) or work.lead
            message = f"{work.id} was taken over by {lead}. Kept, but without effect: {count(more, 'event')}."
            ctx.notice("work_fenced", message)


def exchange_one(ctx: Context, kind: Kind, home: Home, reading: Reading) -> Traffic:
    """Someone who may only read can sync all the same."""
    repo, ref, remote = ctx.repo, home.local(KINDS[kind]), reading.remote
    name, theirs, received, attempt = reading.name(KINDS[kind]), reading.value(KINDS[kind]), False, 0
    began = unmoved_since = time.monotonic()

    def traffic(*, sent: bool, unsent: bool = False) -> Traffic:
        return Traffic(kind=kind, received=received, sent=sent, unsent=unsent, repository=home.repository)

    while True:
        both, news = unions.absorb(repo, ref, theirs)
        received |= news
        if both == theirs:
            return traffic(sent=False)
        push = remotes.push(repo, remote, [(name, theirs, both)], "--no-verify", "--recurse-submodules=no")
        if push.exit_code:
            attempt += 1
            unions.back_off(attempt)
            before, theirs = theirs, _fetched(repo, reading.destination, name)
        if not push.exit_code or theirs == both:
            return traffic(sent=True)
        now = time.monotonic()
        unmoved_since = now if theirs != before else unmoved_since
        waits = theirs != before or (
            unions.is_a_lock([push.stderr]) and now - unmoved_since < _PATIENCE_WITH_A_LOCK
        )
        if not waits or now - began > _PATIENCE:
            advice = f" If it accepts only branches: {namespace.USE_BRANCHES}" * (
                not name.startswith(refs.HEADS)
            )
            ctx.notice("records_not_sent", f"Your {kind} did not reach {remote}: {push.why}.{advice}")
            return traffic(sent=False, unsent=True)


def _fetched(repo: Repository, destination: str, name: str) -> str | None:
    theirs = remotes.list_refs(repo, destination, name).get(name)
    remotes.download(repo, destination, {name: theirs} if theirs else {})
    return theirs
