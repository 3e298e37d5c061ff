"""The two sides of a conflict, and the commits that made each side."""

from collections.abc import Callable
from concurrent.futures import Future

from git_agentscm.core import base
from git_agentscm.core.command import Context
from git_agentscm.git import commits, history, refs
from git_agentscm.git.merging import causes
from git_agentscm.git.merging.merge import OURS, THEIRS, Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import stop
from git_agentscm.resolve.standing import Standing
from git_agentscm.resolve.stop import Parties
from git_agentscm.series.model import current
from git_agentscm.series.model.operation import SeriesOperation


def stopped_merge(repo: Repository, operation: SeriesOperation) -> Merge:
    """What git makes of the step at which it is stopped."""
    assert operation.rebase
    source = commits.read(repo, operation.rebase.todo[0].source)
    return repo.shared(Merger).pick(source, commits.tree_of(repo, operation.head))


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
    """The standing answers of a stop, and the stage that is the target's. Without such a side none holds."""
    if ours and ours.rebase:
        commit = ours.old_tip if ours.kind == "rebase" else None
        return Standing(repo, commit, ctx), THEIRS if ours.rebase.takes_by_merge else OURS
    standing = Standing(repo, policy_commit(repo), ctx)
    # Telling the sides apart can take long walks, which most projects do not need.
    stage = _targets_stage(repo, stop.parties(repo)) if standing.rules else OURS
    return (standing, stage) if stage else (Standing(repo, None, ctx), OURS)


def _targets_stage(repo: Repository, parties: Parties) -> int | None:
    """At a stop of plain git: upstream's side, or else the one side that the target's branch has."""
    if not parties.ours or not parties.theirs or parties.reverted:
        return None
    ontos = (repo.git_dir / folder / "onto" for folder in ("rebase-merge", "rebase-apply"))
    onto = next((file.read_text().strip() for file in ontos if file.is_file() and not parties.is_merge), None)
    sides = {OURS: onto or parties.ours, THEIRS: parties.theirs}
    if fork := current.find(repo):
        incoming = THEIRS if parties.is_merge else OURS
        if not any(history.reaches(repo, [sides[incoming]], each.commit) for each in fork.record.patches[:1]):
            return incoming
    target = fork.binding if fork else base.usual(repo)
    # A remote's come first, since the local branch may have commits that have yet to land.
    for name, ref in reversed(base.listing(repo).items()):
        if target and base.branch_name(name) == target.branch:
            had = [stage for stage, side in sides.items() if history.reaches(repo, [ref.commit], side)]
            if len(had) == 1:
                return had[0]
    return None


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
