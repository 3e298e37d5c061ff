"""What the journal holds for an operation on a series, and the checks that come before starting one."""

from typing import Any, Literal

from git_agentscm.core.forks.binding import Binding
from git_agentscm.git import refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.checkout.worktree import refuse_gits_own
from git_agentscm.git.error_details import Finding, OperationDetails
from git_agentscm.git.errors import Error, command_line, git_command, moved_meanwhile, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import record
from git_agentscm.series.model.record import DisabledPatch, DroppedPatch, Guess, Patch, Rewrite, Series
from git_agentscm.store import documents, journal, recovery
from git_agentscm.store.journal import MOVE, Journal, Operation, RefUpdate, in_progress
from git_agentscm.store.model import Model, Oid, Sparse

Fate = Literal["clean", "conflict", "blocked", "upstreamed"]


class PatchFate(Patch):
    """What a rebase does to one patch. `commit` is the patch as it was before."""

    fate: Fate
    # Made by flattening, from what only the merges held. Its `commit` is the old tip.
    from_merges: bool = False
    # The paths in conflict.
    paths: list[str] = []
    upstream_commit: Oid | None = None
    reverted_by: Oid | None = None
    similar_commits: list[Oid] = []
    # In words, what suggests that upstream has a patch in conflict, so that it can go.
    signs: list[str] = []
    conflicting_commits: list[Oid] = []
    blocked_by: list[str] = []
    # The paths in conflict for which git's rerere has a resolution.
    recorded_resolutions: list[str] = []
    # Those for which `resolve` has a suggestion.
    suggested_paths: list[str] = []
    # By path, the policy's `[resolve.NAME]` that covers it; and why such an answer cannot be taken.
    standing_answers: dict[str, str] = {}
    findings: list[Finding] = []
    resolution: (
        Literal[
            "resolved", "recorded", "standing", "guessed", "skipped", "disabled", "waiting", "empty", "added"
        ]
        | None
    ) = None
    new_commit: Oid | None = None
    # The name of the merge that brings it in.
    topic: str | None = None
    is_merge: bool = False
    # In a forecast, the command that makes it again.
    run: str | None = None

    @property
    def is_stop(self) -> bool:
        return self.fate in ("conflict", "blocked") and not self.resolution

    @staticmethod
    def unchanged(patch: Patch) -> "PatchFate":
        return PatchFate(**dict(patch), fate="clean", new_commit=patch.commit)


class Todo(Model):
    """`source` is the commit to replay: the patch's own, or its flattened form."""

    patch: Patch
    source: Oid
    from_merges: bool = False
    # The commit whose author and message the patch gets, if not the source's.
    words: Oid | None = None
    # It goes into the commit of the entry before, which is for the same patch.
    folds: bool = False
    # The id of the entry that it goes onto, or a commit. By default, the entry before it.
    on: str | None = None
    topic: str | None = None
    # It is a merge, or what was changed in one. `joins` is what it merges, given as `on` is.
    is_merge: bool = False
    joins: str | None = None
    # That merge is the pick of `source`, since the patches' commands have run on upstream's side.
    prepared: bool = False

    @staticmethod
    def of(patch: Patch) -> "Todo":
        return Todo(patch=patch, source=patch.commit)

    @property
    def is_as_it_was(self) -> bool:
        return self.source == self.patch.commit and not self.words


