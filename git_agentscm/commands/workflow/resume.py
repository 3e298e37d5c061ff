"""Go on with a run that has stopped."""

from git_agentscm.checks.runner import Runner
from git_agentscm.checks.workflows import driver, runs
from git_agentscm.commands.verify import Running
from git_agentscm.commands.workflow import _runs
from git_agentscm.commands.workflow._runs import OneRunArguments, RunPlan, RunResult
from git_agentscm.core.command import Context, Intent
from git_agentscm.core.declarations import flag
from git_agentscm.git.errors import unmet


class ResumeArguments(OneRunArguments, Running):
    retry: bool = flag("Run the steps that failed again.")


def run(ctx: Context, args: ResumeArguments) -> Intent[RunPlan, RunResult]:
    """Repeats no finished step. It uses the run's own content and commands, in disposable checkouts if this
    working tree has other content, so it works from any worktree of the clone.
    """
    repo, found = ctx.repo, runs.load(ctx.repo, args.run_id)
    if found.cancelled_by:
        raise unmet(f"run {found.id} was cancelled by {found.cancelled_by}")
    if runs.is_running(repo, found.id):
        raise runs.still_running(found.id)
    runner = Runner(ctx, found.branch, force=args.force, sign=args.sign)
    return Intent(
        lambda: _runs.plan(runner, found.replacing(**driver.afresh(runner, found, retry=args.retry))),
        lambda: RunResult(**dict(driver.drive(runner, found.id, args.jobs, retry=args.retry))),
    )
