"""Get the sections that bear on a task."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from git_agentscm.changes.review.authority import Scope
from git_agentscm.changes.review.operations import Unicode
from git_agentscm.commands.memory import _documents
from git_agentscm.core import narration
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import count, invalid
from git_agentscm.git.text import rows_of
from git_agentscm.memory import ranking, sections, view
from git_agentscm.memory.ranking import Ranker
from git_agentscm.memory.sections import Section
from git_agentscm.memory.view import Narrowing, Origin, View
from git_agentscm.store import events
from git_agentscm.store.model import Model

_REMEMBERED = 200
_ENTRY = r"(mem_[0-9a-f]{12}-[0-9a-f]{8})-([0-9a-f]{8})"


class ActivateArguments(Narrowing):
    text: Unicode = argument(..., "TEXT", "What you are about to do.", max_length=4000)
    state: str | None = option(
        None, "TOKEN", "The last `next_state`, while you still have what that call gave.", max_length=10_000
    )
    budget: int = option(8000, "N", "At most this many characters of content.", ge=1, le=1_000_000)
    limit: int = option(8, "N", "At most this many sections.", ge=1, le=100)


class ActiveSection(Model):
    """`heading` is the path of headings above it. One to `reuse` is as you have it, and has no `content`."""

    section_id: str
    id: str
    path: str
    heading: str
    line: int
    scope: Scope
    source: Literal["published", "draft"]
    score: float
    action: Literal["add", "replace", "reuse"]
    content: str | None


class Activation(Origin):
    """The best first. `removed` are sections that you have, and that are gone or changed and not sent again.

    `omitted` counts those that did not fit the budget.
    """

    ranker: Ranker
    sections: list[ActiveSection]
    removed: list[str]
    omitted: int
    next_state: str


class _Part(NamedTuple):
    id: str
    section: Section

    @property
    def digest(self) -> str:
        return events.digest(self.section.text.encode())[:8]


def run(ctx: Context, args: ActivateArguments) -> Activation:
    """Gives the sections of guidance that fit TEXT best, within a budget. With the last call's state, it
    sends no section twice: one that you have is `reuse`, or `replace` if it has changed.
    """
    seen, held = view.read(ctx, args), _held(args.state)
    ranker, hits = ranking.rank(ctx, seen, args.text, "text", by_section=True)
    hits = hits[: args.limit]
    parts = _parts(seen, {*(hit.id for hit in hits), *(key.partition("-")[0] for key in held)})
    now = {part.id: part.digest for some in parts.values() for part in some}
    state, room, chosen = {key: digest for key, digest in held.items() if key in now}, args.budget, []
    for hit in hits:
        part, document = parts[hit.id][hit.part], seen.every[hit.id]
        action = "add" if part.id not in held else "reuse" if held[part.id] == part.digest else "replace"
        content = None if action == "reuse" else part.section.text
        if len(content or "") > room:
            continue
        room -= len(content or "")
        state.pop(part.id, None)
        state[part.id] = part.digest
        facts = {"section_id": part.id, "heading": part.section.heading, "line": part.section.line + 1}
        about = {"id": document.id, "path": document.path, "scope": document.scope}
        found = {"source": "draft" if document.drafts else "published", "score": hit.score}
        chosen.append(
            ActiveSection.model_validate(facts | about | found | {"action": action, "content": content})
        )
    # One that has changed, and is not sent again now, is no longer to be relied on either.
    state = {key: digest for key, digest in state.items() if now[key] == digest}
    return Activation(
        **dict(seen.origin),
        ranker=ranker,
        sections=chosen,
        removed=[key for key in held if key not in state],
        omitted=len(hits) - len(chosen),
        next_state=".".join(
            ["1", *(f"{key}-{digest}" for key, digest in list(state.items())[-_REMEMBERED:])]
        ),
    )


def _held(state: str | None) -> dict[str, str]:
    if state and not re.fullmatch(rf"1(\.{_ENTRY})*", state):
        raise invalid(
            "state",
            "state must be a `next_state` of `memory activate`; without one, every section is sent again",
        )
    return dict(re.findall(_ENTRY, state or ""))


def _parts(seen: View, wanted: set[str]) -> dict[str, list[_Part]]:
    """A section's id lasts while its headings do."""
    some, found = [each for key, each in seen.used.items() if key in wanted], {}
    for document, content in zip(some, seen.contents(some), strict=True):
        repeats, parts = Counter[str](), []
        for section in sections.of(content):
            repeats[section.heading] += 1
            name = events.digest(f"{repeats[section.heading]} {section.heading}".encode())[:8]
            parts.append(_Part(f"{document.id}-{name}", section))
        found[document.id] = parts
    return found


def show(out: Terminal, result: Activation) -> None:
    if not result.sections:
        out.line("No section fits the budget." if result.omitted else "No section matches.")
    for each in result.sections:
        out.gap()
        remarks: list[str] = [each.action] if each.action != "add" else []
        remarks += ["unreviewed"] if each.source == "draft" else []
        out.line(
            ("bold", each.path), ("dim", f":{each.line} "), each.heading, " ", ("yellow", ", ".join(remarks))
        )
        for row in rows_of(each.content or ""):
            out.line("    ", row)
    _documents.ranker(out, result.ranker)
    out.labelled("removed", result.removed)
    out.text("left out", count(result.omitted, "section") + ", for the budget" if result.omitted else None)


TOOL = Tool(
    "text state budget limit published bundle identity",
    "Get the sections of the team's guidance that bear on a task. Call it as you begin one, with the "
    "last `next_state` while you still have those sections.",
    lambda d: (
        f"Sections, ranked by {d['ranker']}: {narration.tally(each['action'] for each in d['sections'])}. "
        f"{len(d['removed'])} removed, {d['omitted']} over the budget."
    ),
)
