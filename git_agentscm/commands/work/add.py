"""File a task, for whoever claims it."""

from typing import Any

from git_agentscm.changes.change import Changes
from git_agentscm.changes.work.state import Work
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
    given = recording.described(ctx, args) | {"title": args.title, "owner": recording.owner(ctx.repo)}

    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        return [given | recording.planned(changes, work, args) | {"vacant": True, "branch": args.branch}]

    return recording.change(ctx, args, "start", fields)


TOOL = Tool(
    "title intent scope after priority source_issue request_id identity",
    "File a task for later, or for another agent. It can start once all work in `after` has landed.",
    lambda d: narration.of_work(d["work"]),
)
