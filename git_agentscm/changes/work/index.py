"""All work of one commit of the records. What has ended is read only when it is asked for."""

import re
from collections.abc import Collection
from functools import cached_property

from git_agentscm.changes.work import state
from git_agentscm.changes.work.state import Work
from git_agentscm.git import refs
from git_agentscm.git.repository import Repository
from git_agentscm.store.unions import WORK


class WorkIndex:
    def __init__(self, repo: Repository, work_commit: str | None) -> None:
        """Without `work_commit`, the work is read as it is now."""
        self.repo, self.work_commit = repo, work_commit or refs.get(repo, WORK)
        works, self.work_log, self._over = state.load_open(repo, self.work_commit)
        self._asked: set[str] = set()
        self._index(works)

    def _index(self, works: list[Work]) -> None:
        """The oldest first."""
        self._works = {work.id: work for work in sorted(works, key=lambda w: (w.start.position, w.id))}
        self._by_draft = {key: work for work in self._works.values() for key in work.start.drafts or ()}
        self._by_branch: dict[str | None, list[Work]] = {}
        for work in self._works.values():
            self._by_branch.setdefault(work.text("branch"), []).append(work)

    @cached_property
    def _ended(self) -> list[state.EndedWork]:
        """The latest first."""
        return sorted((state.EndedWork(*group.labels) for group in self._over.groups), reverse=True)

    def _read_ended(self, ids: Collection[str | None], branches: Collection[str | None] = ()) -> None:
        wanted = {key for key in ids if key and re.fullmatch(r"\w+", key)}
        if any(branches):
            wanted |= {each.id for each in self._ended if each.branch and each.branch in branches}
        if wanted := wanted - self._asked - self._works.keys():
            self._asked |= wanted
            works, log = state.load(self.repo, self.work_commit, wanted)
            self.work_log.unreadable |= log.unreadable
            self._index([*self._works.values(), *works])

    def all_work(self, ended: int | None = None) -> list[Work]:
        """The newest first. With a number, older work than that many `ended` ones may be left out."""
        if ended != 0:
            self._read_ended({each.id for each in self._ended[:ended]})
        return list(reversed(self._works.values()))

    def works(self, ids: Collection[str]) -> dict[str, Work]:
        """Those of the whole `ids` that this clone has."""
        self._read_ended(ids)
        return {key: self._works[key] for key in ids if key in self._works}

    def chain(self, first: Work, last: str) -> list[str]:
        """Of open work in which each comes after the next, from `first` to the id `last`, if there is one."""
        chains, visited = [[first]], {first.id}
        for chain in chains:
            if chain[-1].id == last:
                return [work.label for work in chain]
            further = self.works(set(chain[-1].after) - visited) if chain[-1].open else {}
            visited.update(further)
            chains += [[*chain, work] for work in further.values()]
        return []
