"""The drafts and reviews of one home at one commit, and the events that a command adds to them."""

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, TypeVar

from git_agentscm.changes.review import approvals, authority, records
from git_agentscm.changes.review.authority import MEMORY, Authority, Home
from git_agentscm.changes.review.records import DRAFTS, REVIEWS, DraftEvent, ReviewEvent
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.core.command import Context
from git_agentscm.git import refs, signing
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import is_plain
from git_agentscm.store import events, unions
from git_agentscm.store.events import EndedGroup, Event, EventLog

SubjectT = TypeVar("SubjectT", Draft, Review)


class ReviewLog:
    def __init__(
        self, repo: Repository, home: Home, commit: str | None, known: Authority | None = None
    ) -> None:
        """`known` is an authority whose head the caller has already settled."""
        self.repo, self.home, self.commit = repo, home, commit
        self.ref = home.local(unions.REVIEWS)
        self._drafts: dict[str, Draft] = {}
        self._reviews: dict[str, Review] = {}
        self._authorities: dict[str, Authority] = {known.ref: known} if known else {}
        self._kept: list[str] = []
        self.unreadable: dict[str, str] = {}
        ended = events.EndedSubjects(repo, commit, self.ref.replace("/", "-"), DRAFTS, REVIEWS)
        drafts, reviews = self._events(ended.rest)
        # One that had ended counts again when another review names one of its drafts.
        named = {
            f"{DRAFTS}/{each.draft}"
            for some in reviews.subjects.values()
            for event in some.values()
            for each in event.revisions
        }
        if ended.revive(named):
            drafts, reviews = self._events(ended.rest)
        self._over = ended
        drafts.position = ended.position
        self._added = events.Appender(repo, commit, drafts, reviews)
        self._adopt(drafts, reviews)
        ended.note(self._ended())

    @cached_property
    def _unread(self) -> list[EndedGroup]:
        return self._over.groups

    @property
    def drafts(self) -> dict[str, Draft]:
        """All there have been, the oldest first."""
        self._read_ended(self._unread)
        return self._drafts

    @property
    def reviews(self) -> dict[str, Review]:
        """All there have been, the oldest first."""
        self._read_ended(self._unread)
        return self._reviews

    def current_drafts(self) -> list[Draft]:
        """All that are live, and perhaps more."""
        return list(self._drafts.values())

    def current_reviews(self, branch: str | None = None) -> list[Review]:
        """All that are open or rejected or have a live draft, all of `branch`, and perhaps more."""
        if branch is not None:
            self._read_ended([group for group in self._unread if branch in group.labels])
        return list(self._reviews.values())

    def last_merged(self, most: int) -> list[Review]:
        """The last to be merged comes last. Older ones stay unread."""
        self._read_ended(sorted(self._unread, key=lambda group: group.labels[0])[-most:])
        merged = [review for review in self._reviews.values() if review.merges]
        return sorted(merged, key=lambda review: max(e.position for e in review.merges.values()))[-most:]

    def review(self, key: str) -> Review:
        return self._reviews.get(key) or self.reviews[key]

    def _events(self, only: Collection[str] | None) -> tuple[EventLog[DraftEvent], EventLog[ReviewEvent]]:
        return (
            events.read(self.repo, self.commit, DRAFTS, DraftEvent, only),
            events.read(self.repo, self.commit, REVIEWS, ReviewEvent, only),
        )

    def _read_ended(self, groups: list[EndedGroup]) -> None:
        if groups:
            paths = events.paths_of(groups)
            self._unread = [group for group in self._unread if paths.isdisjoint(group.paths)]
            self._adopt(*self._events(paths))
            self._drafts, self._reviews = _oldest_first(self._drafts), _oldest_first(self._reviews)

    def _ended(self) -> Iterator[tuple[dict[str, Mapping[str, Event]], list[int | str]]]:
        """Drafts that are not live, with their review if they had just one. A rejection never ends.

        The labels are the position of the merge, or 0, and then the branches.
        """
        damaged = {"/".join(path.split("/")[:2]) for path in self.unreadable}
        groups = [([draft], list[Review]()) for draft in self._drafts.values() if not draft.reviews]
        for drafts, reviews in [*groups, *((list(r.known.values()), [r]) for r in self._reviews.values())]:
            members: dict[str, Mapping[str, Event]] = {f"{DRAFTS}/{each.id}": each.events for each in drafts}
            members |= {f"{REVIEWS}/{each.id}": each.events for each in reviews}
            is_over = all(not draft.live and draft.reviews == reviews for draft in drafts)
            if is_over and damaged.isdisjoint(members) and all(each.phase != "rejected" for each in reviews):
                merge = max((event.position for each in reviews for event in each.merges.values()), default=0)
                yield members, [merge, *(draft.first.branch or "" for draft in drafts)]

    def _adopt(self, drafts: EventLog[DraftEvent], reviews: EventLog[ReviewEvent]) -> None:
        self.unreadable |= reviews.unreadable | drafts.unreadable
        said = [event for some in reviews.subjects.values() for event in some.values()]
        handed_over = {each.draft for event in said if event.replaced_leads for each in event.revisions}
        for key, some in drafts.subjects.items():
            self._adopt_draft(key, _unfenced(key, some, said) if key in handed_over else some)
        for key, others in reviews.subjects.items():
            self._adopt_review(key, others)
        for draft in self._drafts.values():
            if draft.absent and draft.live and not draft.heads:
                self.unreadable[f"{DRAFTS}/{draft.id}/"] = "its last revision names a missing commit"

    def _adopt_draft(self, key: str, some: dict[str, DraftEvent]) -> None:
        first = next(iter(some.values()))
        usable = {name: event for name, event in some.items() if event.authority == first.authority}
        absent = frozenset(name for name, event in usable.items() if not self._has(event.base, event.head))
        draft = Draft(key, self.authority(first.authority), usable, absent)
        whole = first.kind == "created" and draft.at_hand
        if len(usable) < len(some) or not whole:
            self.unreadable[f"{DRAFTS}/{key}/"] = "its first event is missing, or it names a missing commit"
        # Of a repository that shares its memory, the branches are none of ours.
        if whole and not (self.home.repository and first.authority != MEMORY):
            self._drafts[key] = draft

    def _adopt_review(self, key: str, some: dict[str, ReviewEvent]) -> None:
        def fits(event: ReviewEvent) -> bool:
            drafts = [self._drafts.get(each.draft) for each in event.revisions]
            whole = event.kind == "commented" or (drafts and (event.commit or event.kind != "merged"))
            return (
                bool(whole)
                and event.review == key
                and all(draft and draft.first.authority == event.authority for draft in drafts)
            )

        if self.home.repository and all(event.authority != MEMORY for event in some.values()):
            return
        usable = {name: event for name, event in some.items() if fits(event)}
        absent = (k for k, e in usable.items() if not all(self._has(r.base, r.head) for r in e.revisions))
        authority = self.authority(next(iter((usable or some).values())).authority)
        review = Review(key, authority, usable, partial(self._line, key), frozenset(absent))
        whole = review.submissions and all(event.authority == authority.ref for event in usable.values())
        if len(usable) < len(some) or not whole:
            self.unreadable[f"{REVIEWS}/{key}/"] = "its first event is missing, or it names a missing draft"
        if whole:
            self._link(review)

    def _has(self, *commits: str | None) -> bool:
        return all((info := self.repo.objects.info(oid)) and info.kind == "commit" for oid in commits if oid)

    def _link(self, review: Review) -> None:
        self._reviews[review.id] = review
        for key in (each.draft for event in review.events.values() for each in event.revisions):
            if key not in review.known:
                review.known[key] = draft = self._drafts.get(key) or self.drafts[key]
                draft.reviews.append(review)

    def authority(self, ref: str) -> Authority:
        return self._authorities.setdefault(ref, Authority(self.repo, self.home, ref))

    def new_draft(self, key: str, authority: Authority, by: str, **fields: Any) -> Draft:
        draft = self.drafts.setdefault(key, Draft(key, authority, {}))
        self._note_draft(draft, by, {"kind": "created", "authority": authority.ref} | fields)
        return draft

    def revise(self, draft: Draft, by: str, kind: str, **changes: Any) -> None:
        """What is not among `changes` stays as it was."""
        kept = {"authority", "project", "branch", "title", "description", "base", "head"}
        after = {"kind": kind, "after": list(draft.heads)}
        self._note_draft(draft, by, draft.latest.model_dump(include=kept) | after | changes)

    def discard(self, draft: Draft, by: str) -> None:
        self.revise(draft, by, "discarded", after=[])

    def _note_draft(self, draft: Draft, by: str, fields: dict[str, Any]) -> None:
        event = self._added.new(DraftEvent, by, fields | {"email": email(self.repo)})
        self._kept.append(event.head)
        draft.events[self._added.add(DRAFTS, draft.id, event)] = event

    def new_review(self, authority: Authority) -> Review:
        """It is one of the log's once it has an event."""
        key = f"rev_{os.urandom(6).hex()}"
        return Review(key, authority, {}, partial(self._line, key))

    def note_review(self, review: Review, by: str, *, sign: bool = False, **fields: Any) -> None:
        about = {"review": review.id, "authority": review.authority.ref}
        event = self._added.new(ReviewEvent, by, about | fields)
        if sign:
            signature = signing.sign(self.repo, records.NAMESPACE, records.payload(events.line_of(event)))
            event = event.replacing(signature=signature)
        review.add(self._added.add(REVIEWS, review.id, event), event)
        self._link(review)

    def _line(self, review: str, key: str) -> bytes:
        path = f"{REVIEWS}/{review}/{key}.json"
        rows = self._added.files.get(path) or unions.rows(self.repo, f"{self.commit}:{path}")
        return next((row for row in rows if events.digest(row) == key), min(rows))

    def written(self) -> str | None:
        """A commit with what was added. No ref moves."""
        return self._added.write(self._kept)


