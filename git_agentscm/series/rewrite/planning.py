"""Working out, in memory, how far a rewrite gets: to its next conflict, or to the refs that it ends with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from git_agentscm.core.command import Context
from git_agentscm.git import history
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.resolve.standing import Standing
from git_agentscm.series.checks import moved_paths
from git_agentscm.series.generated import bookkeeping
from git_agentscm.series.model import own_commits, record
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, SeriesJournal
from git_agentscm.series.model.record import Guess, Patch, Series
from git_agentscm.series.rewrite import dependents, report, tree_check, waiting
from git_agentscm.series.rewrite.builder import CommitBuilder
from git_agentscm.series.rewrite.replay import Replay, Step
from git_agentscm.series.rewrite.steps import returning
from git_agentscm.series.rewrite.steps.topics import Steps
from git_agentscm.store.journal import RefUpdate


@dataclass(frozen=True)
class Outcome:
    """`updates` begin with the recovery tag, the record and the branch."""

    journal: SeriesJournal
    progress: RewriteProgress
    head: str
    conflict: Step | None = None
    series: Series | None = None
    updates: list[RefUpdate] = field(default_factory=list)


def start(
    ctx: Context,
    journal: SeriesJournal,
    now: Current,
    wanted: Series,
    steps: Steps,
    kept: Sequence[str] = (),
    **settings: Any,
) -> Outcome:
    """For a new rewrite, which is to leave the record as `wanted`, and keep the commits `kept` alive.

    `settings` are the further fields of its progress.
    """
    after = before = now.saved(ctx.repo)
    if wanted != now.series or kept:
        after = record.write(ctx.repo, wanted, [before, *kept], journal.operation.summary)
    progress = RewriteProgress(
        **settings, state=now.state, before=before, after=after, done=steps.done, todo=steps.todo
    )
    return work_out(ctx, journal, progress.replacing(placed=dict(steps.placed)), steps.head)


def work_out(ctx: Context, journal: SeriesJournal, progress: RewriteProgress, head: str) -> Outcome:
    """Replay `progress.todo` on `head`."""
    repo, operation = ctx.repo, journal.operation
    rebasing = operation.kind == "rebase"
    keep_empty = operation.kind not in ("rebase", "sync")
    standing = Standing(repo, operation.old_tip if rebasing else None, ctx)
    run = Replay(
        repo, progress.old_base, progress.onto, progress.todo, keep_empty=keep_empty, standing=standing
    )
    while True:
        builder = CommitBuilder(ctx, operation, run, progress, head)
        try:
            conflict = builder.build()
        except Error as error:
            if not (past := rebasing and waiting.past_failure(repo, builder.progress(), builder.head, error)):
                raise
            progress, head = past
            continue
        progress, head = builder.progress(), builder.head
        if not conflict:
            break
        # In a sync, what folds into a patch is the other side's edit of it, which must not be left behind.
        alone = not any(todo.folds and todo.patch == conflict.todo.patch for todo in progress.todo)
        if not (past := (rebasing or (progress.set_aside and alone)) and waiting.past(repo, progress, head)):
            return Outcome(journal, progress, head, conflict)
        progress, head = past
    series = _series(repo, progress, head)
    if series.disabled and operation.kind != "sync":
        series = returning.anchored(series, progress.was(repo))
    if progress.keeps_merges:
        progress, series = _as_the_branch_has_it(repo, progress, series)
    done = progress.done
    tree_check.require_kept(repo, operation, progress, series)
    if rebasing:
        series = moved_paths.followed(repo, series, progress.old_base, done)
    if series.documents and not progress.verbatim:
        done, head = bookkeeping.regenerate(repo, builder.writer, series, done, head, progress.earlier_tips)
        progress = progress.replacing(done=done)
        series = series.replacing(tip=head, patches=_patches(done))
    known = run.upstream.known_paths() | builder.known_paths()
    series, updates = operation.recorded(
        repo,
        series,
        progress.state,
        [progress.after, *(patch.commit for patch in progress.disabled)],
        reason=progress.reason,
        old_base=progress.old_base,
        before=progress.before,
        dropped=[*progress.dropped, *report.dropped(progress.done)],
        lost_paths=report.lost_paths(repo, progress, known, series) if rebasing else [],
    )
    if progress.dependents:
        updates += dependents.move(ctx, operation, progress, head)
    return Outcome(journal, progress, head, None, series, updates + progress.also)


def _series(repo: Repository, progress: RewriteProgress, tip: str) -> Series:
    wanted = progress.wanted(repo)
    patches, tried = _patches(progress.done), {fate.id for fate in progress.done}
    disabled = [*(off for off in wanted.disabled if not (off.waits and off.id in tried)), *progress.disabled]
    present = {patch.id for patch in (*patches, *disabled)} | {wanted.documents and wanted.documents.patch}
    changes = {
        "base": progress.onto,
        "base_name": progress.onto_tag or (wanted.base_name if wanted.base == progress.onto else None),
        "other_bases": [each for each in wanted.bases if each != progress.onto]
        if progress.keeps_merges
        else [],
        "tip": tip,
        "patches": patches,
        "disabled": disabled,
        "guesses": [*_surviving(wanted.guesses, progress), *progress.guesses],
        "metadata": {
            key: each.replacing(made=progress.made.get(key, each.made))
            for key, each in wanted.metadata.items()
            if key in present
        },
    }
    return wanted.replacing(**changes).shelving(wanted)


def _patches(done: Sequence[PatchFate]) -> list[Patch]:
    kept = ((fate, fate.new_commit) for fate in done if not fate.is_merge)
    return [fate.bare().replacing(commit=new) for fate, new in kept if new]


def _surviving(guesses: Sequence[Guess], progress: RewriteProgress) -> list[Guess]:
    """A mark follows its patch into another, and goes only when the patch is gone for good."""
    dropped = (*progress.dropped, *report.dropped(progress.done))
    gone = {
        patch.id: patch.into for patch in dropped if patch.reason not in ("disabled", "waiting", "guessed")
    }
    moved = ((guess, gone.get(guess.patch, guess.patch)) for guess in guesses)
    return [guess.replacing(patch=patch) for guess, patch in moved if patch]


def _as_the_branch_has_it(
    repo: Repository, progress: RewriteProgress, series: Series
) -> tuple[RewriteProgress, Series]:
    """With merges, the commits decide the order of the patches, and which of upstream's commits are bases."""
    own = own_commits.measure(repo, series.tip, series.bases)
    place = {commit.oid: number for number, commit in enumerate(own.commits)}

    def corrected(fate: PatchFate) -> PatchFate:
        if fate.is_merge and fate.new_commit in place:  # Only what was changed in the merge itself is left.
            return fate.replacing(is_merge=False, from_merges=True)
        if fate.new_commit == fate.commit and fate.commit not in own.parents and not fate.is_merge:
            if history.reaches(repo, series.bases, fate.commit):
                fate = fate.replacing(fate="upstreamed", upstream_commit=fate.commit)
            elif fate.fate != "upstreamed":  # It lies below a merge that has upstream's very tree.
                fate = fate.replacing(resolution="empty")
            return fate.replacing(new_commit=None)
        return fate

    done, last = list(map(corrected, progress.done)), 0
    ranks = [last := place.get(fate.new_commit or "", last) for fate in done]
    done = [fate for _, fate in sorted(zip(ranks, done, strict=True), key=lambda each: each[0])]
    name = series.base_name if own.base == series.base else None
    changes = {"base": own.base, "base_name": name, "other_bases": own.other_bases, "patches": _patches(done)}
    return progress.replacing(done=done), series.replacing(**changes)
