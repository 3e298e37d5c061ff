"""Reading what the user made of a conflict."""

import re
from dataclasses import dataclass

from git_agentscm.core.command import Context
from git_agentscm.git import commits, diffs, history, messages, refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, count, git_command, unmet
from git_agentscm.git.merging import cherry_pick, markers
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import trailers
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, SeriesOperation, Todo
from git_agentscm.series.model.patch_identity import Namer
from git_agentscm.series.model.record import DisabledPatch
from git_agentscm.series.rewrite import builder, conflict_origins, sequencer, tree_check
from git_agentscm.series.rewrite.steps import fixups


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
        raise unmet(message, f"git switch --detach {stop}")
    head = repo.resolve("HEAD") or stop
    made = commits.read_many(repo, history.walk(repo, [head], [stop], "--reverse"))
    line = [stop, *(commit.oid for commit in made)]
    if line[-1] != head or [commit.parents for commit in made] != [(oid,) for oid in line[:-1]]:
        message = f"HEAD is no longer a line of commits on {stop[:10]}, where the rebase stopped"
        raise unmet(message, f"git reset --soft {stop}")
    return made


def read(repo: Repository, operation: SeriesOperation, answered: str | None = None) -> Resolution:
    """`answered` is what the index would hold with its standing answers."""
    made = committed_since(repo, operation)
    changes = worktree.changes(repo)
    if changes.unmerged and not answered:
        error = sequencer.conflict_error(repo, operation, changes.unmerged)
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
    wiped = not (made or answered or changes.staged) and worktree.conflict_was_reset(repo)
    return Resolution(answered or uncommitted.staged(repo), made, wiped)


def goes_beyond_conflict(repo: Repository, operation: SeriesOperation, resolution: Resolution) -> bool:
    """Whether it changes a file that was not in conflict, as when the patch's lines have moved there."""
    merge = conflict_origins.stopped_merge(repo, operation)
    answer = resolution.committed[0].tree if resolution.committed[1:] else resolution.tree
    return any(change.path not in merge.paths for change in diffs.between(repo, merge.tree, answer))


def commit(ctx: Context, operation: SeriesOperation, resolution: Resolution) -> tuple[RewriteProgress, str]:
    """The progress and the head once the stopped patch is committed.

    It keeps its author. If the user committed it, it gets their message, and further commits become patches.
    """
    repo, progress, stopped = ctx.repo, operation.rebase, operation.stopped
    assert progress and stopped
    writer, head = ctx.writer(), operation.head
    first, *later = [*(made.tree for made in resolution.committed[:-1]), resolution.tree]
    todo, done = progress.todo[0], list(progress.done)
    source = commits.read(repo, todo.source)
    joined = progress.commit_of(todo.joins) if todo.joins else None
    if first == commits.tree_of(repo, head) and not joined:
        builder.settle(done, todo, stopped.replacing(resolution="empty"))
    else:
        head = builder.commit(repo, writer, todo, source, first, head, builder.top_patch(done), joined)
        top = commits.read(repo, head)
        if resolution.committed and (typed := _typed(repo, todo, source, top, resolution.committed[0])):
            top = commits.read(repo, head := writer.copy(top.saying(typed), top.tree, top.parents))
        facts = {"resolution": "resolved", "new_commit": head, "subject": top.subject}
        builder.settle(done, todo, stopped.replacing(**facts))
    namer = Namer([*progress.done, *(todo.patch for todo in progress.todo)])
    for made, tree in zip(resolution.committed[1:], later, strict=True):
        head = writer.copy(made, tree, [head])
        done.append(PatchFate(**dict(namer.patch(made)), fate="clean", resolution="added", new_commit=head))
    progress = tree_check.decided(repo, operation, resolution.tree)
    pending = progress.pending_guess(operation.head)
    guesses = [each.replacing(commit=head) if each == pending else each for each in progress.guesses]
    return _past(ctx, operation, progress.replacing(guesses=guesses), done, head)


