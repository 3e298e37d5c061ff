"""A piece of work's conversation, as it is shown."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from git_agentscm.agents.transcripts import GapReason, Kind
from git_agentscm.changes.conversations import spool
from git_agentscm.changes.conversations.spool import ConversationEvent, Spool
from git_agentscm.git import refs
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model


class SaidView(Model):
    """`text` is untrusted. It is null if it was not captured, and `truncated` if there is more of it."""

    id: str
    session: str
    sequence: int
    kind: Kind | Literal["gap"]
    time: str
    digest: str | None
    size: int
    text: str | None
    truncated: bool
    gap: GapReason | None


class ConversationCoverage(Model):
    """`gaps` counts by their reason the places where something is missing."""

    coverage: Literal["none", "partial", "complete"]
    sessions: int
    events: int
    with_text: int
    gaps: dict[str, int]


class SharedConversations(Model):
    """`sent` has, by the id of each piece of work, how many of its events go to `remote`."""

    remote: str
    sent: dict[str, int]
    received: list[str]


def events_of(repo: Repository, work: str, *, shared_only: bool = False) -> list[ConversationEvent]:
    own = [] if shared_only else Spool(repo).of_work(work)
    here = {event.session for event in own}
    return [e for e in spool.shared(repo, refs.get(repo, spool.REFS + work)) if e.session not in here] + own


def event(stored: ConversationEvent, most: int | None = None) -> SaidView:
    facts = stored.model_dump(include=set(SaidView.model_fields)) | {"id": stored.id}
    if stored.text and most and len(stored.text) > most:
        facts |= {"text": stored.text[:most], "truncated": True}
    return SaidView.model_validate(facts)


def coverage(events: Sequence[ConversationEvent]) -> ConversationCoverage:
    said, gaps = [e for e in events if e.digest], Counter(str(e.gap) for e in events if e.gap)
    return ConversationCoverage(
        coverage="partial" if gaps else "complete" if said else "none",
        sessions=len({each.session for each in events}),
        events=len(said),
        with_text=sum(each.text is not None for each in said),
        gaps=gaps,
    )
