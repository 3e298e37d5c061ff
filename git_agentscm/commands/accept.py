"""Approve what you were shown, and land it."""

from git_agentscm.changes.landing import queue_entries
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.run import LandingArguments
from git_agentscm.changes.review import decisions, preconditions
from git_agentscm.changes.review.records import Body
from git_agentscm.changes.transaction import Transaction
from git_agentscm.changes.verdict import Verdicts
from git_agentscm.commands import _landing
from git_agentscm.commands._landing import LandArguments, Queued
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import AsShown, DecisionArguments
from git_agentscm.core.command import Context, Planned, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import Error, command_line


class AcceptArguments(AsShown, LandingArguments):
    body: Body | None = option(None, "-m --body TEXT", "Why.")


def run(ctx: Context, args: AcceptArguments) -> Write[Queued]:
    """Approves what `review show` or `review diff` last showed you, and lands exactly that, through the
    target's gates. If the landing is refused, your approval stands and the author is told.
    """
    tx = Transaction(ctx)
    review = tx.review(args.review_id)
    if review.phase == "merged":
        verdict = Verdicts(ctx, tx.changes).of_review(review)
        causes = [each.text for each in verdict.blockers]
        raise Error("invalid_request", f"{review.id} is merged", causes=causes, suggest=verdict.next)
    shown = args.model_dump(include={"body", "expected_review_version", "expected_hash"})
    decision = DecisionArguments.model_validate(shown | {"review_id": review.id})
    approving = _reviews.decide(ctx, decision, "approved", lands=True)
    shared = args.model_dump(include=set(LandingArguments.model_fields))
    given = LandArguments.model_validate(shared | {"branches": [review.id]})
    name = queue_entries.name_of(review)

    def plan() -> Planned[Queued]:
        approving.plan()

        def approve(queue: Queue) -> None:
            now = queue.log.reviews[review.id]
            if args.body or not decisions.has_approved(now, tx.me):
                decisions.record(queue.log, now, queue.policy.review, tx.me, "approved", None)

        return _landing.landed(ctx, given, approve, name)

    def apply() -> Queued:
        approved = approving.apply().review.content_hash

        def require_unchanged(queue: Queue) -> None:
            now = queue.log.reviews[review.id].content_hash
            preconditions.require_hash(review.id, approved, now, command_line("review", "diff", review.id))

        result, _ = _landing.landed(ctx, given, require_unchanged, name)
        if result.refused:
            error = _landing.refusal(review, result.refused[0])
            again = command_line("land", review.id, *(["--push"] if args.push else []))
            if result.refused[0].reason != "abandoned":
                error.causes.append(f"your approval stands, and `{again}` tries again")
            raise error
        return result

    return Write(plan, apply)


def show(out: Terminal, result: Queued) -> Hints:
    return _landing.show(out, result, "Would approve and land")