def _typed(repo: Repository, todo: Todo, source: Commit, patch: Commit, own: Commit) -> str | None:
    """The patch's message with what the user wrote at the stop. None if they took git's offer."""

    def rows(message: str) -> list[str]:
        return [row.rstrip() for row in message.split("\n") if row.strip() and not row.startswith("#")]

    typed = re.sub(r"\n. Conflicts:\n(.\t.*\n?)+$", "", own.message)
    if rows(typed) in (rows(source.message), rows(patch.message), []):
        return None
    before, after = messages.split(repo, patch.message), messages.split(repo, typed)
    text = after.text
    if todo.folds or todo.words:  # Git offered another message than the patch's, so only the news counts.
        known = {*rows(source.message), *rows(patch.message)}
        news = "\n".join(row for row in text.split("\n") if row.rstrip() not in known).strip()
        text = f"{before.text}\n\n{news}"
    retyped = {row.partition(":")[0] for row in after.trailers} & set(trailers.KEYS.values())
    kept = [row for row in before.trailers if row.partition(":")[0] not in retyped]
    return messages.joined(text, [*kept, *after.trailers])


def skipped(
    ctx: Context, operation: SeriesOperation, reason: str, *, disable: bool
) -> tuple[RewriteProgress, str]:
    progress, head = tree_check.decided(ctx.repo, operation, None), operation.head
    assert progress.stopped
    todo, done, pending = progress.todo[0], list(progress.done), progress.pending_guess(head)
    builder.settle(done, todo, progress.stopped.replacing(resolution="disabled" if disable else "skipped"))
    progress = progress.replacing(guesses=[guess for guess in progress.guesses if guess != pending])
    if disable:
        below = next((fate.id for fate in reversed(done) if fate.new_commit and not fate.is_merge), None)
        off = DisabledPatch(**dict(todo.patch.replacing(commit=todo.source)), reason=reason, after=below)
        progress = progress.replacing(disabled=[*progress.disabled, off])
    if reason:
        said = filter(None, [progress.reason, f"{todo.patch.name}: {reason}"])
        progress = progress.replacing(reason="; ".join(said))
    return _past(ctx, operation, progress, done, head)


def _without_fixup(
    ctx: Context, progress: RewriteProgress, todo: Todo, head: str
) -> tuple[RewriteProgress, str]:
    """As in git, a fixup that is skipped, or resolved to nothing, leaves no words in its patch."""
    repo, key = ctx.repo, todo.patch.id
    own = [each for each in progress.dropped if each.into == key]
    waiting = [each for each in progress.todo if each.patch.id == key]
    if len(waiting) >= len(own):
        return progress, head
    gone = own.pop(-1 - len(waiting))
    skipped = gone.replacing(reason="skipped", into=None)
    new, *waiting = fixups.worded(repo, [todo, *waiting], own)
    top, done = commits.read(repo, head), list(progress.done)
    if (
        builder.top_patch(done) == key
        and todo.words
        and top.message == commits.read(repo, todo.words).message
    ):
        head = ctx.writer().copy(commits.read(repo, new.words or new.patch.commit), top.tree, top.parents)
        done[-1] = done[-1].replacing(new_commit=head, subject=new.patch.subject)
    changes = {
        "dropped": [skipped if each == gone else each for each in progress.dropped],
        "todo": waiting + progress.todo[len(waiting) :],
        "done": done,
        "placed": progress.placed | {key: head},
    }
    return progress.replacing(**changes), head


def _past(
    ctx: Context, operation: SeriesOperation, progress: RewriteProgress, done: list[PatchFate], head: str
) -> tuple[RewriteProgress, str]:
    todo, *rest = progress.todo
    placed = progress.placed | {todo.patch.id: head}
    progress = progress.replacing(done=done, todo=rest, placed=placed, stopped=None, awaited=[])
    if operation.kind == "rebase" and todo.folds and head == operation.head:
        return _without_fixup(ctx, progress, todo, head)
    return progress, head


def refuse_markers(repo: Repository, operation: SeriesOperation, resolution: Resolution) -> None:
    """Markers that neither side of the conflict had were left there by mistake."""
    assert operation.rebase
    source, ours = commits.read(repo, operation.rebase.todo[0].source), commits.tree_of(repo, operation.head)
    merge = cherry_pick.one(repo, repo.shared(Merger), source, ours).merge
    if marked := markers.left_in(repo, merge, resolution.tree, merge.conflicts):
        error = sequencer.conflict_error(repo, operation, marked)
        error.causes.append("conflict markers are still in the staged files; --keep-markers accepts them")
        raise error
