"""The commands that add an event."""

import dataclasses
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.core import actor, base
from git_agentscm.core.command import Acting, Arguments, Cli, Context, Effects, Planned, Write
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Line, Model, Text
from git_agentscm.store.unions import WORK
from git_agentscm.work import completions, state, views, worktrees
from git_agentscm.work.conversations import views as conversations
from git_agentscm.work.state import Long, ReportedAction, Setup, Tokens, Usage, Work, WorkEvent
from git_agentscm.work.views import UsageTotals, WorkItem
from git_agentscm.work.worktrees import NewWorktree

_SETUP = ("model", "effort", "permission_mode", "parent_session_id")

WorkId = Annotated[
    Line | None,
    Cli(positional=True, metavar="WORK"),
    Field(description="Its id, or the start of that. Default: the open work of this branch, or yours."),
]
Word = Annotated[Line | None, Cli(metavar="TEXT")]
Summary = Annotated[Text | None, Cli(("-m", "--summary"), "TEXT")]
Count = Annotated[Tokens | None, Cli(metavar="N"), Field(description="Since the last report.")]


class Reporting(Acting):
    request_id: Annotated[Line | None, Cli(metavar="ID")] = Field(
        None,
        description="Makes the command safe to repeat: a repeat writes nothing, and gets the same answer.",
    )
    session_id: Annotated[Line | None, Cli(("--session",), "ID")] = Field(
        None, description="The agent's session."
    )
    parent_session_id: Annotated[Line | None, Cli(("--parent-session",), "ID")] = Field(
        None, description="The session that started it."
    )
    model: Word = Field(None, description="The model at work.")
    effort: Word = Field(None, description="Its effort setting.")
    permission_mode: Word = Field(None, description="Its permission mode.")


class WorkProgressArguments(Reporting):
    next_action: Annotated[Text | None, Cli(("--next",), "TEXT")] = Field(
        None, description="What to do next."
    )
    decision: Annotated[Text | None, Cli(metavar="TEXT")] = Field(
        None, description="What was decided, and why."
    )
    source_refs: Annotated[list[Long], Cli(("--ref",), "REF")] = Field(
        [],
        max_length=100,
        description="What the decision rests on: any identifier, version:N of this work, or event:ID of "
        "its conversation.",
    )


class Describing(WorkProgressArguments):
    intent: Annotated[Text | None, Cli(metavar="TEXT")] = Field(None, description="What it is for.")
    scope: Annotated[list[Long], Cli(metavar="PATH")] = Field(
        [], max_length=1000, description="The paths that it will touch. Can be repeated."
    )
    branch: Annotated[Long | None, Cli(metavar="BRANCH")] = Field(
        None, description="Its branch. At the start, the default is the one checked out."
    )
    source_issue: Annotated[Line | None, Cli(("--issue",), "ISSUE")] = Field(
        None, description="A number or a URL."
    )


class Leading(WorkProgressArguments):
    work_id: WorkId = None
    summary: Summary = Field(None, description="Where it stands.")
    generation: Annotated[int | None, Cli(metavar="N")] = Field(
        None, ge=1, description="Refuse, with `not_lead`, unless the work is still in this generation."
    )


class StartArguments(Describing):
    title: Annotated[Line, Cli(positional=True, metavar="TITLE")] = Field(description="One line.")
    worktree: bool = Field(False, description="Make its branch, from the target, and a worktree for that.")
    path: Annotated[str | None, Cli(metavar="FOLDER")] = Field(
        None, min_length=1, description="For that worktree. Default: REPOSITORY-BRANCH, beside the main one."
    )


class OwnCommand(Arguments):
    ran: Annotated[Text | None, Cli(metavar="COMMAND")] = Field(
        None, description="A command that you ran yourself. It is shown, and satisfies no gate."
    )
    exit_status: Annotated[int | None, Cli(metavar="N")] = Field(
        None, ge=0, le=255, description="How that ended. Without it, it has only begun."
    )


class EarlierEvent(OwnCommand):
    summary: Text | None = None
    decision: Text | None = None
    next_action: Text | None = None


