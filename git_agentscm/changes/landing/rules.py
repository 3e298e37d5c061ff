"""All that a target's `.agentscm.toml` asks of what lands on it."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from pydantic import Field

from git_agentscm.changes.review import rules as review_rules
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.checks import rules
from git_agentscm.checks.rules import PolicyTable, Rules
from git_agentscm.core import policy
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import standing

Strategy = Literal["merge", "squash", "rebase"]

T = TypeVar("T")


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
        repo, authority = self._authority.repo, self._authority
        if (key := self._blob(commit)) not in self._read:
            own = _read(repo, commit if key else None, owner or authority.name)
            memory = authority.is_memory and Policy(Rules(), authority.rules_at(commit), LandRules())
            self._read[key] = memory or own
        return self._read[key]

    def salvage(self, commit: str | None) -> bool:
        """If it cannot be read, each table that can be stands in for it from now on. Returns whether so."""
        repo, name = self._authority.repo, self._authority.name
        whole = _unless_invalid(lambda: self.at(commit))
        if whole or self._authority.is_memory:
            return False
        data = _unless_invalid(lambda: policy.read(repo, commit, name)) or {}
        self._read[self._blob(commit)] = Policy(
            _unless_invalid(lambda: rules.parse(Rules, data)) or Rules(),
            _unless_invalid(lambda: review_rules.review(repo, commit, name)) or ReviewRules(),
            _unless_invalid(lambda: rules.parse(LandTable, data).land) or LandRules(),
        )
        return True

    def _blob(self, commit: str | None) -> str | None:
        file = self._authority.repo.objects.info(f"{commit}:{policy.FILE}") if commit else None
        return file.oid if file else None


def _unless_invalid(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except Error as error:
        error.raise_unless("policy_invalid")
        return None


def _read(repo: Repository, commit: str | None, owner: str) -> Policy:
    data = policy.read(repo, commit, owner) if commit else {}
    standing.read(repo, commit, owner)
    return Policy(
        rules.parse(Rules, data, owner),
        review_rules.review(repo, commit, owner),
        rules.parse(LandTable, data, owner).land,
    )
