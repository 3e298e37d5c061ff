from collections.abc import Sequence

from git_agentscm.git.errors import command_line
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.work.read_commands import Brief, WorkPage
from git_agentscm.work.views import ChangeRecord, UsageTotals, WorkItem
from git_agentscm.work.write_commands import WorkChange, WorkPlan

_DONE = {
    "start": "Started",
    "checkpoint": "Recorded a checkpoint of",
    "handover": "Changed the lead of",
    "finish": "Finished",
    "usage": "Recorded usage of",
    None: "Usage of",
}


def work_change(out: Terminal, result: WorkChange) -> None:
    work = result.work
    verb = "Abandoned" if result.event == "finish" and work.state == "abandoned" else _DONE[result.event]
    out.line(
        f"{verb} ",
        ("bold", work.id),
        f": {work.title}",
        " (replayed; nothing was written)" if result.replayed else "",
    )
    if result.event in ("usage", None):
        lists.labelled(out, "tokens", [_usage(result.usage)])
    elif result.event != "finish":
        _facts(out, work)


def work_change_plan(out: Terminal, plan: WorkPlan) -> None:
    out.line(f"Would leave {plan.work.title} ", lists.state(plan.work.state), ".")
    _facts(out, plan.work)
    lists.effects(out, plan)


def work_list(out: Terminal, page: WorkPage) -> lists.Hints:
    if not page.items:
        out.line("No work found.")
    _rows(out, page.items)
    return lists.next_page(page.next_cursor)


def work_show(out: Terminal, record: ChangeRecord) -> None:
    out.line(("bold", record.id), " ", lists.state(record.state), f": {record.title}")
    lists.text(out, "intent", record.intent)
    _facts(out, record)
    lists.text(out, "stands at", record.summary)
    _some(out, "scope", record.scope, record.scope_omitted)
    _some(out, "blockers", record.blockers, record.blockers_omitted)
    decisions = [record.decision, *record.earlier_decisions] if record.decision else []
    said = [
        each.summary + (f" [{', '.join(each.source_refs)}]" if each.source_refs else "") for each in decisions
    ]
    _some(out, "decisions", said, record.earlier_decisions_omitted)
    if moved := record.last_handover:
        how = f"taken by {moved.to}" if moved.takeover else f"from {moved.by} to {moved.to}"
        lists.text(out, "handover", how + (f": {moved.summary}" if moved.summary else ""))
    if action := record.latest_action:
        lists.text(
            out, "last check", f"{action.name} {action.result} ({action.assurance}, {action.applicability})"
        )
    setups = [[s.model, s.effort, s.permission_mode] for s in record.session_setups]
    rows = [
        f"{s.session_id}: {', '.join(filter(None, some)) or 'unknown'}"
        for s, some in zip(record.session_setups, setups, strict=True)
    ]
    _some(out, "sessions", rows, record.session_setups_omitted)
    lists.text(out, "tokens", _usage(record.usage))
    lists.text(
        out, "fenced", f"{record.fenced_events} of a replaced lead's events" if record.fenced_events else ""
    )
    unknown = (name.replace("_", " ") for name in record.unknowns if name != "usage")
    lists.text(out, "unknown", ", ".join(unknown))


def work_brief(out: Terminal, brief: Brief) -> lists.Hints:
    if work := brief.current:
        out.line(("bold", work.id), " ", lists.state(work.state), f": {work.title}")
        lists.text(out, "intent", work.intent)
        _facts(out, work)
        lists.text(out, "stands at", work.summary)
        _some(out, "blockers", work.blockers, work.blockers_omitted)
        _some(out, "decisions", work.decisions, work.decisions_omitted)
    else:
        out.line(f"Neither this branch nor {brief.identity} has open work.")
    for title, items in (("Also open:", brief.others), ("Finished last:", brief.finished)):
        if items:
            out.gap()
            out.line(title)
            _rows(out, items)
    if work and work.lead_agent != brief.identity:
        return [(command_line("work", "handover", work.id, "--take", "-m", "REASON"), "to lead it yourself")]
    more = (
        [(command_line("work", "list"), f"for {brief.others_omitted} more")] if brief.others_omitted else []
    )
    return more + ([(command_line("work", "start", "TITLE"), "to begin")] if not work else [])


def _rows(out: Terminal, items: Sequence[WorkItem]) -> None:
    lists.table(
        out,
        [(("dim", w.id), lists.state(w.state), _lead(w), w.branch or "", ("bold", w.title)) for w in items],
    )


def _lead(work: WorkItem) -> str:
    return f"conflict between {' and '.join(work.rival_leads)}" if work.rival_leads else work.lead_agent


def _facts(out: Terminal, work: WorkItem) -> None:
    lists.text(out, "lead", f"{_lead(work)}, generation {work.generation}")
    lists.text(out, "branch", work.branch)
    lists.text(out, "issue", work.source_issue)
    lists.text(out, "next", work.next_action)


def _some(out: Terminal, label: str, items: Sequence[str], omitted: int) -> None:
    lists.text(out, label, "\n".join([*items, *([f"and {omitted} more"] if omitted else [])]))


def _usage(usage: UsageTotals) -> str:
    if not usage.reports:
        return "unknown; none were reported"
    counts = {"in": usage.input_tokens, "out": usage.output_tokens, "cached": usage.cached_tokens}
    said = ", ".join(f"{'unknown' if n is None else f'{n:,}'} {label}" for label, n in counts.items())
    return said + ("; some were not reported" if not usage.complete else "")
