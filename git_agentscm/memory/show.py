"""The commands that list and print documents."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import paging
from git_agentscm.core.command import Cli, Context
from git_agentscm.core.paging import Page, Paging
from git_agentscm.evidence.record import Digest
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.memory import view
from git_agentscm.memory.view import DocumentView, Narrowing, Origin
from git_agentscm.review import documents


class MemoryListArguments(Paging, Narrowing):
    all: bool = Field(False, description="Those that this project does not use too.")


class LoadArguments(Narrowing):
    documents: Annotated[list[str], Cli(positional=True, metavar="DOCUMENT")] = Field(
        [], max_length=200, description="Ids or paths. Default: all of the bundle."
    )
    known_hashes: Annotated[list[Digest], Cli(("--known",), "HASH")] = Field(
        [], max_length=1000, description="Leave out the text that has this hash. Can be repeated."
    )


class DocumentPage(Origin, Page):
    """In the order of their paths."""

    type: Literal["memory_list"] = "memory_list"
    items: list[DocumentView]


class LoadedDocument(DocumentView):
    """`content` is exact, with any byte order mark and line ending."""

    content: str


class Loaded(Origin):
    """`unchanged` are those whose hash was known."""

    type: Literal["memory_load"] = "memory_load"
    documents: list[LoadedDocument]
    unchanged: list[DocumentView]


def list_(ctx: Context, args: MemoryListArguments) -> DocumentPage:
    """The effective view: the published documents that `use` under [memory] selects, with this project's open
    drafts on top. It reads no remote; `sync` does.
    """
    seen = view.read(ctx, args)
    found, page = paging.cut(
        seen.every, args.limit, args.cursor, lambda document: args.all or document.selected
    )
    items = list(map(view.shown, found, seen.contents(found)))
    return DocumentPage(**dict(page), **dict(seen.origin), items=items)


def load(ctx: Context, args: LoadArguments) -> Loaded:
    """Each comes with the hash that `memory store` needs to change it. For the exact bytes, use --json or
    `memory export`.
    """
    if not args.documents and not args.bundle:
        raise invalid("documents", "name a document, or a bundle", command_line("memory", "list"))
    seen = view.read(ctx, args)
    found, loaded, unchanged = list(map(seen.find, args.documents)) or list(seen.used.values()), [], []
    for document, content in zip(found, seen.contents(found), strict=True):
        shown = view.shown(document, content)
        if shown.content_hash in args.known_hashes:
            unchanged.append(shown)
        else:
            loaded.append(LoadedDocument(**dict(shown), content=documents.text(document.path, content)))
    return Loaded(**dict(seen.origin), documents=loaded, unchanged=unchanged)
