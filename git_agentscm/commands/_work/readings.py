"""Reading work, and cutting a list of it into pages."""

from collections.abc import Callable
from typing import Literal

from git_agentscm.changes.work import state, views
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.views import WorkItem
from git_agentscm.commands._work import display
from git_agentscm.commands._work.recording import WorkId
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Acting, Arguments, Context
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.store.model import Model
from git_agentscm.store.unions import WORK


class WorkPaging(Arguments):
    limit: int = option(20, "N", "At most this many.", ge=1, le=50)
    cursor: paging.Cursor = None


class WorkListArguments(WorkPaging, Acting):
    all: bool = flag("Finished work too.")
    mine: bool = flag("Only what you lead.")


class WorkShowArguments(Acting):
    work_id: WorkId = None


class WorkPage(Model):
    """The newest first. `complete` says that no page follows."""

    type: Literal["work_list"] = "work_list"
    items: list[WorkItem]
    next_cursor: str | None
    complete: bool


def load(ctx: Context, *, ended_too: bool = True) -> list[Work]:
    works, log, *_ = (state.load if ended_too else state.load_open)(ctx.repo, refs.get(ctx.repo, WORK))
    ctx.mention_unreadable(log.unreadable, WORK)
    return works


def page_of(works: list[Work], args: WorkPaging, wanted: Callable[[Work], bool] = lambda _: True) -> WorkPage:
    shown, page = paging.cut({work.cursor: work for work in works}, args.limit, args.cursor, wanted)
    items = list(map(views.item, shown))
    return WorkPage(items=items, next_cursor=page.next_cursor, complete=not page.has_more)


def show(out: Terminal, page: WorkPage) -> Hints:
    if not page.items:
        out.line("No work found.")
    display.rows(out, page.items)
    return lists.next_page(page.next_cursor)
