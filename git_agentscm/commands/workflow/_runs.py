"""Naming a run of a workflow; its outcome, its plan, and their text."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.checks.runner import Runner
from git_agentscm.checks.workflows import driver, runs
from git_agentscm.checks.workflows.runs import Run, RunView, StepView
from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Cli, Effects
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import count
from git_agentscm.store.model import Name, Oid
from git_agentscm.store.unions import EVIDENCE

WorkflowName = Annotated[Name, Cli(positional=True, metavar="NAME"), Field(description="The workflow.")]
RunId = Annotated[
    int | None, Cli(positional=True, metavar="RUN"), Field(ge=1, description="Default: the newest.")
]


class OneRunArguments(Arguments):
    run_id: RunId = None


class RunResult(RunView):
    type: Literal["workflow_run"] = "workflow_run"


class RunPlan(Effects):
    """The steps that are not finished: those whose evidence would be reused, and the rest."""

    type: Literal["workflow_run_plan"] = "workflow_run_plan"
    workflow: str
    tree: Oid
    reused: list[str]
    to_run: list[str]


def plan(runner: Runner, run: Run) -> RunPlan:
    states = run.states()
    waiting = [step for step in run.workflow.steps if states[step.name] == "pending"]
    reused = [step.name for step in waiting if runner.reusable(driver.job(runner, run, step))]
    to_run = [step.name for step in waiting if step.name not in reused]
    writes = [f"{runs.REFS}{run.id or runs.next_id(runner.repo)}", *([EVIDENCE] if to_run else [])]
    return RunPlan(workflow=run.workflow.name, tree=run.tree, reused=reused, to_run=to_run, writes=writes)


def show(out: Terminal, run: RunView) -> Hints:
    out.line(
        f"Run {run.run_id} of ",
        ("bold", run.workflow),
        f" on tree {run.tree[:10]}: ",
        lists.state(run.state),
        ".",
    )
    out.table([(lists.state(step.state), ("bold", step.name), _remarks(step)) for step in run.steps])
    return [(run.next_action, "")] if run.next_action else []


def show_plan(out: Terminal, plan: RunPlan) -> None:
    out.line(f"Would run {count(len(plan.to_run), 'step')} of {plan.workflow} on tree {plan.tree[:10]}.")
    out.labelled("run", plan.to_run)
    out.labelled("reuse", plan.reused)


def _remarks(step: StepView) -> str:
    remarks = [step.assurance, step.cached and "reused", step.optional and "optional"]
    return ", ".join(remark for remark in remarks if remark)
