"""The part of a series' record that says where the series is published, and which commits it has had."""

from typing import ClassVar

from git_agentscm.core.forks.binding import FILE, NEWEST_FORMAT, SERIES
from git_agentscm.git import refs
from git_agentscm.git.repository import Repository
from git_agentscm.store import records
from git_agentscm.store.model import Oid, Open, Word
from git_agentscm.store.records import Record


class _Replacement(Open):
    old_tip: Oid
    old_base: Oid | None = None


class _DisabledCommit(Open):
    commit: Oid


class SeriesOutline(Record, Open):
    newest_format: ClassVar[int] = NEWEST_FORMAT

    branch: Word
    base: Oid
    other_bases: list[Oid] = []
    disabled: list[_DisabledCommit] = []
    history: list[_Replacement] = []


def read(repo: Repository, commit: str, where: str) -> SeriesOutline:
    return records.read(repo, commit, FILE, SeriesOutline, where)


def stored(repo: Repository, series_id: str) -> SeriesOutline | None:
    state = refs.get(repo, SERIES + series_id)
    return read(repo, state, SERIES + series_id) if state else None
