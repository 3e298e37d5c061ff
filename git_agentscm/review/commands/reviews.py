"""The commands that write a review, except the one that merges it."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.core.command import Acting, Arguments, Cli, Committing, Context, Write
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.review import (
    approvals,
    candidates,
    decisions,
    draft_revisions,
    resolution,
    review_log,
    transaction,
    views,
)
from git_agentscm.review.authority import NONE
from git_agentscm.review.commands.drafts import Description, Title
from git_agentscm.review.preconditions import Commit, Expectations, Hash, ReviewId, Version
from git_agentscm.review.records import Body
from git_agentscm.review.resolution import Resolved
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.review.state import Draft, Review
from git_agentscm.review.transaction import Decided
from git_agentscm.review.views import Comment, ReviewContent
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Pathname, Word


class SubmittedDraft(Arguments):
    """A draft that is behind needs its candidate, and is rebased by the same transaction."""

    draft_id: Word
    expected_draft_version: Version = None
    candidate_id: Word | None = None
    resolved_state: Resolved = None


class _CreateOptions(Arguments):
    drafts: Annotated[list[str], Cli(positional=True, metavar="DRAFT")] = Field(
        [], description="Default: this branch's, or your only one."
    )


class _ResubmitOptions(Arguments):
    drafts: Annotated[list[str], Cli(("--draft",), "DRAFT")] = Field(
        [], description="Can be repeated. Default: the drafts that it had."
    )


def _submitted(given: dict[str, Any]) -> object:
    return [{"draft_id": each} for each in given["drafts"]]


class ReviewCreateArguments(Committing, Acting):
    drafts: Annotated[list[SubmittedDraft], Cli(parts=_CreateOptions, build=_submitted)] = Field(
        [], max_length=200
    )
    title: Title = Field(None, description="Default: that of the first draft.")
    description: Description = None
    expected_commit: Commit = None


class Reviewing(Acting):
    review_id: ReviewId = None


class ResubmitArguments(Committing, Reviewing):
    drafts: Annotated[list[SubmittedDraft], Cli(parts=_ResubmitOptions, build=_submitted)] = Field(
        [], max_length=200
    )
    title: Title = Field(None, description="A new title.")
    description: Description = None
    expected_review_version: Version = None
    expected_commit: Commit = None


class DecisionArguments(Reviewing):
    body: Annotated[Body | None, Cli(("-m", "--body"), "TEXT")] = Field(None, description="Why.")
    sign: bool = Field(
        False, description="Sign with git's SSH key. Where maintainers are listed, it always is."
    )
    expected_review_version: Version = None
    expected_hash: Hash = None


class CommentArguments(Reviewing):
    body: Annotated[Body, Cli(("-m", "--body"), "TEXT")] = Field(description="The comment.")
    path: Annotated[Pathname | None, Cli(metavar="PATH")] = Field(
        None, description="The file that it is about."
    )
    line: Annotated[int | None, Cli(metavar="N")] = Field(None, ge=1, description="The line in that file.")


class ReviewChanged(ReviewContent):
    """`comments` are the first 200."""

    type: Literal["review_change"] = "review_change"
    comments: list[Comment]
    event: Literal["submitted", "approved", "rejected", "commented"]


def _changed(log: ReviewLog, review: Review, event: str) -> ReviewChanged:
    content = views.content(log, review, patches=False)
    said = list(views.comments(review, content.review).values())[:200]
    return ReviewChanged.model_validate(dict(content) | {"comments": said, "event": event})


def create(ctx: Context, args: ReviewCreateArguments) -> Write[ReviewChanged]:
    """Submits your open drafts of one authority, all or none. A draft that is behind gets
    `reconciliation_required`; once `draft reconcile` has shown it clean, it is rebased on the way.
    """
    expect, key = Expectations(ctx, args.identity), f"rev_{os.urandom(6).hex()}"
    found, wanted = _wanted(review_log.read_all(ctx), args.drafts, expect.me)

    def decide(log: ReviewLog) -> Decided[ReviewChanged]:
        return _submit(ctx, log, expect, key, wanted, args)

    return transaction.change(ctx, found, expect, "review create", decide)


def resubmit(ctx: Context, args: ResubmitArguments) -> Write[ReviewChanged]:
    """For a review that was rejected or withdrawn, under the same rules as `review create`. Its comments
    stay, and its approvals do not.
    """
    expect, logs = Expectations(ctx, args.identity), review_log.read_all(ctx)
    found, chosen = review_log.find_review(logs, args.review_id)
    again = args.drafts or [SubmittedDraft(draft_id=draft.id) for draft in chosen.drafts if draft.live]
    wanted = _wanted([found], again, expect.me)[1] if again else []

    def decide(log: ReviewLog) -> Decided[ReviewChanged]:
        review = log.reviews[chosen.id]
        if review.author != expect.me:
            raise Error("forbidden", f"{review.id} belongs to {review.author}, and you are {expect.me}")
        expect.version(review, args.expected_review_version)
        if review.phase == "merged" or (review.phase == "open" and len(review.submissions) == 1):
            raise invalid(
                "review_id", f"{review.id} is {review.phase}; only a rejected review can be resubmitted"
            )
        if not wanted:
            raise invalid("drafts", f"{review.id} has no draft left; name some with --draft")
        return _submit(ctx, log, expect, review.id, wanted, args)

    return transaction.change(ctx, found, expect, "review resubmit", decide)


def _wanted(
    logs: Sequence[ReviewLog], given: list[SubmittedDraft], me: str
) -> tuple[ReviewLog, list[SubmittedDraft]]:
    """With each draft's whole id."""
    found = [review_log.find_draft(logs, e.draft_id, me) for e in given] or [
        review_log.find_draft(logs, None, me)
    ]
    if len({(log.home, draft.first.authority, draft.first.project) for log, draft in found}) > 1:
        raise invalid(
            "drafts", "the drafts of one review must be meant for the same branch, or all for the memory"
        )
    if len({draft.id for _, draft in found}) < len(found):
        raise invalid("drafts", "a draft is named twice")
    items = given or [SubmittedDraft(draft_id=found[0][1].id)]
    return found[0][0], [
        item.model_copy(update={"draft_id": d.id}) for item, (_, d) in zip(items, found, strict=True)
    ]


