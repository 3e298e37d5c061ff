"""The two sides of a conflict, and the commits that made each side."""

from collections.abc import Callable
from concurrent.futures import Future

from git_agentscm.core import base
from git_agentscm.core.command import Context
from git_agentscm.git import commits, refs
from git_agentscm.git.merging import causes
from git_agentscm.git.merging.merge import OURS, THEIRS, Merge
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import stop
from git_agentscm.resolve.standing import Standing
from git_agentscm.resolve.stop import Parties
from git_agentscm.series.model import current
from git_agentscm.series.model.operation import SeriesOperation


def parties_of(repo: Repository, ours: SeriesOperation | None) -> Parties:
    if not ours or not ours.rebase:
        return stop.parties(repo)
    todo = ours.rebase.todo[0]
    base = next(iter(commits.read(repo, todo.source).parents), None)
    if todo.joins:
        return Parties(ours.head, ours.rebase.commit_of(todo.joins), base, base, is_merge=True)
    return Parties(
        ours.rebase.onto if ours.kind == "rebase" else ours.head, todo.source, base, ours.rebase.old_base
    )


def policy_commit(repo: Repository) -> str | None:
    """Whose standing answers hold here: a fork's own, and otherwise the target's."""
    if bound := current.bound(repo):
        return refs.get(repo, bound.ref)
    return target.commit if (target := base.usual(repo)) else repo.resolve("HEAD")


def standing_of(repo: Repository, ours: SeriesOperation | None, ctx: Context | None) -> tuple[Standing, int]:
    """The standing answers of a stop, and the stage that is the target's. A revert or a stash has neither."""
    if ours and ours.rebase:
        commit = ours.old_tip if ours.kind == "rebase" else None
        return Standing(repo, commit, ctx), THEIRS if ours.rebase.takes_by_merge else OURS
    parties = stop.parties(repo)
    commit = policy_commit(repo) if parties.theirs and not parties.reverted else None
    target = base.usual(repo) if parties.is_merge and not current.bound(repo) else None
    is_on_target = target and target.branch == refs.current_branch(repo)
    return Standing(repo, commit, ctx), THEIRS if parties.is_merge and not is_on_target else OURS


def searches(
    repo: Repository, merge: Merge, path: str, parties: Parties, ours: SeriesOperation | None
) -> tuple[Future[list[str]], Future[list[str]]]:
    """The searches for upstream's commits, and for the others. Upstream is what is merged, or
    rebased onto.
    """
    alone = merge._replace(conflicts={path: merge.conflicts[path]})

    def search(side: int, tip: str | None) -> Callable[[], list[str]]:
        return (
            causes.search(repo, alone, side, commits.read(repo, tip), parties.fork)
            if tip and parties.fork
            else list
        )

    upstream: Callable[[], list[str]]
    if parties.is_merge:
        upstream, own = search(THEIRS, parties.theirs), search(OURS, parties.ours)
    else:
        known = ours.stopped if ours else None
        picked = [known.commit] if known else list(filter(None, [parties.reverted or parties.theirs]))
        upstream = (
            known.conflicting_commits.copy if known and known.paths == [path] else search(OURS, parties.ours)
        )
        own = picked.copy
    return repo.background.submit(upstream), repo.background.submit(own)
