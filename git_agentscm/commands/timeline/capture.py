"""Save the working tree as it is."""

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import SnapshotView
from git_agentscm.core.command import Arguments, Context, Effects, Planned, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.checkout import snapshots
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
    repo = ctx.repo
    now = snapshots.take(repo)

    def plan() -> Planned[Captured]:
        entry, added = timeline.following(repo, _snapshots.entries(repo), now, "manual", args.label)
        outcome = Captured(entry=_snapshots.view(entry), added=added)
        return outcome, Effects(writes=[timeline.ref_of(repo.worktree_name)] if added else [])

    def apply() -> Captured:
        entry, added = timeline.capture(repo, now, "manual", args.label)
        return Captured(entry=_snapshots.view(entry), added=added)

    return Write(plan, apply)


def show(out: Terminal, result: Captured) -> None:
    verb = out.did("Captured", "Would capture")
    number = result.entry.id
    out.line(
        f"{verb} the files as entry {number}." if result.added else f"Entry {number} already has these files."
    )
    _snapshots.left_out(out, result.entry)
