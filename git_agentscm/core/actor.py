"""Who is acting: `--as NAME`, then `AGENTSCM_AGENT`, then the session or the worktree. All self-declared."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from git_agentscm.core import sessions
from git_agentscm.core.agent_session import AgentSession
from git_agentscm.git import refs
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import is_plain
from git_agentscm.store import cache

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
    folder = "".join(filter(str.isprintable, repo.worktree_name or repo.cwd.name)).strip()[:60]
    return f"{folder}-{id_of(repo, repo.git_dir)}".lstrip("-")


def keep_if_used(repo: Repository) -> None:
    """For a read. Records of an older release may name the id, and the host may be renamed before a write."""
    named_in = (f"refs/agentscm/{each}" for each in ("leases", "work", "reviews"))
    if (repo.common_dir / "agentscm/leases").exists() or refs.read(repo, *named_in):
        id_of(repo, repo.git_dir)


def id_of(repo: Repository, git_dir: Path) -> str:
    """Differs between machines and clones, and shows neither host nor path to whoever shares the remote.

    It is made from three facts, and kept for as long as they change one at a time: a Mac renames itself on
    another network, a clone is moved, and a disk may number its files anew when it is mounted. A copy
    differs in two of them or, if it is a snapshot, has left the original in its place.
    """
    facts = [os.uname().nodename, str(git_dir), str(git_dir.stat().st_ino)]
    found, known = sessions.digest("\0".join(facts)), list[str]()
    file = git_dir / "agentscm" / f"id-{_machine()}"
    with suppress(OSError, ValueError):
        kept, *known = os.fsdecode(file.read_bytes()).split("\0")
        is_alike = sum(then == now for then, now in zip(known, facts, strict=True)) >= 2
        if is_alike and (known[1] == facts[1] or not os.path.lexists(known[1])):
            found = kept
    # What has sent its objects elsewhere, as a plan has, writes nothing.
    if known != facts and "GIT_OBJECT_DIRECTORY" not in repo.env:
        with suppress(OSError):
            cache.replace(file, os.fsencode("\0".join([found, *facts])))
    return found


def _machine() -> str:
    """Tells apart the machines that start from one image, in which a clone has the same path and inode."""
    marks = b""
    with suppress(OSError):
        marks += Path("/etc/machine-id").read_bytes()
    with suppress(OSError):
        # What starts a container mounts its name there.
        marks += Path("/etc/hostname").read_bytes() if os.path.ismount("/etc/hostname") else b""
    return sessions.digest(os.fsdecode(marks))
