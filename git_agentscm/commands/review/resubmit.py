"""Submit a rejected review again."""

from git_agentscm.changes import transaction
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ResubmitArguments, ReviewChanged, SubmittedDraft
from git_agentscm.core.command import Context, Write
from git_agentscm.git.errors import invalid


def run(ctx: Context, args: ResubmitArguments) -> Write[ReviewChanged]:
    """For a review that was rejected or withdrawn, under the same rules as `review create`. Its comments
    stay, and its approvals do not.
    """

    def decide(tx: Transaction) -> ReviewChanged:
        review = tx.review(args.review_id)
        tx.require_reviser(review.drafts[0])
        tx.expect.version(review, args.expected_review_version)
        if review.phase == "merged" or (review.phase == "open" and len(review.submissions) == 1):
            problem = f"{review.id} is {review.phase}; only a rejected review can be resubmitted"
            raise invalid("review_id", problem)
        wanted = args.drafts or [SubmittedDraft(draft_id=draft.id) for draft in review.drafts if draft.live]
        if not wanted:
            raise invalid("drafts", f"{review.id} has no draft left; name some with --draft")
        return _reviews.changed(_reviews.submit(tx, args.replacing(drafts=wanted), review), "submitted")

    return transaction.write(ctx, "review resubmit", decide)
