"""The name of an agent's session, which its hooks choose, and which its shell commands then have too.

A session takes the name of the worktree that it works in, so that the next one there goes on as the same
agent. Only one at a time can: any other is called after itself.
"""

import os
import time
import zlib
from pathlib import Path

from git_agentscm.core.agent_session import AgentSession
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache

FOLDER = "sessions"
# In which a client tells its shell commands the session's id.
_VARIABLES = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_SESSION_ID"}
# A session that has been silent for so many seconds may have been killed.
_SILENT = 600
# After so many, it has been.
_KILLED = 86400


def begin(repo: Repository, session: AgentSession) -> None:
    """Without this, which the hook does at its start, a session never takes a worktree's name."""
    cache.replace(_started(repo, session), b"")


def name(repo: Repository, session: AgentSession, named: str, worktree: str) -> str:
    """`named` is what AGENTSCM_AGENT says, if anything."""
    seat = _folder(repo) / "seat"
    if not named and _may_sit(repo, session, seat):
        cache.replace(seat, session.key.encode())
        return worktree
    if not session.subagent:
        return named or session.id
    parent = named or (worktree if _read(seat) == session.id else session.id)
    if parent == worktree:
        seat.touch()
    return f"{parent[:150]}/{session.subagent[:40]}"


def _may_sit(repo: Repository, session: AgentSession, seat: Path) -> bool:
    sitter = _read(seat)
    if sitter == session.key:
        return True
    if sitter == session.id or not _started(repo, session).exists():
        return False
    was_called = _read(_shell_note(repo, session.id)).partition("\n")[2]
    return was_called != session.id and (not sitter or seat.stat().st_mtime < time.time() - _SILENT)


def tell_shell(repo: Repository, session: AgentSession, named: str, name: str) -> None:
    """A subagent's commands have its parent's variables, so the name is that of whoever began one last."""
    if _read(note := _shell_note(repo, session.id)) != f"{named}\n{name}":
        cache.replace(note, f"{named}\n{name}".encode())
    note.touch()


def is_running(repo: Repository, *, own: bool = False) -> bool:
    """Whether a session that has not ended is at work in this worktree. With `own`, the asker counts."""
    asking = [f"{client}:{repo.env.get(variable)}" for client, variable in _VARIABLES.items()]
    sitter, now = _read(_folder(repo) / "seat"), time.time()
    ours = [_shell_note(repo, session) for session in asking if not sitter.startswith(f"{session}/")]
    for note in set(_folder(repo).glob("name-*")).difference(() if own else ours):
        is_open = cache.path(repo, note.name.replace("name", "started"), FOLDER).exists()
        if note.stat().st_mtime > now - (_KILLED if is_open else _SILENT):
            return True
    return False


def of_shell(repo: Repository, named: str) -> str | None:
    """None if this is no agent's command, or if it has set AGENTSCM_AGENT for itself."""
    for client, variable in _VARIABLES.items():
        if key := repo.env.get(variable):
            inherited, _, found = _read(_shell_note(repo, f"{client}:{key}")).partition("\n")
            if found and inherited == named:
                return found
    return None


def end(repo: Repository, session: AgentSession) -> None:
    if _read(seat := _folder(repo) / "seat") == session.key:
        seat.unlink(missing_ok=True)
    _shell_note(repo, session.id).unlink(missing_ok=True)
    if not session.subagent:
        _started(repo, session).unlink(missing_ok=True)


def digest(text: str) -> str:
    """For the name of a file."""
    return f"{zlib.crc32(os.fsencode(text)):08x}"


def _folder(repo: Repository) -> Path:
    return repo.git_dir / "agentscm" / FOLDER


def _started(repo: Repository, session: AgentSession) -> Path:
    return cache.path(repo, f"started-{digest(session.id)}", FOLDER)


def _shell_note(repo: Repository, session: str) -> Path:
    return _folder(repo) / f"name-{digest(session)}"


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except FileNotFoundError:
        return ""
