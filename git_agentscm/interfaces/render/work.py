from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_agentscm.git.errors import command_line, count
from git_agentscm.git.text import rows_of, shell_word
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.work.conversations.views import ConversationCoverage
from git_agentscm.work.read_commands import Brief, WorkPage
from git_agentscm.work.views import ChangeRecord, UsageTotals, WorkItem
from git_agentscm.work.write_commands import WorkChanged

if TYPE_CHECKING:
    from git_agentscm.porcelain.agents import WorkStatus
    from git_agentscm.porcelain.clean import Cleaned
    from git_agentscm.porcelain.why import Why
    from git_agentscm.work.conversation_commands import Conversation, Erased

_DONE = {
    "start": "Started",
    "checkpoint": "Recorded a checkpoint of",
    "handover": "Changed the lead of",
    "finish": "Finished",
    "usage": "Recorded usage of",
    None: "Usage of",
}


def work_change(out: Terminal, result: WorkChanged) -> lists.Hints:
    work = result.work
    if out.planning:
        out.line(f"Would leave {work.title} ", lists.state(work.state), ".")
        _facts(out, work)
        return []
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
    if not (new := result.worktree):
        return []
    lists.text(out, "worktree", new.path)
    lists.text(out, "set-up", new.setup)
    return [(f"cd {shell_word(new.path)}", "to work there")]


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
    if ran := record.reported_action:
        ending = "no end reported" if ran.exit_status is None else f"exit status {ran.exit_status}"
        lists.text(out, "last ran", f"{ran.command} ({ending}, self-reported)")
    setups = [[s.model, s.effort, s.permission_mode] for s in record.session_setups]
    rows = [
        f"{s.session_id}: {', '.join(filter(None, some)) or 'unknown'}"
        for s, some in zip(record.session_setups, setups, strict=True)
    ]
    _some(out, "sessions", rows, record.session_setups_omitted)
    lists.text(out, "tokens", _usage(record.usage))
    if record.conversation.sessions:
        lists.text(out, "conversation", _coverage(record.conversation))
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


def work_status(out: Terminal, result: "WorkStatus") -> lists.Hints:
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


def work_clean(out: Terminal, result: "Cleaned") -> None:
    verb = out.did("Removed", "Would remove")
    if result.removed:
        out.line(f"{verb} {count(len(result.removed), 'branch')} that {result.target} has taken in.")
    else:
        out.line("Nothing can be removed yet." if result.kept else "Nothing is left to clean.")
    for each in result.removed:
        out.line("  ", ("bold", each.branch), ("dim", f"  was {each.commit[:10]}"))
        lists.text(out, "worktree", each.worktree)
        lists.text(out, "aside", each.ignored_files and f"its own files are kept in {each.ignored_files}")
        lists.labelled(out, "drafts", each.drafts)
        lists.labelled(out, "kept as", each.recovery_tags)
    if result.released_leases:
        out.line(f"  and {count(result.released_leases, 'lease')} that had been taken there")
    for kept in result.kept:
        out.line("  ", ("yellow", "kept "), ("bold", kept.branch), f": {kept.reason}")


def work_why(out: Terminal, result: "Why") -> lists.Hints:
    out.line(("bold", f"{result.path}:{result.line}"), f"  {result.text.strip()}")
    commit = result.commit
    lists.text(out, "commit", f"{commit.commit[:10]} {commit.subject}" if commit else "none yet")
    if work := result.work:
        lists.text(
            out,
            "work",
            f"{work.id} {work.title}" + (" (it added the same text)" if result.match == "text" else ""),
        )
        lists.text(out, "lead", work.lead_agent)
    else:
        lists.text(out, "work", "none that is recorded wrote it")
    lists.text(out, "intent", result.intent)
    lists.text(out, "decisions", "\n".join(each.summary for each in result.decisions))
    if prompt := result.prompt:
        lists.text(
            out, "prompt", prompt.text or f"not captured; it was event {prompt.id} of {prompt.session}"
        )
    return [(command_line("work", "show", work.id), "for its record")] if work else []


def work_conversation(out: Terminal, result: "Conversation") -> lists.Hints:
    out.line(("bold", result.work_id), f": {_coverage(result.coverage)}.")
    for event in result.events:
        said = (
            f"{event.gap}".replace("_", " ")
            if event.gap
            else f"{event.size:,} bytes, {str(event.digest)[:16]}"
        )
        out.line(
            ("dim", event.id),
            " ",
            ("yellow" if event.gap else "cyan", event.kind.replace("_", " ")),
            ("dim", f"  {said}"),
        )
        rows = [f"| {row}" for row in rows_of(event.text or "")] + (
            ["(cut short)"] if event.truncated else []
        )
        lists.some(out, rows, "    ", len(rows) if len(result.events) == 1 else 12)
    hints = lists.next_page(result.next_cursor)
    if result.capture == "metadata" and not result.coverage.with_text:
        hints = [*hints, ("git config agentscm.capture local", "to keep the text from now on, in this clone")]
    return hints


def work_erase(out: Terminal, result: "Erased") -> None:
    verb = out.did("Deleted", "Would delete")
    there = f", and its shared copy on {result.remote}" if result.remote else ""
    out.line(f"{verb} {count(result.texts, 'text')} of the conversation of {result.work_id}{there}.")


def _coverage(found: ConversationCoverage) -> str:
    gaps = ", ".join(f"{number} {reason.replace('_', ' ')}" for reason, number in found.gaps.items())
    said = (
        f"{count(found.events, 'event')} of {count(found.sessions, 'session')}, {found.with_text} with text"
    )
    return said + (f"; gaps: {gaps}" if gaps else "")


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
