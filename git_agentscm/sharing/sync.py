from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.command import Arguments, Change, Cli, Context, Plan
from git_agentscm.errors import Error, invalid
from git_agentscm.git import commits, diffs, history, refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model, Oid, Word
from git_agentscm.review.authority import MEMORY, Home
from git_agentscm.review.remote import SHARED, Reading
from git_agentscm.series import binding, current, published, restack, shared_resolutions, syncing
from git_agentscm.series.audit import CheckSummary
from git_agentscm.series.current import Current
from git_agentscm.series.operation import PatchFate
from git_agentscm.series.record import Patch, Series
from git_agentscm.series.restack import Restack
from git_agentscm.sharing import memory, records
from git_agentscm.sharing.records import Traffic
from git_agentscm.store import namespace
from git_agentscm.store.journal import RefUpdate


class SyncArguments(Arguments):
    remote: Annotated[Word | None, Cli(metavar="REMOTE")] = Field(
        None, description="Default: the remote that the series is published to, or that git would push to."
    )
    prefer: Annotated[Literal["ours", "theirs"] | None, Cli(metavar="ours|theirs")] = Field(
        None,
        description="Whose name, message, order or removal stands where both sides changed it. "
        "Files are always merged.",
    )
    records_only: bool = Field(
        False, description="Only records, such as evidence and reviews; leave the series alone."
    )


class SeriesSync(Model):
    """What the sync does to this clone's patches, by name. `renamed` has the new name of each old one."""

    branch: str
    old_tip: Oid
    remote_tip: Oid | None
    arrived: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    disabled: list[str] = []
    renamed: dict[str, str] = {}
    new_base: Oid | None = None
    up_to_date: bool


class Synced(Model):
    """`series` is null if the branch has none, or it was left alone."""

    remote: str
    records: list[Traffic]
    series: SeriesSync | None


class SyncResult(Synced):
    """`unpublished` says that the branch now has something that the remote lacks."""

    type: Literal["sync"] = "sync"
    new_tip: Oid | None = None
    unpublished: bool = False
    recovery_tag: str | None = None
    check: CheckSummary | None = None
    resolutions_received: int
    resolutions_sent: bool


class SyncPlan(Synced, Plan):
    type: Literal["sync_plan"] = "sync_plan"
    stops_at: PatchFate | None = None


