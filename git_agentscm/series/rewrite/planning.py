"""Working out, in memory, how far a rewrite gets: to its next conflict, or to the refs that it ends with."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from git_agentscm.core.command import Context
from git_agentscm.git import commits, refs
from git_agentscm.git.commits import Commit, Writer
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import bookkeeping
from git_agentscm.series.model import record
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, SeriesOperation, Todo
from git_agentscm.series.model.record import LostPaths, Patch, Rewrite, Series
from git_agentscm.series.rewrite import dependents, report, tree_check
from git_agentscm.series.rewrite.replay import Replay, Step
from git_agentscm.store import journal, recovery
from git_agentscm.store.journal import RefUpdate


@dataclass(frozen=True)
class Outcome:
    """`updates` begin with the recovery tag, the record and the branch."""

    progress: RewriteProgress
    head: str
    conflict: Step | None = None
    series: Series | None = None
    updates: list[RefUpdate] = field(default_factory=list)


def work_out(
    ctx: Context, operation: SeriesOperation, merger: Merger, progress: RewriteProgress, head: str
) -> Outcome:
    """Replay `progress.todo` on `head`."""
    repo, rebasing = ctx.repo, operation.kind == "rebase"
    writer = commits.private_writer(repo) if ctx.planning else commits.history_writer(repo)
    keep_empty = operation.kind not in ("rebase", "sync")
    run = Replay(repo, merger, progress.old_base, progress.onto, progress.todo, keep_empty=keep_empty)
    head, steps, conflict = _replay(ctx, writer, run, progress, head)
    done = list(progress.done)
    for step, new in steps:
        settle(done, step.todo, run.describe(step).model_copy(update={"new_commit": new}))
    progress = progress.model_copy(
        update={"done": done, "todo": progress.todo[len(steps) :], "stopped": None}
    )
    if conflict:
        known = sorted(rerere.resolve(repo, conflict.merge))
        more = {"conflicting_commits": run.search_upstream(conflict.merge)(), "recorded_resolutions": known}
        stopped = run.describe(conflict).model_copy(update=more)
        return Outcome(progress.model_copy(update={"stopped": stopped}), head, conflict)

    series = _series(repo, progress, head)
    tree_check.require_kept(repo, operation, progress, series)
    if series.documents and not progress.verbatim:
        done, head = bookkeeping.regenerate(repo, writer, series, done, head, progress.earlier_tips)
        progress = progress.model_copy(update={"done": done})
        series = _series(repo, progress, head)
    lost = report.lost_paths(repo, progress, run.upstream.known_paths(), series) if rebasing else []
    series, updates = _record(repo, operation, progress, series, lost)
    if progress.dependents:
        was = record.read(repo, progress.before, "the series as this operation found it")
        updates += dependents.move(ctx, merger, writer, operation, was, progress, head)
    return Outcome(progress, head, None, series, updates + progress.also)


def _replay(
    ctx: Context, writer: Writer, run: Replay, progress: RewriteProgress, head: str
) -> tuple[str, list[tuple[Step, str | None]], Step | None]:
    """The new head, each step with the commit that it made, and the conflict that ended them."""
    steps: list[tuple[Step, str | None]] = []
    on_top = top_patch(progress.done)
    for step in run.until_conflict(progress.todo, commits.tree_of(ctx.repo, head)):
        if step.fate == "conflict":
            return head, steps, step
        if not step.drops:
            head = commit(ctx.repo, writer, step.todo, step.source, step.tree, head, on_top)
            on_top = step.todo.patch.id
        steps.append((step, None if step.drops else head))
        ctx.progress("Replaying", len(progress.done) + len(steps), len(progress.done) + len(progress.todo))
    return head, steps, None


def top_patch(done: Sequence[PatchFate]) -> str | None:
    return next((fate.id for fate in reversed(done) if fate.new_commit), None)


def commit(
    repo: Repository, writer: Writer, todo: Todo, source: Commit, tree: str, head: str, on_top: str | None
) -> str:
    """The new head once `todo` has given `tree`. `on_top` is the id of the patch that `head` is."""
    if todo.folds and on_top == todo.patch.id:
        top = commits.read(repo, head)
        return head if top.tree == tree else writer.copy(top, tree, top.parents)
    if not todo.words and (source.oid, source.parents, source.tree) == (todo.patch.commit, (head,), tree):
        return source.oid
    return writer.copy(commits.read(repo, todo.words) if todo.words else source, tree, [head])


def settle(done: list[PatchFate], todo: Todo, fate: PatchFate) -> None:
    """Add what became of `todo`. What was to be folded into a patch has no fate of its own."""
    if not (todo.folds and done and done[-1].id == fate.id):
        done.append(fate)
    elif fate.new_commit:
        resolved = fate.resolution or (done[-1].resolution if done[-1].new_commit else None)
        done[-1] = done[-1].model_copy(
            update={"fate": fate.fate, "new_commit": fate.new_commit, "resolution": resolved}
        )


def _series(repo: Repository, progress: RewriteProgress, tip: str) -> Series:
    wanted = record.read(repo, progress.after, "the series as this operation is to leave it")
    patches = [
        Patch(id=f.id, name=f.name, commit=f.new_commit, subject=f.subject)
        for f in progress.done
        if f.new_commit
    ]
    present = {patch.id for patch in (*patches, *wanted.disabled)} | {
        wanted.documents and wanted.documents.patch
    }
    changes = {
        "base": progress.onto,
        "base_name": progress.onto_tag or (wanted.base_name if wanted.base == progress.onto else None),
        "other_bases": wanted.other_bases if progress.keeps_merges else [],
        "tip": tip,
        "patches": patches,
        "metadata": {key: value for key, value in wanted.metadata.items() if key in present},
    }
    return wanted.model_copy(update=changes)


def _record(
    repo: Repository,
    operation: SeriesOperation,
    progress: RewriteProgress,
    series: Series,
    lost: list[LostPaths],
) -> tuple[Series, list[RefUpdate]]:
    rewrite = Rewrite(
        id=operation.id,
        kind=operation.kind,
        summary=operation.summary,
        reason=progress.reason,
        time=journal.now(),
        old_tip=operation.old_tip,
        new_tip=series.tip,
        old_base=progress.old_base,
        new_base=progress.onto,
        before=progress.before,
        dropped=[*progress.dropped, *report.dropped(progress.done)],
        lost_paths=lost,
    )
    series = series.model_copy(update={"history": [*series.history, rewrite]})
    state = record.write(repo, series, [progress.after], operation.summary)
    return series, [
        recovery.tag(repo, operation.id, operation.old_tip, f"{operation.branch} before {operation.summary}"),
        RefUpdate(ref=series.ref, old=progress.state, new=state),
        RefUpdate(ref=refs.HEADS + operation.branch, old=operation.old_tip, new=series.tip),
    ]
