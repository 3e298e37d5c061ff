"""Has this tree taken in this change?

It has if git, merging the change into it by lines alone, finds nothing to do. No attribute or merge driver
can make it say yes, as one that drops a side would for every change. A conflict means no.
"""

from git_agentscm.git import diffs, trees
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.hunks import Lines, lines_of
from git_agentscm.git.merging.merge import OURS, Merge, Merger, real_path
from git_agentscm.git.repository import Repository


def has_change(repo: Repository, holder: str, change: str, *, since: str | None = None) -> bool:
    """Whether `holder` has all that `change` has made of `since`. Each is the id of a tree or of a commit.

    Without `since` both must be related commits, and their merge bases count, as for `git merge`.
    """
    merge = by_lines(repo, holder, change, since=since)
    return merge.clean and merge.tree == _tree(repo, holder)


def has_lines(repo: Repository, holder: str, change: str, *, since: str) -> bool:
    """Whether the lines of `change` stand in `holder`, where edits next to them make a merge conflict.

    No line that it added may have been removed since, anywhere in the file, and none that it removed added.
    A hunk that removes more than it adds may have come back in other words, so then the answer is no.
    """
    for path in trees.changed(repo, _tree(repo, since), _tree(repo, change)):
        before, after, now = (_version(repo, each, path) for each in (since, change, holder))
        if after == now:
            continue
        own = _edits(before, after)
        removed, added = ({line for edit in own for line in edit[side]} for side in (0, 1))
        if any(len(old) > len(new) for old, new in own) or any(
            added.intersection(old) or removed.intersection(new) for old, new in _edits(after, now)
        ):
            return False
    return True


def _version(repo: Repository, holder: str, path: str) -> Lines:
    """A file's mode counts as its first line."""
    if not (entry := trees.entry_at(repo, _tree(repo, holder), path)):
        return []
    content = entry.oid.encode() if entry.mode == trees.SUBMODULE else repo.objects.read(entry.oid)
    return lines_of(b"%s\n%s" % (entry.mode.encode(), content))


def _edits(old: Lines, new: Lines) -> list[tuple[Lines, Lines]]:
    """The lines that each hunk removes, and those that it adds."""
    found, shift = [], 0
    for start, removed, added in diffs.hunks(b"".join(old), b"".join(new)):
        found.append((old[start : start + removed], new[start + shift : start + shift + added]))
        shift += added - removed
    return found


def lacks_part(repo: Repository, holder: str, change: str, *, since: str | None = None) -> bool:
    """Whether `holder` is sure not to have it: of lines in conflict, it may have a later version."""
    merge = by_lines(repo, holder, change, since=since)
    return differs_beside_conflicts(repo, merge, holder) or any(
        b"".join(sides[OURS].lines) != repo.objects.read(stages[OURS].oid)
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
