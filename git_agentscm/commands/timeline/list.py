"""List the snapshots, newest first."""

from typing import Literal

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import SnapshotView, TimelineArguments
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, MEBIBYTE, Route, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line
from git_agentscm.store import timeline
from git_agentscm.store.model import Model


class TimelineListArguments(TimelineArguments):
    limit: int = option(25, "N", "At most this many.", ge=1, le=100)
    before: int | None = option(None, "ID", "Only older entries.", ge=1)


class TimelineCoverage(Model):
    """`dropped` counts the entries that retention has removed."""

    includes_pre_feature_history: Literal[False] = False
    dropped: int


class TimelinePage(Model):
    """Newest first. `others` names the timelines of other worktrees."""

    worktree: str
    entries: list[SnapshotView]
    next_before: int | None
    coverage: TimelineCoverage
    others: list[str]


def run(ctx: Context, args: TimelineListArguments) -> TimelinePage:
    """Entries come from `timeline capture`, a check's start, an agent's turns and commands, and a restore."""
    repo, ref = ctx.repo, _snapshots.timeline_ref(ctx.repo, args.worktree)
    found = _snapshots.entries(repo, args.worktree)
    older = [entry for entry in reversed(found) if not args.before or entry.id < args.before]
    return TimelinePage(
        worktree=ref.removeprefix(timeline.REFS),
        entries=list(map(_snapshots.view, older[: args.limit])),
        next_before=older[args.limit - 1].id if older[args.limit :] else None,
        coverage=TimelineCoverage(dropped=found[-1].id - len(found) if found else 0),
        others=[name.removeprefix(timeline.REFS) for name in refs.read(repo, timeline.REFS) if name != ref],
    )


def show(out: Terminal, page: TimelinePage) -> Hints:
    if not page.entries:
        out.line("The timeline has no entries.")
    out.table(
        [
            (("bold", str(e.id)), ("dim", e.time), e.reason, e.branch or "", e.label or "")
            for e in page.entries
        ]
    )
    if page.coverage.dropped and not page.next_before:
        out.line(("dim", f"  No longer kept: {page.coverage.dropped} more."))
    hints = []
    if before := page.next_before:
        hints.append((command_line("timeline", "list", "--before", str(before)), "for older entries"))
    if not page.entries:
        hints.append((command_line("timeline", "capture"), "to save the files as they are"))
    for name in page.others[:10]:
        hints.append((command_line("timeline", "list", "--worktree", name), "for another worktree's"))
    return hints


ROUTES = [
    Route(
        f"{LOCAL}workspace/timeline",
        "limit before",
        checkout="timeline",
        max_bytes=MEBIBYTE,
        sparse="next_before",
    )
]
