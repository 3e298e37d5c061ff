"""Show what is new for you."""

from git_agentscm.changes.inbox.kinds import KINDS
from git_agentscm.changes.mailbox import InboxMessage, Mailbox
from git_agentscm.core import narration
from git_agentscm.core.command import Acting, Context, Findings
from git_agentscm.core.declarations import Tool, flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count

MOST = 200


class InboxListArguments(Acting):
    all: bool = flag("Also those that you have seen, if they still hold.")
    peek: bool = flag("Leave them unseen.")


class Inbox(Findings):
    """Oldest first. `omitted` counts those beyond 200. Unless `complete`, there may be further conflicts."""

    identity: str
    messages: list[InboxMessage]
    omitted: int
    complete: bool

    @property
    def failing(self) -> bool:
        """If there is a message."""
        return bool(self.messages)


def run(ctx: Context, args: InboxListArguments) -> Inbox:
    """Decisions and comments on your reviews, a landing or its refusal, a new conflict of this worktree's
    work, a lease of yours that someone waits for, and what others have sent. Each is shown once: here, by
    `work wait` or by an agent's hook. Those of other clones come with `sync`.
    """
    box = Mailbox(ctx.repo, ctx.me)
    found = box.all if args.all else box.unseen
    shown = found[-MOST:] if args.all else found[:MOST]
    if not args.peek:
        box.mark(shown)
    return Inbox(identity=ctx.me, messages=shown, omitted=len(found) - len(shown), complete=box.complete)


def show(out: Terminal, inbox: Inbox) -> Hints:
    number = count(len(inbox.messages), "message") if inbox.messages else "Nothing new"
    out.line(f"{number} for {inbox.identity}.", "" if inbox.complete else " Some conflicts are unknown.")
    show_messages(out, inbox.messages)
    return [(command_line("inbox", "list"), f"for {inbox.omitted} more")] if inbox.omitted else []


def show_messages(out: Terminal, messages: list[InboxMessage]) -> None:
    for each in messages:
        out.gap()
        by, when = f"  from {each.by}" if each.by else "", f"  {each.time}" if each.time else ""
        out.line(
            ("red" if KINDS[each.kind].is_setback else "cyan", f"{each.kind:<11}"),
            ("bold", each.subject or ""),
            by,
            ("dim", when),
        )
        out.some([f"| {row}" for row in each.text.split("\n")], "    ", 100)
        out.text("next", each.next_action)


TOOL = Tool(
    "all identity",
    "Read what is new for you: approvals, rejections, comments, landings, refusals, conflicts, waits for "
    "your leases, and messages.",
    lambda d: f"Messages: {narration.tally(each['kind'] for each in d['messages'])}.",
)
