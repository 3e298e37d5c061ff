"""Making a merge again on new parents.

An old merge is taken apart into three things: git's own merge of its parents, the resolutions of that merge's
conflicts, and whatever else was changed in it. The first is made anew, the second is reused where the same
conflict comes back, and the third is folded in like a patch.
"""

import math
from collections.abc import Sequence

from git_agentscm.git import commits, history, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import Error
from git_agentscm.git.merging import batch, conflicts, rerere
from git_agentscm.git.merging.hunks import lines_of
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry


def own_changes(repo: Repository, merges: Sequence[Commit]) -> dict[str, str]:
    """For each merge that changed something besides its conflicts, a commit that makes just that change."""
    found = {}
    pairs = [(merge.parents[0], merge.parents[1]) for merge in merges]
    for merge, plain in zip(merges, batch.merge_all(repo, pairs, math.inf), strict=True):
        if not isinstance(plain, Merge):
            plain = _plain(repo, *merge.parents[:2])
        writer, merged = commits.private_writer(repo), list(merge.parents[:2])
        for further in merge.parents[2:]:
            plain = _plain(repo, writer.create(conflicts.forced(repo, plain), merged, ""), further)
            merged.append(further)
        if (before := _only_resolved(repo, plain, merge.tree)) != merge.tree:
            found[merge.oid] = writer.copy(merge, merge.tree, [writer.copy(merge, before, [])])
    return found


def _plain(repo: Repository, ours: str, theirs: str) -> Merge:
    """As in `git rebase --rebase-merges`, the two need have nothing in common."""
    merger = repo.shared(Merger)
    try:
        return merger.of_commits(ours, theirs)
    except Error:
        if history.common_ancestor(repo, [ours, theirs]):
            raise
        return merger.merge(trees.empty(repo), commits.tree_of(repo, ours), commits.tree_of(repo, theirs))


def _only_resolved(repo: Repository, plain: Merge, result: str) -> str:
    """Git's merge, with its conflicts settled as in the tree `result`, and nothing else of that."""
    files: dict[str, Entry | None] = {}
    for path, stages in plain.conflicts.items():
        answer, sides = trees.entry_at(repo, result, path), conflicts.sides(repo, stages)
        if sides and answer and answer.mode.startswith("100"):
            lines = sides[THEIRS].with_only_resolutions(lines_of(repo.objects.read(answer.oid)), sides[OURS])
            answer = Entry(sides[THEIRS].mode, repo.objects.write("blob", b"".join(lines)))
        files[path] = answer
    return trees.edit(repo, plain.tree, files) if files else plain.tree


def again(repo: Repository, old: Commit, ours: str, theirs: str) -> tuple[Merge, dict[str, Entry | None]]:
    """The merge of two commits, and the files that the resolutions of the merge `old` have settled in it."""
    old_trees = [commits.tree_of(repo, parent) for parent in old.parents]
    if old_trees == [commits.tree_of(repo, ours), commits.tree_of(repo, theirs)]:
        return Merge(True, old.tree, {}), {}
    merge = _plain(repo, ours, theirs)
    if merge.clean or len(old.parents) != 2:
        return merge, {}
    then, settled = _plain(repo, *old.parents), dict[str, Entry | None]()
    for path in merge.conflicts.keys() & then.conflicts.keys():
        stages, answer = merge.conflicts[path], trees.entry_at(repo, old.tree, path)
        if stages == then.conflicts[path] or (not answer and stages.keys() == then.conflicts[path].keys()):
            settled[path] = answer
        elif answer and (text := _reused(repo, path, then, merge, answer)) is not None:
            settled[path] = answer._replace(oid=repo.objects.write("blob", text))
    left = {path: stages for path, stages in merge.conflicts.items() if path not in settled}
    clean = not left and (bool(settled) or not (then.clean or then.conflicts))
    return Merge(clean, trees.edit(repo, merge.tree, settled), left), settled


def _reused(repo: Repository, path: str, then: Merge, now: Merge, answer: Entry) -> bytes | None:
    entries = [trees.entry_at(repo, then.tree, path), trees.entry_at(repo, now.tree, path), answer]
    texts = [repo.objects.read(entry.oid) for entry in entries if entry and entry.mode.startswith("100")]
    return rerere.carried_over(repo, *texts) if len(texts) == 3 else None


def _base(repo: Repository, ours: str, theirs: str, outer: Merge) -> str:
    """Git merges several merge bases into one, oldest first. A conflict in that has the version that
    `outer` shows as its base, and a file without lines to mark stays as it was.
    """
    found = repo.text("merge-base", "--all", ours, theirs, ok=(0, 1)).split()
    writer = commits.private_writer(repo)
    base, *others = reversed(found or [writer.create(trees.empty(repo), [], "")])
    for other in others:
        inner = _plain(repo, base, other)
        files = {
            path: outer.conflicts.get(path, stages).get(BASE)
            for path, stages in inner.conflicts.items()
            if path in outer.conflicts or not conflicts.sides(repo, stages)
        }
        base = writer.create(trees.edit(repo, inner.tree, files), [base, other], "")
    return base


def as_pick(
    repo: Repository, words: Commit, ours: str, theirs: str, merge: Merge, settled: dict[str, Entry | None]
) -> str:
    """A commit whose cherry-pick onto `ours` is `merge`, so that a stop at it is like any other."""
    writer, base = commits.private_writer(repo), _base(repo, ours, theirs, merge)
    if settled:
        own = {path: trees.entry_at(repo, commits.tree_of(repo, ours), path) for path in settled}
        base = writer.copy(words, trees.edit(repo, commits.tree_of(repo, base), own), [base])
    return writer.copy(words, trees.edit(repo, commits.tree_of(repo, theirs), settled), [base])
