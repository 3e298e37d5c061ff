"""List the checks that pass only sometimes."""

from typing import Literal

from git_agentscm.checks import flaky
from git_agentscm.checks.flaky import FlakyCheck
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.store.model import Model


class FlakyChecks(Model):
    type: Literal["flaky_checks"] = "flaky_checks"
    items: list[FlakyCheck]


def run(ctx: Context, args: NoArguments) -> FlakyChecks:
    """Those of the last 30 days, the most frequent first."""
    return FlakyChecks(items=flaky.recent(ctx.repo))
