"""All that a target's `.agentscm.toml` asks of what lands on it."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import Field

from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.rules import ReviewRules, ReviewTable
from git_agentscm.checks.rules import PolicyTable, Rules, TableT, parse
from git_agentscm.core import policy
from git_agentscm.git.errors import Error
from git_agentscm.resolve.standing import ResolveTable

Strategy = Literal["merge", "squash", "rebase"]


class LandRules(PolicyTable):
    strategy: Strategy = "merge"


class LandTable(PolicyTable):
    land: LandRules = Field(default_factory=LandRules)


class Policy(NamedTuple):
    evidence: Rules
    review: ReviewRules
    land: LandRules


class Policies:
    """Those of one authority, by commit."""

    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._read: dict[str | None, Policy] = {}

    def at(self, commit: str | None, owner: str | None = None) -> Policy:
        """Errors call it `owner`'s. The memory has no gates: it may be another repository's to write."""
        authority, owner = self._authority, owner or self._authority.name
        if (key := self._blob(commit)) not in self._read:
            data = policy.read(authority.repo, commit, owner) if key else {}
            parse(ResolveTable, data, owner)
            evidence, review = parse(Rules, data, owner), parse(ReviewTable, data, owner).review
            own = Policy(evidence, review, parse(LandTable, data, owner).land)
            memory = authority.is_memory and Policy(Rules(), authority.rules_at(commit), LandRules())
            self._read[key] = memory or own
        return self._read[key]

    def salvage(self, commit: str | None) -> bool:
        """If it cannot be read, each table that can be stands in for it from now on. Returns whether so."""
        data = {}
        try:
            data = policy.read(self._authority.repo, commit) if commit else {}
            self.at(commit)
            return False
        except Error as error:
            error.raise_unless("policy_invalid")
        if self._authority.is_memory:
            return False
        tables = _usable(Rules, data), _usable(ReviewTable, data).review, _usable(LandTable, data).land
        self._read[self._blob(commit)] = Policy(*tables)
        return True

    def _blob(self, commit: str | None) -> str | None:
        file = self._authority.repo.objects.info(f"{commit}:{policy.FILE}") if commit else None
        return file.oid if file else None


def _usable(table: type[TableT], data: dict[str, Any]) -> TableT:
    with suppress(Error):
        return parse(table, data)
    return table()
