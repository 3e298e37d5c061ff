"""Leave a message for someone."""

import difflib

from git_agentscm.changes import change
from git_agentscm.changes.inbox import letters
from git_agentscm.commands import activity
from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Context, Effects, Write
from git_agentscm.core.declarations import Tool, argument
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line
from git_agentscm.store.model import Line, Model, Text
from git_agentscm.store.unions import WORK


class InboxSendArguments(Acting):
    to: Line = argument(
        ..., "NAME", "As `report` shows it. A branch or an id of a change stands for its lead."
    )
    text: Text = argument(..., "TEXT", "At most 2,000 bytes.")


class InboxSent(Model):
    identity: str
    to: str


def run(ctx: Context, args: InboxSendArguments) -> Write[InboxSent]:
    """It reaches another clone with `sync`, and whoever can read the remote can then read it."""
    me, name = ctx.me, actor.checked(args.to, "to")
    facts = InboxSent(identity=me, to=me if name == me else _reader(ctx, name))

    def apply() -> None:
        letters.post(
            ctx.repo, facts.identity, [{"kind": "message", "to": [facts.to], "text": args.text}], shared=True
        )

    return Write.of(facts, Effects(writes=[WORK]), apply)


def _reader(ctx: Context, name: str) -> str:
    """A stranger gets it all the same, since their records may not have been synced yet."""
    changes = change.read(ctx)
    known = activity.names(ctx) | {letter.by for letter in letters.read(ctx.repo).values()}
    known |= {work.lead for work in changes.all_work()}
    if name in known:
        return name
    if changes.takes_as_id(name) or changes.on_branch(name):
        return changes.find(name).lead or name
    alike = sorted(each for each in known if each.startswith(f"{name}-"))
    alike = alike or difflib.get_close_matches(name, known)
    guess = f" Did you mean {alike[0]}?" if alike else ""
    ctx.notice("name_unknown", f"This clone has no record of anyone called {name}.{guess}")
    return name


def show(out: Terminal, result: InboxSent) -> Hints:
    out.line(out.did("Left", "Would leave"), f" a message for {result.to}.")
    return [(command_line("sync"), "if they work in another clone")]


TOOL = Tool(
    "to text identity",
    "Leave a message for another agent, or for a person.",
    lambda d: "The message was left.",
)
