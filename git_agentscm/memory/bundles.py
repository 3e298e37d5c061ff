"""One identity's named sets of documents. Their events are in the ref of work, and go with `sync`.

An event adds and removes members, so what two clones did at once adds up.
"""

from dataclasses import dataclass
from typing import Literal

from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions
from git_agentscm.store.events import Event, EventLog
from git_agentscm.store.model import Line, Name, Text

FOLDER = "bundles"


class BundleEvent(Event):
    kind: Literal["created", "updated", "deleted"]
    name: Name
    description: Text | None = None
    add: list[Line] = []
    remove: list[Line] = []


@dataclass
class Bundle:
    """Its version counts its events, also those from before it was last deleted."""

    name: str
    version: int = 0
    exists: bool = False
    description: str | None = None
    documents: tuple[str, ...] = ()

    def take(self, event: BundleEvent) -> None:
        self.version += 1
        if event.kind == "deleted":
            self.exists, self.description, self.documents = False, None, ()
        elif self.exists or event.kind == "created":
            kept = (key for key in self.documents if key not in event.remove)
            self.documents = tuple(dict.fromkeys([*kept, *event.add]))
            self.exists, self.description = True, event.description or self.description


def subject(owner: str, name: str) -> str:
    return events.digest(unions.encode({owner: name}))


def load(repo: Repository, commit: str | None, owner: str) -> tuple[dict[str, Bundle], EventLog[BundleEvent]]:
    """By name, with those that were deleted."""
    log, found = events.read(repo, commit, FOLDER, BundleEvent), dict[str, Bundle]()
    for some in log.subjects.values():
        for event in (each for each in some.values() if each.by == owner):
            found.setdefault(event.name, Bundle(event.name)).take(event)
    return found, log


def find(repo: Repository, owner: str, name: str) -> Bundle:
    return existing(load(repo, refs.get(repo, unions.WORK), owner)[0], owner, name)


def existing(known: dict[str, Bundle], owner: str, name: str) -> Bundle:
    if name not in known or not known[name].exists:
        raise not_found(f"{owner} has no bundle {name}", command_line("memory", "bundle", "list"))
    return known[name]
