"""Adding an event to a piece of work: the arguments, the checks, the outcome and its text."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.changes import backlog, leases, transaction
from git_agentscm.changes.change import Changes, read_own
from git_agentscm.changes.conversations import views as conversations
from git_agentscm.changes.inbox import letters, seen
from git_agentscm.changes.inbox.letters import Letter
from git_agentscm.changes.lookups import implied_work
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.transaction import Transaction
from git_agentscm.changes.work import state, views
from git_agentscm.changes.work.state import Long, Setup, Work, WorkEvent
from git_agentscm.changes.work.views import MAX_AFTER, UsageTotals, WorkItem
from git_agentscm.changes.work.worktrees import NewWorktree
from git_agentscm.commands._work import display
from git_agentscm.core import base, lists
from git_agentscm.core.command import Acting, Arguments, Cli, Context, Effects, Planned, Write
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import Error, command_line, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import shell_word
from git_agentscm.leases.authority import REF as LEASES
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Model, Text
from git_agentscm.store.unions import WORK

_SETUP = ("model", "effort", "permission_mode", "parent_session_id")
_DONE = {
    "start": "Started",
    "claim": "Claimed",
    "checkpoint": "Recorded a checkpoint of",
    "handover": "Changed the lead of",
    "finish": "Finished",
    "usage": "Recorded usage of",
    None: "Usage of",
}

WorkId = Annotated[
    Line | None,
    Cli(positional=True, metavar="WORK"),
    Field(description="Its branch, or the start of any of its ids. Default: this branch's, or yours."),
]
Word = Annotated[Line | None, Cli(metavar="TEXT")]
Summary = Annotated[Text | None, Cli(("-m", "--summary"), "TEXT")]


class Reporting(Acting):
    request_id: Line | None = option(
        None, "ID", "Makes the command safe to repeat: a repeat writes nothing, and gets the same answer."
    )
    session_id: Line | None = option(None, "--session ID", "The agent's session.")
    parent_session_id: Line | None = option(None, "--parent-session ID", "The session that started it.")
    model: Word = Field(None, description="The model at work.")
    effort: Word = Field(None, description="Its effort setting.")
    permission_mode: Word = Field(None, description="Its permission mode.")


class WorkProgressArguments(Reporting):
    next_action: Text | None = option(None, "--next TEXT", "What to do next.")
    decision: Text | None = option(None, "TEXT", "What was decided, and why.")
    source_refs: list[Long] = option(
        [],
        "--ref REF",
        "What the decision rests on: any identifier, version:N of this work, or event:ID of its "
        "conversation.",
        max_length=100,
    )


class Describing(WorkProgressArguments):
    intent: Text | None = option(None, "TEXT", "What it is for.")
    scope: list[Long] = option([], "PATH", "The paths that it will touch. Can be repeated.", max_length=1000)
    branch: Long | None = option(
        None, "BRANCH", "Its branch. At the start, the default is the one checked out."
    )
    source_issue: Line | None = option(None, "--issue ISSUE", "A number or a URL.")


class Planning(Describing):
    after: list[Line] = option([], "WORK", "Work that must land before it starts. Can be repeated.")
    priority: int | None = option(
        None, "N", "Higher is claimed sooner. At first it is 0.", ge=-1_000_000, le=1_000_000
    )


class WorktreeArguments(Arguments):
    worktree: bool = flag("Make its branch, from the target, and a worktree for that.")
    path: str | None = option(
        None, "FOLDER", "For that worktree. Default: REPOSITORY-BRANCH, beside the main one.", min_length=1
    )


class Leading(WorkProgressArguments):
    work_id: WorkId = None
    summary: Summary = Field(None, description="Where it stands.")
    generation: int | None = option(
        None, "N", "Refuse, with `not_lead`, unless the work is still in this generation.", ge=1
    )


class WorkChanged(Model):
    """The work as this request left it. `replayed` says that an earlier one with its id had done that.

    `leases` has the paths whose leases were handed over, or released.
    """

    type: Literal["work_change"] = "work_change"
    work: WorkItem
    usage: UsageTotals
    event: Literal["start", "claim", "checkpoint", "handover", "finish", "usage"] | None
    replayed: bool
    worktree: NewWorktree | None = None
    leases: list[str] = []


def described(ctx: Context, args: Describing) -> dict[str, Any]:
    scope = [paths.from_root(ctx.repo, path) or "." for path in args.scope]
    return args.model_dump(include={"intent", "branch", "source_issue"}) | {
        "scope": list(dict.fromkeys(scope)) or None
    }


def planned(changes: Changes, work: Work, args: Planning, dropped: Sequence[str] = ()) -> dict[str, Any]:
    after, gone = work.after, []
    for name in dropped:
        gone.append(key := name if name in after else changes.find(name, part="work").id)
        if key not in after:
            raise invalid("not_after", f"{work.id} does not come after {name}")
    added = list(dict.fromkeys(backlog.prerequisites(changes, work, args.after)))
    if len(set(after).difference(gone).union(added)) > MAX_AFTER:
        raise invalid("after", f"a task can come after at most {MAX_AFTER} others")
    return {"priority": args.priority, "after": added or None, "not_after": gone or None}


def _owner(repo: Repository) -> str | None:
    name = os.fsdecode(repo.committer or b"").partition(" <")[0]
    return name.encode(errors="replace")[:200].decode(errors="ignore") or None


def live_drafts(changes: Changes, key: str) -> list[Draft]:
    found = changes.find(key)
    drafts = changes.drafts_of(found.work) if found.work else [found.draft]
    return [draft for draft in drafts if draft and draft.live]


def _whereabouts(repo: Repository, branch: str | None, *, is_lead: bool) -> dict[str, object]:
    """With where the branch's own commits are now, so that `work why` finds them once it is gone."""
    head, target = refs.get(repo, f"{refs.HEADS}{branch}"), base.usual(repo)
    start = history.common_ancestor(repo, [head, target.commit]) if head and target else None
    span = {"base": start, "head": head} if start and start != head else {}
    return {**span, "in_worktree": (is_lead and branch == refs.current_branch(repo)) or None}


