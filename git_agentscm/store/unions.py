"""Refs that only grow. Their files hold a record a line, and two clones merge them by union."""

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from git_agentscm import parsing
from git_agentscm.errors import Error
from git_agentscm.git import commits, diffs, history, refs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.store.documents import FORMAT, MAX_BYTES, PREFIX, damaged

EVIDENCE = "refs/notes/agentscm/evidence"
WORK = f"{PREFIX}/work"
REVIEWS = f"{PREFIX}/reviews"
PUBLICATIONS = f"{PREFIX}/publications"
_PATIENCE, _PATIENCE_WITH_A_LOCK = 120.0, 15.0

T = TypeVar("T")


def update(repo: Repository, ref: str, reason: str, edit: Callable[[str | None], tuple[str | None, T]]) -> T:
    """`edit` makes the ref's next value from its present one, anew whenever someone else was first."""
    began = unmoved_since = time.monotonic()
    attempt = 0
    while True:
        old = refs.get(repo, ref)
        new, outcome = edit(old)
        try:
            if new != old:
                refs.swap(repo, [(ref, old, new)], reason)
            return outcome
        except Error as error:
            now = time.monotonic()
            if error.code == "precondition_failed":
                unmoved_since = now
            elif not is_a_lock(error.causes):
                raise
            if now - began > _PATIENCE or now - unmoved_since > _PATIENCE_WITH_A_LOCK:
                raise
        attempt += 1
        back_off(attempt)


def is_a_lock(causes: Sequence[str]) -> bool:
    """Whether git failed because another process holds a ref, which may just be slow."""
    return any(re.search(r"\.lock\b|cannot lock", cause) for cause in causes)


def back_off(attempt: int) -> None:
    import random

    time.sleep(random.uniform(0, min(0.02 * 2**attempt, 2.0)))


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


def rows(repo: Repository, name: str, where: str) -> list[bytes]:
    """The lines of the blob `name`, if there is one. Errors call it `where`."""
    info = repo.objects.info(name)
    if info is None or info.kind != "blob":
        return []
    if info.size > MAX_BYTES:
        raise damaged(where, f"it has {info.size} bytes, and the limit is {MAX_BYTES}")
    return [row for row in repo.objects.read(info.oid).split(b"\n") if row.strip()]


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
    entries = {path: None if some is None else _file(repo, path, some) for path, some in files.items()}
    tree = trees.edit(repo, commits.tree_of(repo, commit) if commit else None, entries)
    return commits.private_writer(repo).create(tree, [commit, *keep] if commit else keep, message)


def union(repo: Repository, ref: str, ours: str | None, theirs: str | None) -> str | None:
    """Has every line of both, understood or not, even if one descends from the other and has lost some."""
    if theirs and not ((info := repo.objects.info(theirs)) and info.kind == "commit"):
        raise damaged(f"{ref} on the remote", "it is not a commit")
    if not ours or not theirs or ours == theirs:
        return ours or theirs
    missing: dict[str, trees.Entry] = {}
    for path, (mine, other) in diffs.differences(repo, [f"{theirs} {ours}"])[0].files.items():
        if mine and other:
            own, known = (rows(repo, entry.oid, f"{path} in {ref}") for entry in (mine, other))
            if not set(own) <= set(known):
                both = list(dict.fromkeys([*known, *own]))
                missing[path] = mine if len(both) == len(set(own)) else _file(repo, path, both)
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


def _file(repo: Repository, path: str, some: Sequence[bytes]) -> trees.Entry:
    content = b"".join(row + b"\n" for row in some)
    if len(content) > MAX_BYTES:
        raise Error("precondition_failed", f"{path} would grow past the limit of {MAX_BYTES} bytes")
    return trees.Entry(trees.FILE, repo.objects.write("blob", content))
