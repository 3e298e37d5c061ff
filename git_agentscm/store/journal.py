"""The journal: what an unfinished operation means to do, written before it does any of it.

There is one journal ref for each subject, so creating it is also the lock on that subject.
Every version of a journal has the previous one as a parent, and the last goes into the operation log,
so whatever an operation ever kept stays reachable.
"""

import fcntl
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from git_agentscm.git import refs
from git_agentscm.git.commits import private_writer, tree_of
from git_agentscm.git.error_details import OperationDetails
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.repository import Repository
from git_agentscm.store import records
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.model import Model, Oid, Sparse
from git_agentscm.store.records import Record

JOURNALS = f"{PREFIX}/journal/"
FILE = "operation.json"
# How the subject of an operation begins that only moves a ref. No series' id can.
MOVE = "%2F"

# stopping: the worktree is being taken to a conflict. conflict: it is the user's.
# applying: the result is decided, and refs and files are moving to it. aborting: they are moving back.
Phase = Literal["stopping", "conflict", "applying", "aborting"]


class RefUpdate(Model):
    """None means that the ref does not exist."""

    ref: str
    old: Oid | None
    new: Oid | None

    @property
    def swap(self) -> refs.Swap:
        return self.ref, self.old, self.new

    @property
    def inverse(self) -> "RefUpdate":
        return RefUpdate(ref=self.ref, old=self.new, new=self.old)


def in_sequence(updates: Sequence[RefUpdate]) -> list[RefUpdate]:
    """One for each ref, from its first value to its last."""
    found: dict[str, RefUpdate] = {}
    for update in updates:
        found[update.ref] = found.get(update.ref, update).replacing(new=update.new)
    return list(found.values())


class Belongings(Model):
    """What goes when a branch is deleted, and comes back with it. `shelf` keeps the worktree's own files."""

    commit: Oid
    settings: list[tuple[str, str]]
    worktree: str | None
    shelf: str


class Deed(Record):
    """What the journal and the log both say of an operation."""

    id: str
    kind: str
    subject: str
    summary: str
    branch: str
    ref_updates: list[RefUpdate] = []
    # Snapshots of uncommitted work that the operation replaced.
    saved: list[Oid] = []
    # It is, or takes back, a refresh: undoing it moves the branch, and leaves the change staged.
    keeps_files: bool = False
    # The worktree in which it was asked for, if that need not be the one that it changes.
    started_in: str | None = None
    # By ref, for the branches that it deletes or brings back.
    belongings: Sparse[dict[str, Belongings]] = None
    # What the reflogs then said of earlier names of branches. A reflog goes with its branch.
    renamed: Sparse[dict[str, str]] = None


class Operation(Deed):
    started_at: str
    phase: Phase
    worktree: str
    old_tip: Oid
    # Where this phase takes the worktree.
    head: Oid
    # What the same command has done before this operation. Going back takes that back too.
    prelude: Sparse[list[RefUpdate]] = None
    autostash: Oid | None = None
    # The tree that uncommitted work is a change of, if that work is to stay in the files. If it had to be
    # stashed after all, `autostash` is for going back, and `leftover` is the part that the result lacks.
    carried: Oid | None = None
    leftover: Oid | None = None
    # For refs that only grow, a commit of the records that each takes in at the end.
    records: dict[str, Oid] = {}
    # What the command had moved before it came to this. It is only logged, and an abort leaves it.
    earlier_updates: Sparse[list[RefUpdate]] = None
    # Whether the operation changes the index and files.
    checkout: bool = False

    @property
    def next_actions(self) -> list[str]:
        abort = command_line("rebase", "--abort")
        return [abort] if self.phase == "aborting" else [command_line("rebase", "--continue"), abort]

    def details(self) -> OperationDetails:
        return OperationDetails(self.id, self.kind, self.phase, self.next_actions)


OperationT = TypeVar("OperationT", bound=Operation)


def new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"


@dataclass
class Journal(Generic[OperationT]):
    """An operation and the commit that stores it, which is None until the first `save`."""

    repo: Repository
    operation: OperationT
    commit: str | None = None
    # Whether an earlier command began it, and so may have left files half written.
    resumed: bool = False

    def __post_init__(self) -> None:
        with suppress(OSError):  # Not every disk has locks.
            fcntl.flock(self.repo.shared(_sign_of_life), fcntl.LOCK_SH)

    @property
    def ref(self) -> str:
        return JOURNALS + self.operation.subject

    def save(
        self, keep: tuple[str | None, ...] = (), unmoved: Sequence[refs.Swap] = (), **changes: object
    ) -> None:
        """Store the operation with `changes`, provided that nobody has moved the journal, or `unmoved`."""
        new = self.operation.replacing(**changes)
        moved = [oid for update in new.ref_updates for oid in (update.old, update.new) if oid]
        commits = [info.oid for oid in moved if (info := self.repo.objects.info(f"{oid}^{{commit}}"))]
        parents = [
            self.commit,
            new.old_tip,
            new.head,
            new.autostash,
            new.leftover,
            *new.saved,
            *commits,
            *new.records.values(),
            *keep,
        ]
        if new.carried and new.carried != tree_of(self.repo, new.old_tip):  # Or gc could take that tree.
            parents.append(private_writer(self.repo).create(new.carried, [], "index\n"))
        commit = records.write(self.repo, FILE, new, parents, f"{new.kind} {new.id}: {new.phase}")
        swaps: list[refs.Swap] = [(self.ref, self.commit, commit), *unmoved]
        if new.phase == "applying" and (self.commit is None or self.operation.phase != "applying"):
            from git_agentscm.git.checkout import worktree

            worktree.refuse_reserved(self.repo, (update.ref for update in new.ref_updates))
            # A tag object cannot be a parent, so its ref is made now, before gc could take it.
            for update in new.ref_updates:
                is_tag = update.new is not None and update.new not in commits
                swaps.append(update.swap if is_tag else (update.ref, update.old, update.old))
        refs.swap(self.repo, swaps, new.kind)
        self.operation, self.commit = new, commit


def _sign_of_life(repo: Repository) -> int:
    """Whoever has a journal in hand holds a lock on this, which ends with the command or its process."""
    folder = os.open(repo.common_dir / "refs", os.O_RDONLY)
    repo.cleanup.callback(os.close, folder)
    return folder


def is_any_in_hand(repo: Repository) -> bool:
    """Whether another command that is still running has a journal."""
    with suppress(OSError):
        fcntl.flock(folder := repo.shared(_sign_of_life), fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(folder, fcntl.LOCK_UN)
        return False
    return True


def unfinished(repo: Repository, model: type[OperationT]) -> list[Journal[OperationT]]:
    found = refs.read(repo, JOURNALS).items()
    return [
        Journal(repo, records.read(repo, commit, FILE, model, ref), commit, True) for ref, commit in found
    ]


def in_progress(operation: Operation) -> Error:
    return Error(
        "operation_in_progress",
        f"the {operation.kind} of {operation.branch} is not finished",
        details=operation.details(),
        suggest=command_line("operation", "status"),
    )
