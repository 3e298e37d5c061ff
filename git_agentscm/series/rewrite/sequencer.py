"""Running a rebase, or any other rewrite, to its next conflict or to its end.

Until the end only the journal and a detached HEAD know of the new commits. The branch and the series'
record then move together.
"""

from collections.abc import Callable

from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import SERIES
from git_agentscm.git import commits, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.merging import attributes, remerge, rerere
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import stop
from git_agentscm.series.checks import audit
from git_agentscm.series.model import active_patch, record
from git_agentscm.series.model.operation import (
    PatchFate,
    RewriteProgress,
    SeriesJournal,
    SeriesOperation,
    first_update,
    other_branches,
    refuse_if_overtaken,
)
from git_agentscm.series.model.record import Series
from git_agentscm.series.rewrite import conflict_origins, report
from git_agentscm.series.rewrite.planning import Outcome
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.store import transition
from git_agentscm.store.transition import Files


def carry_out(
    ctx: Context, found: Outcome, files: Files, first: Callable[[], None] = lambda: None
) -> RebaseResult:
    """Raises `operation_conflict` at a conflict. `first` is done once nothing can refuse."""
    repo, journal, progress, conflict = ctx.repo, found.journal, found.progress, found.conflict
    if conflict and repo.bare:
        message = f"{conflict.todo.patch.name} conflicts, and a bare repository has nowhere to resolve it"
        raise Error("operation_conflict", message, suggest="git worktree add")
    refuse_if_overtaken(repo, journal.operation)
    later = [conflict.merge.tree] if conflict else []
    transition.preflight(repo, files, commits.tree_of(repo, found.head), *later)
    if not conflict and journal.operation.kind == "rebase":
        progress = progress.replacing(report=report.store(repo, journal.operation, progress))
    first()
    journal.save(
        keep=(*progress.needed, progress.report),
        phase="stopping" if conflict else "applying",
        head=found.head,
        rebase=progress,
        ref_updates=found.updates,
        saved=files.saving(journal),
    )
    ctx.operation_id = journal.operation.id
    if conflict:
        raise show_conflict(journal, files)
    return finish(ctx, journal, files, found.series)


def show_conflict(journal: SeriesJournal, files: Files) -> Error:
    """Take the worktree to the conflict that the journal names."""
    repo, operation = journal.repo, journal.operation
    assert operation.rebase
    todo, tree = operation.rebase.todo[0], commits.tree_of(repo, operation.head)
    with transition.under_way(journal):
        # A merge driver may find no conflict, because it drops the whole patch.
        hidden = conflict_origins.stopped_merge(repo, operation).clean
        transition.checkout(repo, files, tree)
        refs.point_head(repo, branch=None, commit=operation.head, reason=operation.summary)
        merged = operation.rebase.commit_of(todo.joins) if todo.joins and not todo.prepared else None
        options = attributes.without_drivers(repo) if hidden and not todo.joins else ()
        worktree.stage_conflict(repo, todo.source, todo.patch.commit, *options, merged=merged)
        if merged and not operation.rebase.takes_by_merge:
            old = commits.read(repo, todo.patch.commit)
            _, settled = remerge.again(repo, old, operation.head, merged)
            for path, answer in settled.items():
                verb = ("checkout", todo.source) if answer else ("rm", "--force", "--ignore-unmatch")
                repo.run("--literal-pathspecs", *verb, "--", path)
        take_standing_answers(repo, operation, None)
        if (guess := operation.rebase.pending_guess(operation.head)) and operation.rebase.stopped:
            from git_agentscm.series.rewrite import guessing

            guessing.write_draft(repo, guess, operation.rebase.stopped)
    journal.save(phase="conflict", rebase=operation.rebase.replacing(awaited=rerere.awaited(repo)))
    return conflict_error(repo, journal.operation, worktree.changes(repo).unmerged)


def take_standing_answers(repo: Repository, operation: SeriesOperation, ctx: Context | None) -> str | None:
    """Stages the sides that are kept. With `ctx`, and once the rest is resolved, also what commands make.

    A plan stages nothing, and gets the tree instead, if these answers are all that is missing.
    """
    if not ((progress := operation.rebase) and progress.stopped and progress.stopped.standing_answers):
        return None
    here, (standing, target) = stop.Stop(repo), conflict_origins.standing_of(repo, operation, ctx)
    files, settled = standing.at_stop(here.merge, target, here.edited)
    if not (is_plan := ctx and ctx.planning):
        here.refuse_if_changed(list(files))
        rerere.disregard(repo, files)
        stop.write(repo, files)
        worktree.refresh(repo)
    if ctx and settled.failures:
        progress = progress.replacing(stopped=progress.stopped.replacing(findings=[*settled.failures]))
        raise conflict_error(repo, operation.replacing(rebase=progress), settled.paths)
    return settled.tree if is_plan and settled.clean else None


