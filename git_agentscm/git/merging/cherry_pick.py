"""A branch's commits, copied onto another commit as `git rebase` would, in memory."""

from typing import NamedTuple

from git_agentscm.git import commits, history, trees
from git_agentscm.git.commits import Commit, Writer
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository


class Picked(NamedTuple):
    """`stopped` is the commit that conflicts, with its merge. Merge commits are left out, and counted."""

    head: str
    tree: str
    merges: int
    stopped: tuple[Commit, Merge] | None = None


def was_empty(repo: Repository, commit: Commit) -> bool:
    """A commit that was empty from the start is kept, as git keeps it."""
    return commit.tree == (commits.tree_of(repo, commit.parents[0]) if commit.parents else trees.empty(repo))


def confirmed(repo: Repository, merger: Merger, commit: Commit, tree: str, merge: Merge) -> Merge:
    """`merge`, which picked `commit` onto `tree`, unless a merge driver made all of it vanish.

    A commit has nothing left to change only if its lines say so.
    """
    if merge.clean and merge.tree == tree and not was_empty(repo, commit):
        return merger.pick(commit, tree, drivers=False)
    return merge


def pick_all(repo: Repository, merger: Merger, writer: Writer, stop: str, tip: str, onto: str) -> Picked:
    """A commit that has become empty is dropped, and one that is already in its place is kept as it is."""
    found = commits.read_many(repo, history.walk(repo, [tip], [stop, onto], "--reverse"))
    own = [commit for commit in found if len(commit.parents) < 2]
    head, tree, merges = onto, commits.tree_of(repo, onto), len(found) - len(own)
    for commit in own:
        if commit.parents == (head,):
            head, tree = commit.oid, commit.tree
            continue
        merge = confirmed(repo, merger, commit, tree, merger.pick(commit, tree))
        if not merge.clean:
            return Picked(head, tree, merges, (commit, merge))
        if merge.tree != tree or was_empty(repo, commit):
            head, tree = writer.copy(commit, merge.tree, [head]), merge.tree
    return Picked(head, tree, merges)
