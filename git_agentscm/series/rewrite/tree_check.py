"""What a rewrite promises of its last tree, checked before any ref moves.

Patches can apply cleanly in another order and still give other content, as when one takes back a line of
another. Only the lines that the user decided at a conflict may differ from the promise.
"""

import zlib
from collections import Counter

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import command_line, count, unmet
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import real_path
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import documents
from git_agentscm.series.model.operation import RewriteProgress, SeriesOperation
from git_agentscm.series.model.record import Series
from git_agentscm.series.rewrite import conflict_origins


def decided(repo: Repository, operation: SeriesOperation, answer: str | None) -> RewriteProgress:
    """The progress once the user has made the tree `answer` of the conflict, or has skipped the patch.

    As with git, the end of a rebase is then theirs.
    """
    progress, head = operation.rebase, operation.head
    assert progress
    if not progress.promised or operation.kind == "rebase":
        return progress.replacing(promised=None)
    tree = answer or commits.tree_of(repo, head)
    merge = conflict_origins.stopped_merge(repo, operation)
    lines, whole = dict(progress.decided_lines), set(progress.decided_paths)
    for path in {*merge.conflicts, *(change.path for change in diffs.between(repo, merge.tree, tree))}:
        sides = conflicts.sides(repo, merge.conflicts[path]) if path in merge.conflicts else None
        offered = [side.lines for side in sides.values()] if sides else [_lines(repo, merge.tree, path)]
        differing = {line for each in offered for line in _differing(each, _lines(repo, tree, path))}
        if answer and differing and (sides or path not in merge.conflicts):
            lines[path] = sorted({*lines.get(path, ()), *differing})
        else:
            whole.add(real_path(path))
    return progress.replacing(decided_lines=lines, decided_paths=sorted(whole))


def require_kept(
    repo: Repository, operation: SeriesOperation, progress: RewriteProgress, series: Series
) -> None:
    promised, tree = progress.promised, commits.tree_of(repo, series.tip)
    if not promised or promised == tree:
        return
    settings = (series.documents, progress.was(repo).documents)

    def is_explained(path: str) -> bool:
        if path in progress.decided_paths or any(documents.is_generated(each, path) for each in settings):
            return True
        differing = _differing(_lines(repo, promised, path), _lines(repo, tree, path))
        return path in progress.decided_lines and differing.issubset(progress.decided_lines[path])

    if not (paths := [c.path for c in diffs.between(repo, promised, tree) if not is_explained(c.path)]):
        return
    files = count(len(paths), "file")
    if operation.kind == "refresh":
        problem = f"the branch would lack part of what is staged, in {files}"
        advice = "a later patch brings those lines back: stage that part alone, and refresh that patch"
    else:
        problem = f"the branch would have other content than now, in {files}"
        advice = "one patch takes back what another does there, so their order matters"
    stopped = operation.phase == "conflict"
    raise unmet(
        f"after '{operation.summary}', {problem}; the branch has not changed",
        command_line("rebase", "--abort") if stopped else None,
        details=PathDetails(paths),
        causes=[advice],
    )


def _lines(repo: Repository, tree: str, path: str) -> list[bytes]:
    return trees.content(repo, trees.entry_at(repo, tree, path)).splitlines(keepends=True)


def _differing(one: list[bytes], other: list[bytes]) -> set[int]:
    """A checksum of each line that one has more often than the other."""
    first, second = Counter(one), Counter(other)
    return set(map(zlib.crc32, (first - second) + (second - first)))
