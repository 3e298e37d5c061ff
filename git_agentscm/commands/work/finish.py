"""End work."""

from typing import Any

from pydantic import Field

from git_agentscm.changes.work import completions
from git_agentscm.changes.work.state import Work
from git_agentscm.commands.work import _events, _text
from git_agentscm.commands.work._events import PROGRESS_FIELDS, Leading, WorkChanged
from git_agentscm.core import actor, narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool


class FinishArguments(Leading):
    abandon: bool = Field(False, description="It ends without being done.")


def run(ctx: Context, args: FinishArguments) -> Write[WorkChanged]:
    """Only the lead can. Finished work can still be shown, searched, and have its usage reported."""

    def fields(work: Work, me: str) -> dict[str, Any]:
        _events.require_lead(work, me, args)
        return {"outcome": "abandoned" if args.abandon else "done"}

    change = _events.change(ctx, args, "finish", fields)

    def apply() -> WorkChanged:
        done = change.apply()
        completions.report(ctx.repo, actor.identify(ctx.repo, args.identity).name, done.work.id)
        return done

    return Write(change.plan, apply)


show = _text.work_change


TOOL = Tool(
    "work_finish",
    f"{PROGRESS_FIELDS} abandon",
    "End work that you lead, as done or abandoned.",
    lambda d: narration.of_work(d["work"]),
)
