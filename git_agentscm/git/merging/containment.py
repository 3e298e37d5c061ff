"""Has this tree taken in this change?

It has if git, merging the change into it by lines alone, finds nothing to do. No attribute or merge driver
can make it say yes, as one that drops a side would for every change. A conflict means no.
"""

from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository


def has_change(repo: Repository, holder: str, change: str, *, since: str | None = None) -> bool:
    """Whether `holder` has all that `change` has made of `since`. Each is the id of a tree or of a commit.

    Without `since` both must be related commits, and their merge bases count, as for `git merge`.
    """
    tree, changed = _tree(repo, holder), _tree(repo, change)
    base = since and _tree(repo, since)
    if changed in (tree, base):
        return True
    merger, place = repo.shared(Merger), repo.shared(Attributes).by_lines
    merge = (
        merger.merge(base, tree, changed, place=place) if base else merger.of_commits(holder, change, place)
    )
    return merge.clean and merge.tree == tree


def _tree(repo: Repository, oid: str) -> str:
    found = repo.objects.info(f"{oid}^{{tree}}")
    return found.oid if found else oid  # Git then says what is wrong with it.
