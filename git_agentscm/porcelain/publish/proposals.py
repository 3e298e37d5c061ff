"""A publication of a series that is first opened for review, and carried out later, by any clone."""

from typing import Annotated

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Change, Cli, Committing, Context, Planned, Write
from git_agentscm.evidence.target import Target
from git_agentscm.forge import (
    attempts,
    branches,
    connection,
    create,
    descriptions,
    polling,
    publication_log,
    sharing,
)
from git_agentscm.forge import commands as requests
from git_agentscm.forge import site as sites
from git_agentscm.forge.attempts import Offer
from git_agentscm.forge.create import Offered, OfferPlan
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.records import Manifest, Proposal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.porcelain.publish import command
from git_agentscm.porcelain.publish.command import Override, PublishResult
from git_agentscm.series.commands import range_diff
from git_agentscm.series.commands.range_diff import PatchPair
from git_agentscm.series.model import current, operation, own_commits, record
from git_agentscm.series.model.current import StoredSeries
from git_agentscm.series.remote import pending_push, public_record, published
from git_agentscm.series.remote.pending_push import PendingPush
from git_agentscm.series.remote.public_record import Public
from git_agentscm.store import journal, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote


class ProposeArguments(Committing, Acting):
    pass


class PromoteArguments(Acting):
    append: bool = Field(False, description="As a fast-forward to the request's own head.")
    expect: Annotated[Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")] | None, Cli(metavar="COMMIT")] = (
        Field(None, description="Refuse unless the request's head is still this, which you reviewed.")
    )
    override: Override = None


def propose(ctx: Context, args: ProposeArguments) -> Change[OfferPlan, Offered]:
    """Opens a request with what `publish` would do, and its range-diff. The branch stays where it is until
    `publish --promote`. Proposing again brings the same request up to date.

    The request's head is what `publish --append` would push, so it does not conflict with the branch.
    """
    stored = current.require(ctx.repo)
    operation.refuse_unfinished(ctx.repo, stored.binding.series)
    repo, site = ctx.repo, sites.find(ctx.repo, stored.binding.branch)
    site, branch = site._replace(repository=site.source), publication_log.PROPOSALS + stored.record.branch
    there, known = branches.tips(repo, site.remote, branch)[0], sharing.take_in(ctx, site.remote)
    draft = pending_push.prepare(ctx, stored, append=False, replace=None)
    moved, state, series = draft.branch, draft.state, draft.public.record
    if not moved.old or not state.old:
        problem = f"the series is not on {site.remote} yet, so there is nothing to compare it with"
        raise Error("precondition_failed", problem, suggest=command_line("publish"))
    if moved.old == series.tip:
        raise Error("precondition_failed", f"{site.remote}/{series.branch} already is at {series.tip[:10]}")
    old = record.read(repo, state.old, state.ref).model_copy(update={"tip": moved.old})
    tree, place = commits.tree_of(repo, series.tip), attempts.place(site, branch, series.branch)
    compared = range_diff.between(repo, old, series, [r for r in series.history if r not in old.history])
    proposal = Proposal(
        series=series.id, tip=series.tip, state=draft.public.state, lease=moved.old, state_lease=state.old
    )
    head = pending_push.head_for(repo, series.tip, moved.old, append=True)
    if there and head != series.tip:
        made, pushed = commits.read_many(repo, [head, there])
        if (made.tree, made.parents) == (pushed.tree, pushed.parents):
            head = there  # An earlier try was cut off after its push.
    for earlier in (
        each.manifest for each in known.at(place) if each.state in ("open", "uncertain", "closed")
    ):
        if earlier.proposal and _says_the_same(ctx, earlier.proposal, proposal):
            head, proposal = earlier.head, earlier.proposal
    onto = series.base_name or series.base[:10]
    what = (
        f"Rebase {series.branch} onto {onto}"
        if old.base != series.base
        else f"Update the series on {series.branch}"
    )
    evidence = descriptions.evidence(ctx, tree, Target(f"{site.remote}/{series.branch}", moved.old))
    manifest = Manifest(
        title=create.title_of(what), head=head, tree=tree, evidence=evidence, proposal=proposal
    )
    guesses = _guesses(ctx, draft)
    more = descriptions.of_range_diff(old, series, compared, guesses, command_line("publish", "--promote"))
    return create.change(
        ctx, args.identity, known, Offer(site, "proposal", place, manifest, there, more=more)
    )


def _guesses(ctx: Context, draft: PendingPush) -> list[PatchPair]:
    """Those on the branch. A conflict is quoted only if all of its commits go there, or are there."""
    series, off = draft.series, {patch.id for patch in draft.series.disabled}
    found = zip(series.guesses, range_diff.of_guesses(ctx.repo, series), strict=True)
    return [
        pair.model_copy(update={"diff": ""})
        if draft.remote.lacks([guess.source, guess.commit], [series.tip])
        else pair
        for guess, pair in found
        if guess.patch not in off
    ]


