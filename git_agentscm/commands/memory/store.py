"""Draft a new document, or a change to one."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field

from git_agentscm.changes import drafting, transaction
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review import candidates, documents, operations, preconditions
from git_agentscm.changes.review.authority import MEMORY, Home, Scope
from git_agentscm.changes.review.operations import DraftOperation, Resource, Text, Unicode
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.review.views import DraftView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.checks.record import Digest
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import Description, RequestId, Title
from git_agentscm.core import narration
from git_agentscm.core.command import Acting, Arguments, Cli, Context, Pair, Write
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import Error, command_line, invalid, unmet
from git_agentscm.memory import view as memory_view
from git_agentscm.memory.view import Document, View
from git_agentscm.store import events, unions
from git_agentscm.store.model import Model, Word


class Replacement(Arguments):
    old_text: Unicode = Field(min_length=1)
    new_text: Unicode


class _Creating(Arguments):
    content: str | None = option(None, "TEXT", "A new document's text.")
    file: str | None = option(None, "-F --file FILE", "Or take that from FILE; - is standard input.")


def _replacements(pairs: list[Pair]) -> object:
    return [{"old_text": old, "new_text": new} for old, new in pairs]


def _content(given: dict[str, Any]) -> object:
    if len(given) > 1:
        raise invalid("content", "give either --content or --file")
    return operations.read_text(given["file"]) if "file" in given else given["content"]


class StoreArguments(Acting):
    document: str = argument(..., "DOCUMENT", "A new document's path, or the id or path of one to update.")
    content: Annotated[Unicode | None, Cli(parts=_Creating, build=_content)] = None
    replacements: Annotated[list[Replacement], Cli(("--replace",), "OLD NEW", build=_replacements)] = Field(
        [], max_length=operations.MOST, description="OLD must occur exactly once. Can be repeated."
    )
    expected_hash: Digest | None = option(
        None, "HASH", "For an update: the document's `content_hash`, from `memory load`."
    )
    draft_id: Word | None = option(
        None,
        "--draft DRAFT",
        "Add to this draft of yours. Default: the one that changes the document, or a new one.",
    )
    title: Title = Field(None, description="The draft's title.")
    description: Description = None
    request_id: RequestId = None
    scope: Scope | None = option(
        None,
        "org|project",
        "With a shared memory, `project` keeps it in this repository. Default: where it is.",
    )


class DocumentStored(Model):
    """`content_hash` is what the next update expects. `replayed` says that nothing was written."""

    id: str | None
    path: str
    content_hash: str | None
    draft: DraftView
    replayed: bool


def run(ctx: Context, args: StoreArguments) -> Write[DocumentStored]:
    """It only ever makes a draft, which this project sees at once and others only after review. An update
    needs the hash of the text that was read, and replacements that each match it exactly once.

    To rename or delete a document, use `draft create --memory`.
    """
    if (args.content is None) != bool(args.replacements):
        raise invalid("content", "give either a new document's content, or replacements in an existing one")
    if bool(args.expected_hash) != bool(args.replacements):
        issue = "an update needs expected_hash, and a new document takes none"
        raise invalid("expected_hash", issue, command_line("memory", "load", "--", args.document))
    home, asked = _home(ctx, args), args.model_dump(exclude={"identity"}, exclude_defaults=True)
    request = {args.request_id: events.digest(unions.encode(asked))} if args.request_id else {}

    def decide(tx: Transaction) -> DocumentStored:
        log = tx.changes.log(home)
        earlier = drafting.replay(tx, log.authority(MEMORY), request)
        draft = earlier or _write(tx, log, args, request)
        after = View(ctx, log)
        document = after.get(args.document)
        return DocumentStored(
            id=document.id if document else None,
            path=document.path if document else args.document,
            content_hash=memory_view.digest(after.contents([document])[0]) if document else None,
            draft=_drafts.shown(tx, draft),
            replayed=bool(earlier),
        )

    return transaction.write(ctx, "memory store", decide)


def _home(ctx: Context, args: StoreArguments) -> Home:
    shared, scope = authorities.memory_home(ctx.repo), args.scope
    if shared.repository and not scope:
        found = memory_view.read(replace(ctx, notices=[])).get(args.document)
        scope = found.scope if found else None
    return Home() if scope == "project" else shared


def _write(tx: Transaction, log: ReviewLog, args: StoreArguments, request: dict[str, str]) -> Draft:
    draft = tx.draft(args.draft_id) if args.draft_id else None
    view = View(replace(tx.ctx, notices=[]), log)
    document = view.find(args.document) if args.replacements else None
    if document and not draft:
        draft = next((each for each in reversed(document.drafts) if each.author == tx.me), None)
    if draft:
        _bring_up(tx, view, draft)
    if document:
        text = _updated(view, document, draft, args)
        todo = DraftOperation(action="update", resource=Resource(id=document.id), content=Text(content=text))
    elif view.get(args.document):
        problem = f"{args.document} already exists; an update needs its hash, and replacements"
        raise unmet(problem, command_line("memory", "load", "--", args.document))
    else:
        resource, new = Resource(path=view.authority.content.path(args.document)), str(args.content)
        todo = DraftOperation(action="create", resource=resource, content=Text(content=new))
    if draft:
        words = args.model_dump(include={"title", "description"}, exclude_none=True)
        drafting.operate(tx, draft, [todo], request, words)
        return draft
    title = args.title or (drafting.line(f"Update {document.path}") if document else None)
    return drafting.of_operations(tx, view.authority, [todo], request, title, args.description)


def _bring_up(tx: Transaction, view: View, draft: Draft) -> None:
    """The view has shown the draft merged with the head, so that is what the caller has read."""
    tx.require_reviser(draft)
    draft.require_live()
    if draft.authority is not view.authority:
        raise invalid("draft_id", f"{draft.id} is not a draft of the memory that has this document")
    draft.refuse_rivals()
    if draft.is_behind:
        candidate = candidates.make(draft)
        if candidate.comparison.conflicts:
            raise candidate.required()
        drafting.rebase(tx, candidate, candidate.comparison.tree)


def _updated(view: View, document: Document, draft: Draft | None, args: StoreArguments) -> str:
    """The text that was read can have other drafts' changes, and those stay out of this one."""
    authority, seen = view.authority, view.contents([document])[0]
    found = authority.content.find(
        authority.tree(draft.latest.head if draft else authority.head), document.id
    )
    own = authority.repo.objects.read(found[1].entry.oid) if found else None
    read = own if own is not None and memory_view.digest(own) == args.expected_hash else seen
    look = command_line("memory", "load", "--", args.document)
    preconditions.require_hash(document.id, str(args.expected_hash), memory_view.digest(read), look)
    result = replaced(documents.text(document.path, read), args.replacements)
    if read == own:
        return result
    if own is not None:
        with contextlib.suppress(Error):
            return replaced(documents.text(document.path, own), args.replacements)
    others = [f"{each.id} of {each.author}" for each in document.drafts if each is not draft]
    problem = (
        f"that text of {document.path} is not published, and belongs to {', '.join(others) or 'no draft'}"
    )
    raise Error("forbidden", problem, suggest=command_line("draft", "list"))