class CheckpointArguments(Leading, Describing, OwnCommand):
    events: Annotated[list[EarlierEvent], Cli(hidden=True)] = Field(
        [], max_length=100, description="What happened before, in order. All is recorded, or nothing."
    )
    blockers: Annotated[list[Text], Cli(("--blocker",), "TEXT")] = Field(
        [], max_length=100, description="Add something that is in the way. Can be repeated."
    )
    unblock: bool = Field(False, description="Remove the earlier blockers.")


class HandoverArguments(Leading):
    to: Annotated[Line | None, Cli(metavar="NAME")] = Field(None, description="As its lead, pass it to NAME.")
    take: bool = Field(False, description="Take it over from whoever leads it. Say why with -m.")


class FinishArguments(Leading):
    abandon: bool = Field(False, description="It ends without being done.")


class UsageArguments(Reporting):
    work_id: WorkId = None
    input_tokens: Count = None
    output_tokens: Count = None
    cached_tokens: Count = None


class WorkChanged(Model):
    """The work as this request left it. `replayed` says that an earlier one with its id had done that."""

    type: Literal["work_change"] = "work_change"
    work: WorkItem
    usage: UsageTotals
    event: Literal["start", "checkpoint", "handover", "finish", "usage"] | None
    replayed: bool
    worktree: NewWorktree | None = None


def start(ctx: Context, args: StartArguments) -> Write[WorkChanged]:
    """You become its lead. All that is recorded here is shared by `sync`, so write notes for a colleague,
    not a transcript.
    """
    repo = ctx.repo
    name = os.fsdecode(repo.committer or b"").partition(" <")[0]
    owner = name.encode(errors="replace")[:200].decode(errors="ignore")
    given = _described(ctx, args) | {"title": args.title, "owner": owner or None}
    if args.path and not args.worktree:
        raise invalid("path", "--path goes with --worktree")
    if args.worktree:
        return _start_apart(ctx, args, given)
    return _change(
        ctx, args, "start", lambda *_: given | {"branch": args.branch or refs.current_branch(repo)}
    )


def _start_apart(ctx: Context, args: StartArguments, given: dict[str, Any]) -> Write[WorkChanged]:
    """Unless you have a name, the work is led by the new worktree, and so by the agent that runs there."""
    if args.request_id:
        raise invalid("request_id", "--request-id does not go with --worktree")
    new = worktrees.choose(ctx, args.title, args.branch, args.path)
    given = given | {"branch": new.branch}

    def plan() -> Planned[WorkChanged]:
        found, effects = _change(ctx, args, "start", lambda *_: given).plan()
        update = RefUpdate(ref=refs.HEADS + new.branch, old=None, new=new.commit)
        effects = Effects(writes=[*effects.writes, new.path], ref_updates=[update])
        return found.model_copy(update={"worktree": new}), effects

    def apply() -> WorkChanged:
        worktrees.make(ctx, new)
        there = dataclasses.replace(ctx, repo=ctx.repo.at(Path(new.path)))
        started = _change(there, args, "start", lambda *_: given).apply()
        return started.model_copy(update={"worktree": worktrees.set_up(ctx, new)})

    return Write(plan, apply)


def checkpoint(ctx: Context, args: CheckpointArguments) -> Write[WorkChanged]:
    """Only the lead can. What is not given stays as it was; decisions and blockers add up."""
    given = _described(ctx, args) | {"action": _action(args)}
    earlier = [
        each.model_dump(exclude=set(OwnCommand.model_fields)) | {"action": _action(each)}
        for each in args.events
    ]
    if not args.model_fields_set - {"work_id", "identity", "generation", "request_id"}:
        raise invalid(None, "a checkpoint needs something to record, such as -m, --next or --decision")

    def fields(work: Work, me: str) -> dict[str, Any]:
        _require_lead(work, me, args)
        blockers = list(dict.fromkeys([*([] if args.unblock else work.texts("blockers")), *args.blockers]))
        return given | {"blockers": blockers if args.unblock or args.blockers else None}

    return _change(ctx, args, "checkpoint", fields, earlier)


def _action(args: OwnCommand) -> ReportedAction | None:
    if args.exit_status is not None and not args.ran:
        raise invalid("exit_status", "--exit-status goes with --ran")
    return ReportedAction(command=args.ran, exit_status=args.exit_status) if args.ran else None


