"""Running a rebase to its next conflict or to its end.

Until the end only the journal and a detached HEAD know of the new commits. The branch and the series'
record then move together.
"""

from git_agentscm.command import Context
from git_agentscm.errors import Error, command_line, count
from git_agentscm.git import commits, diffs, hooks, refs, worktree
from git_agentscm.git.merge import BASE, OURS, THEIRS, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series import record, report
from git_agentscm.series.operation import Progress, SeriesJournal, SeriesOperation
from git_agentscm.series.record import LostPaths, Patch, Rewrite
from git_agentscm.series.replay import Replay, Step
from git_agentscm.series.report import RebaseResult
from git_agentscm.store import journal as journals
from git_agentscm.store import recovery, transition
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.transition import Files


def advance(
    ctx: Context, journal: SeriesJournal, merger: Merger, progress: Progress, head: str, files: Files
) -> RebaseResult:
    """Replay `progress.todo` on `head`. Raises `operation_conflict` once the worktree shows a conflict."""
    repo = ctx.repo
    run = Replay(repo, merger, progress.old_base, progress.onto, progress.todo)
    originals = [patch.commit for patch in (*progress.done, *(todo.patch for todo in progress.todo))]
    old_paths = repo.background.submit(diffs.changed_paths, repo, originals)
    head, steps, conflict = _replay(ctx, run, progress, head)
    if conflict and repo.bare:
        message = f"{conflict.todo.patch.name} conflicts, and a bare repository has nowhere to resolve it"
        raise Error("operation_conflict", message, suggest="git worktree add")

    later = [conflict.merge.tree] if conflict else []
    checked = transition.preflight(repo, files, commits.tree_of(repo, head), *later)
    done = [run.describe(step).model_copy(update={"new_commit": new}) for step, new in steps]
    stopped = conflict and run.describe(conflict).model_copy(
        update={"conflicting_commits": run.upstream_causes(conflict.merge)}
    )
    changes = {"done": [*progress.done, *done], "todo": progress.todo[len(steps) :], "stopped": stopped}
    progress = progress.model_copy(update=changes)
    updates = []
    if not conflict:
        lost = report.lost_paths(repo, progress, old_paths.result())
        updates = _result_refs(repo, journal.operation, progress, head, lost)
    checked()
    journal.save(
        keep=(progress.onto, progress.before, *(todo.source for todo in progress.todo[-1:])),
        phase="stopping" if conflict else "applying",
        head=head,
        rebase=progress,
        ref_updates=updates,
        saved=files.saving(journal),
    )
    ctx.operation_id = journal.operation.id
    if conflict:
        raise show_conflict(journal, files)
    return finish(ctx, journal, files)


def _replay(
    ctx: Context, run: Replay, progress: Progress, head: str
) -> tuple[str, list[tuple[Step, str | None]], Step | None]:
    """The new head, each step with the commit that it made, and the conflict that ended them."""
    writer = commits.history_writer(ctx.repo)
    steps: list[tuple[Step, str | None]] = []
    for step in run.until_conflict(progress.todo, commits.tree_of(ctx.repo, head)):
        if step.fate == "conflict":
            return head, steps, step
        if step.fate == "clean":
            in_place = step.source.oid == step.todo.patch.commit and step.source.parents == (head,)
            head = step.source.oid if in_place else writer.copy(step.source, step.tree, [head])
        steps.append((step, head if step.fate == "clean" else None))
        ctx.progress("Rebasing", len(progress.done) + len(steps), len(progress.done) + len(progress.todo))
    return head, steps, None


def show_conflict(journal: SeriesJournal, files: Files) -> Error:
    """Take the worktree to the conflict that the journal names."""
    repo, operation = journal.repo, journal.operation
    assert operation.rebase
    transition.checkout(repo, files, operation.head)
    refs.point_head(repo, branch=None, commit=operation.head, reason=operation.summary)
    worktree.stage_conflict(repo, operation.rebase.todo[0].source)
    journal.save(phase="conflict")
    return conflict_error(repo, journal.operation, worktree.changes(repo).unmerged)