def _submit(
    ctx: Context,
    log: ReviewLog,
    expect: Expectations,
    key: str,
    wanted: list[SubmittedDraft],
    args: ReviewCreateArguments | ResubmitArguments,
) -> Decided[ReviewChanged]:
    drafts, earlier = [log.drafts[each.draft_id] for each in wanted], log.reviews.get(key)
    authority = log.authority_of(drafts[0])
    if earlier and earlier.first.authority != authority.ref:
        raise invalid("drafts", f"{key} is not about {authority.name}")
    for draft, each in zip(drafts, wanted, strict=True):
        draft_revisions.require_own(draft, expect.me)
        expect.version(draft, each.expected_draft_version)
        if draft.status != "open" and not (draft.live and draft.review is earlier):
            raise invalid("drafts", f"{draft.id} is {draft.status}", command_line("draft", "show", draft.id))
        draft_revisions.refuse_rivals(authority, draft)
    behind = [draft for draft in drafts if authority.has_passed(draft.latest.base)]
    look = command_line("draft", *(("reconcile", behind[0].id) if behind else ("show", drafts[0].id)))
    expect.head(authority, args.expected_commit, look)
    moves = [
        _bring_up(ctx, log, expect, d, each, behind=d in behind)
        for d, each in zip(drafts, wanted, strict=True)
    ]
    revisions = [draft.revision for draft in drafts]
    if approvals.replayed(authority, revisions, authority.tree(revisions[0].base)) is None:
        raise invalid(
            "drafts",
            "these drafts conflict with each other, in this order, so they cannot be merged together",
        )
    said = earlier.submission[1] if earlier else None
    review = log.note_review(
        key,
        expect.me,
        kind="submitted",
        authority=authority.ref,
        title=args.title or (said.title if said else drafts[0].latest.title),
        body=args.description or (said.body if said else drafts[0].latest.description),
        revisions=revisions,
        counts={draft.id: len(draft.events) for draft in drafts},
        after=[*earlier.submissions, *earlier.rejections] if earlier else [],
    )
    for draft in drafts:
        views.shown_draft(log, draft, expect)
    expect.show(key, {"version": review.version, "commit": authority.head or NONE})
    return Decided(_changed(log, review, "submitted"), list(filter(None, moves)))


