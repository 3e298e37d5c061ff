"""Carrying out, or taking back, what a journal says.

Every step here can be repeated, so a process that is killed anywhere leaves a journal from which
`complete` reaches the new state and `roll_back` the old one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from git_agentscm.errors import Error
from git_agentscm.git import commits, diffs, refs, stash, worktree
from git_agentscm.git.repository import Repository
from git_agentscm.store import oplog, unions
from git_agentscm.store.journal import Journal, now


@dataclass(frozen=True)
class Files:
    """What the index and files hold before a checkout: `tree`, and how they come to hold it.

    With `absorb` they differ from the index, and `snapshot` has saved them along with the paths in `also`.
    """

    tree: str
    absorb: bool = False
    also: tuple[str, ...] = ()
    snapshot: str | None = None

    def saving(self, journal: Journal[Any]) -> list[str]:
        """What the journal must keep before these files are replaced."""
        return [*journal.operation.saved, *([self.snapshot] if self.snapshot else [])]


def discarding(journal: Journal[Any], *, interrupted: bool) -> Files:
    """Save whatever the worktree holds, so that a checkout may replace it.

    An interrupted checkout may have left new files that the index does not know. Their places were free
    when it began.
    """
    repo, operation = journal.repo, journal.operation
    if repo.bare:
        return Files(commits.tree_of(repo, operation.head))
    also: tuple[str, ...] = ()
    if interrupted:
        tracked = worktree.snapshot(repo)
        ends = {operation.old_tip, operation.head}
        changed = (change for end in ends for change in diffs.between(repo, tracked, end))
        also = tuple({change.path for change in changed if change.status == "A"})
    snapshot = worktree.snapshot(repo, also)
    return Files(commits.read(repo, snapshot).tree, absorb=True, also=also, snapshot=snapshot)


def preflight(repo: Repository, files: Files, target: str, *later: str) -> Callable[[], None]:
    """Start checking that going to the tree `target`, and on to `later` ones, loses no file.

    Call the result before anything is written: it raises if the checkout would be refused.
    """
    trees = [] if repo.bare else [tree for tree in (target, *later) if tree != files.tree]
    checks = [repo.background.submit(worktree.refuse_obstacles, repo, files.tree, tree) for tree in trees]
    if target in trees and files.absorb:
        worktree.rehearse_absorbed(repo, files.also, target)
    elif target in trees:
        checks.append(repo.background.submit(_rehearse, repo, files.tree, target))

    def wait() -> None:
        for check in checks:
            check.result()

    return wait


def _rehearse(repo: Repository, old: str, new: str) -> None:
    try:
        worktree.switch(repo, old, new, dry_run=True)
    except Error:
        worktree.refresh(repo)
        worktree.switch(repo, old, new, dry_run=True)


def checkout(repo: Repository, files: Files, target: str) -> None:
    if repo.bare:
        return
    if files.absorb and worktree.absorb(repo, files.also) != files.tree:
        raise Error("precondition_failed", "files changed while this command ran", retryable=True)
    if files.tree != commits.tree_of(repo, target):
        worktree.switch(repo, files.tree, target)


def complete(journal: Journal[Any], files: Files | None, then: Callable[[], None] | None = None) -> bool:
    """Move refs and, unless `files` is None, the worktree to the result; call `then`; close the journal.

    Returns False if autostashed work could not be put back and is in the stash.
    """
    repo, operation = journal.repo, journal.operation
    if operation.ref_updates:
        current = refs.read(repo, *(update.ref for update in operation.ref_updates))
        pending = [update.swap for update in operation.ref_updates if current.get(update.ref) != update.new]
        refs.swap(repo, pending, operation.summary)
    if files:
        checkout(repo, files, operation.head)
        refs.point_head(repo, branch=operation.branch, commit=operation.head, reason=operation.summary)
    if then:
        then()
    for ref, commit in operation.records.items():
        unions.absorb(repo, ref, commit)
    return _close(journal, "done", restore=files is not None)


def roll_back(journal: Journal[Any], files: Files | None, *, branch: str | None, tip: str) -> bool:
    """Put back each ref that has moved and, unless `files` is None, check out `tip`.

    Returns what `complete` does.
    """
    repo, operation = journal.repo, journal.operation
    reason = f"abort {operation.kind}"
    if operation.ref_updates:
        current = refs.read(repo, *(update.ref for update in operation.ref_updates))
        moved = [update for update in operation.ref_updates if current.get(update.ref) == update.new]
        refs.swap(repo, [(update.ref, update.new, update.old) for update in moved], reason)
    if files:
        checkout(repo, files, tip)
        refs.point_head(repo, branch=branch, commit=tip, reason=reason)
    return _close(journal, "aborted", restore=files is not None)


def _close(journal: Journal[Any], outcome: Literal["done", "aborted"], *, restore: bool) -> bool:
    repo, operation = journal.repo, journal.operation
    work = operation.leftover if operation.carried and outcome == "done" else operation.autostash
    restored = not work or (restore and stash.apply(repo, work))
    if work and not restored:
        stash.store(repo, work)
    entry = oplog.LogEntry(
        id=operation.id,
        kind=operation.kind,
        subject=operation.subject,
        summary=operation.summary,
        outcome=outcome,
        finished_at=now(),
        branch=operation.branch,
        ref_updates=operation.ref_updates if outcome == "done" else [],
        saved=operation.saved,
        keeps_files=operation.keeps_files,
        started_in=operation.started_in,
    )
    oplog.append(repo, entry, [journal.commit])
    refs.swap(repo, [(journal.ref, journal.commit, None)], operation.kind)
    return restored
