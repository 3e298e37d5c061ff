"""What each remote had for one of our refs when this clone last asked, and when that was."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote

from git_agentscm.git import refs, remotes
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


def fetched_at(repo: Repository, remote: str, branch: str, seen: str | None = None) -> str | None:
    """The last fetch of that very branch of which there is a record: in a FETCH_HEAD, which the next fetch of
    any remote replaces; in the reflog, if it brought something; or as a sighting of the commit that the
    caller goes by: `seen`, or else the fetched one.
    """
    ref = f"refs/remotes/{remote}/{branch}"
    commit = None if remote == "." else refs.get(repo, ref)
    found = [each.time for each in of(repo, ref).values() if each.commit == (seen or commit)]
    if commit and remote in remotes.names(repo):
        log = ("log", "-1", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd", "-E")
        # A clone is noted only for the remote's HEAD, and comes before any fetch.
        for name, verbs in ((ref, "fetch|pull|update by push"), (f"refs/remotes/{remote}/HEAD", "clone")):
            asked = (*log, f"--grep-reflog=^({verbs})", name, "--")
            move = repo.text(*asked, ok=(0, 128)) if refs.get(repo, name) else ""
            if time := re.search(r"@{(\d+)}", move):
                found.append(documents.stamp(int(time[1])))
                break
        # Git writes the address without its user, and without a last ".git".
        url = re.sub(r"^(\w+://)?[^/]*@", r"\1", remotes.used_urls(repo, remote, push=False)[0])
        source = f"branch '{branch}' of {url.rstrip('/').removesuffix('.git')}"
        for file in (*repo.common_dir.glob("FETCH_HEAD"), *repo.common_dir.glob("worktrees/*/FETCH_HEAD")):
            rows = (row.split("\t") for row in os.fsdecode(file.read_bytes()).split("\n"))
            if any((row[0], row[-1]) == (commit, source) for row in rows):
                found.append(documents.stamp(file.stat().st_mtime))
    return max(found, default=None)


def changed_at(repo: Repository) -> int:
    folder = cache.path(repo, "", _FOLDER)
    return folder.stat().st_mtime_ns if folder.is_dir() else 0
