"""What the events of drafts and reviews add up to, the same in every clone that has the same events.

A version counts events, so it rises with whatever a sync brings. Writes that did not know of each other are
rivals if only one of them can stand.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import DraftEvent, ReviewEvent, Revision
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.store import unions

DraftStatus = Literal["open", "submitted", "merged", "discarded"]
Phase = Literal["open", "rejected", "merged", "withdrawn"]
_MOVES_DRAFTS = ("submitted", "rejected", "merged", "reopened")
_WRITES = ("created", "updated", "rebased", "submitted")


@dataclass(eq=False)
class Draft:
    id: str
    authority: Authority
    events: dict[str, DraftEvent]
    # The events whose commits this clone lacks: revisions that were replaced before they were sent.
    absent: frozenset[str] = frozenset()
    # Every review that it was ever submitted to.
    reviews: list["Review"] = field(default_factory=list)

    @property
    def first(self) -> DraftEvent:
        return next(iter(self.events.values()))

    @property
    def author(self) -> str:
        return self.first.by

    @property
    def authors(self) -> list[str]:
        """All who wrote one of its revisions, or submitted one."""
        written = [event for event in self.history.values() if event.kind in _WRITES]
        named = [name for event in self.events.values() for name in event.authors or ()]
        return list(dict.fromkeys([*named, *(event.by for event in written)]))

    @property
    def _unreplaced(self) -> dict[str, DraftEvent]:
        replaced = {key for event in self.events.values() for key in event.after}
        return {key: e for key, e in self.events.items() if key not in replaced and e.kind != "discarded"}

    @property
    def at_hand(self) -> dict[str, DraftEvent]:
        """The revisions whose commits are here."""
        return {key: e for key, e in self.events.items() if key not in self.absent and e.kind != "discarded"}

    @property
    def heads(self) -> dict[str, DraftEvent]:
        """Those of them that none replaces."""
        return {key: event for key, event in self._unreplaced.items() if key not in self.absent}

    @property
    def latest(self) -> DraftEvent:
        return list((self.heads or self.at_hand).values())[-1]

    @property
    def revision(self) -> Revision:
        return Revision(draft=self.id, base=self.latest.base, head=self.latest.head)

    @property
    def history(self) -> dict[str, DraftEvent | ReviewEvent]:
        """Its own events, and those of reviews that changed its status."""
        found: dict[str, DraftEvent | ReviewEvent] = dict(self.events)
        for review in self.reviews:
            found |= {
                key: event
                for key, event in review.events.items()
                if event.kind in _MOVES_DRAFTS and any(each.draft == self.id for each in event.revisions)
            }
        return dict(sorted(found.items(), key=lambda pair: (pair[1].position, pair[0])))

    @property
    def version(self) -> int:
        return len(self.history)

    @property
    def merged_by(self) -> "Review | None":
        """An edit that did not know of the merge was not merged, and so leaves the draft open."""
        last = [self.first, *self._unreplaced.values()][-1]
        now = Revision(draft=self.id, base=last.base, head=last.head)
        return next((r for r in self.reviews if any(now in e.revisions for e in r.merges.values())), None)

    @property
    def discarded(self) -> bool:
        return any(event.kind == "discarded" for event in self.events.values())

    @property
    def review(self) -> "Review | None":
        """The review that has merged the draft, or else its newest open review, or else its newest review."""
        live = [review for review in self.reviews if review.phase == "open" and self in review.drafts]
        candidates = live or self.reviews
        return self.merged_by or (candidates[-1] if candidates else None)

    @property
    def status(self) -> DraftStatus:
        if self.merged_by:
            return "merged"
        if self.discarded:
            return "discarded"
        review = self.review
        return "submitted" if review and review.phase == "open" and self in review.drafts else "open"

    @property
    def live(self) -> bool:
        return not self.merged_by and not self.discarded

    @property
    def is_behind(self) -> bool:
        return self.authority.has_passed(self.latest.base)

    @property
    def rivals(self) -> list[str]:
        """The revisions that clones wrote without knowing of each other, unless they say the same."""
        heads = self.heads
        contents = {(e.base, self.authority.tree(e.head)) for e in heads.values()} if len(heads) > 1 else ()
        return list(heads) if len(contents) > 1 else []

    def require_live(self) -> None:
        if not self.live:
            raise invalid("draft_id", f"{self.id} is {self.status}", command_line("draft", "list"))

    def refuse_rivals(self) -> None:
        if found := self.rivals:
            raise Error(
                "version_conflict",
                f"{self.id} was edited in {len(found)} clones at once, and its author must choose",
                causes=[f"revision {key} is the commit {self.events[key].head[:10]}" for key in found],
                suggest=command_line("draft", "update", self.id, "--prefer", "REVISION"),
            )


@dataclass(eq=False)
class Review:
    id: str
    authority: Authority
    events: dict[str, ReviewEvent]
    # An event as it is stored, by its id.
    line: Callable[[str], bytes]
    # The events that are about a revision whose commits this clone lacks.
    absent: frozenset[str] = frozenset()
    # Every draft that was ever submitted to it.
    known: dict[str, Draft] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # What it adds up to is asked often, and must not cost more with each comment.
        self._by_kind: dict[str, dict[str, ReviewEvent]] = {}
        for key, event in self.events.items():
            self.add(key, event)

    def add(self, key: str, event: ReviewEvent) -> None:
        self.events[key] = self._by_kind.setdefault(event.kind, {})[key] = event

    def of_kind(self, kind: str) -> dict[str, ReviewEvent]:
        return self._by_kind.get(kind, {})

    def _standing(self, kind: str, ended_by: str) -> dict[str, ReviewEvent]:
        ended = {key for event in self.of_kind(ended_by).values() for key in event.after}
        return {key: event for key, event in self.of_kind(kind).items() if key not in ended}

    @property
    def submissions(self) -> dict[str, ReviewEvent]:
        """More than one are rivals."""
        return self._standing("submitted", "submitted")

    @property
    def rejections(self) -> dict[str, ReviewEvent]:
        return self._standing("rejected", "submitted")

    @property
    def merges(self) -> dict[str, ReviewEvent]:
        return self._standing("merged", "reopened")

    @property
    def first(self) -> ReviewEvent:
        return next(iter(self.of_kind("submitted").values()))

    @property
    def submission(self) -> tuple[str, ReviewEvent]:
        key, event = list(self.submissions.items())[-1]
        return key, self.submitted_as(self.known[event.revisions[0].draft].latest)

    def submitted_as(self, draft: DraftEvent) -> ReviewEvent:
        """The last submission. A title or description that it took from its first draft is as in `draft`."""
        event = list(self.submissions.values())[-1]
        earlier, words = self.known[event.revisions[0].draft].events.values(), dict[str, str | None]()
        if any(each.title == event.title for each in earlier):
            words["title"] = draft.title
        if any(each.description == event.body for each in earlier):
            words["body"] = draft.description
        return event.replacing(**words)

    @property
    def author(self) -> str:
        return self.first.by

    @property
    def drafts(self) -> list[Draft]:
        return [self.known[each.draft] for each in list(self.submissions.values())[-1].revisions]

    @property
    def revisions(self) -> list[Revision]:
        """What it proposes now; once it is closed, what it did then."""
        closing = list(self.merges or self.rejections)
        if closing and closing[-1] not in self.absent:
            return self.events[closing[-1]].revisions
        return [draft.revision for draft in self.drafts]

    @property
    def content_hash(self) -> str:
        return content_hash(self.authority, self.revisions)

    @property
    def phase(self) -> Phase:
        if self.merges:
            return "merged"
        if self.rejections:
            return "rejected"
        return "open" if all(draft.live for draft in self.drafts) else "withdrawn"

    @property
    def version(self) -> int:
        """Comments do not count, and each edit of one of its drafts does."""
        counts: dict[str, int] = {}
        for event in self.of_kind("submitted").values():
            counts = event.counts | counts
        edits = sum(max(len(draft.events) - counts.get(key, 0), 0) for key, draft in self.known.items())
        return len(self.events) - len(self.of_kind("commented")) + edits


def content_hash(authority: Authority, revisions: Sequence[Revision]) -> str:
    """Of each draft's trees before and after, so a commit's message or date is no part of it."""
    trees = [[authority.tree(each.base), authority.tree(each.head)] for each in revisions]
    return hashlib.sha256(unions.encode({authority.ref: trees})).hexdigest()
