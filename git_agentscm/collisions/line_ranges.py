"""Where a conflict lies, in the lines of each item's own version of the file."""

import re
from collections.abc import Mapping, Sequence

from git_agentscm.git import diffs, trees
from git_agentscm.git.commits import tree_of
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import Merge, real_path
from git_agentscm.git.repository import Repository

Ranges = Sequence[Sequence[int]]
# For each conflicted path, each tip's first and last lines. A conflict that is not one of lines has none.
Places = dict[str, dict[str, Ranges]]


def of(repo: Repository, merge: Merge, tips: Mapping[int, str]) -> Places:
    """`tips` says whose work each side of the merge is."""
    found: Places = {real_path(path): {} for path in merge.conflicts}
    for path, stages in merge.conflicts.items():
        if sides := conflicts.sides(repo, stages, trees.entry_at(repo, merge.tree, path)):
            for stage, tip in tips.items():
                own = trees.entry_at(repo, tree_of(repo, tip), _name_in(repo, tip, path, [merge.tree]))
                text = sides[stage].staged
                if own and own.mode != trees.SUBMODULE and own.oid != stages[stage].oid:
                    text = repo.objects.read(own.oid)
                found[real_path(path)][tip] = sides[stage].ranges_in(text)
    return found


def _name_in(repo: Repository, commit: str, path: str, others: Sequence[str]) -> str:
    """What `commit` calls the file that one of `others` has at `path`."""
    if trees.entry_at(repo, tree_of(repo, commit), path):
        return path
    moves = (move for other in others for move in diffs.renames(repo, commit, other).items())
    return next((old for old, new in moves if new == path), path)


def _change(repo: Repository, old: str, new: str, path: str, others: Sequence[str], context: int) -> str:
    """Of the file that a merge with `others` has at `path`, whichever of them has renamed it."""
    if trees.entry_at(repo, tree_of(repo, new), path):
        return diffs.of_path(repo, old, new, path, context, was=_name_in(repo, old, path, [new]))
    was = _name_in(repo, old, path, others)
    return diffs.of_path(repo, old, new, diffs.renames(repo, old, new).get(was, was), context, was=was)


def hunks(repo: Repository, fork: str, tip: str, path: str, ranges: Ranges, others: Sequence[str]) -> str:
    """The hunks of an item's change to `path` that reach `ranges`; all of them if none does."""
    head, *found = re.split(r"^(?=@@ )", _change(repo, fork, tip, path, others, 3), flags=re.MULTILINE)
    return "".join([hunk for hunk in found if _reaches(hunk, ranges)] or found or [head])


def edits(repo: Repository, old: str, new: str, path: str, ranges: Ranges, others: Sequence[str]) -> bool:
    """Whether the step from `old` to `new` changes any of these lines, or their neighbours."""
    rows = _change(repo, old, new, path, others, 0).split("\n")
    return any(
        _reaches(row, [(first - 1, last + 1) for first, last in ranges])
        for row in rows
        if row.startswith("@@ ")
    )


def _reaches(hunk: str, ranges: Ranges) -> bool:
    start, _, size = hunk.split(" ", 3)[2].partition(",")
    return any(int(start) <= last and first < int(start) + max(int(size or 1), 1) for first, last in ranges)
