"""The series of other branches, which may carry the same patches."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, diffs, history, refs
from git_agentscm.git.errors import not_found
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, patch_identity, record
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import Metadata, Patch, Series

# How far back a branch is compared with the series that it may have been cut from.
_REWRITES, _COMMITS = 10, 5000


def stored(repo: Repository) -> list[StoredSeries]:
    """Those of this clone's branches."""
    found = ((bound, record.stored(repo, bound.series)) for bound in binding.everywhere(repo).values())
    return [StoredSeries(bound, *state) for bound, state in found if state and refs.get(repo, bound.ref)]


def of(ctx: Context, branch: str, now: Current) -> Current:
    """A branch without a series, or any other revision, is read as if it were this series' branch."""
    quiet = replace(ctx, notices=[])
    if own := next((each for each in stored(ctx.repo) if each.binding.branch == branch), None):
        return current.follow(quiet, own)
    if not (tip := ctx.repo.resolve(branch)):
        raise not_found(f"there is no branch {branch}", "git branch --all")
    return current.follow(quiet, now, current.upstream_branches(ctx.repo, now), tip=tip)


def paired(repo: Repository, known: Sequence[Patch], patches: Sequence[Patch]) -> dict[str, Patch]:
    """For each of `patches`, by its id, the one among `known` that is the same patch."""
    by_id = {patch.id: patch for patch in known}
    found = {patch.id: by_id.pop(patch.id) for patch in patches if patch.id in by_id}
    rest = {patch.commit: patch.id for patch in patches if patch.id not in found}
    matching = patch_identity.match(
        repo, list(by_id.values()), commits.read_many(repo, list(rest)), strictly=True
    )
    return found | {rest[commit]: patch for commit, patch in matching.found.items()}


def mark(series: Series) -> str:
    """What a pick remembers it by. That is published, and the name of the series may be private."""
    return hashlib.sha256(series.id.encode()).hexdigest()[:16]


def last_shared(
    repo: Repository, now: Current, here: Patch, other: Current, there: Patch
) -> tuple[Series, Patch] | None:
    """The version of a patch that last went from one branch to the other: by a pick, or when one was cut.

    Not just any that both have had will do, since either may have gone back to an earlier one on purpose.
    """
    ours, theirs = (
        each.series.metadata.get(patch.id, Metadata()).picked for each, patch in ((now, here), (other, there))
    )
    is_a_sibling, picks = other.series.id != now.series.id, []
    if ours and (ours.series in (mark(other.series), mark(now.series)) or not is_a_sibling):
        picks.append((ours, other, there))
    if theirs and theirs.series == mark(now.series) and is_a_sibling:
        picks.append((theirs, now, here))
    for origin, source, patch in picks:
        if repo.objects.info(origin.commit) and repo.objects.info(origin.state):
            then = record.read(repo, origin.state, "the series that was picked from")
        elif had := [each for each, was in _versions(repo, source, patch) if was.commit == origin.commit]:
            then = had[-1]  # Another clone has picked it, and published other records than its own.
        else:
            return None
        # Of two picks, the later is the one whose source knew of the other.
        if not picks[1:] or patch is here or then.metadata.get(patch.id, Metadata()).picked == theirs:
            known = next((each for each in then.patches if each.id == patch.id), patch)
            return then, known.replacing(commit=origin.commit)
    mine = list(_versions(repo, now, here))
    # A branch without a series is read with our record, whose past is not its own.
    others = list(_versions(repo, other, there)) if is_a_sibling else [(other.series, there)]
    ids = diffs.patch_ids(repo, list({patch.commit for _, patch in (*mine, *others)}), context=0)
    first = commits.read(repo, mine[-1][1].commit)
    if alike := [each for each in others if ids.get(each[1].commit) == ids.get(first.oid)]:
        # A message that the other never had was written here, before this branch got its series.
        said = {commits.read(repo, patch.commit).message for _, patch in alike}
        return mine[-1] if first.message in said else alike[-1]
    was_here = ids.get(others[-1][1].commit) in {ids.get(patch.commit) for _, patch in mine}
    return others[-1] if is_a_sibling and was_here else None


def _versions(repo: Repository, now: Current, patch: Patch) -> Iterator[tuple[Series, Patch]]:
    """Newest first."""
    yield now.series, patch
    state = now.state
    while record.is_state(repo, state):
        series = record.read(repo, state, f"an earlier state of {now.binding.branch}")
        yield from ((series, each) for each in series.patches if each.id == patch.id)
        state = commits.read(repo, state).parents[0]


def cut_from(ctx: Context, tip: str) -> Current | None:
    """The series that has had most of the commits up to `tip`, as it was when it had them."""
    repo, best, most = ctx.repo, None, 0
    for other in stored(repo):
        now = current.follow(replace(ctx, notices=[]), other)
        befores = (each.before for each in reversed(now.series.history[-_REWRITES:]) if each.before)
        earlier = [
            record.read(repo, state, f"an earlier state of {other.binding.branch}") for state in befores
        ]
        own = set(history.walk(repo, [tip], [], "--no-merges", f"--max-count={_COMMITS}"))
        for series in (now.series, *earlier):
            if (shared := sum(patch.commit in own for patch in series.patches)) > most:
                best, most = replace(now, series=series), shared
    return best