def email(repo: Repository) -> str | None:
    found = approvals.address(repo.committer or b"").strip()
    return found if is_plain(found) and 0 < len(found.encode()) <= 200 else None


def _unfenced(draft: str, some: dict[str, DraftEvent], said: list[ReviewEvent]) -> dict[str, DraftEvent]:
    """Without what a lead wrote who had been replaced and did not know it, unless that has landed."""
    about = [(event, each.head) for event in said for each in event.revisions if each.draft == draft]
    merged = {head for event, head in about if event.kind == "merged"}
    handovers = [event for event, _ in about if event.replaced_leads]
    last = max(handovers, key=lambda event: event.position)
    replaced = {name for event in handovers for name in event.replaced_leads or ()}

    def counts(key: str, event: DraftEvent) -> bool:
        leads_again = event.by not in (last.replaced_leads or ()) and event.position > last.position
        return event.by not in replaced or leads_again or key in last.after or event.head in merged

    return {key: event for key, event in some.items() if counts(key, event)}


def _oldest_first(found: dict[str, SubjectT]) -> dict[str, SubjectT]:
    def beginning(subject: SubjectT) -> tuple[int, str]:
        key = next(iter(subject.events))
        return subject.events[key].position, key

    return {subject.id: subject for subject in sorted(found.values(), key=beginning)}


def read(ctx: Context, home: Home) -> ReviewLog:
    log = ReviewLog(ctx.repo, home, refs.get(ctx.repo, home.local(unions.REVIEWS)))
    ctx.mention_unreadable(log.unreadable, log.ref)
    return log


def problems(repo: Repository, commit: str, ref: str) -> dict[str, str]:
    return ReviewLog(repo, Home(), commit).unreadable


def read_all(ctx: Context) -> list[ReviewLog]:
    """This repository's own, and that of the memory that it shares."""
    try:
        shared = authority.memory_home(ctx.repo)
    except Error as error:
        error.raise_unless("policy_invalid")
        ctx.notice("record_unreadable", f"Reviews of a shared memory are left out: {error.message}.")
        shared = Home()
    return [read(ctx, home) for home in dict.fromkeys([Home(), shared])]
