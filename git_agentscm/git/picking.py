"""A branch's commits, copied onto another commit as `git rebase` would, in memory."""

from typing import NamedTuple

from git_agentscm.git import commits, history
from git_agentscm.git.commits import Commit, Writer
from git_agentscm.git.merge import Merge, Merger
from git_agentscm.git.repository import Repository


class Picked(NamedTuple):
    """`stopped` is the commit that conflicts, with its merge. Merge commits are left out, and counted."""

    head: str
    tree: str
    merges: int
    stopped: tuple[Commit, Merge] | None = None


def pick_all(repo: Repository, merger: Merger, writer: Writer, stop: str, tip: str, onto: str) -> Picked:
    """A commit that has become empty is dropped, and one that is already in its place is kept as it is."""
    found = commits.read_many(repo, history.walk(repo, [tip], [stop, onto], "--reverse"))
    own = [commit for commit in found if len(commit.parents) < 2]
    head, tree, merges = onto, commits.tree_of(repo, onto), len(found) - len(own)
    for commit in own:
        if commit.parents == (head,):
            head, tree = commit.oid, commit.tree
            continue
        merge = merger.pick(commit, tree)
        if not merge.clean:
            return Picked(head, tree, merges, (commit, merge))
        if merge.tree != tree or (commit.parents and commits.tree_of(repo, commit.parents[0]) == commit.tree):
            head, tree = writer.copy(commit, merge.tree, [head]), merge.tree
    return Picked(head, tree, merges)
