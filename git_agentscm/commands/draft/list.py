"""List drafts."""

from git_agentscm.changes import change
from git_agentscm.changes.review import views
from git_agentscm.changes.review.state import Draft, DraftStatus
from git_agentscm.changes.review.views import DraftView
from git_agentscm.commands import _listings
from git_agentscm.commands._listings import Listing
from git_agentscm.commands.draft import _drafts
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, option
from git_agentscm.core.paging import Page
from git_agentscm.core.terminal import Hints, Terminal


class DraftListArguments(Listing):
    status: DraftStatus | None = option(
        None, "STATUS", "Only those that are open, submitted, merged or discarded."
    )


class DraftPage(Page):
    """The newest first."""

    items: list[DraftView]


def run(ctx: Context, args: DraftListArguments) -> DraftPage:
    """Drafts that are open or submitted, the newest first. Other clones' come with `sync`."""
    changes, me = change.read(ctx), ctx.me
    whole = args.all or args.status or args.cursor
    every = (
        each for log in changes.logs for each in (log.drafts.values() if whole else log.current_drafts())
    )

    def wanted(draft: Draft) -> bool:
        if args.mine and me not in (*draft.authors, changes.of_draft(draft).lead):
            return False
        return draft.status == args.status if args.status else args.all or draft.live

    found, page = paging.cut(_listings.newest_first(every), args.limit, args.cursor, wanted)
    return DraftPage(**dict(page), items=list(map(views.draft, found)))


def show(out: Terminal, page: DraftPage) -> Hints:
    if not page.items:
        out.line("No drafts found.")
    _drafts.rows(out, page.items)
    return lists.next_page(page.next_cursor)


ROUTES = [Route(f"{LOCAL}drafts", "status all limit cursor")]
