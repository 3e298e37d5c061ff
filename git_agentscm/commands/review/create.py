"""Submit drafts for review."""

import os

from git_agentscm.changes.review import review_log, transaction
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ReviewChanged, ReviewCreateArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool


def run(ctx: Context, args: ReviewCreateArguments) -> Write[ReviewChanged]:
    """Submits your open drafts of one authority, all or none. A draft that is behind gets
    `reconciliation_required`; once `draft reconcile` has shown it clean, it is rebased on the way.
    """
    expect, key = Expectations(ctx, args.identity), f"rev_{os.urandom(6).hex()}"
    found, wanted = _reviews.wanted(review_log.read_all(ctx), args.drafts, expect.me)

    def decide(log: ReviewLog) -> Decided[ReviewChanged]:
        return _reviews.submit(ctx, log, expect, key, wanted, args)

    return transaction.change(ctx, found, expect, "review create", decide)


show = _reviews.review_change


TOOL = Tool(
    "review_create",
    "drafts! title description expected_commit! identity",
    "Submit your drafts for someone else to review. One that is behind also needs the candidate_id from "
    "the error reconciliation_required.",
    lambda d: f"The review {narration.record_id(d['review']['review_id'])} is {d['review']['status']}.",
)
