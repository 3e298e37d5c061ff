"""Finding the three versions that `sync` merges, and setting up the rewrite that merges them."""

from collections.abc import Sequence
from dataclasses import replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, diffs, history, refs, remotes
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.merging import remerge
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import bookkeeping
from git_agentscm.series.model import current, own_commits, record, shape
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.patch_identity import Namer
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote import merge_rivals, published
from git_agentscm.series.remote.published import Published
from git_agentscm.series.remote.removals import Side
from git_agentscm.series.remote.three_way import ThreeWay
from git_agentscm.series.remote.versions import Version
from git_agentscm.series.rewrite.restack import Restack
from git_agentscm.series.rewrite.steps import flatten
from git_agentscm.series.rewrite.steps.topics import Beside


def remote_version(ctx: Context, ours: Current, theirs: Published | None, tip: str) -> Current:
    """The remote's series with whatever plain git has pushed since. Without a record there, ours names the
    patches.
    """
    last = published.last_exchanged(ctx.repo, ours.binding)
    # What an earlier sync made of the same plain commits, so that they keep their ids.
    if last and (not theirs or history.reaches(ctx.repo, [last.state], theirs.state)):
        theirs = last
    known = theirs or Published(ours.state, ours.record.replacing(guesses=[]))
    stored = StoredSeries(ours.binding, known.state, known.record)
    upstream = upstream_now(ctx, stored, tip, [ours.series.tip])
    return current.follow(replace(ctx, notices=[]), stored, [*ours.series.bases, *upstream], tip=tip)


def upstream_now(
    ctx: Context, stored: StoredSeries, tip: str, known: Sequence[str] = (), url: str | None = None
) -> list[str]:
    """Upstream's commits, where plain git may have brought some that this clone has never fetched.

    `url` is upstream's, if it has no remote yet.
    """
    repo, link, series = ctx.repo, stored.link, stored.record
    new = history.walk(repo, [tip], [series.tip, *known]) if tip != series.tip else []
    if not new or link.remote == binding.LOCAL:
        return []
    # Commits that were only added on top of patches are the fork's own, unless upstream says otherwise.
    merged = any(len(commit.parents) > 1 for commit in commits.read_many(repo, new))
    doubtful = merged or not series.patches or not history.reaches(repo, [tip], series.tip)
    try:
        target = link.fetch(ctx, url)
        found = [target.commit] if target else []
        if doubtful and link.remote != binding.downstream(repo, stored.binding):
            found += _other_lines(repo, url or link.remote, tip, set(new), series)
    except Error as error:
        if not doubtful:
            return []
        raise Error(
            error.code,
            "plain git has merged or rebased the published branch, and without upstream its commits cannot "
            "be told from patches; nothing was changed",
            causes=[error.message, *error.causes],
            retryable=error.retryable,
        ) from None
    return found


def _other_lines(repo: Repository, remote: str, tip: str, new: set[str], series: Series) -> list[str]:
    """Where `tip` meets upstream's other branches and tags. One that has the series' patches is no base."""
    listed = remotes.list_refs(repo, remote, f"{refs.HEADS}*", "refs/tags/*")
    remotes.download(repo, remote, listed)
    upstreams = new - set(history.walk(repo, [tip], [series.tip, *listed.values()]))
    patches = [patch.commit for patch in series.patches[:1]]
    found = [oid for oid in history.walk(repo, [tip], series.bases) if oid in upstreams]
    tops = repo.text("merge-base", "--independent", *found[:1000]).split() if found else []
    return [top for top in tops if not any(history.reaches(repo, [top], patch) for patch in patches)]


def ancestor(ctx: Context, ours: Current, theirs: Current, *, recorded: bool) -> Series:
    """The newest version that both sides have had."""
    repo, last = ctx.repo, published.last_exchanged(ctx.repo, ours.binding)
    common = history.common_ancestor(repo, [ours.state, theirs.state]) if recorded else None
    states = [state for state in (last and last.state, common) if state and record.is_state(repo, state)]
    if (had := published.last_proposed(repo, ours.binding)) and history.reaches(
        repo, [theirs.state], had.state
    ):
        states.append(had.state)  # It has been promoted.
    old = record.read(repo, history.newest(repo, states), "the series as last exchanged") if states else None
    # Plain git may have shared later commits than any record knows of.
    fork = history.common_ancestor(repo, [ours.series.tip, theirs.series.tip])
    if old and not (fork and fork != old.tip and history.reaches(repo, [fork], old.tip)):
        return old
    if fork is None:
        raise unmet("the remote's branch has no commit in common with this one")
    unsaid = ours.record.replacing(metadata={}, disabled=[], documents=None, required_text=[], guesses=[])
    if not old and history.reaches(repo, ours.series.bases, fork):
        return unsaid.replacing(base=fork, other_bases=[], tip=fork, patches=[])
    stored = StoredSeries(ours.binding, ours.state, old or unsaid)
    return current.follow(replace(ctx, notices=[]), stored, tip=fork).series


