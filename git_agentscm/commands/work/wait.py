"""Wait for a review, a landing or a message."""

import math
import time
from typing import Literal

from git_agentscm.changes import change, verdict
from git_agentscm.changes.mailbox import InboxMessage, Mailbox
from git_agentscm.changes.news import News
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands.inbox import list as inbox_list
from git_agentscm.core.command import Acting, Context, Effects, Findings, Intent
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Word, seconds

Reason = Literal["message", "verdict", "ended", "timeout"]


class WorkWaitArguments(Acting):
    change: Word | None = argument(None, "CHANGE", "A branch, or any id. Default: this branch's change.")
    timeout: Word | None = option(
        None, "TIME", "Such as 40s or 2h. Default: no limit on the command line, and otherwise 40s."
    )


class Waited(Findings):
    """`change` is its id. Without a change there is no `verdict`, and only a message ends the wait."""

    reason: Reason
    change: str | None
    verdict: Verdict | None
    messages: list[InboxMessage]

    @property
    def failing(self) -> bool:
        """If the time is up."""
        return self.reason == "timeout"


class WorkWaitPlan(Effects):
    type: Literal["work_wait_plan"] = "work_wait_plan"


def run(ctx: Context, args: WorkWaitArguments) -> Intent[WorkWaitPlan, Waited]:
    """Returns when the change's state or blockers change, or when you get a message. It returns at once if
    a message is unread, or if the change has ended. Messages that it shows count as seen.

    Meanwhile it fetches the records and the target, less often while nothing happens. It sends nothing.
    """
    try:  # Some clients give up on a tool after a minute.
        limit = seconds(args.timeout or "40s") if args.timeout or not ctx.command_line else math.inf
    except ValueError as error:
        raise invalid("timeout", f"timeout {error}") from None
    news = News(ctx)

    def plan() -> WorkWaitPlan:
        news.wait(0)
        return WorkWaitPlan(writes=sorted(news.received))

    def apply() -> Waited:
        end = time.monotonic() + limit
        now = _look(ctx, args.change, None)
        while now.reason == "timeout" and news.wait(end - time.monotonic()):
            now = _look(ctx, now.change or args.change, now.verdict)
            if time.monotonic() >= end:
                break
        return now

    return Intent(plan, apply)


def _look(ctx: Context, name: str | None, before: Verdict | None) -> Waited:
    """The repository is opened anew, so that nothing is remembered, and no trial merge is kept."""
    with Repository(ctx.repo.cwd) as repo:
        repo.quarantine()
        reading = Context(repo, identity=ctx.me)
        changes = change.read(reading)
        found, verdicts = changes.find(name, ctx.me), Verdicts(reading, changes)
        now = verdicts.of(found) if found.id else None
        box = Mailbox(repo, ctx.me, conflicts=False)
        box.mark(messages := box.unseen[: inbox_list.MOST])
    reason: Reason = "timeout"
    if messages:
        reason = "message"
    elif now and before and (now.state, now.blockers) != (before.state, before.blockers):
        reason = "verdict"
    elif now and now.state in ("landed", "abandoned"):
        reason = "ended"
    return Waited(reason=reason, change=found.id, verdict=now, messages=messages)


_HEADINGS = {
    "message": "There is news for you.",
    "verdict": "The verdict has changed.",
    "ended": "The change has ended, so there is nothing to wait for.",
    "timeout": "The time is up, and nothing has changed.",
}


def show(out: Terminal, result: Waited) -> Hints:
    out.line(_HEADINGS[result.reason])
    if result.verdict:
        verdict.describe(out, result.verdict)
    inbox_list.show_messages(out, result.messages)
    again = [(command_line("work", "wait", *filter(None, [result.change])), "to wait longer")]
    if not result.verdict or result.verdict.state in ("in_review", "ready"):
        return again
    return verdict.hints(result.verdict)


def show_plan(out: Terminal, plan: WorkWaitPlan) -> None:
    out.line("Would fetch what is new, and wait.")


TOOL = Tool(
    "change timeout identity",
    "After proposing, wait until your change is approved, rejected, refused or landed, or a message comes. "
    "It fetches meanwhile. If `reason` is timeout, call it again.",
    lambda d: f"The wait has ended by: {d['reason']}. You have {count(len(d['messages']), 'message')}.",
    idempotent=True,
)
