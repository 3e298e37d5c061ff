"""Apply that comparison, resolving its conflicts."""

from pydantic import Field

from git_agentscm.changes import lookups
from git_agentscm.changes.review import candidates, draft_revisions, resolution, review_log, transaction
from git_agentscm.changes.review.preconditions import Commit, Expectations
from git_agentscm.changes.review.resolution import ResolvedState, Resolving
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.transaction import Decided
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
    expect = Expectations(ctx, args.identity)
    found, chosen = lookups.find_draft(review_log.read_all(ctx), args.draft_id, expect.me)
    if ctx.planning and (args.edit or args.mergetool):
        raise invalid("mode", "a plan opens no editor; `draft reconcile` shows the conflicts")
    resolved: dict[str, str] = {}

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        draft, look = log.drafts[chosen.id], command_line("draft", "reconcile", chosen.id)
        authority = log.authority_of(draft)
        _drafts.require_editable(ctx, log, draft, expect, args.expected_draft_version)
        draft_revisions.refuse_rivals(authority, draft)
        expect.head(authority, args.expected_commit, look)
        candidate = candidates.confirm(
            authority, draft, args.candidate_id or expect.seen(draft.id, "candidate")
        )
        if candidate.id not in resolved:
            resolved[candidate.id] = resolution.tree(authority, candidate, args.resolved_state, args)
        move = draft_revisions.rebase(ctx, log, candidate, resolved[candidate.id], expect.me)
        expect.show(draft.id, {"candidate": None})
        facts = _drafts.outcome(log, draft, expect, "rebased")
        return Decided(facts, [move] if move else [], lambda: resolution.clear(ctx.repo, candidate))

    return transaction.change(ctx, found, expect, "draft rebase", decide)


show = _drafts.draft_change
