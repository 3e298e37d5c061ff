"""Describe a run for whoever goes on with it."""

from git_agentscm.checks.workflows import graph, runs
from git_agentscm.checks.workflows.runs import RunView
from git_agentscm.commands.workflow import _runs
from git_agentscm.commands.workflow._runs import OneRunArguments
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.checkout import snapshots


class Handoff(RunView):
    """`remaining` has each step that has not passed, with its definition. `commit` has the run's content."""

    remaining: list[graph.WorkflowStep]
    working_tree_matches: bool


def run(ctx: Context, args: OneRunArguments) -> Handoff:
    """What someone needs to take a run on: its content, what has passed, and the commands that remain."""
    repo, found = ctx.repo, runs.load(ctx.repo, args.run_id)
    states = found.states()
    return Handoff(
        **dict(runs.view(repo, found)),
        remaining=[step for step in found.workflow.steps if states[step.name] != "passed"],
        working_tree_matches=not repo.bare and snapshots.take(repo).tree == found.tree,
    )


def show(out: Terminal, result: Handoff) -> Hints:
    hints = _runs.show(out, result)
    out.gap()
    on = f", on {result.branch}" if result.branch else ""
    out.labelled("started by", [f"{result.by} at {result.started_at}{on}"])
    same = "this working tree has" if result.working_tree_matches else "differs from this working tree"
    out.labelled("content", [f"commit {result.commit[:10]}, which {same}"])
    out.labelled("remaining", [f"{step.name}: {step.definition.run}" for step in result.remaining])
    return hints


ROUTES = [Route(LOCAL + "skill-workflows/{run_id}/handoff")]
