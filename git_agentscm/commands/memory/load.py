"""Print documents, as this project sees them."""

from git_agentscm.changes.review import documents
from git_agentscm.checks.record import Digest
from git_agentscm.commands.memory import _documents
from git_agentscm.core import narration
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, Tool, argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.git.text import rows_of
from git_agentscm.memory import view
from git_agentscm.memory.view import DocumentView, Narrowing, Origin


class LoadArguments(Narrowing):
    documents: list[str] = argument(
        [], "DOCUMENT", "Ids or paths. Default: all of the bundle.", max_length=200
    )
    known_hashes: list[Digest] = option(
        [], "--known HASH", "Leave out the text that has this hash. Can be repeated.", max_length=1000
    )


class LoadedDocument(DocumentView):
    """`content` is exact, with any byte order mark and line ending."""

    content: str


class Loaded(Origin):
    """`unchanged` are those whose hash was known."""

    documents: list[LoadedDocument]
    unchanged: list[DocumentView]


def run(ctx: Context, args: LoadArguments) -> Loaded:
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


def show(out: Terminal, result: Loaded) -> None:
    for each in result.documents:
        out.paragraph(("bold", each.path), " ", ("dim", each.id), " ", _documents.remark(each))
        out.line(("dim", f"hash {each.content_hash}"))
        out.gap()
        for row in rows_of(each.content.removeprefix("\ufeff")):
            out.line(row)
    for known in result.unchanged:
        out.paragraph(("bold", known.path), " is unchanged.")


TOOL = Tool(
    "documents known_hashes published bundle identity",
    "Read documents of guidance by id or path, each with the hash that an update needs.",
    narration.of_documents,
)


ROUTES = [Route(LOCAL + "memory/{documents}", "published")]
