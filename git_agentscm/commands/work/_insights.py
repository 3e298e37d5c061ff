from typing import Literal

from git_agentscm.changes.work import views
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.views import UsageTotals, WorkItem


class Insight(WorkItem):
    type: Literal["work_insight"] = "work_insight"
    usage: UsageTotals
    checkpoints: int
    handovers: int


def insight(work: Work) -> Insight:
    kinds = [event.kind for event in work.applied]
    return Insight(
        **dict(views.item(work)),
        usage=views.usage(work),
        checkpoints=kinds.count("checkpoint"),
        handovers=kinds.count("handover"),
    )
