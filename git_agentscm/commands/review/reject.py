"""Send a review back to its author."""

from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import DecisionArguments, ReviewChanged
from git_agentscm.core.command import Context, Write


def run(ctx: Context, args: DecisionArguments) -> Write[ReviewChanged]:
    """Its drafts reopen, and their author can `review resubmit`. An author takes a review back with this."""
    return _reviews.decide(ctx, args, "rejected")