def handover(ctx: Context, args: HandoverArguments) -> Write[WorkChanged]:
    """Either way the generation rises, and the old lead is fenced: its commands get `not_lead`, and what it
    wrote meanwhile in another clone is kept but has no effect.
    """
    if bool(args.to) == args.take:
        raise invalid("to", "give either --to NAME or --take")
    if args.take and not args.summary:
        raise invalid("summary", "--take needs a reason, with -m, which the old lead will be shown")

    def fields(work: Work, me: str) -> dict[str, Any]:
        _require_lead(work, None if args.take else me, args)
        seen = [key for key, event in work.events.items() if event.generation == work.generation]
        to = actor.checked(args.to or me, "to")
        return {"generation": work.generation + 1, "to": to, "takeover": args.take, "seen": seen}

    return _change(ctx, args, "handover", fields)


def finish(ctx: Context, args: FinishArguments) -> Write[WorkChanged]:
    """Only the lead can. Finished work can still be shown, searched, and have its usage reported."""

    def fields(work: Work, me: str) -> dict[str, Any]:
        _require_lead(work, me, args)
        return {"outcome": "abandoned" if args.abandon else "done"}

    change = _change(ctx, args, "finish", fields)

    def apply() -> WorkChanged:
        done = change.apply()
        completions.report(ctx.repo, actor.identify(ctx.repo, args.identity).name, done.work.id)
        return done

    return Write(change.plan, apply)


def usage(ctx: Context, args: UsageArguments) -> Write[WorkChanged]:
    """Anyone can report, and reports add up. Without numbers it only shows the totals. What was never
    reported is unknown, not zero.
    """
    counts = args.model_dump(include=set(Usage.model_fields), exclude_none=True)

    def fields(work: Work, me: str) -> dict[str, Any] | None:
        if counts:
            return {"usage": Usage(**counts)}
        known = any(
            e.setup and (e.setup.session_id, e.setup.model) == (args.session_id, args.model)
            for e in work.events.values()
        )
        return {} if args.model and not known else None

    return _change(ctx, args, "usage", fields)


def _described(ctx: Context, args: Describing) -> dict[str, Any]:
    scope = [paths.from_root(ctx.repo, path) or "." for path in args.scope]
    return args.model_dump(include={"intent", "branch", "source_issue"}) | {
        "scope": list(dict.fromkeys(scope)) or None
    }


def _span(repo: Repository, branch: str | None) -> dict[str, str]:
    """Where the branch's own commits are now, so that `work why` finds them once it is gone."""
    head, target = refs.get(repo, f"{refs.HEADS}{branch}"), base.usual(repo)
    start = history.common_ancestor(repo, [head, target.commit]) if head and target else None
    return {"base": start, "head": head} if start and head and start != head else {}


def _require_lead(work: Work, me: str | None, args: Leading) -> None:
    """With `me` as None, anyone may."""
    if not work.open:
        raise Error(
            "precondition_failed", f"{work.id} is {work.phase}", suggest=command_line("work", "show", work.id)
        )
    take = command_line("work", "handover", work.id, "--take", "-m", "REASON")
    if me and work.rivals:
        message = (
            f"{' and '.join(work.rivals)} each took over {work.id}, so it has no lead until one does so again"
        )
        raise Error("not_lead", message, suggest=take)
    if args.generation not in (None, work.generation):
        message = (
            f"{work.id} is in generation {work.generation}, led by {work.lead}, and not in {args.generation}"
        )
        raise Error("not_lead", message, suggest=command_line("work", "show", work.id))
    if me and me != work.lead:
        last = [event for event in work.applied if event.takeover and event.generation == work.generation]
        raise Error(
            "not_lead",
            f"{work.id} is led by {work.lead}, in generation {work.generation}, and you are {me}",
            causes=[f"it was taken over: {event.summary}" for event in last],
            suggest=command_line("work", "show", work.id) if last else take,
        )


