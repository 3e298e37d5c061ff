from typing import TYPE_CHECKING

from git_agentscm.git.errors import command_line, count
from git_agentscm.inbox.commands import Inbox
from git_agentscm.inbox.kinds import KINDS
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal

if TYPE_CHECKING:
    from git_agentscm.porcelain.send import InboxSent


def inbox_list(out: Terminal, inbox: Inbox) -> lists.Hints:
    number = count(len(inbox.messages), "message") if inbox.messages else "Nothing new"
    out.line(f"{number} for {inbox.identity}.", "" if inbox.complete else " Some conflicts are unknown.")
    for each in inbox.messages:
        out.gap()
        by, when = f"  from {each.by}" if each.by else "", f"  {each.time}" if each.time else ""
        out.line(
            ("red" if KINDS[each.kind].is_setback else "cyan", f"{each.kind:<11}"),
            ("bold", each.subject or ""),
            by,
            ("dim", when),
        )
        lists.some(out, [f"| {row}" for row in each.text.split("\n")], "    ", 100)
        lists.text(out, "next", each.next_action)
    return [(command_line("inbox", "list"), f"for {inbox.omitted} more")] if inbox.omitted else []


def inbox_send(out: Terminal, result: "InboxSent") -> lists.Hints:
    out.line(out.did("Left", "Would leave"), f" a message for {result.to}.")
    return [(command_line("sync"), "if they work in another clone")]
