"""Submit a rejected review again."""

from git_agentscm.changes import lookups
from git_agentscm.changes.review import review_log, transaction
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ResubmitArguments, ReviewChanged, SubmittedDraft
from git_agentscm.core.command import Context, Write
from git_agentscm.git.errors import invalid


def run(ctx: Context, args: ResubmitArguments) -> Write[ReviewChanged]:
    """For a review that was rejected or withdrawn, under the same rules as `review create`. Its comments
    stay, and its approvals do not.
    """
    expect, logs = Expectations(ctx, args.identity), review_log.read_all(ctx)
    found, chosen = lookups.find_review(logs, args.review_id)
    again = args.drafts or [SubmittedDraft(draft_id=draft.id) for draft in chosen.drafts if draft.live]
    wanted = _reviews.wanted([found], again, expect.me)[1] if again else []

    def decide(log: ReviewLog) -> Decided[ReviewChanged]:
        review = log.reviews[chosen.id]
        lookups.require_reviser(ctx, log, review.drafts[0], expect.me)
        expect.version(review, args.expected_review_version)
        if review.phase == "merged" or (review.phase == "open" and len(review.submissions) == 1):
            raise invalid(
                "review_id", f"{review.id} is {review.phase}; only a rejected review can be resubmitted"
            )
        if not wanted:
            raise invalid("drafts", f"{review.id} has no draft left; name some with --draft")
        return _reviews.submit(ctx, log, expect, review.id, wanted, args)

    return transaction.change(ctx, found, expect, "review resubmit", decide)


show = _reviews.review_change