def conflict_error(repo: Repository, operation: SeriesOperation, unmerged: list[str]) -> Error:
    progress, stopped = operation.rebase, operation.stopped
    assert progress and stopped
    details = operation.details()
    details.paths = unmerged or stopped.paths
    details.conflicting_commits = commits.summaries(repo, stopped.conflicting_commits)
    details.similar_commits = commits.summaries(repo, stopped.similar_commits)
    place = f"{len(progress.done) + 1} of {len(progress.done) + len(progress.todo)}"
    already = stopped.paths and not unmerged
    return Error(
        "operation_conflict",
        f"patch {stopped.name} ({place}) conflicts on {progress.onto_name}",
        causes=["git has already staged a resolution: check it with `git diff --cached`"]
        if already
        else _deletions(repo),
        details=details,
        suggest=command_line("operation", "continue"),
    )


def _deletions(repo: Repository) -> list[str]:
    """These conflicts leave no markers to explain them."""
    sides: dict[tuple[int, ...], str] = {
        (BASE, OURS): "the patch deletes it, and upstream changed it",
        (BASE, THEIRS): "upstream deleted it",
    }
    return [f"{path}: {sides[stages]}" for path, stages in worktree.stages(repo).items() if stages in sides]


def _result_refs(
    repo: Repository, operation: SeriesOperation, progress: Progress, tip: str, lost: list[LostPaths]
) -> list[RefUpdate]:
    before = record.read(repo, progress.before, "the series before this rebase")
    kept = [(fate, fate.new_commit) for fate in progress.done if fate.new_commit]
    rewrite = Rewrite(
        id=operation.id,
        kind=operation.kind,
        summary=operation.summary,
        time=journals.now(),
        old_tip=operation.old_tip,
        new_tip=tip,
        old_base=progress.old_base,
        new_base=progress.onto,
        before=progress.before,
        dropped=report.dropped(progress.done),
        lost_paths=lost,
    )
    changes = {
        "base": progress.onto,
        "base_name": progress.onto_tag or (before.base_name if before.base == progress.onto else None),
        "other_bases": [],
        "tip": tip,
        "patches": [Patch(id=f.id, name=f.name, commit=new, subject=f.subject) for f, new in kept],
        "history": [*before.history, rewrite],
    }
    state = record.write(repo, before.model_copy(update=changes), [progress.before], operation.summary)
    return [
        recovery.tag(repo, operation.id, operation.old_tip, f"{operation.branch} before {operation.summary}"),
        RefUpdate(ref=before.ref, old=progress.state, new=state),
        RefUpdate(ref=refs.HEADS + operation.branch, old=operation.old_tip, new=tip),
    ]


def finish(ctx: Context, journal: SeriesJournal, files: Files) -> RebaseResult:
    repo, operation = ctx.repo, journal.operation
    progress, state = operation.rebase, operation.ref_updates[1].new
    assert progress and state
    moved = [(fate, fate.new_commit) for fate in progress.done if fate.new_commit not in (None, fate.commit)]
    rewritten = [(fate.commit, new) for fate, new in moved if new and not fate.from_merges]

    def tell_git() -> None:
        refs.set_orig_head(repo, operation.old_tip)
        if rewritten and (said := hooks.announce_rewrite(repo, rewritten)):
            ctx.notice("hook_failed", f"The rebase is done, but this failed afterwards: {said}")

    report.restored(ctx, transition.complete(journal, files, tell_git))
    rewrite = record.read(repo, state, "the rebased series").history[-1]
    result = RebaseResult(
        branch=operation.branch,
        target=progress.onto_name,
        old_base=progress.old_base,
        new_base=progress.onto,
        old_tip=operation.old_tip,
        new_tip=operation.head,
        flattened_merges=progress.merges,
        recovery_tag=rewrite.recovery_tag,
        patches=progress.done,
        dropped_patches=rewrite.dropped,
        lost_paths=rewrite.lost_paths,
        subjects=report.subjects(repo, progress.done),
    )
    report.announce(ctx, result)
    if not repo.enabled("commit.gpgsign"):
        _warn_of_signatures(ctx, [old for old, _ in rewritten])
    return result


def _warn_of_signatures(ctx: Context, rewritten: list[str]) -> None:
    if signed := [commit.oid for commit in commits.read_many(ctx.repo, rewritten) if commit.signed]:
        message = f"Rewrote {count(len(signed), 'signed commit')} unsigned, since commit.gpgsign is not set."
        ctx.notice("signatures_dropped", message, commits=signed)
