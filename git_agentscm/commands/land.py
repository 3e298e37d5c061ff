"""Merge branches in order, each checked on the exact result."""

from git_agentscm.commands import _landing
from git_agentscm.commands._landing import LandArguments, Queued
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import CommandLine


def run(ctx: Context, args: LandArguments) -> Write[Queued]:
    """A merge queue with no server. It builds each branch's exact result on those before it, checks the
    reviews, and runs the gates that the target's policy asks for, reusing evidence. A branch that conflicts
    or fails is set aside with its reason, and the rest go on. The target moves once, at the end; if it has
    moved meanwhile, all is built and checked again.

    Landing finishes the branch's work and releases its leases. `undo` takes back a landing that was not
    pushed.

    A check that the target fails by itself is no branch's fault: the queue finds the commit, and lands only
    what makes it pass. `--revert` lands the inverse of a landing, with your approval, and reopens its work.
    """
    return Write(lambda: _landing.landed(ctx, args), lambda: _landing.landed(ctx, args)[0])


COMMAND_LINE = CommandLine(watchable=True)
