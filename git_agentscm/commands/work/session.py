"""Show the work of an agent's session."""

from pydantic import Field

from git_agentscm.commands._work import readings
from git_agentscm.commands._work.readings import WorkShowArguments
from git_agentscm.commands.work import show as work_show
from git_agentscm.commands.work.show import ShownWork
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import HUB, Route
from git_agentscm.git.errors import not_found
from git_agentscm.store.model import Line


class SessionArguments(Arguments):
    session_id: Line = Field(description="As it was reported with --session.")


def run(ctx: Context, args: SessionArguments) -> ShownWork:
    """The newest open work that the session has reported on in its present generation."""
    for work in (each for each in readings.load(ctx) if each.open):
        current = (event.setup for event in work.applied if event.generation == work.generation)
        if any(setup and setup.session_id == args.session_id for setup in current):
            return work_show.run(ctx, WorkShowArguments(identity=None, work_id=work.id))
    raise not_found(f"the session {args.session_id} has no open work")


ROUTES = [Route(HUB + "/change-records/current", "session_id")]
