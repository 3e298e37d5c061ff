"""One worktree's timeline: a commit whose file lists the entries, and whose parents hold their content.

It has no earlier version as a parent, so what retention drops becomes garbage.
"""

from typing import Literal

from pydantic import Field

from git_agentscm.git import refs
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal, records, unions
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.records import Record

REFS = f"{PREFIX}/timeline/"
SETTING = "agentscm.timelineKeep"
_FILE = "timeline.json"
_KEEP, _MOST, _NAMED = 100, 1000, 20

Reason = Literal["manual", "check", "turn", "restore"]


class StoredSnapshot(Model):
    """`commit` has the files, on top of `head`. `left_out` has oversized files and nested repositories."""

    id: int
    reason: Reason
    label: str | None
    time: str
    tree: Oid
    commit: Oid
    head: Oid | None
    branch: str | None
    left_out: list[str]
    left_out_omitted: int

    @property
    def automatic(self) -> bool:
        return self.reason in ("check", "turn")


class Timeline(Record):
    """Oldest first. Ids are never used again, so the last tells how many were dropped."""

    entries: list[StoredSnapshot] = Field(default_factory=list)


def ref_of(worktree: str) -> str:
    return REFS + (f"worktree-{worktree}" if worktree else "main")


def worktree_of(ref: str) -> str:
    return ref.partition(f"{REFS}worktree-")[2]


def read(repo: Repository, ref: str, commit: str | None) -> list[StoredSnapshot]:
    return records.read(repo, commit, _FILE, Timeline, ref).entries if commit else []


def write(repo: Repository, some: list[StoredSnapshot]) -> str:
    return records.write(repo, _FILE, Timeline(entries=some), (entry.commit for entry in some), "timeline")


def limit(repo: Repository) -> int:
    """How many are kept of those taken by hand, and again of the automatic, which 0 turns off."""
    given = repo.settings.get(SETTING.lower(), str(_KEEP))
    if not (given.isascii() and given.isdigit() and int(given) <= _MOST):
        raise invalid(None, f"{SETTING} is {given[:40]!r}, and must be a number from 0 to {_MOST}")
    return int(given)


def capture_automatically(repo: Repository, snapshot: Snapshot, reason: Reason, label: str | None) -> None:
    if limit(repo):
        capture(repo, snapshot, reason, label)


def capture(
    repo: Repository, snapshot: Snapshot, reason: Reason, label: str | None
) -> tuple[StoredSnapshot, bool]:
    """The newest entry, and whether it is new."""
    ref = ref_of(repo.worktree_name)

    def edit(old: str | None) -> tuple[str | None, tuple[StoredSnapshot, bool]]:
        before = read(repo, ref, old)
        entry, added = following(repo, before, snapshot, reason, label)
        after = [*(before if added else before[:-1]), entry]
        if after == before:
            return old, (entry, False)
        keep = limit(repo) or _KEEP
        kept = {e.id for auto in (True, False) for e in [e for e in after if e.automatic == auto][-keep:]}
        after = [e for e in after if e.id in kept]
        return write(repo, after), (entry, added)

    return unions.update(repo, ref, "timeline", edit)


def following(
    repo: Repository, before: list[StoredSnapshot], snapshot: Snapshot, reason: Reason, label: str | None
) -> tuple[StoredSnapshot, bool]:
    """With the content of the last entry it is that entry, which one taken by hand keeps and names."""
    last = before[-1] if before else None
    if last and last.tree == snapshot.tree:
        adopts = reason in ("manual", "restore") and (last.automatic or (reason == "manual" and label))
        return last.model_copy(update={"reason": reason, "label": label} if adopts else {}), False
    entry = StoredSnapshot(
        id=last.id + 1 if last else 1,
        reason=reason,
        label=label,
        time=journal.now(),
        tree=snapshot.tree,
        commit=snapshot.commit(repo),
        head=snapshot.head,
        branch=refs.current_branch(repo),
        left_out=snapshot.left_out[:_NAMED],
        left_out_omitted=len(snapshot.left_out[_NAMED:]),
    )
    return entry, True
