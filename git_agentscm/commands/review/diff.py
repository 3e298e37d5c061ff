"""Show the change that a review proposes."""

from typing import Literal

from git_agentscm.changes.review.views import ReviewContent
from git_agentscm.changes.verdict import Verdict
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import Reviewing
from git_agentscm.core import lists
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route
from git_agentscm.core.terminal import Terminal


class ReviewDiff(ReviewContent):
    type: Literal["review_diff"] = "review_diff"
    verdict: Verdict


def run(ctx: Context, args: Reviewing) -> ReviewDiff:
    """The whole change of each draft. What this shows is what your next `approve`, `reject` or `merge` is
    about.
    """
    expect, review, shown = _reviews.review_content(ctx, args, patches=True)
    expect.remember()
    return ReviewDiff(**dict(shown), verdict=_reviews.verdict_of(ctx, review.id, args.identity))


def show(out: Terminal, result: ReviewDiff) -> lists.Hints:
    _reviews.heading(out, result.review, result.verdict)
    for each in result.drafts:
        out.gap()
        if result.drafts[1:]:
            out.line(("bold", each.draft.draft_id), f": {each.draft.title}")
        lists.diff(out, each.patch or "")
    return _reviews.next_steps(result.review, result.verdict)


ROUTES = [Route(LOCAL + "reviews/{review_id}/diff")]
