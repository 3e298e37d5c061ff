"""Take the next task, or a named one."""

import contextlib
import dataclasses
from pathlib import Path

from git_agentscm.changes import lookups
from git_agentscm.changes.backlog import Backlog
from git_agentscm.changes.change import Changes, read_own
from git_agentscm.changes.work import claims, state, worktrees
from git_agentscm.changes.work.claims import Markers
from git_agentscm.changes.work.state import Work, WorkEvent
from git_agentscm.changes.work.worktrees import NewWorktree
from git_agentscm.commands._work import recording
from git_agentscm.commands._work.recording import WorkChanged, WorktreeArguments
from git_agentscm.core import base, landings, narration
from git_agentscm.core.command import Acting, Context, Effects, Planned, Write
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.git import refs, remotes, text
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import Error, command_line, git_command, invalid, unmet
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Word
from git_agentscm.store.remote import Remote
from git_agentscm.store.unions import WORK


class ClaimArguments(WorktreeArguments, Acting):
    work_id: Line | None = argument(None, "WORK", "The start of its id. Default: the first that is ready.")
    remote: Word | None = option(
        None, "REMOTE", "Where claims are decided; `.` is this clone. Default: the one that `sync` uses."
    )


def run(ctx: Context, args: ClaimArguments) -> Write[WorkChanged]:
    """You become its lead; or if you have no name, its new worktree does. A task that was given back goes on
    with its branch.

    Two claims never both win. If the remote has work, the claim is pushed there first, with that task alone.
    If a claim is cut off, your next one completes it.
    """
    if args.path and not args.worktree:
        raise invalid("path", "--path goes with --worktree")
    remote = claims.deciding_remote(ctx.repo, args.remote)

    def follow() -> Planned[WorkChanged]:
        with contextlib.ExitStack() as stack:
            markers = Markers(ctx.repo, stack)
            work, new = claims.settle(ctx, remote, lambda old: _decide(ctx, args, remote, markers, old))
            if new and not ctx.planning:
                if not Path(new.path, ".git").exists():
                    worktrees.make(ctx, new)
                work = _pass_to_worktree(ctx, work, new)
                new = worktrees.set_up(ctx, new, work.id)
            if not ctx.planning:
                markers.end(str(work.claim.claim_id))
        writes = [WORK, *([f"{WORK} on {remote.name}"] if remote else []), *([new.path] if new else [])]
        answer = recording.outcome(work, work.claim).replacing(event="claim", worktree=new)
        return answer, Effects(writes=writes)

    return Write(follow, lambda: follow()[0])


def _decide(
    ctx: Context, args: ClaimArguments, remote: Remote | None, markers: Markers, old: str | None
) -> tuple[str | None, tuple[Work, NewWorktree | None]]:
    backlog = Backlog(ctx, changes := read_own(ctx, old))
    named = changes.find(args.work_id, ctx.me, "work") if args.work_id else None
    for work in backlog.open:
        mine = work.claim.by == ctx.me and (not named or named.work is work)
        if mine and (claim_id := work.applied[-1].claim_id) and markers.adopt(claim_id):
            return old, (work, _place(ctx, args, remote, changes, work))
    task = _claimable(backlog, named.work, str(args.work_id)) if named else _next(backlog)
    new = _place(ctx, args, remote, changes, task)
    fields = task.passing_to(ctx.me, takeover=False) | {
        "claim_id": None if ctx.planning else markers.begin(),
        "branch": new.branch if new else task.text("branch") or _topic_branch(ctx, changes),
    }
    commit, task = _with_event(ctx, old, changes.work_log, task, fields)
    return commit, (task, new)


def _next(backlog: Backlog) -> Work:
    if ready := backlog.ready():
        return ready[0]
    causes = [f"{task.label}: {backlog.blockers(task)[0].text}" for task in backlog.tasks[:5]]
    raise Error("nothing_ready", "no task is ready", causes=causes, suggest=command_line("work", "list"))


def _claimable(backlog: Backlog, work: Work | None, name: str) -> Work:
    look = command_line("work", "show", name)
    if not work or work not in backlog.tasks:
        problem = "is no task" if not work else f"is led by {work.lead}" if work.open else f"is {work.phase}"
        raise unmet(f"{name} {problem}", look)
    if blockers := backlog.blockers(work):
        raise unmet(f"{work.label} is not ready: {'; '.join(each.text for each in blockers)}", look)
    return work


