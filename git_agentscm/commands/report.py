"""Show where everything stands."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from pydantic import Field

from git_agentscm.changes import change
from git_agentscm.changes.landing import health
from git_agentscm.changes.landing.health import RedTarget
from git_agentscm.changes.verdict import Verdicts
from git_agentscm.checks import flaky
from git_agentscm.checks.flaky import FlakyCheck
from git_agentscm.commands import collisions
from git_agentscm.commands._work.readings import WorkListArguments, WorkPage
from git_agentscm.commands.collisions import Collisions, CollisionsArguments
from git_agentscm.commands.gate import overview as gate_overview
from git_agentscm.commands.gate.overview import BranchGates
from git_agentscm.commands.lease import list as lease_list
from git_agentscm.commands.lease.list import LeaseList, LeaseListArguments
from git_agentscm.commands.review import list as review_list
from git_agentscm.commands.review.list import ReviewListArguments, ReviewPage
from git_agentscm.commands.series import outlook as series_outlook
from git_agentscm.commands.series.outlook import OutlookArguments, SeriesOutlook
from git_agentscm.commands.work import list as work_list
from git_agentscm.commands.work import status as work_status
from git_agentscm.commands.work.status import AgentLine
from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Context, NoArguments
from git_agentscm.core.declarations import CommandLine, option
from git_agentscm.core.terminal import Part, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.text import one_line
from git_agentscm.series.model import current
from git_agentscm.store import documents
from git_agentscm.store.model import Model

T = TypeVar("T")


class ReportArguments(Arguments):
    worktrees: bool | None = Field(None, description="With each worktree's uncommitted work. Default: on.")
    timeout: int = option(60, "SECONDS", "For the collisions.", ge=1, le=3600)


class Report(Model):
    """A part is null if it could not be read, and `unavailable` then has the reason under its name. `series`
    is also null if the branch has none. `reviewed_gates` are of what each open review proposes.
    `gates_omitted` counts the branches whose policy cannot be used.
    """

    red: RedTarget | None
    repository: str
    branch: str | None
    time: str
    agents: list[AgentLine] | None
    collisions: Collisions | None
    leases: LeaseList | None
    work: WorkPage | None
    series: SeriesOutlook | None
    gates: list[BranchGates] | None
    reviewed_gates: list[BranchGates] | None
    gates_omitted: int
    flaky: list[FlakyCheck] | None
    reviews: ReviewPage | None
    unavailable: dict[str, str]


def run(ctx: Context, args: ReportArguments) -> Report:
    """Whether the target is red. A line for each agent, with its work, its blocker and its next step. Then
    collisions, leases, open work, the series with its forecast, gates, flaky checks and open reviews.
    It runs no check, and contacts a remote only if that keeps the leases.
    """
    repo, unavailable = ctx.repo, dict[str, str]()

    def part(name: str, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except Error as error:
            unavailable[name] = error.message
            return None

    asked = CollisionsArguments.model_validate(dict(args) | {"worktrees": args.worktrees is not False})
    scan, branch = part("collisions", lambda: collisions.run(ctx, asked)), refs.current_branch(repo)
    held = part("leases", lambda: lease_list.run(ctx, LeaseListArguments.model_validate({})))
    gated = part("gates", lambda: gate_overview.run(ctx, NoArguments()))
    by_branch: dict[str, BranchGates] = {}
    for each in gated.items if gated else ():
        by_branch.setdefault(each.branch, each)
    verdicts = cache(lambda: Verdicts(ctx, change.read(ctx)))
    return Report(
        red=gated.red if gated else None,
        agents=part("agents", lambda: work_status.lines(verdicts(), scan, held)),
        repository=repo.cwd.name,
        branch=branch,
        time=documents.now(),
        collisions=scan,
        leases=held,
        work=part("work", lambda: work_list.run(ctx, WorkListArguments.model_validate({"limit": 50}))),
        series=part(
            "series", lambda: series_outlook.run(ctx, OutlookArguments()) if current.bound(repo) else None
        ),
        gates=list(by_branch.values()) if gated else None,
        reviewed_gates=[each for each in gated.items if each.review_id] if gated else None,
        gates_omitted=len(gated.unjudged) if gated else 0,
        flaky=part("flaky", lambda: flaky.recent(repo)),
        reviews=part(
            "reviews", lambda: review_list.page_of(verdicts(), ReviewListArguments.model_validate({}))
        ),
        unavailable=unavailable,
    )


def show(out: Terminal, result: Report) -> lists.Hints:
    health.show(out, result.red)
    out.line(("bold", result.repository), f", on {result.branch or 'a detached HEAD'}")
    if result.agents:
        out.gap()
        rows: list[Sequence[Part]] = [
            [("dim", word) for word in ("agent", "work", "state", "blocker", "next")]
        ]
        for line in result.agents:
            work = (line.title or "") + (f" ({line.branch})" if line.branch else "")
            rows.append(
                [
                    ("bold", line.name),
                    work,
                    line.verdict.state.replace("_", " ") if line.verdict else "-",
                    ("red", one_line(line.blocker, 70)) if line.blocker else "-",
                    line.next_action or "",
                ]
            )
        out.table(rows)
        out.gap()
    said = {name: f"could not be read: {why}" for name, why in result.unavailable.items()}
    if scan := result.collisions:
        conflicts = count(sum(pair.level == "conflict" for pair in scan.collisions), "pair")
        said["collisions"] = f"{len(scan.items)} in flight, {conflicts} in conflict" + (
            ", cut short" if scan.truncated else ""
        )
    if result.leases:
        said["leases"] = f"{len(result.leases.leases)} held"
    if result.work:
        said["work"] = f"{len(result.work.items)}{'' if result.work.complete else ' or more'} open"
    if series := result.series:
        stuck = sum(each.fate == "conflict" for each in series.forecast.patches) if series.forecast else None
        outlook = f", of which {stuck} would conflict with upstream" if stuck is not None else ""
        said["series"] = count(series.status.patch_count, "patch") + outlook
        if proposal := series.status.proposal:
            needs = f"{len(proposal.waiting)} waiting, {len(proposal.guessed)} guessed"
            said["proposal"] = f"{proposal.title} ({needs})  {proposal.url or ''}"
    if gated := [each.status.satisfied for each in result.gates or () if each.status.gates]:
        said["gates"] = f"satisfied on {sum(gated)} of {count(len(gated), 'branch')}"
    if result.gates_omitted:
        said["policy"] = f"cannot be used on {count(result.gates_omitted, 'branch')}"
    if result.flaky:
        said["flaky"] = ", ".join(f"{each.name} ({count(each.times, 'time')})" for each in result.flaky)
    if result.reviews:
        said["reviews"] = f"{len(result.reviews.items)}{' or more' if result.reviews.has_more else ''} open"
    for name, text in said.items():
        out.text(name, text)
    return [
        (command_line("report", "--html", "status.html"), "for all of it, as a page"),
        (command_line("serve", "--collisions-repo", "."), "to serve that page"),
    ]


COMMAND_LINE = CommandLine(html=True)
