"""Refs that only grow. Their files hold a record a line, and two clones merge them by union."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from git_agentscm.git import commits, diffs, history, parsing, refs, trees
from git_agentscm.git.errors import unmet
from git_agentscm.git.repository import Repository
from git_agentscm.store import retry
from git_agentscm.store.documents import FORMAT, MAX_BYTES, PREFIX, blob, commit_files, damaged

EVIDENCE = "refs/notes/agentscm/evidence"
WORK = f"{PREFIX}/work"
REVIEWS = f"{PREFIX}/reviews"
PUBLICATIONS = f"{PREFIX}/publications"
RESOLUTIONS = f"{PREFIX}/resolutions"
# Below it, for each kind and remote, a commit of the records that came from there.
RECEIVED = f"{PREFIX}/received/"
T = TypeVar("T")


def update(repo: Repository, ref: str, reason: str, edit: Callable[[str | None], tuple[str | None, T]]) -> T:
    """`edit` makes the ref's next value from its present one, anew whenever someone else was first."""

    def attempt() -> T:
        old = refs.get(repo, ref)
        new, outcome = edit(old)
        if new != old:
            refs.swap(repo, [(ref, old, new)], reason)
        return outcome

    return retry.until_won(attempt)


def encode(record: Mapping[str, object]) -> bytes:
    """One line, and the same for the same record."""
    return json.dumps(record, sort_keys=True, separators=(",", ":")).encode()


def decode(line: bytes) -> dict[str, Any]:
    """Raises ValueError, with the reason, for what this release cannot read."""
    try:
        data = parsing.json_value(line)
    except ValueError:
        raise ValueError("it is not JSON") from None
    if not isinstance(data, dict) or not isinstance(version := data.get("format"), int):
        raise ValueError("it states no format")
    if version > FORMAT:
        raise ValueError(f"it has format {version}, and this release reads format {FORMAT}")
    return data


def field_of(row: bytes, name: str) -> object:
    """None too if the record cannot be read."""
    try:
        return decode(row).get(name)
    except ValueError:
        return None


def rows(repo: Repository, name: str) -> list[bytes]:
    """The lines of the blob `name`. One that is absent or oversized has none."""
    info = repo.objects.info(name)
    if info is None or info.kind != "blob" or info.size > MAX_BYTES:
        return []
    return [row for row in repo.objects.read(info.oid).split(b"\n") if row.strip()]


def is_oversized(repo: Repository, name: str) -> bool:
    info = repo.objects.info(name)
    return bool(info and info.kind == "blob" and info.size > MAX_BYTES)


def appended(
    repo: Repository,
    commit: str | None,
    files: Mapping[str, Sequence[bytes] | None],
    message: str,
    keep: Sequence[str] = (),
) -> str:
    """A commit after `commit` in which each file has these lines, or is gone for None. No ref moves.

    The commits in `keep` become parents too, and so go wherever the ref goes.
    """
    entries = {path: None if some is None else file_of(repo, path, some) for path, some in files.items()}
    return commit_files(repo, commit, entries, [commit, *keep], message)


def union(repo: Repository, ref: str, ours: str | None, theirs: str | None) -> str | None:
    """Has every line of both, understood or not, even if one descends from the other and has lost some.

    An oversized file gives way to one that can be read, and stays in the history.
    """
    if theirs and not ((info := repo.objects.info(theirs)) and info.kind == "commit"):
        raise damaged(f"{ref} on the remote", "it is not a commit")
    if not ours or not theirs or ours == theirs:
        return ours or theirs
    missing: dict[str, trees.Entry] = {}
    for path, (mine, other) in diffs.differences(repo, [f"{theirs} {ours}"])[0].files.items():
        if mine and other:
            own, known = rows(repo, mine.oid), rows(repo, other.oid)
            if not set(own) <= set(known):
                both = list(dict.fromkeys([*known, *own]))
                whole = len(both) == len(set(own)) or sum(len(row) + 1 for row in both) > MAX_BYTES
                missing[path] = mine if whole else file_of(repo, path, both)
        elif mine:
            missing[path] = mine
    tree = trees.edit(repo, commits.tree_of(repo, theirs), missing)
    for newer, older in ((theirs, ours), (ours, theirs)):
        if commits.tree_of(repo, newer) == tree and history.reaches(repo, [newer], older):
            return newer
    return commits.private_writer(repo).create(tree, [ours, theirs], "union\n")


def absorb(repo: Repository, ref: str, theirs: str | None) -> tuple[str | None, bool]:
    """Move the ref to its union with `theirs`. Returns that, and whether the ref moved."""

    def edit(ours: str | None) -> tuple[str | None, tuple[str | None, bool]]:
        both = union(repo, ref, ours, theirs)
        return both, (both, both != ours)

    return update(repo, ref, "sync", edit)


def file_of(repo: Repository, path: str, some: Sequence[bytes]) -> trees.Entry:
    content = b"".join(row + b"\n" for row in some)
    if len(content) > MAX_BYTES:
        raise unmet(f"{path} would grow past the limit of {MAX_BYTES} bytes")
    return blob(repo, content)
