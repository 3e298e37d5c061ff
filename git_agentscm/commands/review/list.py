"""List reviews."""

from typing import Literal

from git_agentscm.changes import change
from git_agentscm.changes.review import views
from git_agentscm.changes.review.authority import title
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.review.views import ReviewStatus, ReviewView
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands import _listings
from git_agentscm.commands._listings import Listing
from git_agentscm.commands.review import _reviews
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, option
from git_agentscm.core.paging import Page
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line


class ReviewListArguments(Listing):
    status: ReviewStatus | None = option(
        None, "STATUS", "Only those that are open, approved, rejected, merged or withdrawn."
    )


class ListedReview(ReviewView):
    verdict: Verdict


class ReviewPage(Page):
    """The newest first."""

    type: Literal["review_list"] = "review_list"
    items: list[ListedReview]


def run(ctx: Context, args: ReviewListArguments) -> ReviewPage:
    """Reviews that are open or approved, the newest first. Other clones' come with `sync`."""
    return page_of(Verdicts(ctx, change.read(ctx)), args)


def page_of(verdicts: Verdicts, args: ReviewListArguments) -> ReviewPage:
    changes, me = verdicts.changes, verdicts.me
    whole, logs = args.all or args.status or args.cursor, changes.logs
    every = (each for log in logs for each in (log.reviews.values() if whole else log.current_reviews()))

    def listed(review: Review) -> ListedReview:
        found = verdicts.of_review(review)
        return ListedReview(**dict(_reviews.settled(views.review(review), found)), verdict=found)

    def wanted(review: Review) -> bool:
        if args.mine and me not in ((own := changes.of_review(review)).lead, *own.authors):
            return False
        if args.status:
            return args.status == (listed(review).status if review.phase == "open" else review.phase)
        return args.all or (review.phase == "open" and verdicts.of_review(review).state != "landed")

    ordered = _listings.newest_first(every)
    waiting = [each for each in ordered.values() if each.phase == "open"][: args.limit]
    verdicts.foresee(list(map(changes.of_review, waiting)))
    found, page = paging.cut(ordered, args.limit, args.cursor, wanted)
    return ReviewPage(**dict(page), items=list(map(listed, found)))


def show(out: Terminal, page: ReviewPage) -> Hints:
    if not page.items:
        out.line("No reviews found.")
        return [(command_line("sync"), "for those of other clones"), *lists.next_page(page.next_cursor)]
    out.table(
        [
            (
                ("dim", r.review_id),
                _reviews.status(r),
                lists.state(r.verdict.state.replace("_", " ")),
                ("yellow", "behind" if _reviews.behind_note(r) else ""),
                f"{r.approvals_counted}/{r.approvals_required}",
                r.author,
                title(r.authority),
                ("bold", r.title),
            )
            for r in page.items
        ]
    )
    return lists.next_page(page.next_cursor)


ROUTES = [Route(f"{LOCAL}reviews", "status all limit cursor")]
