"""The commands that show drafts and reviews."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Cli, Context
from git_agentscm.core.paging import Page, Paging
from git_agentscm.git import refs
from git_agentscm.review import review_log, sharing, views
from git_agentscm.review.authority import NONE
from git_agentscm.review.commands.drafts import DraftId
from git_agentscm.review.commands.reviews import Reviewing
from git_agentscm.review.preconditions import Expectations
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.review.sharing import SyncState
from git_agentscm.review.state import Draft, DraftStatus, Review
from git_agentscm.review.views import (
    Comment,
    DraftView,
    OperationView,
    ReviewContent,
    ReviewStatus,
    ReviewView,
)
from git_agentscm.store.model import Model, Oid


class Listing(Paging, Acting):
    all: bool = Field(False, description="Those that have ended too.")
    mine: bool = Field(False, description="Only your own.")


class DraftListArguments(Listing):
    status: Annotated[DraftStatus | None, Cli(metavar="STATUS")] = Field(
        None, description="Only those that are open, submitted, merged or discarded."
    )


class ReviewListArguments(Listing):
    status: Annotated[ReviewStatus | None, Cli(metavar="STATUS")] = Field(
        None, description="Only those that are open, approved, rejected, merged or withdrawn."
    )


class DraftShowArguments(Acting):
    draft_id: DraftId = None
    patch: Annotated[bool, Cli(("-p", "--patch"))] = Field(False, description="With the diff.")


class ReviewShowArguments(Paging, Reviewing):
    """The page is of its comments."""


class DraftPage(Page):
    """The newest first."""

    type: Literal["draft_list"] = "draft_list"
    items: list[DraftView]


class ReviewPage(Page):
    """The newest first."""

    type: Literal["review_list"] = "review_list"
    items: list[ReviewView]


class RevisionView(Model):
    revision_id: str
    kind: str
    time: str
    base_commit_id: Oid | None
    commit: Oid


class DraftDetail(Model):
    """`revisions` has the oldest first. `branch_moved` says that this clone's branch is not at the draft.

    `sync_state` compares it with the remotes as they were last seen: they lack it (`local`), have all of it
    (`synced`) or lack its latest (`ahead`), or another clone has written a rival revision (`rivals`).
    """

    type: Literal["draft_show"] = "draft_show"
    draft: DraftView
    operations: list[OperationView]
    revisions: list[RevisionView]
    branch_moved: bool
    sync_state: SyncState
    patch: str | None


class ReviewDetail(ReviewContent, Page):
    """The page is of `comments`, the oldest first."""

    type: Literal["review_show"] = "review_show"
    comments: list[Comment]


class ReviewDiff(ReviewContent):
    type: Literal["review_diff"] = "review_diff"


def _newest_first(pair: tuple[ReviewLog, Draft] | tuple[ReviewLog, Review]) -> tuple[str, int, str]:
    return pair[1].first.time, pair[1].first.position, pair[1].id


def list_drafts(ctx: Context, args: DraftListArguments) -> DraftPage:
    """Drafts that are open or submitted, the newest first. Other clones' come with `sync`."""
    me = actor.identify(ctx.repo, args.identity).name
    whole, logs = args.all or args.status or args.cursor, review_log.read_all(ctx)
    every = [(log, each) for log in logs for each in (log.drafts.values() if whole else log.current_drafts())]

    def wanted(pair: tuple[ReviewLog, Draft]) -> bool:
        draft = pair[1]
        return (draft.status == args.status if args.status else args.all or draft.live) and (
            not args.mine or draft.author == me
        )

    found, page = paging.cut(
        {p[1].id: p for p in sorted(every, key=_newest_first, reverse=True)}, args.limit, args.cursor, wanted
    )
    return DraftPage(**dict(page), items=[views.draft(*pair) for pair in found])


def list_reviews(ctx: Context, args: ReviewListArguments) -> ReviewPage:
    """Reviews that are open or approved, the newest first. Other clones' come with `sync`."""
    me = actor.identify(ctx.repo, args.identity).name
    whole, logs = args.all or args.status or args.cursor, review_log.read_all(ctx)
    every = [
        (log, each) for log in logs for each in (log.reviews.values() if whole else log.current_reviews())
    ]

    def wanted(pair: tuple[ReviewLog, Review]) -> bool:
        phase = pair[1].phase
        if args.mine and pair[1].author != me:
            return False
        if args.status:
            return args.status == (views.review(*pair).status if phase == "open" else phase)
        return args.all or phase == "open"

    found, page = paging.cut(
        {p[1].id: p for p in sorted(every, key=_newest_first, reverse=True)}, args.limit, args.cursor, wanted
    )
    return ReviewPage(**dict(page), items=[views.review(*pair) for pair in found])


def show_draft(ctx: Context, args: DraftShowArguments) -> DraftDetail:
    """Its status, its freshness, what it changes, and every revision that it has had."""
    expect = Expectations(ctx, args.identity)
    log, draft = review_log.find_draft(review_log.read_all(ctx), args.draft_id, expect.me)
    authority, latest = log.authority_of(draft), draft.latest
    tip = refs.get(ctx.repo, refs.HEADS + latest.branch) if latest.branch else None
    detail = DraftDetail(
        draft=views.shown_draft(log, draft, expect),
        operations=views.operations(authority, draft.revision),
        revisions=[
            RevisionView(revision_id=key, kind=e.kind, time=e.time, base_commit_id=e.base, commit=e.head)
            for key, e in draft.events.items()
            if e.kind != "discarded"
        ],
        sync_state=sharing.state_of(log, draft),
        branch_moved=tip not in (None, latest.head),
        patch=views.patch(authority, authority.tree(latest.base), latest.head) if args.patch else None,
    )
    expect.remember()
    return detail


def show_review(ctx: Context, args: ReviewShowArguments) -> ReviewDetail:
    """Its drafts and their files, its approvals and whether each counts, and a page of its comments. What
    this shows is what your next `approve`, `reject` or `merge` is about.
    """
    expect, review, shown = _shown(ctx, args, patches=False)
    comments, page = paging.cut(views.comments(review, shown.review), args.limit, args.cursor)
    expect.remember()
    return ReviewDetail(**dict(page), **dict(shown), comments=comments)


def diff_review(ctx: Context, args: Reviewing) -> ReviewDiff:
    """The whole change of each draft. What this shows is what your next `approve`, `reject` or `merge` is
    about.
    """
    expect, _, shown = _shown(ctx, args, patches=True)
    expect.remember()
    return ReviewDiff(**dict(shown))


def _shown(ctx: Context, args: Reviewing, *, patches: bool) -> tuple[Expectations, Review, ReviewContent]:
    expect = Expectations(ctx, args.identity)
    log, review = review_log.find_review(review_log.read_all(ctx), args.review_id)
    authority, shown = log.authority_of(review), views.content(log, review, patches=patches)
    for each in shown.drafts:
        expect.show(each.draft.draft_id, {"version": each.draft.version})
    view, head = shown.review, authority.head or NONE
    expect.show(authority.local_ref, {"commit": head})
    expect.show(review.id, {"version": view.version, "hash": view.content_hash, "commit": head})
    return expect, review, shown
