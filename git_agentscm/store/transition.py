"""Carrying out, or taking back, what a journal says.

Every step here can be repeated, so a process that is killed anywhere leaves a journal from which
`complete` reaches the new state and `roll_back` the old one.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from git_agentscm.git import commits, diffs, refs, trees
from git_agentscm.git.checkout import shelf, stash, uncommitted, worktree
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.repository import Repository
from git_agentscm.store import oplog, unions
from git_agentscm.store.documents import now
from git_agentscm.store.journal import Belongings, Journal, RefUpdate, in_sequence


@dataclass(frozen=True)
class Files:
    """What the index and files hold before a checkout: `tree`, and how they come to hold it.

    With `absorb` they differ from the index, and `snapshot` has saved them along with the paths in `also`.
    Without it, only the paths in `also` are taken from `snapshot`, and uncommitted work elsewhere stays.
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


def resuming(repo: Repository, start: str | None, end: str, target: str, stashed: str | None = None) -> Files:
    """The files after a checkout of the tree `end` that may have stopped half way, on their way to `target`.

    Git writes the index last, so the index tells which files may be half written, and only those are saved
    and replaced. With `start`, the checkout began at that tree, and work may be staged at other paths.
    """

    def differing(old: str, new: str) -> set[str]:
        return {change.path for change in diffs.between(repo, old, new)}

    paths = worktree.staged_against(repo, end)
    if start:
        paths &= differing(start, end)
    if stashed:  # It may have been taken out of the files, or put back, or neither.
        saved = commits.read(repo, stashed)
        paths |= differing(saved.parents[0], stashed) | differing(*saved.parents[:2])
    if not paths and (whole := _in_place(repo, end, target)):
        return whole
    if start and target == end and (whole := _in_place(repo, start, end)):
        return whole
    paths |= differing(end, target)
    snapshot = worktree.snapshot(repo, sorted(paths))
    tree = commits.tree_of(repo, snapshot)
    found = trees.edit(repo, target, {path: trees.entry_at(repo, tree, path) for path in paths})
    return Files(found, also=tuple(paths), snapshot=snapshot)


def _in_place(repo: Repository, old: str, new: str) -> Files | None:
    """The files as `old`, if git's two-way merge can take them to `new` with uncommitted work left alone."""
    with contextlib.suppress(Error):
        preflight(repo, Files(old), new)
        return Files(old)
    return None


@contextlib.contextmanager
def under_way(journal: Journal[Any]) -> Iterator[None]:
    """Around the steps after the journal is saved. Whatever fails there, the error names both ways out."""
    try:
        yield
    except (Error, OSError) as cause:
        error = cause if isinstance(cause, Error) else Error("io_failed", str(cause))
        on, back = command_line("rebase", "--continue"), command_line("rebase", "--abort")
        aborting = journal.operation.phase == "aborting"
        ways = f"`{back}` goes on going back" if aborting else f"`{on}` finishes it, and `{back}` goes back"
        raise Error(
            error.code,
            f"the {journal.operation.kind} of {journal.operation.branch} is not finished: {error.message}",
            details=error.details,
            causes=[*error.causes, f"once that is fixed, {ways}; your uncommitted work is kept"],
            suggest=back if aborting else on,
        ) from None


def preflight(repo: Repository, files: Files, target: str, *later: str) -> None:
    """Raise if going to the tree `target`, and on to `later` ones, would lose a file."""
    goals = [] if repo.bare else [tree for tree in (target, *later) if tree != files.tree]
    for tree in goals:
        worktree.refuse_obstacles(repo, files.tree, tree)
    if target in goals and files.absorb:
        worktree.rehearse_absorbed(repo, files.also, target)
    elif target in goals and not files.also:
        _rehearse(repo, files.tree, target)


def _rehearse(repo: Repository, old: str, new: str) -> None:
    try:
        worktree.switch(repo, old, new, dry_run=True)
    except Error:
        worktree.refresh(repo)
        worktree.switch(repo, old, new, dry_run=True)


def checkout(repo: Repository, files: Files, target: str) -> None:
    """`target` is a tree."""
    if repo.bare:
        return
    if files.absorb and worktree.absorb(repo, files.also) != files.tree:
        raise Error("precondition_failed", "files changed while this command ran", retryable=True)
    if files.also and not files.absorb:
        worktree.stage_from(repo, files.tree, files.also)
    if files.tree != target:
        worktree.switch(repo, files.tree, target)


