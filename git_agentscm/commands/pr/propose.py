"""Open a rewritten series for review."""

from collections.abc import Sequence

from git_agentscm.checks.target import Target
from git_agentscm.commands import range_diff
from git_agentscm.commands.pr import _offers, _text
from git_agentscm.commands.pr._offers import Offered, OfferPlan
from git_agentscm.commands.range_diff import PatchPair
from git_agentscm.core import markdown
from git_agentscm.core.command import Acting, Committing, Context, Intent
from git_agentscm.forge import attempts, branches, descriptions, publication_log, sharing
from git_agentscm.forge import site as sites
from git_agentscm.forge.attempts import Offer
from git_agentscm.forge.records import Manifest, Proposal
from git_agentscm.git import commits
from git_agentscm.git.errors import Error, command_line
from git_agentscm.series.model import current, operation, record
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote import pending_push
from git_agentscm.series.remote.pending_push import PendingPush

_LONGEST = 30_000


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
        title=_offers.title_of(what), head=head, tree=tree, evidence=evidence, proposal=proposal
    )
    guesses = _guesses(ctx, draft)
    more = _description(old, series, compared, guesses, command_line("publish", "--promote"))
    return _offers.change(
        ctx, args.identity, known, Offer(site, "proposal", place, manifest, there, more=more)
    )


def _guesses(ctx: Context, draft: PendingPush) -> list[PatchPair]:
    """Those on the branch. A conflict is quoted only if all of its commits go there, or are there."""
    series, off = draft.series, {patch.id for patch in draft.series.disabled}
    found = zip(series.guesses, range_diff.of_guesses(ctx.repo, series), strict=True)
    return [
        pair.replacing(diff="") if draft.remote.lacks([guess.source, guess.commit], [series.tip]) else pair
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


show = _text.show_offered


show_plan = _text.show_plan


def _description(
    old: Series, new: Series, pairs: Sequence[PatchPair], guesses: Sequence[PatchPair], command: str
) -> str:
    changed = [pair for pair in pairs if pair.change not in ("same", "context")]
    rest = len(pairs) - len(changed)
    head = (
        f"This moves the series from {old.base} to {new.base}. " if old.base != new.base else ""
    ) + f"Do not merge it here: `{command}` publishes it, provided that the branch is still at {old.tip}."
    rows = [
        f"| {markdown.cell(pair.name)} | {pair.change} | "
        + (
            f"{markdown.cell(pair.dropped.reason)} {pair.dropped.upstream_commit or ''}"
            if pair.dropped
            else ""
        )
        + " |"
        for pair in changed
    ]
    table = ["| Patch | Change | Why |", "|---|---|---|", *rows[:100]] if rows else []
    diffs = [
        f"Range-diff of {markdown.cell(p.name)}:\n\n{markdown.block(p.diff, 'diff')}"
        for p in changed
        if p.diff
    ]
    same = f"Patches that add and remove the same lines as before: {rest}."
    answers = [
        f"Guess in {markdown.cell(each.name)}:\n\n{markdown.block(each.diff, 'diff')}"
        for each in guesses
        if each.diff
    ]
    parts = [head, _guess_table(guesses), "\n".join(table), same, *answers, *diffs]
    return _fitted(list(filter(None, parts)), cut=bool(rows[100:]))


def _guess_table(guesses: Sequence[PatchPair]) -> str:
    rows = [
        f"| {markdown.cell(each.name)} | {markdown.cell(path)} | {markdown.cell(rule)} |"
        for each in guesses
        for path, rule in each.guesses.items()
    ]
    more = [f"| and {len(rows) - 100} more | | |"] if rows[100:] else []
    said = (
        "**These conflicts were resolved by a guess, which nobody has reviewed.** Approving this is "
        "that review."
    )
    return (
        "\n".join([said, "", "| Patch | File | Rule |", "|---|---|---|", *rows[:100], *more]) if rows else ""
    )


def _fitted(parts: Sequence[str], *, cut: bool) -> str:
    kept, room = [], _LONGEST
    for part in parts:
        if len(part) <= room:
            kept.append(part)
            room -= len(part)
    if cut or len(kept) < len(parts):
        kept.append("Some of it is too long for this page; `git agentscm range-diff` has all.")
    return "\n\n".join(kept)
