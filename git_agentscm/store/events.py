"""The files of a ref of events, such as work or reviews: `<folder>/<subject>/<digest of the content>.json`.

An event's position is greater than that of every event that the ref held when it was written. With the digest
to break ties, that gives each clone the same order, and no clock takes part.

An event that says what has changed since is sent restated: its line then has the digest in `stands_for`.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import Field

from git_agentscm import __version__
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.errors import unmet
from git_agentscm.git.objects import ObjectInfo
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache, documents, unions
from git_agentscm.store.model import Line, Open, problem_of

MAX_BYTES = 1 << 18
STANDS_FOR = "stands_for"
# More subjects than fit in this are not named to git.
_NAMED_BYTES = 20_000
# The sizes of more files are asked in one process.
_FEW = 60
_PATH = r"\w+/\w{1,40}/\w{16}\.json"


class Event(Open):
    format: Literal[1] = 1
    position: int = Field(ge=1)
    by: str = Field(max_length=200)
    time: Line


EventT = TypeVar("EventT", bound=Event)


@dataclass
class EventLog(Generic[EventT]):
    """By subject, each one's events by id and in order. `unreadable` has the problem of each such file.

    `position` is the highest among the subjects that were left out.
    """

    subjects: dict[str, dict[str, EventT]] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    position: int = 0


def read(
    repo: Repository,
    commit: str | None,
    folder: str,
    model: type[EventT],
    only: Collection[str] | None = None,
) -> EventLog[EventT]:
    """`only` has the paths of the subjects to read, and may have those of other folders."""
    log, blobs, found = EventLog[EventT](), {}, []
    wanted = None if only is None else {path for path in only if path.partition("/")[0] == folder}
    if wanted == set() or not commit:
        return log
    if repo.objects.info(f"{commit}^{{commit}}") and not repo.objects.info(f"{commit}:{folder}"):
        return log
    for path, blob in _files(repo, commit, folder, wanted):
        if blob and blob.kind == "blob" and blob.size <= MAX_BYTES and re.fullmatch(_PATH, path, re.A):
            blobs[path] = blob.oid
        else:
            log.unreadable[path] = f"its name is not that of an event, or has more than {MAX_BYTES} bytes"
    for path, content in zip(blobs, repo.objects.read_many(list(blobs.values())), strict=True):
        _, subject, key = path.removesuffix(".json").split("/")
        for line in _standing(content.splitlines(), key):
            try:
                if digest(line) != key and unions.field_of(line, STANDS_FOR) != key:
                    raise ValueError("it has been altered")
                event = model.model_validate(unions.decode(line))
                found.append((event.position, key, subject, event))
            except ValueError as error:
                log.unreadable[path] = problem_of(error)
    for _, key, subject, event in sorted(found, key=lambda each: each[:3]):
        log.subjects.setdefault(subject, {})[key] = event
    return log


def _files(
    repo: Repository, commit: str, folder: str, wanted: set[str] | None
) -> Iterator[tuple[str, ObjectInfo | None]]:
    def is_wanted(path: str) -> bool:
        return "/".join(path.split("/")[:2]) in wanted if wanted else path.startswith(f"{folder}/")

    few = trees.compared(repo, None, commit, lambda path: path == folder or is_wanted(path))
    if few is not None and len(few) < _FEW:
        for path, _, entry in few:
            if entry and entry.mode != trees.DIRECTORY and path != folder:
                yield path, None if entry.mode == trees.SUBMODULE else repo.objects.info(entry.oid)
        return
    named = wanted if wanted and sum(map(len, wanted)) < _NAMED_BYTES else [f"{folder}/"]
    rows = repo.recall("--literal-pathspecs", "ls-tree", "-r", "-l", "-z", commit, "--", *sorted(named))
    for facts, _, path in (row.partition("\t") for row in rows.split("\0")[:-1]):
        _, kind, oid, size = facts.split()
        if is_wanted(path):
            yield path, ObjectInfo(oid, kind, int(size)) if kind == "blob" else None


def _standing(lines: list[bytes], key: str) -> list[bytes]:
    """A restated line counts only without the original, and only one of them does."""
    restated = sorted(line for line in lines if lines[1:] and unions.field_of(line, STANDS_FOR) == key)
    spare = restated if key in map(digest, lines) else restated[1:]
    return [line for line in lines if line not in spare]


class EndedGroup(NamedTuple):
    """The paths of subjects that belong together. `labels` are to find them by."""

    paths: Sequence[str]
    labels: Sequence[Any]


class EndedSubjects:
    """The subjects that had ended when they were last read, and have had no event since.

    Most commands are about what is still going on. They leave these unread, and so stay as quick however long
    the history is.
    """

    def __init__(self, repo: Repository, commit: str | None, name: str, *folders: str) -> None:
        """`name` is that of the cache."""
        self._repo, self._name, self._folders = repo, f"unended-{name}", folders
        self._commit = commit if commit and repo.objects.info(f"{commit}^{{commit}}") else None
        self.position, self._encoded = 0, "[]"
        # The paths of all other subjects. None stands for all, as where the ref is damaged.
        self.rest: set[str] | None = None
        kept = self._commit and cache.read(repo, self._name)
        if not kept or kept[0] != __version__ or not repo.objects.info(kept[1]):
            return
        _, earlier, self.position, rest, self._encoded = kept
        self.rest = set(rest)
        if earlier != commit:
            since = diffs.differences(repo, [f"{commit} {earlier}"])[0]
            touched = {"/".join(path.split("/")[:2]) for path in since.files if path.split("/")[0] in folders}
            self.rest.update(touched.intersection(since.created))
            self.revive(touched)

    @cached_property
    def groups(self) -> list[EndedGroup]:
        """Decoded only for a command that asks, since there can be very many."""
        return [EndedGroup(*each) for each in json.loads(self._encoded)]

    def revive(self, paths: set[str]) -> bool:
        """Adds them to the rest, with their groups. Returns whether any had ended."""
        if self.rest is None or paths <= self.rest:
            return False
        revived = paths_of(group for group in self.groups if not paths.isdisjoint(group.paths))
        self.groups = [group for group in self.groups if revived.isdisjoint(group.paths)]
        self.rest |= paths | revived
        return bool(revived)

    def note(self, found: Iterable[tuple[Mapping[str, Mapping[str, Event]], Sequence[Any]]]) -> None:
        """Each is the events of a group of the rest that has ended, by subject's path, with its labels."""
        if not (ended := list(found)) or not self._commit:
            return
        new = [EndedGroup(list(members), labels) for members, labels in ended]
        said = (event for members, _ in ended for some in members.values() for event in some.values())
        position = max(self.position, *(event.position for event in said))
        tree = commits.tree_of(self._repo, self._commit)
        rest = self.rest or {
            f"{folder}/{subject}"
            for folder in self._folders
            for subject in trees.listing(self._repo, tree, folder)
        }
        kept = [position, list(rest - paths_of(new)), json.dumps(self.groups + new)]
        cache.write(self._repo, self._name, [__version__, self._commit, *kept])


