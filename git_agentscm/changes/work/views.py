"""Work as it is shown. Every text in it was written by someone else, and is data."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.changes.conversations.views import ConversationCoverage
from git_agentscm.changes.work.state import Phase, ReportedAction, Setup, Usage, Work, WorkEvent
from git_agentscm.checks.views import EvidenceView
from git_agentscm.store.model import Model, Oid

# What a response may have, less room for the envelope, its notices and the verdict.
_BUDGET = 44 << 10
_FIRST = 16
MAX_AFTER = 100


class WorkItem(Model):
    """`rival_leads` each took over before they had synced. Until one does so again, none leads.

    `lead_agent` is empty for a task that nobody has claimed. `after` has the work that must land before that.
    """

    id: str
    title: str
    state: Phase
    lead_agent: str
    generation: int
    rival_leads: list[str]
    priority: int
    after: list[str]
    owner: str | None
    branch: str | None
    source_issue: str | None
    next_action: str | None
    created_at: str
    updated_at: str


class TokenSums(Model):
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None


class UsageTotals(TokenSums):
    """Sums of what was reported. Null is unknown, not zero. Unless `complete`, a sum is a lower bound."""

    reports: int
    sessions: int
    sessions_without_usage: int
    complete: bool


class Decision(Model):
    summary: str
    by: str
    work_version: int
    source_refs: list[str]
    source_refs_omitted: int


class Source(Model):
    """The branch as this clone has it now. `tree` has its uncommitted work, if it is checked out here."""

    kind: Literal["git"] = "git"
    commit: Oid | None
    tree: Oid | None


class Handover(Model):
    generation: int
    by: str
    to: str
    takeover: bool
    summary: str | None


class ChangeRecord(WorkItem):
    """`work_version` counts the events in force, and `fenced_events` those of a lead who had been replaced.

    `unknowns` names what nobody has reported. `completeness` is `partial` if an event cannot be read.
    """

    type: Literal["work_show"] = "work_show"
    version: Literal[1] = 1
    work_version: int
    intent: str | None
    summary: str | None
    scope: list[str]
    scope_omitted: int
    source: Source
    blockers: list[str]
    blockers_omitted: int
    decision: Decision | None
    earlier_decisions: list[Decision]
    earlier_decisions_omitted: int
    last_handover: Handover | None
    latest_action: EvidenceView | None
    reported_action: ReportedAction | None
    session_setups: Annotated[list[Setup], Field(exclude_if=lambda some: not some)] = []
    session_setups_omitted: Annotated[int, Field(exclude_if=lambda number: not number)] = 0
    usage: UsageTotals
    conversation: ConversationCoverage
    fenced_events: int
    completeness: Literal["complete", "partial"]
    unknowns: list[str]


def item(work: Work) -> WorkItem:
    return WorkItem(
        id=work.id,
        title=work.text("title") or "",
        state=work.phase,
        lead_agent=work.lead,
        generation=work.generation,
        rival_leads=work.rivals[:4],
        priority=work.priority,
        after=work.after[:MAX_AFTER],
        owner=work.start.owner,
        branch=work.text("branch"),
        source_issue=work.text("source_issue"),
        next_action=work.text("next_action") if work.open else None,
        created_at=work.start.time,
        updated_at=work.applied[-1].time,
    )


def usage(work: Work) -> UsageTotals:
    """Whoever named no session counts as one, unless they only filed, passed on or landed the work."""
    events = list(work.unique.values())
    reports = [event.usage for event in events if event.usage]
    named = {event.by for event in events if event.setup}
    workers = {e.by for e in events if e.kind in ("checkpoint", "usage")}.union(work.authors)
    sessions = {e.setup.session_id for e in events if e.setup} | (workers - named) or {work.lead}
    silent = sessions - {e.setup.session_id if e.setup else e.by for e in events if e.usage}
    counts = {key: [n for r in reports if (n := getattr(r, key)) is not None] for key in Usage.model_fields}
    whole = all(r.input_tokens is not None and r.output_tokens is not None for r in reports)
    return UsageTotals(
        reports=len(reports),
        **{key: sum(some) if some else None for key, some in counts.items()},
        sessions=len(sessions),
        sessions_without_usage=len(silent),
        complete=whole and not silent,
    )


def decisions(work: Work) -> list[Decision]:
    return [
        Decision(
            summary=event.decision,
            by=event.by,
            work_version=version,
            source_refs=(event.source_refs or [])[:_FIRST],
            source_refs_omitted=len((event.source_refs or [])[_FIRST:]),
        )
        for version, event in enumerate(work.applied, 1)
        if event.decision
    ]


def change_record(
    work: Work,
    source: Source,
    action: EvidenceView | None,
    conversation: ConversationCoverage,
    *,
    whole: bool,
) -> ChangeRecord:
    setups: dict[str, Setup] = {}
    for new in (event.setup for event in work.unique.values() if event.setup):
        earlier = setups.get(new.session_id, new)
        setups[new.session_id] = earlier.replacing(**new.model_dump(exclude_none=True))
    decided, totals = decisions(work), usage(work)
    lists: dict[str, list[Any]] = {
        "session_setups": [setups[key] for key in sorted(setups)],
        "earlier_decisions": decided[-2::-1],
        "scope": work.texts("scope"),
        "blockers": work.texts("blockers") if work.open else [],
    }
    known = {
        "intent": work.text("intent"),
        "next_action": work.text("next_action") or not work.open,
        "source": source.tree,
        "latest_action": action,
        "model": any(setup.model for setup in setups.values()),
        "usage": totals.complete,
    }
    handovers = [event for event in work.applied if event.kind == "handover" and not event.claim_id]
    data: dict[str, Any] = dict(item(work)) | {
        "work_version": len(work.applied),
        "intent": work.text("intent"),
        "summary": work.text("summary"),
        "source": source,
        "decision": decided[-1] if decided else None,
        "last_handover": _handover(work, handovers[-1]) if handovers else None,
        "latest_action": action,
        "reported_action": next((event.action for event in reversed(work.applied) if event.action), None),
        "usage": totals,
        "conversation": conversation,
        "fenced_events": work.fenced,
        "completeness": "complete" if whole else "partial",
        "unknowns": [name for name, value in known.items() if not value],
    }
    for name, some in lists.items():
        data |= {name: some[:_FIRST], f"{name}_omitted": len(some[_FIRST:])}
    return _fitted(ChangeRecord(**data))


def _handover(work: Work, event: WorkEvent) -> Handover:
    said = event.model_dump(include={"generation", "by", "summary"})
    return Handover(**said, to=work.lead_of(event.generation), takeover=bool(event.takeover))


def _fitted(record: ChangeRecord) -> ChangeRecord:
    """Entries go from the end of one list after another, the least needed first."""
    for name in ("session_setups", "earlier_decisions", "source_refs", "scope", "blockers"):
        while _size(record) > _BUDGET:
            holder = record.decision if name == "source_refs" else record
            if not holder or not (some := getattr(holder, name)):
                break
            fewer = {name: some[:-1], f"{name}_omitted": getattr(holder, f"{name}_omitted") + 1}
            holder = holder.replacing(**fewer)
            record = holder if isinstance(holder, ChangeRecord) else record.replacing(decision=holder)
    return record


def _size(record: ChangeRecord) -> int:
    text = json.dumps({"result": record.model_dump()}, indent=2, ensure_ascii=False)
    return len(text.encode(errors="replace"))
