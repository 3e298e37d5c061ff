"""End a run for good."""

from typing import Literal

from git_agentscm.checks.workflows import runs
from git_agentscm.checks.workflows.runs import RunView
from git_agentscm.commands.workflow._runs import OneRunArguments, RunResult
from git_agentscm.core.command import Acting, Context, Effects, Intent
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import unmet


class CancelArguments(OneRunArguments, Acting):
    pass


class CancelPlan(RunView, Effects):
    type: Literal["workflow_cancel_plan"] = "workflow_cancel_plan"


def run(ctx: Context, args: CancelArguments) -> Intent[CancelPlan, RunResult]:
    """The steps that are running are ended, with their processes. Evidence of finished ones stays."""
    repo, found = ctx.repo, runs.load(ctx.repo, args.run_id)
    me, shown = ctx.me, runs.view(repo, found)
    if shown.state in ("passed", "failed"):
        raise unmet(f"run {found.id} has already {shown.state}")

    def apply() -> RunResult:
        cancelled = runs.change(repo, found.id, lambda old: {"cancelled_by": old.cancelled_by or me})
        return RunResult(**dict(runs.view(repo, cancelled)))

    return Intent(lambda: CancelPlan(**dict(shown), writes=[f"{runs.REFS}{found.id}"]), apply)


def show_plan(out: Terminal, plan: CancelPlan) -> None:
    out.line(f"Would cancel run {plan.run_id} of {plan.workflow}, which is {plan.state}.")
