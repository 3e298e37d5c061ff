"""Land exactly what you were shown."""

from git_agentscm.changes.landing import queue_entries, speculation
from git_agentscm.changes.landing import run as landing_run
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.queue_entries import Named
from git_agentscm.changes.landing.run import LandingArguments
from git_agentscm.changes.landing.targets import LocalTarget
from git_agentscm.changes.review import approvals, candidates, decisions, views
from git_agentscm.changes.review.authority import NONE
from git_agentscm.changes.review.preconditions import Commit
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.review.views import ReviewView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands import _landing
from git_agentscm.commands._landing import Moved
from git_agentscm.commands.review import _reviews
from git_agentscm.core import lists
from git_agentscm.core.command import Context, Planned, Write
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.error_details import CheckRun
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.store.model import Oid


class MergeArguments(_reviews.AsShown, LandingArguments):
    expected_commit: Commit = None


class MergeResult(Moved):
    review: ReviewView
    commit_id: Oid
    applied_operation_count: int
    checks: list[CheckRun]


def run(ctx: Context, args: MergeArguments) -> Write[MergeResult]:
    """Lands exactly what `review show` or `review diff` last showed you, on exactly that head, through the
    same gates as `land`. If it lacks an approval and you are no author of it, this is your approval.

    A review that is behind gets `reconciliation_required`; `land` merges it all the same.
    """
    tx = Transaction(ctx)
    chosen = tx.review(args.review_id)

    def fill(queue: Queue, place: LocalTarget) -> None:
        log, review, rules = queue.log, queue.log.reviews[chosen.id], queue.policy.review
        _require_as_shown(tx, place, review, args)
        shown = views.review(review)
        lacking = shown.approvals_counted < shown.approvals_required
        if lacking and not approvals.is_author(review, tx.me, None):
            decisions.record(log, review, rules, tx.me, "approved", None)
            decisions.mention_namesake(ctx, review)
        named = Named(review.id, review_id=review.id)
        speculation.take(queue, queue_entries.find_all(queue.changes, queue.authority, [named]))
        if queue.refused:
            raise _landing.refusal(review, queue.refused[0])
        if queue.already:
            raise invalid("review_id", f"{queue.authority.name} already has all that {review.id} proposes")

    def merged() -> Planned[MergeResult]:
        done = landing_run.run(ctx, args, chosen.authority.home, chosen.authority.ref, fill)
        queue, landed = done.queue, done.queue.landed[0][1]
        authority, review = queue.authority, queue.log.reviews[chosen.id]
        authority.rules, authority.head = queue.policy.review, landed.commit
        outcome = MergeResult(
            **dict(_landing.moved(ctx, done)),
            review=views.review(review),
            commit_id=landed.commit,
            applied_operation_count=len(authority.content.changes(authority.tree(queue.start), landed.tree)),
            checks=landed.checks,
        )
        return outcome, done.effects

    return Write(merged, lambda: merged()[0])


def _require_as_shown(tx: Transaction, place: LocalTarget, review: Review, args: MergeArguments) -> None:
    authority, look = review.authority, command_line("review", "show", review.id)
    _reviews.require_decidable(tx, review, args.expected_review_version)
    try:
        tx.expect.head(authority, args.expected_commit, look, review)
    except Error as error:
        expected = args.expected_commit or tx.expect.seen(review.id, "commit")
        if place.remote and expected == (place.old or NONE) and not place.updates(str(authority.head or "")):
            error.causes.append(f"this clone's {authority.name} has commits that {place.remote} lacks")
        raise
    tx.expect.content(review, args.expected_hash)
    for draft in review.drafts:
        if draft.is_behind:
            behind = candidates.make(draft).required()
            if not authority.is_memory:
                land = command_line("land", review.id, *(["--push"] if place.remote else []))
                behind.causes.append(f"its author rebases it, or `{land}` merges it")
                if tx.me not in draft.authors:
                    behind.suggest = land
            raise behind


def show(out: Terminal, result: MergeResult) -> Hints:
    verb = out.did("Merged", "Would merge")
    review, changes = result.review, count(result.applied_operation_count, "change")
    where = f" into {_landing.place(result)} as {result.commit_id[:10]}, with {changes}: {review.title}"
    out.line(("green", verb), " ", ("bold", review.review_id), where)
    counting = [each for each in review.approvals if each.state not in approvals.WHY_NOT]
    out.labelled("approved by", list(map(_landing.approval, counting)))
    lists.check_runs(out, result.checks, "would run")
    return _landing.aftermath(out, result)
