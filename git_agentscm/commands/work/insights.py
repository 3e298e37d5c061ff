"""List work, with its usage."""

from git_agentscm.commands._work import readings
from git_agentscm.commands._work.readings import WorkPaging
from git_agentscm.commands.work import insight
from git_agentscm.commands.work.insight import Insight
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import Route
from git_agentscm.store.model import Model


class Insights(Model):
    """The newest first."""

    items: list[Insight]
    next_cursor: str | None
    complete: bool


def run(ctx: Context, args: WorkPaging) -> Insights:
    """Of finished work too. Usage that was never reported is unknown, not zero."""
    works = readings.load(ctx)
    page, by_id = readings.page_of(works, args), {work.id: work for work in works}
    items = [insight.insight_of(by_id[item.id]) for item in page.items]
    return Insights(items=items, next_cursor=page.next_cursor, complete=page.complete)


ROUTES = [Route("/v1/hub/standup/insights", "limit cursor")]
