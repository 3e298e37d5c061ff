"""Who is acting: `--as NAME`, then `AGENTSCM_AGENT`, then the session or the worktree. All self-declared."""

import os
import zlib
from typing import Literal, NamedTuple

from git_agentscm.core import sessions
from git_agentscm.core.agent_session import AgentSession
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import is_plain

VARIABLE = "AGENTSCM_AGENT"
MAX_NAME = 200


class Actor(NamedTuple):
    name: str
    source: Literal["named", "session", "worktree"]
    worktree: str


def identify(repo: Repository, given: str | None = None) -> Actor:
    here, named = _worktree(repo), _named(repo)
    if given:
        return Actor(checked(given, "identity"), "named", here)
    if (session := sessions.of_shell(repo, named)) not in (None, named or here):
        return Actor(checked(str(session), "session"), "session", here)
    return Actor(named, "named", here) if named else Actor(here, "worktree", here)


def of_hook(repo: Repository, session: AgentSession | None) -> Actor:
    """Also tells the session's shell."""
    if not session:
        return identify(repo)
    here, named = _worktree(repo), _named(repo)
    name = checked(sessions.name(repo, session, named, here), "session")
    sessions.tell_shell(repo, session, named, name)
    return Actor(name, "named" if name == named else "session", here)


def _named(repo: Repository) -> str:
    return checked(repo.env.get(VARIABLE, "").strip(), VARIABLE)


def checked(name: str, field: str) -> str:
    if len(name) > MAX_NAME or not is_plain(name) or name != name.strip():
        raise invalid(field, f"{field} must be at most {MAX_NAME} printable characters, without outer spaces")
    return name


def _worktree(repo: Repository) -> str:
    """Differs between machines and clones, and shows neither host nor path to whoever shares the remote."""
    place = f"{os.uname().nodename}\0{repo.git_dir}\0{repo.git_dir.stat().st_ino}"
    folder = "".join(filter(str.isprintable, repo.worktree_name or repo.cwd.name)).strip()[:60]
    return f"{folder}-{zlib.crc32(os.fsencode(place)):08x}".lstrip("-")
