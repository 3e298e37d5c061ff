"""Run a workflow on one tree."""

from git_agentscm.checks import revisions
from git_agentscm.checks.runner import Runner
from git_agentscm.checks.workflows import driver, graph, runs
from git_agentscm.checks.workflows.runs import Run
from git_agentscm.commands import _revisions
from git_agentscm.commands.verify import Running
from git_agentscm.commands.workflow import _runs
from git_agentscm.commands.workflow._runs import RunPlan, RunResult, WorkflowName
from git_agentscm.core.command import Context, Intent
from git_agentscm.core.declarations import option
from git_agentscm.git import commits
from git_agentscm.store import documents
from git_agentscm.store.model import Word


class WorkflowRunArguments(Running):
    name: WorkflowName
    rev: Word | None = option(
        None, "REV", "Run on this commit, in disposable checkouts. Default: the working tree, in place."
    )


def run(ctx: Context, args: WorkflowRunArguments) -> Intent[RunPlan, RunResult]:
    """Each step is a check, and is recorded and reused as by `verify`. A step that fails holds up those that
    need it, unless it is optional. The run stays bound to the content that it began with.
    """
    repo = ctx.repo
    rev = _revisions.named(ctx, args.rev) or ("HEAD" if repo.bare else None)
    commit = revisions.commit(repo, rev, "rev") if rev else None
    workflow = graph.named(repo, args.name, commit)
    me, branch = ctx.me, revisions.branch(repo, rev)
    runner = Runner(ctx, branch, force=args.force, sign=args.sign)
    commit = commit or runner.snapshot.commit(repo)
    new = Run(
        id=0,
        workflow=workflow,
        tree=commits.tree_of(repo, commit),
        commit=commit,
        branch=branch,
        in_place=not rev,
        by=me,
        started_at=documents.now(),
    )
    return Intent(
        lambda: _runs.plan(runner, new),
        lambda: RunResult(**dict(driver.drive(runner, runs.create(repo, new).id, args.jobs))),
    )
