"""Finding the conflict markers that an answer has left by mistake."""

import re
from collections.abc import Iterable

from git_agentscm.git import trees
from git_agentscm.git.merging import hunks
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge
from git_agentscm.git.repository import Repository


def left_in(repo: Repository, merge: Merge, tree: str, paths: Iterable[str]) -> list[str]:
    """Those of `paths` in which `tree` has markers that no side of `merge` had."""
    wanted, marked = sorted(paths), []
    said = repo.shared(Attributes).of(merge.tree, wanted)
    sizes = {
        path: int(value) for path, name, value in said if name == "conflict-marker-size" and value.isdecimal()
    }
    for path in wanted:
        merged = {OURS: trees.entry_at(repo, merge.tree, path)}
        stages = merge.conflicts.get(path) or merged
        base, ours, theirs = (trees.content(repo, stages.get(stage)) for stage in (BASE, OURS, THEIRS))
        answer = trees.content(repo, trees.entry_at(repo, tree, path))
        size = sizes.get(path) or 7
        # Where a renamed file meets another, git merges its lines first, and stages that with longer markers.
        ours, theirs = (b"" if re.search(rb"(?m)^<{%d} .*:" % (size + 1), s) else s for s in (ours, theirs))
        if hunks.has_new_markers(answer, base, ours, theirs, size):
            marked.append(path)
    return marked
