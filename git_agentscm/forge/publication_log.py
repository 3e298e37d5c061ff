"""What the events of publications add up to, and adding to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import PROPOSALS
from git_agentscm.forge.provider import Request
from git_agentscm.forge.records import (
    PUBLICATIONS,
    STATUSES,
    Manifest,
    Place,
    PublicationEvent,
    Purpose,
    StatusEvent,
)
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, invalid, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions

REF = unions.PUBLICATIONS
State = Literal["uncertain", "refused", "abandoned", "open", "closed", "merged", "promoted"]


@dataclass
class Publication:
    """One attempt to open a request, and all that became of it."""

    id: str
    purpose: Purpose
    opened_at: Place
    events: list[PublicationEvent]

    @property
    def place(self) -> Place:
        """Someone may have given the request another base."""
        base = self.request.base if self.request else None
        return self.opened_at.replacing(base=base) if base else self.opened_at

    def last(self, *kinds: str) -> PublicationEvent | None:
        return next((event for event in reversed(self.events) if event.kind in kinds), None)

    @property
    def manifest(self) -> Manifest:
        return next(event.manifest for event in reversed(self.events) if event.manifest)

    @property
    def heads(self) -> list[str]:
        return list(dict.fromkeys(event.manifest.head for event in self.events if event.manifest))

    @property
    def request(self) -> Request | None:
        """A merge is for good, whatever an older reading from another clone says."""
        seen = [event.request for event in self.events if event.request]
        return next(reversed([each for each in seen if each.state == "merged"] or seen), None)

    @property
    def state(self) -> State:
        if self.last("promoted"):
            return "promoted"
        if self.request:
            return self.request.state
        return "refused" if self.last("refused") else "abandoned" if self.last("abandoned") else "uncertain"

    @property
    def is_live(self) -> bool:
        return self.state in ("open", "uncertain")


def _key(place: Place) -> tuple[str, ...]:
    """Without the forge's URL, which two clones may spell differently."""
    return place.provider, place.repository.lower(), place.source.lower(), place.branch, place.base


class PublicationLog:
    def __init__(self, repo: Repository, commit: str | None) -> None:
        self.repo, self.commit = repo, commit
        own = events.read(repo, commit, PUBLICATIONS, PublicationEvent)
        posts = events.read(repo, commit, STATUSES, StatusEvent)
        self.logs, self.unreadable, self.posts = (own, posts), own.unreadable, posts.subjects
        self.publications: dict[str, Publication] = {}
        for key, some in own.subjects.items():
            first = next(iter(some.values()))
            if first.purpose and first.place and first.manifest:
                self.publications[key] = Publication(key, first.purpose, first.place, list(some.values()))
            else:
                self.unreadable[f"{PUBLICATIONS}/{key}/"] = "it has no beginning"

    def at(self, place: Place) -> list[Publication]:
        """Oldest first."""
        return [each for each in self.publications.values() if _key(each.place) == _key(place)]

    @property
    def live(self) -> list[Publication]:
        return [each for each in self.publications.values() if each.is_live]

    def find(self, given: str | None, branch: str | None) -> Publication:
        """`given` is an id, a request's number or a branch. Without it: this branch's, or the only unsettled
        one.
        """
        every, name = list(self.publications.values()), given or branch
        number = (given or "").lstrip("#!")
        found = [p for p in every if given and given.startswith("pub_") and p.id.startswith(given)]
        found = found or [p for p in every if p.request and str(p.request.number) == number]
        if not found:
            ever = [p for p in every if p.place.branch in (name, f"submit/{name}", f"{PROPOSALS}{name}")]
            found = [p for p in ever if p.is_live] or [p for p in ever if p.request][-1:] or ever[-1:]
        if not found and not given:
            found = [p for p in every if p.state == "uncertain"] or self.live
        if len(found) > 1:
            names = ", ".join(f"{p.id} ({p.place.branch} into {p.place.base})" for p in found[:10])
            raise invalid("publication", f"say which is meant: {names}")
        if not found:
            message = f"there is no publication {given[:200]}" if given else "this branch has no publication"
            raise not_found(message, command_line("pr", "list", "--all"))
        return found[0]


def read(ctx: Context) -> PublicationLog:
    log = PublicationLog(ctx.repo, refs.get(ctx.repo, REF))
    if all(notice.code != "record_unreadable" for notice in ctx.notices):
        ctx.mention_unreadable(log.unreadable, REF)
    return log


def problems(repo: Repository, commit: str, ref: str) -> dict[str, str]:
    return PublicationLog(repo, commit).unreadable


def add(
    ctx: Context,
    folder: str,
    key: str,
    keep: Sequence[str] = (),
    unless: Callable[[PublicationLog], object] = lambda _: False,
    **fields: Any,
) -> str | None:
    """Adds an event, and returns its id. `unless` sees the very log that the event would follow."""
    model: type[events.Event] = PublicationEvent if folder == PUBLICATIONS else StatusEvent

    def edit(old: str | None) -> tuple[str | None, str | None]:
        known = PublicationLog(ctx.repo, old)
        added = events.Appender(ctx.repo, old, *known.logs)
        event_id = None if unless(known) else added.add(folder, key, added.new(model, ctx.me, fields))
        return added.write(keep), event_id

    return unions.update(ctx.repo, REF, "publication", edit)


def note(ctx: Context, key: str, **fields: Any) -> Publication:
    add(ctx, PUBLICATIONS, key, **fields)
    return read(ctx).publications[key]
