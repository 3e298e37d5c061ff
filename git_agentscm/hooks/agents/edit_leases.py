"""What an agent's edits and its end do to the leases."""

import os
import time
import zlib
from pathlib import Path

from git_agentscm.core import actor
from git_agentscm.core.actor import Actor
from git_agentscm.git.repository import Repository
from git_agentscm.leases import scope, table
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.rules import LeaseEditor
from git_agentscm.leases.table import Lease

TTL = 600
_FORGOTTEN_AFTER = 86400


def edit(top: str, session: str | None, files: list[str]) -> list[Lease]:
    """Hold each file that is free. Returns the leases in the way that this agent has not yet been told of."""
    with Repository(Path(top)) as repo:
        me, authority = actor.identify(repo, session=session), LeaseAuthority(repo)
        paths = sorted({os.path.relpath(file, repo.cwd) for file in files if not os.path.isdir(file)})
        paths = [path for path in paths if path.partition("/")[0] not in (".git", "..")]

        def take(editor: LeaseEditor) -> list[Lease]:
            rivals = editor.rivals(paths)
            if news := [
                lease for lease in rivals if not all(m.exists() for m in _marks(repo, me, lease, paths))
            ]:
                return news
            for path in _unheld(repo, editor, me, paths):
                if not editor.rivals([path]):
                    editor.acquire([path], "editing", TTL, automatic=True)
            return []

        _, news = authority.change(me, take)
        for file in (file for lease in news for file in _marks(repo, me, lease, paths)):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        return news


def end(top: str, session: str | None) -> None:
    with Repository(Path(top)) as repo:
        me = actor.identify(repo, session=session)
        forgotten = time.time() - _FORGOTTEN_AFTER
        for file in _folder(repo).glob("*"):
            if file.name.startswith(_digest(me.name)) or file.stat().st_mtime < forgotten:
                file.unlink(missing_ok=True)

        # Without a name or a session it has the worktree's identity, and a person's leases must outlive it.
        def is_its(lease: Lease) -> bool:
            return lease.holder == me.name and (lease.automatic or me.source != "worktree")

        LeaseAuthority(repo).change(me, lambda editor: editor.release_where(is_its))


def _unheld(repo: Repository, editor: LeaseEditor, me: Actor, paths: list[str]) -> list[str]:
    """A lease with half its time left is not written again, which keeps most edits to a read."""
    soon = table.stamp(time.time() + TTL / 2)
    lasting = (lease for lease in editor.own() if lease.holder == me.name and lease.expires_at > soon)
    held = scope.of(repo, (path for lease in lasting for path in lease.paths))
    return [path for path in paths if not held.covers(path)]


def _marks(repo: Repository, me: Actor, lease: Lease, paths: list[str]) -> list[Path]:
    """An empty file for each path says that `me` was told of this lease on it."""
    held = filter(scope.of(repo, lease.paths).overlaps, paths)
    return [mark(repo, me, f"{lease.generation}-{_digest(me.worktree + path)}") for path in held]


def mark(repo: Repository, me: Actor, what: str) -> Path:
    """An empty file that says what `me` has been told. The session's end removes it."""
    return _folder(repo) / f"{_digest(me.name)}-{what}"


def _folder(repo: Repository) -> Path:
    return repo.common_dir / "agentscm" / "refusals"


def _digest(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"