def _topic_branch(ctx: Context, changes: Changes) -> str | None:
    """Not one that another change has, whose landing would finish the task too."""
    branch, target = refs.current_branch(ctx.repo), base.usual(ctx.repo)
    if not branch or (target and branch == target.branch):
        return None
    return None if any(each.open for each in changes.on_branch(branch, ctx.me)) else branch


def _place(
    ctx: Context, args: ClaimArguments, remote: Remote | None, changes: Changes, task: Work
) -> NewWorktree | None:
    """A new branch begins at a commit of the target that has what the task comes after."""
    repo, branch = ctx.repo, task.text("branch")
    if not args.worktree:
        return None
    if branch and (remotes.branch_tip(repo, branch) or changes.drafts_of(task)):
        tip = refs.get(repo, refs.HEADS + branch) or lookups.existing_tip(changes, changes.find(task.id))
        return _earlier_place(ctx, branch, tip, args.path)
    name = text.slug(task.text("title") or "")
    is_used = any(work.text("branch") == name for work in changes.all_work(ended=0))
    new = worktrees.choose(ctx, f"{task.id[4:10]} {name}" if is_used else name, branch, args.path)
    needed = []
    for each in map(changes.find, task.after):  # Plain git records no landing.
        needed += [*([each.draft.latest.head] if each.draft else []), *each.landings][-1:]

    def has_them(tip: str) -> bool:
        return all(repo.objects.info(commit) and landings.has_landed(repo, tip, commit) for commit in needed)

    if has_them(new.commit):
        return new
    target = refs.HEADS + base.find_base(repo, base.listing(repo), None).branch
    if remote:
        remote.fetch(target)
    for start in (remote.value(target) if remote else None, refs.get(repo, target)):
        if start and has_them(start):
            return new.replacing(commit=start)
    raise unmet(f"what {task.label} comes after has landed, but the target lacks it here", "git fetch")


def _earlier_place(ctx: Context, branch: str, tip: str, path: str | None) -> NewWorktree:
    """The branch's worktree with its edits, if it has one beside the main one."""
    for each in uncommitted.checkouts(ctx.repo)[1:]:
        if each.branch == refs.HEADS + branch and each.path.exists():
            if not (ctx.repo.at(each.path).git_dir / "index").exists():
                removal = git_command("worktree", "remove", "-ff", str(each.path))
                raise unmet(f"git was cut off while it made {each.path}; remove it, and claim again", removal)
            return NewWorktree(path=str(each.path), branch=branch, commit=tip)
    if (new := worktrees.choose_for(ctx, branch, tip, path)).detached:
        raise unmet(f"{branch}, the task's branch, is checked out", "git worktree list")
    return new


def _pass_to_worktree(ctx: Context, work: Work, new: NewWorktree) -> Work:
    """A worktree has an identity only once it exists. The task is taken by then, so no remote is asked."""
    lead = dataclasses.replace(ctx, repo=ctx.repo.at(Path(new.path))).me
    if lead == work.lead and new.branch == work.text("branch"):
        return work
    fields = work.passing_to(lead, takeover=False) | {"claim_id": work.claim.claim_id, "branch": new.branch}

    def edit(old: str | None) -> tuple[str | None, Work]:
        return _with_event(ctx, old, state.load_open(ctx.repo, old)[1], work, fields)

    return unions.update(ctx.repo, WORK, "work claim", edit)


def _with_event(
    ctx: Context, old: str | None, log: events.EventLog[WorkEvent], work: Work, fields: dict[str, object]
) -> tuple[str | None, Work]:
    added = events.Appender(ctx.repo, old, log)
    event = added.new(WorkEvent, ctx.me, fields)
    key = added.add(state.FOLDER, work.id, event)
    return added.write(), Work(work.id, work.events | {key: event})


TOOL = Tool(
    "work_id identity",
    "Become the lead of the next task that is ready, or of a named one, on the branch that is checked out.",
    lambda d: narration.of_work(d["work"]),
)
