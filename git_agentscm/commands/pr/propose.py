"""Open a rewritten series for review."""

from git_agentscm.checks.target import Target
from git_agentscm.commands.pr import _message, _offers, _text
from git_agentscm.commands.pr._offers import Offered, OfferPlan
from git_agentscm.core.command import Acting, Committing, Context, Intent
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.forks.binding import PROPOSALS
from git_agentscm.forge import branches, descriptions, sharing
from git_agentscm.forge import site as sites
from git_agentscm.forge.branches import Offer
from git_agentscm.forge.publication_log import PublicationLog
from git_agentscm.forge.records import Manifest, Proposal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import Error, command_line, invalid, unmet
from git_agentscm.series.model import current, operation, record
from git_agentscm.series.model.operation import SeriesOperation
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote import pending_push, proposed, published
from git_agentscm.series.remote.pending_push import PendingPush
from git_agentscm.series.remote.proposed import OpenProposal
from git_agentscm.store import journal, oplog, records
from git_agentscm.store.model import Line


class ProposeArguments(Committing, Acting):
    summary: Line | None = option(
        None, "FILE", "Also add the request's text to this file, as for a CI job's summary."
    )
    at_stop: bool = flag(
        "If a rebase has stopped, name its conflict, and propose the series as it was. With nothing else to "
        "propose, the request is of upstream's commit, and cannot be promoted."
    )


def run(ctx: Context, args: ProposeArguments) -> Intent[OfferPlan, Offered]:
    """Opens a request with what `publish` would do, and its range-diff. The branch stays where it is until
    `publish --promote`. Proposing again brings the same request up to date, unless that would undo someone's
    edit of it. To work on a proposal, switch to its branch and `init`.

    The request's head is what `publish --append` would push, so it does not conflict with the branch.
    """
    stored = proposed.as_the_fork(ctx.repo, current.require(ctx.repo))
    held = operation.unfinished(ctx.repo, stored.binding.series) if args.at_stop else None
    stop = held.operation.rebase if held and held.operation.kind == "rebase" else None
    if not stop or not stop.stopped:
        operation.refuse_unfinished(ctx.repo, stored.binding.series)
    repo, site = ctx.repo, sites.find(ctx.repo, stored.binding.branch)
    site, branch = site._replace(repository=site.source), PROPOSALS + stored.record.branch
    there, known = branches.tip(repo, site, branch), sharing.take_in(ctx, site.remote)
    standing, tip = proposed.latest(known, branch), current.tip_of(repo, stored.binding.branch)
    # The merge that was made for the request is no part of the series.
    tips = {head: each.tip for head, each in proposed.versions(standing)} if standing else {}
    draft = pending_push.prepare(ctx, stored, append=False, replace=None, tip=tips.get(tip))
    moved, state, series = draft.branch, draft.state, draft.public.record
    if not moved.old or not state.old:
        problem = f"the series is not on {site.remote} yet, so there is nothing to compare it with"
        raise unmet(problem, command_line("publish"))
    place, offer = branches.place(site, branch, series.branch), proposed.find(draft.remote, branch)
    if stop and moved.old == series.tip and not offer:
        title = _offers.title_of(f"Resolve the conflict of {series.branch} with {stop.onto_name}")
        manifest = Manifest(title=title, head=stop.onto, tree=commits.tree_of(repo, stop.onto), evidence=[])
        more = _message.of_stop(repo, series.branch, stop)
        bare = Offer(site, "proposal", place, manifest, there, [moved.old], more=more)
        return _offered(ctx, args, known, bare)
    if moved.old == series.tip:
        raise unmet(f"{site.remote}/{series.branch} already is at {series.tip[:10]}")
    old = record.read(repo, state.old, state.ref).replacing(tip=moved.old)
    tree = commits.tree_of(repo, series.tip)
    included = offer if offer and offer.is_in(draft.ours) else None
    proposal = Proposal(
        series=series.id,
        tip=series.tip,
        state=_state(draft, included),
        lease=moved.old,
        state_lease=state.old,
        edited=_is_edited(ctx, draft, old),
        follows=included.there if included else None,
    )
    head = pending_push.head_for(repo, series.tip, moved.old, append=True)
    if there and head != series.tip:
        made, pushed = commits.read_many(repo, [head, there])
        if (made.tree, made.parents) == (pushed.tree, pushed.parents):
            head = there  # An earlier try was cut off after its push.
    for earlier in (each.manifest for each in known.at(place) if each.is_live or each.state == "closed"):
        if earlier.proposal and _says_the_same(ctx, earlier.proposal, proposal):
            head, proposal = earlier.head, earlier.proposal
    if offer and not included:
        _refuse_loss(offer, proposal, head, ctx.me)
    onto = series.base_name or series.base[:10]
    what = f"Rebase {series.branch} onto {onto}"
    if old.base == series.base:
        what = f"Update the series on {series.branch}"
    elif old.patches and history.reaches(repo, [series.tip], old.tip):
        what = f"Merge {onto} into {series.branch}"
    evidence = descriptions.evidence(ctx, tree, Target(f"{site.remote}/{series.branch}", moved.old))
    manifest = Manifest(
        title=_offers.title_of(what), head=head, tree=tree, evidence=evidence, proposal=proposal
    )
    more = _message.text(ctx, draft, old, evidence, stop)
    replaceable = [moved.old, *([included.there] if included else [])]
    intent = _offered(
        ctx, args, known, Offer(site, "proposal", place, manifest, there, replaceable, more=more)
    )

    def apply() -> Offered:
        result = intent.apply()
        if result.head == head:
            mirror = published.mirror_ref(site.remote, stored.binding.series + published.PROPOSED)
            refs.swap(repo, [(mirror, refs.get(repo, mirror), proposal.state)], "propose")
        return result

    return Intent(intent.plan, apply)