def paths_of(groups: Iterable[EndedGroup]) -> set[str]:
    return {path for group in groups for path in group.paths}


def line_of(event: Event) -> bytes:
    line = unions.encode(event.model_dump(exclude_none=True))
    if len(line) >= MAX_BYTES:
        raise unmet(f"the record would have {len(line)} bytes; the limit is {MAX_BYTES}")
    return line


class Appender:
    """Adds events to a ref, in one commit after `commit`. `logs` are what was read there."""

    def __init__(self, repo: Repository, commit: str | None, *logs: EventLog[Any]) -> None:
        self._repo, self._commit = repo, commit
        earlier = (event for log in logs for some in log.subjects.values() for event in some.values())
        self._position = max([0, *(log.position for log in logs), *(event.position for event in earlier)])
        self._subjects: dict[str, None] = {}
        self.files: dict[str, list[bytes]] = {}

    def new(self, model: type[EventT], by: str, fields: Mapping[str, object]) -> EventT:
        """An event with the next position."""
        self._position += 1
        return model.model_validate({**fields, "by": by, "time": documents.now(), "position": self._position})

    def add(self, folder: str, subject: str, event: Event) -> str:
        """Returns the event's id."""
        line = line_of(event)
        self._subjects[subject] = None
        self.files[f"{folder}/{subject}/{digest(line)}.json"] = [line]
        return digest(line)

    def write(self, keep: Sequence[str] = ()) -> str | None:
        """The ref's next value, which also keeps the commits in `keep` alive. No ref moves."""
        if not self.files:
            return self._commit
        message = " ".join(self._subjects) + "\n"
        return unions.appended(self._repo, self._commit, self.files, message, keep)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
