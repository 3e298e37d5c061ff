"""The conversations of this clone: a file of events for each session, in a folder that only its
user reads.
"""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Literal

from git_agentscm.agents.transcripts import GapReason, Kind, TokenCount
from git_agentscm.git import trees
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.model import Oid, Open

REFS = f"{PREFIX}/conversations/"
SETTING = "agentscm.capture"
LEVELS = ("metadata", "local", "shared")
MAX_BYTES = 64 << 20


class ConversationEvent(Open):
    """`digest` and `size` are those of its text, which is null unless that is captured. A `turn` ends one,
    and has in `lines` a checksum of each line that was written in it, between its `trees`. `key` tells it
    from a repeat.
    """

    session: str
    sequence: int
    kind: Kind | Literal["turn", "gap"]
    time: str
    work: str | None = None
    key: str = ""
    digest: str | None = None
    size: int = 0
    text: str | None = None
    truncated: bool = False
    gap: GapReason | None = None
    lines: list[int] = []
    trees: tuple[Oid, Oid] | None = None
    # It was captured with both opt-ins, and so without secrets.
    shareable: bool = False

    @property
    def id(self) -> str:
        return f"{name_of(self.session)[:8]}-{self.sequence}"


class Bookmark(Open):
    """How far a session's last hook, at `time`, had followed it. Its turn began with `head` and `tree`."""

    time: float = 0
    offset: int = 0
    folder: str = ""
    head: str | None = None
    tree: str | None = None
    in_turn: bool = False
    # A hook tells of its prompts.
    prompted: bool = False
    # When a hook last found it new, resumed or forked.
    opened: float = 0
    # By the model's answer.
    counted: dict[str, TokenCount] = {}
    costs: dict[str, float] = {}


def level(repo: Repository) -> str:
    if (chosen := repo.settings.get(SETTING, LEVELS[0]).lower()) not in LEVELS:
        raise invalid(None, f"{SETTING} is {chosen[:40]!r}, and can be {', '.join(LEVELS)}")
    return chosen


def name_of(session: str) -> str:
    return hashlib.sha256(os.fsencode(session)).hexdigest()[:32]


def shared(repo: Repository, commit: str | None) -> list[ConversationEvent]:
    """The events in a commit of one of `REFS`."""
    files = trees.files(repo, commit).values() if commit else ()
    sizes = [(entry.oid, repo.objects.info(entry.oid)) for entry in files]
    usable = [oid for oid, info in sizes if info and info.kind == "blob" and info.size <= MAX_BYTES]
    return _in_order(map(parsed, repo.objects.read_many(usable)))


def _in_order(sessions: Iterable[list[ConversationEvent]]) -> list[ConversationEvent]:
    return [event for some in sorted(filter(None, sessions), key=lambda some: some[0].time) for event in some]


def parsed(content: bytes) -> list[ConversationEvent]:
    """A line that a crash has cut short, or that is no event, is passed over."""
    found = []
    for row in content.splitlines():
        with contextlib.suppress(ValueError):
            found.append(ConversationEvent.model_validate_json(row))
    return found


def encoded(events: Iterable[ConversationEvent]) -> bytes:
    return b"".join(event.model_dump_json(exclude_defaults=True).encode() + b"\n" for event in events)


class Spool:
    def __init__(self, repo: Repository) -> None:
        self._folder = repo.common_dir / "agentscm" / "conversations"

    @contextlib.contextmanager
    def locked(self, session: str) -> Iterator[None]:
        self._folder.parent.mkdir(exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with self._file(session, ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def room(self) -> int:
        return MAX_BYTES - sum(file.stat().st_size for file in self._folder.glob("*.jsonl"))

    def events(self, session: str) -> list[ConversationEvent]:
        file = self._file(session, ".jsonl")
        return parsed(file.read_bytes()) if file.exists() else []

    def of_work(self, work: str | None) -> list[ConversationEvent]:
        """By session, in order. None stands for all."""
        found = []
        for file in sorted(self._folder.glob("*.jsonl")):
            content = file.read_bytes()
            if not work or work.encode() in content:
                found.append([e for e in self._settled(parsed(content)) if work in (None, e.work)])
        return _in_order(found)

    def _settled(self, events: list[ConversationEvent]) -> list[ConversationEvent]:
        """A prompt belongs to the work that its turn went on to start. A row that was cut short may be whole
        now.
        """
        found, work = [], None
        offset = self.bookmark(events[0].session).offset if events else 0
        for event in reversed(events):
            work = event.work if event.kind == "turn" else work
            if event.gap != "cut_short" or event.key == str(offset):
                found.append(event.replacing(work=event.work or work))
        return found[::-1]

    def append(self, session: str, events: list[ConversationEvent]) -> None:
        with self._file(session, ".jsonl").open("ab") as stream:
            stream.write(encoded(events))

    def amend(self, chosen: Collection[ConversationEvent], **changes: object) -> None:
        ids = {event.id for event in chosen}
        for session in {event.session for event in chosen}:
            with self.locked(session):
                events = (e.replacing(**changes) if e.id in ids else e for e in self.events(session))
                cache.replace(self._file(session, ".jsonl"), encoded(events))

    def bookmark(self, session: str) -> Bookmark:
        return self._bookmark(self._file(session, ".json"))

    def counted(self, since: float) -> dict[str, TokenCount]:
        """The answers of all sessions that have had a hook since then. A fork has copies of another's."""
        files = (file for file in self._folder.glob("*.json") if file.stat().st_mtime >= since - 2)
        return {key: count for file in files for key, count in self._bookmark(file).counted.items()}

    def costs(self) -> dict[str, float]:
        """The highest of each running total. A fork goes on from that of another session."""
        marks = map(self._bookmark, self._folder.glob("*.json"))
        return dict(sorted(each for mark in marks for each in mark.costs.items()))

    def _bookmark(self, file: Path) -> Bookmark:
        try:
            return Bookmark.model_validate_json(file.read_bytes())
        except (OSError, ValueError):
            return Bookmark()

    def set_bookmark(self, session: str, bookmark: Bookmark) -> None:
        cache.replace(self._file(session, ".json"), bookmark.model_dump_json().encode())

    def _file(self, session: str, ending: str) -> Path:
        return self._folder / (name_of(session) + ending)
