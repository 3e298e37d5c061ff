"""Merge branches in order, each checked on the exact result."""

from typing import Literal

from git_agentscm.commands import _landing
from git_agentscm.commands._landing import LandArguments, Queued
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import CommandLine


class LandResult(Queued):
    type: Literal["land"] = "land"


def run(ctx: Context, args: LandArguments) -> Write[LandResult]:
    """A merge queue with no server. It builds each branch's exact result on those before it, checks the
    reviews, and runs the gates that the target's policy asks for, reusing evidence. A branch that conflicts
    or fails is set aside with its reason, and the rest go on. The target moves once, at the end; if it has
    moved meanwhile, all is built and checked again.

    Landing finishes the branch's work and releases its leases. `undo` takes back a landing that was not
    pushed.
    """
    return Write(
        lambda: _landing.landed(ctx, args, LandResult), lambda: _landing.landed(ctx, args, LandResult)[0]
    )


show = _landing.land


COMMAND_LINE = CommandLine(watchable=True)
