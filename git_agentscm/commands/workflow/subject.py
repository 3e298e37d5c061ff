"""Show the newest run, and its content."""

from typing import Literal

from git_agentscm.checks import target
from git_agentscm.checks.workflows import runs
from git_agentscm.checks.workflows.runs import RunView
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.declarations import Route
from git_agentscm.git import history, refs
from git_agentscm.store.model import Model, Oid


class WorkflowSubject(Model):
    """`run` is the newest, and `commit` its content; before any run, HEAD. `base` is where that left its
    target, and null if there is none.
    """

    run: RunView | None
    commit: Oid | None
    base: Oid | None
    admission: Literal["not_assessed"] = "not_assessed"


def run(ctx: Context, args: NoArguments) -> WorkflowSubject:
    """The working tree is not read."""
    repo = ctx.repo
    run = runs.load(repo, None) if runs.ids(repo) else None
    commit = run.commit if run else repo.resolve("HEAD")
    aim = target.find(repo, None, run.branch if run else refs.current_branch(repo))
    base = history.common_ancestor(repo, [aim.commit, commit]) if aim and commit else None
    return WorkflowSubject(run=runs.view(repo, run) if run else None, commit=commit, base=base)


ROUTES = [Route("/v1/workflow")]
