"""Give a draft its next revision."""

from git_agentscm.changes import drafting, transaction
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.transaction import Transaction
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
    words = args.model_dump(include={"title", "description"}, exclude_none=True)

    def decide(tx: Transaction) -> DraftChanged:
        draft = tx.draft(args.draft_id)
        request, branch = _drafts.request(args, draft.id), draft.latest.branch
        if drafting.replay(tx, draft.authority, request):
            return _drafts.outcome(tx, draft, None)
        tx.require_editable(draft, args.expected_draft_version)
        if args.prefer:
            if args.operations:
                raise invalid("prefer", "choose the revision first, and give operations afterwards")
            base, head = _revision(draft, args.prefer)
        elif args.operations or (words and not branch):
            drafting.operate(tx, draft, args.operations, request, words)
            return _drafts.outcome(tx, draft, "updated")
        elif branch:
            base, head = drafting.span_of(tx, draft.authority, branch, "draft_id")
        else:
            raise invalid(
                "operations", "there is nothing to update: give operations, a title or a description"
            )
        is_new = drafting.revise(tx, draft, base, head, request, words)
        return _drafts.outcome(tx, draft, "updated" if is_new else None)

    return transaction.write(ctx, "draft update", decide)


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


TOOL = Tool(
    "draft_id expected_draft_version! title description operations request_id identity",
    "Give your draft its branch's new commits, or more operations. An edit voids its approvals.",
    lambda d: narration.of_draft(d["draft"]),
)