def require_lead(work: Work, me: str | None, args: Leading, *, under_review: bool = False) -> None:
    """With `me` as None, anyone may. Work that is done still has a lead while it is `under_review`."""
    look = command_line("work", "show", work.id)
    if not work.open and not under_review:
        raise unmet(f"{work.id} is {work.phase}", look)
    if args.generation not in (None, work.generation):
        message = (
            f"{work.id} is in generation {work.generation}, led by {work.lead}, and not in {args.generation}"
        )
        raise Error("not_lead", message, suggest=look)
    if me and (work.rivals or me != work.lead):
        raise work.not_lead(me)


def change(
    ctx: Context, args: Reporting, kind: str, fields: Callable[[Changes, Work, str], list[dict[str, Any]]]
) -> Write[WorkChanged]:
    """`fields` gives those of each event to add. The last is the request's own."""
    repo, me = ctx.repo, ctx.me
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
        if earlier := _replay(repo, commit, me, args.request_id, request):
            return commit, outcome(earlier, list(earlier.events.values())[-1], replayed=True)
        changes = read_own(ctx, commit)
        added = events.Appender(repo, commit, changes.work_log)
        if kind == "start":
            work = Work(f"wrk_{events.digest(seed)[:12]}", {})
        else:
            found = changes.find(getattr(args, "work_id", None), me, "work")
            work = found.work or implied_work(found)
            if not found.work:
                work = _stored(added, work)
        if not (wanted := fields(changes, work, me)):
            return commit, outcome(work, None)
        *before, own = wanted
        own = common | {"source_refs": _refs(repo, args, work)} | own
        if kind == "start":
            own["owner"] = _owner(repo)
        elif kind != "usage":
            own |= _whereabouts(repo, own.get("branch") or work.text("branch"), is_lead=me == work.lead)
        after, generation = dict(work.events), work.generation if work.events else 1
        shared = {"kind": kind, "generation": generation, "request_id": args.request_id}
        for number, each in enumerate([*before, own]):
            digest = f"{request}-{number}" if number < len(before) else request
            event = added.new(WorkEvent, me, shared | each | {"request_digest": args.request_id and digest})
            after[added.add(state.FOLDER, work.id, event)] = event
        if kind in ("handover", "finish") and (readers := {work.lead, event.to or me} - {me, ""}):
            added.add(seen.FOLDER, "shared", added.new(Letter, me, _news(work, event, sorted(readers))))
        return added.write(), outcome(Work(work.id, after), event)

    return Write.updating(repo, WORK, f"work {kind}", decide)


def note(ctx: Context, key: str, **fields: object) -> None:
    """Adds an event at once, whoever leads. It is a checkpoint, unless `fields` say otherwise."""
    args, kind = Leading.model_validate({"work_id": key}), str(fields.get("kind", "checkpoint"))
    change(ctx, args, kind, lambda *_: [fields]).apply()


