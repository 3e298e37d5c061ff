"""Say what you are setting out to do."""

import dataclasses
from pathlib import Path
from typing import Any

from git_agentscm.changes import change, lookups
from git_agentscm.changes.change import Changes
from git_agentscm.changes.work import worktrees
from git_agentscm.changes.work.state import Work
from git_agentscm.commands._work import recording
from git_agentscm.commands._work.recording import Describing, WorkChanged, WorktreeArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Effects, Planned, Write
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Line


class StartArguments(WorktreeArguments, Describing):
    title: Line = argument(..., "TITLE", "One line.")
    on: Line | None = option(None, "CHANGE", "Stack it on this change: as --worktree, but from its commits.")


def run(ctx: Context, args: StartArguments) -> Write[WorkChanged]:
    """You become its lead. All that is recorded here is shared by `sync`, so write notes for a colleague,
    not a transcript.
    """
    given = recording.described(ctx, args) | {"title": args.title}
    if args.worktree or args.on:
        return _start_apart(ctx, args, given)
    if args.path:
        raise invalid("path", "--path goes with --worktree")
    return _start(ctx, args, given | {"branch": args.branch or refs.current_branch(ctx.repo)})


def _start(ctx: Context, args: StartArguments, given: dict[str, Any]) -> Write[WorkChanged]:
    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        waiting = changes.on_branch(given["branch"], me) if given["branch"] else []
        drafts = [each.id for each in waiting if each.open and not each.work and each.lead == me]
        return [given | {"drafts": drafts or None}]

    return recording.change(ctx, args, "start", fields)


def _start_apart(ctx: Context, args: StartArguments, given: dict[str, Any]) -> Write[WorkChanged]:
    """Unless you have a name, the work is led by the new worktree, and so by the agent that runs there."""
    if args.request_id:
        raise invalid("request_id", "--request-id does not go with --worktree")
    new = worktrees.choose(ctx, args.title, args.branch, args.path)
    given = given | {"branch": new.branch}
    if args.on:
        changes = change.read(ctx)
        if not (lower := changes.find(args.on, ctx.me)).open:
            raise invalid("on", f"{args.on} is no open change", command_line("work", "list"))
        new = new.replacing(commit=lookups.existing_tip(changes, lower))
        given |= {"on": lower.id, "on_commit": new.commit}

    def plan() -> Planned[WorkChanged]:
        found, effects = _start(ctx, args, given).plan()
        update = RefUpdate(ref=refs.HEADS + new.branch, old=None, new=new.commit)
        effects = Effects(writes=[*effects.writes, new.path], ref_updates=[update])
        return found.replacing(worktree=new), effects

    def apply() -> WorkChanged:
        worktrees.make(ctx, new)
        there = dataclasses.replace(ctx, repo=ctx.repo.at(Path(new.path)))
        started = _start(there, args, given).apply()
        return started.replacing(worktree=worktrees.set_up(ctx, new, started.work.id))

    return Write(plan, apply)


TOOL = Tool(
    "title intent scope branch source_issue next_action request_id session_id model identity",
    "Record what you are setting out to do. You become its lead. Search for it in the brief first.",
    lambda d: narration.of_work(d["work"]),
)
