"""What evidence is asked about: a revision, or the working tree."""

from git_agentscm.git import refs
from git_agentscm.git.checkout import snapshots
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository


def commit(repo: Repository, rev: str, field: str) -> str:
    if found := repo.resolve(rev):
        return found
    raise invalid(field, f"{rev} does not name a commit")


def tree(repo: Repository, rev: str | None) -> str:
    if rev is None and not repo.bare:
        return snapshots.take(repo).tree
    named = repo.text("rev-parse", "--verify", "--quiet", "--end-of-options", rev or "HEAD", ok=(0, 1, 128))
    if found := named and repo.objects.info(f"{named}^{{tree}}"):
        return found.oid
    if named.isalnum() and not repo.objects.info(named):  # The id of a tree that only another clone has.
        return named
    raise invalid("rev", f"{rev or 'HEAD'} names neither a commit nor a tree")


def branch(repo: Repository, rev: str | None) -> str | None:
    """The local branch that `rev` is, or that is checked out."""
    if rev in (None, "HEAD", "@"):
        return refs.current_branch(repo)
    name = str(rev).removeprefix(refs.HEADS)
    return name if refs.get(repo, refs.HEADS + name) else None
