"""Save the working tree as it is."""

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import SnapshotView
from git_agentscm.core.command import Arguments, Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.checkout import snapshots
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.repository import Repository
from git_agentscm.store import timeline
from git_agentscm.store.model import Line, Model


class CaptureArguments(Arguments):
    label: Line | None = option(None, "-m --label TEXT", "What this is.")


class Captured(Model):
    """`added` is false if the last entry has the same content."""

    entry: SnapshotView
    added: bool


def run(ctx: Context, args: CaptureArguments) -> Write[Captured]:
    """Saves the files as `git add --all` would see them, in a ref that is never pushed. The index and
    the files stay as they are. Ignored files are left out, and untracked ones over 32 MiB are only listed.
    """
    return capture(ctx.repo, snapshots.take(ctx.repo), "manual", args.label)


def capture(repo: Repository, now: Snapshot, reason: timeline.Reason, label: str | None) -> Write[Captured]:
    def edit(old: str | None) -> tuple[str | None, Captured]:
        new, (entry, added) = timeline.extended(repo, old, now, reason, label)
        return new, Captured(entry=_snapshots.view(entry), added=added)

    return Write.updating(repo, timeline.ref_of(repo.worktree_name), "timeline", edit)


def show(out: Terminal, result: Captured) -> None:
    verb = out.did("Captured", "Would capture")
    number = result.entry.id
    out.line(
        f"{verb} the files as entry {number}." if result.added else f"Entry {number} already has these files."
    )
    _snapshots.left_out(out, result.entry)
