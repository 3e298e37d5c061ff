"""The events of one piece of work, and the state that they add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.repository import Repository
from git_agentscm.store import events
from git_agentscm.store.events import Event, EventLog
from git_agentscm.store.model import Line, Oid, Open, Text, text_of

FOLDER = "work"

Long = Annotated[str, text_of(1000)]
Tokens = Annotated[int, Field(ge=0, le=10**15)]
Phase = Literal["filed", "active", "blocked", "done", "abandoned"]


class Setup(Open):
    """As reported. What is null was not."""

    session_id: Line
    parent_session_id: Line | None = None
    model: Line | None = None
    effort: Line | None = None
    permission_mode: Line | None = None


class Usage(Open):
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cached_tokens: Tokens | None = None
    cache_read_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None


class ReportedAction(Open):
    """A command that an agent says it ran. It is no evidence. Without an exit status, it had not ended."""

    command: Text
    exit_status: int | None = None


class WorkEvent(Event):
    """What is null stays as it was. A handover has the generation that it begins.

    Its `seen` has the events of the generation before that it knew of. Any other came too late. `landed` is
    the commit whose landing caused a finish, or whose undoing caused a handover. The work's commits were then
    those after `base` up to `head`, which nothing keeps alive. A start names the `drafts` that were there
    before it, and that the work takes on. `in_worktree` says that the lead wrote the event with the branch
    checked out.

    A start or a handover that is `vacant` leaves the work without a lead, as a task. An earlier release takes
    its writer for the lead. A handover with a `claim_id` is a claim.
    """

    kind: Literal["start", "checkpoint", "handover", "finish", "usage"]
    generation: int = Field(ge=1)
    request_id: Line | None = None
    request_digest: Line | None = None
    title: Line | None = None
    owner: Long | None = None
    intent: Text | None = None
    scope: list[Long] | None = None
    branch: Long | None = None
    drafts: list[Line] | None = None
    # The change that it is stacked on, and where that was at the start.
    on: Line | None = None
    on_commit: Oid | None = None
    source_issue: Line | None = None
    summary: Text | None = None
    decision: Text | None = None
    source_refs: list[Long] | None = None
    blockers: list[Text] | None = None
    next_action: Text | None = None
    to: Line | None = None
    vacant: bool | None = None
    claim_id: Annotated[str, Field(pattern="^[0-9a-f]{16}$")] | None = None
    priority: int | None = None
    # Only what this event adds and takes away, so that the edits of two clones add up.
    after: list[Line] | None = None
    not_after: list[Line] | None = None
    takeover: bool | None = None
    seen: list[str] | None = None
    outcome: Literal["done", "abandoned"] | None = None
    landed: Oid | None = None
    base: Oid | None = None
    head: Oid | None = None
    in_worktree: bool | None = None
    setup: Setup | None = None
    usage: Usage | None = None
    # In US dollars, by model, since the session's last report of them.
    costs: dict[Line, Annotated[float, Field(ge=0, le=10**9)]] | None = None
    action: ReportedAction | None = None


@dataclass
class Work:
    id: str
    events: dict[str, WorkEvent]

    @cached_property
    def _claims(self) -> dict[int, list[WorkEvent]]:
        """What began each generation. Clones that had not synced can each have begun the same one."""
        claims: dict[int, list[WorkEvent]] = {}
        for event in self.events.values():
            if event.kind in ("start", "handover"):
                claims.setdefault(event.generation, []).append(event)
        return claims

    @property
    def start(self) -> WorkEvent:
        return self._claims[1][0]

    @property
    def generation(self) -> int:
        return max(self._claims)

    @property
    def claim(self) -> WorkEvent:
        """What began this generation."""
        return self._claims[self.generation][0]

    def lead_of(self, generation: int) -> str:
        """Empty for a task that nobody has claimed."""
        claim = self._claims[generation][0]
        return "" if claim.vacant else claim.to or claim.by

    @property
    def lead(self) -> str:
        return self.lead_of(self.generation)

    @property
    def leads(self) -> set[str]:
        """All that it has had."""
        return set(map(self.lead_of, self._claims)) - {""}

    @property
    def authors(self) -> list[str]:
        """The leads who reported from its worktree once that had commits."""
        return list(dict.fromkeys(event.by for event in self.applied if event.in_worktree and event.head))

    def not_lead(self, me: str) -> Error:
        take = command_line("work", "handover", self.id, "--take", "-m", "REASON")
        if self.rivals:
            rivals = " and ".join(self.rivals)
            message = f"{rivals} each took over {self.id}, so it has no lead until one does so again"
            return Error("not_lead", message, suggest=take)
        if not self.lead:
            claim = command_line("work", "claim", self.id)
            return Error("not_lead", f"{self.id} is a task that nobody has claimed", suggest=claim)
        last = [event for event in self.applied if event.takeover and event.generation == self.generation]
        return Error(
            "not_lead",
            f"{self.id} is led by {self.lead}, in generation {self.generation}, and you are {me}",
            causes=[f"it was taken over: {event.summary}" for event in last],
            suggest=command_line("work", "show", self.id) if last else take,
        )

    def refuse_replaced(self, me: str) -> None:
        """Also anyone, while it has no lead."""
        if self.rivals or (me != self.lead and me in self.leads):
            raise self.not_lead(me)

    def passing_to(self, lead: str, *, takeover: bool) -> dict[str, object]:
        """The fields of a handover. With an empty `lead`, it is a task again."""
        seen = [key for key, event in self.events.items() if event.generation == self.generation]
        return {
            "kind": "handover",
            "generation": self.generation + 1,
            "to": lead or None,
            "vacant": not lead or None,
            "takeover": takeover,
            "seen": seen,
        }

    @property
    def rivals(self) -> list[str]:
        leads = list(dict.fromkeys(claim.to or claim.by for claim in self._claims[self.generation]))
        return leads if len(leads) > 1 else []

    @cached_property
    def unique(self) -> dict[str, WorkEvent]:
        """A request that two clones both carried out counts once."""
        first = {(e.by, e.request_id, e.request_digest): key for key, e in reversed(self.events.items())}
        return {
            key: e
            for key, e in self.events.items()
            if not e.request_id or first[e.by, e.request_id, e.request_digest] == key
        }

    @cached_property
    def applied(self) -> list[WorkEvent]:
        """Without usage, and without what a takeover has fenced."""
        return [
            event for key, event in self.unique.items() if event.kind != "usage" and self._counts(key, event)
        ]

    @property
    def fenced(self) -> int:
        return sum(event.kind != "usage" for event in self.unique.values()) - len(self.applied)

    def _counts(self, key: str, event: WorkEvent) -> bool:
        if event.generation not in self._claims:
            return False
        if event.kind in ("start", "handover"):
            return event is self._claims[event.generation][0]
        ended = self._claims.get(event.generation + 1)
        entitled = bool(event.landed) or self.lead_of(event.generation) in (event.by, "")
        return entitled and (not ended or key in (ended[0].seen or ()))

    def text(
        self, field: Literal["title", "intent", "branch", "source_issue", "summary", "next_action"]
    ) -> str | None:
        # A takeover's summary is its reason, and does not say where the work stands.
        events = [event for event in self.applied if not (event.takeover and field == "summary")]
        return next((said for event in reversed(events) if (said := getattr(event, field))), None)

    def texts(self, field: Literal["scope", "blockers"]) -> list[str]:
        return next((said for e in reversed(self.applied) if (said := getattr(e, field)) is not None), [])

    @property
    def after(self) -> list[str]:
        found: list[str] = []
        for event in self.applied:
            found = [key for key in found if key not in (event.not_after or ())] + (event.after or [])
        return list(dict.fromkeys(found))

    @property
    def priority(self) -> int:
        return next((e.priority for e in reversed(self.applied) if e.priority is not None), 0)

    @property
    def label(self) -> str:
        return f"{self.text('title')} ({self.id})"

    @property
    def phase(self) -> Phase:
        ends = [
            event.outcome for event in self.applied if event.outcome and event.generation == self.generation
        ]
        if ends:
            return ends[-1]
        return "blocked" if self.texts("blockers") else "active" if self.lead else "filed"

    @property
    def open(self) -> bool:
        return self.phase not in ("done", "abandoned")

    @property
    def cursor(self) -> str:
        return f"{self.start.position}:{self.id}"


class EndedWork(NamedTuple):
    """`position` and `time` are those of its last event."""

    position: int
    start: int
    id: str
    branch: str | None
    time: str

    @staticmethod
    def of(work: Work) -> "EndedWork":
        last = work.applied[-1]
        return EndedWork(last.position, work.start.position, work.id, work.text("branch"), last.time)


def load(
    repo: Repository, commit: str | None, ids: Iterable[str] | None = None
) -> tuple[list[Work], EventLog[WorkEvent]]:
    """Newest first."""
    only = None if ids is None else {f"{FOLDER}/{key}" for key in ids}
    return _works(events.read(repo, commit, FOLDER, WorkEvent, only))


def problems(repo: Repository, commit: str, ref: str) -> dict[str, str]:
    return load(repo, commit)[1].unreadable


def load_open(
    repo: Repository, commit: str | None
) -> tuple[list[Work], EventLog[WorkEvent], events.EndedSubjects]:
    """All that is open, and perhaps more. What is left unread has an `EndedWork` as its labels."""
    ended = events.EndedSubjects(repo, commit, FOLDER, FOLDER)
    works, log = _works(events.read(repo, commit, FOLDER, WorkEvent, ended.rest))
    log.position, damaged = ended.position, {path.split("/")[1] for path in log.unreadable}
    ended.note(
        ({f"{FOLDER}/{work.id}": work.events}, EndedWork.of(work))
        for work in works
        if not work.open and work.id not in damaged
    )
    return works, log, ended


def _works(log: EventLog[WorkEvent]) -> tuple[list[Work], EventLog[WorkEvent]]:
    found = []
    for key, some in log.subjects.items():
        if any(event.kind == "start" and event.generation == 1 and event.title for event in some.values()):
            found.append(Work(key, some))
        else:
            log.unreadable.setdefault(f"{FOLDER}/{key}/", "it has no start")
    return sorted(found, key=lambda work: (work.start.position, work.id), reverse=True), log
