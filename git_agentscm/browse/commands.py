"""One commit, one file, one folder, and the difference of two commits."""

from typing import Literal

from pydantic import Field

from git_agentscm.browse import views
from git_agentscm.browse.views import CommitView, Cursor, DiffEntry, Kind, Revision, TreePath, Versioned
from git_agentscm.core.command import Arguments, Context, NoArguments
from git_agentscm.git import commits, diffs, refs, trees
from git_agentscm.git.errors import Error, invalid
from git_agentscm.store.model import Model, Oid, Sparse

MAX_FILE_BYTES = 8 << 20


class RevisionArguments(Arguments):
    revision: Revision = "HEAD"


class FileArguments(RevisionArguments):
    path: TreePath = Field(description="From the root.")


class TreeArguments(RevisionArguments):
    path: TreePath | None = Field(None, description="A folder. Default: the root.")
    limit: int = Field(200, ge=1, le=200, description="At most this many.")
    cursor: Cursor = None


class SourceDiffArguments(Arguments):
    left: Revision
    right: Revision
    limit: int = Field(1000, ge=1, le=10_000, description="At most this many.")
    cursor: Cursor = None


class RevisionShown(CommitView):
    type: Literal["source_show"] = "source_show"


class Summary(Versioned):
    """`branch` is the one checked out. `head` is null before the first commit."""

    type: Literal["source_summary"] = "source_summary"
    branch: str | None
    head: CommitView | None
    branches: int
    tags: int
    bare: bool
    shallow: bool


class File(Versioned):
    """It has `text` if it is UTF-8, and otherwise `base64`. A link's content is its target."""

    type: Literal["source_file"] = "source_file"
    revision: Oid
    path: str
    id: Oid
    kind: Kind
    size: int
    text: Sparse[str] = None
    base64: Sparse[str] = None


class TreeEntry(Model):
    path: str
    kind: Kind
    id: Oid
    size: int


class Tree(Versioned):
    type: Literal["source_tree"] = "source_tree"
    revision: Oid
    entries: list[TreeEntry]
    next_cursor: str | None


class Diff(Versioned):
    """A rename is two entries."""

    type: Literal["source_diff"] = "source_diff"
    left: Oid
    right: Oid
    entries: list[DiffEntry]
    truncated: bool
    next_cursor: str | None


def show(ctx: Context, args: RevisionArguments) -> RevisionShown:
    """Its tree, parents, author and message."""
    return RevisionShown(**dict(views.shown(commits.read(ctx.repo, views.commit(ctx.repo, args.revision)))))


def summary(ctx: Context, args: NoArguments) -> Summary:
    """The working tree is not read."""
    repo = ctx.repo
    head, known = repo.resolve("HEAD"), refs.read(repo, "refs/heads", "refs/tags")
    branches = sum(name.startswith(refs.HEADS) for name in known)
    return Summary(
        branch=refs.current_branch(repo),
        head=views.shown(commits.read(repo, head)) if head else None,
        branches=branches,
        tags=len(known) - branches,
        bare=repo.bare,
        shallow=repo.shallow,
    )


def file(ctx: Context, args: FileArguments) -> File:
    """As it was committed, of at most 8 MiB. No filter is run, and no link followed."""
    repo, commit = ctx.repo, views.commit(ctx.repo, args.revision)
    entry = trees.entry_at(repo, commits.tree_of(repo, commit), args.path)
    if not entry or entry.mode == trees.SUBMODULE:
        raise Error("not_found", f"{commit[:10]} has no file {args.path[:200]}")
    if (size := views.size(repo, entry)) > MAX_FILE_BYTES:
        raise invalid("path", f"the file has {size} bytes, and the limit is {MAX_FILE_BYTES}")
    content = views.encoded(repo.objects.read(entry.oid))
    return File(revision=commit, path=args.path, id=entry.oid, kind=views.kind(entry), size=size, **content)


def tree(ctx: Context, args: TreeArguments) -> Tree:
    """What is directly in the folder, in the order of the names' bytes."""
    repo, commit = ctx.repo, views.commit(ctx.repo, args.revision)
    folder = trees.anything_at(repo, commits.tree_of(repo, commit), args.path.split("/") if args.path else [])
    if not folder or folder.mode != trees.DIRECTORY:
        raise Error("not_found", f"{commit[:10]} has no folder {str(args.path)[:200]}")
    page, following = views.page_of(trees.entries(repo, folder.oid), args.limit, args.cursor)
    prefix = f"{args.path}/" if args.path else ""
    entries = [
        TreeEntry(path=prefix + name, kind=views.kind(entry), id=entry.oid, size=views.size(repo, entry))
        for name, entry in page.items()
    ]
    return Tree(revision=commit, entries=entries, next_cursor=following)


def diff(ctx: Context, args: SourceDiffArguments) -> Diff:
    """Each path whose content or kind differs, in the order of the paths' bytes."""
    left, right = (views.commit(ctx.repo, side) for side in (args.left, args.right))
    changed = diffs.differences(ctx.repo, [f"{right} {left}"])[0].files
    page, following = views.page_of(changed, args.limit, args.cursor)
    entries = [views.diff_entry(path, *sides) for path, sides in page.items()]
    return Diff(left=left, right=right, entries=entries, truncated=bool(following), next_cursor=following)
