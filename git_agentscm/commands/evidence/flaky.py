"""List the checks that pass only sometimes."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Literal

from git_agentscm.checks.notes import Notes
from git_agentscm.checks.record import Evidence
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.store.model import Model

DAYS = 30


class FlakyCheck(Model):
    """`times` counts the last 30 days. `failure` is the record of the last run that failed for no reason."""

    name: str
    times: int
    last_at: str
    failure: str | None


class FlakyChecks(Model):
    type: Literal["flaky_checks"] = "flaky_checks"
    items: list[FlakyCheck]


def run(ctx: Context, args: NoArguments) -> FlakyChecks:
    """Those of the last 30 days, the most frequent first."""
    notes, since = Notes(ctx.repo), (datetime.now(UTC) - timedelta(days=DAYS)).date().isoformat()
    passes: defaultdict[str, list[Evidence]] = defaultdict(list)
    for tree in notes.containing('"flaky":true'):
        for record, _ in notes.on(tree):
            if record.flaky and record.started_at >= since:
                passes[record.name].append(record)
    found = []
    for name, some in passes.items():
        last = max(some, key=lambda record: record.started_at)
        failure = last.overrules[-1] if last.overrules else None
        found.append(FlakyCheck(name=name, times=len(some), last_at=last.started_at, failure=failure))
    return FlakyChecks(items=sorted(found, key=lambda check: (-check.times, check.name)))
