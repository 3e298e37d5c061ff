"""Show one run of a skill."""

from pydantic import Field

from git_agentscm.changes import change, lookups
from git_agentscm.changes.skills import runs
from git_agentscm.changes.skills.runs import SkillRun
from git_agentscm.commands.skill import _runs
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import HUB, Route
from git_agentscm.git.errors import invalid, not_found
from git_agentscm.store.model import Line, Word


class SkillRunArguments(Arguments):
    run_id: Line | None = Field(None, description="Its id.")
    branch: Word | None = Field(None, description="Or its branch.")


def run(ctx: Context, args: SkillRunArguments) -> SkillRun:
    """Only a run that has evidence; `skill status` also judges a branch without."""
    if bool(args.run_id) == bool(args.branch):
        raise invalid("branch", "give either a run's id or its branch")
    branch = lookups.branch_of(ctx, args.branch) if change.is_id(args.branch or "") else args.branch
    named = [
        some
        for some in _runs.recorded(ctx)
        if branch == some[0].branch or args.run_id == runs.id_of(some[0].skill, some[0].branch)
    ]
    if run := next(_runs.judged(ctx, named), None):
        return run
    raise not_found(f"there is no run {'on ' if args.branch else ''}{str(args.branch or args.run_id)[:200]}")


ROUTES = [Route(f"{HUB}/skills/runs/by-branch", "branch!"), Route(HUB + "/skills/runs/{run_id}")]
