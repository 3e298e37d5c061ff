"""Taking evidence and work to their union, here and on a remote."""

import time
from typing import Literal

from git_agentscm.command import Context
from git_agentscm.errors import count
from git_agentscm.git import refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model
from git_agentscm.store import namespace, unions

KINDS: dict[Literal["evidence", "work"], str] = {"evidence": unions.EVIDENCE, "work": unions.WORK}
_PATIENCE, _PATIENCE_WITH_A_LOCK = 120.0, 15.0


class Traffic(Model):
    """`unsent` says that the remote refused what this clone has for it."""

    kind: Literal["evidence", "work"]
    received: bool
    sent: bool
    unsent: bool = False


def names(prefixes: list[str]) -> list[str]:
    return [namespace.remote_name(ref, prefix) for prefix in prefixes for ref in KINDS.values()]


def forecast(repo: Repository, prefix: str, listed: dict[str, str]) -> list[Traffic]:
    found = []
    for kind, ref in KINDS.items():
        ours, theirs = refs.get(repo, ref), listed.get(namespace.remote_name(ref, prefix))
        both = unions.union(repo, ref, ours, theirs)
        found.append(Traffic(kind=kind, received=both != ours, sent=both != theirs))
    return found


def exchange(
    ctx: Context, remote: str, destination: str, prefix: str, listed: dict[str, str]
) -> list[Traffic]:
    before = refs.get(ctx.repo, unions.WORK)
    traffic = [_exchange(ctx, kind, remote, destination, prefix, listed) for kind in KINDS]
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


def _exchange(
    ctx: Context,
    kind: Literal["evidence", "work"],
    remote: str,
    destination: str,
    prefix: str,
    listed: dict[str, str],
) -> Traffic:
    """Someone who may only read can sync all the same."""
    repo, ref = ctx.repo, KINDS[kind]
    name = namespace.remote_name(ref, prefix)
    theirs, received, attempt = listed.get(name), False, 0
    began = unmoved_since = time.monotonic()

    while True:
        both, news = unions.absorb(repo, ref, theirs)
        received |= news
        if both == theirs:
            return Traffic(kind=kind, received=received, sent=False)
        push = remotes.push(repo, remote, [(name, theirs, both)], "--no-verify", "--recurse-submodules=no")
        if push.exit_code:
            attempt += 1
            unions.back_off(attempt)
            before, theirs = theirs, _fetched(repo, destination, name)
        if not push.exit_code or theirs == both:
            return Traffic(kind=kind, received=received, sent=True)
        now = time.monotonic()
        unmoved_since = now if theirs != before else unmoved_since
        waits = theirs != before or (
            unions.is_a_lock([push.stderr]) and now - unmoved_since < _PATIENCE_WITH_A_LOCK
        )
        if not waits or now - began > _PATIENCE:
            why = next(iter(push.rejected.values()), push.stderr.partition("\n")[0])
            advice = f" If it accepts only branches: {namespace.USE_BRANCHES}" * (
                not name.startswith(refs.HEADS)
            )
            ctx.notice("records_not_sent", f"Your {kind} did not reach {remote}: {why}.{advice}")
            return Traffic(kind=kind, received=received, sent=False, unsent=True)


def _fetched(repo: Repository, destination: str, name: str) -> str | None:
    theirs = remotes.list_refs(repo, destination, name).get(name)
    remotes.download(repo, destination, {name: theirs} if theirs else {})
    return theirs