def _says_the_same(ctx: Context, one: Proposal, other: Proposal) -> bool:
    """A job that rebases anew every night makes new commits of the same content."""

    def content(proposal: Proposal) -> object:
        series = record.read(ctx.repo, proposal.state, "a proposal")
        patches = commits.read_many(ctx.repo, [patch.commit for patch in series.patches])
        said = series.base, series.metadata, [patch.name for patch in series.patches]
        return proposal.lease, proposal.state_lease, said, [(c.tree, c.author, c.message) for c in patches]

    return content(one) == content(other)


def promote(ctx: Context, args: PromoteArguments) -> Write[PublishResult]:
    """Publishes the series as it was proposed, from any clone, provided that the remote's branch is where it
    was then. The gates must be satisfied, and the request must not be closed; its approvals are not read.
    """
    me = actor.identify(ctx.repo, args.identity).name
    draft, found = _as_proposed(ctx, current.require(ctx.repo), me, args.expect, append=args.append)
    pushing = command.carry_out(ctx, draft, me, args.override, promoting=True)

    def apply() -> PublishResult:
        result = pushing.apply()
        _conclude(ctx, me, found, result.remote, result.head)
        return result

    def plan() -> Planned[PublishResult]:
        outcome, effects = pushing.plan()
        return outcome, effects.model_copy(update={"writes": [*effects.writes, unions.PUBLICATIONS]})

    return Write(plan, apply)


def _as_proposed(
    ctx: Context, stored: StoredSeries, me: str, expected: str | None, *, append: bool
) -> tuple[PendingPush, Publication]:
    """The push that was proposed, under the leases that it had then. This clone's own series plays no
    part.
    """
    repo, remote = ctx.repo, pending_push.downstream(ctx.repo, stored)
    there = Remote(repo, remote)
    branch_ref, state_ref = refs.HEADS + stored.record.branch, there.name_of(stored.record.ref)
    own = refs.HEADS + publication_log.PROPOSALS + stored.record.branch
    there.fetch(branch_ref, stored.record.ref, publication_log.REF)
    listed, prefix = there.listed, there.prefix
    found, proposal = _open_one(ctx, stored, remote, me)
    head, actual = found.manifest.head, listed.get(branch_ref)
    if expected and not head.startswith(expected):
        raise Error(
            "precondition_failed", f"the proposal is now {head[:12]}", suggest=command_line("pr", "status")
        )
    series = published.read(repo, remote, prefix, state_ref, proposal.state).record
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
        raise Error(
            "precondition_failed", problem, causes=["bring those commits into the series, and propose again"]
        )
    state = listed[state_ref] if arrived else proposal.state
    if (tip := actual if arrived else head if append else series.tip) != series.tip:
        series = series.model_copy(update={"tip": tip})
        state = state if arrived else record.write(repo, series, [state], "promote")
    public, tags = Public(series, state), published.missing_tags(repo, series.history, prefix, listed)
    ours, mirror = current.follow(ctx, stored), published.mirror_ref(remote, series.id)
    after = []
    if ours.series.is_published_as(series):
        rewrites = {each.id: each for each in (*series.history, *ours.series.history)}
        # The request has shown its guesses to its reviewers.
        mine = ours.series.model_copy(
            update={"history": sorted(rewrites.values(), key=lambda r: r.time), "guesses": []}
        )
        own_state = public_record.remembered(there, mine, stored.state, public, changed=True)
        after = [RefUpdate(ref=mirror, old=refs.get(repo, mirror), new=state)]
        after.append(RefUpdate(ref=series.ref, old=stored.state, new=own_state))
    else:
        ctx.notice(
            "series_behind",
            f"This clone's branch differs from the proposal. `{command_line('sync')}` takes that in.",
        )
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


def _open_one(ctx: Context, stored: StoredSeries, remote: str, me: str) -> tuple[Publication, Proposal]:
    """One that was closed on the forge has been turned down."""
    every = sharing.take_in(ctx, remote).publications.values()
    ours = [
        p
        for p in every
        if p.request and p.manifest.proposal and p.manifest.proposal.series == stored.record.id
    ]
    if not ours or ours[-1].state == "promoted":
        raise Error(
            "not_found", "the series has no open proposal", suggest=command_line("publish", "--propose")
        )
    found = ours[-1]
    if not ctx.planning:
        forge = connection.connect(ctx.repo, requests.site_of(ctx, found), writing=False)
        found = polling.observe(ctx, me, forge, found)[0]
    assert found.request and found.manifest.proposal
    if found.state == "closed":
        raise Error(
            "precondition_failed",
            f"the proposal, {found.request.url or found.request.number}, has been closed",
        )
    return found, found.manifest.proposal


def _conclude(ctx: Context, me: str, found: Publication, remote: str, tip: str) -> None:
    """The series is published whatever happens here. A forge itself sees a head that has reached the base."""
    if found.request and found.state == "open" and tip != found.manifest.head:
        try:
            with connection.answers():
                connection.connect(ctx.repo, requests.site_of(ctx, found), writing=True).close(
                    found.request.number
                )
        except Error as error:
            again = command_line("publish", "--promote")
            message = f"It is published, and its request may still be open: {error.message}."
            ctx.notice("request_not_updated", f"{message} `{again}` tries again.")
            return
    # Last, so that a promotion that was cut off can be run again.
    publication_log.note(ctx.repo, found.id, me, kind="promoted")
    sharing.send_if_possible(ctx, remote)
