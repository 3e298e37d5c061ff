import contextlib
import os
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import paging
from git_agentscm.core.command import Arguments, Cli, Context, Effects, Planned, Write
from git_agentscm.git import commits, diffs, refs, trees
from git_agentscm.git.checkout import paths, snapshots, worktree
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import timeline
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Line, Model, Oid, Pathname, Word
from git_agentscm.store.timeline import StoredSnapshot

_LONGEST_PATCH = 1 << 16

Id = Annotated[int, Cli(positional=True, metavar="ID"), Field(ge=1, description="An entry of the timeline.")]


class TimelineArguments(Arguments):
    worktree: Annotated[Word | None, Cli(metavar="NAME")] = Field(
        None,
        description="Read another worktree's timeline, even a removed one's. `timeline list` names them.",
    )


class CaptureArguments(Arguments):
    label: Annotated[Line | None, Cli(("-m", "--label"), "TEXT")] = Field(None, description="What this is.")


class TimelineListArguments(TimelineArguments):
    limit: Annotated[int, Cli(metavar="N")] = Field(25, ge=1, le=100, description="At most this many.")
    before: Annotated[int | None, Cli(metavar="ID")] = Field(None, ge=1, description="Only older entries.")


class TimelineShowArguments(TimelineArguments):
    id: Id


class TimelineDiffArguments(TimelineArguments):
    left: Id
    right: Annotated[int | None, Cli(positional=True, metavar="OTHER")] = Field(
        None, ge=1, description="Default: the working tree."
    )
    limit: Annotated[int, Cli(metavar="N")] = Field(100, ge=1, le=100, description="At most this many files.")
    after: Annotated[str | None, Cli(metavar="CURSOR")] = Field(None, description="The last page's `next`.")
    patch: Annotated[bool, Cli(("-p", "--patch"))] = Field(False, description="Show the changed lines too.")


class RestoreArguments(TimelineArguments):
    id: Id
    paths: Annotated[list[str], Cli(positional=True, metavar="PATH")] = Field(
        [], description="Only these files and folders."
    )


class ForkArguments(TimelineArguments):
    id: Id
    path: Annotated[Pathname, Cli(positional=True, metavar="DIR")] = Field(description="The new worktree.")
    branch: Annotated[Word | None, Cli(("-b", "--branch"), "NAME")] = Field(
        None, description="A new branch for it. Default: a detached HEAD."
    )


class FileChange(Model):
    path: str
    status: Literal["added", "deleted", "modified"]
    patch: str | None = None
    patch_truncated: bool = False


class SnapshotView(Model):
    """`commit` has the files, on top of `head`. `left_out` has oversized files and nested repositories."""

    id: int
    reason: timeline.Reason
    label: str | None
    time: str
    tree: Oid
    commit: Oid
    head: Oid | None
    branch: str | None
    left_out: list[str]
    left_out_omitted: int


class Captured(Model):
    """`added` is false if the last entry has the same content."""

    type: Literal["timeline_capture"] = "timeline_capture"
    entry: SnapshotView
    added: bool


class TimelineCoverage(Model):
    """`dropped` counts the entries that retention has removed."""

    includes_pre_feature_history: Literal[False] = False
    dropped: int


class TimelinePage(Model):
    """Newest first. `others` names the timelines of other worktrees."""

    type: Literal["timeline_list"] = "timeline_list"
    worktree: str
    entries: list[SnapshotView]
    next_before: int | None
    coverage: TimelineCoverage
    others: list[str]


class TimelineEntry(Model):
    """`changes` is what was not committed then."""

    type: Literal["timeline_show"] = "timeline_show"
    entry: SnapshotView
    changes: list[FileChange]
    changes_omitted: int


class TimelineDiff(Model):
    """A `right` of null is the working tree."""

    type: Literal["timeline_diff"] = "timeline_diff"
    left: int
    right: int | None
    changes: list[FileChange]
    next: str | None
    needed_objects: list[Oid] = Field(
        default=[], description="Always empty: a missing object is an error here."
    )


class Restored(Model):
    """`saved_as` is the entry that has the files as they were; null if none changes."""

    type: Literal["timeline_restore"] = "timeline_restore"
    id: int
    changes: list[FileChange]
    saved_as: int | None


