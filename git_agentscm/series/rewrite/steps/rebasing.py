"""The steps of a rebase: with the branch's merges, without them, or by one more."""

from dataclasses import dataclass

from git_agentscm.core.command import Context
from git_agentscm.git import commits, history
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import bookkeeping
from git_agentscm.series.model import fixup_targets, shape
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import DisabledPatch, DroppedPatch, Patch, Series
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.rewrite.steps import fixups, flatten, returning, topics, upstream_merge
from git_agentscm.series.rewrite.steps.topics import Steps


@dataclass(frozen=True)
class RebaseJob:
    """Only a forecast can do without a series, and so without `now`."""

    target: NewBase
    branch: str
    tip: str
    own: OwnCommits
    patches: list[Patch]
    now: Current | None
    merge: bool = False
    flatten: bool = False
    autosquash: bool = False
    # The tip to keep as the second parent of a first commit, so that the branch fast-forwards from it.
    restart_from: str | None = None

    @property
    def series(self) -> Series | None:
        return self.now.series if self.now else None

    @property
    def by_merge(self) -> bool:
        """A branch with nothing of its own only moves forward."""
        return self.merge and bool(self.own.parents)

    @property
    def summary(self) -> str:
        return f"merge {self.target.name}" if self.by_merge else f"rebase onto {self.target.name}"

    @property
    def flattened(self) -> int:
        """How many merges it gives up. Those of upstream make no sense on a new base."""
        return self.own.merges if not self.merge and (self.flatten or self.own.merges_upstream) else 0

    @property
    def keeps_merges(self) -> bool:
        if self.retried and not (self.flatten or self.flattened):  # Their topics come back with them.
            return True
        return self.by_merge or self.own.merges > self.flattened

    @property
    def retried(self) -> list[DisabledPatch]:
        """The waiting patches, which a new base may suit."""
        return self.series.waiting if self.series and self.target.commit != self.own.base else []

    def fixup_targets(self, repo: Repository) -> dict[str, str]:
        own = self.own if self.keeps_merges else None
        return fixup_targets.of(repo, self.patches, own) if self.autosquash else {}

    def is_up_to_date(self, ctx: Context) -> bool:
        if self.by_merge:
            return history.reaches(ctx.repo, [self.tip], self.target.commit)
        if self.flattened or self.fixup_targets(ctx.repo):
            return False
        lowest = self.tip
        while self.own.parents.get(lowest):
            lowest = self.own.parents[lowest][0]
        return self.target.commit == self.own.base and lowest in (self.own.base, *self.own.parents)

    def steps(self, ctx: Context) -> tuple[Steps, list[DroppedPatch]]:
        """And the fixups that they fold in."""
        repo, onto = ctx.repo, self.target.commit
        if self.by_merge:
            merge = upstream_merge.steps(repo, self.own, self.tip, self.patches, self.target, self.branch)
            if self.series and (commands := self.series.commands(self.patches)):
                merge.todo[0] = upstream_merge.prepared(ctx, merge.todo[0], commands)
            return merge, []
        line = Steps([], list(map(Todo.of, self.patches)), self.own.base)
        if self.flattened:
            line = flatten.line_up(ctx, self.own, self.tip, self.patches, onto)
        graph = shape.of(repo, self.own, self.tip, self.patches) if self.keeps_merges else None
        todo, folded = fixups.folded(repo, self.fixup_targets(repo), line.todo, graph.merges if graph else {})
        start = self._restart(ctx) if self.restart_from else onto
        if graph:
            moving = topics.footings_that_move(repo, graph, self.own, self.patches, onto, every=start != onto)
            graph.redirect(dict.fromkeys({*moving, self.own.base}, start))
        beside = {}
        if self.series:
            beside = returning.put_back(repo, self.series, self.retried, todo, graph, start)
            todo = bookkeeping.moved_last(repo, todo, self.series, self.series)
            beside |= topics.bookkeeping_on_top(todo, self.series)
        if not graph:
            return Steps(line.done, todo, start), folded
        if self.restart_from:  # The start reaches the old commits, so a merge of one would bring nothing.
            roots = {oid for oid, above in self.own.parents.items() if not above}
            todo = [t.replacing(words=t.words or t.source) if t.source in roots else t for t in todo]
        return topics.steps(repo, graph, todo, beside), folded

    def _restart(self, ctx: Context) -> str:
        assert self.restart_from
        repo, onto = ctx.repo, self.target.commit
        message = (
            f"Start the merging-rebase to {self.target.name}\n\n"
            "The tree is upstream's, and the patches follow. The second parent is the history\n"
            "that they replace, which is merged only so that the branch fast-forwards.\n"
        )
        return ctx.writer(self.branch).create(commits.tree_of(repo, onto), [onto, self.restart_from], message)
