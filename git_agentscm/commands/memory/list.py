"""List the documents that this project uses."""

from git_agentscm.commands.memory import _documents
from git_agentscm.core import lists, narration, paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, Tool, flag
from git_agentscm.core.paging import Page, Paging
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line
from git_agentscm.memory import view
from git_agentscm.memory.view import DocumentView, Narrowing, Origin


class MemoryListArguments(Paging, Narrowing):
    all: bool = flag("Those that this project does not use too.")


class DocumentPage(Origin, Page):
    """In the order of their paths."""

    items: list[DocumentView]


def run(ctx: Context, args: MemoryListArguments) -> DocumentPage:
    """The effective view: the published documents that `use` under [memory] selects, with this project's open
    drafts on top. It reads no remote; `sync` does.
    """
    seen = view.read(ctx, args)
    found, page = paging.cut(
        seen.every, args.limit, args.cursor, lambda document: args.all or document.selected
    )
    items = list(map(view.shown, found, seen.contents(found)))
    return DocumentPage(**dict(page), **dict(seen.origin), items=items)


def show(out: Terminal, page: DocumentPage) -> Hints:
    if not page.items:
        out.line("There are no documents in view.")
        return [(command_line("memory", "store", "PATH.md", "--file", "FILE"), "to draft one")]
    out.table([(("dim", e.id), ("bold", e.path), _documents.remark(e), e.title or "") for e in page.items])
    return lists.next_page(page.next_cursor)


TOOL = Tool(
    "published bundle limit cursor identity",
    "List the guidance of this project.",
    narration.of_documents,
)


ROUTES = [Route(f"{LOCAL}memory", "published all limit cursor")]
