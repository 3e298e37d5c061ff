"""`leases.json`: every live lease, and the latest times that one was taken from its holder."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from git_agentscm.core.actor import Actor
from git_agentscm.git import commits
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents

FILE = "leases.json"
KEPT_EVENTS = 200


class Lease(NamedTuple):
    holder: str
    paths: list[str]
    reason: str
    # Larger than that of every earlier grant.
    generation: int
    acquired_at: str
    expires_at: str
    # In seconds: what a renewal adds unless told otherwise.
    ttl: int
    worktree: str
    # Taken by an agent's hook for an edit.
    automatic: bool
    # What was checked out when it was asked for, if that is known.
    branch: str = ""

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "branch"}

    def belongs_to(self, actor: Actor) -> bool:
        """A person in a worktree shares the leases of its sessions, and those share what the person took."""
        here = self.worktree == actor.worktree
        if actor.source == "session" and self.automatic:
            return self.holder == actor.name and here
        if actor.source == "session":
            return self.holder in (actor.name, actor.worktree)
        return self.holder == actor.name or (actor.source == "worktree" and here and self.automatic)


class TableEvent(NamedTuple):
    """`kind` is `takeover`, `break` or `handoff`. `generation` is that of the lease that lost `paths`."""

    kind: str
    time: str
    by: str
    previous_holder: str
    # Empty after a `break`.
    new_holder: str
    paths: list[str]
    reason: str
    generation: int


class LeaseTable(NamedTuple):
    # Counts writes, so that no two tables are the same commit.
    version: int
    generation: int
    leases: list[Lease]
    events: list[TableEvent]


EMPTY = LeaseTable(0, 0, [], [])


def write(repo: Repository, table: LeaseTable) -> str:
    """The commit has no parent, which is what bounds the ref's history."""
    data = {
        "format": documents.FORMAT,
        "version": table.version + 1,
        "generation": table.generation,
        "leases": [lease.stored() for lease in table.leases],
        "events": [event._asdict() for event in table.events[-KEPT_EVENTS:]],
    }
    # The stored format has a lease's branch in the message.
    branches = "".join(f"\nBranch: {each.generation} {each.branch}" for each in table.leases if each.branch)
    return documents.write(repo, FILE, data, [], f"leases\n{branches}".strip())


def read(repo: Repository, commit: str | None, where: str) -> LeaseTable:
    """The table without the leases that have expired. It may have come from anyone."""
    if commit is None:
        return EMPTY
    data = documents.read(repo, commit, FILE, where)
    del data["format"]
    try:
        raw = _checked(LeaseTable, data)
        leases = [_checked(Lease, lease) for lease in raw.leases]
        events = [_checked(TableEvent, event) for event in raw.events]
    except ValueError as error:
        raise documents.damaged(where, f"{FILE}: {error}") from None
    if any(lease.generation > raw.generation for lease in leases):
        raise documents.damaged(where, f"{FILE}: a lease's generation is past the table's")
    now = documents.now()
    branches = dict(re.findall(r"(?m)^Branch: (\d+) (.+)$", commits.read(repo, commit).message))
    live = [e._replace(branch=branches.get(str(e.generation), "")) for e in leases if e.expires_at > now]
    return raw._replace(leases=live, events=events)


def _is_time(value: str) -> object:
    return re.fullmatch(r"....-..-..T..:..:..Z", value) and datetime.fromisoformat(value)


def _are_paths(values: list[object]) -> bool:
    return all(isinstance(path, str) and {"", ".", ".."}.isdisjoint(path.split("/")) for path in values)


_RULES: dict[str, Callable[[Any], object]] = {
    "paths": _are_paths,
    "ttl": range(1, 1 << 31).__contains__,
    **dict.fromkeys(("acquired_at", "expires_at", "time"), _is_time),
}

_NOUNS = {LeaseTable: "table", Lease: "lease", TableEvent: "event"}

RowT = TypeVar("RowT", LeaseTable, Lease, TableEvent)


def _checked(row: type[RowT], data: object) -> RowT:
    fields = {name: kind for name, kind in row.__annotations__.items() if name not in row._field_defaults}
    if not isinstance(data, dict) or data.keys() != fields.keys():
        raise ValueError(f"each {_NOUNS[row]} must have exactly {', '.join(fields)}")
    for name, kind in fields.items():
        if type(data[name]) is not getattr(kind, "__origin__", kind) or not _RULES.get(name, id)(data[name]):
            raise ValueError(f"{name} cannot be {str(data[name])[:80]!r}")
    return row(**data)
