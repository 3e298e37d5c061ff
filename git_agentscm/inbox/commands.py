from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Change, Cli, Context, Findings, Plan
from git_agentscm.inbox import letters
from git_agentscm.inbox.messages import InboxMessage, Mailbox
from git_agentscm.store.model import Line, Model, Text
from git_agentscm.store.unions import WORK

_MOST = 200


class InboxListArguments(Acting):
    all: bool = Field(False, description="Also those that you have seen, if they still hold.")
    peek: bool = Field(False, description="Leave them unseen.")


class InboxSendArguments(Acting):
    to: Annotated[Line, Cli(positional=True, metavar="NAME")] = Field(description="As `report` shows it.")
    text: Annotated[Text, Cli(positional=True, metavar="TEXT")] = Field(description="At most 2,000 bytes.")


class Inbox(Findings):
    """Oldest first. `omitted` counts those beyond 200. Unless `complete`, there may be further conflicts."""

    type: Literal["inbox_list"] = "inbox_list"
    identity: str
    messages: list[InboxMessage]
    omitted: int
    complete: bool

    @property
    def failing(self) -> bool:
        """If there is a message."""
        return bool(self.messages)


class Sending(Model):
    identity: str
    to: str


class InboxSent(Sending):
    type: Literal["inbox_send"] = "inbox_send"


class InboxSendPlan(Sending, Plan):
    type: Literal["inbox_send_plan"] = "inbox_send_plan"


def list_(ctx: Context, args: InboxListArguments) -> Inbox:
    """Rejections of your reviews and comments on them, a refused landing, a new conflict of this worktree's
    work, a lease of yours that someone waits for, and what others have sent. Each is shown once, here or by
    an agent's hook. Those of other clones come with `sync`.
    """
    me = actor.identify(ctx.repo, args.identity).name
    box = Mailbox(ctx.repo, me)
    found = box.all if args.all else box.unseen
    shown = found[-_MOST:] if args.all else found[:_MOST]
    if not args.peek:
        box.mark(shown)
    return Inbox(identity=me, messages=shown, omitted=len(found) - len(shown), complete=box.complete)


def send(ctx: Context, args: InboxSendArguments) -> Change[InboxSendPlan, InboxSent]:
    """It reaches another clone with `sync`, and whoever can read the remote can then read it."""
    facts = Sending(identity=actor.identify(ctx.repo, args.identity).name, to=actor.checked(args.to, "to"))

    def apply() -> InboxSent:
        letters.post(
            ctx.repo, facts.identity, [{"kind": "message", "to": [facts.to], "text": args.text}], shared=True
        )
        return InboxSent(**dict(facts))

    return Change(lambda: InboxSendPlan(**dict(facts), writes=[WORK]), apply)
