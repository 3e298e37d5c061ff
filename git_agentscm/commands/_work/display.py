"""The text for a piece of work, and for a list of work."""

from collections.abc import Sequence

from git_agentscm.changes.conversations.views import ConversationCoverage
from git_agentscm.changes.work.views import UsageTotals, WorkItem
from git_agentscm.core import lists
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import count


def coverage(found: ConversationCoverage) -> str:
    gaps = ", ".join(f"{number} {reason.replace('_', ' ')}" for reason, number in found.gaps.items())
    said = (
        f"{count(found.events, 'event')} of {count(found.sessions, 'session')}, {found.with_text} with text"
    )
    return said + (f"; gaps: {gaps}" if gaps else "")


def rows(out: Terminal, items: Sequence[WorkItem]) -> None:
    out.table(
        [(("dim", w.id), lists.state(w.state), _lead(w), w.branch or "", ("bold", w.title)) for w in items]
    )


def _lead(work: WorkItem) -> str:
    if work.rival_leads:
        return f"conflict between {' and '.join(work.rival_leads)}"
    return work.lead_agent or "nobody"


def facts(out: Terminal, work: WorkItem) -> None:
    out.text("lead", f"{_lead(work)}, generation {work.generation}")
    out.text("priority", str(work.priority or ""))
    out.labelled("after", work.after, 10)
    out.text("branch", work.branch)
    out.text("issue", work.source_issue)
    out.text("next", work.next_action)


def some(out: Terminal, label: str, items: Sequence[str], omitted: int) -> None:
    out.text(label, "\n".join([*items, *([f"and {omitted} more"] if omitted else [])]))


def usage(usage: UsageTotals) -> str:
    if not usage.reports:
        return "unknown; none were reported"
    counts = {"in": usage.input_tokens, "out": usage.output_tokens, "cached": usage.cached_tokens}
    said = ", ".join(f"{'unknown' if n is None else f'{n:,}'} {label}" for label, n in counts.items())
    return said + ("; some were not reported" if not usage.complete else "")
