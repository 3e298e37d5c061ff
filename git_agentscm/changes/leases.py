"""Which leases are a change's. A lease does not record that, so this goes by its branch, holder and paths."""

from collections.abc import Callable, Collection, Iterable

from git_agentscm.changes.change import Change
from git_agentscm.changes.review import review_log
from git_agentscm.changes.review.authority import Home
from git_agentscm.core import actor, sessions
from git_agentscm.core.command import Context
from git_agentscm.git import refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.repository import Repository
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.table import Lease

LeaseTest = Callable[[Lease], bool]


def held_for(
    repo: Repository,
    changes: Collection[Change],
    others: Collection[Change],
    target: str | None,
    paths: Iterable[str],
    lander: str | None = None,
) -> LeaseTest:
    """`paths` are those that `changes` touch. The leases of `others` are theirs to keep."""
    branches = {change.branch for change in changes if change.branch} - {target}
    elsewhere = {change.branch for change in others} - branches - {target}
    owners = {name for change in changes for name in (change.lead, *change.authors)}
    busy = {change.lead for change in others if change.work and change.work.open}
    has_work = any(change.work for change in changes)
    touched, places = scope.of(repo, paths), _worktrees(repo, branches)

    def is_theirs(lease: Lease) -> bool:
        nameless = lease.automatic or lease.holder == lease.worktree
        taken_there = lease.branch in branches or (nameless and lease.worktree in places)
        overlaps = any(map(touched.overlaps, lease.paths))
        unclaimed = lease.branch in ("", target) and lease.holder not in busy
        if lease.branch in elsewhere:
            return False
        if lease.holder in owners:
            return taken_there or overlaps or unclaimed
        if taken_there:
            return nameless or not has_work
        return lease.holder == lander and overlaps and unclaimed

    return is_theirs


def release_proposed(ctx: Context, holder: str | None = None) -> None:
    """Once no session is at work in this worktree, what it has put up for review holds no file.

    That ends the leases that its edits took, and those that `holder` asked for on its branch.
    """
    repo, branch, place = ctx.repo, refs.current_branch(ctx.repo), ctx.actor.worktree

    def test() -> LeaseTest:
        drafts = review_log.read(ctx, Home()).current_drafts()
        proposed = {(each.first.branch, each.latest.head) for each in drafts if each.status == "submitted"}
        if (branch, repo.resolve("HEAD")) not in proposed:
            return lambda _: False
        edits = worktree.changes(repo, untracked=True)
        unproposed = scope.of(repo, [*edits.tracked, *edits.untracked])
        return lambda lease: (
            lease.worktree == place
            and (lease.automatic or (lease.holder, lease.branch) == (holder, branch))
            and not any(map(unproposed.overlaps, lease.paths))
        )

    if not sessions.is_running(repo, own=True):
        give_up(ctx, test)


def _worktrees(repo: Repository, branches: Iterable[str]) -> set[str]:
    wanted = {refs.HEADS + branch for branch in branches}
    found = (each.path for each in uncommitted.checkouts(repo) if each.branch in wanted)
    return {actor.identify(repo.at(path)).worktree for path in found if (path / ".git").exists()}


def give_up(ctx: Context, test: Callable[[], LeaseTest], heir: str | None = None) -> list[Lease]:
    """Releases them, or hands them to `heir`. A plan only lists them.

    What has become of the change stands whatever happens here, and a lease expires anyway.
    """
    try:
        authority = LeaseAuthority(ctx.repo)
        held = [lease for lease in authority.read().table.leases if lease.holder != heir]
        chosen = list(filter(test(), held)) if held else []
        if ctx.planning or not chosen:
            return chosen
        generations = {lease.generation for lease in chosen}
        return authority.change(ctx.actor, lambda editor: editor.give_up(generations, heir))
    except Error as error:
        done, verb = ("handed over", "handoff") if heir else ("released", "release")
        again = command_line("lease", verb)
        ctx.notice("leases_not_released", f"No lease was {done}: {error.message}. Holders can `{again}`.")
        return []
