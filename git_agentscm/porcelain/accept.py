"""`accept`: an approval, and then a landing."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Cli, Context, Planned, Write
from git_agentscm.git.errors import command_line
from git_agentscm.landing import commands as landing
from git_agentscm.landing import queue_entries
from git_agentscm.landing.commands import LandArguments, Queued
from git_agentscm.landing.queue import Queue
from git_agentscm.landing.run import LandingArguments
from git_agentscm.review import approvals, decisions, preconditions, review_log
from git_agentscm.review.commands import reviews
from git_agentscm.review.preconditions import Hash, ReviewId, Version
from git_agentscm.review.records import Body


class AcceptArguments(LandingArguments):
    review_id: ReviewId = None
    body: Annotated[Body | None, Cli(("-m", "--body"), "TEXT")] = Field(None, description="Why.")
    expected_review_version: Version = None
    expected_hash: Hash = None


class Accepted(Queued):
    type: Literal["accept"] = "accept"


def accept(ctx: Context, args: AcceptArguments) -> Write[Accepted]:
    """Approves what `review show` or `review diff` last showed you, and lands exactly that, through the
    target's gates. If the landing is refused, your approval stands and the author is told.
    """
    me = actor.identify(ctx.repo, args.identity).name
    _, review = review_log.find_review(review_log.read_all(ctx), args.review_id)
    shown = args.model_dump(include={"identity", "body", "expected_review_version", "expected_hash"})
    approving = reviews.approve_once(
        ctx, reviews.DecisionArguments.model_validate(shown | {"review_id": review.id})
    )
    shared = args.model_dump(include=set(LandingArguments.model_fields))
    given = LandArguments.model_validate(shared | {"branches": [review.id]})
    name = queue_entries.name_of(review)

    def plan() -> Planned[Accepted]:
        approving.plan()

        def approve(queue: Queue) -> None:
            now = queue.log.reviews[review.id]
            if args.body or not decisions.has_approved(queue.log, now, me):
                decisions.record(queue.log, now, queue.policy.review, me, "approved", None)

        return landing.landed(ctx, given, Accepted, approve, name)

    def apply() -> Accepted:
        approved = approving.apply().review.content_hash

        def require_unchanged(queue: Queue) -> None:
            now = approvals.content_hash(queue.authority, queue.log.reviews[review.id].revisions)
            preconditions.require_hash(review.id, approved, now, command_line("review", "diff", review.id))

        result, _ = landing.landed(ctx, given, Accepted, require_unchanged, name)
        if result.refused:
            error = landing.refusal(review, result.refused[0])
            again = command_line("land", review.id, *(["--push"] if args.push else []))
            error.causes.append(f"your approval stands, and `{again}` tries again")
            raise error
        return result

    return Write(plan, apply)