def rewrite(
    ctx: Context, ours: Current, theirs: Current, old: Series, remote: str, prefer: Side | None
) -> Restack:
    repo = ctx.repo
    job = Restack(ctx, ours, "sync", f"sync with {remote}/{ours.series.branch}")
    state = theirs.saved(repo)
    job.kept, job.also = [state], [published.exchanging(repo, remote, ours.series.id, state)]
    mine = _under_their_ids(repo, ours.series, theirs.series, old)
    # One side has merged upstream, and the other has rebased onto it.
    mixed = old.base not in (mine.base, theirs.series.base) and mine.method != theirs.series.method
    preferred = mine if prefer == "ours" else theirs.series
    if mixed and preferred is not mine and preferred.method:
        base = preferred.base
    else:
        base = _base(ctx, old, mine, theirs.series, quietly=mixed)
    # If one side only added commits to what the other has, those merges can stay.
    ahead = history.reaches(repo, [mine.tip], theirs.series.tip)
    on_top = history.reaches(repo, [mine.tip], old.tip)
    on_top = on_top and not history.walk(repo, [mine.tip], [old.tip], "--merges")
    contained = ahead or history.reaches(repo, [theirs.series.tip], mine.tip)
    three = (old, mine, theirs.series)
    owns = [own_commits.measure(repo, series.tip, series.bases) for series in three]
    flat = not (contained or on_top) and _must_flatten(repo, three, owns)
    flat |= mixed and not preferred.method
    versions = [_version(ctx, job, series, own, flat=flat) for series, own in zip(three, owns, strict=True)]
    merge = ThreeWay(repo, versions, prefer)
    job.todo, job.after = merge.merge(base)
    # Only a proposal's record has guesses. Those that it has lost were reviewed.
    reviewed = [guess for guess in old.guesses if guess not in theirs.series.guesses]
    arrived = [guess for guess in theirs.series.guesses if guess not in (*old.guesses, *mine.guesses)]
    job.change(guesses=[guess for guess in (*mine.guesses, *arrived) if guess not in reviewed])
    job.shape = None
    if mixed:
        merge.rivals.append("the way of taking upstream: one side has merged it, and the other has rebased")
        job.change(method=preferred.method)
    if not flat and any(own.merges for own in owns[1:]):
        merge.rivals += _keep_merges(repo, job, three, owns, prefer)
    if merge.rivals and not prefer:
        raise Error(
            "operation_conflict",
            "both sides have changed things that cannot be merged as files; nothing was changed",
            causes=[
                *merge.rivals,
                "choose which version to keep: --prefer ours for yours, or --prefer theirs",
            ],
            suggest=command_line("sync", "-n", "--prefer", "ours"),
        )
    job.kept += [patch.commit for patch in job.after.disabled]
    if mine.is_like(old.replacing(id=mine.id, branch=mine.branch)) and not versions[1].removals(versions[0]):
        job.todo, job.verbatim = list(map(Todo.of, theirs.series.patches)), True
    job.foundation = mine if ahead else theirs.series
    if not job.shape:
        job.change(other_bases=job.foundation.other_bases)
    job.old_base = mine.base
    return job


def _base(ctx: Context, old: Series, ours: Series, theirs: Series, *, quietly: bool) -> str:
    moved = [base for base in dict.fromkeys([ours.base, theirs.base]) if base != old.base]
    newest = history.newest(ctx.repo, moved or [old.base])
    if moved[1:] and not quietly:
        message = f"Both sides were rebased. The series is now on the newer base, {newest[:10]}."
        ctx.notice("base_moved", message, commit=newest)
    return newest


