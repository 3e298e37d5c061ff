"""Show what was said in its sessions."""

import re
from typing import Literal

from git_agentscm.changes import change, lookups
from git_agentscm.changes.conversations import spool, views
from git_agentscm.changes.conversations.views import ConversationCoverage, SaidView
from git_agentscm.commands._work import display
from git_agentscm.commands._work.readings import WorkShowArguments
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import EXPLORER, CommandLine, Route, argument, option
from git_agentscm.core.paging import Page
from git_agentscm.core.terminal import Hints, Part, Terminal
from git_agentscm.git.errors import command_line, not_found
from git_agentscm.git.text import rows_of
from git_agentscm.store.model import Line

_SHOWN = 2000


class ConversationArguments(WorkShowArguments):
    digest: Line | None = argument(
        None, "DIGEST", "Only this event, with all its text: its id, or the start of its digest."
    )
    limit: int = option(50, "N", "At most this many.", ge=1, le=100)
    cursor: paging.Cursor = None


class Conversation(Page):
    """By session, in order. `capture` is this clone's agentscm.capture."""

    type: Literal["work_conversation"] = "work_conversation"
    work_id: str
    capture: str
    coverage: ConversationCoverage
    events: list[SaidView]


def run(ctx: Context, args: ConversationArguments) -> Conversation:
    """The prompts, replies and calls of tools that the agents' hooks have seen. Their text is kept only
    once agentscm.capture is `local` or `shared`.
    """
    return page(ctx, args, shared_only=False)


def page(ctx: Context, args: ConversationArguments, *, shared_only: bool) -> Conversation:
    if not args.digest and re.fullmatch(r"[0-9a-f]{13,64}|[0-9a-f]{8}-[0-9]+", args.work_id or ""):
        args = args.replacing(work_id=None, digest=args.work_id)
    work = lookups.find_work(change.read(ctx), args.work_id, ctx.me).id
    events = views.events_of(ctx.repo, work, shared_only=shared_only)
    every = {each.id: each for each in events if each.kind != "turn"}
    if wanted := args.digest:
        every = {key: e for key, e in every.items() if key == wanted or (e.digest or "").startswith(wanted)}
        if not every:
            raise not_found(f"{work} has no event {wanted}", command_line("work", "conversation", work))
    shown, page = paging.cut(every, min(args.limit, 10) if wanted else args.limit, args.cursor)
    return Conversation(
        **dict(page),
        work_id=work,
        capture=spool.level(ctx.repo),
        coverage=views.coverage(events),
        events=[views.event(each, None if wanted else _SHOWN) for each in shown],
    )


def show(out: Terminal, result: Conversation) -> Hints:
    out.line(("bold", result.work_id), f": {display.coverage(result.coverage)}.")
    for event in result.events:
        said = event.gap.replace("_", " ") if event.gap else f"{event.size:,} bytes, {str(event.digest)[:16]}"
        kind: Part = ("yellow" if event.gap else "cyan", event.kind.replace("_", " "))
        out.line(("dim", event.id), " ", kind, ("dim", f"  {said}"))
        rows = [f"| {row}" for row in rows_of(event.text or "")]
        rows += ["(cut short)"] if event.truncated else []
        out.some(rows, "    ", len(rows) if len(result.events) == 1 else 12)
    hints = lists.next_page(result.next_cursor)
    if result.capture == "metadata" and not result.coverage.with_text:
        hints = [*hints, ("git config agentscm.capture local", "to keep the text from now on, in this clone")]
    return hints


COMMAND_LINE = CommandLine(shortcuts={"--delete": ("work.erase", {})})


ROUTES = [Route(f"{EXPLORER}conversation", "work:work_id digest limit cursor", private=True)]
