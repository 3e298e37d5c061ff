from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from git_agentscm.collisions.commands import Collisions, CollisionsArguments, collisions
from git_agentscm.core.command import Arguments, Cli, Context, NoArguments
from git_agentscm.evidence import flaky
from git_agentscm.evidence.flaky import FlakyCheck
from git_agentscm.git import refs
from git_agentscm.git.errors import Error
from git_agentscm.leases import commands as leases
from git_agentscm.porcelain import agents, branch_gates, series_overview
from git_agentscm.porcelain.agents import AgentLine, Surroundings
from git_agentscm.porcelain.branch_gates import BranchGates
from git_agentscm.porcelain.series_overview import SeriesOutlook
from git_agentscm.review.commands import show as reviews
from git_agentscm.series.model import current
from git_agentscm.store import documents
from git_agentscm.store.model import Model
from git_agentscm.work import read_commands as work

T = TypeVar("T")


class ReportArguments(Arguments):
    worktrees: bool | None = Field(None, description="With each worktree's uncommitted work. Default: on.")
    timeout: Annotated[int, Cli(metavar="SECONDS")] = Field(
        60, ge=1, le=3600, description="For the collisions."
    )


class Report(Model):
    """A part is null if it could not be read, and `unavailable` then has the reason under its name. `series`
    is also null if the branch has none. `reviewed_gates` are of what each open review proposes.
    `gates_omitted` counts the branches whose policy cannot be used.
    """

    type: Literal["report"] = "report"
    repository: str
    branch: str | None
    time: str
    agents: list[AgentLine] | None
    collisions: Collisions | None
    leases: leases.LeaseList | None
    work: work.WorkPage | None
    series: SeriesOutlook | None
    gates: list[BranchGates] | None
    reviewed_gates: list[BranchGates] | None
    gates_omitted: int
    flaky: list[FlakyCheck] | None
    reviews: reviews.ReviewPage | None
    unavailable: dict[str, str]


def report(ctx: Context, args: ReportArguments) -> Report:
    """A line for each agent, with its work, its blocker and its next step. Then collisions, leases, open
    work, the series with its forecast, gates, flaky checks and open reviews.
    It runs no check, and contacts a remote only
    if that keeps the leases.
    """
    repo, unavailable = ctx.repo, dict[str, str]()

    def part(name: str, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except Error as error:
            unavailable[name] = error.message
            return None

    asked = CollisionsArguments.model_validate(dict(args) | {"worktrees": args.worktrees is not False})
    scan, branch = part("collisions", lambda: collisions(ctx, asked)), refs.current_branch(repo)
    held = part("leases", lambda: leases.list_(ctx, leases.LeaseListArguments.model_validate({})))
    gated = part("gates", lambda: branch_gates.overview(ctx, NoArguments()))
    by_branch: dict[str, BranchGates] = {}
    for each in gated.items if gated else ():
        by_branch.setdefault(each.branch, each)
    around = Surroundings(scan, held, {name: each.status for name, each in by_branch.items()})
    return Report(
        agents=part("agents", lambda: agents.lines(ctx, around)),
        repository=repo.cwd.name,
        branch=branch,
        time=documents.now(),
        collisions=scan,
        leases=held,
        work=part("work", lambda: work.list_(ctx, work.WorkListArguments.model_validate({"limit": 50}))),
        series=part(
            "series", lambda: series_overview.outlook(ctx, NoArguments()) if current.bound(repo) else None
        ),
        gates=list(by_branch.values()) if gated else None,
        reviewed_gates=[each for each in gated.items if each.review_id] if gated else None,
        gates_omitted=len(gated.unjudged) if gated else 0,
        flaky=part("flaky", lambda: flaky.recent(repo)),
        reviews=part(
            "reviews", lambda: reviews.list_reviews(ctx, reviews.ReviewListArguments.model_validate({}))
        ),
        unavailable=unavailable,
    )
