"""Approve what you were shown."""

from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import DecisionArguments, ReviewChanged
from git_agentscm.core.command import Context, Write


def run(ctx: Context, args: DecisionArguments) -> Write[ReviewChanged]:
    """Approves the content that `review show` or `review diff` last showed you, and merges nothing. An edit
    voids the approval. Authors cannot approve their own work.

    Unless it is signed by a maintainer whom the policy lists, the name on it is self-declared.
    """
    return _reviews.decide(ctx, args, "approved")
