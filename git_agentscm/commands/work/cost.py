"""Add up the tokens and the cost of all work, by model and by agent."""

import re
import time
from collections import defaultdict
from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from git_agentscm.changes.work import views
from git_agentscm.changes.work.state import Usage, WorkEvent
from git_agentscm.commands._work import readings
from git_agentscm.core import times
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import count
from git_agentscm.store import documents
from git_agentscm.store.model import Model

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}


def _moment(when: str) -> str:
    """Git's own parser would take a mistake for the present."""
    spelled = "1 day" if when == "yesterday" else when
    for unit, size in _UNITS.items():
        if span := re.fullmatch(rf"([0-9]{{1,9}})[ .]?({unit[0]}|{unit}s?)([ .]ago)?", spelled):
            return documents.stamp(max(time.time() - int(span[1]) * size, 0))
    try:
        return documents.stamp(max(datetime.fromisoformat(when).timestamp(), 0))
    except ValueError:
        raise ValueError(f"{when[:40]!r} is neither a span like 7d nor a date like 2026-01-31") from None


class CostArguments(Acting):
    since: Annotated[str, AfterValidator(_moment)] | None = option(
        None, "WHEN", "A span such as 12h or 7d, or an ISO date or time. Default: the beginning."
    )


class Spending(views.TokenSums):
    """Null is unknown, not zero. `partial` names the sums that some report or session has no number for."""

    name: str | None
    cost_usd: float | None
    partial: list[str]


class WorkCost(Model):
    """`sessions_without_usage` are those that reported no tokens, of the work that went on in that time."""

    since: str | None
    total: Spending
    by_model: list[Spending]
    by_agent: list[Spending]
    sessions_without_usage: int


class _Report(NamedTuple):
    """Of tokens, or of a cost. A subagent's `session` is its parent's, which pays for it."""

    model: str | None
    event: WorkEvent
    session: str
    usage: Usage | None = None
    cost: float | None = None


def run(ctx: Context, args: CostArguments) -> WorkCost:
    """Each report counts at the time it was made, and other clones' come with `sync`. The cost is what the
    client says, in US dollars: Claude Code says it at a session's end, and Codex never.
    """
    events, silent = list[WorkEvent](), 0
    for work in readings.load(ctx):
        events += (recent := [event for event in work.unique.values() if event.time >= (args.since or "")])
        if any(event.kind != "start" for event in recent):
            silent += views.usage(work).sessions_without_usage
    reports = [report for event in sorted(events, key=lambda e: e.position) for report in _reports(event)]
    models, agents = defaultdict(list), defaultdict(list)
    for report in reports:
        models[report.model].append(report)
        agents[report.event.by].append(report)
    return WorkCost(
        since=args.since,
        total=_sum(None, reports),
        by_model=[_sum(name, models[name]) for name in sorted(models, key=str)],
        by_agent=[_sum(name, agents[name]) for name in sorted(agents)],
        sessions_without_usage=silent,
    )


def _reports(event: WorkEvent) -> list[_Report]:
    setup = event.setup
    session = setup.parent_session_id or setup.session_id if setup else event.by
    if event.usage:
        return [_Report(setup.model if setup else None, event, session, event.usage)]
    return [_Report(model, event, session, cost=cost) for model, cost in (event.costs or {}).items()]


def _sum(name: str | None, reports: list[_Report]) -> Spending:
    numbers = {key: [getattr(r.usage, key) for r in reports if r.usage] for key in Usage.model_fields}
    # The tokens that a session used after its last cost have none yet.
    last = {report.session: report for report in reports}
    numbers["cost_usd"] = [r.cost for r in reports if not r.usage or r is last[r.session]]
    known = {key: [n for n in some if n is not None] for key, some in numbers.items()}
    sums = {key: round(sum(some), 6) if some else None for key, some in known.items()}
    return Spending(name=name, **sums, partial=[key for key in known if known[key] and None in numbers[key]])


def show(out: Terminal, result: WorkCost) -> Hints:
    when = f" since {times.clock(result.since)}" if result.since else ""
    out.line(f"Tokens and cost{when}:" if result.by_model else f"No usage was reported{when}.")
    if result.by_model:
        rows = [["", "in", "out", "cached", "cache read", "cache write", "cost"], _row("total", result.total)]
        for label, some in (("model", result.by_model), ("agent", result.by_agent)):
            rows += [_row(f"{label} {each.name or 'unknown'}", each) for each in some]
        out.table(rows)
    if result.total.partial:
        out.paragraph("A sum with + lacks what was not reported.")
    if silent := result.sessions_without_usage:
        out.paragraph(f"{count(silent, 'session')} reported no tokens.")
    return []


def _row(label: str, spending: Spending) -> list[str]:
    cells = [label]
    for key in (*Usage.model_fields, "cost_usd"):
        number, form = getattr(spending, key), "${:,.4f}" if key == "cost_usd" else "{:,}"
        more = "+" if key in spending.partial else ""
        cells.append("unknown" if number is None else form.format(number) + more)
    return cells
