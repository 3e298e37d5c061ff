"""Show where you stand, and what to do next."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from git_agentscm.changes.inbox.messages import Mailbox
from git_agentscm.changes.review import approvals, review_log
from git_agentscm.changes.review.authority import Home
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.work.state import Work
from git_agentscm.checks.gates import GateArguments, GateStatus
from git_agentscm.commands import collisions
from git_agentscm.commands.collisions import Collisions, CollisionsArguments
from git_agentscm.commands.gate import status as gate_status
from git_agentscm.commands.lease import list as lease_list
from git_agentscm.commands.lease._leases import LeaseList, LeaseListArguments
from git_agentscm.commands.work import _readings
from git_agentscm.core import actor, lists
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count, git_command
from git_agentscm.git.text import one_line
from git_agentscm.store.model import Model


class AgentLine(Model):
    """An agent has one for each open piece of work, or else for each review or for its leases."""

    name: str
    work_id: str | None = None
    review_id: str | None = None
    title: str | None = None
    branch: str | None = None
    blocker: str | None = None
    next_action: str | None = None


class Surroundings(NamedTuple):
    """What is null could not be read. `gates` is by branch."""

    collisions: Collisions | None
    leases: LeaseList | None
    gates: Mapping[str, GateStatus]


class WorkStatus(Model):
    """`own` are the lines of this identity or branch. `uncommitted` counts files, and `messages`
    unseen ones.
    """

    type: Literal["work_status"] = "work_status"
    identity: str
    branch: str | None
    own: list[AgentLine]
    uncommitted: int
    held: list[str]
    messages: int
    others: int


def run(ctx: Context, args: Acting) -> WorkStatus:
    """Your work and review, what is in their way, your leases and whether you have messages. `status` shows
    this where the branch has no series.
    """
    repo, me, branch = ctx.repo, actor.identify(ctx.repo, args.identity).name, refs.current_branch(ctx.repo)
    held = lease_list.run(ctx, LeaseListArguments.model_validate({"identity": args.identity}))
    scan, gates = None, {}
    with contextlib.suppress(Error):  # As before the first commit.
        scan = collisions.run(
            ctx, CollisionsArguments.model_validate({"mine": True, "worktrees": True, "timeout": 5})
        )
        gates = {branch: gate_status.run(ctx, GateArguments.model_validate({}))} if branch else {}
    every = lines(ctx, Surroundings(scan, held, gates))
    own = [line for line in every if line.name == me or (branch and line.branch == branch)]
    changes = worktree.changes(repo, untracked=True)
    return WorkStatus(
        identity=me,
        branch=branch,
        own=own,
        uncommitted=len(changes.tracked) + len(changes.untracked),
        held=[path for lease in held.leases if lease.mine for path in lease.paths],
        messages=len(Mailbox(repo, me, conflicts=False).unseen),
        others=len({line.name for line in every if line not in own}),
    )


def lines(ctx: Context, around: Surroundings) -> list[AgentLine]:
    log, works = review_log.read(ctx, Home()), [work for work in _readings.load_open(ctx) if work.open]
    reviews = {
        review.drafts[0].first.branch or review.id: review
        for review in log.current_reviews()
        if review.phase != "merged" and all(draft.live for draft in review.drafts)
    }
    found = [_line(log, around, work, reviews.get(work.text("branch") or "")) for work in works]
    branches = {line.branch for line in found}
    found += [_line(log, around, None, review) for key, review in reviews.items() if key not in branches]
    holdings: dict[str, list[str]] = {}
    for lease in around.leases.leases if around.leases else ():
        holdings.setdefault(lease.holder, []).extend(lease.paths)
    named = {line.name for line in found}
    found += [
        AgentLine(name=name, title=f"holds {_few(paths)}")
        for name, paths in holdings.items()
        if name not in named
    ]
    return sorted(found, key=lambda line: line.name)


def _line(log: ReviewLog, around: Surroundings, work: Work | None, review: Review | None) -> AgentLine:
    if work:
        name, title, branch = work.lead, work.text("title"), work.text("branch")
    else:
        assert review
        name, title, branch = review.author, review.submission[1].title, review.drafts[0].first.branch
    blocker, step = next(_obstacles(around, work, review, branch), (None, None))
    if review and not step:
        rules = log.authority_of(review).rules
        approved = len(approvals.counted(approvals.judge(log, review, rules))) >= max(rules.to_land, 1)
        step = (
            command_line("land", review.id)
            if approved
            else f"wait for a review: {command_line('review', 'diff', branch or review.id)}"
        )
    if not step:
        gate = around.gates.get(branch or "")
        unmet = next((each.next_action for each in gate.gates if each.next_action), None) if gate else None
        step = (work and work.text("next_action")) or unmet or f"commit, then {command_line('propose')}"
    return AgentLine(
        name=name,
        work_id=work.id if work else None,
        review_id=review.id if review else None,
        title=title,
        branch=branch,
        blocker=blocker and one_line(blocker, 200),
        next_action=one_line(step),
    )


def _obstacles(
    around: Surroundings, work: Work | None, review: Review | None, branch: str | None
) -> Iterator[tuple[str, str | None]]:
    """The worst first, each with what to do about it."""
    for rejection in review.rejections.values() if review else ():
        yield (
            f"rejected by {rejection.by}: {rejection.body or 'no reason'}",
            f"fix it, then {command_line('propose')}",
        )
    for text in work.texts("blockers") if work else ():
        yield text, work.text("next_action") if work else None
    if scan := around.collisions:
        own = [
            item
            for item in scan.items
            if f"{refs.HEADS}{branch}" in item.refs or item.id == f"draft:{branch}"
        ]
        for item in own:
            if item.base_merge.result == "conflict":
                yield (
                    f"conflicts with {scan.base} in {_few(item.base_merge.conflicted_paths)}",
                    git_command("rebase", scan.base),
                )
        ids = {item.id for item in own}
        for pair in scan.collisions:
            if pair.level == "conflict" and len(others := set(pair.items) - ids) == 1:
                other = others.pop()
                step = git_command("rebase", other) if other == scan.base.partition("/")[2] else None
                yield f"conflicts with {other} in {_few(pair.git_merge.conflicted_paths)}", step
    for gate in around.gates[branch].gates if branch and branch in around.gates else ():
        if gate.state == "failed":
            yield f"{gate.name} has failed", gate.next_action


def _few(paths: Sequence[str]) -> str:
    return ", ".join(paths[:2]) + (f" and {len(paths) - 2} more" if paths[2:] else "")


def show(out: Terminal, result: WorkStatus) -> lists.Hints:
    out.line(
        "You are ",
        ("bold", result.identity),
        f", on {result.branch or 'a detached HEAD'}.",
    )
    for line in (each for each in result.own if each.work_id or each.review_id):
        lists.text(
            out, "work" if line.work_id else "review", f"{line.title} ({line.work_id or line.review_id})"
        )
        lists.text(out, "blocker", line.blocker)
        lists.text(out, "next", line.next_action)
    lists.text(out, "files", f"{result.uncommitted} not committed" if result.uncommitted else "clean")
    lists.labelled(out, "you hold", result.held, 5)
    hints = []
    if result.messages:
        hints.append((command_line("inbox", "list"), f"for {count(result.messages, 'message')}"))
    if result.others:
        hints.append((command_line("report"), f"for {count(result.others, 'other agent')}"))
    if not result.own:
        hints.append((command_line("work", "start", "TITLE"), "to begin a piece of work"))
        hints.append((command_line("init"), "if this branch is a fork that carries patches"))
    return hints
