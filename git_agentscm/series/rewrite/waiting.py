"""Going past a conflict without its patch, which then waits among the disabled ones for a decision."""

from collections.abc import Sequence

from git_agentscm.core import lists
from git_agentscm.git import commits, diffs, history
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import CheckDetails
from git_agentscm.git.errors import Error
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.series.model import new_root
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, Todo
from git_agentscm.series.model.record import DisabledPatch, Obstacle, Patch


def needed(
    repo: Repository, todo: Todo, trees: tuple[str, str] | None, aside: Sequence[DisabledPatch]
) -> str | None:
    """The name of the nearest patch without which `todo` conflicts, or loses part of its change.

    `trees` are those before and after it, if it applies.
    """
    merger, source = repo.shared(Merger), commits.read(repo, todo.source)
    paths = diffs.changed_paths(repo, [source.oid, *(off.commit for off in aside)])
    near = [off for off in reversed(aside) if paths[off.commit] & paths[source.oid]]
    before = new_root.tree_below(repo, source)
    if not near or (trees and merger.merge(source.tree, trees[1], before).tree == trees[0]):
        return None

    def builds_on(other: Commit) -> bool:
        """Whether the two, where they were written, give something else in the other order."""
        without = conflicts.forced(repo, merger.merge(other.tree, before, new_root.tree_below(repo, other)))
        alone = merger.merge(before, without, source.tree)
        return not alone.clean or merger.merge(without, before, alone.tree).tree != source.tree

    apart = history.walk(repo, [off.commit for off in near], [todo.patch.commit, source.oid])
    earlier = (off for off in near if off.commit not in apart)
    return next((off.name for off in earlier if builds_on(commits.read(repo, off.commit))), None)


def past(repo: Repository, progress: RewriteProgress, head: str) -> tuple[RewriteProgress, str] | None:
    """The progress and the head without what is stopped, if that may wait. What waited before always may.

    A patch goes with its fixups, and a merge with the patches that it brings.
    """
    stopped, todo = progress.stopped, progress.todo[0]
    assert stopped
    if progress.takes_by_merge:
        return None
    key, done, rest = todo.patch.id, progress.done, progress.todo[1:]
    if todo.joins:
        named = {entry for each in rest for entry in (each.on, each.joins) if entry}
        staying = map(progress.commit_of, named - {key, *(each.patch.id for each in rest)})
        brought = history.walk(repo, [progress.commit_of(todo.joins)], [head, progress.onto, *staying])
        done = [each.replacing(new_commit=None) if each.new_commit in brought else each for each in done]
        going = [each for each in progress.done if each.new_commit in brought and not each.is_merge]
        done += [] if todo.folds else [stopped]
    elif todo.is_merge:  # What was changed in the merge itself becomes a patch.
        own = {"id": f"{key}-change", "name": f"{stopped.name}-change", "commit": todo.source}
        going = [stopped.replacing(**own, is_merge=False)]
    else:
        going = [stopped if todo.words else stopped.replacing(commit=todo.source)]
        rest = [each for each in rest if each.patch.id != key]
        if made := next((each.new_commit for each in done if each.id == key), None):
            head = new_root.below(repo, commits.read(repo, made))[0]
    wanted, ids = progress.wanted(repo), {each.id for each in going}
    if not (progress.set_aside or (ids and ids <= {off.id for off in wanted.waiting})):
        return None
    fixups = [each for each in progress.dropped if each.into in ids]
    owners = {each.id: each.name for each in going}
    going = [each.replacing(**stopped.model_dump(include={"paths", "conflicting_commits"})) for each in going]
    going += [PatchFate(**dict(f.bare()), fate="blocked", blocked_by=[owners[f.into or ""]]) for f in fixups]
    known = [*progress.disabled, *going]
    going = [_set_aside(repo, each, wanted.waiting, progress.onto) for each in going]
    top = next((each.id for each in reversed(done) if each.new_commit and not each.is_merge), None)
    changes = {
        "done": [*(each for each in done if each.id not in ids), *going],
        "todo": rest,
        "placed": progress.placed | {key: head},
        "disabled": [
            *progress.disabled,
            *(_waiting(each, progress, known).replacing(after=top) for each in going),
        ],
        "dropped": [each for each in progress.dropped if each not in fixups],
        "guesses": [
            guess for guess in progress.guesses if guess.patch not in ids and guess.source != todo.source
        ],
    }
    return progress.replacing(**changes, stopped=None, awaited=[], failed_checks=[], promised=None), head


def past_failure(
    repo: Repository, progress: RewriteProgress, head: str, error: Error
) -> tuple[RewriteProgress, str] | None:
    """The same for a patch whose command has failed."""
    findings = error.details.findings if isinstance(error.details, CheckDetails) else []
    if [finding.code for finding in findings] != ["command_failed"]:
        return None
    stopped = PatchFate(**dict(progress.todo[0].patch), fate="conflict", findings=findings)
    return past(repo, progress.replacing(stopped=stopped), head)


def _set_aside(repo: Repository, fate: PatchFate, earlier: Sequence[DisabledPatch], onto: str) -> PatchFate:
    """A rebase searches only what upstream has done since the last, and the patch may have waited longer."""
    was = next((off.waits for off in earlier if off.id == fate.id), None) or Obstacle()

    def joined(old: list[str], new: list[str]) -> list[str]:
        return [*(oid for oid in old if oid not in new and history.reaches(repo, [onto], oid)), *new]

    return fate.replacing(
        resolution="waiting",
        new_commit=None,
        conflicting_commits=joined(was.upstream_commits[:3], fate.conflicting_commits),
        similar_commits=joined(was.similar_commits, fate.similar_commits),
    )


def _waiting(fate: PatchFate, progress: RewriteProgress, known: Sequence[Patch]) -> DisabledPatch:
    paths = list(map(printable, fate.paths))
    reason = f"conflicts on {progress.onto_name}" + (f" in {lists.few(paths)}" if paths else "")
    if fate.blocked_by:
        reason = f"needs {', '.join(fate.blocked_by)}"
    elif not paths and fate.findings:
        reason = fate.findings[0].message
    elif progress.stopped and progress.todo[0].joins:
        reason = f"the merge {progress.stopped.name} {reason}"
    needs = [patch.id for patch in known if patch.name in fate.blocked_by]
    causes, similar = fate.conflicting_commits, fate.similar_commits
    waits = Obstacle(paths=paths, upstream_commits=causes, similar_commits=similar, needs=needs)
    signs = [*(f"upstream's {oid[:10]} looks like it" for oid in similar[:1]), *fate.signs]
    return DisabledPatch(**dict(fate.bare()), reason="; ".join([reason, *signs]), waits=waits)
