"""Show a run."""

from git_agentscm.checks.workflows import runs
from git_agentscm.checks.workflows.runs import RunView
from git_agentscm.commands.workflow import _runs
from git_agentscm.commands.workflow._runs import OneRunArguments
from git_agentscm.core.command import Context, Findings


class RunStatus(RunView, Findings):
    @property
    def failing(self) -> bool:
        """If the run has not passed."""
        return self.state != "passed"


def run(ctx: Context, args: OneRunArguments) -> RunStatus:
    """A run whose process is gone shows as interrupted."""
    return RunStatus(**dict(runs.view(ctx.repo, runs.load(ctx.repo, args.run_id))))


show = _runs.show
