"""Commits for the user's branches, which have the user's identity, signature and hooks."""

from collections.abc import Sequence

from git_agentscm.git import messages
from git_agentscm.git.commits import Writer
from git_agentscm.git.errors import unmet
from git_agentscm.git.repository import Repository


class HistoryWriter(Writer):
    """A commit with a new message goes through the user's hooks, as with `git commit` or `git merge`. A copy
    does not, as with `git rebase`.
    """

    # The branch that the commits are for, as the hooks are told.
    branch: str | None = None

    def create(self, tree: str, parents: Sequence[str], message: str, author: bytes | None = None) -> str:
        if len(parents) > 1:
            messages.vet_merge(self._repo, tree, parents, self.branch)
        return super().create(tree, parents, messages.vetted(self._repo, message), author)


def history_writer(repo: Repository, branch: str | None = None) -> Writer:
    """For commits on the user's branch: their identity is required, and `commit.gpgsign` is obeyed."""
    if not repo.committer:
        raise unmet(
            "git has no name and email address to commit with: set user.name and user.email",
            "git var GIT_COMMITTER_IDENT",
        )
    writer = HistoryWriter(repo, repo.committer, sign=repo.enabled("commit.gpgsign"))
    writer.branch = branch
    return writer


def author(repo: Repository) -> bytes:
    history_writer(repo)
    return repo.run("var", "GIT_AUTHOR_IDENT").rstrip(b"\n")
