"""Show a workflow's steps and commands."""

from typing import Literal

from git_agentscm.checks.workflows import graph
from git_agentscm.checks.workflows.graph import Workflow
from git_agentscm.commands.workflow._runs import WorkflowName
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.terminal import Terminal


class InspectArguments(Arguments):
    name: WorkflowName


class Inspection(Workflow):
    admission: Literal["not_assessed"] = "not_assessed"


def run(ctx: Context, args: InspectArguments) -> Inspection:
    """Runs nothing."""
    return Inspection(**dict(graph.named(ctx.repo, args.name)))


def show(out: Terminal, result: Inspection) -> None:
    out.line(("bold", result.name), f": {result.description}" if result.description else "")
    for step in result.steps:
        out.line("  ", ("bold", step.name), " (optional)" if step.optional else "")
        out.labelled("needs", [", ".join(step.needs)] if step.needs else [])
        out.text("set-up", step.definition.setup)
        out.text("runs", step.definition.run)
