"""Comment on a review."""

from typing import Annotated

from pydantic import Field

from git_agentscm.changes import lookups
from git_agentscm.changes.review import approvals, review_log, transaction
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.records import Body
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ReviewChanged, Reviewing
from git_agentscm.core.command import Cli, Context, Write
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.store.model import Pathname


class CommentArguments(Reviewing):
    body: Annotated[Body, Cli(("-m", "--body"), "TEXT")] = Field(description="The comment.")
    path: Annotated[Pathname | None, Cli(metavar="PATH")] = Field(
        None, description="The file that it is about."
    )
    line: Annotated[int | None, Cli(metavar="N")] = Field(None, ge=1, description="The line in that file.")


def run(ctx: Context, args: CommentArguments) -> Write[ReviewChanged]:
    """Anyone can, on any review. It does not change the review's version."""
    expect = Expectations(ctx, args.identity)
    found, chosen = lookups.find_review(review_log.read_all(ctx), args.review_id)
    if args.line and not args.path:
        raise invalid("line", "a line needs a path")

    def decide(log: ReviewLog) -> Decided[ReviewChanged]:
        review = log.reviews[chosen.id]
        authority = log.authority_of(review)
        path = authority.content.path(args.path) if args.path else None
        sides = (authority.tree(side) for each in review.revisions for side in (each.head, each.base))
        if path and not any(authority.content.find(tree, path) for tree in sides):
            raise Error(
                "not_found",
                f"{review.id} has no file {path}",
                suggest=command_line("review", "show", review.id),
            )
        log.note_review(
            review.id,
            expect.me,
            kind="commented",
            body=args.body,
            path=path,
            line=args.line,
            content_hash=expect.seen(review.id, "hash")
            or approvals.content_hash(authority, review.revisions),
        )
        return Decided(_reviews.changed(log, review, "commented"))

    return transaction.change(ctx, found, expect, "review comment", decide)


show = _reviews.review_change
