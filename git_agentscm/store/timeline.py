"""One worktree's timeline: a commit whose file lists the entries, and whose parents hold their content.

It has no earlier version as a parent, so what retention drops becomes garbage. The hook before a shell
command comes through here, so it does without pydantic.
"""

import re
from typing import Literal, NamedTuple

from git_agentscm.git import commits, refs
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents, unions
from git_agentscm.store.documents import PREFIX

REFS = f"{PREFIX}/timeline/"
SETTING = "agentscm.timelineKeep"
_FILE = "timeline.json"
_KEEP, _MOST, _NAMED = 100, 1000, 20

Reason = Literal["manual", "check", "turn", "restore"]


class StoredSnapshot(NamedTuple):
    """`commit` has the files, on top of `head`. `left_out` has oversized files and nested repositories."""

    id: int
    reason: Reason
    label: str | None
    time: str
    tree: str
    commit: str
    head: str | None
    branch: str | None
    left_out: list[str]
    left_out_omitted: int

    @property
    def automatic(self) -> bool:
        return self.reason in ("check", "turn")


def ref_of(worktree: str) -> str:
    return REFS + (f"worktree-{worktree}" if worktree else "main")


def worktree_of(ref: str) -> str:
    return ref.partition(f"{REFS}worktree-")[2]


def read(repo: Repository, commit: str | None, ref: str) -> list[StoredSnapshot]:
    """Oldest first. Ids are never used again, so the last tells how many were dropped."""
    try:
        rows = documents.read(repo, commit, _FILE, ref).get("entries", []) if commit else []
        entries = [StoredSnapshot(**row) for row in rows]
        if all(
            type(e.id) is int and re.fullmatch(r"([0-9a-f]{40,64} ?){2}", f"{e.tree} {e.commit}")
            for e in entries
        ):
            return entries
    except TypeError:
        pass
    raise documents.damaged(ref, f"{_FILE} has an entry that is not a snapshot")


def write(repo: Repository, some: list[StoredSnapshot]) -> str:
    data = {"format": documents.FORMAT, "entries": [entry._asdict() for entry in some]}
    return documents.write(repo, _FILE, data, (entry.commit for entry in some), "timeline")


def limit(repo: Repository) -> int:
    """How many are kept of those taken by hand, and again of the automatic, which 0 turns off."""
    given = repo.settings.get(SETTING.lower(), str(_KEEP))
    if not (given.isascii() and given.isdigit() and int(given) <= _MOST):
        raise invalid(None, f"{SETTING} is {given[:40]!r}, and must be a number from 0 to {_MOST}")
    return int(given)


def capture_automatically(repo: Repository, snapshot: Snapshot, reason: Reason, label: str | None) -> None:
    if limit(repo):
        ref = ref_of(repo.worktree_name)
        unions.update(repo, ref, "timeline", lambda old: extended(repo, old, snapshot, reason, label))


def extended(
    repo: Repository, old: str | None, snapshot: Snapshot, reason: Reason, label: str | None
) -> tuple[str | None, tuple[StoredSnapshot, bool]]:
    """The commit that follows `old`, with the newest entry and whether that is new. No ref moves."""
    before = read(repo, old, ref_of(repo.worktree_name))
    entry, added = _following(repo, before, snapshot, reason, label)
    after = [*(before if added else before[:-1]), entry]
    if after == before:
        return old, (entry, False)
    keep = limit(repo) or _KEEP
    kept = {e.id for auto in (True, False) for e in [e for e in after if e.automatic == auto][-keep:]}
    return write(repo, [e for e in after if e.id in kept]), (entry, added)


def _parents_trees(repo: Repository, entry: StoredSnapshot) -> list[str]:
    return [commits.tree_of(repo, parent) for parent in commits.read(repo, entry.commit).parents]


def _following(
    repo: Repository, before: list[StoredSnapshot], snapshot: Snapshot, reason: Reason, label: str | None
) -> tuple[StoredSnapshot, bool]:
    """With the content of the last entry it is that entry, which one taken by hand keeps and names."""
    last = before[-1] if before else None
    if last and last.tree == snapshot.tree and snapshot.staged in (None, *_parents_trees(repo, last)):
        adopts = reason in ("manual", "restore") and (last.automatic or (reason == "manual" and label))
        return last._replace(reason=reason, label=label) if adopts else last, False
    entry = StoredSnapshot(
        id=last.id + 1 if last else 1,
        reason=reason,
        label=label,
        time=documents.now(),
        tree=snapshot.tree,
        commit=snapshot.commit(repo),
        head=snapshot.head,
        branch=refs.current_branch(repo),
        left_out=snapshot.left_out[:_NAMED],
        left_out_omitted=len(snapshot.left_out[_NAMED:]),
    )
    return entry, True