def _offered(
    ctx: Context, args: ProposeArguments, known: PublicationLog, offer: Offer
) -> Intent[OfferPlan, Offered]:
    """The summary comes first, so that it is there even if the forge refuses."""
    if args.summary and not ctx.planning:
        try:
            with (ctx.repo.cwd / args.summary).open("a", encoding="utf-8") as file:
                file.write(f"{offer.more}\n")
        except OSError as error:
            raise invalid("summary", f"{args.summary} cannot be written: {error.strerror}") from None
    return _offers.change(ctx, known, offer)


def _state(draft: PendingPush, earlier: OpenProposal | None) -> str:
    """The public record with the guesses. It descends from the version that it builds on."""
    public = draft.public
    series = public.record.replacing(
        guesses=proposed.public_guesses(draft.remote, draft.series, public.record)
    )
    if not earlier and not series.guesses:
        return public.state
    parents = [public.state, *([earlier.proposal.state, earlier.there] if earlier else [])]
    return record.write(draft.remote.repo, series, parents, "propose")


def _is_edited(ctx: Context, draft: PendingPush, old: Series) -> bool | None:
    """Whether it is anything but what one rebase, unaided, has made of `old`."""
    series = draft.ours.series
    last = series.history[-1] if series.history else None
    if not last or not last.before or (last.old_tip, last.new_tip) != (old.tip, series.tip):
        return True
    before = proposed.for_the_fork(record.read(ctx.repo, last.before, "the series before its rebase"))
    log = oplog.with_commits(ctx.repo, refs.get(ctx.repo, oplog.REF))
    entry = next((commit for commit, each in log if (each.id, each.kind) == (last.id, "rebase")), None)
    if not entry or pending_push.says_more(before, old, old):
        return True
    ended = commits.read(ctx.repo, entry).parents[-1]
    progress = records.read(ctx.repo, ended, journal.FILE, SeriesOperation, "the last rebase").rebase
    assert progress
    ways = {fate.resolution for fate in progress.done}
    if ways & {"resolved", "skipped", "added"} or progress.guesses != series.guesses:
        return True
    # A recorded resolution is someone's work, which another clone may lack.
    return None if ways & {"recorded", "disabled"} else False


def _refuse_loss(offer: OpenProposal, new: Proposal, head: str, me: str) -> None:
    """For a proposal that this series does not contain."""
    was, found = offer.proposal, offer.publication
    others = any(event.by != me for event in found.events if event.manifest)
    edited = was != new and (others if was.edited is None else was.edited)
    if edited or offer.there not in (head, found.manifest.head):
        raise Error(
            "remote_advanced",
            f"someone has worked on {offer.remote.name}/{found.place.branch}, and proposing would undo that",
            causes=["nothing was pushed; to start anew instead, delete that branch there"],
            suggest=command_line("sync", "--proposal"),
        )


def _says_the_same(ctx: Context, one: Proposal, other: Proposal) -> bool:
    """A job that rebases anew every night makes new commits of the same content."""

    def content(proposal: Proposal) -> object:
        series = record.read(ctx.repo, proposal.state, "a proposal")
        patches = commits.read_many(ctx.repo, [patch.commit for patch in series.patches])
        off = [(p.name, p.reason, p.waits, commits.tree_of(ctx.repo, p.commit)) for p in series.disabled]
        names = [patch.name for patch in series.patches], series.guessed
        said = series.base, series.metadata, series.required_text, names, off
        return proposal.lease, proposal.state_lease, said, [(c.tree, c.author, c.message) for c in patches]

    return content(one) == content(other)


show = _text.show_request


show_plan = _text.show_plan