def _under_their_ids(repo: Repository, ours: Series, theirs: Series, old: Series) -> Series:
    """A commit that two clones each took for a new patch, perhaps at different times, is one patch."""
    known, mine = {patch.id for patch in (*old.patches, *theirs.patches)}, {p.id for p in ours.patches}
    new = [patch for patch in ours.patches if patch.id not in known]
    others = [patch for patch in (*theirs.patches, *old.patches) if patch.id not in mine]
    if not new or not others:
        return ours
    ids = diffs.patch_ids(repo, oids := [patch.commit for patch in (*new, *others)])
    signatures = {c.oid: (c.author, c.message, ids.get(c.oid)) for c in commits.read_many(repo, oids)}
    twins = {signatures[patch.commit]: patch.id for patch in others}
    renamed = {patch.id: twins.pop(signatures[patch.commit], patch.id) for patch in new}
    patches = [patch.replacing(id=renamed.get(patch.id, patch.id)) for patch in ours.patches]
    metadata = {renamed.get(key, key): value for key, value in ours.metadata.items()}
    return ours.replacing(patches=patches, metadata=metadata)


def _must_flatten(repo: Repository, three: Sequence[Series], owns: Sequence[OwnCommits]) -> bool:
    """If one side has flattened its topics, or merges of upstream would have to move to another base."""
    (old, *sides), (was, *now) = three, owns
    in_topics = shape.of(repo, was, old.tip, old.patches).topics().keys() if was.merges else set()
    for side, own in zip(sides, now, strict=True):
        if not own.merges and (was.merges_upstream or in_topics & {patch.id for patch in side.patches}):
            return True
    rebasing = sides[0].base != sides[1].base and not any(side.method for side in sides)
    return rebasing and any(own.merges_upstream for own in now)


def _keep_merges(
    repo: Repository, job: Restack, three: Sequence[Series], owns: Sequence[OwnCommits], prefer: Side | None
) -> list[str]:
    """Gives `job` the shape of the side that stays as it is, with the other's new topics on top.

    Returns the merges that both have edited.
    """
    old, ours, theirs = (
        shape.of(repo, own, each.tip, each.patches) for each, own in zip(three, owns, strict=True)
    )
    _, mine, remote = three
    ours_leads = job.after.base == mine.base != remote.base and not job.after.method
    lead, other = (ours, theirs) if ours_leads else (theirs, ours)
    if not job.after.method:
        for side, series in ((ours, mine), (theirs, remote)):
            side.redirect({series.base: job.after.base})
    tips = (three[0].tip, mine.tip, remote.tip)
    for commit in (
        *merge_rivals.edits_of_dropped_merges(repo, old, lead, other),
        *merge_rivals.other_resolutions(repo, old, lead, other, tips),
    ):
        patch = Namer([*(item.patch for item in job.todo), *job.after.disabled]).patch(commit)
        job.todo.append(Todo(patch=patch, source=commit.oid, words=commit.oid))
        job.beside[patch.id] = Beside("top")
    rivals = []
    for key in lead.merges.keys() & other.merges.keys() & old.merges.keys():
        versions = commits.read_many(repo, [side.merges[key].commit for side in (old, lead, other)])
        if versions[2].oid in (versions[0].oid, versions[1].oid):
            continue
        changes = remerge.own_changes(repo, versions)
        ids = diffs.patch_ids(repo, list(changes.values()), context=0)
        was, leading, following = ((c.message, ids.get(changes.get(c.oid, ""))) for c in versions)
        if following not in (was, leading):
            rivals += [f"the merge {lead.merges[key].name}"] if leading != was else []
            if leading == was or (prefer == "ours") != ours_leads:
                lead.merges[key], job.beside[key] = other.merges[key], Beside("kept")
    job.beside |= dict.fromkeys(lead.take_new_topics(other, old, published=ours_leads), Beside("kept"))
    job.shape = lead
    job.change(other_bases=list(dict.fromkeys([*mine.bases, *remote.bases])))
    return rivals


def _version(ctx: Context, job: Restack, series: Series, own: OwnCommits, *, flat: bool) -> Version:
    todo = list(map(Todo.of, series.patches))
    if flat:
        todo = flatten.line_up(ctx, own, series.tip, series.patches).todo
    todo = bookkeeping.moved_last(ctx.repo, todo, series, series)
    return Version(
        series, {"merge-resolutions" if item.from_merges else item.patch.id: item for item in todo}
    )
