"""Propose a branch, or operations on files or documents."""

from git_agentscm.changes import drafting, stacks, transaction
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review.authority import MEMORY
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import DraftChanged, DraftCreateArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool
from git_agentscm.git import refs
from git_agentscm.git.errors import invalid


def run(ctx: Context, args: DraftCreateArguments) -> Write[DraftChanged]:
    """A draft proposes a branch's commits, or some operations on files or documents. It changes nothing
    else. The next `sync` shares it, with its commits.
    """
    repo, request = ctx.repo, _drafts.request(args)
    if args.memory and (args.into or args.branch):
        raise invalid("memory", "a draft of the memory comes from operations, and involves no branch")
    if args.branch and args.operations:
        raise invalid("operations", "a draft comes from a branch or from operations, and not from both")
    branch = (
        "" if args.operations else (args.branch or refs.current_branch(repo) or "").removeprefix(refs.HEADS)
    )

    def decide(tx: Transaction) -> DraftChanged:
        if args.memory:
            authority = tx.changes.log(authorities.memory_home(repo)).authority(MEMORY)
        else:
            authority = stacks.target_of(tx.changes, branch, args.into)
        if earlier := drafting.replay(tx, authority, request):
            return _drafts.outcome(tx, earlier, None)
        if args.memory or args.operations:
            draft = drafting.of_operations(
                tx, authority, args.operations, request, args.title, args.description
            )
        else:
            draft = drafting.of_branch(tx, authority, branch, request, args.title, args.description)
        return _drafts.outcome(tx, draft, "created")

    return transaction.write(ctx, "draft create", decide)


TOOL = Tool(
    "branch into memory title description operations request_id identity",
    "Propose a branch's commits, or operations on files or guidance. It changes no branch and no file.",
    lambda d: narration.of_draft(d["draft"]),
)
