"""The `[work]` and `[conversations]` of `.agentscm.toml`. Those of the target count, and not a branch's."""

from pydantic import Field

from git_agentscm.checks import rules
from git_agentscm.checks.rules import Duration, PolicyTable, Script
from git_agentscm.core import base, policy
from git_agentscm.git.repository import Repository


class WorkRules(PolicyTable):
    setup: Script | None = None
    timeout: Duration = 3600


class ConversationRules(PolicyTable):
    share: bool = False


class WorkTables(PolicyTable):
    work: WorkRules = Field(default_factory=WorkRules)
    conversations: ConversationRules = Field(default_factory=ConversationRules)


def of_target(repo: Repository) -> WorkTables:
    target = base.usual(repo)
    return (
        rules.parse(WorkTables, policy.read(repo, target.commit, target.name), target.name)
        if target
        else WorkTables()
    )
