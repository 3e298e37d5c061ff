"""What each remote had for one of our refs when this clone last asked, and when that was."""

from typing import NamedTuple
from urllib.parse import quote

from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials
from git_agentscm.store import cache, documents

_FOLDER = "sightings"


class Sighting(NamedTuple):
    commit: str | None
    time: str


def of(repo: Repository, ref: str) -> dict[str, Sighting]:
    """By remote, the latest last. `ref` is this clone's name for it."""
    found = cache.read(repo, quote(ref, safe=""), _FOLDER) or {}
    return {remote: Sighting(*each) for remote, each in found.items()}


def note(repo: Repository, ref: str, remote: str, commit: str | None) -> None:
    name = without_credentials(remote)
    others = {key: each for key, each in of(repo, ref).items() if key != name}
    cache.write(repo, quote(ref, safe=""), others | {name: (commit, documents.now())}, _FOLDER)


def forget(repo: Repository, ref: str) -> None:
    cache.path(repo, quote(ref, safe=""), _FOLDER).unlink(missing_ok=True)


def changed_at(repo: Repository) -> int:
    folder = cache.path(repo, "", _FOLDER)
    return folder.stat().st_mtime_ns if folder.is_dir() else 0
