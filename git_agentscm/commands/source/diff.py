"""List what differs between two commits."""

from pydantic import Field

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import Cursor, DiffEntry, Revision, Versioned
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import EXPLORER, Route
from git_agentscm.git import diffs
from git_agentscm.store.model import Oid


class SourceDiffArguments(Arguments):
    left: Revision
    right: Revision
    limit: int = Field(1000, ge=1, le=10_000, description="At most this many.")
    cursor: Cursor = None


class Diff(Versioned):
    """A rename is two entries."""

    left: Oid
    right: Oid
    entries: list[DiffEntry]
    truncated: bool
    next_cursor: str | None


def run(ctx: Context, args: SourceDiffArguments) -> Diff:
    """Each path whose content or kind differs, in the order of the paths' bytes."""
    left, right = (_views.commit(ctx.repo, side) for side in (args.left, args.right))
    changed = diffs.differences(ctx.repo, [f"{right} {left}"])[0].files
    page, following = _views.page_of(changed, args.limit, args.cursor)
    entries = [_views.diff_entry(path, *sides) for path, sides in page.items()]
    return Diff(left=left, right=right, entries=entries, truncated=bool(following), next_cursor=following)


ROUTES = [
    Route("/v1/diff", "left right limit cursor"),
    Route(f"{EXPLORER}diff", "left right limit cursor", {"limit": 200}, most=200),
]
