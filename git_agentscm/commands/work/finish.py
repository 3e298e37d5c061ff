"""End work."""

from typing import Any

from git_agentscm.changes import backlog
from git_agentscm.changes.change import Changes
from git_agentscm.changes.work import completions
from git_agentscm.changes.work.state import Work
from git_agentscm.commands._work import readings, recording
from git_agentscm.commands._work.recording import PROGRESS_FIELDS, Leading, WorkChanged
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool, flag
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line


class FinishArguments(Leading):
    abandon: bool = flag("It ends without being done. Its review is withdrawn.")


def run(ctx: Context, args: FinishArguments) -> Write[WorkChanged]:
    """Only the lead can, except that anyone can abandon the work of an agent that is gone, with a reason,
    and a task that has no lead. Abandoning withdraws its review and releases its leases.

    Finished work can still be shown, searched, and have its usage reported.
    """

    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        end: dict[str, Any] = {"outcome": "abandoned" if args.abandon else "done"}
        if work.claim.claim_id and not work.text("branch") and not args.abandon:
            # Without a branch it would count as landed, and free the tasks that need its commits.
            end["branch"] = refs.current_branch(ctx.repo)
        if args.abandon and work.open and not work.lead:
            recording.require_lead(work, None, args)
            return [end]
        takes_over = args.abandon and args.summary and (work.rivals or me != work.lead)
        if args.abandon and work.open and me != work.lead and not takes_over:
            error = work.not_lead(me)
            error.suggest = command_line("work", "finish", work.id, "--abandon", "-m", "REASON")
            raise error
        under_review = args.abandon and not work.open and bool(recording.live_drafts(changes, work.id))
        recording.require_lead(work, None if takes_over else me, args, under_review=under_review)
        if not takes_over:
            return [end]
        takeover = work.passing_to(me, takeover=True) | {"summary": args.summary}
        return [takeover, end | {"generation": takeover["generation"]}]

    me = ctx.me
    finishing = recording.change(ctx, args, "finish", fields)
    if args.abandon:
        finishing = recording.with_review_and_leases(ctx, args, finishing, None)

    def apply() -> WorkChanged:
        done = finishing.apply()
        completions.report(ctx.repo, me, done.work.id)
        backlog.mention_freed(ctx, readings.load(ctx, ended_too=False), [done.work.id])
        return done

    return Write(finishing.plan, apply)


TOOL = Tool(
    f"{PROGRESS_FIELDS} abandon",
    "Finish work that you lead, as done or abandoned. Abandoning withdraws its review and frees its leases.",
    lambda d: narration.of_work(d["work"]),
)
