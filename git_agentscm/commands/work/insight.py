"""Show one piece of work's usage."""

from pydantic import Field

from git_agentscm.changes import change
from git_agentscm.commands.work import _insights
from git_agentscm.commands.work._insights import Insight
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import Route
from git_agentscm.store.model import Line


class InsightArguments(Arguments):
    work_id: Line = Field(description="Its id.")


def run(ctx: Context, args: InsightArguments) -> Insight:
    """Usage that was never reported is unknown, not zero."""
    return _insights.insight(change.find_work(change.read(ctx), args.work_id, ""))


ROUTES = [Route("/v1/hub/standup/work/{work_id}/insights")]
