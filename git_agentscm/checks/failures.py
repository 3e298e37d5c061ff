"""What `--check` finds. It is apart from the search, which a command without that option does not load."""

from git_agentscm.git import commits
from git_agentscm.git.error_details import Verdict
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache
from git_agentscm.store.model import Model, Oid


class Break(Model):
    """`patch` is the first at which the check fails, unless it fails `without_patches` too.

    `before` is its result on the old base. If that is a pass, `upstream_commit` is the first on upstream's
    first-parent line with which it fails. Where unknown results leave open which patch or commit it is, that
    field is null, and `suspects` has those that it may be.
    """

    check: str
    patch: str | None
    without_patches: bool
    upstream_commit: Oid | None
    before: Verdict
    suspects: list[str]
    output: str


def remember(repo: Repository, commit: str, breaks: list[Break]) -> None:
    """For a proposal of the same content to quote. A check's output may hold secrets, so it is left out."""
    found = [each.replacing(output="").model_dump() for each in breaks]
    cache.write(repo, "breaks", {commits.tree_of(repo, commit): found}, "findings")


def remembered(repo: Repository, commit: str) -> list[Break]:
    last = cache.read(repo, "breaks", "findings") or {}
    return [Break.model_validate(each) for each in last.get(commits.tree_of(repo, commit), [])]


class FailingItems(Model):
    """Several `items` pass alone and fail together. One fails alone. With none, the base itself fails."""

    items: list[str]
    check: str
    output: str
