"""The commands that list and print documents."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import paging
from git_agentscm.core.command import Cli, Context
from git_agentscm.core.paging import Page, Paging
from git_agentscm.memory import view
from git_agentscm.memory.view import DocumentView, Origin, Viewing
from git_agentscm.review import documents


class MemoryListArguments(Paging, Viewing):
    all: bool = Field(False, description="Those that this project does not use too.")


class LoadArguments(Viewing):
    documents: Annotated[list[str], Cli(positional=True, metavar="DOCUMENT")] = Field(
        min_length=1, max_length=200, description="Ids or paths."
    )


class DocumentPage(Origin, Page):
    """In the order of their paths."""

    type: Literal["memory_list"] = "memory_list"
    items: list[DocumentView]


class LoadedDocument(DocumentView):
    """`content` is exact, with any byte order mark and line ending."""

    content: str


class Loaded(Origin):
    type: Literal["memory_load"] = "memory_load"
    documents: list[LoadedDocument]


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
    seen = view.read(ctx, args)
    found = list(map(seen.find, args.documents))
    loaded = [
        LoadedDocument(**dict(view.shown(document, content)), content=documents.text(document.path, content))
        for document, content in zip(found, seen.contents(found), strict=True)
    ]
    return Loaded(**dict(seen.origin), documents=loaded)
