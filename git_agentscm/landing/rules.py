"""All that a target's `.agentscm.toml` asks of what lands on it."""

from typing import Literal, NamedTuple

from pydantic import Field

from git_agentscm.core import policy
from git_agentscm.evidence import rules
from git_agentscm.evidence.rules import PolicyTable, Rules
from git_agentscm.git.repository import Repository
from git_agentscm.review import rules as review_rules
from git_agentscm.review.authority import Authority
from git_agentscm.review.rules import ReviewRules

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
        repo, authority = self._authority.repo, self._authority
        file = repo.objects.info(f"{commit}:{policy.FILE}") if commit else None
        if (key := file.oid if file else None) not in self._read:
            own = _read(repo, commit if file else None, owner or authority.name)
            memory = authority.is_memory and Policy(Rules(), authority.rules_at(commit), LandRules())
            self._read[key] = memory or own
        return self._read[key]


def _read(repo: Repository, commit: str | None, owner: str) -> Policy:
    data = policy.read(repo, commit, owner) if commit else {}
    return Policy(
        rules.parse(Rules, data, owner),
        review_rules.review(repo, commit, owner),
        rules.parse(LandTable, data, owner).land,
    )
