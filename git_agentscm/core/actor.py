"""Who is acting: `--as NAME`, then `AGENTSCM_AGENT`, then the worktree. All of it is self-declared."""

import os
import zlib
from typing import Literal, NamedTuple

from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import is_plain

VARIABLE = "AGENTSCM_AGENT"
MAX_NAME = 200


class Actor(NamedTuple):
    name: str
    source: Literal["named", "session", "worktree"]
    worktree: str


def identify(repo: Repository, given: str | None = None, session: str | None = None) -> Actor:
    """An agent's hook knows its `session`, which comes before the worktree."""
    here = _worktree(repo)
    if name := given or repo.env.get(VARIABLE, "").strip():
        return Actor(checked(name, "identity" if given else VARIABLE), "named", here)
    return Actor(checked(session, "session"), "session", here) if session else Actor(here, "worktree", here)


def checked(name: str, field: str) -> str:
    if len(name) > MAX_NAME or not is_plain(name) or name != name.strip():
        raise invalid(field, f"{field} must be at most {MAX_NAME} printable characters, without outer spaces")
    return name


def _worktree(repo: Repository) -> str:
    """Differs between machines and clones, and shows neither host nor path to whoever shares the remote."""
    place = f"{os.uname().nodename}\0{repo.git_dir}\0{repo.git_dir.stat().st_ino}"
    folder = "".join(filter(str.isprintable, repo.worktree_name or repo.cwd.name)).strip()[:60]
    return f"{folder}-{zlib.crc32(os.fsencode(place)):08x}".lstrip("-")
