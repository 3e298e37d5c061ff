"""The rules that judge a record, and the words for its outcome."""

from git_agentscm.checks import rules
from git_agentscm.checks.rules import Rules
from git_agentscm.checks.views import EvidenceView
from git_agentscm.git.repository import Repository


def declared_rules(repo: Repository, tree: str) -> Rules:
    """As `verify` chooses them."""
    own = rules.read(repo)
    return own if own.checks else rules.read(repo, tree)


STALE = {"tree_changed": "the content has changed", "recipe_changed": "the check's command has changed"}


def outcome(record: EvidenceView) -> str:
    code = {"exited": f" with {record.exit_code}", "signalled": f" with {record.signal}"}
    return record.outcome + code.get(record.outcome, "")
