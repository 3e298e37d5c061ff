"""Give a draft up."""

from git_agentscm.changes import transaction
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import DraftChanged, Editing
from git_agentscm.core.command import Context, Write


def run(ctx: Context, args: Editing) -> Write[DraftChanged]:
    """Its revisions can still be shown. A review of it is withdrawn, and the other drafts of that reopen."""

    def decide(tx: Transaction) -> DraftChanged:
        draft = tx.draft(args.draft_id)
        tx.require_editable(draft, args.expected_draft_version)
        tx.log(draft.authority).discard(draft, tx.me)
        return _drafts.outcome(tx, draft, "discarded")

    return transaction.write(ctx, "draft discard", decide)
