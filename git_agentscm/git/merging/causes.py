"""The commits that made one side of a conflict what it is."""

from collections.abc import Callable

from git_agentscm.git import commits, history, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import THEIRS, Merge, real_path
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

# A walk through history. It is slow, and starts its own processes, so it can run in any thread.
Search = Callable[[], list[str]]


def search(repo: Repository, merge: Merge, side: int, tip: Commit, stop: str, *others: str) -> Search:
    """For the commits between `stop` and `tip` that made one side of a conflict what it is, newest first.

    The conflict's line numbers are those of the merged file. A commit of that file on top of `tip` lets
    `git log -L` carry them back. It does not look into the history of `others` either.
    """
    edits, ranges, whole = {}, {}, []
    for path, stages in merge.conflicts.items():
        sides = conflicts.sides(repo, stages)
        # The patch's own lines hide those that it replaced, so its side takes in their neighbours.
        spans = sides[side].ranges(margin=side == THEIRS) if sides else []
        if sides and spans and (there := _name_in(repo, tip, path, stages[side])):
            edits[there], ranges[there] = sides[side].write(repo), spans
        else:
            whole.append(real_path(path))
    probe = None
    if ranges:
        probe = commits.private_writer(repo).create(trees.edit(repo, tip.tree, edits), [tip.oid], "")

    def walk() -> list[str]:
        by_line = history.touching_lines(repo, probe, [stop, *others], ranges) if probe else []
        by_path = history.touching_paths(repo, tip.oid, stop, whole) if whole else []
        return [oid for oid in dict.fromkeys(by_line + by_path) if oid != probe]

    return walk


def _name_in(repo: Repository, tip: Commit, path: str, version: Entry) -> str | None:
    """The other side may have renamed the file."""
    if trees.entry_at(repo, tip.tree, path):
        return path
    return next((name for name, entry in trees.files(repo, tip.tree).items() if entry == version), None)
