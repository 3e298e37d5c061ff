"""Each page: the commands that it asks, and what its template gets. A query's other fields mean nothing."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from git_agentscm.changes import verdict
from git_agentscm.commands import _attention
from git_agentscm.commands._work import display
from git_agentscm.interfaces.page.readings import CommandRun, Visit

Query = Mapping[str, str]
Facts = dict[str, Any]

SECTIONS = (
    *("attention", "work", "backlog", "reviews", "requests"),
    *("collisions", "series", "leases", "gates", "activity"),
)
# All that any page asks.
COMMANDS = (
    *("source.standing", "collisions", "gate.overview", "evidence.flaky", "activity"),
    *("review.list", "review.show", "review.diff", "work.inspect", "work.list", "work.show"),
    *("lease.list", "series.outlook", "patch.show"),
    *("work.overview", "work.ready", "work.cost", "pr.list"),
)


def _number(query: Query, name: str) -> int | None:
    return int(query[name]) if re.fullmatch(r"[1-9][0-9]{0,8}", query.get(name, "")) else None


def _scan(visit: Visit, query: Query, **more: object) -> CommandRun:
    days = {"active_days": 0} if query.get("idle") else {}
    asked = {"worktrees": visit.worktrees, "timeout": visit.timeout} | days | more
    return visit.ask("collisions", live=visit.worktrees, series=None, **asked)


def overview(visit: Visit, query: Query) -> Facts:
    """With `only`, one section alone, and a longer part of it."""
    only = query.get("only") if query.get("only") in SECTIONS else None
    standing, cursor = visit.standing.result, query.get("cursor") if only else None
    ended = bool(only and query.get("ended"))
    wanted: dict[str, Callable[[], CommandRun]] = {
        "gates": lambda: visit.ask("gate.overview"),
        "changes": lambda: visit.ask("work.overview"),
        "backlog": lambda: visit.ask("work.ready", limit=1000),
        "collisions": lambda: _scan(visit, query),
        "requests": lambda: visit.ask("pr.list"),
        "flaky": lambda: visit.ask("evidence.flaky"),
        "cost": lambda: visit.ask("work.cost", since=date.today().isoformat()),
        "leases": lambda: visit.ask("lease.list", live=True),
        "activity": lambda: visit.ask("activity", limit=8, by_time=True),
    }
    whole = only in (None, "attention")
    if not whole:
        wanted["reviews"] = lambda: visit.ask("review.list", limit=200, all=ended, cursor=cursor)
        wanted["work"] = lambda: visit.ask("work.list", limit=50, all=ended, cursor=cursor)
    needed = (only, "changes", "cost") if only in ("work", "backlog") else (only,)
    asked = {name: ask() for name, ask in wanted.items() if whole or name in needed}
    branches = standing.series if standing and (whole or only == "series") else []
    outlooks = {branch: visit.ask("series.outlook", series=branch) for branch in branches}
    parts = {name: visit.get(each, remote=name in ("leases", "backlog")) for name, each in asked.items()}
    series = {branch: visit.get(reading) for branch, reading in outlooks.items()}
    read = {"repository": visit.standing} | {f"series {name}": each for name, each in series.items()} | parts
    unread = {
        name: part.problem or "it is still being read"
        for name, part in read.items()
        if not part.result or part.is_old
    }
    notices = [notice for part in read.values() for notice in part.notices]
    return {
        "only": only,
        "page": _number(query, "page") or 1,
        "ended": ended,
        "parts": parts,
        "series": series,
        "matters": _attention.matters([part.result for part in read.values()], unread, notices),
    }


def series(visit: Visit, query: Query) -> Facts:
    branch, onto = query.get("branch", ""), query.get("onto", "").strip()
    outlook = visit.ask("series.outlook", series=branch, onto=onto or None, hunks=True)
    return {"branch": branch, "onto": onto, "part": visit.get(outlook)}


def patch(visit: Visit, query: Query) -> Facts:
    shown = visit.ask("patch.show", series=query.get("branch"), patch=query.get("name", ""))
    facts = series(visit, query)
    return facts | {"outlook": facts["part"], "part": visit.get(shown)}


def collision(visit: Visit, query: Query) -> Facts:
    """Of the items `a` and `b`, or of `a` and the base, however long they have been idle."""
    names = list(dict.fromkeys(query[name] for name in "ab" if name in query))
    part = visit.get(_scan(visit, {}, diff=True, between=names))
    asked = part.result.comparison if part.result else None
    if not names or (asked and any(side.state == "absent" for side in asked.sides)):
        part = replace(part, code="not_found")
    return {"part": part, "names": names, "asked": asked}


def change(visit: Visit, query: Query) -> Facts:
    """By any of its names. `since` is whose last decision it is compared with; by default, the latest."""
    part = visit.get(visit.ask("work.inspect", live=True, work_id=query.get("id") or None, diff=True))
    if not (found := part.result):
        return {"part": part}
    last = {step.by: step for step in found.steps if step.kind in ("approved", "rejected")}
    deciders = [step.by for step in found.steps if step in last.values() and not step.current]
    decider = query["since"] if query.get("since") in deciders else next(reversed(deciders), None)
    asked: dict[str, CommandRun] = {}
    if found.work_id:
        asked["task"] = visit.ask("work.show", live=True, work_id=found.work_id)
        asked["feed"] = visit.ask("activity", q=found.work_id, limit=200, by_time=True)
    if found.review:
        key = found.review.review_id
        asked["said"] = visit.ask("review.show", review_id=key, limit=200, cursor=query.get("cursor"))
        asked["diff"] = visit.ask("review.diff", review_id=key)
        if decider:
            asked["since"] = visit.ask("review.diff", review_id=key, since_last=True, identity=decider)
    facts: Facts = dict.fromkeys(("task", "feed", "said", "diff", "since"))
    facts |= {name: visit.get(reading) for name, reading in asked.items()}
    facts |= {"part": part, "hints": verdict.hints(found.verdict), "tokens": display.usage}
    return facts | {"decider": decider, "deciders": deciders}


def activity(visit: Visit, query: Query) -> Facts:
    text = query.get("q", "")
    feed = visit.ask("activity", q=text, before=_number(query, "before"), limit=100, by_time=True)
    return {"q": text, "part": visit.get(feed)}


def missing(visit: Visit, query: Query) -> Facts:
    """For any other path."""
    return {}


# By path. Each has the template of its function's name.
PAGES: dict[str, Callable[[Visit, Query], Facts]] = {
    "/": overview,
    **{f"/{page.__name__}": page for page in (series, patch, collision, activity)},
    **dict.fromkeys(("/review", "/work"), change),
}