def sync(ctx: Context, args: SyncArguments) -> Change[SyncPlan, SyncResult]:
    """Fetches the published series, and merges it with this clone's, patch by patch. Edits to different
    patches, a rebase on one side, and commits pushed with plain git all merge unaided. Rival edits of the
    same lines stop as a conflict. Uncommitted work is kept.

    Evidence, work, drafts, reviews, the memory and recorded conflict resolutions go both ways, with or
    without a series. The branch goes out only with `publish`.
    """
    repo = ctx.repo
    stored, abroad = current.find(repo), memory.shared(ctx)
    if abroad and not args.remote and not stored and not remotes.names(repo):
        return _memory_alone(ctx, abroad)
    remote = _remote(repo, args.remote, binding.downstream(repo, stored.binding) if stored else None)
    stored = None if args.records_only else stored
    destination, prefixes = remotes.push_destination(repo, remote), namespace.candidates(repo)
    own = [stored.record.ref] if stored else []
    names = [
        namespace.remote_name(ref, prefix) for prefix in prefixes for ref in (*own, shared_resolutions.REF)
    ]
    shared = {prefix: [namespace.remote_name(ref, prefix) for ref in SHARED] for prefix in prefixes}
    names += [name for some in shared.values() for name in some]
    branch = [refs.HEADS + stored.record.branch] if stored else []
    listed = remotes.list_refs(
        repo, destination, *names, *branch, *(f"{prefix}/recovery/*" for prefix in prefixes)
    )
    used = (p for p in prefixes for ref in listed if ref.startswith(f"{p}/") or ref in shared[p])
    prefix = next(used, prefixes[0])
    remotes.download(repo, destination, {ref: listed[ref] for ref in (*names, *branch) if ref in listed})
    tags = {ref: oid for ref, oid in listed.items() if stored and ref.startswith(f"{prefix}/recovery/")}
    remotes.download(repo, destination, tags)
    if ctx.planning:
        repo.quarantine()
    places = [(Home(), Reading(remote, destination, prefix, listed)), *filter(None, [abroad])]
    here, there = shared_resolutions.exchange(repo, destination, prefix, listed)
    facts, job, missing = (
        _series(ctx, restack.prepare(ctx), remote, prefix, listed, args) if stored else (None, None, [])
    )
    # As after a fetch, so that git's own status compares the branch with what the remote has now.
    tracking = f"refs/remotes/{remote}/{stored.record.branch if stored else ''}"
    tip = facts.remote_tip if facts and destination == remote else None
    seen = [RefUpdate(ref=tracking, old=old, new=tip)] if tip and (old := refs.get(repo, tracking)) else []
    first = [update for update in (here, *missing, *seen) if update.old != update.new]

    def plan() -> SyncPlan:
        found, traffic = job.plan() if job else None, _forecast(ctx, places)
        return SyncPlan(
            remote=remote,
            records=traffic,
            series=facts,
            stops_at=found.stops_at if found else None,
            reads=[f"refs on {remote}"],
            writes=[
                *(found.writes if found else []),
                *[f"{there.ref} on {remote}"] * (there.old != there.new),
                *_writes(traffic, remote),
            ],
            hooks=found.hooks if found else [],
            ref_updates=[*first, *(found.ref_updates if found else [])],
        )

    def apply() -> SyncResult:
        refs.swap(repo, [update.swap for update in first], "sync")
        if prefix not in (prefixes[0], None):
            repo.configure(namespace.SETTING, prefix)
        received, sent = shared_resolutions.install(repo), _send(ctx, remote, there)
        traffic = _exchange(ctx, places)
        result = SyncResult(
            remote=remote, records=traffic, series=facts, resolutions_received=received, resolutions_sent=sent
        )
        if not facts:
            return result
        done = job.apply() if job else None
        head = done.new_tip if done else facts.old_tip
        more = {"recovery_tag": done.recovery_tag, "check": done.check} if done else {}
        return result.model_copy(update={"new_tip": head, "unpublished": head != facts.remote_tip, **more})

    return Change(plan, apply)


def _memory_alone(ctx: Context, place: tuple[Home, Reading]) -> Change[SyncPlan, SyncResult]:
    """A project without a remote can still share a memory."""
    remote = place[1].remote

    def plan() -> SyncPlan:
        ctx.repo.quarantine()
        traffic = _forecast(ctx, [place])
        return SyncPlan(remote=remote, records=traffic, series=None, writes=_writes(traffic, remote))

    def apply() -> SyncResult:
        traffic = _exchange(ctx, [place])
        return SyncResult(
            remote=remote, records=traffic, series=None, resolutions_received=0, resolutions_sent=False
        )

    return Change(plan, apply)


def _forecast(ctx: Context, places: list[tuple[Home, Reading]]) -> list[Traffic]:
    return [
        e for place in places for e in (*records.forecast(ctx.repo, *place), *memory.forecast(ctx, *place))
    ]


def _exchange(ctx: Context, places: list[tuple[Home, Reading]]) -> list[Traffic]:
    return [e for place in places for e in (*records.exchange(ctx, *place), *memory.exchange(ctx, *place))]


def _writes(traffic: list[Traffic], remote: str) -> list[str]:
    here = (
        Home(each.repository).local(MEMORY if each.kind == "memory" else records.KINDS[each.kind])
        for each in traffic
        if each.received
    )
    return [*here, *(f"{each.kind} on {each.repository or remote}" for each in traffic if each.sent)]