class RewriteProgress(Model):
    onto: Oid
    onto_name: str
    onto_tag: str | None
    old_base: Oid
    # The series' ref when the rebase began, and a commit of the record as the branch then stood.
    state: Oid
    before: Oid
    # A commit of the record as it is to be, but for its base, tip and patches.
    after: Oid
    merges: int
    keeps_merges: bool = False
    takes_by_merge: bool = False
    done: list[PatchFate]
    # By id, the commit that stands for each entry that is done.
    placed: dict[str, Oid] = {}
    # While the rebase is stopped, the first of these is the patch in conflict.
    todo: list[Todo]
    stopped: PatchFate | None = None
    # The ids under which rerere will record the resolution.
    awaited: list[str] = []
    # Go on through the conflicts that have a recorded resolution or a suggestion.
    resolve: bool = False
    # The coding agent that gets the other conflicts.
    agent: Sparse[str] = None
    guesses: list[Guess] = []
    # Why the suggestions for the stopped patch were not taken.
    failed_checks: list[Finding] = []
    # Go on without each patch that conflicts.
    set_aside: Sparse[bool] = None
    # Patches that were disabled at a stop, or set aside.
    disabled: list[DisabledPatch] = []
    # What the command itself takes out, and why.
    dropped: list[DroppedPatch] = []
    reason: str | None = None
    # Further refs that move at the end.
    also: list[RefUpdate] = []
    dependents: bool = False
    # Where to look for documents that can stay as they are.
    earlier_tips: list[Oid] = []
    # The documents are not generated again.
    verbatim: bool = False
    # The tree that it must end with, and where the user's resolutions may differ from that: in whole files,
    # or in the lines with these checksums.
    promised: Oid | None = None
    decided_paths: list[str] = []
    decided_lines: dict[str, list[int]] = {}
    # By patch id, the digest of what its command has made.
    made: dict[str, str] = {}
    # Once a rebase is done, the commit that has its report.
    report: Oid | None = None

    @property
    def place(self) -> tuple[int, int]:
        """How many patches are done, and how many remain. What folds into a patch does not count."""
        remaining = {item.patch.id for item in self.todo}
        return sum(fate.id not in remaining for fate in self.done), len(remaining)

    def was(self, repo: Repository) -> Series:
        return record.read(repo, self.before, "the series as this operation found it")

    def wanted(self, repo: Repository) -> Series:
        return record.read(repo, self.after, "the series as this operation is to leave it")

    def pending_guess(self, head: str) -> Guess | None:
        """What was guessed of the patch that is stopped on `head`."""
        stop = (self.todo[0].source, head)
        return next((guess for guess in self.guesses if (guess.source, guess.onto) == stop), None)

    def commit_of(self, entry: str) -> str:
        return self.placed.get(entry, entry)

    @property
    def needed(self) -> list[str | None]:
        """The commits that the rest of it needs, and that its head may not reach."""
        made = (oid for todo in self.todo for oid in (todo.source, todo.words) if oid != todo.patch.commit)
        waiting = {todo.patch.id for todo in self.todo}
        named = (
            entry for todo in self.todo for entry in (todo.on, todo.joins) if entry and entry not in waiting
        )
        guessed = (oid for guess in self.guesses for oid in (guess.source, guess.commit))
        return [
            self.onto,
            self.after,
            *made,
            *(todo.patch.commit for todo in self.todo),
            *map(self.commit_of, named),
            *guessed,
            *(patch.commit for patch in self.disabled),
        ]


class SeriesOperation(Operation):
    rebase: RewriteProgress | None = None

    @property
    def only_moves(self) -> bool:
        return self.subject.startswith(MOVE)

    @property
    def takes_over(self) -> bool:
        """Whether it decides where HEAD goes. After a mere move, the files follow wherever the branch is."""
        return self.checkout and not self.only_moves

    @property
    def stopped(self) -> PatchFate | None:
        return self.rebase.stopped if self.rebase and self.phase == "conflict" else None

    @property
    def skip_drops(self) -> str | None:
        """What `operation skip` would drop. None if it is refused: arranging patches loses none."""
        if not self.stopped or not self.rebase or self.kind in ("move", "enable", "squash", "split"):
            return None
        todo, name = self.rebase.todo[0], self.stopped.name
        if todo.is_merge:
            return None if todo.joins else f"what was changed in the merge {name} itself"
        if not todo.folds:
            return f"the whole patch {name}"
        return {
            "sync": f"one side's edit of the patch {name}",
            "rebase": f"one fixup of the patch {name}",
        }.get(self.kind)

    @property
    def next_actions(self) -> list[str]:
        actions = super().next_actions
        if self.skip_drops:
            actions.insert(1, command_line("rebase", "--skip"))
        return actions

    def details(self) -> OperationDetails:
        details = super().details()
        if self.rebase and (stopped := self.stopped):
            details.patch = stopped.name
            details.skip_drops = self.skip_drops
            details.paths = stopped.paths
            details.signs = stopped.signs
            details.recorded_resolutions = stopped.recorded_resolutions
            details.suggested_paths = stopped.suggested_paths
            details.standing_answers = stopped.standing_answers
            details.findings = [*stopped.findings, *self.rebase.failed_checks]
        return details

    def recovery_tag(self, repo: Repository) -> RefUpdate:
        return recovery.tag(repo, self.id, self.old_tip, f"{self.branch} before {self.summary}")

    def recorded(
        self, repo: Repository, series: Series, state: str, earlier: list[str], **facts: Any
    ) -> tuple[Series, list[RefUpdate]]:
        """`series` with this rewrite and its `facts` in its history, and the updates that take the recovery
        tag, the record and the branch there. The record is now at `state`, and is to descend from `earlier`.
        """
        own = self.model_dump(include={"id", "kind", "summary", "old_tip"})
        rewrite = Rewrite(**own, **facts, time=documents.now(), new_tip=series.tip, new_base=series.base)
        series = series.replacing(history=[*series.history, rewrite])
        return series, [
            self.recovery_tag(repo),
            RefUpdate(ref=series.ref, old=state, new=record.write(repo, series, earlier, self.summary)),
            RefUpdate(ref=refs.HEADS + self.branch, old=self.old_tip, new=series.tip),
        ]


