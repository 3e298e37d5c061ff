"""Show a review, its approvals and its comments."""

from git_agentscm.changes.review import views
from git_agentscm.changes.review.views import Comment
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import Reviewing
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route
from git_agentscm.core.paging import Page, Paging
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line


class ReviewShowArguments(Paging, Reviewing):
    """The page is of its comments."""


class ReviewDetail(_reviews.JudgedContent, Page):
    """The page is of `comments`, the oldest first."""

    comments: list[Comment]


def run(ctx: Context, args: ReviewShowArguments) -> ReviewDetail:
    """Its drafts and their files, its approvals and whether each counts, and a page of its comments. What
    this shows is what your next `approve`, `reject` or `merge` is about.
    """
    tx, review, shown = _reviews.read(ctx, args, patches=False)
    comments, page = paging.cut(views.comments(review), args.limit, args.cursor)
    tx.expect.remember()
    return ReviewDetail(**dict(page), **dict(shown), comments=comments)


def show(out: Terminal, detail: ReviewDetail) -> Hints:
    review = detail.review
    _reviews.heading(out, review, detail.verdict)
    for each in detail.drafts:
        out.gap()
        source = f", from {each.draft.branch}" if each.draft.branch else ""
        out.line("  ", ("bold", each.draft.draft_id), f"{source}: {each.draft.title}")
        _drafts.operations(out, each.operations, 200)
    for comment in detail.comments:
        out.gap()
        line = f":{comment.line}" if comment.line else ""
        place = f" on {comment.path}{line}" if comment.path else ""
        remark = f" {comment.kind}{place}, {comment.time}" + (
            ", on earlier content" if comment.outdated else ""
        )
        out.line("  ", ("bold", comment.by), ("dim", remark))
        for row in comment.body.split("\n"):
            out.line("    ", row)
    read = [(command_line("review", "diff", review.review_id), "to read the change")]
    return [*lists.next_page(detail.next_cursor), *read, *_reviews.next_steps(review, detail.verdict)]


ROUTES = [Route(LOCAL + "reviews/{review_id}", "limit cursor")]
