"""The `[review]` and `[memory]` of `.agentscm.toml`."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from git_agentscm.checks import rules
from git_agentscm.checks.rules import PolicyTable, Signer
from git_agentscm.core import policy
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Line, Word


class ReviewRules(PolicyTable):
    approvals: Annotated[int, Field(ge=0, le=100)] | None = None
    maintainers: list[Signer] = []
    keep_after_rebase: bool = True

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.maintainers and (self.approvals or 0) > len(self.maintainers):
            raise ValueError(f"it asks for {self.approvals} approvals, and lists fewer maintainers")
        return self

    @property
    def to_merge(self) -> int:
        """How many approvals a review needs."""
        return 1 if self.approvals is None else self.approvals

    @property
    def to_land(self) -> int:
        """How many a branch needs. Unless the policy speaks of approvals, it needs no review."""
        return int(bool(self.maintainers)) if self.approvals is None else self.approvals


class MemoryRules(PolicyTable):
    repository: Word | None = None
    project: Line | None = None
    use: Annotated[list[str], AfterValidator(rules.checked_globs)] | None = None


class ReviewTable(PolicyTable):
    review: ReviewRules = Field(default_factory=ReviewRules)


class MemoryTable(PolicyTable):
    memory: MemoryRules = Field(default_factory=MemoryRules)


def review(repo: Repository, commit: str | None, owner: str) -> ReviewRules:
    return rules.parse(ReviewTable, policy.read(repo, commit, owner) if commit else {}, owner).review


def memory(repo: Repository) -> MemoryRules:
    """The working tree's: what a project reads is its own choice, and judges nobody."""
    return rules.parse(MemoryTable, policy.read(repo, "HEAD" if repo.bare else None)).memory
