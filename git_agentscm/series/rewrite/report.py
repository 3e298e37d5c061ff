"""What a rebase tells the user, and what it writes into the series' history."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

from git_agentscm.core.command import Context
from git_agentscm.git import commits, diffs
from git_agentscm.git.errors import count
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, SeriesOperation
from git_agentscm.series.model.record import DisabledPatch, DroppedPatch, LostPaths, Patch, Series
from git_agentscm.store import documents
from git_agentscm.store.model import Model, Oid

_FILE = "report.txt"


class RebaseResult(Model):
    """`subjects` has the subject of each upstream commit that `patches` names.

    `merges` are those that were kept or made; one without a `new_commit` had nothing left to merge. `merged`
    says that upstream was taken by a merge. `guessed` names what must be reviewed before it is published.
    `report` is a blob of text with each fate, and the range-diff of each patch that conflicted.
    """

    type: Literal["rebase"] = "rebase"
    branch: str
    target: str
    up_to_date: bool = False
    old_base: Oid
    new_base: Oid
    old_tip: Oid
    new_tip: Oid
    flattened_merges: int = 0
    recovery_tag: str | None = None
    report: Oid | None = None
    patches: list[PatchFate]
    merges: list[PatchFate] = []
    merged: bool = False
    guessed: list[str] = []
    waiting: list[DisabledPatch] = []
    dropped_patches: list[DroppedPatch] = []
    lost_paths: list[LostPaths] = []
    subjects: dict[str, str] = {}
    moved_branches: list[str] = []
    check: CheckSummary | None = None


def store(repo: Repository, operation: SeriesOperation, progress: RewriteProgress) -> str:
    """A commit of the report. Only the log of operations keeps it, since it quotes commits that may never
    be published.
    """
    rows, changes = [f"{operation.summary}: {progress.old_base} -> {progress.onto}", ""], []
    for fate in progress.done:
        became = fate.new_commit or fate.upstream_commit or "-"
        rows.append(f"{fate.resolution or fate.fate} {fate.name} {fate.commit} -> {became}")
        if fate.fate == "conflict" and fate.new_commit and not fate.is_merge:
            changes.append(diffs.range_diff(repo, *commits.read_many(repo, [fate.commit, fate.new_commit])))
    text = "\n".join([*rows, *(f"\n{each}" for each in changes), ""])
    files = {_FILE: documents.blob(repo, os.fsencode(text))}
    return documents.commit_files(repo, None, files, [], "report\n")


def blob(repo: Repository, stored: str | None) -> str | None:
    info = repo.objects.info(f"{stored}:{_FILE}") if stored else None
    return info.oid if info else None


def subjects(repo: Repository, fates: Sequence[PatchFate]) -> dict[str, str]:
    named = (
        oid
        for fate in fates
        for oid in (fate.upstream_commit, fate.reverted_by, *fate.similar_commits, *fate.conflicting_commits)
        if oid
    )
    return {commit.oid: commit.subject for commit in commits.read_many(repo, list(dict.fromkeys(named)))}


def dropped(fates: Sequence[PatchFate]) -> list[DroppedPatch]:
    return [
        DroppedPatch(
            **dict(fate.bare()),
            reason=fate.resolution or ("upstreamed" if fate.fate == "upstreamed" else "empty"),
            upstream_commit=fate.upstream_commit,
        )
        for fate in fates
        if not fate.new_commit and not fate.is_merge
    ]


def lost_paths(
    repo: Repository, progress: RewriteProgress, known: Mapping[str, frozenset[str]], series: Series
) -> list[LostPaths]:
    """A path that upstream renamed is not lost while the patch changes it under its new name."""
    moved = [
        (f, f.new_commit)
        for f in progress.done
        if f.new_commit
        and f.new_commit != f.commit
        and not f.from_merges
        and not f.is_merge
        and not series.is_bookkeeping(f)
    ]
    wanted = [commit for fate, new in moved for commit in (fate.commit, new) if commit not in known]
    paths = dict(known)
    for half in repo.background.map(partial(diffs.changed_paths, repo), (wanted[::2], wanted[1::2])):
        paths |= half
    renames: dict[str, str] | None = None
    found = []
    for fate, new in moved:
        lost, gained = paths[fate.commit] - paths[new], paths[new] - paths[fate.commit]
        if lost and gained:
            renames = diffs.renames(repo, progress.old_base, progress.onto) if renames is None else renames
            names = {path.rpartition("/")[2] for path in gained}  # A new file follows its renamed directory.
            lost = frozenset(
                p for p in lost if renames.get(p) not in gained and p.rpartition("/")[2] not in names
            )
        if lost:
            found.append(LostPaths(patch=fate.name, paths=list(map(printable, sorted(lost)))))
    return found


def warn_of_resemblance(ctx: Context, fates: Sequence[PatchFate]) -> None:
    """Speak of each patch that stays although upstream has, or had, something like it."""
    for fate in fates:
        if fate.fate == "upstreamed" or fate.resolution in ("skipped", "disabled", "waiting", "empty"):
            continue
        if fate.reverted_by:
            ctx.notice(
                "upstream_patch_reverted",
                f"Keeping {fate.name}: upstream took it, then reverted it in {fate.reverted_by[:10]}.",
                patch=fate.name,
                commit=fate.commit,
                upstream_commit=fate.reverted_by,
                commits=fate.similar_commits,
            )
        elif fate.similar_commits and fate.fate == "clean":
            ctx.notice(
                "similar_commits_found",
                f"Keeping {fate.name}, but upstream's {fate.similar_commits[0][:10]} looks like it: "
                "check that the change is not there twice.",
                patch=fate.name,
                commit=fate.commit,
                commits=fate.similar_commits,
            )


def announce(ctx: Context, result: RebaseResult) -> None:
    if result.flattened_merges:
        held = [fate.name for fate in result.patches if fate.from_merges and fate.new_commit]
        rest = f" Their own changes are now the patch {held[0]}." if held else ""
        ctx.notice("history_flattened", f"Flattened {count(result.flattened_merges, 'merge')}.{rest}")
    for patch in result.dropped_patches:
        if patch.reason in ("dropped", "disabled", "waiting", "squashed"):  # That is what was asked for.
            continue
        why = "you skipped it" if patch.reason == "skipped" else "it has nothing left to change"
        if patch.upstream_commit:
            why = f"upstream took it in {patch.upstream_commit[:10]}"
        by_upstream = any(fate.id == patch.id and fate.fate == "upstreamed" for fate in result.patches)
        ctx.notice(
            "upstream_patch_dropped" if by_upstream else "patch_dropped",
            f"Dropped {patch.name}: {why}.",
            patch=patch.name,
            commit=patch.commit,
            upstream_commit=patch.upstream_commit,
            recovery_tag=result.recovery_tag,
        )
    for lost in result.lost_paths:
        message = f"{lost.patch} no longer changes {', '.join(lost.paths)}."
        ctx.notice("patch_paths_lost", message, patch=lost.patch, paths=lost.paths)
    warn_of_resemblance(ctx, result.patches)


def restored(ctx: Context, cleanly: bool) -> None:
    if not cleanly:
        ctx.notice(
            "autostash_conflict",
            "Your uncommitted changes did not go back cleanly, so `git status` may show conflicts. "
            "They are safe in `git stash list`.",
        )


def in_order(fates: Sequence[PatchFate], patches: Sequence[Patch]) -> list[PatchFate]:
    """As the series had them. What flattening made comes last."""
    place = {patch.id: number for number, patch in enumerate(patches)}
    return sorted(fates, key=lambda fate: place.get(fate.id, len(place)))
