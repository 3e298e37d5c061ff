"""Which of a branch's commits the target has as a copy, from a squash or a rebase of the branch below it.

A merge would have made them the target's own history, and only what follows them would land.
"""

from git_agentscm.git import commits, diffs, history, refs
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository


def last_copied(repo: Repository, merger: Merger, target: str, head: str, branch: str | None) -> str | None:
    """The last commit, `head` or one below it, up to which the target has, or has had, all of its changes."""
    return _last_of(repo, merger, target, head, branch, _own(repo, target, head))


def start_of_rest(repo: Repository, merger: Merger, target: str, head: str, branch: str | None) -> str | None:
    """The same if the branch has gone on from there. A merge from its fork point would then miss whatever the
    later commits take back.
    """
    own = _own(repo, target, head)
    found = _last_of(repo, merger, target, head, branch, own) if own[1:] else None
    return found if found != head else None


def _own(repo: Repository, target: str, head: str) -> list[Commit]:
    return commits.read_many(repo, history.walk(repo, [head], [target], "--first-parent", "--reverse"))


def _last_of(
    repo: Repository, merger: Merger, target: str, head: str, branch: str | None, own: list[Commit]
) -> str | None:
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
        undone = merger.merge(copy.tree, tip.tree, commits.tree_of(repo, copy.parents[0]), drivers=False)
        return not (undone.clean and undone.tree == tip.tree) or _is_another_branch(repo, commit.oid, branch)

    def was_there_before(commit: Commit) -> bool:
        """Then it is the branch that has the copy, and a later commit may take back just that."""
        older = next((each for each in theirs if each.time < commit.time), None)
        return commit.oid != head and older is not None and result(commit, older.oid) == older.tree

    for commit, span in zip(own, spans, strict=True):
        plausible = span.files and not moved.files.keys().isdisjoint(span.files)
        if (
            (plausible and result(commit, target) == tip.tree) or was_landed(commit)
        ) and not was_there_before(commit):
            last = commit
    return last.oid if last else None


def _is_another_branch(repo: Repository, commit: str, branch: str | None) -> bool:
    names = repo.rows(
        "for-each-ref", "--format=%(refname)", f"--points-at={commit}", refs.HEADS, "refs/remotes/"
    )
    return any(not name.endswith(f"/{branch}") for name in names)
