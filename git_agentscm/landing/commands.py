from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from git_agentscm.core.command import Cli, Context, Findings, Planned, Write
from git_agentscm.git.error_details import CheckDetails, CheckRun, PathDetails
from git_agentscm.git.errors import Error, ErrorCode, command_line, invalid
from git_agentscm.git.text import without_credentials
from git_agentscm.landing import queue_entries, ready, run
from git_agentscm.landing.queue import Queue
from git_agentscm.landing.queue_entries import Named, QueueEntry
from git_agentscm.landing.results import Landed, Reason, Refused
from git_agentscm.landing.rules import Strategy
from git_agentscm.landing.run import Done, LandingArguments
from git_agentscm.landing.targets import LocalTarget
from git_agentscm.review import approvals, candidates, decisions, preconditions, review_log, views
from git_agentscm.review import authority as authorities
from git_agentscm.review.authority import NONE, Home
from git_agentscm.review.preconditions import Commit, Expectations, Hash, ReviewId, Version
from git_agentscm.review.state import Review
from git_agentscm.review.views import ReviewView
from git_agentscm.store.model import Model, Oid, Text, Word


class LandArguments(LandingArguments):
    branches: Annotated[list[Word], Cli(positional=True, metavar="BRANCH")] = Field(
        [], max_length=1000, description="In the order of landing. A review's id will also do."
    )
    into: Annotated[Word | None, Cli(metavar="BRANCH")] = Field(
        None, description="The target. Default: that of a review that is named, or the base of collisions."
    )
    approved: bool = Field(False, description="Also every review that has its approvals, the earliest first.")
    batch: bool = Field(False, description="Check the combined result once, and split it only if that fails.")
    override: Annotated[Text | None, Cli(metavar="REASON")] = Field(
        None, description="Land although a gate is not satisfied, and record why. Reviews still count."
    )


class MergeArguments(LandingArguments):
    review_id: ReviewId = None
    expected_review_version: Version = None
    expected_commit: Commit = None
    expected_hash: Hash = None


class ReleasedLease(Model):
    holder: str
    paths: list[str]


class Moved(Model):
    """`remote` is null for a landing in this clone alone. `rebuilds` counts the races that it lost."""

    target: str
    remote: str | None
    strategy: Strategy
    old_tip: Oid | None
    new_tip: Oid | None
    finished_work: list[str]
    released_leases: list[ReleasedLease]
    rebuilds: int


class Queued(Moved, Findings):
    """`held_back` are approved, and were refused earlier in the same watch."""

    landed: list[Landed]
    refused: list[Refused]
    already_landed: list[str]
    held_back: list[str]

    @property
    def failing(self) -> bool:
        """If a branch is refused."""
        return bool(self.refused)


class LandResult(Queued):
    type: Literal["land"] = "land"


class MergeResult(Moved):
    type: Literal["review_merge"] = "review_merge"
    review: ReviewView
    commit_id: Oid
    applied_operation_count: int
    checks: list[CheckRun]


def land(ctx: Context, args: LandArguments) -> Write[LandResult]:
    """A merge queue with no server. It builds each branch's exact result on those before it, checks the
    reviews, and runs the gates that the target's policy asks for, reusing evidence. A branch that conflicts
    or fails is set aside with its reason, and the rest go on. The target moves once, at the end; if it has
    moved meanwhile, all is built and checked again.

    Landing finishes the branch's work and releases its leases. `undo` takes back a landing that was not
    pushed.
    """
    return Write(lambda: landed(ctx, args, LandResult), lambda: landed(ctx, args, LandResult)[0])


QueuedT = TypeVar("QueuedT", bound=Queued)


def landed(
    ctx: Context,
    args: LandArguments,
    model: type[QueuedT],
    first: Callable[[Queue], None] = lambda _: None,
    name: str | None = None,
) -> Planned[QueuedT]:
    """`first` sees each attempt's queue while it is empty. `name` is what to call a single review."""
    repo, approved = ctx.repo, args.approved or ctx.watched is not None
    _refuse_contradictions(args, watching=ctx.watched is not None)
    logs = review_log.read_all(ctx) if any(name.startswith("rev_") for name in args.branches) else []
    named = [
        each._replace(name=name or each.name) for each in queue_entries.name_all(repo, logs, args.branches)
    ]
    wanted = (each.review_id for each in named if each.review_id)
    targets = {(b.home, b.reviews[key].first.authority) for key in wanted for b in logs if key in b.reviews}
    if (
        args.into
        or approved
        or not targets
        or (authorities.MEMORY in dict(targets).values() and _has_branch(named))
    ):
        targets.add((Home(), authorities.of_branch(repo, args.into)))
    if len(targets) > 1:
        names = " and ".join(sorted(authorities.title(ref) for _, ref in targets))
        raise invalid("branches", f"one queue has one target, and these are meant for {names}")

    held_back: list[QueueEntry] = []

    def fill(queue: Queue, _: LocalTarget) -> None:
        first(queue)
        entries = queue_entries.find_all(queue.log, queue.authority, named)
        if approved:
            more = ready.entries(queue, [entry.review for entry in entries])
            held_back[:] = [each for each in more if ready.is_held_back(queue, each, ctx.watched or ())]
            entries += [each for each in more if each not in held_back]
        queue.take(queue_entries.lower_first(entries), batch=args.batch)

    done = run.run(ctx, args, *min(targets), fill, args.override)
    if ctx.watched is not None:
        ctx.watched.update(ready.marks(done.queue))
    if args.override and ctx.planning:
        ctx.notice("gates_overridden", "A gate that does not pass would be recorded as overridden.")
    elif overridden := sorted({name for _, each in done.queue.landed for name in each.overridden}):
        ctx.notice("gates_overridden", f"Not satisfied, and recorded as overridden: {', '.join(overridden)}.")
    outcome = model(
        **dict(_moved(ctx, done)),
        landed=[each for _, each in done.queue.landed],
        refused=done.queue.refused,
        already_landed=done.queue.already,
        held_back=[each.name for each in held_back],
    )
    return outcome, done.effects


