from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.changes.review import review_log, views
from git_agentscm.changes.review.authority import NONE
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.changes.review.views import ReviewContent, ReviewStatus, ReviewView
from git_agentscm.commands.review._reviews import Reviewing
from git_agentscm.core.command import Acting, Cli, Context
from git_agentscm.core.paging import Page, Paging


class Listing(Paging, Acting):
    all: bool = Field(False, description="Those that have ended too.")
    mine: bool = Field(False, description="Only your own.")


class ReviewListArguments(Listing):
    status: Annotated[ReviewStatus | None, Cli(metavar="STATUS")] = Field(
        None, description="Only those that are open, approved, rejected, merged or withdrawn."
    )


class ReviewPage(Page):
    """The newest first."""

    type: Literal["review_list"] = "review_list"
    items: list[ReviewView]


def newest_first(pair: tuple[ReviewLog, Draft] | tuple[ReviewLog, Review]) -> tuple[str, int, str]:
    return pair[1].first.time, pair[1].first.position, pair[1].id


def shown(ctx: Context, args: Reviewing, *, patches: bool) -> tuple[Expectations, Review, ReviewContent]:
    expect = Expectations(ctx, args.identity)
    log, review = review_log.find_review(review_log.read_all(ctx), args.review_id)
    authority, shown = log.authority_of(review), views.content(log, review, patches=patches)
    for each in shown.drafts:
        expect.show(each.draft.draft_id, {"version": each.draft.version})
    view, head = shown.review, authority.head or NONE
    expect.show(authority.local_ref, {"commit": head})
    expect.show(review.id, {"version": view.version, "hash": view.content_hash, "commit": head})
    return expect, review, shown
