"""The messages that no other record implies. They are events in the ref of work, and go with `sync`."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from git_agentscm.changes.inbox.kinds import KINDS
from git_agentscm.changes.inbox.seen import FOLDER
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import escaped
from git_agentscm.store import events, unions
from git_agentscm.store.events import Event
from git_agentscm.store.model import Line, Name, Oid, Text, one_of

# The subject of those that never leave this clone, since they are about what only it knows.
LOCAL = f"{FOLDER}/local"
SHARED = f"{FOLDER}/shared"


class Letter(Event):
    """For those in `to`, and for whoever works on `branch`. It is over once the branch has left `head`, or
    `until` has passed. A refusal was judged on the commit `onto`. A handover goes only where its `work` does.
    The `checks` failed on `head` merged into `merged_into`, which was the queue's tip at its turn.
    """

    kind: Annotated[str, one_of(*(name for name, kind in KINDS.items() if not kind.implied))]
    to: list[Line]
    text: Text
    branch: Annotated[str, Field(max_length=1000)] | None = None
    head: Oid | None = None
    onto: Oid | None = None
    until: Line | None = None
    reason: Line | None = None
    work: Line | None = None
    # Of a revert. The letter stays here until that commit is pushed.
    landed: Oid | None = None
    checks: list[Name] | None = None
    merged_into: Oid | None = None

    @property
    def rerun(self) -> str | None:
        """The command that runs those checks on that result."""
        if not (self.checks and self.head and self.merged_into):
            return None
        return command_line("verify", *self.checks, "--rev", self.head[:12], "--onto", self.merged_into[:12])


def read(repo: Repository) -> dict[str, Letter]:
    """By id."""
    log = events.read(repo, refs.get(repo, unions.WORK), FOLDER, Letter)
    return {key: letter for some in log.subjects.values() for key, letter in some.items()}


def is_received(repo: Repository, key: str) -> bool:
    """Whether it came from another clone."""
    received = refs.read(repo, f"{unions.RECEIVED}work").values()
    return any(repo.objects.info(f"{commit}:{SHARED}/{key}.json") for commit in received)


def post(repo: Repository, by: str, letters: Sequence[Mapping[str, object]], *, shared: bool) -> None:
    """One that only repeats a refusal or a wait is not written again."""

    def edit(old: str | None) -> tuple[str | None, None]:
        log = events.read(repo, old, FOLDER, Letter)
        added = events.Appender(repo, old, log)
        known = [_gist(each) for some in log.subjects.values() for each in some.values()]
        for letter in (added.new(Letter, by, fields) for fields in letters):
            if letter.kind == "message" or _gist(letter) not in known:
                added.add(FOLDER, "shared" if shared else "local", letter)
        return added.write(), None

    unions.update(repo, unions.WORK, "inbox", edit)


def _gist(letter: Letter) -> dict[str, object]:
    return letter.model_dump(exclude={"position", "time", "onto", "merged_into"})


def fitted(text: str) -> str:
    """Text of ours that names paths, as a letter can hold it."""
    return escaped(text).encode()[:2000].decode(errors="ignore")


def of_waiting(holder: str, paths: Sequence[str], until: str) -> dict[str, object]:
    return {"kind": "waiting", "to": [holder], "text": fitted(", ".join(paths)), "until": until}
