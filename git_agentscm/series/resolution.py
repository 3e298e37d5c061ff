"""Reading what the user made of a conflict."""

from dataclasses import dataclass

from git_agentscm.command import Context
from git_agentscm.details import PathDetails
from git_agentscm.errors import Error, count, git_command
from git_agentscm.git import commits, history, refs, worktree
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.series import outcome, rebasing
from git_agentscm.series.identity import Namer
from git_agentscm.series.operation import PatchFate, Progress, SeriesOperation


@dataclass(frozen=True)
class Resolution:
    """The index's tree, and the commits that the user made since the stop, oldest first."""

    tree: str
    committed: list[Commit]
    # Nothing shows of the conflict or of a resolution, as after `git reset --hard`.
    wiped: bool


def committed_since(repo: Repository, operation: SeriesOperation) -> list[Commit]:
    stop = operation.head
    if branch := refs.current_branch(repo):
        message = f"HEAD has moved to branch {branch} since the rebase stopped"
        raise Error("precondition_failed", message, suggest=f"git switch --detach {stop}")
    head = repo.resolve("HEAD") or stop
    made = commits.read_many(repo, history.walk(repo, [head], [stop], "--reverse"))
    line = [stop, *(commit.oid for commit in made)]
    if line[-1] != head or [commit.parents for commit in made] != [(oid,) for oid in line[:-1]]:
        message = f"HEAD is no longer a line of commits on {stop[:10]}, where the rebase stopped"
        raise Error("precondition_failed", message, suggest=f"git reset --soft {stop}")
    return made


def read(repo: Repository, operation: SeriesOperation) -> Resolution:
    made = committed_since(repo, operation)
    changes = worktree.changes(repo)
    if changes.unmerged:
        error = rebasing.conflict_error(repo, operation, changes.unmerged)
        error.causes.append("these paths are still unmerged: `git add` or `git rm` each one")
        raise error
    if changes.unstaged:
        raise Error(
            "dirty_worktree",
            f"unstaged changes in {count(len(changes.unstaged), 'file')}: stage what belongs to the patch, "
            "and stash or restore the rest",
            details=PathDetails(changes.unstaged),
            suggest=git_command("add", "--update"),
        )
    wiped = not made and not changes.staged and worktree.conflict_was_reset(repo)
    return Resolution(worktree.index_tree(repo), made, wiped)


def commit(ctx: Context, operation: SeriesOperation, resolution: Resolution) -> tuple[Progress, str]:
    """The progress and the head once the stopped patch is committed.

    It keeps its own author and message, even if the user committed it. Their further commits become patches.
    """
    repo, progress, stopped = ctx.repo, operation.rebase, operation.stopped
    assert progress and stopped
    writer, head = commits.history_writer(repo), operation.head
    first, *later = [*(made.tree for made in resolution.committed[:-1]), resolution.tree]
    todo, done = progress.todo[0], list(progress.done)
    source = commits.read(repo, todo.source)
    if first == commits.tree_of(repo, head):
        outcome.settle(done, todo, stopped.model_copy(update={"resolution": "empty"}))
    else:
        head = outcome.commit(repo, writer, todo, source, first, head, outcome.top_patch(done))
        outcome.settle(done, todo, stopped.model_copy(update={"resolution": "resolved", "new_commit": head}))
    if resolution.committed and (own := resolution.committed[0]).subject != stopped.subject:
        message = f"{stopped.name} keeps its own message, not that of your commit {own.oid[:10]}."
        ctx.notice("message_unused", message, patch=stopped.name, commit=own.oid)
    namer = Namer([*progress.done, *(todo.patch for todo in progress.todo)])
    for made, tree in zip(resolution.committed[1:], later, strict=True):
        head = writer.copy(made, tree, [head])
        done.append(PatchFate(**dict(namer.patch(made)), fate="clean", resolution="added", new_commit=head))
    return _past(progress, done), head


def skipped(progress: Progress) -> Progress:
    assert progress.stopped
    done = list(progress.done)
    outcome.settle(done, progress.todo[0], progress.stopped.model_copy(update={"resolution": "skipped"}))
    return _past(progress, done)


def _past(progress: Progress, done: list[PatchFate]) -> Progress:
    return progress.model_copy(
        update={"done": done, "todo": progress.todo[1:], "stopped": None, "awaited": []}
    )


def refuse_markers(repo: Repository, operation: SeriesOperation, resolution: Resolution) -> None:
    """Markers that neither side of the conflict had were left there by mistake."""
    progress, stopped = operation.rebase, operation.stopped
    assert progress and stopped
    marked = set(worktree.with_markers(repo, resolution.tree, stopped.paths))
    for side in (operation.head, progress.todo[0].source):
        marked -= set(worktree.with_markers(repo, commits.tree_of(repo, side), marked))
    if marked:
        error = rebasing.conflict_error(repo, operation, sorted(marked))
        error.causes.append("conflict markers are still in the staged files; --keep-markers accepts them")
        raise error
