"""The fate of every patch, found without stopping.

A patch that conflicts is set aside, and the rest go on without it. Beside that tree runs a shadow, in which
each conflict is decided for the patch. A later patch that fails on the first and applies to the shadow fails
only for want of an earlier one: it is blocked. A conflict whose resolution rerere knows is not set aside.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.git import commits
from git_agentscm.git.error_details import CheckDetails
from git_agentscm.git.errors import Error
from git_agentscm.git.merging import causes, conflicts, rerere
from git_agentscm.git.merging.causes import Search
from git_agentscm.git.merging.merge import THEIRS, Merge, Merger
from git_agentscm.resolve.advice import Advice
from git_agentscm.resolve.standing import Standing
from git_agentscm.series.model.operation import PatchFate, Todo
from git_agentscm.series.rewrite import guessing
from git_agentscm.series.rewrite.replay import Replay, Step
from git_agentscm.series.rewrite.steps.mechanical import Maker
from git_agentscm.series.rewrite.steps.topics import Steps

_Searches = dict[str, Future[list[str]]]


class _Position(NamedTuple):
    """Two commits, since a merge needs their history. Where there is no merge, trees stand in for them."""

    real: str
    shadow: str


class Forecast:
    """`stops` are the base, and then the tips of any history that the branch's merges have replaced. The
    commit `policy` has the standing answers.
    """

    def __init__(
        self, ctx: Context, stops: list[str], onto: str, steps: Steps, policy: str | None, maker: Maker
    ) -> None:
        self._ctx, self._repo, self._merger = ctx, ctx.repo, ctx.repo.shared(Merger)
        self._stops, self._todo, self._maker = stops, steps.todo, maker
        self._run = Replay(ctx.repo, stops[0], onto, steps.todo, standing=Standing(ctx.repo, policy))
        self._writer = commits.private_writer(ctx.repo)
        self._here = _Position(steps.head, steps.head)
        self._placed = {key: _Position(commit, commit) for key, commit in steps.placed.items()}
        self._trees: dict[str, str] = {}
        self._aside: list[Step] = []
        # By id, what is known of the files of each conflict.
        self.advice: dict[str, list[Advice]] = {}
        self._pool = ThreadPoolExecutor(ctx.repo.cores)
        ctx.repo.cleanup.callback(self._pool.shutdown, cancel_futures=True)

    def fates(self, *, resolve: bool, with_commits: bool = False) -> list[PatchFate]:
        """With `resolve`, a conflict that has suggestions is not set aside either."""
        self._resolve, self._makes_commits = resolve, with_commits or any(todo.joins for todo in self._todo)
        found = []
        for number, todo in enumerate(self._todo, 1):
            self._ctx.progress("Forecasting", number, len(self._todo))
            is_made = todo.patch.id in self._maker.patches
            found += self._take_made(todo) if is_made else [(todo, *self._take(todo))]
        merged: list[PatchFate] = []
        for todo, fate, searches in found:
            whole = fate.replacing(**{name: search.result() for name, search in searches.items()})
            is_void = whole.resolution == "empty" or whole.fate == "upstreamed"
            if not (todo.folds and merged and merged[-1].id == fate.id):
                merged.append(whole)
            elif merged[-1].fate not in ("conflict", "blocked") and not is_void:
                merged[-1] = whole.replacing(topic=merged[-1].topic)
        return merged

    def placed(self) -> dict[str, str]:
        """After `fates` with commits, the one that each step ends on, by id and in order."""
        return {todo.patch.id: self._placed[todo.patch.id].real for todo in self._todo}

    def _take(self, todo: Todo) -> tuple[PatchFate, _Searches]:
        """Its fate, and those fields of that which are searched for while the rest go on."""
        repo, run = self._repo, self._run
        here, other = self._at(todo.on) or self._here, self._at(todo.joins)
        tree, shadow = map(self._tree, here)
        step = run.join(todo, here.real, other.real) if other else run.step(todo, tree)
        fate, result, searches = run.describe(step), step.tree, dict[str, Search]()
        merge = step.merge if step.upstream_commit else self._in_the_shadow(step, here, other)
        # Nothing is suggested for a patch that only lacks an earlier one.
        conflicting = step.fate == "conflict" and (
            not merge.clean or step.merge.answers or rerere.resolve(repo, step.merge)
        )
        way = guessing.way_through(self._ctx, run, step) if conflicting else None
        if way:
            fate = fate.replacing(**way.facts)
            self.advice.setdefault(todo.patch.id, way.found)
        if way and way.tree and (self._resolve or not way.suggested):
            if step.merge.clean:
                fate = fate.replacing(resolution="standing")
            elif self._resolve:
                fate = fate.replacing(resolution="guessed" if way.suggested else "recorded")
            searches["conflicting_commits"], result = run.search_upstream(step), way.tree
            shadow = (
                result if shadow == tree else conflicts.forced(repo, self._merger.merge(tree, shadow, result))
            )
        elif not step.upstream_commit:
            empty_for_want_of_another = step.drops and not (merge.clean and merge.tree == shadow)
            if step.fate == "conflict" or empty_for_want_of_another:
                blocked = merge.clean or step.merge.clean
                searches["conflicting_commits"] = run.search_upstream(step, merge)
                fate = fate.replacing(fate="blocked" if blocked else "conflict", resolution=None)
                if other:  # Setting a merge aside would block all that its topic brings.
                    result = conflicts.forced(repo, step.merge)
                elif not todo.is_merge:
                    searches["blocked_by"] = self._blockers(step, certain=blocked)
                    self._aside.append(step)
            if other and fate.fate == "blocked" and step.merge.clean:
                fate = fate.replacing(fate="clean")
            shadow = conflicts.forced(repo, merge)
        real = self._commit(result, here.real, other.real if other else None)
        alike = (shadow, here.shadow, other and other.shadow) == (result, here.real, other and other.real)
        self._here = _Position(
            real, real if alike else self._commit(shadow, here.shadow, other.shadow if other else None)
        )
        self._placed[todo.patch.id] = self._here
        return fate, {name: self._pool.submit(search) for name, search in searches.items()}

    def _take_made(self, todo: Todo) -> list[tuple[Todo, PatchFate, _Searches]]:
        """If its command gives nothing, the later patches are tried on the patch as it is."""
        facts: dict[str, object] = {"run": self._maker.patches[todo.patch.id].run}
        try:
            entries = self._maker.entries(todo, self._tree((self._at(todo.on) or self._here).real))
        except Error as error:
            if not isinstance(error.details, CheckDetails):
                raise
            entries, stop = [todo], "blocked" if self._aside else "conflict"
            facts |= {"fate": stop, "resolution": None, "findings": error.details.findings}
        taken = [(each, *self._take(each)) for each in entries]
        return [(each, fate.replacing(**facts), searches) for each, fate, searches in taken]

    def _at(self, entry: str | None) -> _Position | None:
        return self._placed.get(entry, _Position(entry, entry)) if entry else None

    def _in_the_shadow(self, step: Step, here: _Position, other: _Position | None) -> Merge:
        if other:
            alike = (here.real, other.real) == (here.shadow, other.shadow)
            return step.merge if alike else self._run.join(step.todo, here.shadow, other.shadow).merge
        tree, shadow = map(self._tree, here)
        return step.merge if shadow == tree else self._merger.pick(step.source, shadow)

    def _tree(self, commit: str) -> str:
        return self._trees.get(commit) or commits.tree_of(self._repo, commit)

    def _commit(self, tree: str, below: str, joined: str | None) -> str:
        if not joined and self._tree(below) == tree:
            return below
        new = (
            self._writer.create(tree, list(filter(None, [below, joined])), "")
            if self._makes_commits
            else tree
        )
        self._trees[new] = tree
        return new

    def _blockers(self, step: Step, *, certain: bool) -> Search:
        """For the patches set aside on whose lines `step` builds. If `certain`, there is at least one."""
        repo, run, aside = self._repo, self._run, self._aside
        paths = run.upstream.paths(step.source)
        overlapping = [earlier for earlier in aside if run.upstream.paths(earlier.source) & paths]
        otherwise = list(overlapping or aside) if certain else []
        shapers: Search = list
        if overlapping and step.source.parents:
            below = commits.read(repo, step.source.parents[0])
            shapers = causes.search(repo, step.merge, THEIRS, below, *self._stops)

        def search() -> list[str]:
            shaped_by = shapers()
            by_line = [earlier for earlier in overlapping if earlier.source.oid in shaped_by]
            return [blocker.todo.patch.name for blocker in by_line or otherwise]

        return search
