"""Rewriting a series on its own base. A command says what the series is to be, and this takes it there."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from git_agentscm.core.command import Absent, Context, Effects, Planned, PlanOnly, ResultOnly, ResultT, Write
from git_agentscm.git import commits, committing, messages, refs
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.series.checks import audit
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.generated import bookkeeping
from git_agentscm.series.model import current, operation, own_commits
from git_agentscm.series.model.active_patch import DraftPatch
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate, Todo
from git_agentscm.series.model.patch_identity import Namer
from git_agentscm.series.model.record import DroppedPatch, Metadata, Patch, Series
from git_agentscm.series.rewrite import planning, sequencer, uncommitted_work
from git_agentscm.series.rewrite.planning import Outcome
from git_agentscm.series.rewrite.steps import topics
from git_agentscm.series.rewrite.steps.topics import Beside, Steps
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.transition import Files

_KEEP_THE_TREE = ("move", "squash", "edit", "rename", "contract", "split", "reword")


class Restacked(Model):
    """`recovery_tag` is null if there was nothing to change. `generated_paths` are the documents that
    changed. `stops_at` is the first patch that would conflict.
    """

    branch: str
    old_tip: Oid
    new_tip: ResultOnly[Oid | Absent] = None
    recovery_tag: ResultOnly[str | None] = None
    generated_paths: list[str]
    check: ResultOnly[CheckSummary | Absent] = None
    stops_at: PlanOnly[PatchFate | None] = None


def prepare(ctx: Context) -> Current:
    """The series, provided that it can be changed from here and now."""
    stored = current.require(ctx.repo)
    operation.refuse_unfinished(ctx.repo, stored.binding.series)
    operation.refuse_unless_ours_to_move(ctx.repo, stored.binding)
    return current.follow(ctx, stored)


class Restack:
    """Edit `todo` and `after`, then call `plan` or `apply`."""

    def __init__(self, ctx: Context, now: Current, kind: str, summary: str) -> None:
        self._ctx, self._now, self._kind, self.summary = ctx, now, kind, summary
        self.todo = list(map(Todo.of, now.series.patches))
        # Everything but its tip and patches counts. `kept` are further commits that it must keep alive.
        self.after = now.series
        self.kept: list[str] = []
        self.dropped: list[DroppedPatch] = []
        self.reason: str | None = None
        self.also: list[RefUpdate] = []
        # A tip whose patches stay as they are, if `todo` begins with them: by default the branch's own.
        self.foundation: Series = now.series
        self.old_base = now.series.base
        # The merges to keep, if there are any, and where patches that move are to go among them.
        self.shape = now.graph(ctx.repo) if now.own.merges else None
        self.beside: dict[str, Beside] = {}
        # Take `todo` as it is, even if its documents are out of date.
        self.verbatim = False
        self.set_aside = False
        # Uncommitted work stays where it is, as a change of this tree: the tip's, or the index if the rewrite
        # takes that in. Without one, it is refused or stashed.
        self.carry_from: str | None = commits.tree_of(ctx.repo, now.series.tip)
        self.autostash: bool | None = None
        # The tree that the result must have, generated documents aside.
        self.promised = self.carry_from if kind in _KEEP_THE_TREE else None
        self.result: Series = now.series
        self._alone = False

    def place(self, patch_id: str) -> int:
        return next(number for number, item in enumerate(self.todo) if item.patch.id == patch_id)

    def change(self, **fields: object) -> None:
        self.after = self.after.replacing(**fields)

    def describe(self, patch_id: str, metadata: Metadata) -> None:
        others = {key: value for key, value in self.after.metadata.items() if key != patch_id}
        self.change(metadata=self.after.metadata | {patch_id: metadata} if metadata != Metadata() else others)

    def remove(
        self, patch: Patch, reason: Literal["dropped", "disabled", "squashed"], into: str | None = None
    ) -> Todo:
        self.record_dropped(patch, reason, into)
        return self.todo.pop(self.place(patch.id))

    def record_dropped(self, patch: Patch, reason: str, into: str | None = None) -> None:
        self.dropped.append(DroppedPatch(**dict(patch.bare()), reason=reason, into=into))

    def fold(self, patch: Patch, tree: str) -> None:
        """The change from the branch's tip to `tree` goes into `patch`."""
        writer = commits.private_writer(self._ctx.repo)
        change = writer.create(tree, [self._now.series.tip], f"Changes for {patch.name}\n")
        self.todo.insert(
            self.place(patch.id) + 1, Todo(patch=patch, source=change, words=patch.commit, folds=True)
        )

    def add(self, key: str, draft: DraftPatch, tree: str) -> None:
        """The change from the branch's tip to `tree` becomes the last patch."""
        repo, series = self._ctx.repo, self._now.series
        message = messages.vetted(repo, draft.message)
        made = commits.private_writer(repo).create(tree, [series.tip], message, committing.author(repo))
        patch = Namer(series.patches).patch(commits.read(repo, made), draft.name).replacing(id=key)
        self.todo.append(Todo(patch=patch, source=made, words=made))
        self.describe(key, draft.metadata)

    def only(self, updates: list[RefUpdate]) -> None:
        """Move these refs, as for a draft, and leave the series alone."""
        self.also, self._alone = updates, True

    def commit_of(self, patch_id: str) -> str | None:
        return next((patch.commit for patch in self.result.patches if patch.id == patch_id), None)

    @property
    def planned(self) -> Series | None:
        """The series as it would be, unless it would stop."""
        return self._outcome.series if self._outcome else self._now.series

    def troubled_paths(self) -> list[str]:
        """Those in which it would stop, or end with other content than was promised."""
        try:
            found = self._outcome
        except Error as error:
            if error.code != "precondition_failed" or not isinstance(error.details, PathDetails):
                raise
            return error.details.paths
        return (found.conflict.merge.paths or [""]) if found and found.conflict else []

    def write(self, outcome: Callable[[Restacked], ResultT]) -> Write[ResultT]:
        """`outcome` adds what the command has to say."""

        def plan() -> Planned[ResultT]:
            found, effects = self.plan()
            return outcome(found), effects

        return Write(plan, lambda: outcome(self.apply()))

    def plan(self) -> Planned[Restacked]:
        old, found = self._now.series, self._outcome
        if found:
            self._files(found)
        moves = found is not None and (found.conflict is not None or found.head != old.tip)
        outcome = Restacked(
            branch=self._now.binding.branch,
            old_tip=old.tip,
            generated_paths=self._generated(found.head) if found and found.series else [],
            stops_at=found.progress.stopped if found else None,
        )
        return outcome, Effects(
            reads=[self._now.binding.ref, old.ref],
            writes=["the index and files"] if moves else [],
            hooks=["post-rewrite"] if moves else [],
            ref_updates=[u for u in (found.updates if found else self.also) if u.old != u.new],
        )

    def apply(self) -> Restacked:
        repo, old, found = self._ctx.repo, self._now.series, self._outcome
        if found is None:
            refs.swap(repo, [update.swap for update in self.also], self._kind)
            tag, check = None, audit.summary(repo, old)
        else:
            done = sequencer.carry_out(self._ctx, found, self._files(found))
            assert found.series and done.check
            self.result, tag, check = found.series, done.recovery_tag, done.check
        return Restacked(
            branch=self._now.binding.branch,
            old_tip=old.tip,
            new_tip=self.result.tip,
            recovery_tag=tag,
            generated_paths=self._generated(self.result.tip),
            check=check,
        )

    @cached_property
    def _outcome(self) -> Outcome | None:
        """There is no outcome if the series stays as it is."""
        ctx, now, repo = self._ctx, self._now, self._ctx.repo
        if self._alone:
            return None
        todo = self.todo if self.verbatim else bookkeeping.moved_last(repo, self.todo, now.series, self.after)
        fixed = list(map(Todo.of, self.foundation.patches))
        on_top = (
            self.foundation.base == self.after.base
            and _only_adds(fixed, todo)
            and not (self.shape and self.beside)
        )
        steps = Steps([], list(todo), self.after.base)
        if on_top:
            done = [PatchFate.unchanged(t.patch).replacing(new_commit=t.source) for t in todo[: len(fixed)]]
            steps = Steps(done, list(todo[len(fixed) :]), self.foundation.tip)
        elif self.shape:
            last = topics.bookkeeping_on_top(todo, now.series, self.after)
            steps = topics.steps(repo, copy.deepcopy(self.shape), todo, self.beside | last)
        found = planning.start(
            ctx,
            operation.begin(repo, now.binding, self._kind, self.summary, now.series.tip, checkout=True),
            now,
            self.after.replacing(tip=now.series.tip, patches=now.series.patches),
            steps,
            self.kept,
            onto=self.after.base,
            onto_name=self.after.base_name or self.after.base[:10],
            onto_tag=None,
            old_base=self.old_base,
            merges=0 if on_top or self.shape else now.own.merges,
            keeps_merges=bool(self.shape) or (on_top and bool(self.after.other_bases)),
            dropped=self.dropped,
            reason=self.reason,
            also=self.also,
            verbatim=self.verbatim,
            set_aside=self.set_aside or None,
            promised=self.promised,
            earlier_tips=[
                own_commits.without_append_merges(repo, tip) for tip in (now.series.tip, self.foundation.tip)
            ],
        )
        return None if self._is_idle(found) else found

    def _is_idle(self, found: Outcome) -> bool:
        old, new = self._now.series, found.series
        if not new or self.kept or self.dropped:
            return False
        same_tip = new.tip in (old.tip, own_commits.without_append_merges(self._ctx.repo, old.tip))
        return same_tip and new.replacing(tip=old.tip).is_like(old)

    def _files(self, found: Outcome) -> Files:
        if self.carry_from:
            return uncommitted_work.carry(
                found.journal, self.carry_from, found.head, stopping=bool(found.conflict)
            )
        return uncommitted_work.take_over(found.journal, self.autostash, "git stash")

    def _generated(self, tip: str) -> list[str]:
        old = self._now.series
        return bookkeeping.changed(self._ctx.repo, old.tip, tip, old.documents, self.after.documents)


def _only_adds(fixed: Sequence[Todo], todo: Sequence[Todo]) -> bool:
    """Whether `todo` keeps every commit of `fixed`. A new name changes no commit."""
    same = all(a.source == b.source and not b.words for a, b in zip(fixed, todo, strict=False))
    return same and len(todo) >= len(fixed) and not any(item.folds for item in todo[: len(fixed) + 1])


def refuse_bookkeeping(series: Series, patch: Patch) -> None:
    if series.is_bookkeeping(patch):
        message = f"{patch.name} owns the generated documents, and stays the last patch while they are kept"
        raise unmet(message, command_line("documents", "--off"))


def regeneration(ctx: Context, now: Current, wanted: Series) -> Restack:
    job = Restack(ctx, now, "documents", f"{'generate' if wanted.documents else 'remove'} the documents")
    job.after = wanted
    return job
