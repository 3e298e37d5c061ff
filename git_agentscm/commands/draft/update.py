"""Give a draft its next revision."""

from git_agentscm.changes import lookups
from git_agentscm.changes.change import Changes
from git_agentscm.changes.review import draft_revisions, review_log, transaction
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import DraftChanged, UpdateArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool
from git_agentscm.git.errors import command_line, invalid


def run(ctx: Context, args: UpdateArguments) -> Write[DraftChanged]:
    """A draft of a branch takes the branch as it is now, and any other applies the operations. Only its
    lead can. If it is under review, a change of its content voids the approvals.
    """
    expect = Expectations(ctx, args.identity)
    found, chosen = lookups.find_draft(review_log.read_all(ctx), args.draft_id, expect.me)
    request = _drafts.request(args, chosen.id)
    words = args.model_dump(include={"title", "description"}, exclude_none=True)

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        draft = log.drafts[chosen.id]
        if _drafts.replay(log, expect.me, request):
            return Decided(_drafts.outcome(log, draft, expect, None))
        _drafts.require_editable(ctx, log, draft, expect, args.expected_draft_version)
        authority, latest = log.authority_of(draft), draft.latest
        if args.prefer:
            if args.operations:
                raise invalid("prefer", "choose the revision first, and give operations afterwards")
            base, head = _revision(draft, args.prefer)
        elif args.operations or (words and not latest.branch):
            seed = _drafts.seed_of(expect.me, request)
            draft_revisions.operate(ctx, log, draft, expect.me, args.operations, seed, request, **words)
            return Decided(_drafts.outcome(log, draft, expect, "updated"))
        elif latest.branch:
            base, head = draft_revisions.of_branch(log, authority, latest.branch)
            if base == head:
                raise invalid("draft_id", f"{latest.branch} has no commit that {authority.name} lacks")
        else:
            raise invalid(
                "operations", "there is nothing to update: give operations, a title or a description"
            )
        if (base, head) == (latest.base, latest.head) and len(draft.heads) == 1 and not words and not request:
            return Decided(_drafts.outcome(log, draft, expect, None))
        said = dict(words)
        if latest.branch and latest.title == _drafts.first_subject(ctx.repo, latest.base, latest.head):
            said.setdefault("title", _drafts.first_subject(ctx.repo, base, head) or latest.title)
        review = draft.review
        was_current = review and expect.seen(review.id, "version") == review.version
        work = Changes([log]).work_of(draft) if head != latest.head else None
        facts = {"base": base, "head": head, "requests": request, "authors": work.authors if work else None}
        draft_revisions.note(log, draft, expect.me, "updated", **facts, **said)
        if review and was_current:  # An author has seen their own edit.
            expect.show(review.id, {"version": review.version})
        return Decided(_drafts.outcome(log, draft, expect, "updated"))

    return transaction.change(ctx, found, expect, "draft update", decide)


def _revision(draft: Draft, given: str) -> tuple[str | None, str]:
    found = {
        (e.base, e.head)
        for key, e in draft.at_hand.items()
        if key.startswith(given) or e.head.startswith(given)
    }
    if len(found) != 1:
        look = command_line("draft", "show", draft.id)
        raise invalid("prefer", f"{given} is not one revision of {draft.id}", look)
    return found.pop()


show = _drafts.draft_change


TOOL = Tool(
    "draft_update",
    "draft_id expected_draft_version! title description operations request_id identity",
    "Give your draft its branch's new commits, or more operations. An edit voids its approvals.",
    lambda d: narration.of_draft(d["draft"]),
)
