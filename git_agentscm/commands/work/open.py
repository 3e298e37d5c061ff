"""Get a worktree of a change, to try it or to pick it up."""

from git_agentscm.changes import change, lookups
from git_agentscm.changes.news import News
from git_agentscm.changes.work import worktrees
from git_agentscm.changes.work.worktrees import NewWorktree
from git_agentscm.core.command import Acting, Context, Effects, Planned, Write
from git_agentscm.core.declarations import argument, flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.text import shell_word
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Line, Model


class OpenArguments(Acting):
    change: Line = argument(..., "CHANGE", "Its branch, or the start of any of its ids.")
    path: str | None = option(None, "FOLDER", "Default: beside the main worktree.", min_length=1)
    set_up: bool = flag(
        "Copy the files of .worktreeinclude, and run the set-up command on the change's code."
    )


class WorkOpened(Model):
    worktree: NewWorktree
    lead: str | None


def run(ctx: Context, args: OpenArguments) -> Write[WorkOpened]:
    """Fetches the records, and checks the change out. You become neither its lead nor an author, so you can
    still approve it. HEAD is detached if its branch is in use here, or holds something else.
    """
    if not ctx.planning:
        News(ctx).wait(0)
    changes = change.read(ctx)
    found = changes.find(args.change, ctx.me)
    tip = lookups.existing_tip(changes, found)
    new = worktrees.choose_for(ctx, found.branch or str(found.id), tip, args.path)
    opened, ref = WorkOpened(worktree=new, lead=found.lead), refs.HEADS + new.branch

    def plan() -> Planned[WorkOpened]:
        is_new = not new.detached and not refs.get(ctx.repo, ref)
        made = [RefUpdate(ref=ref, old=None, new=new.commit)] if is_new else []
        return opened, Effects(writes=[new.path], ref_updates=made)

    def apply() -> WorkOpened:
        worktrees.make(ctx, new)
        if not args.set_up:  # Nobody may have reviewed the code yet, and those files are often secrets.
            return opened
        return opened.replacing(worktree=worktrees.set_up(ctx, new, found.work.id if found.work else None))

    return Write(plan, apply)


def show(out: Terminal, result: WorkOpened) -> Hints:
    new = result.worktree
    out.line("Would open " if out.planning else "Opened ", ("bold", new.branch), f" at {new.commit[:10]}")
    out.text("worktree", new.path + (", with a detached HEAD" if new.detached else ""))
    out.text("lead", result.lead)
    out.text("set-up", new.setup)
    return [] if out.planning else [(f"cd {shell_word(new.path)}", "to work there")]
