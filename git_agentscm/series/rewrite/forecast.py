"""The fate of every patch, found without stopping.

A patch that conflicts is set aside, and the rest go on without it. Beside that tree runs a shadow, in which
each conflict is decided for the patch. A later patch that fails on the first and applies to the shadow fails
only for want of an earlier one: it is blocked. A conflict whose resolution rerere knows is not set aside.
"""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from git_agentscm.core.command import Context
from git_agentscm.git import commits, trees
from git_agentscm.git.merging import conflicts, rerere
from git_agentscm.git.merging.merge import THEIRS, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.operation import PatchFate, Todo
from git_agentscm.series.rewrite import replay
from git_agentscm.series.rewrite.replay import Replay, Search, Step


def fates(
    ctx: Context, merger: Merger, base: str, onto: str, todo: Sequence[Todo], start: str | None = None
) -> list[PatchFate]:
    """`start` is the tree to begin on, if not that of `onto`."""
    repo = ctx.repo
    run = Replay(repo, merger, base, onto, todo)
    tree = shadow = start or commits.tree_of(repo, onto)
    aside: list[Step] = []
    found = []
    # By the place of a patch, the fields of its fate that are searched for while the rest go on.
    searches: defaultdict[int, dict[str, Future[list[str]]]] = defaultdict(dict)
    pool = ThreadPoolExecutor(repo.cores)
    repo.cleanup.callback(pool.shutdown, cancel_futures=True)
    for number, item in enumerate(todo, 1):
        ctx.progress("Forecasting", number, len(todo))
        step = run.step(item, tree)
        fate = run.describe(step)
        known = rerere.resolve(repo, step.merge) if step.fate == "conflict" else {}
        fate = fate.model_copy(update={"recorded_resolutions": sorted(known)})
        if known and known.keys() == step.merge.conflicts.keys():
            searches[number]["conflicting_commits"] = pool.submit(run.search_upstream(step.merge))
            resolved = trees.edit(repo, step.merge.tree, known)
            shadow = (
                resolved if shadow == tree else conflicts.forced(repo, merger.merge(tree, shadow, resolved))
            )
            step = replace(step, tree=resolved)
        elif not step.upstream_commit:
            merge = step.merge if shadow == tree else merger.pick(step.source, shadow)
            empty_for_want_of_another = step.drops and not (merge.clean and merge.tree == shadow)
            if step.fate == "conflict" or empty_for_want_of_another:
                blocked = merge.clean or step.merge.clean
                searches[number] = {
                    "blocked_by": pool.submit(_blockers(repo, run, base, step, aside, certain=blocked)),
                    "conflicting_commits": pool.submit(run.search_upstream(merge)),
                }
                fate = fate.model_copy(
                    update={"fate": "blocked" if blocked else "conflict", "resolution": None}
                )
                aside.append(step)
            shadow = conflicts.forced(repo, merge)
        tree = step.tree
        found.append(fate)
    return [
        fate.model_copy(update={name: search.result() for name, search in searches[number].items()})
        for number, fate in enumerate(found, 1)
    ]


def _blockers(
    repo: Repository, run: Replay, base: str, step: Step, aside: list[Step], *, certain: bool
) -> Search:
    """For the patches set aside on whose lines `step` builds. If `certain`, there is at least one."""
    paths = run.upstream.paths(step.source)
    overlapping = [earlier for earlier in aside if run.upstream.paths(earlier.source) & paths]
    otherwise = list(overlapping or aside) if certain else []
    shapers: Search = list
    if overlapping and step.source.parents:
        shapers = replay.causes(repo, step.merge, THEIRS, commits.read(repo, step.source.parents[0]), base)

    def search() -> list[str]:
        shaped_by = shapers()
        by_line = [earlier for earlier in overlapping if earlier.source.oid in shaped_by]
        return [blocker.todo.patch.name for blocker in by_line or otherwise]

    return search
