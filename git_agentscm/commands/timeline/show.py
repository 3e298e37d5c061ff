"""Show one snapshot."""

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import FileChange, Id, SnapshotView, TimelineArguments
from git_agentscm.core import lists
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, MEBIBYTE, Route
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import trees
from git_agentscm.store.model import Model


class TimelineShowArguments(TimelineArguments):
    id: Id


class TimelineEntry(Model):
    """`changes` is what was not committed then."""

    entry: SnapshotView
    changes: list[FileChange]
    changes_omitted: int


def run(ctx: Context, args: TimelineShowArguments) -> TimelineEntry:
    """The entry's `commit` works with plain git, as in `git show COMMIT:PATH`."""
    repo, entry = ctx.repo, _snapshots.entry(ctx.repo, args, args.id)
    changes = _snapshots.changes(repo, entry.head or trees.empty(repo), entry.tree)
    return TimelineEntry(
        entry=_snapshots.view(entry), changes=changes[:100], changes_omitted=len(changes[100:])
    )


def show(out: Terminal, result: TimelineEntry) -> None:
    entry = result.entry
    out.line(
        ("bold", f"Entry {entry.id}"),
        f" ({entry.reason}, {entry.time})",
        f": {entry.label}" if entry.label else "",
    )
    out.labelled("commit", [entry.commit[:10]])
    out.labelled("taken on", [lists.at(entry.head, entry.branch)] if entry.head else [])
    changes = [f"{change.status:<9}{change.path}" for change in result.changes]
    out.labelled("uncommitted", changes, 100, result.changes_omitted)
    _snapshots.left_out(out, entry)


ROUTES = [Route(LOCAL + "workspace/timeline/{id}", checkout="timeline", max_bytes=MEBIBYTE)]
