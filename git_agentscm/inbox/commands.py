"""`inbox list`."""

from typing import Literal

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Context, Findings
from git_agentscm.inbox.messages import InboxMessage, Mailbox

_MOST = 200


class InboxListArguments(Acting):
    all: bool = Field(False, description="Also those that you have seen, if they still hold.")
    peek: bool = Field(False, description="Leave them unseen.")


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
