"""Publish it, under its original lease."""

from typing import Annotated

from pydantic import Field

from git_agentscm.commands import publish
from git_agentscm.commands.pr import _requests
from git_agentscm.commands.publish import Override, PublishResult
from git_agentscm.core.command import Acting, Context, Planned, Write
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.forks.binding import PROPOSALS
from git_agentscm.forge import attempts, connection, publication_log, sharing
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.records import Proposal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, command_line, count, not_found, unmet
from git_agentscm.series.model import current, own_commits, record
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote import pending_push, proposed, public_record, published
from git_agentscm.series.remote.pending_push import PendingPush
from git_agentscm.series.remote.published import Published
from git_agentscm.store import journal, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote


class PromoteArguments(Acting):
    append: bool = flag("As a fast-forward to the request's own head.")
    expect: Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")] | None = option(
        None, "COMMIT", "Refuse unless the request's head is still this, which you reviewed."
    )
    override: Override = None


def run(ctx: Context, args: PromoteArguments) -> Write[PublishResult]:
    """Publishes the series as it was proposed, from any clone, provided that the remote's branch is where it
    was then. The gates must be satisfied, and the request must not be closed; its approvals are not read.
    """
    stored = proposed.as_the_fork(ctx.repo, current.require(ctx.repo))
    draft, found = _as_proposed(ctx, stored, args.expect, append=args.append)
    pushing = publish.carry_out(ctx, draft, args.override, promoting=True)

    def apply() -> PublishResult:
        result = pushing.apply()
        _conclude(ctx, found, result.remote, result.head)
        return result

    def plan() -> Planned[PublishResult]:
        outcome, effects = pushing.plan()
        return outcome, effects.replacing(writes=[*effects.writes, unions.PUBLICATIONS])

    return Write(plan, apply)


def _as_proposed(
    ctx: Context, stored: StoredSeries, expected: str | None, *, append: bool
) -> tuple[PendingPush, Publication]:
    """The push that was proposed, under the leases that it had then. This clone's own series is not
    sent.
    """
    repo, remote = ctx.repo, pending_push.downstream(ctx.repo, stored)
    there = Remote(repo, remote)
    branch_ref, state_ref = refs.HEADS + stored.record.branch, there.name_of(stored.record.ref)
    own = refs.HEADS + PROPOSALS + stored.record.branch
    there.fetch(branch_ref, stored.record.ref, publication_log.REF)
    listed = there.listed
    found, proposal = _open_one(ctx, stored, remote)
    head, actual = found.manifest.head, listed.get(branch_ref)
    if expected and not head.startswith(expected):
        raise unmet(f"the proposal is now {head[:12]}", command_line("pr", "status"))
    series = published.read(there, stored.record.id, proposal.state).record
    if series.tip != own_commits.without_append_merges(repo, head) and series.tip != head:
        raise Error("manifest_invalid", f"{found.id} holds another series than its request shows")
    arrived = actual in (series.tip, head) and history.reaches(
        repo, [listed.get(state_ref, head)], proposal.state
    )
    if not arrived and (actual, listed.get(state_ref)) != (proposal.lease, proposal.state_lease):
        lost = history.walk(repo, [actual], [proposal.lease]) if actual else []
        raise Error(
            "remote_advanced",
            f"{remote}/{series.branch} has changed since the proposal"
            + (f", by {count(len(lost), 'commit')}" if lost else ""),
            causes=["nothing was pushed; sync, rebase, and propose again"],
            details=RemoteDetails(
                remote, branch_ref, proposal.lease, actual, commits=commits.summaries(repo, lost[:50])
            ),
            suggest=command_line("sync"),
        )
    if not arrived and listed.get(own, head) != head:
        problem = f"someone has pushed to {own.removeprefix(refs.HEADS)}, and promoting would leave that out"
        raise unmet(problem, causes=["bring those commits into the series, and propose again"])
    state = listed[state_ref] if arrived else proposal.state
    if (tip := actual if arrived else head if append else series.tip) != series.tip or series.guesses:
        series = series.replacing(tip=tip, guesses=[])
        state = state if arrived else record.write(repo, series, [state], "promote")
    public = Published(state, series)
    tags = published.missing_tags(there, series.history)
    ours = current.follow(ctx, stored)
    if stored.binding.series != series.id and not arrived:
        _refuse_unproposed(ctx, ours, series)
    after = []
    if stored.binding.series == series.id and ours.series.is_published_as(series):
        # The request has shown its guesses to its reviewers.
        mine = ours.series.replacing(history=published.joint_history(series, ours.series), guesses=[])
        own_state = public_record.remembered(there, mine, stored.state, public, changed=True)
        after = [published.exchanging(repo, remote, series.id, state)]
        after.append(RefUpdate(ref=series.ref, old=stored.state, new=own_state))
    else:
        way = f"`{command_line('sync')}` on that branch takes it in"
        ctx.notice("series_behind", f"Promoting does not move this clone's {series.branch}; {way}.")
    draft = PendingPush(
        journal.new_id(),
        ours,
        series,
        public,
        history.reaches(repo, [series.tip], proposal.lease),
        there,
        branch=RefUpdate(ref=branch_ref, old=actual, new=series.tip),
        state=RefUpdate(ref=state_ref, old=listed.get(state_ref), new=state),
        tags=public_record.tags(there, public, record.read(repo, listed[state_ref], state_ref), tags),
        before=tags,
        after=after,
    )
    return draft, found


def _refuse_unproposed(ctx: Context, ours: Current, series: Series) -> None:
    """On the proposal's own branch, whoever has just corrected it means the correction to go too."""
    had = published.last_proposed(ctx.repo, ours.binding)
    here, *there = (
        (commits.tree_of(ctx.repo, each.tip), {patch.id for patch in each.waiting})
        for each in (ours.series, series, had.record if had else series)
    )
    if here not in there:
        problem = "this branch has edits that are not proposed, and promoting would leave them out"
        raise unmet(problem, command_line("publish", "--propose"))


def _open_one(ctx: Context, stored: StoredSeries, remote: str) -> tuple[Publication, Proposal]:
    """One that was closed on the forge has been turned down."""
    every = sharing.take_in(ctx, remote).publications.values()
    proposals = ((each, each.manifest.proposal) for each in every if each.request)
    ours = [each for each, proposal in proposals if proposal and proposal.series == stored.record.id]
    if not ours or ours[-1].state == "promoted":
        raise not_found("the series has no open proposal", command_line("publish", "--propose"))
    found = ours[-1]
    if not ctx.planning:
        forge = connection.connect(ctx.repo, _requests.site_of(ctx, found), writing=False)
        found = attempts.observe(ctx, forge, found)[0]
    assert found.request and found.manifest.proposal
    if found.state == "closed":
        raise unmet(f"the proposal, {found.request.url or found.request.number}, has been closed")
    return found, found.manifest.proposal


def _conclude(ctx: Context, found: Publication, remote: str, tip: str) -> None:
    """The series is published whatever happens here. A forge itself sees a head that has reached the base."""
    if found.request and found.state == "open" and tip != found.manifest.head:
        try:
            forge = connection.connect(ctx.repo, _requests.site_of(ctx, found), writing=True)
            with connection.answers():
                forge.close(found.request.number)
        except Error as error:
            again = command_line("publish", "--promote")
            message = f"It is published, and its request may still be open: {error.message}."
            ctx.notice("request_not_updated", f"{message} `{again}` tries again.")
            return
    # Last, so that a promotion that was cut off can be run again.
    publication_log.note(ctx, found.id, kind="promoted")
    sharing.send_if_possible(ctx, remote)
