"""Open a rewritten series for review."""

from git_agentscm.checks.target import Target
from git_agentscm.commands.pr import _message, _offers, _text
from git_agentscm.commands.pr._offers import Offered, OfferPlan
from git_agentscm.core.command import Acting, Committing, Context, Intent
from git_agentscm.forge import attempts, branches, descriptions, publication_log, sharing
from git_agentscm.forge import site as sites
from git_agentscm.forge.attempts import Offer
from git_agentscm.forge.records import Manifest, Proposal
from git_agentscm.git import commits
from git_agentscm.git.errors import Error, command_line
from git_agentscm.series.model import current, operation, record
from git_agentscm.series.remote import pending_push


class ProposeArguments(Committing, Acting):
    pass


def run(ctx: Context, args: ProposeArguments) -> Intent[OfferPlan, Offered]:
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
    old = record.read(repo, state.old, state.ref).replacing(tip=moved.old)
    tree, place = commits.tree_of(repo, series.tip), attempts.place(site, branch, series.branch)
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
        title=_offers.title_of(what), head=head, tree=tree, evidence=evidence, proposal=proposal
    )
    more = _message.text(ctx, draft, old)
    return _offers.change(
        ctx, args.identity, known, Offer(site, "proposal", place, manifest, there, more=more)
    )


def _says_the_same(ctx: Context, one: Proposal, other: Proposal) -> bool:
    """A job that rebases anew every night makes new commits of the same content."""

    def content(proposal: Proposal) -> object:
        series = record.read(ctx.repo, proposal.state, "a proposal")
        patches = commits.read_many(ctx.repo, [patch.commit for patch in series.patches])
        said = series.base, series.metadata, [patch.name for patch in series.patches]
        return proposal.lease, proposal.state_lease, said, [(c.tree, c.author, c.message) for c in patches]

    return content(one) == content(other)


show = _text.show_offered


show_plan = _text.show_plan
