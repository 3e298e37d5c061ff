"""Show where you stand, and what to do next."""

import contextlib
from collections.abc import Collection

from git_agentscm.changes import change as changes
from git_agentscm.changes.backlog import Backlog
from git_agentscm.changes.change import Change
from git_agentscm.changes.landing import health, red_target
from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.changes.mailbox import Mailbox
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands import collisions
from git_agentscm.commands.collisions import Collisions, CollisionsArguments
from git_agentscm.commands.lease import list as lease_list
from git_agentscm.commands.lease.list import LeaseList, LeaseListArguments
from git_agentscm.core import lists
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.text import one_line
from git_agentscm.store.model import Model


class AgentLine(Model):
    """An agent has one for each change that it leads, or else for its leases.

    `blocker` and `next_action` are the verdict in a line. A conflict with other work is a `blocker` too.
    """

    name: str
    work_id: str | None = None
    review_id: str | None = None
    title: str | None = None
    branch: str | None = None
    blocker: str | None = None
    next_action: str | None = None
    verdict: Verdict | None = None


class WorkStatus(Model):
    """`own` are the lines of this identity or branch. `uncommitted` counts files, `messages`
    unseen ones, and `tasks` the unclaimed ones.
    """

    red: RedTarget | None
    identity: str
    branch: str | None
    own: list[AgentLine]
    uncommitted: int
    held: list[str]
    messages: int
    others: int
    tasks: int


def run(ctx: Context, args: Acting) -> WorkStatus:
    """Your work and review, what is in their way, your leases and whether you have messages. `status` shows
    this where the branch has no series.
    """
    repo, me, branch = ctx.repo, ctx.me, refs.current_branch(ctx.repo)
    held = lease_list.run(ctx, LeaseListArguments.model_validate({}))
    scan, verdicts = None, Verdicts(ctx, changes.read(ctx))
    with contextlib.suppress(Error):  # As before the first commit.
        scan = collisions.run(
            ctx, CollisionsArguments.model_validate({"mine": True, "worktrees": True, "timeout": 5})
        )
    every = _under_way(verdicts, branch)
    mine = [each for each in every if each.lead == me or (branch and _is_about(each, branch))]
    holders = _holders(held, {each.lead for each in every})
    others = {each.lead for each in every if each not in mine} | ({each.name for each in holders} - {me})
    own = with_others([_line(verdicts, each) for each in mine], scan, None)
    own += [each for each in holders if each.name == me]
    edits = worktree.changes(repo, untracked=True)
    return WorkStatus(
        red=health.of_usual_target(ctx),
        identity=me,
        branch=branch,
        own=own,
        uncommitted=len(edits.tracked) + len(edits.untracked),
        held=[path for lease in held.leases if lease.mine for path in lease.paths],
        messages=len(Mailbox(repo, me, conflicts=False).unseen),
        others=len(others),
        tasks=len(Backlog(ctx, verdicts.changes).tasks),
    )


def _is_about(change: Change, branch: str) -> bool:
    """A landing that is not pushed is also its target's business."""
    target = change.draft.first.authority if change.draft and not change.open else None
    return change.branch == branch or target == refs.HEADS + branch


def lines(verdicts: Verdicts) -> list[AgentLine]:
    every = _under_way(verdicts, refs.current_branch(verdicts.changes.repo))
    verdicts.foresee(every)
    return sorted((_line(verdicts, each) for each in every), key=lambda line: line.name)


def with_others(own: list[AgentLine], scan: Collisions | None, held: LeaseList | None) -> list[AgentLine]:
    """With their conflicts, and with those who only hold leases."""
    found = [line.replacing(blocker=line.blocker or _collision(scan, line.branch)) for line in own]
    return [*found, *_holders(held, {line.name for line in own})]


def _under_way(verdicts: Verdicts, branch: str | None) -> list[Change]:
    """Drafts that have neither work nor a review are left out. A review of several drafts counts once."""
    going_on = [each for each in verdicts.changes.current() if each.work or each.review]
    once = {each.id if each.work or not each.review else each.review.id: each for each in reversed(going_on)}
    return [*reversed(once.values()), *verdicts.unshared_changes(branch)]


def _holders(held: LeaseList | None, leads: Collection[str | None]) -> list[AgentLine]:
    """Those who hold leases, and lead no change."""
    holdings: dict[str, list[str]] = {}
    for lease in held.leases if held else ():
        holdings.setdefault(lease.holder, []).extend(lease.paths)
    return [
        AgentLine(name=name, title=f"holds {lists.few(paths, 2)}")
        for name, paths in holdings.items()
        if name not in leads
    ]


def _line(verdicts: Verdicts, change: Change) -> AgentLine:
    work, review, found = change.work, change.review, verdicts.of(change)
    is_stuck = found.state in ("blocked", "landed")
    # What the lead has declared comes even before the gravest, since a line may be cut.
    said = [each.text for each in found.blockers if each.code == "declared"]
    said += [each.text for each in found.blockers[:1] if each.code != "declared"]
    step = f"wait for a review: {found.next}" if found.state == "in_review" else found.next
    if not step and found.state == "working":
        step = (work and work.text("next_action")) or f"commit, then {command_line('propose')}"
    return AgentLine(
        name=str(change.lead),
        work_id=work.id if work else None,
        review_id=review.id if review else None,
        title=work.text("title") if work else review.submission[1].title if review else None,
        branch=change.branch,
        blocker=one_line("; ".join(said), 200) if is_stuck and said else None,
        next_action=step and one_line(step),
        verdict=found,
    )


def _collision(scan: Collisions | None, branch: str | None) -> str | None:
    """With other work. It keeps neither from landing first, and so is no part of a verdict."""
    items = scan.items if scan else []
    own = {item.id for item in items if f"{refs.HEADS}{branch}" in item.refs or item.id == f"draft:{branch}"}
    for pair in scan.collisions if scan else ():
        if pair.level == "conflict" and len(others := set(pair.items) - own) == 1:
            paths = lists.few(pair.git_merge.conflicted_paths, 2)
            return one_line(f"conflicts with {others.pop()} in {paths}", 200)
    return None


def show(out: Terminal, result: WorkStatus) -> Hints:
    red_target.show(out, result.red)
    out.line("You are ", ("bold", result.identity), f", on {result.branch or 'a detached HEAD'}.")
    for line in (each for each in result.own if each.work_id or each.review_id):
        out.text("work" if line.work_id else "review", f"{line.title} ({line.work_id or line.review_id})")
        out.text("state", line.verdict.state.replace("_", " ") if line.verdict else None)
        out.text("blocker", line.blocker)
        out.text("next", line.next_action)
    out.text("files", f"{result.uncommitted} not committed" if result.uncommitted else "clean")
    out.labelled("you hold", result.held, 5)
    hints = []
    if result.messages:
        hints.append((command_line("inbox", "list"), f"for {count(result.messages, 'message')}"))
    if result.others:
        hints.append((command_line("report"), f"for {count(result.others, 'other agent')}"))
    if result.tasks:
        hints.append((command_line("work", "ready"), f"for {count(result.tasks, 'unclaimed task')}"))
    elif not result.own:
        hints.append((command_line("work", "start", "TITLE"), "to begin a piece of work"))
        hints.append((command_line("init"), "if this branch is a fork that carries patches"))
    return hints
