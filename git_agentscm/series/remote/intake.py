"""What `sync` takes in of a published series."""

from git_agentscm.core.command import Context
from git_agentscm.git import commits, diffs, history, refs
from git_agentscm.git.errors import command_line
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import Patch, Series
from git_agentscm.series.remote import proposed, published, series_merge
from git_agentscm.series.remote.proposed import OpenProposal
from git_agentscm.series.remote.removals import Side
from git_agentscm.series.rewrite.restack import Restack
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.remote import Remote


class SeriesSync(Model):
    """What the sync does to this clone's patches, by name. `renamed` has the new name of each old one.

    `proposal_tip` is that of the open proposal, if it was asked for.
    """

    branch: str
    old_tip: Oid
    remote_tip: Oid | None
    proposal_tip: Oid | None = None
    arrived: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    disabled: list[str] = []
    waiting: list[str] = []
    renamed: dict[str, str] = {}
    new_base: Oid | None = None
    up_to_date: bool


def work_out(
    ctx: Context, ours: Current, remote: Remote, prefer: Side | None, *, proposal: bool
) -> tuple[SeriesSync, Restack | None, list[RefUpdate]]:
    """What the remote has changed, the rewrite that takes it in if there is any, and recovery
    tags to create.
    """
    repo, series = ctx.repo, proposed.for_the_fork(ours.series)
    state, tip = remote.value(series.ref), remote.value(refs.HEADS + series.branch)
    found = proposed.of_the_fork(remote, series)
    offer = proposed.find(remote, series.branch) if proposal else None
    records = filter(None, (found, offer.read(offer.proposal.state) if offer else None))
    rewrites = [*series.history, *(rewrite for each in records for rewrite in each.record.history)]
    tags = published.missing_tags(remote, rewrites)
    facts = SeriesSync(branch=ours.binding.branch, old_tip=series.tip, remote_tip=tip, up_to_date=True)
    last = published.last_exchanged(repo, ours.binding)
    seen = not found or history.reaches(repo, [ours.state], found.state)
    if offer:
        facts = facts.replacing(proposal_tip=offer.tip)
        included = (tip, state) == (offer.proposal.lease, offer.proposal.state_lease)
        if not offer.is_in(ours):
            if not included and not (seen and tip == series.tip):
                again = f"{remote.name}/{series.branch} may have moved too: `{command_line('sync')}` again."
                ctx.notice("series_behind", again)
            theirs = series_merge.remote_version(ctx, ours, offer.read(offer.proposal.state), offer.tip)
            old = _before_proposal(ctx, ours, theirs, offer)
            job = series_merge.rewrite(ctx, ours, theirs, old, remote.name, prefer)
            mirror = published.exchanging(repo, remote.name, ours.series.id + published.PROPOSED, job.kept[0])
            job.summary, job.also = offer.summary, [mirror]
            return facts.replacing(**_news(repo, old, theirs.series, series, job)), job, tags
        tip = None if included else tip
    if tip is None or (seen and tip in (series.tip, last and last.record.tip)):
        return facts, None, tags
    if not found and not last and history.reaches(repo, [series.tip, ours.state], tip):
        return facts, None, tags
    theirs = series_merge.remote_version(ctx, ours, found, tip)
    old = series_merge.ancestor(ctx, ours, theirs, recorded=found is not None)
    job = series_merge.rewrite(ctx, ours, theirs, old, remote.name, prefer)
    return facts.replacing(**_news(repo, old, theirs.series, series, job)), job, tags


def _before_proposal(ctx: Context, ours: Current, theirs: Current, offer: OpenProposal) -> Series:
    """The version that both we and the proposal have had."""
    if had := offer.held_by(ours):
        return had.record
    then = offer.replaced(ctx, ours)
    if history.walk(ctx.repo, [then.state, then.series.tip], [ours.state, ours.series.tip]):
        return series_merge.ancestor(ctx, ours, theirs, recorded=True)
    return then.series


def _news(repo: Repository, old: Series, new: Series, mine: Series, job: Restack) -> dict[str, object]:
    def listed(series: Series, *patches: Patch) -> dict[str, Patch]:
        return {patch.id: patch for patch in patches if not series.is_bookkeeping(patch)}

    before, after = (listed(series, *series.patches, *series.disabled) for series in (old, new))
    moved = [key for key in after if key in before and before[key].commit != after[key].commit]
    oids = [version[key].commit for key in moved for version in (before, after)]
    ids = diffs.patch_ids(repo, oids, context=0)
    said = {c.oid: c.message for c in commits.read_many(repo, oids)}

    def state(series: Series, patch: Patch) -> object:
        return patch.name, series.metadata.get(patch.id), ids.get(patch.commit), said.get(patch.commit)

    had, has = listed(mine, *mine.patches), listed(job.after, *(item.patch for item in job.todo))
    off = {patch.id: patch for patch in job.after.disabled}
    # A commit that both clones took for a new patch goes by their id.
    twins = {patch.name for key, patch in has.items() if key not in had and key not in before}
    twins &= {patch.name for key, patch in had.items() if key not in has and key not in before}
    changed = [key for key in after if key in before and state(old, before[key]) != state(new, after[key])]
    left = [patch for key, patch in off.items() if key not in {p.id for p in mine.disabled}]
    return {
        "up_to_date": False,
        "arrived": [p.name for key, p in has.items() if key not in had and p.name not in twins],
        "changed": [after[key].name for key in changed if key in has or key in off],
        "removed": [p.name for key, p in had.items() if key not in has | off and p.name not in twins],
        "disabled": [patch.name for patch in left if not patch.waits],
        "waiting": [patch.name for patch in left if patch.waits],
        "renamed": {p.name: has[key].name for key, p in had.items() if has.get(key, p).name != p.name},
        "new_base": job.after.base if job.after.base != mine.base else None,
    }
