"""Finding the unfinished operation, and whether it can go on from here."""

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, operation
from git_agentscm.series.model.operation import SeriesJournal, SeriesOperation
from git_agentscm.store import journal as journals


def find(repo: Repository) -> SeriesJournal | None:
    bound = current.bound(repo)
    found = operation.unfinished(repo, bound.series if bound else None)
    others = (
        j
        for j in journals.unfinished(repo, SeriesOperation)
        if j.operation.only_moves or not worktree.exists(repo, j.operation.worktree)
    )
    return found or next(others, None)


def require(ctx: Context) -> SeriesJournal:
    """The journal, following a rename of its branch. One whose worktree is gone can be had from any other."""
    repo, journal = ctx.repo, find(ctx.repo)
    if journal is None:
        worktree.refuse_gits_own(repo)
        raise Error("no_operation", "no operation is in progress", suggest=command_line("status"))
    op = journal.operation
    ctx.operation_id = op.id
    if op.takes_over and op.worktree != repo.worktree_name and worktree.exists(repo, op.worktree):
        message = (
            f"the {op.kind} is stopped in another worktree ({op.worktree or 'the main one'}); run this there"
        )
        raise Error("operation_in_progress", message, details=op.details(), suggest="git worktree list")
    if not op.ref_updates and (bound := binding.everywhere(repo).get(op.subject)):
        journal.operation = op.replacing(branch=bound.branch)
    return journal


def resumable(ctx: Context) -> SeriesJournal:
    repo, journal = ctx.repo, require(ctx)
    op = journal.operation
    problem = None
    if op.phase == "aborting":
        problem = f"the {op.kind} was being aborted"
    elif op.takes_over and op.worktree != repo.worktree_name:
        problem = f"the worktree in which the {op.kind} ran is gone"
    elif op.takes_over and refs.get(repo, refs.HEADS + op.branch) not in (op.old_tip, op.head):
        problem = f"{op.branch} has moved since the {op.kind} began, and finishing would lose that"
    elif op.takes_over and not op.stopped and refs.current_branch(repo) not in (None, op.branch):
        problem = f"HEAD has left {op.branch} since the {op.kind} began; switch back to finish it"
    if problem:
        raise unmet(problem, command_line("rebase", "--abort"), details=op.details())
    if op.takes_over:
        worktree.refuse_gits_own(repo)
        operation.refuse_other_checkout(repo, op.branch)
    return journal
