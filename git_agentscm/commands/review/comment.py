"""Comment on a review."""

from git_agentscm.changes import transaction
from git_agentscm.changes.review.records import Body
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ReviewChanged, Reviewing
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.git.errors import command_line, invalid, not_found
from git_agentscm.store.model import Pathname


class CommentArguments(Reviewing):
    body: Body = option(..., "-m --body TEXT", "The comment.")
    path: Pathname | None = option(None, "PATH", "The file that it is about.")
    line: int | None = option(None, "N", "The line in that file.", ge=1)


def run(ctx: Context, args: CommentArguments) -> Write[ReviewChanged]:
    """Anyone can, on any review. It does not change the review's version."""
    if args.line and not args.path:
        raise invalid("line", "a line needs a path")

    def decide(tx: Transaction) -> ReviewChanged:
        review = tx.review(args.review_id)
        authority, look = review.authority, command_line("review", "show", review.id)
        path = authority.content.path(args.path) if args.path else None
        sides = (authority.tree(side) for each in review.revisions for side in (each.head, each.base))
        if path and not any(authority.content.find(tree, path) for tree in sides):
            raise not_found(f"{review.id} has no file {path}", look)
        about = tx.expect.seen(review.id, "hash") or review.content_hash
        tx.log(authority).note_review(
            review, tx.me, kind="commented", body=args.body, path=path, line=args.line, content_hash=about
        )
        return _reviews.changed(review, "commented")

    return transaction.write(ctx, "review comment", decide)
