"""Taking over the index and files for an operation, with uncommitted work refused, stashed or saved."""

from git_agentscm.core.command import Context
from git_agentscm.git import commits, diffs, refs
from git_agentscm.git.checkout import stash, worktree
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, count
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.operation import SeriesJournal
from git_agentscm.store import transition
from git_agentscm.store.transition import Files


def refuse_unless_stashed(
    repo: Repository, changes: worktree.WorktreeChanges, autostash: bool | None, suggest: str
) -> None:
    stashing = repo.enabled("rebase.autostash") if autostash is None else autostash
    if changes.unmerged or (changes.tracked and not stashing):
        raise Error(
            "dirty_worktree",
            f"uncommitted changes in {count(len(changes.tracked), 'file')}: commit them, or use --autostash",
            details=PathDetails(changes.tracked),
            suggest="git status" if changes.unmerged else suggest,
        )


def refuse_unmerged(changes: worktree.WorktreeChanges) -> None:
    if changes.unmerged:
        details = PathDetails(changes.unmerged)
        raise Error("dirty_worktree", "some files are unmerged", details=details, suggest="git status")


def take_over(journal: SeriesJournal, autostash: bool | None, suggest: str) -> Files:
    """For an operation that has not begun. No file changes yet."""
    repo, changes = journal.repo, worktree.changes(journal.repo)
    refuse_unless_stashed(repo, changes, autostash, suggest)
    if not changes.tracked:
        return Files(commits.tree_of(repo, journal.operation.old_tip))
    journal.operation = journal.operation.replacing(autostash=stash.create(repo))
    return transition.discarding(journal, interrupted=False)


def carry(journal: SeriesJournal, tree: str, head: str, *, stopping: bool) -> Files:
    """For an operation that has not begun, and leaves uncommitted work in place if git's two-way merge can.

    The result has all of `tree`, which is HEAD's, the index, or a part of that. No file changes yet.
    """
    repo, operation = journal.repo, journal.operation
    took_index = tree != commits.tree_of(repo, operation.old_tip)
    journal.operation = operation.replacing(carried=tree, keeps_files=took_index)
    changes = worktree.changes(repo) if stopping or tree != commits.tree_of(repo, head) else None
    if not changes or not changes.tracked:
        return Files(tree)
    refuse_unmerged(changes)
    in_the_way = {change.path for change in diffs.between(repo, tree, head)}
    if not stopping and in_the_way.isdisjoint(changes.unstaged if took_index else changes.tracked):
        return Files(tree)
    whole = stash.create(repo)
    leftover = stash.without(repo, whole, tree) if whole and took_index else whole
    journal.operation = journal.operation.replacing(autostash=whole, leftover=leftover)
    return transition.discarding(journal, interrupted=False)


def take_back(journal: SeriesJournal, target: str) -> Files:
    """For an operation that has stopped or was cut off, on its way to the tree `target`.

    At a conflict the worktree is the operation's, and all of it is saved and replaced. Once the result is
    decided, only the files that its checkout changes are.
    """
    repo, operation = journal.repo, journal.operation
    if repo.bare or not operation.ref_updates:
        return transition.discarding(journal, interrupted=operation.phase != "conflict")
    end = commits.tree_of(repo, operation.head)
    return transition.resuming(repo, carried_in_place(journal), end, target, operation.autostash)


def carried_in_place(journal: SeriesJournal) -> str | None:
    """The tree that uncommitted work is a change of, if that work has never left the files."""
    operation = journal.operation
    stayed = operation.ref_updates and not operation.autostash and refs.current_branch(journal.repo)
    return operation.carried if stayed else None


def mention_saved(ctx: Context, saved: str | None) -> None:
    snapshot = saved and commits.read(ctx.repo, saved)
    if snapshot and snapshot.parents and snapshot.tree != commits.tree_of(ctx.repo, snapshot.parents[0]):
        message = f"The files as they were are kept in commit {snapshot.oid[:10]}."
        ctx.notice("work_saved", message, commit=snapshot.oid)
