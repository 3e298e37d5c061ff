"""List one folder of a commit."""

from pydantic import Field

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import Cursor, Kind, RevisionArguments, TreePath, Versioned
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import EXPLORER, Route
from git_agentscm.git import commits, trees
from git_agentscm.git.errors import not_found
from git_agentscm.store.model import Model, Oid


class TreeArguments(RevisionArguments):
    path: TreePath | None = Field(None, description="A folder. Default: the root.")
    limit: int = Field(200, ge=1, le=200, description="At most this many.")
    cursor: Cursor = None


class TreeEntry(Model):
    path: str
    kind: Kind
    id: Oid
    size: int


class Tree(Versioned):
    revision: Oid
    entries: list[TreeEntry]
    next_cursor: str | None


def run(ctx: Context, args: TreeArguments) -> Tree:
    """What is directly in the folder, in the order of the names' bytes."""
    repo, commit = ctx.repo, _views.commit(ctx.repo, args.revision)
    folder = trees.anything_at(repo, commits.tree_of(repo, commit), args.path.split("/") if args.path else [])
    if not folder or folder.mode != trees.DIRECTORY:
        raise not_found(f"{commit[:10]} has no folder {str(args.path)[:200]}")
    page, following = _views.page_of(trees.entries(repo, folder.oid), args.limit, args.cursor)
    prefix = f"{args.path}/" if args.path else ""
    entries = [
        TreeEntry(path=prefix + name, kind=_views.kind(entry), id=entry.oid, size=_views.size(repo, entry))
        for name, entry in page.items()
    ]
    return Tree(revision=commit, entries=entries, next_cursor=following)


ROUTES = [Route(f"{EXPLORER}tree", "revision path limit cursor")]
