"""Pass work on, take it over, or give it back."""

from typing import Any

from git_agentscm.changes.change import Changes
from git_agentscm.changes.work.state import Work
from git_agentscm.commands._work import recording
from git_agentscm.commands._work.recording import PROGRESS_FIELDS, Leading, WorkChanged
from git_agentscm.core import actor, narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool, flag, option
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Line


class HandoverArguments(Leading):
    to: Line | None = option(None, "NAME", "As its lead, pass it to NAME.")
    take: bool = flag("Take it over from whoever leads it. Say why with -m.")
    give_back: bool = flag("Leave it as a task, with its branch. Its review and its leases end.")


def run(ctx: Context, args: HandoverArguments) -> Write[WorkChanged]:
    """Its draft, its review and its leases go with it, and the new lead gets a message.

    Either way the generation rises, and the old lead is fenced: its commands get `not_lead`, and what it
    wrote about the work or its draft meanwhile in another clone is kept but has no effect.
    """
    if [bool(args.to), args.take, args.give_back].count(True) != 1:
        raise invalid("to", "give one of --to NAME, --take and --give-back")
    if args.take and not args.summary:
        raise invalid("summary", "--take needs a reason, with -m, which the old lead will be shown")

    to = "" if args.give_back else actor.checked(args.to or ctx.me, "to")

    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        if work.open and not work.lead:  # Only a claim is sure to be the one that wins.
            raise work.not_lead(me)
        under_review = work.phase == "done" and bool(recording.live_drafts(changes, work.id))
        recording.require_lead(work, None if args.take else me, args, under_review=under_review)
        return [work.passing_to(to, takeover=args.take)]

    return recording.with_review_and_leases(ctx, args, recording.change(ctx, args, "handover", fields), to)


TOOL = Tool(
    f"{PROGRESS_FIELDS} to take give_back",
    "Pass your work on with `to`, make it a task again with `give_back`, or displace its lead with `take`.",
    lambda d: narration.of_work(d["work"]),
    displaces=True,
)
