"""Show the verdict of every change that is under way."""

from git_agentscm.changes import change
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands.review import list as review_list
from git_agentscm.commands.review.list import ReviewListArguments, ReviewPage
from git_agentscm.commands.work import status
from git_agentscm.commands.work.status import AgentLine
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.store.model import Model


class WorkOverview(Model):
    """`refused` has the branches without work or a review whose landing was refused. `unpushed` counts the
    commits of the usual target that its remote lacked when it was last seen. `rival_leads` is by work.
    """

    agents: list[AgentLine]
    reviews: ReviewPage
    refused: dict[str, Verdict]
    unpushed: int
    rival_leads: dict[str, list[str]]


def run(ctx: Context, args: NoArguments) -> WorkOverview:
    """It runs nothing, and contacts no remote."""
    verdicts = Verdicts(ctx, change.read(ctx))
    agents = status.lines(verdicts)
    works = (each.work for each in verdicts.changes.current())
    return WorkOverview(
        agents=agents,
        reviews=review_list.page_of(verdicts, ReviewListArguments.model_validate({"limit": 200})),
        refused={
            branch: verdicts.of_branch(branch)
            for branch in sorted(verdicts.refused_branches() - {line.branch for line in agents})
        },
        unpushed=len(verdicts.unpushed()),
        rival_leads={work.id: work.rivals for work in works if work and work.rivals},
    )