def _refuse_contradictions(args: LandArguments, *, watching: bool) -> None:
    if watching and args.branches:
        raise invalid("branches", "--watch lands whatever is approved, and takes no branch")
    if not args.branches and not args.approved and not watching:
        raise invalid(
            "branches", "name a branch, or take all that is approved", command_line("land", "--approved")
        )
    if args.override and (args.approved or args.batch or watching):
        raise invalid("override", "--override is for branches that you name, each checked on its own")


def _has_branch(named: list[Named]) -> bool:
    return any(not each.review_id for each in named)


def merge(ctx: Context, args: MergeArguments) -> Write[MergeResult]:
    """Lands exactly what `review show` or `review diff` last showed you, on exactly that head, through the
    same gates as `land`. If it lacks an approval and you are no author of it, this is your approval.

    A review that is behind gets `reconciliation_required`; `land` merges it all the same.
    """
    expect = Expectations(ctx, args.identity)
    found, chosen = review_log.find_review(review_log.read_all(ctx), args.review_id)

    def fill(queue: Queue, place: LocalTarget) -> None:
        log, review, rules = queue.log, queue.log.reviews[chosen.id], queue.policy.review
        _require_as_shown(queue, place, review, expect, args)
        lacking = len(approvals.counted(approvals.judge(log, review, rules))) < rules.to_merge
        if lacking and not approvals.is_author(log, review, expect.me, None):
            decisions.record(log, review, rules, expect.me, "approved", None)
            decisions.mention_namesake(ctx, review, args.identity)
        queue.take(queue_entries.find_all(log, queue.authority, [Named(review.id, review_id=review.id)]))
        if queue.refused:
            raise refusal(review, queue.refused[0])
        if queue.already:
            raise invalid("review_id", f"{queue.authority.name} already has all that {review.id} proposes")

    def merged() -> Planned[MergeResult]:
        done = run.run(ctx, args, found.home, chosen.first.authority, fill)
        queue, landed = done.queue, done.queue.landed[0][1]
        authority, review = queue.authority, queue.log.reviews[chosen.id]
        authority.rules, authority.head = queue.policy.review, landed.commit
        outcome = MergeResult(
            **dict(_moved(ctx, done)),
            review=views.review(queue.log, review),
            commit_id=landed.commit,
            applied_operation_count=len(authority.content.changes(authority.tree(queue.start), landed.tree)),
            checks=landed.checks,
        )
        return outcome, done.effects

    return Write(merged, lambda: merged()[0])


def _require_as_shown(
    queue: Queue, place: LocalTarget, review: Review, expect: Expectations, args: MergeArguments
) -> None:
    authority, look = queue.authority, command_line("review", "show", review.id)
    expect.version(review, args.expected_review_version)
    decisions.require_open(review)
    decisions.refuse_rivals(queue.log, review)
    expected = expect.commit(review.id, args.expected_commit, look)
    try:
        preconditions.require_commit(authority.ref, expected, authority.head, look)
    except Error as error:
        if place.remote and expected == (place.old or NONE) and not place.updates(str(authority.head or "")):
            error.causes.append(f"this clone's {authority.name} has commits that {place.remote} lacks")
        raise
    expect.content(review, args.expected_hash, approvals.content_hash(authority, review.revisions))
    for draft in review.drafts:
        if authority.has_passed(draft.latest.base):
            behind = candidates.make(authority, draft).required()
            if not authority.is_memory:
                land = command_line("land", review.id, *(["--push"] if place.remote else []))
                behind.causes.append(f"its author rebases it, or `{land}` merges it")
                if expect.me != draft.author:
                    behind.suggest = land
            raise behind


_CODES: dict[Reason, ErrorCode] = {
    "check_failed": "check_failed",
    "gate_unsatisfied": "check_failed",
    "review_required": "forbidden",
    "policy_invalid": "policy_invalid",
}


def refusal(review: Review, refused: Refused) -> Error:
    checks = CheckDetails(refused.findings, refused.checks) if refused.findings else None
    return Error(
        _CODES.get(refused.reason, "precondition_failed"),
        f"nothing was merged: {refused.message}",
        details=checks or (PathDetails(refused.paths) if refused.paths else None),
        suggest=refused.next_action or command_line("review", "show", review.id),
    )


def _moved(ctx: Context, done: Done) -> Moved:
    queue = done.queue
    moved = Moved(
        target=queue.authority.ref,
        remote=done.place.remote and without_credentials(done.place.remote),
        strategy=queue.strategy,
        old_tip=queue.start,
        new_tip=queue.tip,
        finished_work=done.works,
        released_leases=[ReleasedLease(holder=each.holder, paths=each.paths) for each in done.leases],
        rebuilds=done.rebuilds,
    )
    if queue.landed and not done.place.remote and done.place.old not in (None, queue.start):
        name = queue.authority.name
        ctx.notice(
            "base_moved", f"{name} was behind {queue.authority.remote}/{name}, so it landed on top of that."
        )
    return moved
