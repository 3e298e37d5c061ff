"""Submit drafts for review."""

from git_agentscm.changes import transaction
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ReviewChanged, ReviewCreateArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool


def run(ctx: Context, args: ReviewCreateArguments) -> Write[ReviewChanged]:
    """Submits your open drafts of one authority, all or none. A draft that is behind gets
    `reconciliation_required`; once `draft reconcile` has shown it clean, it is rebased on the way.
    """

    def decide(tx: Transaction) -> ReviewChanged:
        return _reviews.changed(_reviews.submit(tx, args, None), "submitted")

    return transaction.write(ctx, "review create", decide)


TOOL = Tool(
    "drafts! title description expected_commit! identity",
    "Submit your drafts for someone else to review. One that is behind also needs the candidate_id from "
    "the error reconciliation_required.",
    lambda d: f"The review {narration.record_id(d['review']['review_id'])} is {d['review']['status']}.",
)
