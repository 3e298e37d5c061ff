import os
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.changes.conversations import views as conversations
from git_agentscm.changes.work import state, views
from git_agentscm.changes.work.state import Long, Setup, Work, WorkEvent
from git_agentscm.changes.work.views import UsageTotals, WorkItem
from git_agentscm.changes.work.worktrees import NewWorktree
from git_agentscm.core import actor, base
from git_agentscm.core.command import Acting, Cli, Context, Effects, Planned, Write
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Model, Text
from git_agentscm.store.unions import WORK

_SETUP = ("model", "effort", "permission_mode", "parent_session_id")

WorkId = Annotated[
    Line | None,
    Cli(positional=True, metavar="WORK"),
    Field(description="Its id, or the start of that. Default: the open work of this branch, or yours."),
]
Word = Annotated[Line | None, Cli(metavar="TEXT")]
Summary = Annotated[Text | None, Cli(("-m", "--summary"), "TEXT")]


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


class WorkChanged(Model):
    """The work as this request left it. `replayed` says that an earlier one with its id had done that."""

    type: Literal["work_change"] = "work_change"
    work: WorkItem
    usage: UsageTotals
    event: Literal["start", "checkpoint", "handover", "finish", "usage"] | None
    replayed: bool
    worktree: NewWorktree | None = None


def described(ctx: Context, args: Describing) -> dict[str, Any]:
    scope = [paths.from_root(ctx.repo, path) or "." for path in args.scope]
    return args.model_dump(include={"intent", "branch", "source_issue"}) | {
        "scope": list(dict.fromkeys(scope)) or None
    }


def _span(repo: Repository, branch: str | None) -> dict[str, str]:
    """Where the branch's own commits are now, so that `work why` finds them once it is gone."""
    head, target = refs.get(repo, f"{refs.HEADS}{branch}"), base.usual(repo)
    start = history.common_ancestor(repo, [head, target.commit]) if head and target else None
    return {"base": start, "head": head} if start and head and start != head else {}


def require_lead(work: Work, me: str | None, args: Leading) -> None:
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


def change(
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


# What a tool that records progress offers.
PROGRESS_FIELDS = (
    "work_id summary decision source_refs next_action generation request_id session_id model identity"
)
