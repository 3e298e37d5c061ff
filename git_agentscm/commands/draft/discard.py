"""Give a draft up."""

from git_agentscm.changes import lookups
from git_agentscm.changes.review import draft_revisions, review_log, transaction, views
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import DraftChanged, Editing
from git_agentscm.core.command import Context, Write


def run(ctx: Context, args: Editing) -> Write[DraftChanged]:
    """Its revisions can still be shown. A review of it is withdrawn, and the other drafts of that reopen."""
    expect = Expectations(ctx, args.identity)
    found, chosen = lookups.find_draft(review_log.read_all(ctx), args.draft_id, expect.me)

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        draft = log.drafts[chosen.id]
        _drafts.require_editable(ctx, log, draft, expect, args.expected_draft_version)
        draft_revisions.note(log, draft, expect.me, "discarded", after=[])
        shown = views.shown_draft(log, draft, expect)
        return Decided(DraftChanged(draft=shown, operations=[], event="discarded"))

    return transaction.change(ctx, found, expect, "draft discard", decide)


show = _drafts.draft_change
