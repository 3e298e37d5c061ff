"""Which of a branch's commits the target has as a copy, from a squash or a rebase of the branch below it.

A merge would have made them the target's own history, and only what follows them would land.
"""

from git_agentscm.git import commits, diffs, history, refs
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging import squashes
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository


def last_copied(repo: Repository, merger: Merger, target: str, head: str, branch: str | None) -> str | None:
    """The last commit, `head` or one below it, up to which the target has, or has had, all of its changes."""
    own = commits.read_many(repo, history.walk(repo, [head], [target], "--first-parent", "--reverse"))
    if not own or not (fork := history.common_ancestor(repo, [target, head])) or fork == target:
        return None
    moved, *spans = diffs.differences(repo, [f"{each} {fork}" for each in (target, *(c.oid for c in own))])
    # A copy keeps the author and date of the commit, and a squash those of its first.
    authors = {commit.author for commit in own}
    theirs = commits.read_many(repo, history.walk(repo, [target], [fork], "--first-parent"))
    copies = [commit for commit in theirs if commit.author in authors and len(commit.parents) == 1]
    tip, last = commits.read(repo, target), None

    def result(commit: Commit, on: str) -> str | None:
        """The tree that its changes since the last copied commit make of `on`."""
        base = last.tree if last else commits.tree_of(repo, fork)
        merge = merger.merge(base, commits.tree_of(repo, on), commit.tree, drivers=False)
        return merge.tree if merge.clean else None

    def brought(copy: Commit, commit: Commit) -> bool:
        below = commits.read(repo, copy.parents[0])
        return result(commit, copy.oid) == copy.tree and result(commit, below.oid) != below.tree

    def was_reverted(copy: Commit) -> bool:
        """By a commit that takes back just that, and is no copy of one that is stacked on the branch."""
        stacked = history.walk(
            repo, refs.read(repo, refs.HEADS, "refs/remotes/").values(), [head], "--ancestry-path"
        )
        authors_above = {commit.author for commit in commits.read_many(repo, stacked)}
        before = commits.tree_of(repo, copy.parents[0])
        for later in theirs[: theirs.index(copy)]:
            if later.author not in authors_above:
                undone = merger.merge(
                    copy.tree, commits.tree_of(repo, later.parents[0]), before, drivers=False
                )
                if undone.clean and undone.tree == later.tree != commits.tree_of(repo, later.parents[0]):
                    return True
        return False

    def was_landed(commit: Commit) -> bool:
        copy = next((each for each in copies if brought(each, commit)), None)
        if not copy:
            return False
        if commit.oid == head:
            return not was_reverted(copy)
        # A branch that was reverted and is landed again, with a fix on top, is meant to come back whole.
        is_gone = squashes.is_reverted(repo, merger, copy, target)
        return not is_gone or squashes.is_another_branch(repo, commit.oid, branch)

    for commit, span in zip(own, spans, strict=True):
        plausible = span.files and not moved.files.keys().isdisjoint(span.files)
        if (plausible and result(commit, target) == tip.tree) or was_landed(commit):
            last = commit
    return last.oid if last else None
