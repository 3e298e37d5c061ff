"""What the verbs of `review` share: arguments, submitting, deciding, and the text."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.changes import change, lookups, verdict
from git_agentscm.changes.review import (
    approvals,
    candidates,
    decisions,
    draft_revisions,
    resolution,
    review_log,
    transaction,
    views,
)
from git_agentscm.changes.review.authority import NONE, title
from git_agentscm.changes.review.preconditions import Commit, Expectations, Hash, ReviewId, Version
from git_agentscm.changes.review.records import Body
from git_agentscm.changes.review.resolution import Resolved
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.changes.review.views import Comment, ReviewContent, ReviewView
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands import _landing
from git_agentscm.commands.draft._drafts import Description, Title
from git_agentscm.core import lists
from git_agentscm.core.command import Acting, Arguments, Cli, Committing, Context, Write
from git_agentscm.core.terminal import Part, Style, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Word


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


class ReviewChanged(ReviewContent):
    """`comments` are the first 200."""

    type: Literal["review_change"] = "review_change"
    comments: list[Comment]
    event: Literal["submitted", "approved", "rejected", "commented"]
    # After an approval.
    verdict: Verdict | None = None


def changed(log: ReviewLog, review: Review, event: str) -> ReviewChanged:
    content = views.content(log, review, patches=False)
    said = list(views.comments(review, content.review).values())[:200]
    return ReviewChanged.model_validate(dict(content) | {"comments": said, "event": event})


def wanted(
    logs: Sequence[ReviewLog], given: list[SubmittedDraft], me: str
) -> tuple[ReviewLog, list[SubmittedDraft]]:
    """With each draft's whole id."""
    found = [lookups.find_draft(logs, e.draft_id, me) for e in given] or [lookups.find_draft(logs, None, me)]
    if len({(log.home, draft.first.authority, draft.first.project) for log, draft in found}) > 1:
        raise invalid(
            "drafts", "the drafts of one review must be meant for the same branch, or all for the memory"
        )
    if len({draft.id for _, draft in found}) < len(found):
        raise invalid("drafts", "a draft is named twice")
    items = given or [SubmittedDraft(draft_id=found[0][1].id)]
    return found[0][0], [item.replacing(draft_id=d.id) for item, (_, d) in zip(items, found, strict=True)]


def submit(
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
        lookups.require_reviser(ctx, log, draft, expect.me)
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
    return Decided(changed(log, review, "submitted"), list(filter(None, moves)))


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


def approve_once(ctx: Context, args: DecisionArguments) -> Write[ReviewChanged]:
    """Records nothing if the same approval stands, and no more is said."""
    return decide(ctx, args, "approved", again=bool(args.body or args.sign))


def decide(
    ctx: Context, args: DecisionArguments, kind: Literal["approved", "rejected"], *, again: bool = True
) -> Write[ReviewChanged]:
    expect = Expectations(ctx, args.identity)
    found, chosen = lookups.find_review(review_log.read_all(ctx), args.review_id)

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
        outcome = changed(log, review, kind)
        if kind == "approved":
            after = Verdicts(ctx, change.Changes([log]), args.identity).of_review(review)
            outcome = outcome.replacing(verdict=after)
        return Decided(outcome)

    return transaction.change(ctx, found, expect, f"review {kind}", decide)


def _require_as_shown(
    log: ReviewLog, review: Review, expect: Expectations, version: int | None, digest: str | None
) -> None:
    expect.version(review, version)
    decisions.require_open(review)
    decisions.refuse_rivals(log, review)
    expect.content(review, digest, approvals.content_hash(log.authority_of(review), review.revisions))


_STYLES: dict[str, Style] = {"approved": "green", "merged": "green", "rejected": "red"}


def review_change(out: Terminal, result: ReviewChanged) -> lists.Hints:
    review = result.review
    if out.planning:
        out.line("The review would be ", ("bold", result.event), f": {review.title}")
        _facts(out, review)
        return []
    verb = "Commented on" if result.event == "commented" else result.event.capitalize()
    out.line(f"{verb} ", ("bold", review.review_id), f": {review.title}")
    if result.event != "commented":
        _facts(out, review)
    if result.event == "rejected":
        return [(command_line("sync"), "to share it; until then, another clone can still land the change")]
    return [
        *(verdict.hints(result.verdict) if result.verdict and result.event == "approved" else []),
        (command_line("sync"), "to share this with other clones"),
    ]


def heading(out: Terminal, review: ReviewView, found: Verdict) -> None:
    out.line(("bold", review.review_id), " ", status(review), f": {review.title}")
    _facts(out, review)
    verdict.describe(out, found)
    lists.text(out, "why", review.description)


def _facts(out: Terminal, review: ReviewView) -> None:
    behind = ", which has moved on since" if behind_note(review) else ""
    lists.labelled(out, "for", [f"{title(review.authority)}{behind}"])
    lists.labelled(out, "author", [review.author])
    lists.labelled(out, "version", [f"{review.version}, content {review.content_hash[:10]}"])
    signed = ", signed by maintainers" if review.signatures_required else ""
    needed = f"{review.approvals_counted} of {review.approvals_required}{signed}"
    lists.labelled(out, "approvals", [needed, *dict.fromkeys(map(_landing.approval, review.approvals))])
    lists.text(out, "policy", review.policy_problem)
    lists.labelled(out, "rejected by", [each.by for each in review.rejections])
    lists.text(out, "merged as", review.commit_id and review.commit_id[:10])
    lists.text(out, "rivals", "it was submitted in several clones at once" if review.rivals else "")


def status(review: ReviewView) -> Part:
    return _STYLES.get(review.status, "yellow"), review.status


def behind_note(review: ReviewView) -> bool:
    return review.coordination.freshness == "behind" and review.status in ("open", "approved")


def verdict_of(ctx: Context, review_id: str, identity: str | None) -> Verdict:
    changes = change.read(ctx)
    return Verdicts(ctx, changes, identity).of(changes.find(review_id, part="review"))


def next_steps(review: ReviewView, found: Verdict) -> lists.Hints:
    """For whoever has just read the review."""
    if found.state != "in_review":
        return verdict.hints(found)
    return [
        (command_line("accept", review.review_id), "to approve and land it"),
        (command_line("review", "approve", review.review_id), "to approve only; or reject, or comment"),
    ]


def review_content(
    ctx: Context, args: Reviewing, *, patches: bool
) -> tuple[Expectations, Review, ReviewContent]:
    expect = Expectations(ctx, args.identity)
    log, review = lookups.find_review(review_log.read_all(ctx), args.review_id)
    authority, shown = log.authority_of(review), views.content(log, review, patches=patches)
    for each in shown.drafts:
        expect.show(each.draft.draft_id, {"version": each.draft.version})
    view, head = shown.review, authority.head or NONE
    expect.show(authority.local_ref, {"commit": head})
    expect.show(review.id, {"version": view.version, "hash": view.content_hash, "commit": head})
    return expect, review, shown
