"""List the runs of skills."""

from itertools import islice
from typing import Literal

from pydantic import Field

from git_agentscm.changes.skills.runs import SkillRun
from git_agentscm.commands.skill import _runs
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import HUB, Route
from git_agentscm.store.model import Model

_SCANNED = 100


class RunsArguments(Arguments):
    state: Literal["open", "completed", "all"] = Field("all", description="Only runs in this state.")
    limit: int = Field(50, ge=1, le=100, description="At most this many.")


class Runs(Model):
    """The last reported on first. `truncated` says that there are more, or that not all were looked at."""

    runs: list[SkillRun]
    truncated: bool


def run(ctx: Context, args: RunsArguments) -> Runs:
    """It looks at the newest 100. A run whose branch and commits this clone lacks is left out."""
    recorded = _runs.recorded(ctx)
    wanted = (run for run in _runs.judged(ctx, recorded[:_SCANNED]) if args.state in ("all", run.state))
    found = list(islice(wanted, args.limit + 1))
    return Runs(runs=found[: args.limit], truncated=bool(found[args.limit :] or recorded[_SCANNED:]))


ROUTES = [Route(f"{HUB}/skills/runs", "state limit")]