def _change(
    ctx: Context,
    args: Reporting,
    kind: str,
    fields: Callable[[Any, str], dict[str, Any] | None],
    batch: Sequence[dict[str, Any]] = (),
) -> Write[WorkChanged]:
    """`batch` has the fields of further events, which come before the request's own."""
    repo, me = ctx.repo, actor.identify(ctx.repo, args.identity).name
    branch = refs.current_branch(repo)
    request = events.digest(
        unions.encode(args.model_dump(exclude={"identity"}, exclude_defaults=True) | {"": kind})
    )
    common = args.model_dump(include={"request_id", "summary", "decision", "next_action"})
    if reported := args.model_dump(include={"session_id", *_SETUP}, exclude_none=True):
        common["setup"] = Setup(**{"session_id": me} | reported)
    # The same request starts the same work in any clone.
    seed = unions.encode({me: args.request_id}) if args.request_id else os.urandom(16)

    def decide(commit: str | None) -> tuple[str | None, WorkChanged]:
        """The ref's next value, and the answer."""
        given = getattr(args, "work_id", None)
        works, log = (
            state.load(repo, commit) if args.request_id else state.load_for(repo, commit, given, branch)
        )
        if args.request_id and (earlier := _replay(works, me, args.request_id, request)):
            return commit, _outcome(earlier, list(earlier.events.values())[-1], replayed=True)
        if kind == "start":
            work = Work(f"wrk_{events.digest(seed)[:12]}", {})
        else:
            work = state.choose(works, given, me, branch, finished=kind == "usage")
        if (own := fields(work, me)) is None:
            return commit, _outcome(work, None, replayed=False)
        defaults: dict[str, Any] = {
            "generation": work.generation if work.events else 1,
            "source_refs": _refs(repo, args, work),
        }
        if kind in ("checkpoint", "finish"):
            defaults |= _span(repo, own.get("branch") or work.text("branch"))
        added, after = events.Appender(repo, commit, log), dict(work.events)
        shared = {"kind": kind, "generation": defaults["generation"], "request_id": args.request_id}
        for number, each in enumerate([*batch, defaults | common | own]):
            digest = f"{request}-{number}" if number < len(batch) else request
            event = added.new(WorkEvent, me, shared | each | {"request_digest": args.request_id and digest})
            after[added.add(state.FOLDER, work.id, event)] = event
        return added.write(), _outcome(Work(work.id, after), event, replayed=False)

    def plan() -> Planned[WorkChanged]:
        new, answer = decide(old := refs.get(repo, WORK))
        return answer, Effects(writes=[WORK] if new != old else [])

    return Write(plan, lambda: unions.update(repo, WORK, f"work {kind}", decide))


def _outcome(work: Work, event: WorkEvent | None, *, replayed: bool) -> WorkChanged:
    kind = event.kind if event else None
    return WorkChanged(work=views.item(work), usage=views.usage(work), event=kind, replayed=replayed)


def _replay(works: list[Work], me: str, request_id: str, request: str) -> Work | None:
    """The work as it was just after the request."""
    for work in works:
        for number, event in enumerate(work.events.values(), 1):
            if (event.by, event.request_id) == (me, request_id):
                if str(event.request_digest).startswith(f"{request}-"):
                    continue  # Of the request's batch. Its own event follows.
                if event.request_digest != request:
                    raise Error(
                        "request_id_reused", f"{request_id} was the id of another request, on {work.id}"
                    )
                return Work(work.id, dict(list(work.events.items())[:number]))
    return None


def _refs(repo: Repository, args: Reporting, work: Work) -> list[str] | None:
    if not isinstance(args, WorkProgressArguments) or not args.source_refs:
        return None
    if not args.decision:
        raise invalid("source_refs", "--ref belongs to a --decision")
    for ref in args.source_refs:
        cited = re.fullmatch(r"event:([0-9a-f]{8}-[0-9]+)", ref)
        if cited and cited[1] not in {each.id for each in conversations.events_of(repo, work.id)}:
            raise invalid("source_refs", f"{ref} is not an event of this work's conversation")
        found = re.fullmatch(r"version:([0-9]{1,9})", ref)
        if ref.startswith("version:") and not (found and 1 <= int(found[1]) <= len(work.applied)):
            raise invalid(
                "source_refs", f"{ref} is not an earlier version of this work, which has {len(work.applied)}"
            )
    return args.source_refs
