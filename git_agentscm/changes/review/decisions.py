"""Recording an approval or a rejection, by someone who may."""

from typing import Literal

from git_agentscm.changes.review import approvals, review_log
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review
from git_agentscm.core.command import Context
from git_agentscm.git.errors import Error, command_line


def refuse_rivals(review: Review) -> None:
    if len(review.submissions) > 1:
        message = f"{review.id} was submitted in several clones at once, so its author must submit it again"
        raise Error("version_conflict", message, suggest=command_line("review", "resubmit", review.id))
    for draft in review.drafts:
        draft.refuse_rivals()


def refuse_author(review: Review, me: str, signer: str | None) -> None:
    if approvals.is_author(review, me, signer):
        causes = [f"its drafts or commits were written as {signer}"] if signer else []
        raise Error(
            "forbidden", f"{review.id} is your own work, so someone else must approve it", causes=causes
        )


def has_approved(review: Review, me: str) -> bool:
    given = approvals.judge(review, review.authority.rules)
    return any(each.event.by == me and each.state == "current" for each in given)


def mention_namesake(ctx: Context, review: Review) -> None:
    """Without a name, each worktree is someone else."""
    nameless = ctx.actor.source == "worktree"
    address = review_log.email(ctx.repo)
    if nameless and any(draft.latest.email == address for draft in review.drafts):
        message = f"You approve as this worktree, and {address} also wrote it. Say who you are with --as."
        ctx.notice("same_git_user", message)


def record(
    log: ReviewLog,
    review: Review,
    rules: ReviewRules,
    me: str,
    kind: Literal["approved", "rejected"],
    body: str | None,
    *,
    sign: bool = False,
) -> None:
    """Where the policy lists maintainers it is signed, unless an author is taking the review back."""
    restricted = bool(rules.maintainers) and not approvals.is_author(review, me, None)
    only = f"only the maintainers in the policy of {review.authority.name} can decide on {review.id}"
    try:
        log.note_review(
            review,
            me,
            sign=sign or restricted,
            kind=kind,
            body=body,
            submission=review.submission[0],
            revisions=review.revisions,
            content_hash=review.content_hash,
        )
    except Error as error:
        if not restricted or error.code != "precondition_failed":
            raise
        raise Error("forbidden", only, causes=[error.message, *error.causes], suggest=error.suggest) from None
    signer = approvals.signer(review, list(review.events)[-1], rules)
    if restricted and not signer:
        raise Error("forbidden", only, causes=["the key of user.signingKey is not among review.maintainers"])
    if kind == "approved":
        refuse_author(review, me, signer)
