"""What a commit without a parent rests on while it is rewritten, like git's `[new root]`.

It is an empty commit with a fixed id, and never becomes a parent on the branch.
"""

from git_agentscm.git import commits, trees
from git_agentscm.git.commits import Commit, Writer
from git_agentscm.git.repository import Repository


def _write(repo: Repository) -> str:
    return Writer(repo, b"git agentscm <> 0 +0000").create(trees.empty(repo), [], "New root\n")


def of(repo: Repository) -> str:
    return repo.shared(_write)


def below(repo: Repository, commit: Commit) -> tuple[str, ...]:
    return commit.parents or (of(repo),)


def tree_below(repo: Repository, commit: Commit) -> str:
    return commits.tree_of(repo, commit.parents[0]) if commit.parents else trees.empty(repo)


def copy(repo: Repository, writer: Writer, original: Commit, tree: str) -> str:
    """Dated after the original, so that it is another commit even if nothing else differs."""
    name, seconds, zone = writer.committer.rsplit(b" ", 2)
    committer = b"%s %d %s" % (name, max(int(seconds), original.time + 1), zone)
    return Writer(repo, committer, sign=writer.sign).copy(original, tree, [])