def replaced(text: str, replacements: Sequence[Replacement]) -> str:
    """Each is looked for in the text as it was, so none can match what another put in."""
    spans = []
    for number, each in enumerate(replacements, 1):
        start, name = text.find(each.old_text), f"replacement {number}, {each.old_text[:60]!r},"
        if start < 0:
            crlf = "; the document's lines end in CRLF" if each.old_text.replace("\n", "\r\n") in text else ""
            raise invalid("replacements", f"{name} matches nothing{crlf}")
        if text.find(each.old_text, start + 1) >= 0:
            raise invalid("replacements", f"{name} matches more than once; quote more of what is around it")
        spans.append((start, start + len(each.old_text), number, each.new_text))
    spans.sort()
    for first, second in pairwise(spans):
        if first[1] > second[0]:
            raise invalid("replacements", f"replacements {first[2]} and {second[2]} overlap")
    result = text
    for start, end, _, new in reversed(spans):
        result = result[:start] + new + result[end:]
    if result == text:
        raise invalid("replacements", "the replacements change nothing")
    return result


def show(out: Terminal, result: DocumentStored) -> Hints:
    if out.planning:
        out.line("Would store ", ("bold", result.path), " in a draft.")
        return []
    draft = result.draft
    again = " (replayed; nothing was written)" if result.replayed else ""
    out.line("Stored ", ("bold", result.path), f" in the draft {draft.draft_id}{again}. It is not published.")
    out.text("id", result.id)
    out.text("hash", result.content_hash)
    return _drafts.next_steps(draft)


TOOL = Tool(
    "document content replacements expected_hash draft_id title description request_id scope identity",
    "Propose guidance, as a draft that others see only after review. Give `content` for a new .md "
    "path. To update, give `expected_hash` and `replacements` whose old text each occurs exactly once.",
    lambda d: f"{narration.of_draft(d['draft'])} Nothing is published.",
)
