"""Prune old recovery tags, snapshots and caches."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from git_agentscm.checks.workflows import runs
from git_agentscm.commands._doctor import stored_state
from git_agentscm.commands._doctor.problems import SET_ASIDE
from git_agentscm.core.command import Arguments, Context, Effects, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import count, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import record
from git_agentscm.series.model.operation import SeriesOperation
from git_agentscm.store import documents, journal, oplog, push, recovery, timeline
from git_agentscm.store.documents import PREFIX, stamp
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Word
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote

_FOLDERS = ("agents", "cache", "calls", "conversations", "output", "refusals", "seen", "sessions")


class GcArguments(Arguments):
    days: int = option(90, "N", "Prune what is older.", ge=0, le=36_500)
    keep: int = option(
        100, "N", "Keep at most this many recovery tags, and timelines of removed worktrees.", ge=0
    )
    remote: Word | None = option(
        None, "REMOTE", "Prune the recovery tags there too, if its series keep their commits."
    )


class GcResult(Model):
    """`refs_left` counts ours in this clone."""

    recovery_tags: list[str]
    remote_tags: list[str]
    other_refs: list[str]
    snapshots: int
    runs: int
    files: int
    refs_left: int


def run(ctx: Context, args: GcArguments) -> Write[GcResult]:
    """Prunes old recovery tags, snapshots, runs of workflows, captured conversations, the ignored files of
    cleaned worktrees, and caches. The commits of a pruned tag stay
    reachable from the log, which still names them. A tag that has yet to be published stays, and so do
    series, evidence, work, reviews and all else that clones share. `git gc` then frees the space.
    """
    repo, cutoff = ctx.repo, time.time() - args.days * 86400
    if args.remote and args.remote not in remotes.names(repo):
        raise invalid("remote", f"there is no remote {args.remote}", "git remote -v")
    remote = Remote(repo, args.remote) if args.remote else None
    abroad = _remote_tags(remote, args.keep, cutoff) if remote else []
    known, needed = refs.read(repo, PREFIX), _needed(repo)
    tags = [ref for ref in _old(known, recovery.TAGS, cutoff, args.keep) if ref not in needed]
    others = [
        *_old(known, SET_ASIDE, cutoff, args.keep),
        *(r for r in known if stored_state.is_of_a_removed_remote(repo, r)),
    ]
    timelines, snapshots = _timelines(repo, known, cutoff, args.keep)
    ended = [f"{runs.REFS}{number}" for number in _runs(repo, cutoff)]
    files = list(_files(repo, cutoff))
    updates = [
        *(RefUpdate(ref=ref, old=known[ref], new=None) for ref in (*tags, *others, *ended)),
        *timelines,
    ]
    facts = GcResult(
        recovery_tags=tags,
        remote_tags=[name for name, _, _ in abroad],
        other_refs=others,
        snapshots=snapshots,
        runs=len(ended),
        files=len(files),
        refs_left=len(known) - sum(not update.new for update in updates),
    )

    def apply() -> None:
        if tags or others:
            _log(ctx, [update for update in updates if update.ref in {*tags, *others}])
        if tags:
            recovery.note_pruned(repo, max(tags))
        refs.swap(repo, [update.swap for update in updates], "gc")
        for file in files:
            if file.is_dir() and not file.is_symlink():
                shutil.rmtree(file)
            else:
                file.unlink(missing_ok=True)
        if remote:
            push.send(remote, Parcel(abroad))

    writes = [*(f"{name} on {args.remote}" for name in facts.remote_tags), *map(str, files[:100])]
    return Write.of(facts, Effects(ref_updates=updates, writes=writes), apply)


def _old(known: dict[str, str], folder: str, cutoff: float, keep: int) -> list[str]:
    """Each name begins with an operation's id, and those sort by time."""
    found = sorted(ref for ref in known if ref.startswith(folder) and ref[len(folder)].isdigit())
    limit = folder + time.strftime("%Y%m%d-%H%M%S~", time.gmtime(cutoff))
    return [ref for number, ref in enumerate(found) if ref < limit or number < len(found) - keep]


