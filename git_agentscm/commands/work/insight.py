"""Show one piece of work's usage."""

from typing import Literal

from pydantic import Field

from git_agentscm.changes import change, lookups
from git_agentscm.changes.work import views
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.views import UsageTotals, WorkItem
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import Route
from git_agentscm.store.model import Line


class InsightArguments(Arguments):
    work_id: Line = Field(description="Its id.")


class Insight(WorkItem):
    type: Literal["work_insight"] = "work_insight"
    usage: UsageTotals
    checkpoints: int
    handovers: int


def run(ctx: Context, args: InsightArguments) -> Insight:
    """Usage that was never reported is unknown, not zero."""
    return insight_of(lookups.find_work(change.read(ctx), args.work_id, ""))


def insight_of(work: Work) -> Insight:
    kinds = [event.kind for event in work.applied]
    return Insight(
        **dict(views.item(work)),
        usage=views.usage(work),
        checkpoints=kinds.count("checkpoint"),
        handovers=kinds.count("handover"),
    )


ROUTES = [Route("/v1/hub/standup/work/{work_id}/insights")]
