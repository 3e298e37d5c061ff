"""File a task, for whoever claims it."""

from git_agentscm.commands._work import recording
from git_agentscm.commands._work.recording import Planning, WorkChanged
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool, argument
from git_agentscm.store.model import Line


class AddArguments(Planning):
    title: Line = argument(..., "TITLE", "One line.")


def run(ctx: Context, args: AddArguments) -> Write[WorkChanged]:
    """A task is work without a lead. Until it has one, anyone can change it with `work checkpoint`, or drop
    it with `work finish --abandon`. Other clones get it with `sync`.
    """
    given = recording.described(ctx, args) | {"title": args.title, "vacant": True}
    return recording.change(
        ctx, args, "start", lambda changes, work, _: [given | recording.planned(changes, work, args)]
    )


TOOL = Tool(
    "title intent scope after priority source_issue request_id identity",
    "File a task for later, or for another agent. It can start once all work in `after` has landed.",
    lambda d: narration.of_work(d["work"]),
)