def complete(journal: Journal[Any], files: Files | None, then: Callable[[], None] | None = None) -> bool:
    """Move refs and, unless `files` is None, this worktree to the result; call `then`; close the journal.

    Returns False if autostashed work could not be put back and is in the stash.
    """
    repo, operation = journal.repo, journal.operation
    with under_way(journal):
        current = refs.read(repo, *(update.ref for update in operation.ref_updates))
        if pending := [u for u in operation.ref_updates if current.get(u.ref) != u.new]:
            worktree.refuse_reserved(repo, (update.ref for update in pending))
            refs.swap(repo, [update.swap for update in pending], operation.summary)
        if files:
            checkout(repo, files, commits.tree_of(repo, operation.head))
            refs.point_head(repo, branch=operation.branch, commit=operation.head, reason=operation.summary)
        _move_worktrees(journal, operation.ref_updates, back=False, but_here=bool(files))
        if then:
            then()
        for ref, commit in operation.records.items():
            unions.absorb(repo, ref, commit)
        return _close(journal, "done", restore=files is not None)


def way_back(journal: Journal[Any]) -> list[RefUpdate]:
    """For each ref that has moved. Raises if one cannot go back now."""
    updates, earlier = journal.operation.ref_updates, journal.operation.prelude or []
    current = refs.read(journal.repo, *(update.ref for update in (*updates, *earlier)))
    back = [update.inverse for update in updates if current.get(update.ref) == update.new]
    then = current | {update.ref: update.new for update in back}
    if all(then.get(update.ref) == update.new for update in earlier):
        back = in_sequence([*back, *(update.inverse for update in earlier)])
    worktree.refuse_reserved(journal.repo, (update.ref for update in back))
    return back


def roll_back(journal: Journal[Any], files: Files | None, *, branch: str | None, tip: str, tree: str) -> bool:
    """Put back each ref that has moved and, unless `files` is None, take the files to `tree` and HEAD to
    `tip`. Returns what `complete` does.
    """
    repo, reason = journal.repo, f"abort {journal.operation.kind}"
    with under_way(journal):
        if back := way_back(journal):
            _move_worktrees(journal, [update.inverse for update in back], back=True, but_here=bool(files))
            refs.swap(repo, [update.swap for update in back], reason)
        if files:
            checkout(repo, files, tree)
            refs.point_head(repo, branch=branch, commit=tip, reason=reason)
        return _close(journal, "aborted", restore=files is not None)


def _move_worktrees(journal: Journal[Any], updates: list[RefUpdate], *, back: bool, but_here: bool) -> None:
    """Those that have these branches at this moment. Their uncommitted work stays in place."""
    repo, own = journal.repo, refs.HEADS + journal.operation.branch
    for update in updates:
        if not update.ref.startswith(refs.HEADS) or not update.old or not update.new:
            continue
        old, new = commits.tree_of(repo, update.old), commits.tree_of(repo, update.new)
        if old == new or (but_here and update.ref == own):
            continue
        for path in uncommitted.checked_out(repo, update.ref):
            if path == repo.cwd or (path / ".git").exists():
                _move_files(journal, repo.at(path), old, new, old if back else new)


def _move_files(journal: Journal[Any], there: Repository, old: str, new: str, target: str) -> None:
    if journal.resumed or target == old:
        files = resuming(there, old, new, target)
    else:
        try:  # It was just rehearsed, and git refuses before it writes.
            worktree.refuse_obstacles(there, old, new)
            return checkout(there, Files(old), new)
        except Error:
            if (files := resuming(there, old, new, new)).snapshot:  # Someone's work has just come in the way.
                raise
    if files.snapshot:
        journal.save(saved=files.saving(journal))
    return checkout(there, files, target)


def _settle(repo: Repository, ref: str, own: Belongings) -> None:
    """They are there if the branch is."""
    if own.settings:
        repo.attempt("config", "--local", "--remove-section", f"branch.{ref.removeprefix(refs.HEADS)}")
    for name, value in own.settings if refs.get(repo, ref) else ():
        repo.run("config", "--local", "--add", name, value)
    if own.worktree:
        shelf.settle(repo, ref, own.commit, Path(own.worktree), Path(own.shelf))


def _close(journal: Journal[Any], outcome: Literal["done", "aborted"], *, restore: bool) -> bool:
    repo, operation = journal.repo, journal.operation
    for ref, own in (operation.belongings or {}).items():
        _settle(repo, ref, own)
    work = operation.leftover if operation.carried and outcome == "done" else operation.autostash
    restored = not work or (restore and stash.apply(repo, work))
    if work and not restored:
        stash.store(repo, work)
    shared = operation.model_dump(include=set(oplog.LogEntry.model_fields))
    moved = [*(operation.earlier_updates or ()), *operation.ref_updates] if outcome == "done" else []
    entry = oplog.LogEntry(**shared | {"ref_updates": moved}, outcome=outcome, finished_at=now())
    oplog.append(repo, entry, [journal.commit])
    refs.swap(repo, [(journal.ref, journal.commit, None)], operation.kind)
    return restored