def _bring_up(
    ctx: Context, log: ReviewLog, expect: Expectations, draft: Draft, asked: SubmittedDraft, *, behind: bool
) -> RefUpdate | None:
    authority, move, branch = log.authority_of(draft), None, draft.latest.branch
    if behind or asked.candidate_id or asked.resolved_state is not None:
        candidate = candidates.confirm(
            authority, draft, asked.candidate_id or expect.seen(draft.id, "candidate")
        )
        tree = resolution.tree(authority, candidate, asked.resolved_state, None)
        move = draft_revisions.rebase(ctx, log, candidate, tree, expect.me)
        expect.show(draft.id, {"candidate": None})
    elif branch and refs.get(ctx.repo, refs.HEADS + branch) not in (None, draft.latest.head):
        again = command_line("draft", "update", draft.id)
        ctx.notice(
            "draft_outdated", f"{branch} has moved since its draft was made. `{again}` updates the draft."
        )
    if authority.tree(draft.latest.base) == authority.tree(draft.latest.head):
        problem = f"{draft.id} changes nothing in {authority.name}"
        raise invalid("drafts", problem, command_line("draft", "discard", draft.id))
    return move


def approve(ctx: Context, args: DecisionArguments) -> Write[ReviewChanged]:
    """Approves the content that `review show` or `review diff` last showed you, and merges nothing. An edit
    voids the approval. Authors cannot approve their own work.

    Unless it is signed by a maintainer whom the policy lists, the name on it is self-declared.
    """
    return _decide(ctx, args, "approved")


def approve_once(ctx: Context, args: DecisionArguments) -> Write[ReviewChanged]:
    """Records nothing if the same approval stands, and no more is said."""
    return _decide(ctx, args, "approved", again=bool(args.body or args.sign))


def reject(ctx: Context, args: DecisionArguments) -> Write[ReviewChanged]:
    """Its drafts reopen, and their author can `review resubmit`. An author takes a review back with this."""
    return _decide(ctx, args, "rejected")


def _decide(
    ctx: Context, args: DecisionArguments, kind: Literal["approved", "rejected"], *, again: bool = True
) -> Write[ReviewChanged]:
    expect = Expectations(ctx, args.identity)
    found, chosen = review_log.find_review(review_log.read_all(ctx), args.review_id)

    def decide(log: ReviewLog) -> Decided[ReviewChanged]:
        review = log.reviews[chosen.id]
        authority = log.authority_of(review)
        if kind == "approved":
            decisions.refuse_author(log, review, expect.me, None)
        _require_as_shown(log, review, expect, args.expected_review_version, args.expected_hash)
        if again or not decisions.has_approved(log, review, expect.me):
            decisions.record(log, review, authority.rules, expect.me, kind, args.body, sign=args.sign)
        if kind == "approved":
            decisions.mention_namesake(ctx, review, args.identity)
        expect.show(review.id, {"version": review.version})
        return Decided(_changed(log, review, kind))

    return transaction.change(ctx, found, expect, f"review {kind}", decide)


def _require_as_shown(
    log: ReviewLog, review: Review, expect: Expectations, version: int | None, digest: str | None
) -> None:
    expect.version(review, version)
    decisions.require_open(review)
    decisions.refuse_rivals(log, review)
    expect.content(review, digest, approvals.content_hash(log.authority_of(review), review.revisions))


def comment(ctx: Context, args: CommentArguments) -> Write[ReviewChanged]:
    """Anyone can, on any review. It does not change the review's version."""
    expect = Expectations(ctx, args.identity)
    found, chosen = review_log.find_review(review_log.read_all(ctx), args.review_id)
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
        return Decided(_changed(log, review, "commented"))

    return transaction.change(ctx, found, expect, "review comment", decide)
