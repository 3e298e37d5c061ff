import re
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.changes import change
from git_agentscm.changes.conversations import spool, views
from git_agentscm.changes.conversations.views import ConversationCoverage, SaidView
from git_agentscm.commands.work._events import WorkId
from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Cli, Context
from git_agentscm.core.paging import Page
from git_agentscm.git.errors import Error, command_line
from git_agentscm.store.model import Line

_SHOWN = 2000


class EraseArguments(Acting):
    work_id: WorkId = None


class ConversationArguments(EraseArguments):
    digest: Annotated[Line | None, Cli(positional=True, metavar="DIGEST")] = Field(
        None, description="Only this event, with all its text: its id, or the start of its digest."
    )
    limit: Annotated[int, Cli(metavar="N")] = Field(50, ge=1, le=100, description="At most this many.")
    cursor: paging.Cursor = None


class Conversation(Page):
    """By session, in order. `capture` is this clone's agentscm.capture."""

    type: Literal["work_conversation"] = "work_conversation"
    work_id: str
    capture: str
    coverage: ConversationCoverage
    events: list[SaidView]


def chosen(ctx: Context, args: EraseArguments) -> str:
    return change.find_work(change.read(ctx), args.work_id, actor.identify(ctx.repo, args.identity).name).id


def page(ctx: Context, args: ConversationArguments, *, shared_only: bool) -> Conversation:
    if not args.digest and re.fullmatch(r"[0-9a-f]{13,64}|[0-9a-f]{8}-[0-9]+", args.work_id or ""):
        args = args.replacing(work_id=None, digest=args.work_id)
    work = chosen(ctx, args)
    events = views.events_of(ctx.repo, work, shared_only=shared_only)
    every = {each.id: each for each in events if each.kind != "turn"}
    if wanted := args.digest:
        every = {key: e for key, e in every.items() if key == wanted or (e.digest or "").startswith(wanted)}
        if not every:
            raise Error(
                "not_found",
                f"{work} has no event {wanted}",
                suggest=command_line("work", "conversation", work),
            )
    shown, page = paging.cut(every, min(args.limit, 10) if wanted else args.limit, args.cursor)
    return Conversation(
        **dict(page),
        work_id=work,
        capture=spool.level(ctx.repo),
        coverage=views.coverage(events),
        events=[views.event(each, None if wanted else _SHOWN) for each in shown],
    )
