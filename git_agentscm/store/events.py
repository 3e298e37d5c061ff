"""The files of a ref of events, such as work or reviews: `<folder>/<subject>/<digest of the content>.json`.

An event's position is greater than that of every event that the ref held when it was written. With the digest
to break ties, that gives each clone the same order, and no clock takes part.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from pydantic import Field, ValidationError

from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import unions
from git_agentscm.store.model import Line, Open, first_problem

MAX_BYTES = 1 << 18


class Event(Open):
    format: Literal[1] = 1
    position: int = Field(ge=1)
    by: str = Field(max_length=200)
    time: Line


EventT = TypeVar("EventT", bound=Event)


@dataclass
class EventLog(Generic[EventT]):
    """By subject, each one's events by id and in order. `unreadable` has the problem of each such file."""

    subjects: dict[str, dict[str, EventT]] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)


def read(repo: Repository, commit: str | None, folder: str, model: type[EventT]) -> EventLog[EventT]:
    log, blobs, found = EventLog[EventT](), {}, []
    rows = repo.fields("ls-tree", "-r", "-l", "-z", commit, "--", f"{folder}/") if commit else []
    for facts, _, path in (row.partition("\t") for row in rows):
        _, kind, oid, size = facts.split()
        if (
            kind == "blob"
            and int(size) <= MAX_BYTES
            and re.fullmatch(r"\w+/\w{1,40}/\w{16}\.json", path, re.A)
        ):
            blobs[path] = oid
        else:
            log.unreadable[path] = f"it is not named as an event is, or has more than {MAX_BYTES} bytes"
    for path, content in zip(blobs, repo.objects.read_many(list(blobs.values())), strict=True):
        _, subject, key = path.removesuffix(".json").split("/")
        for line in content.splitlines():
            try:
                if digest(line) != key:
                    raise ValueError("it has been altered")
                event = model.model_validate(unions.decode(line))
                found.append((event.position, key, subject, event))
            except ValueError as error:
                said = first_problem(error) if isinstance(error, ValidationError) else [str(error)]
                log.unreadable[path] = ": ".join(filter(None, said))
    for _, key, subject, event in sorted(found, key=lambda each: each[:3]):
        log.subjects.setdefault(subject, {})[key] = event
    return log


def next_position(repo: Repository, commit: str | None, earlier: Sequence[Event]) -> int:
    depth = int(repo.text("rev-list", "--count", commit, "--")) if commit else 0
    return max([depth, *(event.position for event in earlier)]) + 1


def line_of(event: Event) -> bytes:
    line = unions.encode(event.model_dump(exclude_none=True))
    if len(line) >= MAX_BYTES:
        raise Error(
            "precondition_failed", f"the record would have {len(line)} bytes; the limit is {MAX_BYTES}"
        )
    return line


def appended(repo: Repository, commit: str | None, folder: str, subject: str, event: Event) -> str:
    return unions.appended(repo, commit, file_of(folder, subject, event), f"{subject}\n")


def file_of(folder: str, subject: str, event: Event) -> dict[str, list[bytes]]:
    line = line_of(event)
    return {f"{folder}/{subject}/{digest(line)}.json": [line]}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
