"""Give up the operation, and go back to before it."""

from git_agentscm.core.command import Arguments, Context, Effects, Planned, PlanOnly, ResultOnly, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.forks import binding
from git_agentscm.core.forks.binding import SERIES
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.error_details import RequestDetails
from git_agentscm.git.errors import Error, command_line, count, unmet
from git_agentscm.series.checks import audit
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.files import patch_queue
from git_agentscm.series.model import current, operation
from git_agentscm.series.rewrite import report, uncommitted_work, unfinished
from git_agentscm.store import oplog, transition
from git_agentscm.store.model import Model, Oid


class AbortArguments(Arguments):
    confirmed: bool = flag("Confirm that resolutions made so far are to be given up.", "-y --yes")


class AbortResult(Model):
    """`saved` are commits that keep the files as they were."""

    kind: str
    branch: str
    tip: Oid
    saved: ResultOnly[list[Oid]] = []
    check: ResultOnly[CheckSummary | None] = None
    discarded_paths: PlanOnly[list[str]] = []
    discarded_commits: PlanOnly[list[Oid]] = []


def run(ctx: Context, args: AbortArguments) -> Write[AbortResult]:
    """The branch, the series and the files return to how they were, with autostashed changes put back.
    Resolutions and edits made meanwhile are kept in commits that `log` names.
    """
    journal = unfinished.require(ctx)
    repo, op = ctx.repo, journal.operation
    held = refs.read(repo, *op.records) if op.records else {}
    if oplog.is_done(repo, op.id) or any(
        history.reaches(repo, [tip], op.records[ref]) for ref, tip in held.items()
    ):
        message = f"the {op.kind} has already been recorded; finish it, and then undo it"
        raise unmet(message, command_line("rebase", "--continue"))
    here = op.takes_over and op.worktree == repo.worktree_name
    if here:
        worktree.refuse_gits_own(repo)
    back, exists = transition.way_back(journal), refs.get(repo, refs.HEADS + op.branch)
    # Commits that reached the branch from elsewhere during the stop stay on it.
    tip = next((update.new for update in back if update.ref == refs.HEADS + op.branch), exists) or op.old_tip
    if here and operation.branch_update(back):
        operation.refuse_other_checkout(repo, op.branch)
    attach = exists and not uncommitted.other_checkout(repo, op.branch)
    # Someone who has switched to a branch is at other work, which is not ours to discard.
    on = refs.current_branch(repo)
    left = here and on is not None and (op.phase == "conflict" or on != op.branch)
    carried = uncommitted_work.carried_in_place(journal) if here else None
    # Files that were carried follow the refs, so they have not changed unless those have.
    touch = here and not left and (not carried or bool(back) or op.phase == "aborting")
    tree = carried or commits.tree_of(repo, tip)

    def plan() -> Planned[AbortResult]:
        head = repo.resolve("HEAD") if touch else op.head
        outcome = AbortResult(
            kind=op.kind,
            branch=op.branch,
            tip=tip,
            discarded_paths=worktree.changes(repo).tracked if touch and not op.ref_updates else [],
            discarded_commits=history.walk(repo, [head or tip], [tip, op.rebase.onto]) if op.rebase else [],
        )
        return outcome, Effects(
            writes=["the index and files"] if touch else [], ref_updates=back, requires_confirmation=True
        )

    def apply() -> AbortResult:
        if not args.confirmed:
            issue = f"aborting gives up the {op.kind} and its resolutions so far; confirm with -y"
            suggest = command_line("operation", "abort", "-y")
            raise Error("invalid_request", issue, details=RequestDetails("confirmed", issue), suggest=suggest)
        files = uncommitted_work.take_back(journal, tree) if touch else None
        if files:
            transition.preflight(repo, files, tree)
            uncommitted_work.mention_saved(ctx, files.snapshot)
        saved = files.saving(journal) if files else op.saved
        if (
            left
            and (made := repo.resolve("@{-1}"))
            and made != op.head
            and history.reaches(repo, [made], op.head)
        ):
            saved = [*saved, made]
        journal.save(phase="aborting", checkout=touch, saved=saved)
        if touch and not repo.bare:
            worktree.end_conflict(repo, resolved=False)
        on_tip = op.branch if attach else None
        report.restored(ctx, transition.roll_back(journal, files, branch=on_tip, tip=tip, tree=tree))
        for snapshot in journal.operation.saved[len(saved) :]:
            uncommitted_work.mention_saved(ctx, snapshot)
        if any(update.ref == SERIES + op.subject and not update.new for update in back):
            binding.forget(repo, op.branch)
            patch_queue.leave(repo, op.branch)
        stored = current.find(repo) if exists else None
        check = audit.summary(repo, current.follow(ctx, stored).series) if stored else None
        return AbortResult(
            kind=op.kind, branch=op.branch, tip=tip, saved=journal.operation.saved, check=check
        )

    return Write(plan, apply)


def show(out: Terminal, result: AbortResult) -> None:
    out.line(f"Aborted the {result.kind}. ", ("bold", result.branch), f" is at {result.tip[:10]}.")


def show_plan(out: Terminal, plan: AbortResult) -> Hints:
    out.line(f"Would abort the {plan.kind}, and go back to ", ("bold", plan.branch), f" at {plan.tip[:10]}.")
    out.labelled("gives up", [count(len(plan.discarded_commits), "new commit"), *plan.discarded_paths])
    return [(command_line("operation", "abort", "-y"), "to do it; what it discards can be recovered")]