class Forked(Model):
    type: Literal["timeline_fork"] = "timeline_fork"
    id: int
    path: str
    branch: str | None
    head: Oid


def capture(ctx: Context, args: CaptureArguments) -> Write[Captured]:
    """Saves the files as `git add --all` would see them, in a ref that is never pushed. The index and
    the files stay as they are. Ignored files are left out, and untracked ones over 32 MiB are only listed.
    """
    repo = ctx.repo
    now = snapshots.take(repo)

    def plan() -> Planned[Captured]:
        entry, added = timeline.following(repo, _entries(repo), now, "manual", args.label)
        outcome = Captured(entry=_view(entry), added=added)
        return outcome, Effects(writes=[timeline.ref_of(repo.worktree_name)] if added else [])

    def apply() -> Captured:
        entry, added = timeline.capture(repo, now, "manual", args.label)
        return Captured(entry=_view(entry), added=added)

    return Write(plan, apply)


def list_(ctx: Context, args: TimelineListArguments) -> TimelinePage:
    """Entries come from `timeline capture`, a check's start, an agent's turns and commands, and a restore."""
    repo, ref = ctx.repo, _ref(ctx.repo, args.worktree)
    found = _entries(repo, args.worktree)
    older = [entry for entry in reversed(found) if not args.before or entry.id < args.before]
    return TimelinePage(
        worktree=ref.removeprefix(timeline.REFS),
        entries=list(map(_view, older[: args.limit])),
        next_before=older[args.limit - 1].id if older[args.limit :] else None,
        coverage=TimelineCoverage(dropped=found[-1].id - len(found) if found else 0),
        others=[name.removeprefix(timeline.REFS) for name in refs.read(repo, timeline.REFS) if name != ref],
    )


def show(ctx: Context, args: TimelineShowArguments) -> TimelineEntry:
    """The entry's `commit` works with plain git, as in `git show COMMIT:PATH`."""
    repo, entry = ctx.repo, _entry(ctx.repo, args, args.id)
    changes = _changes(repo, entry.head or trees.empty(repo), entry.tree)
    return TimelineEntry(entry=_view(entry), changes=changes[:100], changes_omitted=len(changes[100:]))


def diff(ctx: Context, args: TimelineDiffArguments) -> TimelineDiff:
    """Files are in the order of their paths' bytes."""
    repo = ctx.repo
    old = _entry(repo, args, args.left).tree
    new = _entry(repo, args, args.right).tree if args.right else snapshots.take(repo).tree
    changes = {change.path: change for change in _changes(repo, old, new)}
    names = set(changes)
    if args.after and not args.right:  # The working tree may have lost the last page's last change since.
        with contextlib.suppress(ValueError):
            names.add(os.fsdecode(bytes.fromhex(args.after)))
    paths, page = paging.cut(paging.by_path(names), args.limit, args.after or None, field="after")
    shown = [changes[path] for path in paths]
    for number, change in enumerate(shown if args.patch else ()):
        text = diffs.of_path(repo, old, new, change.path)
        patch = {"patch": text[:_LONGEST_PATCH], "patch_truncated": len(text) > _LONGEST_PATCH}
        shown[number] = change.model_copy(update=patch)
    return TimelineDiff(left=args.left, right=args.right, changes=shown, next=page.next_cursor)


