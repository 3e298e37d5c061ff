"""Compare a snapshot with another, or with the working tree."""

import contextlib
import os

from pydantic import Field

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import FileChange, Id, TimelineArguments
from git_agentscm.core import paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, argument, flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import diffs
from git_agentscm.git.checkout import snapshots
from git_agentscm.store.model import Model, Oid

_LONGEST_PATCH = 1 << 16


class TimelineDiffArguments(TimelineArguments):
    left: Id
    right: int | None = argument(None, "OTHER", "Default: the working tree.", ge=1)
    limit: int = option(100, "N", "At most this many files.", ge=1, le=100)
    after: str | None = option(None, "CURSOR", "The last page's `next`.")
    patch: bool = flag("Show the changed lines too.", "-p --patch")


class TimelineDiff(Model):
    """A `right` of null is the working tree."""

    left: int
    right: int | None
    changes: list[FileChange]
    next: str | None
    needed_objects: list[Oid] = Field(
        default=[], description="Always empty: a missing object is an error here."
    )


def run(ctx: Context, args: TimelineDiffArguments) -> TimelineDiff:
    """Files are in the order of their paths' bytes."""
    repo = ctx.repo
    old = _snapshots.entry(repo, args, args.left).tree
    new = _snapshots.entry(repo, args, args.right).tree if args.right else snapshots.take(repo).tree
    changes = {change.path: change for change in _snapshots.changes(repo, old, new)}
    names = set(changes)
    if args.after and not args.right:  # The working tree may have lost the last page's last change since.
        with contextlib.suppress(ValueError):
            names.add(os.fsdecode(bytes.fromhex(args.after)))
    paths, page = paging.cut(paging.by_path(names), args.limit, args.after or None, field="after")
    shown = [changes[path] for path in paths]
    for number, change in enumerate(shown if args.patch else ()):
        text = diffs.of_path(repo, old, new, change.path)
        patch = {"patch": text[:_LONGEST_PATCH], "patch_truncated": len(text) > _LONGEST_PATCH}
        shown[number] = change.replacing(**patch)
    return TimelineDiff(left=args.left, right=args.right, changes=shown, next=page.next_cursor)


def show(out: Terminal, result: TimelineDiff) -> Hints:
    if not result.changes:
        out.line("No differences.")
    for change in result.changes:
        if change.patch is None:
            out.line(f"  {change.status:<9}{change.path}")
        out.diff(change.patch or "")
        if change.patch_truncated:
            out.line(("dim", "The rest of this file's changes is left out."))
    return [(f"--after {result.next}", "for the next page")] if result.next else []


ROUTES = [Route(f"{LOCAL}workspace/diff", "left right! limit after", checkout="timeline", sparse="next")]
