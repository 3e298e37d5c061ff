"""Naming a commit or a file in one, and showing them."""

import base64
import os
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

from git_agentscm.core import paging
from git_agentscm.core.command import Arguments, Cli
from git_agentscm.git import trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import not_found
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store.model import Model, Oid, Sparse, Word

Kind = Literal["regular", "executable", "symlink", "submodule", "directory"]
_KINDS: dict[str, Kind] = {
    "100755": "executable",
    "120000": "symlink",
    trees.SUBMODULE: "submodule",
    trees.DIRECTORY: "directory",
}
MAX_FILE_BYTES = 8 << 20


def _in_a_tree(path: str) -> str:
    if "\0" in path or len(os.fsencode(path)) > 4096 or not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise ValueError("it must be relative to the root, without . or .., and have at most 4096 bytes")
    return path


T = TypeVar("T")
Revision = Annotated[Word, Cli(metavar="REV"), Field(description="A commit, by any of git's names for it.")]
TreePath = Annotated[str, AfterValidator(_in_a_tree)]
Cursor = Annotated[
    Annotated[str, Field(pattern=r"^([0-9a-f]{2})+$")] | None,
    Field(description="The last page's `next_cursor`."),
]


class Versioned(Model):
    version: Literal[1] = 1


class CommitView(Model):
    """Times are in seconds since 1970. `message` is cut at 65,536 characters."""

    id: Oid
    tree: Oid
    parents: list[Oid]
    author: str
    authored_at: int
    committed_at: int
    subject: str
    message: str


class DiffEntry(Model):
    """`before` and `after` are object ids, or null where there is no file. A regular file has no kind."""

    path: str
    before: Oid | None
    after: Oid | None
    before_kind: Sparse[Kind] = None
    after_kind: Sparse[Kind] = None


def commit(repo: Repository, revision: str) -> str:
    if found := repo.resolve(revision):
        return found
    raise not_found(f"{revision[:200]} does not name a commit")


def shown(found: Commit, longest: int = 1 << 16) -> CommitView:
    return CommitView(
        id=found.oid,
        tree=found.tree,
        parents=list(found.parents),
        author=found.author_name[:1000],
        authored_at=found.author_time,
        committed_at=found.time,
        subject=found.subject[:1000],
        message=found.message[:longest],
    )


def kind(entry: Entry) -> Kind:
    return _KINDS.get(entry.mode, "regular")


def diff_entry(path: str, before: Entry | None, after: Entry | None) -> DiffEntry:
    fields: dict[str, object] = {"path": path}
    for side, entry in (("before", before), ("after", after)):
        fields[side] = entry and entry.oid
        fields[f"{side}_kind"] = entry and _KINDS.get(entry.mode)
    return DiffEntry.model_validate(fields)


def size(repo: Repository, entry: Entry | None) -> int:
    """0 for what is no file."""
    info = repo.objects.info(entry.oid) if entry and kind(entry) not in ("submodule", "directory") else None
    return info.size if info else 0


def encoded(content: bytes, prefix: str = "") -> dict[str, Any]:
    """As `text` if it is UTF-8, and otherwise as `base64`."""
    try:
        return {f"{prefix}text": content.decode()}
    except UnicodeDecodeError:
        return {f"{prefix}base64": base64.b64encode(content).decode()}


def page_of(items: dict[str, T], limit: int, cursor: str | None) -> tuple[dict[str, T], str | None]:
    """A page by name, and the next cursor."""
    names, page = paging.cut(paging.by_path(items), limit, cursor or None)
    return {name: items[name] for name in names}, page.next_cursor


class RevisionArguments(Arguments):
    revision: Revision = "HEAD"


class SourceQuery(RevisionArguments):
    path: TreePath | None = Field(None, description="Only this file or folder.")
    limit: int = Field(50, ge=1, le=100, description="At most this many.")
