"""The series of other branches, which may carry the same patches."""

from collections.abc import Sequence
from dataclasses import replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, patch_identity, record
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import Patch, Series

# How far back a branch is compared with the series that it may have been cut from.
_REWRITES, _COMMITS = 10, 5000


def stored(repo: Repository) -> list[StoredSeries]:
    """Those of this clone's branches."""
    found = ((bound, record.stored(repo, bound.series)) for bound in binding.everywhere(repo).values())
    return [StoredSeries(bound, *state) for bound, state in found if state and refs.get(repo, bound.ref)]


def of(ctx: Context, branch: str, now: Current) -> Series:
    """A branch without a series, or any other revision, is read as if it were this series' branch."""
    quiet = replace(ctx, notices=[])
    if own := next((each for each in stored(ctx.repo) if each.binding.branch == branch), None):
        return current.follow(quiet, own).series
    if not (tip := ctx.repo.resolve(branch)):
        raise Error("not_found", f"there is no branch {branch}", suggest="git branch --all")
    return current.follow(quiet, now, current.upstream_branches(ctx.repo, now), tip=tip).series


def paired(repo: Repository, known: Sequence[Patch], patches: Sequence[Patch]) -> dict[str, Patch]:
    """For each of `patches`, by its id, the one among `known` that is the same patch."""
    by_id = {patch.id: patch for patch in known}
    found = {patch.id: by_id.pop(patch.id) for patch in patches if patch.id in by_id}
    rest = {patch.commit: patch.id for patch in patches if patch.id not in found}
    matching = patch_identity.match(
        repo, list(by_id.values()), commits.read_many(repo, list(rest)), strictly=True
    )
    return found | {rest[commit]: patch for commit, patch in matching.found.items()}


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
