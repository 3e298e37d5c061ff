"""The operation log: what this clone's finished operations did to its refs. It is never pushed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from git_agentscm.git import commits, refs
from git_agentscm.git.repository import Repository
from git_agentscm.store import records, unions
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import Deed, RefUpdate
from git_agentscm.store.records import Record

REF = f"{PREFIX}/oplog"
FILE = "entry.json"


class LogEntry(Deed):
    outcome: Literal["done", "aborted"]
    finished_at: str
    ref_updates: list[RefUpdate]


def append(repo: Repository, entry: LogEntry, keep: Sequence[str | None]) -> None:
    """Add `entry` unless it is already the last, as it is when a crash is being recovered."""

    def edit(last: str | None) -> tuple[str | None, None]:
        if last and _read(repo, last).id == entry.id:
            return last, None
        # The first parent is always the previous entry, so the log starts with a root of its own.
        previous = last or records.write(repo, "start.json", Record(), [], "start")
        return records.write(repo, FILE, entry, [previous, *keep], f"{entry.kind} {entry.id}"), None

    unions.update(repo, REF, entry.kind, edit)


def is_done(repo: Repository, key: str) -> bool:
    """For an operation whose journal is still there. Few others can have ended since."""
    return any(entry.id == key and entry.outcome == "done" for entry in islice(entries(repo), 20))


def entries(repo: Repository) -> Iterator[LogEntry]:
    """Newest first."""
    return (entry for _, entry in with_commits(repo, refs.get(repo, REF)))


def present_name(repo: Repository, branch: str, since: str) -> str:
    """The name that a branch of that time has now, or had last."""
    if refs.get(repo, refs.HEADS + branch):
        return branch
    for entry in repo.shared(_with_renames):
        if entry.renamed and entry.finished_at >= since:
            branch = entry.renamed.get(branch, branch)
    return repo.shared(refs.renamed).get(branch, branch)


def _with_renames(repo: Repository) -> list[LogEntry]:
    """Oldest first."""
    return [entry for entry in entries(repo) if entry.renamed][::-1]


def read(repo: Repository, commit: str, ref: str) -> list[LogEntry]:
    return [entry for _, entry in with_commits(repo, commit)]


def with_commits(repo: Repository, oid: str | None) -> Iterator[tuple[str, LogEntry]]:
    while oid and (parents := commits.read(repo, oid).parents):
        yield oid, _read(repo, oid)
        oid = parents[0]


def _read(repo: Repository, commit: str) -> LogEntry:
    return records.read(repo, commit, FILE, LogEntry, REF)