def _remote(repo: Repository, given: str | None, bound: str | None) -> str:
    remote = given or bound or binding.likely_downstream(repo, refs.current_branch(repo) or "", None)
    if remote is None:
        raise Error("precondition_failed", "there is no remote to sync with", suggest="git remote -v")
    if remote not in remotes.names(repo):
        raise invalid("remote", f"there is no remote {remote}", "git remote -v")
    if bound and remote != bound:
        raise invalid("remote", f"this branch's series is published to {bound}, and syncs only with that")
    return remote


def _series(
    ctx: Context, ours: Current, remote: str, prefix: str, listed: dict[str, str], args: SyncArguments
) -> tuple[SeriesSync, Restack | None, list[RefUpdate]]:
    """What the remote has changed, the rewrite that takes it in if there is any, and recovery
    tags to create.
    """
    repo, series = ctx.repo, ours.series
    ref, tip = namespace.remote_name(series.ref, prefix), listed.get(refs.HEADS + series.branch)
    found = published.read(repo, remote, prefix, ref, listed[ref]) if ref in listed else None
    rewrites = [*series.history, *(found.record.history if found else ())]
    tags = published.missing_tags(repo, rewrites, prefix, listed)
    facts = SeriesSync(branch=ours.binding.branch, old_tip=series.tip, remote_tip=tip, up_to_date=True)
    last = published.last_exchanged(repo, ours.binding)
    seen = not found or history.reaches(repo, [ours.state], found.state)
    if tip is None or (seen and tip in (series.tip, last and last.record.tip)):
        return facts, None, tags
    if not found and not last and history.reaches(repo, [series.tip, ours.state], tip):
        return facts, None, tags
    theirs = syncing.remote_version(ctx, ours, found, tip)
    old = syncing.ancestor(ctx, ours, theirs, recorded=found is not None)
    job = syncing.rewrite(ctx, ours, theirs, old, remote, args.prefer)
    return facts.model_copy(update=_news(repo, old, theirs.series, series, job)), job, tags


def _news(repo: Repository, old: Series, new: Series, mine: Series, job: Restack) -> dict[str, object]:
    def listed(series: Series, *patches: Patch) -> dict[str, Patch]:
        return {patch.id: patch for patch in patches if not series.is_bookkeeping(patch)}

    before, after = (listed(series, *series.patches, *series.disabled) for series in (old, new))
    moved = [key for key in after if key in before and before[key].commit != after[key].commit]
    oids = [version[key].commit for key in moved for version in (before, after)]
    ids, said = (
        diffs.patch_ids(repo, oids, context=0),
        {c.oid: c.message for c in commits.read_many(repo, oids)},
    )

    def state(series: Series, patch: Patch) -> object:
        return patch.name, series.metadata.get(patch.id), ids.get(patch.commit), said.get(patch.commit)

    had, has = listed(mine, *mine.patches), listed(job.after, *(item.patch for item in job.todo))
    off = {patch.id: patch for patch in job.after.disabled}
    # A commit that both clones took for a new patch goes by their id.
    twins = {patch.name for key, patch in has.items() if key not in had and key not in before}
    twins &= {patch.name for key, patch in had.items() if key not in has and key not in before}
    changed = [key for key in after if key in before and state(old, before[key]) != state(new, after[key])]
    return {
        "up_to_date": False,
        "arrived": [p.name for key, p in has.items() if key not in had and p.name not in twins],
        "changed": [after[key].name for key in changed if key in has or key in off],
        "removed": [p.name for key, p in had.items() if key not in has | off and p.name not in twins],
        "disabled": [patch.name for key, patch in off.items() if key not in {p.id for p in mine.disabled}],
        "renamed": {p.name: has[key].name for key, p in had.items() if has.get(key, p).name != p.name},
        "new_base": job.after.base if job.after.base != mine.base else None,
    }


def _send(ctx: Context, remote: str, update: RefUpdate) -> bool:
    """Someone who may only read can sync all the same."""
    if update.old == update.new:
        return False
    push = remotes.push(ctx.repo, remote, [update.swap], "--no-verify")
    if push.exit_code:
        ctx.notice("resolutions_not_sent", f"Your recorded resolutions did not reach {remote}: {push.why}")
    return not push.exit_code
