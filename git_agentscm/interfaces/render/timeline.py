from collections.abc import Sequence

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.work.timeline.commands import (
    Captured,
    FileChange,
    Forked,
    Restored,
    SnapshotView,
    TimelineDiff,
    TimelineEntry,
    TimelinePage,
)


def timeline_capture(out: Terminal, result: Captured) -> None:
    verb = out.did("Captured", "Would capture")
    number = result.entry.id
    out.line(
        f"{verb} the files as entry {number}." if result.added else f"Entry {number} already has these files."
    )
    _left_out(out, result.entry)


def timeline_list(out: Terminal, page: TimelinePage) -> lists.Hints:
    if not page.entries:
        out.line("The timeline has no entries.")
    lists.table(
        out,
        [
            (("bold", str(e.id)), ("dim", e.time), e.reason, e.branch or "", e.label or "")
            for e in page.entries
        ],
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


def timeline_show(out: Terminal, result: TimelineEntry) -> None:
    entry = result.entry
    out.line(
        ("bold", f"Entry {entry.id}"),
        f" ({entry.reason}, {entry.time})",
        f": {entry.label}" if entry.label else "",
    )
    lists.labelled(out, "commit", [entry.commit[:10]])
    lists.labelled(out, "taken on", [lists.at(entry.head, entry.branch)] if entry.head else [])
    changes = [f"{change.status:<9}{change.path}" for change in result.changes]
    lists.labelled(out, "uncommitted", changes, 100, result.changes_omitted)
    _left_out(out, entry)


def timeline_diff(out: Terminal, result: TimelineDiff) -> lists.Hints:
    if not result.changes:
        out.line("No differences.")
    _changes(out, result.changes)
    return [(f"--after {result.next}", "for the next page")] if result.next else []


def timeline_restore(out: Terminal, result: Restored) -> lists.Hints:
    if not result.changes:
        out.line(f"The files are already as in entry {result.id}.")
        return []
    verb = out.did("Restored", "Would restore")
    out.line(f"{verb} {count(len(result.changes), 'file')} from entry {result.id}.")
    lists.some(out, [f"{change.status:<9}{change.path}" for change in result.changes], "  ")
    return [(command_line("timeline", "restore", str(result.saved_as)), "to take that back")]


def timeline_fork(out: Terminal, result: Forked) -> None:
    verb = out.did("Made", "Would make")
    at = lists.at(result.head, result.branch)
    out.line(f"{verb} the worktree {result.path} at {at}, with the files of entry {result.id}.")


def _changes(out: Terminal, changes: Sequence[FileChange]) -> None:
    for change in changes:
        if change.patch is None:
            out.line(f"  {change.status:<9}{change.path}")
        lists.diff(out, change.patch or "")
        if change.patch_truncated:
            out.line(("dim", "The rest of this file's changes is left out."))


def _left_out(out: Terminal, entry: SnapshotView) -> None:
    lists.labelled(out, "left out", entry.left_out, omitted=entry.left_out_omitted)
