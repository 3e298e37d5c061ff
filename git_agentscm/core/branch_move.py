"""Moving any ref to a commit that is ready, under a journal, and with it the worktree that has it."""

import fcntl
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from git_agentscm.core.forks import binding
from git_agentscm.git import commits, diffs, refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.checkout.paths import PathSet
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, LostRace, count, moved_meanwhile, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents, transition
from git_agentscm.store import journal as journals
from git_agentscm.store.journal import MOVE, Belongings, Journal, Operation, RefUpdate
from git_agentscm.store.model import Open
from git_agentscm.store.transition import Files


class _AnyOperation(Operation, Open):
    """Without the progress that a rebase adds."""


def rehearse(repo: Repository, update: RefUpdate, belongings: Mapping[str, Belongings] | None = None) -> None:
    """Raise what `move` would."""
    with _alone(repo):
        _prepare(repo, update, belongings)


def move(
    repo: Repository,
    update: RefUpdate,
    kind: str,
    summary: str,
    *,
    others: Sequence[RefUpdate] = (),
    also: Sequence[RefUpdate] = (),
    unmoved: Mapping[str, str | None] | None = None,
    records: Mapping[str, str] | None = None,
    belongings: dict[str, Belongings] | None = None,
) -> str:
    """Returns the operation's id. Uncommitted work stays in place, or the move is refused.

    `others` are further branches, which move with their worktrees too, and `also` are recovery tags.
    Saving the journal is the commit point, and there each ref of `unmoved` must still have that value.
    """
    head = update.new or update.old
    assert head
    with _alone(repo):
        *_, there = [_prepare(repo, each, belongings) for each in (*others, update)]
        intent = Operation(
            id=journals.new_id(),
            kind=kind,
            subject=MOVE + binding.series_id(update.ref),
            summary=summary,
            started_at=documents.now(),
            phase="applying",
            worktree=(there or repo).worktree_name,
            branch=update.ref.removeprefix(refs.HEADS),
            old_tip=update.old or head,
            head=head,
            started_in=repo.worktree_name,
            ref_updates=[*also, *others, update],
            checkout=bool(there),
            records=dict(records or {}),
            belongings=belongings,
            renamed=refs.renamed(repo) or None,
        )
        journal = Journal(repo, intent)
        try:
            journal.save(unmoved=[(ref, oid, oid) for ref, oid in (unmoved or {}).items()])
            refs.swap(repo, [each.swap for each in (*others, update)], summary)
        except LostRace:
            if journal.commit:
                refs.swap(repo, [(journal.ref, journal.commit, None)], kind)
            raise
        transition.complete(journal, None)
        return intent.id


@contextmanager
def _alone(repo: Repository) -> Iterator[None]:
    """The lock ends with its process, so a journal that is found under it was left by a crash."""
    folder = os.open(repo.common_dir, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _prepare(
    repo: Repository, update: RefUpdate, belongings: Mapping[str, Belongings] | None
) -> Repository | None:
    """The worktree whose files will follow. One that is among its belongings goes when the branch does."""
    branch, there = update.ref.removeprefix(refs.HEADS), _checkout(repo, update.ref)
    for other in (journal.operation for journal in journals.unfinished(repo, _AnyOperation)):
        has_branch = other.branch == branch or update.ref in (each.ref for each in other.ref_updates)
        if has_branch or (there and other.checkout and other.worktree == there.worktree_name):
            raise journals.in_progress(other)
    if refs.get(repo, update.ref) != update.old:
        raise moved_meanwhile(f"{branch} changed while this command ran")
    worktree.refuse_reserved(repo, [update.ref])
    own = (belongings or {}).get(update.ref)
    if own and own.worktree and not update.old and os.path.lexists(own.worktree):
        raise unmet(f"{own.worktree} is in the way of {branch}'s worktree; move it")
    if there is None or (belongings and not update.new and belongings[update.ref].worktree == str(there.cwd)):
        return None
    if not update.old or not update.new:
        message = f"{branch} is checked out in {there.cwd}, so it is not created or deleted"
        raise Error("branch_checked_out", message, suggest="git worktree list")
    worktree.refuse_gits_own(there)
    files, target = Files(commits.tree_of(repo, update.old)), commits.tree_of(repo, update.new)
    try:
        transition.preflight(there, files, target)
    except Error as error:
        raise _in_the_way(there, branch, files.tree, target) or error from None
    return there


def _checkout(repo: Repository, ref: str) -> Repository | None:
    places = uncommitted.checked_out(repo, ref)
    if places[1:] or (places and places[0] != repo.cwd and not (places[0] / ".git").exists()):
        problem = "in several worktrees" if places[1:] else f"in {places[0]}, which is missing"
        message = f"{ref.removeprefix(refs.HEADS)} is checked out {problem}"
        raise Error("branch_checked_out", message, suggest="git worktree list")
    return repo.at(places[0]) if places else None


def _in_the_way(repo: Repository, branch: str, old: str, new: str) -> Error | None:
    changing, changes = PathSet(c.path for c in diffs.between(repo, old, new)), worktree.status(repo, "all")
    paths = sorted({*changes.unmerged, *filter(changing.overlaps, [*changes.tracked, *changes.untracked])})
    message = (
        f"{branch} is checked out in {repo.cwd}, and moving it would overwrite uncommitted work in "
        f"{count(len(paths), 'file')}; commit or stash that first"
    )
    return Error("dirty_worktree", message, details=PathDetails(paths)) if paths else None
