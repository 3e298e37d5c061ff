"""Making the commits of a rewrite, one entry after another, up to a conflict that needs the user."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from git_agentscm.core.command import Context
from git_agentscm.git import commits
from git_agentscm.git.commits import Commit, Writer
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import new_root
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, SeriesOperation, Todo
from git_agentscm.series.rewrite import waiting
from git_agentscm.series.rewrite.replay import Replay, Step
from git_agentscm.series.rewrite.steps.mechanical import Maker


class CommitBuilder:
    def __init__(
        self, ctx: Context, operation: SeriesOperation, run: Replay, progress: RewriteProgress, head: str
    ) -> None:
        self._ctx, self._run, self._start = ctx, run, progress
        self.writer = ctx.writer(operation.branch)
        self._maker = Maker(ctx, progress.wanted(ctx.repo), operation.kind)
        # Edits of neighbouring lines are both kept without a mark, since the last tree is promised.
        self._settles = operation.kind == "absorb"
        self.head, self._on_top = head, top_patch(progress.done)
        self._todo, self._placed = list(progress.todo), dict(progress.placed)
        # Each step with what its fate has besides. Describing one asks for merges, and so must wait.
        self._steps: list[tuple[Step, dict[str, object]]] = []
        self._guesses = list(progress.guesses)
        self._aside = [off for off in progress.disabled if off.waits]
        self._stop: dict[str, object] = {"stopped": None, "failed_checks": []}

    def build(self) -> Step | None:
        """Returns the conflict that ends it."""
        while self._todo:
            for step in self._next_steps():
                if self._is_blocked(step):
                    return step
                is_a_copy = step.todo.is_as_it_was and not step.todo.folds
                if (
                    step.paths
                    and is_a_copy
                    and self.head not in (*step.source.parents, new_root.of(self._ctx.repo))
                ):
                    self._take(step, self.writer.copy_later(step.source, step.tree, [self.head]))
                    continue
                self.writer.flush()
                if step.fate != "conflict":
                    self._take(step, None if step.drops else self._commit(step, step.tree))
                elif not self._go_through(step):
                    self._todo[0] = step.todo
                    return step
            self.writer.flush()
        return None

    def known_paths(self) -> dict[str, frozenset[str]]:
        """By new commit."""
        made = ((step, facts["new_commit"]) for step, facts in self._steps)
        return {str(new): step.paths for step, new in made if new and step.paths and not step.todo.folds}

    def progress(self) -> RewriteProgress:
        done = list(self._start.done)
        for step, facts in self._steps:
            settle(done, step.todo, self._run.describe(step).replacing(**facts))
        changes = {"done": done, "todo": self._todo, "placed": self._placed, "guesses": self._guesses}
        return self._maker.noted(self._start.replacing(**(changes | self._stop)))

    def _next_steps(self) -> Iterable[Step]:
        """A merge, or the patches that follow one another from here."""
        first, *rest = self._todo
        if first.on:
            self.head = self._placed.get(first.on, first.on)
        if first.joins:
            return [self._run.join(first, self.head, self._placed.get(first.joins, first.joins))]
        tree, made = commits.tree_of(self._ctx.repo, self.head), self._maker.patches
        if first.patch.id in made or self._aside:  # What a patch needs is found by further merges.
            self._todo[:1] = self._maker.entries(first, tree)
            return [self._run.step(self._todo[0], tree)]
        line = [first, *takewhile(lambda todo: not (todo.on or todo.joins or todo.patch.id in made), rest)]
        return self._run.until_conflict(line, tree)

    def _is_blocked(self, step: Step) -> bool:
        if not self._aside or step.upstream_commit or step.todo.is_merge:
            return False
        repo = self._ctx.repo
        trees = None if step.fate == "conflict" else (commits.tree_of(repo, self.head), step.tree)
        if needs := waiting.needed(repo, step.todo, trees, self._aside):
            facts = {"fate": "blocked", "blocked_by": [needs], "resolution": None}
            self._stop["stopped"] = self._run.describe(step).replacing(**facts)
        return bool(needs)

    def _commit(self, step: Step, tree: str) -> str:
        return commit(
            self._ctx.repo, self.writer, step.todo, step.source, tree, self.head, self._on_top, step.joined
        )

    def _take(self, step: Step, new: str | None, **facts: object) -> None:
        if new:
            self.head, self._on_top = new, step.todo.patch.id
        self._placed[step.todo.patch.id] = self.head
        self._steps.append((step, facts | {"new_commit": new}))
        del self._todo[0]
        total = len(self._start.done) + len(self._start.todo)
        self._ctx.progress("Replaying", total - len(self._todo), total)

    def _go_through(self, step: Step) -> bool:
        from git_agentscm.series.rewrite import guessing

        ctx, asked = self._ctx, self._start.resolve
        way = guessing.way_through(ctx, self._run, step, ask_resolver=asked and not ctx.planning)
        if self._start.agent and not ctx.planning and way.found and (way.suggested or not way.tree):
            from git_agentscm.series.rewrite import agent_guesses

            way = agent_guesses.way_through(ctx, self._start, self._run, step, way, self.head)
        stands = step.merge.clean
        if way.tree and (
            asked or stands or (self._settles and set(way.suggested.values()) == {"neighbours"})
        ):
            new = self._commit(step, way.tree) if way.tree != step.tree or step.joined else None
            guessed = asked and bool(way.suggested)
            failed = []
            if guessed and not ctx.planning and not way.checked:
                failed = guessing.failed_checks(ctx, self._start, step.todo, new or self.head)
            if not failed:
                if guessed:
                    self._guesses.append(guessing.mark(step.todo, way.suggested, self.head, new or self.head))
                how = ("standing" if new else "empty") if stands else "guessed" if guessed else "recorded"
                self._take(step, new, resolution=how, **way.facts)
                return True
            self._stop["failed_checks"] = failed
        elif asked and (draft := guessing.draft(ctx.repo, step, way, self.head)):
            self._guesses.append(draft)
        facts = way.facts | {"conflicting_commits": self._run.search_upstream(step)()}
        self._stop["stopped"] = self._run.describe(step).replacing(**facts)
        return False


def top_patch(done: Sequence[PatchFate]) -> str | None:
    return next((fate.id for fate in reversed(done) if fate.new_commit), None)


def commit(
    repo: Repository,
    writer: Writer,
    todo: Todo,
    source: Commit,
    tree: str,
    head: str,
    on_top: str | None,
    joined: str | None = None,
) -> str:
    """The new head once `todo` has given `tree`. `on_top` is the id of the patch that `head` is."""
    further = [joined] if joined else []
    if todo.folds and on_top == todo.patch.id:
        top = commits.read(repo, head)
        return head if top.tree == tree and not joined else writer.copy(top, tree, [*top.parents, *further])
    if todo.is_as_it_was and (new_root.below(repo, source), source.tree) == ((head, *further), tree):
        return source.oid
    words = commits.read(repo, todo.words) if todo.words else source
    if joined and todo.words == todo.patch.commit:  # A new merge, which the user's hooks have a say in.
        return writer.create(tree, [head, joined], words.message, words.author)
    if head == new_root.of(repo):
        return writer.copy(words, tree, further) if joined else new_root.copy(repo, writer, words, tree)
    return writer.copy(words, tree, [head, *further])


def settle(done: list[PatchFate], todo: Todo, fate: PatchFate) -> None:
    """Add what became of `todo`. What was to be folded into a patch has no fate of its own."""
    if not (todo.folds and done and done[-1].id == fate.id):
        done.append(fate)
    elif fate.new_commit:
        resolved = fate.resolution or (done[-1].resolution if done[-1].new_commit else None)
        done[-1] = done[-1].replacing(fate=fate.fate, new_commit=fate.new_commit, resolution=resolved)
