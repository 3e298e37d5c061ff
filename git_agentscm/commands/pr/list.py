"""List requests."""

from git_agentscm.commands.pr import _text
from git_agentscm.core import narration, paging
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import HUB, Route, Tool, flag, option
from git_agentscm.core.paging import Limit, Page
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.forge import publication_log, views
from git_agentscm.forge.views import RequestItem


class RequestListArguments(Acting):
    all: bool = flag("Those that have ended too.")
    q: str = option("", "--search TEXT", "In the title, branch, id or number.")
    limit: Limit = 50
    before: str | None = option(None, "CURSOR", "The last page's `next_cursor`.")


class Listed(Page):
    """The newest first."""

    items: list[RequestItem]


def run(ctx: Context, args: RequestListArguments) -> Listed:
    """Those that are open or uncertain, as last read. Other clones' come with `sync`."""
    wanted = paging.search_text(args.q)

    def shown(each: RequestItem) -> bool:
        texts = (each.id, each.title, each.branch)
        found = wanted.lstrip("#") == str(each.number) or any(wanted in text.casefold() for text in texts)
        return found and (args.all or each.state in ("open", "uncertain"))

    every = {key: views.item(each) for key, each in reversed(publication_log.read(ctx).publications.items())}
    items, page = paging.cut(every, args.limit, args.before, shown, "before")
    return Listed(**dict(page), items=items)


def show(out: Terminal, page: Listed) -> Hints:
    _text.rows(out, page.items)
    return [(f"--before {page.next_cursor}", "for the next page")] if page.has_more else []


TOOL = Tool(
    "q all limit before",
    "List the pull and merge requests, as they were last read from the forge.",
    lambda d: f"Requests: {narration.tally(each['state'] for each in d['items'])}.",
)


ROUTES = [Route(f"{HUB}/publications", "q limit before", {"all": True})]