def _stored(added: events.Appender, implied: Work) -> Work:
    said = [added.new(WorkEvent, event.by, event.model_dump()) for event in implied.events.values()]
    return Work(implied.id, {added.add(state.FOLDER, implied.id, event): event for event in said})


def _news(work: Work, event: WorkEvent, readers: list[str]) -> dict[str, object]:
    fate = f"is now led by {event.to}" if event.to else "was abandoned"
    text = f"{work.text('title')} {fate}" + (f": {event.summary}" if event.summary else ".")
    return {"kind": "handover", "to": readers, "work": work.id, "text": letters.fitted(text)}


def with_review_and_leases(
    ctx: Context, args: Leading, recording: Write[WorkChanged], heir: str | None
) -> Write[WorkChanged]:
    """Both go to `heir`. Without one, the review is withdrawn and the leases are released.

    The work is recorded first, so abandoned work does not land even if this is cut short.
    """

    def pass_on(tx: Transaction, work: Work, answer: WorkChanged) -> WorkChanged:
        for draft in live_drafts(tx.changes, work.id):
            if not heir:
                tx.log(draft.authority).discard(draft, tx.me)
            elif draft.review and not answer.replayed:
                tx.log(draft.authority).note_review(
                    draft.review,
                    tx.me,
                    kind="commented",
                    body=f"Now led by {heir}.",
                    content_hash=draft.review.content_hash,
                    revisions=[draft.revision],
                    after=list(draft.events),
                    replaced_leads=sorted({*work.leads, *work.rivals} - {heir}),
                )
        return answer

    def follow() -> Planned[WorkChanged]:
        before = read_own(ctx)
        answer, recorded = recording.take(ctx)
        own = before.find(answer.work.id)
        work = own.work or implied_work(own)
        passing = transaction.write(ctx, f"work {answer.event}", lambda tx: pass_on(tx, work, answer))
        writes = [*recorded.writes, *passing.take(ctx)[1].writes]

        def test() -> leases.LeaseTest:
            target = base.usual(ctx.repo)
            others = [each for each in before.current() if each.id != own.id]
            return leases.held_for(ctx.repo, [own], others, target and target.branch, work.texts("scope"))

        given_up = [] if answer.replayed else leases.give_up(ctx, test, heir)
        answer = answer.replacing(leases=[path for each in given_up for path in each.paths])
        return answer, Effects(writes=[*writes, *([LEASES] if given_up else [])])

    return Write(follow, lambda: follow()[0])


def outcome(work: Work, event: WorkEvent | None, *, replayed: bool = False) -> WorkChanged:
    kind = event.kind if event else None
    return WorkChanged(work=views.item(work), usage=views.usage(work), event=kind, replayed=replayed)


def _replay(repo: Repository, commit: str | None, me: str, key: str | None, request: str) -> Work | None:
    """The work as it was just after the request with the id `key`."""
    for work in state.load(repo, commit)[0] if key else ():
        for number, event in enumerate(work.events.values(), 1):
            is_of_batch = str(event.request_digest).startswith(f"{request}-")  # Its own event follows.
            if (event.by, event.request_id) == (me, key) and not is_of_batch:
                if event.request_digest != request:
                    raise Error("request_id_reused", f"{key} was the id of another request, on {work.id}")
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


def show(out: Terminal, result: WorkChanged) -> Hints:
    work = result.work
    if out.planning:
        out.line(f"Would leave {work.title} ", lists.state(work.state), ".")
        display.facts(out, work)
        return []
    verb = "Abandoned" if result.event == "finish" and work.state == "abandoned" else _DONE[result.event]
    if not work.lead_agent and result.event in ("start", "handover"):
        verb = "Filed" if result.event == "start" else "Gave back"
    replayed = " (replayed; nothing was written)" if result.replayed else ""
    out.line(f"{verb} ", ("bold", work.id), f": {work.title}{replayed}")
    if result.event in ("usage", None):
        out.labelled("tokens", [display.usage(result.usage)])
    elif result.event != "finish":
        display.facts(out, work)
    out.labelled("leases" if work.lead_agent and result.event != "finish" else "released", result.leases, 10)
    if result.event == "handover" or verb == "Abandoned":
        return [(command_line("sync"), "to tell other clones")]
    if result.event == "claim" and not work.branch:
        return [(command_line("work", "checkpoint", work.id, "--branch", "BRANCH"), "to name its branch")]
    if not (new := result.worktree):
        return []
    out.text("worktree", new.path)
    out.text("set-up", new.setup)
    return [(f"cd {shell_word(new.path)}", "to work there")]
