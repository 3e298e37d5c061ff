"""Pass work on, or take it over."""

from typing import Any

from git_agentscm.changes.change import Changes
from git_agentscm.changes.work.state import Work
from git_agentscm.commands._work import display, recording
from git_agentscm.commands._work.recording import PROGRESS_FIELDS, Leading, WorkChanged
from git_agentscm.core import actor, narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool, flag, option
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Line


class HandoverArguments(Leading):
    to: Line | None = option(None, "NAME", "As its lead, pass it to NAME.")
    take: bool = flag("Take it over from whoever leads it. Say why with -m.")


def run(ctx: Context, args: HandoverArguments) -> Write[WorkChanged]:
    """Its draft, its review and its leases go with it, and the new lead gets a message.

    Either way the generation rises, and the old lead is fenced: its commands get `not_lead`, and what it
    wrote about the work or its draft meanwhile in another clone is kept but has no effect.
    """
    if bool(args.to) == args.take:
        raise invalid("to", "give either --to NAME or --take")
    if args.take and not args.summary:
        raise invalid("summary", "--take needs a reason, with -m, which the old lead will be shown")

    to = actor.checked(args.to or ctx.me, "to")

    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        under_review = work.phase == "done" and bool(recording.live_drafts(changes, work.id))
        recording.require_lead(work, None if args.take else me, args, under_review=under_review)
        return [work.passing_to(to, takeover=args.take)]

    return recording.with_review_and_leases(ctx, args, recording.change(ctx, args, "handover", fields), to)


show = display.show_change


TOOL = Tool(
    f"{PROGRESS_FIELDS} to take",
    "Pass your work to someone with `to`, or with `take` displace the lead of work that was left.",
    lambda d: narration.of_work(d["work"]),
    displaces=True,
)
