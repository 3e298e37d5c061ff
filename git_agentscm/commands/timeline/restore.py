"""Put the files back as they were in a snapshot."""

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import FileChange, Id, TimelineArguments
from git_agentscm.commands.timeline.capture import capture
from git_agentscm.core.command import Context, Effects, Planned, Write
from git_agentscm.core.declarations import argument
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import trees
from git_agentscm.git.checkout import paths, snapshots, worktree
from git_agentscm.git.errors import command_line, count, not_found
from git_agentscm.store.model import Model


class RestoreArguments(TimelineArguments):
    id: Id
    paths: list[str] = argument([], "PATH", "Only these files and folders.")


class Restored(Model):
    """`saved_as` is the entry that has the files as they were; null if none changes."""

    id: int
    changes: list[FileChange]
    saved_as: int | None


def run(ctx: Context, args: RestoreArguments) -> Write[Restored]:
    """First captures the files as they are, so a restore can be taken back by another. HEAD and the index
    stay. It refuses to replace a file that a capture leaves out.
    """
    repo, entry = ctx.repo, _snapshots.entry(ctx.repo, args, args.id)
    now, tree = snapshots.take(repo), entry.tree
    if wanted := [paths.from_root(repo, path) for path in args.paths]:
        files, present = trees.files(repo, tree), trees.files(repo, now.tree)
        known = paths.PathSet([*files, *present])
        if unknown := [path for path in wanted if not known.overlaps(path)]:
            raise not_found(f"{unknown[0]} is neither in entry {entry.id} nor in the working tree")
        chosen = filter(paths.PathSet(wanted).covers, files | present)
        tree = trees.edit(repo, now.tree, {path: files.get(path) for path in chosen})
    worktree.refuse_obstacles(repo, now.tree, tree)
    snapshots.replace(now, tree, dry_run=True)
    if not (changes := _snapshots.changes(repo, now.tree, tree)):
        return Write.of(Restored(id=entry.id, changes=[], saved_as=None), Effects(), lambda: None)

    def restored() -> Planned[Restored]:
        saved, _ = capture(repo, now, "restore", f"before restoring {entry.id}").take(ctx)
        written = [change.path for change in changes]
        if not ctx.planning:
            snapshots.replace(now, tree)
            if any(path.rpartition("/")[2] == ".gitignore" for path in written):
                _mention_uncovered(ctx, tree)
        return Restored(id=entry.id, changes=changes, saved_as=saved.entry.id), Effects(writes=written)

    return Write(restored, lambda: restored()[0])


def _mention_uncovered(ctx: Context, restored: str) -> None:
    changes = _snapshots.changes(ctx.repo, restored, snapshots.take(ctx.repo).tree)
    if found := [change.path for change in changes if change.status == "added"]:
        files = f"{count(len(found), 'file')}, such as {found[0]}"
        message = f"No longer ignored, and so part of the next snapshot: {files}."
        ctx.notice("no_longer_ignored", message, paths=found[:100])


def show(out: Terminal, result: Restored) -> Hints:
    if not result.changes:
        out.line(f"The files are already as in entry {result.id}.")
        return []
    verb = out.did("Restored", "Would restore")
    out.line(f"{verb} {count(len(result.changes), 'file')} from entry {result.id}.")
    out.some([f"{change.status:<9}{change.path}" for change in result.changes], "  ")
    return [(command_line("timeline", "restore", str(result.saved_as)), "to take that back")]
