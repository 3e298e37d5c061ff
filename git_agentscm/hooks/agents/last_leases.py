"""What becomes of the leases of an agent's edits when it ends."""

from git_agentscm.core import base
from git_agentscm.core.actor import Actor
from git_agentscm.git import diffs, history, trees
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.repository import Repository
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.rules import LeaseEditor
from git_agentscm.leases.table import Lease


def settle(repo: Repository, me: Actor, now: Snapshot, heir: str) -> None:
    """The leases of its edits pass to `heir` where the target has yet to get those edits, and else end."""
    unlanded = scope.of(repo, _unlanded(repo, now))

    def is_its(lease: Lease) -> bool:
        return lease.automatic and (lease.holder, lease.worktree) == (me.name, me.worktree)

    def edit(editor: LeaseEditor) -> list[Lease]:
        editor.release_where(lambda lease: is_its(lease) and not any(map(unlanded.overlaps, lease.paths)))
        return editor.bequeath(is_its, heir)

    LeaseAuthority(repo).change(me, edit)


def _unlanded(repo: Repository, now: Snapshot) -> set[str]:
    def differing(commit: str | None) -> set[str]:
        return {change.path for change in diffs.between(repo, commit or trees.empty(repo), now.tree)}

    if not now.head or not (target := base.usual(repo)):
        return differing(now.head)
    return differing(history.common_ancestor(repo, [now.head, target.commit])) & differing(target.commit)