def _needed(repo: Repository) -> set[str]:
    """The tags of unfinished operations, and those that a series' next publication takes to other clones."""
    found = {u.ref for each in journal.unfinished(repo, SeriesOperation) for u in each.operation.ref_updates}
    mirrors = refs.read(repo, f"{PREFIX}/remotes")
    for series in binding.everywhere(repo):
        # Under any remote's name, since that may have changed.
        lasts = [record.read(repo, c, ref) for ref, c in mirrors.items() if ref.endswith(f"/series/{series}")]
        if lasts and (stored := record.stored(repo, series)):
            sent = {rewrite.id for last in lasts for rewrite in last.history}
            own = (entry for entry in oplog.entries(repo) if entry.subject == series)
            since = {entry.id for entry in takewhile(lambda entry: entry.kind != "publish", own)}
            found |= {r.recovery_tag for r in stored[1].history if r.id in since and r.id not in sent}
    return found


def _log(ctx: Context, updates: list[RefUpdate]) -> None:
    peeled = (ctx.repo.objects.info(f"{update.old}^{{commit}}") for update in updates)
    kept = list(dict.fromkeys(each.oid for each in peeled if each))
    entry = oplog.LogEntry(
        id=journal.new_id(),
        kind="gc",
        subject="",
        summary=f"prune {count(len(updates), 'ref')}, and keep the commits",
        outcome="done",
        finished_at=documents.now(),
        branch="",
        ref_updates=updates,
        saved=kept,
    )
    oplog.append(ctx.repo, entry, kept)
    ctx.operation_id = entry.id


def _timelines(
    repo: Repository, known: dict[str, str], cutoff: float, keep: int
) -> tuple[list[RefUpdate], int]:
    """A worktree that still exists keeps its newest entry, from which the next gets its id."""
    found = {
        ref: timeline.read(repo, oid, ref) for ref, oid in known.items() if ref.startswith(timeline.REFS)
    }
    removed = [ref for ref in found if not worktree.exists(repo, timeline.worktree_of(ref))]
    removed.sort(key=lambda ref: [each.time for each in found[ref][-1:]], reverse=True)
    updates, dropped = [], 0
    for ref, some in found.items():
        kept = [] if ref in removed[keep:] else [each for each in some if each.time > stamp(cutoff)]
        kept = kept if ref in removed else kept or some[-1:]
        if kept != some:
            updates.append(
                RefUpdate(ref=ref, old=known[ref], new=timeline.write(repo, kept) if kept else None)
            )
            dropped += len(some) - len(kept)
    return updates, dropped


def _runs(repo: Repository, cutoff: float) -> list[int]:
    """The newest stays, so that no number is used twice."""
    old = (number for number in runs.ids(repo)[1:] if runs.load(repo, number).started_at <= stamp(cutoff))
    return [number for number in old if not runs.is_running(repo, number)]


def _files(repo: Repository, cutoff: float) -> Iterator[Path]:
    # What `work clean` has put aside counts from that day, however old each file is.
    yield from (
        each for each in (repo.common_dir / "agentscm/cleaned").glob("*") if each.stat().st_mtime <= cutoff
    )
    for file in (file for name in _FOLDERS for file in (repo.common_dir / "agentscm" / name).rglob("*")):
        with contextlib.suppress(FileNotFoundError):
            if not file.is_dir() and file.lstat().st_mtime <= cutoff:
                yield file


def _remote_tags(remote: Remote, keep: int, cutoff: float) -> list[refs.Swap]:
    """Only those whose commit a series there keeps. From that, any clone can make the tag again."""
    repo, listed, prefix = remote.repo, remote.listed, remote.prefix
    states = {ref: oid for ref, oid in listed.items() if ref.startswith(f"{prefix}/series/")}
    old = {ref: listed[ref] for ref in _old(listed, f"{prefix}/recovery/", cutoff, keep)}
    remotes.download(repo, remote.destination, states | old)
    alone = set(history.walk(repo, old.values(), states.values())) if old else set()
    tips = {ref: repo.objects.info(f"{oid}^{{commit}}") for ref, oid in old.items()}
    return [(ref, old[ref], None) for ref, tip in tips.items() if tip and tip.oid not in alone]


def show(out: Terminal, result: GcResult) -> Hints:
    verb = out.did("Pruned", "Would prune")
    numbers = {
        "recovery tag": len(result.recovery_tags),
        "remote tag": len(result.remote_tags),
        "other ref": len(result.other_refs),
        "snapshot": result.snapshots,
        "run": result.runs,
        "cached file": result.files,
    }
    some = ", ".join(count(number, noun) for noun, number in numbers.items() if number)
    out.line(
        f"{verb} {some}." if some else "Nothing is old enough to prune.", f" Our refs: {result.refs_left}."
    )
    return [("git gc", "to free the space")] if result.snapshots or result.runs else []
