"""A branch that has gone on after its earlier commits were squashed into the target, or rebased onto it.

Git would merge it from its fork point, and so miss whatever the later commits take back. Where it is not
clear that the target has its copy from this branch, git's way stands.
"""

from itertools import pairwise

from git_agentscm.git import commits, diffs, history, refs
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository


def last_squashed(repo: Repository, merger: Merger, target: str, head: str, branch: str | None) -> str | None:
    """The commit below `head` after which the branch went on."""
    line = history.walk(repo, [head], [target], "--first-parent", "--reverse")
    if not line[1:] or (fork := history.common_ancestor(repo, [target, head])) in (None, target):
        return None
    own = commits.read_many(repo, line)
    theirs = commits.read_many(
        repo, history.walk(repo, [target], [str(fork)], "--first-parent", "--no-merges")
    )
    pairs = [
        (commit, following, copy)
        for commit, following in reversed(list(pairwise(own)))
        for copy in theirs
        if copy.parents and _may_be_a_copy(copy, commit)
    ]
    spans = {each.oid: f"{each.oid} {fork}" for each, _, _ in pairs}
    spans |= {copy.oid: f"{copy.oid} {copy.parents[0]}" for _, _, copy in pairs}
    changed = dict(zip(spans, diffs.differences(repo, list(spans.values())), strict=True))
    # Our squash keeps the author and date of the first commit, and a rebase those of each.
    authors = {commit.author for commit in own}
    for commit, following, copy in pairs:
        if (
            changed[copy.oid].files.keys() <= changed[commit.oid].files.keys()
            and _brought(repo, merger, str(fork), commit, copy)
            and (
                copy.author in authors
                or following.time >= copy.time
                or is_another_branch(repo, commit.oid, branch)
            )
            and history.reaches(repo, [commit.oid], str(fork))
            and not is_reverted(repo, merger, copy, target)
        ):
            return commit.oid
    return None


def _may_be_a_copy(copy: Commit, commit: Commit) -> bool:
    """One that is older is the original, and the branch has only borrowed it."""
    is_related = copy.author_name == commit.author_name or commit.subject in copy.message
    return is_related and copy.time >= commit.time


def _brought(repo: Repository, merger: Merger, fork: str, commit: Commit, copy: Commit) -> bool:
    """Whether the target has all that `commit` has changed since `fork`, from `copy` on and not before."""

    def is_in(tree: str) -> bool:
        merge = merger.merge(commits.tree_of(repo, fork), tree, commit.tree, drivers=False)
        return merge.clean and merge.tree == tree

    return is_in(copy.tree) and not is_in(commits.tree_of(repo, copy.parents[0]))


def is_reverted(repo: Repository, merger: Merger, copy: Commit, target: str) -> bool:
    """Whether the target has nothing left of it."""
    tree = commits.tree_of(repo, target)
    undone = merger.merge(copy.tree, tree, commits.tree_of(repo, copy.parents[0]), drivers=False)
    return undone.clean and undone.tree == tree


def is_another_branch(repo: Repository, commit: str, branch: str | None) -> bool:
    names = repo.rows(
        "for-each-ref", "--format=%(refname)", f"--points-at={commit}", refs.HEADS, "refs/remotes/"
    )
    return any(not name.endswith(f"/{branch}") for name in names)
