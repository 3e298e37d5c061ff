"""Give one file of a commit."""

from pydantic import Field

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import MAX_FILE_BYTES, Kind, RevisionArguments, TreePath, Versioned
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import EXPLORER, MEBIBYTE, Route
from git_agentscm.git import commits, trees
from git_agentscm.git.errors import invalid, not_found
from git_agentscm.store.model import Oid, Sparse


class FileArguments(RevisionArguments):
    path: TreePath = Field(description="From the root.")


class File(Versioned):
    """It has `text` if it is UTF-8, and otherwise `base64`. A link's content is its target."""

    revision: Oid
    path: str
    id: Oid
    kind: Kind
    size: int
    text: Sparse[str] = None
    base64: Sparse[str] = None


def run(ctx: Context, args: FileArguments) -> File:
    """As it was committed, of at most 8 MiB. No filter is run, and no link followed."""
    repo, commit = ctx.repo, _views.commit(ctx.repo, args.revision)
    entry = trees.entry_at(repo, commits.tree_of(repo, commit), args.path)
    if not entry or entry.mode == trees.SUBMODULE:
        raise not_found(f"{commit[:10]} has no file {args.path[:200]}")
    if (size := _views.size(repo, entry)) > MAX_FILE_BYTES:
        raise invalid("path", f"the file has {size} bytes, and the limit is {MAX_FILE_BYTES}")
    content = _views.encoded(repo.objects.read(entry.oid))
    return File(revision=commit, path=args.path, id=entry.oid, kind=_views.kind(entry), size=size, **content)


ROUTES = [
    Route("/v1/revisions/{revision}/file", "path", body="file", max_bytes=8 * MEBIBYTE),
    Route(f"{EXPLORER}file", "revision path"),
]
