"""Put each staged hunk into the patch that last changed its lines."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_agentscm.commands import _restack
from git_agentscm.commands.patch import refresh
from git_agentscm.core.command import Committing, Context, Write
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, diffs, history, trees
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.errors import count, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import documents
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import Patch
from git_agentscm.series.rewrite import file_hunks, restack, uncommitted_work
from git_agentscm.series.rewrite.file_hunks import FileHunk
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.store.model import Model


class AbsorbedHunk(Model):
    """`line` counts in the file at the branch's tip, and is null for a file as a whole.

    One without a `patch` stays staged, for that `reason`.
    """

    path: str
    line: int | None
    patch: str | None
    reason: str | None


class AbsorbResult(Restacked):
    hunks: list[AbsorbedHunk]


class _Owned(NamedTuple):
    hunk: FileHunk
    patch: Patch | None
    reason: str | None = None


def run(ctx: Context, args: Committing) -> Write[AbsorbResult]:
    """A hunk that only adds lines goes to the patch of a line beside it. One that belongs to no patch, or
    that would conflict there, stays staged and is named; so this never stops. The pre-commit hook runs first.

    `undo` takes the hunks out of the patches, and leaves them staged.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    if repo.bare:
        raise unmet("a bare repository has no changes to absorb")
    changes = worktree.changes(repo)
    uncommitted_work.refuse_unmerged(changes)

    def apply() -> AbsorbResult:
        tree = uncommitted.staged(repo)
        if changes.staged and not args.no_verify:
            tree = refresh.after_hook(ctx, None, tree)
        return _prepare(ctx, now, tree).apply()

    return Write(lambda: _prepare(ctx, now, uncommitted.staged(repo)).plan(), apply)


def _prepare(ctx: Context, now: Current, staged: str) -> Write[AbsorbResult]:
    """Tries again without the hunks of a patch that does not take them, until the rest go through."""
    owned = list(_owners(ctx.repo, now, staged))
    while unfit := _unfit(job := _job(ctx, now, owned), owned):
        for place, each in enumerate(owned):
            if each.patch and each in unfit:
                reason = f"it belongs to {each.patch.name}, where it would conflict with later patches"
                owned[place] = _Owned(each.hunk, None, reason)
    if not any(each.patch for each in owned):
        ctx.notice("no_changes_captured", "Nothing was absorbed.")
    shown = [
        AbsorbedHunk(path=hunk.path, line=hunk.line, patch=patch.name if patch else None, reason=reason)
        for hunk, patch, reason in owned
    ]
    return job.write(lambda done: AbsorbResult(**dict(done), hunks=shown))


def _unfit(job: Restack, owned: Collection[_Owned]) -> list[_Owned]:
    paths = job.troubled_paths()
    placed = [each for each in owned if each.patch]
    return [each for each in placed if each.hunk.path in paths] or (placed if paths else [])


def _job(ctx: Context, now: Current, owned: Collection[_Owned]) -> Restack:
    repo, tip = ctx.repo, now.series.tip
    by_patch: defaultdict[Patch, list[FileHunk]] = defaultdict(list)
    for hunk, patch, _ in owned:
        if patch:
            by_patch[patch].append(hunk)
    job = Restack(ctx, now, "absorb", "absorb the staged changes")
    job.promised = job.carry_from = file_hunks.applied(repo, tip, [o.hunk for o in owned if o.patch])
    for patch, some in by_patch.items():
        job.fold(patch, file_hunks.applied(repo, tip, some))
    if not by_patch:
        job.only([])
    return job


def _owners(repo: Repository, now: Current, staged: str) -> Iterator[_Owned]:
    series = now.series
    hunks, renamed = file_hunks.between(repo, series.tip, staged), diffs.renames(repo, series.tip, staged)
    places = {patch.commit: number for number, patch in enumerate(series.patches)}
    paths = list({hunk.path for hunk in hunks if hunk.edit})
    blames = dict(zip(paths, history.blame_many(repo, series.tip, series.bases, paths), strict=True))
    for hunk in hunks:
        if documents.is_generated(series.documents, hunk.path):
            yield _Owned(hunk, None, "the file is generated")
            continue
        if hunk.path in renamed or hunk.path in renamed.values():
            yield _Owned(hunk, None, "the file is renamed")
            continue
        if hunk.edit:
            start, end, _ = hunk.edit
            blame = blames[hunk.path]
            makers = blame[start:end] if start < end else blame[max(start - 1, 0) : start + 1]
        elif any(trees.entry_at(repo, commits.tree_of(repo, base), hunk.path) for base in series.bases):
            makers = history.touching_paths(repo, series.tip, series.base, [hunk.path]) if hunk.entry else []
        else:
            makers = history.touching_paths(repo, series.tip, series.base, [hunk.path])
        if found := [places[commit] for commit in makers if commit in places]:
            yield _Owned(hunk, series.patches[max(found)])
        elif any(commit in now.own.parents for commit in makers):
            yield _Owned(hunk, None, "the last change there was made in a merge, and not in a patch")
        else:
            yield _Owned(hunk, None, f"no patch has changed {'these lines' if hunk.edit else 'this file'}")


def show(out: Terminal, result: AbsorbResult) -> Hints:
    places = [(hunk, f"{hunk.path}:{hunk.line}" if hunk.line else hunk.path) for hunk in result.hunks]
    taken = [f"{place} into {hunk.patch}" for hunk, place in places if hunk.patch]
    out.line(out.did("Absorbed", "Would absorb"), f" {len(taken)} of {count(len(places), 'staged hunk')}.")
    out.some(taken, "    ")
    out.labelled("still staged", [f"{place}: {hunk.reason}" for hunk, place in places if not hunk.patch])
    return _restack.done(out, result)
