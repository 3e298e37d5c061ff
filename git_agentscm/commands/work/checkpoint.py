"""Record decisions, blockers and the next action."""

from typing import Annotated, Any

from pydantic import Field

from git_agentscm.changes.change import Changes
from git_agentscm.changes.work.state import ReportedAction, Work
from git_agentscm.commands._work import recording
from git_agentscm.commands._work.recording import PROGRESS_FIELDS, Leading, Planning, WorkChanged
from git_agentscm.core import narration
from git_agentscm.core.command import Arguments, Cli, Context, Write
from git_agentscm.core.declarations import Tool, flag, option
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Line, Text


class OwnCommand(Arguments):
    ran: Text | None = option(
        None, "COMMAND", "A command that you ran yourself. It is shown, and satisfies no gate."
    )
    exit_status: int | None = option(
        None, "N", "How that ended. Without it, it has only begun.", ge=0, le=255
    )


class EarlierEvent(OwnCommand):
    summary: Text | None = None
    decision: Text | None = None
    next_action: Text | None = None


class CheckpointArguments(Leading, Planning, OwnCommand):
    events: Annotated[list[EarlierEvent], Cli(hidden=True)] = Field(
        [], max_length=100, description="What happened before, in order. All is recorded, or nothing."
    )
    blockers: list[Text] = option(
        [], "--blocker TEXT", "Add something that is in the way. Can be repeated.", max_length=100
    )
    unblock: bool = flag("Remove the earlier blockers.")
    not_after: list[Line] = option([], "WORK", "It no longer waits for this. Can be repeated.")


def run(ctx: Context, args: CheckpointArguments) -> Write[WorkChanged]:
    """Only the lead can, or anyone for a task that has none. What is not given stays as it was; decisions,
    blockers and what it comes after add up.
    """
    given = recording.described(ctx, args) | {"action": _action(args)}
    earlier = [
        each.model_dump(exclude=set(OwnCommand.model_fields)) | {"action": _action(each)}
        for each in args.events
    ]
    if not args.model_fields_set - {"work_id", "identity", "generation", "request_id"}:
        raise invalid(None, "a checkpoint needs something to record, such as -m, --next or --decision")

    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        recording.require_lead(work, me if work.lead else None, args)
        own = given | recording.planned(changes, work, args, args.not_after)
        blockers = list(dict.fromkeys([*([] if args.unblock else work.texts("blockers")), *args.blockers]))
        return [*earlier, own | {"blockers": blockers if args.unblock or args.blockers else None}]

    return recording.change(ctx, args, "checkpoint", fields)


def _action(args: OwnCommand) -> ReportedAction | None:
    if args.exit_status is not None and not args.ran:
        raise invalid("exit_status", "--exit-status goes with --ran")
    return ReportedAction(command=args.ran, exit_status=args.exit_status) if args.ran else None


TOOL = Tool(
    f"{PROGRESS_FIELDS} blockers unblock scope branch ran exit_status events",
    "Record a decision, a blocker or the next action of work that you lead, for whoever comes next.",
    lambda d: narration.of_work(d["work"]),
)