def conflict_error(repo: Repository, operation: SeriesOperation, unmerged: list[str]) -> Error:
    progress, stopped = operation.rebase, operation.stopped
    assert progress and stopped
    details = operation.details()
    details.paths = unmerged or stopped.paths
    details.conflicting_commits = commits.summaries(repo, stopped.conflicting_commits)
    details.similar_commits = commits.summaries(repo, stopped.similar_commits)
    causes = _deletions(repo, is_merge=stopped.is_merge)
    if operation.kind == "sync":
        causes.append(
            "between the markers, HEAD is the series as merged so far, and the rest is being added to it"
        )
    if stopped.paths and not unmerged:
        causes = ["git has already staged a recorded resolution: check it with `git diff --cached`"]
    if guess := progress.pending_guess(operation.head):
        taken = count(len(guess.rules), "file")
        causes.append(f"suggestions were taken in {taken}; they are guesses, to review before you publish")
    if stopped.standing_answers.keys() & set(unmerged) and not stopped.findings:
        causes.append("leave the files that have a standing answer: --continue makes them again")
    if progress.set_aside and progress.takes_by_merge:
        causes.append("a merge takes upstream whole, so nothing can be set aside; --no-merge would rebase")
    if progress.failed_checks:
        causes.append("every file has a suggestion, but the patch's checks do not pass with those")
    return Error(
        "operation_conflict",
        _headline(operation, progress, stopped),
        causes=causes,
        details=details,
        suggest=command_line("rebase", "--continue"),
    )


def _headline(operation: SeriesOperation, progress: RewriteProgress, stopped: PatchFate) -> str:
    if progress.takes_by_merge:
        return f"the merge of {progress.onto_name} conflicts"
    with_merges = any(each.is_merge for each in progress.done) or any(each.is_merge for each in progress.todo)
    place = f"{'step ' if with_merges else ''}{progress.place[0] + 1} of {sum(progress.place)}"
    where = f"on {progress.onto_name}" if operation.kind == "rebase" else f"in '{operation.summary}'"
    if stopped.is_merge and not progress.todo[0].joins:
        return f"what was changed in the merge {stopped.name} itself ({place}) conflicts {where}"
    return f"{'the merge' if stopped.is_merge else 'patch'} {stopped.name} ({place}) conflicts {where}"


def _deletions(repo: Repository, *, is_merge: bool) -> list[str]:
    """These conflicts leave no markers to explain them."""
    sides: dict[tuple[int, ...], str] = {
        (BASE, OURS): "the patch deletes it, but upstream or an earlier patch changed it",
        (BASE, THEIRS): "upstream or an earlier patch deleted it",
    }
    if is_merge:
        sides[BASE, OURS] = "the side that is merged in deleted it, and this branch changed it"
        sides[BASE, THEIRS] = "this branch deleted it, and the side that is merged in changed it"
    found = ((path, sides.get(tuple(stages))) for path, stages in worktree.stages(repo).items())
    return [f"{path}: {why}" for path, why in found if why]


def finish(ctx: Context, journal: SeriesJournal, files: Files, series: Series | None = None) -> RebaseResult:
    """`series` is the new record, if the caller has that at hand."""
    repo, operation = ctx.repo, journal.operation
    progress, recorded = operation.rebase, first_update(operation.ref_updates, SERIES)
    assert progress and recorded and recorded.new
    copied = (fate for fate in progress.done if not fate.from_merges and not progress.takes_by_merge)
    rewritten = [(fate.commit, new) for fate in copied if (new := fate.new_commit) and new != fate.commit]

    def tell_git() -> None:
        refs.set_orig_head(repo, operation.old_tip)
        if rewritten and (said := hooks.announce_rewrite(repo, rewritten)):
            ctx.notice("hook_failed", f"The rebase is done, but this failed afterwards: {said}")

    report.restored(ctx, transition.complete(journal, files, tell_git))
    series = series or record.read(repo, recorded.new, "the rebased series")
    rewrite = series.history[-1]
    result = RebaseResult(
        branch=operation.branch,
        target=progress.onto_name,
        old_base=progress.old_base,
        new_base=progress.onto,
        old_tip=operation.old_tip,
        new_tip=operation.head,
        flattened_merges=progress.merges,
        recovery_tag=rewrite.recovery_tag,
        report=report.blob(repo, progress.report),
        patches=[fate for fate in progress.done if not fate.is_merge],
        merges=[fate for fate in progress.done if fate.is_merge],
        merged=progress.takes_by_merge,
        guessed=series.guessed,
        waiting=series.waiting,
        dropped_patches=rewrite.dropped,
        lost_paths=rewrite.lost_paths,
        subjects=report.subjects(repo, progress.done),
        moved_branches=[u.ref.removeprefix(refs.HEADS) for u in other_branches(operation.ref_updates)],
        check=audit.summary(repo, series, fresh=True),
    )
    report.announce(ctx, result)
    if operation.kind in ("rebase", "sync", "refresh") and (still := active_patch.read(repo, series)):
        ctx.notice("active_patch_retained", f"{still.name} is still the active patch.", patch=still.name)
    if not repo.enabled("commit.gpgsign"):
        _warn_of_signatures(ctx, [old for old, _ in rewritten])
    return result


def _warn_of_signatures(ctx: Context, rewritten: list[str]) -> None:
    if signed := [commit.oid for commit in commits.read_many(ctx.repo, rewritten) if commit.signed]:
        message = f"Rewrote {count(len(signed), 'signed commit')} unsigned, since commit.gpgsign is not set."
        ctx.notice("signatures_dropped", message, commits=signed)
