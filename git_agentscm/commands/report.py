"""Show where everything stands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic import Field

from git_agentscm.changes.landing import red_target
from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.commands import _attention, collisions
from git_agentscm.commands._work.readings import WorkListArguments, WorkPage
from git_agentscm.commands.collisions import Collisions, CollisionsArguments
from git_agentscm.commands.evidence import flaky
from git_agentscm.commands.evidence.flaky import FlakyCheck
from git_agentscm.commands.gate import overview as gate_overview
from git_agentscm.commands.gate.overview import BranchGates
from git_agentscm.commands.lease import list as lease_list
from git_agentscm.commands.lease.list import LeaseList, LeaseListArguments
from git_agentscm.commands.pr import list as request_list
from git_agentscm.commands.pr.list import RequestListArguments
from git_agentscm.commands.review.list import ReviewPage
from git_agentscm.commands.series import outlook as series_outlook
from git_agentscm.commands.series.outlook import OutlookArguments, SeriesOutlook
from git_agentscm.commands.source import standing
from git_agentscm.commands.work import list as work_list
from git_agentscm.commands.work import overview as work_overview
from git_agentscm.commands.work import ready
from git_agentscm.commands.work import status as work_status
from git_agentscm.commands.work.ready import ReadyArguments
from git_agentscm.commands.work.status import AgentLine
from git_agentscm.core.command import Arguments, Context, NoArguments
from git_agentscm.core.declarations import CommandLine, option
from git_agentscm.core.terminal import Hints, Part, Style, Terminal
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.text import one_line
from git_agentscm.series.model import current
from git_agentscm.store import documents
from git_agentscm.store.model import Model

A = TypeVar("A")
T = TypeVar("T")
_COLOURS: dict[str, Style] = {"bad": "red", "warn": "yellow", "good": "green"}


class ReportArguments(Arguments):
    worktrees: bool | None = Field(None, description="With each worktree's uncommitted work. Default: on.")
    timeout: int = option(60, "SECONDS", "For the collisions.", ge=1, le=3600)


class AttentionLine(Model):
    tone: _attention.Tone
    word: str
    text: str


class Report(Model):
    """A part is null if it could not be read, and `unavailable` then has the reason under its name. `series`
    is also null if the branch has none. `reviewed_gates` are of what each open review proposes.
    `gates_omitted` counts the branches whose policy cannot be used. `attention` has the worst first, and is
    empty only if all was read and is current.
    """

    red: RedTarget | None
    attention: list[AttentionLine]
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
    """Whether the target is red, and a line for each agent, with its work, its blocker and its next step.
    Then what needs attention, as on the overview page, and how much else there is.
    It runs no check, and contacts a remote only if that keeps the leases.
    """
    repo, unavailable = ctx.repo, dict[str, str]()

    def part(name: str, read: Callable[[Context, A], T], arguments: A, branch: str | None = None) -> T | None:
        try:
            return read(replace(ctx, branch=branch), arguments)
        except Error as error:
            unavailable[name] = error.message
            return None

    asked = CollisionsArguments.model_validate(dict(args) | {"worktrees": args.worktrees is not False})
    here = standing.run(ctx, NoArguments())
    gated = part("gates", gate_overview.run, NoArguments())
    series = {
        branch: part("series", series_outlook.run, OutlookArguments(), branch) for branch in here.series
    }
    changes = part("reviews", work_overview.run, NoArguments())
    tasks = part("tasks", ready.run, ReadyArguments(limit=1000))
    scan = part("collisions", collisions.run, asked)
    held = part("leases", lease_list.run, LeaseListArguments.model_validate({}))
    work = part("work", work_list.run, WorkListArguments.model_validate({"limit": 50}))
    requests = part("requests", request_list.run, RequestListArguments.model_validate({}))
    unsteady = part("flaky", flaky.run, NoArguments())
    if not changes:
        unavailable["agents"] = unavailable["reviews"]
    results = [here, gated, *series.values(), changes, tasks, scan, requests, unsteady]
    found = _attention.matters(results, unavailable, [each.message for each in ctx.notices])
    bound = current.bound(repo)
    by_branch: dict[str, BranchGates] = {}
    for each in gated.items if gated else ():
        by_branch.setdefault(each.branch, each)
    return Report(
        red=gated.red if gated else None,
        attention=[AttentionLine(tone=each.tone, word=each.word, text=each.text) for each in found],
        agents=work_status.with_others(changes.agents, scan, held) if changes else None,
        repository=here.repository,
        branch=here.branch,
        time=documents.now(),
        collisions=scan,
        leases=held,
        work=work,
        series=series.get(bound.branch) if bound else None,
        gates=list(by_branch.values()) if gated else None,
        reviewed_gates=[each for each in gated.items if each.review_id] if gated else None,
        gates_omitted=len(gated.unjudged) if gated else 0,
        flaky=unsteady.items if unsteady else None,
        reviews=changes.reviews if changes else None,
        unavailable=unavailable,
    )


def show(out: Terminal, result: Report) -> Hints:
    red_target.show(out, result.red)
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
    out.line("Needs attention:" if result.attention else "Nothing needs attention.")
    shown = result.attention[:20]
    out.table([[(_COLOURS[each.tone], each.word), one_line(each.text, 160)] for each in shown])
    if more := len(result.attention) - len(shown):
        out.line(f"  and {more} more")
    out.gap()
    said = {}
    if scan := result.collisions:
        conflicts = count(sum(pair.level == "conflict" for pair in scan.collisions), "pair")
        said["collisions"] = f"{len(scan.items)} in flight, {conflicts} in conflict"
    if result.leases:
        said["leases"] = f"{len(result.leases.leases)} held"
    if result.work:
        said["work"] = f"{len(result.work.items)}{'' if result.work.complete else ' or more'} open"
    if series := result.series:
        said["series"] = count(series.status.patch_count, "patch")
        if proposal := series.status.proposal:
            needs = f"{len(proposal.waiting)} waiting, {len(proposal.guessed)} guessed"
            said["proposal"] = f"{proposal.title} ({needs})  {proposal.url or ''}"
    if gated := [each.status.satisfied for each in result.gates or () if each.status.gates]:
        said["gates"] = f"satisfied on {sum(gated)} of {count(len(gated), 'branch')}"
    if result.reviews:
        said["reviews"] = f"{len(result.reviews.items)}{' or more' if result.reviews.has_more else ''} open"
    for name, text in said.items():
        out.text(name, text)
    return [
        (command_line("report", "--html", "status.html"), "for all of it, as a page"),
        (command_line("serve", "--collisions-repo", "."), "to serve that page"),
    ]


COMMAND_LINE = CommandLine(html=True)
