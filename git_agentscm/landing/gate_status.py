"""`gate status`: what the judges of evidence and of reviews would say at a landing, with nothing run."""

from git_agentscm.core.base import branch_name, listing
from git_agentscm.core.command import Context
from git_agentscm.evidence import gates, revisions, target
from git_agentscm.evidence.gates import GateArguments, GateStatus, ReviewGate
from git_agentscm.evidence.target import Target
from git_agentscm.git import commits, history, refs
from git_agentscm.landing import queue_entries, review_gate
from git_agentscm.landing.queue_entries import Named
from git_agentscm.landing.results import SetAside
from git_agentscm.review import approvals
from git_agentscm.review.authority import Authority, Home
from git_agentscm.review.records import Revision
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.series.model import binding
from git_agentscm.store.unions import REVIEWS


def status(ctx: Context, args: GateArguments) -> GateStatus:
    """Runs nothing. The gates, the checks' commands and the signers are those of the target's
    .agentscm.toml, so a branch cannot weaken them. While the target has none, the branch's own count.

    The review is judged as `land` judges it.
    """
    repo = ctx.repo
    branch = revisions.branch(repo, args.rev) or refs.current_branch(repo)
    tree, aim = revisions.tree(repo, args.rev), target.find(repo, args.target, branch)
    commit = repo.resolve(args.rev or "HEAD")
    if commit and commits.tree_of(repo, commit) != tree:
        commit = commits.private_writer(repo).create(tree, [commit], "Working tree\n")
    found = gates.evaluate(ctx, tree, aim, args.rev)
    return with_review(ctx, found, aim, args.rev or branch or "HEAD", commit) if commit else found


def with_review(ctx: Context, found: GateStatus, aim: Target | None, name: str, commit: str) -> GateStatus:
    """`name` is what the user calls `commit`. A series is published, and not landed, so it has no review."""
    repo = ctx.repo
    if not aim or binding.of_branch(repo, name) or history.reaches(repo, [aim.commit], commit):
        return found
    if not (gate := _review(ctx, aim, name, commit)):
        return found
    return found.model_copy(
        update={
            "review": gate,
            "satisfied": found.satisfied and gate.state == "passed",
            "next_action": found.next_action or gate.next_action,
        }
    )


def _review(ctx: Context, aim: Target, name: str, commit: str) -> ReviewGate | None:
    repo, known = ctx.repo, listing(ctx.repo)

    def branch_of(short: str) -> str:
        ref = next((r for r in (short, refs.HEADS + short, f"refs/remotes/{short}") if r in known), None)
        return branch_name(ref) if ref else short

    authority = Authority(repo, Home(), refs.HEADS + branch_of(aim.name))
    authority.head = aim.commit
    base = history.common_ancestor(repo, [aim.commit, commit])
    if not base or branch_of(name) == authority.name:
        return None
    log = ReviewLog(repo, Home(), refs.get(repo, REVIEWS), authority)
    (entry,) = queue_entries.find_all(log, authority, [Named(name, branch_of(name), commit)])
    own = [Revision(draft="", base=part.base or base, head=part.head) for part in entry.parts]
    before = authority.tree(aim.commit)
    if not (after := approvals.replayed(authority, own, before)):  # A conflict is not for a gate to report.
        before, after = authority.tree(base), authority.tree(commit)
    key = entry.review.id if entry.review else None
    try:
        counted = review_gate.require(log, authority, entry, authority.rules, before, after)
    except SetAside as why:
        facts = {
            "state": why.reason,
            "message": why.message,
            "review_id": key,
            "next_action": why.next_action,
        }
        return ReviewGate.model_validate(facts)
    if not counted:
        return None
    message = f"approved by {', '.join(each.signer or each.event.by for each in counted)}"
    return ReviewGate(state="passed", message=message, review_id=key, next_action=None)
