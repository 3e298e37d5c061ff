"""Show which required checks have passed."""

from collections.abc import Mapping

from git_agentscm.changes import change, verdict
from git_agentscm.changes.change import Changes
from git_agentscm.changes.landing import queue_entries, review_gate
from git_agentscm.changes.landing.queue_entries import Named
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.authority import Authority, Home
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.checks import gates, revisions, target
from git_agentscm.checks.gates import GateArguments, GateStatus, ReviewGate
from git_agentscm.checks.target import Target
from git_agentscm.commands import _gates, _revisions
from git_agentscm.core import narration
from git_agentscm.core.base import Ref, branch_name, listing
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, Tool
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import count
from git_agentscm.store.unions import REVIEWS


class GatesAndVerdict(GateStatus):
    """`verdict` is of the branch's change, as committed. It is null for a target, a series or a commit."""

    verdict: Verdict | None


def run(ctx: Context, args: GateArguments) -> GatesAndVerdict:
    """Runs nothing. The gates, the checks' commands and the signers are those of the target's
    .agentscm.toml, so a branch cannot weaken them. While the target has none, the branch's own count.

    The review is judged as `land` judges it.
    """
    repo, given = ctx.repo, args.rev
    args = args.replacing(rev=_revisions.named(ctx, given))
    changes = change.read(ctx) if args.rev != given else None
    named = changes.find(given) if changes else None
    branch = revisions.branch(repo, args.rev) or refs.current_branch(repo)
    tree, aim = revisions.tree(repo, args.rev), target.find(repo, args.target, branch)
    commit = repo.resolve(args.rev or "HEAD")
    if commit and commits.tree_of(repo, commit) != tree:
        commit = commits.private_writer(repo).create(tree, [commit], "Working tree\n")
    found = gates.evaluate(ctx, tree, aim, args.rev)
    name = (named and named.branch) or args.rev or branch or "HEAD"
    judge = ReviewJudge(ctx, listing(repo))
    found = judge.with_review(found, aim, name, commit) if commit else found
    own = judge.branch_of(name)
    is_change = own and aim and own != judge.branch_of(aim.name) and not binding.of_branch(repo, own)
    said: Verdict | None
    if changes and named:
        said = Verdicts(ctx, changes).of(named)
    else:
        said = Verdicts(ctx, change.read(ctx)).of_branch(own) if own and is_change else None
    return GatesAndVerdict(**dict(found), verdict=said)


class ReviewJudge:
    """It reads the reviews once for each target. `known` are the branches."""

    def __init__(self, ctx: Context, known: Mapping[str, Ref]) -> None:
        self._repo, self._known = ctx.repo, known
        self._logs: dict[Target, tuple[Changes, Authority]] = {}

    def with_review(self, found: GateStatus, aim: Target | None, name: str, commit: str) -> GateStatus:
        """`name` is what the user calls `commit`. A series is published, and so has no review."""
        if not aim or binding.of_branch(self._repo, name):
            return found
        if not (gate := _review(*self._log(aim), name, self.branch_of(name) or name, commit)):
            return found
        return found.replacing(
            review=gate,
            satisfied=found.satisfied and gate.state == "passed",
            next_action=found.next_action or gate.next_action,
        )

    def branch_of(self, short: str) -> str | None:
        ref = next(
            (r for r in (short, refs.HEADS + short, f"refs/remotes/{short}") if r in self._known), None
        )
        return branch_name(ref) if ref else None

    def _log(self, aim: Target) -> tuple[Changes, Authority]:
        if aim not in self._logs:
            authority = Authority(self._repo, Home(), refs.HEADS + (self.branch_of(aim.name) or aim.name))
            authority.head = aim.commit
            log = ReviewLog(self._repo, Home(), refs.get(self._repo, REVIEWS), authority)
            self._logs[aim] = Changes([log]), authority
        return self._logs[aim]


def _review(changes: Changes, authority: Authority, name: str, branch: str, commit: str) -> ReviewGate | None:
    log = changes.logs[0]
    if branch == authority.name or not (log.commit or authority.rules.to_land):
        return None
    base = history.common_ancestor(log.repo, [str(authority.head), commit])
    if not base or base == commit:
        return None
    (entry,) = queue_entries.find_all(changes, authority, [Named(name, branch, commit)])
    own = [Revision(draft="", base=part.base or base, head=part.head) for part in entry.parts]
    onto, result = base, commit  # A conflict is not for a gate to report.
    # Without a review or a rejection, no content matters.
    is_judged = entry.review or any(each.of_kind("rejected") for each in log.current_reviews())
    if (
        is_judged
        and authority.head
        and (tree := approvals.replayed(authority, own, authority.tree(authority.head)))
    ):
        onto, result = authority.head, commits.private_writer(log.repo).create(tree, [authority.head], "")
    key = entry.review.id if entry.review else None
    try:
        counted = review_gate.require(log, authority, entry, authority.rules, onto, result)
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


def show(out: Terminal, result: GatesAndVerdict) -> Hints:
    review = result.review
    if not result.gates and not review:
        out.line('There are no gates. In .agentscm.toml, [gates] names them: checks = ["test"]')
    if result.gates:
        passed = sum(gate.state == "passed" for gate in result.gates)
        policy = f"the policy of {result.policy_from}" if result.policy_from else "its own policy"
        out.line(
            f"Tree {result.tree[:10]} satisfies {passed} of {count(len(result.gates), 'gate')} in {policy}."
        )
        _gates.rows(out, result.gates)
    if review:
        out.line("It is " if review.state == "passed" else "It cannot land: ", review.message, ".")
    hints = [(gate.next_action, "") for gate in result.gates if gate.next_action]
    if not result.verdict:
        return [*hints, *([(review.next_action, "")] if review and review.next_action else [])]
    verdict.describe(out, result.verdict)
    return [*hints, *verdict.hints(result.verdict)]


TOOL = Tool(
    "rev target",
    "See which checks the target branch requires of this content, and which have passed. It runs nothing.",
    lambda d: (
        f"{'Satisfied' if d['satisfied'] else 'Not satisfied'}. Gates: "
        f"{narration.tally(e['state'] for e in d['gates'])}."
    ),
)


ROUTES = [Route(f"{LOCAL}gates", "revision:rev target", {"rev": "HEAD"})]