SeriesJournal = Journal[SeriesOperation]


def begin(
    repo: Repository, binding: Binding, kind: str, summary: str, tip: str, *, checkout: bool = False
) -> SeriesJournal:
    """A journal that is not yet stored."""
    operation = SeriesOperation(
        id=journal.new_id(),
        kind=kind,
        subject=binding.series,
        summary=summary,
        started_at=documents.now(),
        phase="applying",
        worktree=repo.worktree_name,
        branch=binding.branch,
        old_tip=tip,
        head=tip,
        checkout=checkout,
    )
    return Journal(repo, operation)


def first_update(updates: list[RefUpdate], prefix: str) -> RefUpdate | None:
    return next((update for update in updates if update.ref.startswith(prefix)), None)


def branch_update(updates: list[RefUpdate]) -> RefUpdate | None:
    """The move of the operation's own branch, which comes before any other's."""
    return first_update(updates, refs.HEADS)


def other_branches(updates: list[RefUpdate]) -> list[RefUpdate]:
    """The moves of the branches that followed it."""
    own = branch_update(updates)
    return [update for update in updates if update.ref.startswith(refs.HEADS) and update is not own]


def unfinished(repo: Repository, series: str | None) -> SeriesJournal | None:
    """The operation that holds this worktree, or else the one that holds `series`."""
    found = journal.unfinished(repo, SeriesOperation)
    here = [j for j in found if j.operation.checkout and j.operation.worktree == repo.worktree_name]
    return next(iter(here + [j for j in found if j.operation.subject == series]), None)


def refuse_unfinished(repo: Repository, series: str | None) -> None:
    if found := unfinished(repo, series):
        raise in_progress(found.operation)
    refuse_gits_own(repo)


def refuse_other_checkout(repo: Repository, branch: str) -> None:
    worktree.refuse_reserved(repo, [refs.HEADS + branch])
    if path := uncommitted.other_checkout(repo, branch):
        raise Error(
            "branch_checked_out",
            f"{branch} is checked out in {path}, whose files would no longer match it",
            suggest="git worktree list",
        )


def refuse_if_overtaken(repo: Repository, operation: SeriesOperation) -> None:
    """For the moment before it changes anything. Hooks and checks take long, and people go on working."""
    if (
        repo.read_head() != repo.head_ref
        or refs.get(repo, refs.HEADS + operation.branch) != operation.old_tip
    ):
        raise moved_meanwhile(f"HEAD or {operation.branch} moved while this command ran; nothing has changed")
    refuse_gits_own(repo)
    refuse_other_checkout(repo, operation.branch)


def refuse_unless_ours_to_move(repo: Repository, binding: Binding) -> None:
    refuse_other_checkout(repo, binding.branch)
    if refs.current_branch(repo) != binding.branch:
        raise unmet(
            f"HEAD is detached, and the series is on {binding.branch}", git_command("switch", binding.branch)
        )
