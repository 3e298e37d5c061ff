"""Catch up, in a few lines."""

from git_agentscm.changes import change
from git_agentscm.changes.work import views
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.views import WorkItem
from git_agentscm.commands._work import display
from git_agentscm.core import lists, narration
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import Tool
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line
from git_agentscm.store.model import Model

_OTHERS, _FINISHED, _FEW, _SHORT = 8, 3, 3, 300


class Briefing(WorkItem):
    """Texts are cut to 300 characters, and the lists have the last three."""

    intent: str | None
    summary: str | None
    decisions: list[str]
    decisions_omitted: int
    blockers: list[str]
    blockers_omitted: int


class Brief(Model):
    """`current` is the open work of this branch, or the caller's."""

    identity: str
    current: Briefing | None
    others: list[WorkItem]
    others_omitted: int
    finished: list[WorkItem]


def run(ctx: Context, args: Acting) -> Brief:
    """Your work, what others have open, and what ended last. The agents' start hook gives the same."""
    changes, me = change.read(ctx), ctx.me
    current, works = changes.nearest_work(me), changes.all_work(ended=_FINISHED)
    works.sort(key=lambda work: (work.phase != "filed", work.applied[-1].position), reverse=True)
    others = [work for work in works if work.open and work is not current]
    return Brief(
        identity=me,
        current=_briefing(current) if current else None,
        others=[_short_item(work) for work in others[:_OTHERS]],
        others_omitted=len(others[_OTHERS:]),
        finished=[_short_item(work) for work in works if not work.open][:_FINISHED],
    )


def _short(text: str) -> str:
    return text if len(text) <= _SHORT else text[: _SHORT - 1] + "…"


def _short_item(work: Work) -> WorkItem:
    item = views.item(work)
    return item.replacing(next_action=item.next_action and _short(item.next_action))


def _briefing(work: Work) -> Briefing:
    decisions, blockers = [each.summary for each in views.decisions(work)], work.texts("blockers")
    intent, summary = work.text("intent"), work.text("summary")
    return Briefing(
        **dict(_short_item(work)),
        intent=intent and _short(intent),
        summary=summary and _short(summary),
        decisions=list(map(_short, decisions[-_FEW:])),
        decisions_omitted=len(decisions[:-_FEW]),
        blockers=list(map(_short, blockers[-_FEW:])),
        blockers_omitted=len(blockers[:-_FEW]),
    )


def show(out: Terminal, brief: Brief) -> Hints:
    if work := brief.current:
        out.line(("bold", work.id), " ", lists.state(work.state), f": {work.title}")
        out.text("intent", work.intent)
        display.facts(out, work)
        out.text("stands at", work.summary)
        display.some(out, "blockers", work.blockers, work.blockers_omitted)
        display.some(out, "decisions", work.decisions, work.decisions_omitted)
    else:
        out.line(f"Neither this branch nor {brief.identity} has open work.")
    for title, items in (("Also open:", brief.others), ("Finished last:", brief.finished)):
        if items:
            out.paragraph(title)
            display.rows(out, items)
    if work and work.lead_agent not in (brief.identity, ""):
        return [(command_line("work", "handover", work.id, "--take", "-m", "REASON"), "to lead it yourself")]
    more = (
        [(command_line("work", "list"), f"for {brief.others_omitted} more")] if brief.others_omitted else []
    )
    return more + ([(command_line("work", "start", "TITLE"), "to begin")] if not work else [])


TOOL = Tool(
    "identity",
    "Catch up: your open work with its next action, what others have open, and what was finished last.",
    lambda d: (
        f"{narration.of_work(d['current']) if d['current'] else 'You have no open work.'} "
        f"{len(d['others']) + d['others_omitted']} more are open."
    ),
)
