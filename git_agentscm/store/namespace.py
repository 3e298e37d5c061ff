"""Where a remote keeps our refs."""

from git_agentscm.git import refs
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store.documents import PREFIX

SETTING = "agentscm.remotePrefix"
# For hosts that accept nothing but branches.
BRANCH_PREFIX = "refs/heads/agentscm"
_NOTES = "refs/notes/agentscm"
USE_BRANCHES = f"git config {SETTING} {BRANCH_PREFIX}"


def configured(repo: Repository) -> str | None:
    prefix = repo.settings.get(SETTING.lower(), "").rstrip("/")
    if prefix and not (prefix.startswith("refs/") and refs.is_valid(repo, prefix)):
        raise invalid(None, f"{SETTING} is {prefix}, which is not a full ref name", USE_BRANCHES)
    return prefix or None


def candidates(repo: Repository) -> list[str]:
    """The prefixes that another clone may have used."""
    chosen = configured(repo)
    return [chosen] if chosen else [PREFIX, BRANCH_PREFIX]


def remote_name(ref: str, prefix: str) -> str:
    """What one of our refs is called on the remote."""
    if ref.startswith(_NOTES):
        return ref if prefix == PREFIX else prefix + ref.removeprefix(_NOTES)
    return prefix + ref.removeprefix(PREFIX)
