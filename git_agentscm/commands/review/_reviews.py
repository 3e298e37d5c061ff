"""What the verbs of `review` share: arguments, submitting, deciding, and the text."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.changes import drafting, transaction, verdict
from git_agentscm.changes.review import approvals, decisions, resolution, views
from git_agentscm.changes.review.authority import NONE, title
from git_agentscm.changes.review.preconditions import Commit, Hash, ReviewId, Version
from git_agentscm.changes.review.records import Body
from git_agentscm.changes.review.resolution import Resolved
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.changes.review.views import Comment, ReviewContent, ReviewView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands import _landing
from git_agentscm.commands.draft._drafts import Description, Title
from git_agentscm.core.command import Acting, Arguments, Cli, Committing, Context, Write
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.terminal import Hints, Part, Style, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.store.model import Word


class SubmittedDraft(Arguments):
    """A draft that is behind needs its candidate, and is rebased by the same transaction."""

    draft_id: Word
    expected_draft_version: Version = None
    candidate_id: Word | None = None
    resolved_state: Resolved = None


def _submitted(given: list[str]) -> object:
    return [{"draft_id": each} for each in given]


class ReviewCreateArguments(Committing, Acting):
    drafts: Annotated[list[SubmittedDraft], Cli(metavar="DRAFT", positional=True, build=_submitted)] = Field(
        [], max_length=200, description="Default: this branch's, or your only one."
    )
    title: Title = Field(None, description="Default: that of the first draft.")
    description: Description = None
    expected_commit: Commit = None


class Reviewing(Acting):
    review_id: ReviewId = None


class ResubmitArguments(ReviewCreateArguments, Reviewing):
    drafts: Annotated[list[SubmittedDraft], Cli(("--draft",), "DRAFT", build=_submitted)] = Field(
        [], max_length=200, description="Can be repeated. Default: the drafts that it had."
    )
    title: Title = Field(None, description="A new title.")
    expected_review_version: Version = None


class AsShown(Reviewing):
    expected_review_version: Version = None
    expected_hash: Hash = None


class DecisionArguments(AsShown):
    body: Body | None = option(None, "-m --body TEXT", "Why.")
    sign: bool = flag("Sign with git's SSH key. Where maintainers are listed, it always is.")


class ReviewChanged(ReviewContent):
    """`comments` are the first 200."""

    type: Literal["review_change"] = "review_change"
    comments: list[Comment]
    event: Literal["submitted", "approved", "rejected", "commented"]
    # After an approval.
    verdict: Verdict | None = None


def changed(review: Review, event: str) -> ReviewChanged:
    said = list(views.comments(review).values())[:200]
    content = views.content(review, patches=False)
    return ReviewChanged.model_validate(dict(content) | {"comments": said, "event": event})


def submit(
    tx: Transaction, args: ReviewCreateArguments, earlier: Review | None, *, stacked: bool = False
) -> Review:
    """A `stacked` draft stays on the change below it, wherever the target is."""
    wanted = args.drafts or [SubmittedDraft(draft_id=tx.draft(None).id)]
    drafts = [tx.draft(each.draft_id) for each in wanted]
    authority, latest = drafts[0].authority, drafts[0].latest
    if len({(each.authority.local_ref, each.first.project) for each in drafts}) > 1:
        problem = "the drafts of one review must be meant for the same branch, or all for the memory"
        raise invalid("drafts", problem)
    if len(set(drafts)) < len(drafts):
        raise invalid("drafts", "a draft is named twice")
    if earlier and earlier.authority is not authority:
        raise invalid("drafts", f"{earlier.id} is not about {authority.name}")
    for draft, each in zip(drafts, wanted, strict=True):
        tx.require_reviser(draft)
        tx.expect.version(draft, each.expected_draft_version)
        if draft.status != "open" and not (draft.live and draft.review is earlier):
            raise invalid("drafts", f"{draft.id} is {draft.status}", command_line("draft", "show", draft.id))
        draft.refuse_rivals()
    behind = [draft for draft in drafts if draft.is_behind and not stacked]
    look = command_line("draft", *(("reconcile", behind[0].id) if behind else ("show", drafts[0].id)))
    tx.expect.head(authority, args.expected_commit, look)
    for draft, each in zip(drafts, wanted, strict=True):
        _bring_up(tx, draft, each, behind=draft in behind)
    revisions = [draft.revision for draft in drafts]
    if approvals.replayed(authority, revisions, authority.tree(revisions[0].base)) is None:
        problem = "these drafts conflict with each other, in this order, so they cannot be merged together"
        raise invalid("drafts", problem)
    said, log = earlier.submission[1] if earlier else None, tx.log(authority)
    review = earlier or log.new_review(authority)
    log.note_review(
        review,
        tx.me,
        kind="submitted",
        title=args.title or (said.title if said else latest.title),
        body=args.description or (said.body if said else latest.description),
        revisions=revisions,
        counts={draft.id: len(draft.events) for draft in drafts},
        after=[*review.submissions, *review.rejections],
    )
    for draft in drafts:
        tx.expect.show_draft(draft)
    tx.expect.show(review.id, {"version": review.version, "commit": authority.head or NONE})
    return review


def _bring_up(tx: Transaction, draft: Draft, asked: SubmittedDraft, *, behind: bool) -> None:
    authority, branch = draft.authority, draft.latest.branch
    moving = [each.old for each in tx.moves]
    if behind or asked.candidate_id or asked.resolved_state is not None:
        candidate = drafting.confirmed(tx, draft, asked.candidate_id)
        drafting.rebase(tx, candidate, resolution.tree(candidate, asked.resolved_state, None))
    elif branch and refs.get(tx.repo, refs.HEADS + branch) not in (None, draft.latest.head, *moving):
        again = command_line("draft", "update", draft.id)
        said = f"{branch} has moved since its draft was made. `{again}` updates the draft."
        tx.ctx.notice("draft_outdated", said)
    if authority.tree(draft.latest.base) == authority.tree(draft.latest.head):
        problem = f"{draft.id} changes nothing in {authority.name}"
        raise invalid("drafts", problem, command_line("draft", "discard", draft.id))


def decide(
    ctx: Context, args: DecisionArguments, kind: Literal["approved", "rejected"], *, lands: bool = False
) -> Write[ReviewChanged]:
    """If it `lands` next, that is its verdict, and an approval that stands is repeated only with a body."""

    def decide(tx: Transaction) -> ReviewChanged:
        review = tx.review(args.review_id)
        if kind == "approved":
            decisions.refuse_author(review, tx.me, None)
        require_decidable(tx, review, args.expected_review_version)
        tx.expect.content(review, args.expected_hash)
        if not lands or args.body or not decisions.has_approved(review, tx.me):
            log, rules = tx.log(review.authority), review.authority.rules
            decisions.record(log, review, rules, tx.me, kind, args.body, sign=args.sign)
        tx.expect.show(review.id, {"version": review.version})
        if kind == "rejected":
            return changed(review, kind)
        decisions.mention_namesake(ctx, review)
        after = None if lands else Verdicts(ctx, tx.changes).of_review(review)
        return changed(review, kind).replacing(verdict=after)

    return transaction.write(ctx, f"review {kind}", decide)


def require_decidable(tx: Transaction, review: Review, version: int | None) -> None:
    tx.expect.version(review, version)
    if review.phase != "open":
        raise invalid(
            "review_id", f"{review.id} is {review.phase}", command_line("review", "show", review.id)
        )
    decisions.refuse_rivals(review)


_STYLES: dict[str, Style] = {"approved": "green", "merged": "green", "rejected": "red"}


def show(out: Terminal, result: ReviewChanged) -> Hints:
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
    out.text("why", review.description)


def _facts(out: Terminal, review: ReviewView) -> None:
    behind = ", which has moved on since" if behind_note(review) else ""
    out.labelled("for", [f"{title(review.authority)}{behind}"])
    out.labelled("author", [review.author])
    out.labelled("version", [f"{review.version}, content {review.content_hash[:10]}"])
    signed = ", signed by maintainers" if review.signatures_required else ""
    needed = f"{review.approvals_counted} of {review.approvals_required}{signed}"
    out.labelled("approvals", [needed, *dict.fromkeys(map(_landing.approval, review.approvals))])
    out.text("policy", review.policy_problem)
    out.labelled("rejected by", [each.by for each in review.rejections])
    out.text("merged as", review.commit_id and review.commit_id[:10])
    out.text("rivals", "it was submitted in several clones at once" if review.rivals else "")


def settled(review: ReviewView, found: Verdict) -> ReviewView:
    """One that plain git or a forge has merged is merged, although no record says so."""
    is_merged = found.state == "landed" and review.status in ("open", "approved")
    return review.replacing(status="merged") if is_merged else review


def status(review: ReviewView) -> Part:
    return _STYLES.get(review.status, "yellow"), review.status


def behind_note(review: ReviewView) -> bool:
    return review.coordination.freshness == "behind" and review.status in ("open", "approved")


def next_steps(review: ReviewView, found: Verdict) -> Hints:
    """For whoever has just read the review."""
    if found.state != "in_review":
        return verdict.hints(found)
    return [
        (command_line("accept", review.review_id), "to approve and land it"),
        (command_line("review", "approve", review.review_id), "to approve only; or reject, or comment"),
    ]


class JudgedContent(ReviewContent):
    verdict: Verdict


def read(ctx: Context, args: Reviewing, *, patches: bool) -> tuple[Transaction, Review, JudgedContent]:
    """It counts as shown once the transaction's expectations are remembered."""
    tx = Transaction(ctx)
    review = tx.review(args.review_id)
    for each in review.revisions:
        tx.expect.show_draft(review.known[each.draft])
    head = review.authority.head or NONE
    tx.expect.show(review.id, {"version": review.version, "hash": review.content_hash, "commit": head})
    shown, found = views.content(review, patches=patches), Verdicts(ctx, tx.changes).of_review(review)
    return (
        tx,
        review,
        JudgedContent(**dict(shown.replacing(review=settled(shown.review, found))), verdict=found),
    )
