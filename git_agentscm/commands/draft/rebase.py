"""Apply that comparison, resolving its conflicts."""

from pydantic import Field

from git_agentscm.changes import drafting, transaction
from git_agentscm.changes.review import resolution
from git_agentscm.changes.review.preconditions import Commit
from git_agentscm.changes.review.resolution import ResolvedState, Resolving
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import CandidateId, DraftChanged, Editing
from git_agentscm.core.command import Committing, Context, Write
from git_agentscm.git.errors import command_line, invalid


class DraftRebaseArguments(Committing, Resolving, Editing):
    candidate_id: CandidateId = Field(
        None, description="From `draft reconcile`. Default: the one last shown."
    )
    expected_commit: Commit = None
    resolved_state: ResolvedState = None


def run(ctx: Context, args: DraftRebaseArguments) -> Write[DraftChanged]:
    """Applies the candidate of `draft reconcile`, and keeps the old revision. A clean candidate takes no
    resolved state, and one with conflicts needs it: --edit, --mergetool, --take or --resolved-state.

    A draft's branch moves with it. Approvals survive a clean rebase, unless the policy says otherwise.
    """
    if ctx.planning and (args.edit or args.mergetool):
        raise invalid("mode", "a plan opens no editor; `draft reconcile` shows the conflicts")
    resolved: dict[str, str] = {}

    def decide(tx: Transaction) -> DraftChanged:
        draft = tx.draft(args.draft_id)
        tx.require_editable(draft, args.expected_draft_version)
        draft.refuse_rivals()
        tx.expect.head(draft.authority, args.expected_commit, command_line("draft", "reconcile", draft.id))
        candidate = drafting.confirmed(tx, draft, args.candidate_id)
        if candidate.id not in resolved:
            resolved[candidate.id] = resolution.tree(candidate, args.resolved_state, args)
        drafting.rebase(tx, candidate, resolved[candidate.id])
        tx.then = lambda: resolution.clear(ctx.repo, candidate)
        return _drafts.outcome(tx, draft, "rebased")

    return transaction.write(ctx, "draft rebase", decide)
