"""What an agent's edits do to the leases."""

import time
from pathlib import Path

from git_agentscm.core.actor import Actor
from git_agentscm.core.sessions import digest
from git_agentscm.git.repository import Repository
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.rules import LeaseEditor
from git_agentscm.leases.table import Lease
from git_agentscm.store import documents

TTL = 600
_FORGOTTEN_AFTER = 86400


def edit(repo: Repository, me: Actor, paths: list[str], *, done: bool) -> list[Lease]:
    """Hold each file that is free. Returns the leases in the way that this agent has not yet been told of."""
    authority = LeaseAuthority(repo)

    def take(editor: LeaseEditor) -> list[Lease]:
        news = [e for e in editor.rivals(paths) if not all(m.exists() for m in _marks(repo, me, e, paths))]
        if news:
            from git_agentscm.git.checkout import worktree

            harmless = worktree.never_conflicting(repo, paths)
            news = [e for e in news if any(map(scope.of(repo, e.paths).overlaps, set(paths) - harmless))]
        for path in _unheld(repo, editor, me, paths) if done or not news else ():
            if not editor.rivals([path]):
                editor.acquire([path], "editing", TTL, automatic=True)
        return news

    news = authority.change(me, take)
    for file in (file for lease in news for file in _marks(repo, me, lease, paths)):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    if news and not done:
        from git_agentscm.changes.inbox import letters

        waiting = [letters.of_waiting(each.holder, each.paths, each.expires_at) for each in news]
        letters.post(repo, me.name, waiting, shared=bool(authority.remote))
    return news


def forget(repo: Repository, me: Actor) -> None:
    """What it was told."""
    forgotten = time.time() - _FORGOTTEN_AFTER
    for file in _folder(repo).glob("*"):
        if file.name.startswith(digest(me.name)) or file.stat().st_mtime < forgotten:
            file.unlink(missing_ok=True)


def _unheld(repo: Repository, editor: LeaseEditor, me: Actor, paths: list[str]) -> list[str]:
    """A lease with half its time left is not written again, which keeps most edits to a read."""
    soon = documents.stamp(time.time() + TTL / 2)
    lasting = (lease for lease in editor.own() if lease.holder == me.name and lease.expires_at > soon)
    held = scope.of(repo, (path for lease in lasting for path in lease.paths))
    return [path for path in paths if not held.covers(path)]


def _marks(repo: Repository, me: Actor, lease: Lease, paths: list[str]) -> list[Path]:
    """An empty file for each path says that `me` was told of this lease on it."""
    held = filter(scope.of(repo, lease.paths).overlaps, paths)
    return [mark(repo, me, f"{lease.generation}-{digest(me.worktree + path)}") for path in held]


def mark(repo: Repository, me: Actor, what: str) -> Path:
    """An empty file that says what `me` has been told. The session's end removes it."""
    return _folder(repo) / f"{digest(me.name)}-{what}"


def _folder(repo: Repository) -> Path:
    return repo.common_dir / "agentscm" / "refusals"
