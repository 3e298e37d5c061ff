"""Show the gates of every branch and review."""

import contextlib

from git_agentscm.changes.landing import health, queue_entries
from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review import review_log
from git_agentscm.changes.review.authority import Authority, Home
from git_agentscm.checks import gates, target
from git_agentscm.checks.gates import GateStatus
from git_agentscm.checks.target import Target
from git_agentscm.collisions import items
from git_agentscm.commands.gate.status import ReviewJudge
from git_agentscm.core import base
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import Error
from git_agentscm.store.model import Model, Oid


class BranchGates(Model):
    """Of a branch's last commit. With `review_id`, of what that review proposes, which may be another."""

    branch: str
    commit: Oid
    review_id: str | None
    status: GateStatus


class GateOverview(Model):
    """`target` is the usual one. `unjudged` has the reason for each branch whose policy cannot be used."""

    red: RedTarget | None
    target: BranchGates | None
    items: list[BranchGates]
    unjudged: dict[str, str]


def run(ctx: Context, args: NoArguments) -> GateOverview:
    """The branch that is checked out, each series, each active branch that the base lacks, and each open
    review. It runs nothing.
    """
    repo, known = ctx.repo, base.listing(ctx.repo)
    usual, log = base.usual(repo), review_log.read(ctx, Home())
    default = Target(usual.name, usual.commit) if usual else None
    own = [refs.current_branch(repo), *(each.branch for each in binding.everywhere(repo).values())]
    wanted: dict[tuple[str, str], tuple[str | None, Target | None]] = {
        (branch, ref.commit): (None, default)
        for branch in own
        if branch and (ref := known.get(refs.HEADS + branch))
    }
    active = items.branches(repo, known, [], items.ACTIVE_DAYS, [])[0]
    unlanded = set(history.walk(repo, [item.commit for item in active], [usual.commit] if usual else []))
    wanted |= {(item.id, item.commit): (None, default) for item in active if item.commit in unlanded}
    for review in (each for each in log.current_reviews() if each.phase == "open"):
        authority = review.authority
        if authority.head and not authority.is_memory:
            is_usual = usual and usual.branch == authority.name
            aim = default if is_usual else Target(authority.name, authority.head)
            name, commit = queue_entries.name_of(review), review.revisions[-1].head
            wanted.pop((f"{authority.remote}/{name}", commit), None)
            wanted[name, commit] = review.id, aim
    if usual:
        history.foresee(repo, [commit for _, commit in wanted], usual.commit)
    judge, found, unjudged = ReviewJudge(ctx, known), [], {}
    for (name, commit), (review_id, aim) in wanted.items():
        try:
            aim = target.find(repo, None, name) if binding.of_branch(repo, name) else aim
            status = gates.evaluate(ctx, commits.tree_of(repo, commit), aim, commit)
            status = judge.with_review(status, aim, name, commit)
            found.append(BranchGates(branch=name, commit=commit, review_id=review_id, status=status))
        except Error as error:
            error.raise_unless("policy_invalid", "invalid_request")
            unjudged[name] = error.message
    return GateOverview(red=health.of_usual_target(ctx), target=_target(ctx), items=found, unjudged=unjudged)


def _target(ctx: Context) -> BranchGates | None:
    with contextlib.suppress(Error):  # There is none, or `unjudged` tells of its policy.
        authority = Authority(ctx.repo, Home(), authorities.of_branch(ctx.repo, None))
        aim = Target(authority.name, authority.existing_head())
        status = gates.evaluate(ctx, authority.tree(aim.commit), aim, aim.commit)
        return BranchGates(branch=aim.name, commit=aim.commit, review_id=None, status=status)
    return None
