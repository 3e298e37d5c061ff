"""Show the change that a review proposes."""

from git_agentscm.changes.review.views import ReviewContent
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import Reviewing
from git_agentscm.core import lists
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route
from git_agentscm.core.terminal import Terminal


class ReviewDiff(ReviewContent):
    verdict: Verdict


def run(ctx: Context, args: Reviewing) -> ReviewDiff:
    """The whole change of each draft. What this shows is what your next `approve`, `reject` or `merge` is
    about.
    """
    tx, review, shown = _reviews.read(ctx, args, patches=True)
    tx.expect.remember()
    return ReviewDiff(**dict(shown), verdict=Verdicts(ctx, tx.changes).of_review(review))


def show(out: Terminal, result: ReviewDiff) -> lists.Hints:
    _reviews.heading(out, result.review, result.verdict)
    for each in result.drafts:
        out.gap()
        if result.drafts[1:]:
            out.line(("bold", each.draft.draft_id), f": {each.draft.title}")
        out.diff(each.patch or "")
    return _reviews.next_steps(result.review, result.verdict)


ROUTES = [Route(LOCAL + "reviews/{review_id}/diff")]
