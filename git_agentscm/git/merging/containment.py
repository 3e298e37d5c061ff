"""Has this tree taken in this change?

It has if git, merging the change into it by lines alone, finds nothing to do. No attribute or merge driver
can make it say yes, as one that drops a side would for every change. A conflict means no.
"""

from git_agentscm.git import diffs
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.merge import OURS, Merge, Merger, real_path
from git_agentscm.git.repository import Repository


def has_change(repo: Repository, holder: str, change: str, *, since: str | None = None) -> bool:
    """Whether `holder` has all that `change` has made of `since`. Each is the id of a tree or of a commit.

    Without `since` both must be related commits, and their merge bases count, as for `git merge`.
    """
    merge = by_lines(repo, holder, change, since=since)
    return merge.clean and merge.tree == _tree(repo, holder)


def lacks_part(repo: Repository, holder: str, change: str, *, since: str | None = None) -> bool:
    """Whether `holder` is sure not to have it: of lines in conflict, it may have a later version."""
    merge = by_lines(repo, holder, change, since=since)
    return differs_beside_conflicts(repo, merge, holder) or any(
        sides[OURS].text != sides[OURS].staged
        for stages in merge.conflicts.values()
        if (sides := conflicts.sides(repo, stages))
    )


def by_lines(repo: Repository, holder: str, change: str, *, since: str | None = None) -> Merge:
    tree, changed, base = _tree(repo, holder), _tree(repo, change), since and _tree(repo, since)
    if changed in (tree, base):
        return Merge(True, tree, {})
    merger, place = repo.shared(Merger), repo.shared(Attributes).by_lines
    if base:
        return merger.merge(base, tree, changed, place=place)
    return merger.of_commits(holder, change, place=place)


def differs_beside_conflicts(repo: Repository, merge: Merge, other: str) -> bool:
    if merge.clean:
        return merge.tree != _tree(repo, other)
    return any(real_path(each.path) not in merge.paths for each in diffs.between(repo, other, merge.tree))


def _tree(repo: Repository, oid: str) -> str:
    found = repo.objects.info(f"{oid}^{{tree}}")
    return found.oid if found else oid  # Git then says what is wrong with it.