def restore(ctx: Context, args: RestoreArguments) -> Write[Restored]:
    """First captures the files as they are, so a restore can be taken back by another. HEAD and the index
    stay. It refuses to replace a file that a capture leaves out.
    """
    repo, entry = ctx.repo, _entry(ctx.repo, args, args.id)
    now, tree = snapshots.take(repo), entry.tree
    if wanted := [paths.from_root(repo, path) for path in args.paths]:
        files, present = trees.files(repo, tree), trees.files(repo, now.tree)
        known = paths.PathSet([*files, *present])
        if unknown := [path for path in wanted if not known.overlaps(path)]:
            raise Error("not_found", f"{unknown[0]} is neither in entry {entry.id} nor in the working tree")
        chosen = filter(paths.PathSet(wanted).covers, files | present)
        tree = trees.edit(repo, now.tree, {path: files.get(path) for path in chosen})
    worktree.refuse_obstacles(repo, now.tree, tree)
    snapshots.replace(now, tree, dry_run=True)
    changes, label = _changes(repo, now.tree, tree), f"before restoring {entry.id}"

    def plan() -> Planned[Restored]:
        saved, _ = timeline.following(repo, _entries(repo), now, "restore", label)
        written = [change.path for change in changes]
        outcome = Restored(id=entry.id, changes=changes, saved_as=saved.id if changes else None)
        return outcome, Effects(writes=written)

    def apply() -> Restored:
        if not changes:
            return Restored(id=entry.id, changes=[], saved_as=None)
        saved, _ = timeline.capture(repo, now, "restore", label)
        snapshots.replace(now, tree)
        if any(change.path.rpartition("/")[2] == ".gitignore" for change in changes):
            _mention_uncovered(ctx, tree)
        return Restored(id=entry.id, changes=changes, saved_as=saved.id)

    return Write(plan, apply)


def _mention_uncovered(ctx: Context, restored: str) -> None:
    changes = _changes(ctx.repo, restored, snapshots.take(ctx.repo).tree)
    if found := [change.path for change in changes if change.status == "added"]:
        files = f"{count(len(found), 'file')}, such as {found[0]}"
        message = f"No longer ignored, and so part of the next snapshot: {files}."
        ctx.notice("no_longer_ignored", message, paths=found[:100])


def fork(ctx: Context, args: ForkArguments) -> Write[Forked]:
    """The new worktree is at the commit that the entry was taken on, with its changes uncommitted."""
    repo, entry = ctx.repo, _entry(ctx.repo, args, args.id)
    place, head = (repo.start / args.path).resolve(), entry.head or entry.commit
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise Error("precondition_failed", f"{place} exists, and is not an empty folder")
    if args.branch and not refs.is_valid(repo, refs.HEADS + args.branch):
        raise invalid("branch", f"{args.branch} cannot be the name of a branch")
    if args.branch and refs.get(repo, refs.HEADS + args.branch):
        raise Error("precondition_failed", f"the branch {args.branch} exists")
    facts = Forked(id=entry.id, path=str(place), branch=args.branch, head=head)

    def apply() -> None:
        naming = ("-b", args.branch) if args.branch else ("--detach",)
        repo.other_worktree(repo.cwd).run("worktree", "add", "--quiet", *naming, "--", str(place), head)
        there = repo.other_worktree(place)
        there.run("read-tree", "-m", "-u", "--no-recurse-submodules", commits.tree_of(repo, head), entry.tree)
        there.run("reset", "--quiet")

    updates = [RefUpdate(ref=refs.HEADS + args.branch, old=None, new=head)] if args.branch else []
    return Write.of(facts, Effects(writes=[str(place)], ref_updates=updates), apply)


def _ref(repo: Repository, other: str | None) -> str:
    return timeline.REFS + other if other else timeline.ref_of(repo.worktree_name)


def _entries(repo: Repository, other: str | None = None) -> list[StoredSnapshot]:
    """This worktree's, unless `other` names a timeline."""
    commit = refs.get(repo, ref := _ref(repo, other))
    if other and not commit:
        raise Error("not_found", f"there is no timeline {other}", suggest=command_line("timeline", "list"))
    return timeline.read(repo, commit, ref)


def _entry(repo: Repository, args: TimelineArguments, number: int) -> StoredSnapshot:
    found = _entries(repo, args.worktree)
    if entry := next((entry for entry in found if entry.id == number), None):
        return entry
    gone = "no longer has" if found and number < found[-1].id else "has no"
    raise Error("not_found", f"the timeline {gone} entry {number}", suggest=command_line("timeline", "list"))


def _changes(repo: Repository, old: str, new: str) -> list[FileChange]:
    return [
        FileChange(path=path, status="added" if status == "A" else "deleted" if status == "D" else "modified")
        for path, status, _ in sorted(diffs.between(repo, old, new), key=lambda c: os.fsencode(c.path))
    ]


def _view(entry: StoredSnapshot) -> SnapshotView:
    return SnapshotView(**entry._asdict())
