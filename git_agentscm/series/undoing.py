"""Reverting an operation of a series."""

from git_agentscm.core.command import Context, Effects, ResultOnly, Write
from git_agentscm.core.forks.binding import SERIES, Binding
from git_agentscm.git import commits, refs
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import command_line, not_found, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, operation, own_commits, record
from git_agentscm.series.model.operation import SeriesJournal, SeriesOperation
from git_agentscm.series.remote import published
from git_agentscm.series.rewrite import report, uncommitted_work
from git_agentscm.store import oplog, recovery, transition
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.oplog import LogEntry
from git_agentscm.store.transition import Files


class UndoResult(Model):
    """`undone` is the id of the operation that is reverted. A tip is all zeros if the ref does not exist.

    `other_branches` has the new tip of each further branch that goes back with `branch`.
    """

    undone: str
    summary: str
    branch: str
    old_tip: Oid
    new_tip: Oid
    other_branches: dict[str, Oid] = {}
    recovery_tag: ResultOnly[str | None] = None


def undo(ctx: Context, wanted: str | None, autostash: bool | None) -> Write[UndoResult]:
    """For an operation of this branch's series."""
    repo, bound = ctx.repo, current.bound(ctx.repo)
    if bound is None:
        raise current.not_initialized(repo)
    operation.refuse_unfinished(repo, bound.series)
    entry = _choose(repo, bound, wanted)
    tip, moved = current.tip_of(repo, bound.branch), operation.branch_update(entry.ref_updates)
    summary = summary_of(entry)
    journal = operation.begin(repo, bound, "undo", summary, tip, checkout=moved is not None)
    files = unmerged = None
    if moved:
        operation.refuse_unless_ours_to_move(repo, bound)
        unmerged = _unmerge(ctx, journal.operation, entry)
        updates = unmerged or _rewind(ctx, journal.operation, entry, moved)
        again = command_line("undo", entry.id, "--autostash")
        if entry.keeps_files or commits.tree_of(repo, tip) == commits.tree_of(repo, str(moved.old)):
            files = _keeping_files(journal, entry, str(moved.old))
        else:
            files = uncommitted_work.take_over(journal, autostash, again)
    else:
        updates = [_toggle_record(repo, bound, entry)]
    head = moved.old if moved and moved.old else tip
    if files and not entry.keeps_files:
        transition.preflight(repo, files, commits.tree_of(repo, head))
    facts = UndoResult(undone=entry.id, summary=summary, branch=bound.branch, old_tip=tip, new_tip=head)
    last = published.last_exchanged(repo, bound)
    if last and last.record.tip == tip != head and not unmerged:
        message = "The remote still has what was published. `git agentscm publish` takes it back too."
        ctx.notice("remote_unchanged", message, commit=tip)

    def apply() -> UndoResult:
        journal.save(head=head, ref_updates=updates, saved=files.saving(journal) if files else [])
        ctx.operation_id = journal.operation.id
        report.restored(ctx, transition.complete(journal, files, lambda: refs.set_orig_head(repo, tip)))
        tag = operation.first_update(updates, recovery.TAGS)
        return facts.replacing(recovery_tag=tag.ref if tag else None)

    effects = Effects(writes=["the index and files"] if files else [], ref_updates=updates)
    return Write(lambda: (facts, effects), apply)


def summary_of(entry: LogEntry) -> str:
    return f"undo {entry.summary}".replace("undo undo ", "redo ", 1).replace("undo redo ", "undo ", 1)


def _keeping_files(journal: SeriesJournal, entry: LogEntry, head: str) -> Files:
    """Only the branch moves, so what a refresh captured is staged again."""
    tree = commits.tree_of(journal.repo, head)
    journal.operation = journal.operation.replacing(carried=tree, keeps_files=entry.keeps_files)
    return Files(tree)


def rewrite_ids(repo: Repository, bound: Binding) -> set[str]:
    """Those in the series' history, which it keeps when it gets another name."""
    stored = record.stored(repo, bound.series)
    return {rewrite.id for rewrite in stored[1].history} if stored else set()


def _choose(repo: Repository, bound: Binding, wanted: str | None) -> LogEntry:
    standing = rewrite_ids(repo, bound)
    logged = [each for each in oplog.entries(repo) if each.subject == bound.series or each.id in standing]
    # The abort of the rebase that follows an import takes that back too.
    done = (e for e in logged if e.outcome == "done" and (e.kind != "import" or e.id in standing))
    entry = next(
        (e for e in done if (e.id == wanted if wanted else e.kind not in ("publish", "follow"))), None
    )
    if entry and not wanted and entry.kind == "init" and entry != logged[0]:
        raise not_found(
            f"no rebase of {bound.branch} is left to undo",
            command_line("log"),
            causes=["a publication cannot be undone; the tip that it replaced has a recovery tag in the log"],
        )
    if entry is None:
        problem = f"no finished operation {wanted}" if wanted else "nothing to undo"
        raise not_found(f"this clone has {problem} on {bound.branch}", command_line("log"))
    if entry.kind in ("publish", "follow", "reconfigure"):
        raise unmet(f"'{entry.summary}' cannot be undone; name an earlier operation", command_line("log"))
    return entry


def _toggle_record(repo: Repository, bound: Binding, entry: LogEntry) -> RefUpdate:
    """Forget a series that `entry` created, or bring back one that it forgot. The branch stays."""
    ref = SERIES + bound.series
    state, then = refs.get(repo, ref), next(update for update in entry.ref_updates if update.ref == ref)
    if bool(state) != bool(then.new):
        raise unmet(f"'{entry.summary}' is already undone", command_line("log"))
    return RefUpdate(ref=ref, old=state, new=then.old)


def _rewind(ctx: Context, undoing: SeriesOperation, entry: LogEntry, moved: RefUpdate) -> list[RefUpdate]:
    """The record moves forward to the old content, so that history only grows and other clones can follow."""
    repo, tip = ctx.repo, undoing.old_tip
    assert moved.old and moved.new
    if own_commits.without_append_merges(repo, tip) != own_commits.without_append_merges(repo, moved.new):
        raise unmet(
            f"{undoing.branch} has moved since '{entry.summary}', and that newer work would be lost",
            f"git log --oneline {moved.new[:12]}..HEAD",
            causes=[
                f"it left the branch at {moved.new[:12]}, and before it the branch was at {moved.old[:12]}"
            ],
        )
    now = current.load(ctx)
    before = next((rewrite.before for rewrite in now.series.history if rewrite.id == entry.id), None)
    if before is None:
        raise not_found(f"the series' history no longer has {entry.id}", command_line("log"))
    then, saved = record.read(repo, before, f"the series before {entry.id}"), now.saved(repo)
    restored = then.replacing(id=now.series.id, branch=now.series.branch, history=now.series.history)
    _, updates = undoing.recorded(
        repo, restored.shelving(now.series), now.state, [saved], old_base=now.series.base, before=saved
    )
    here = refs.read(repo, *(update.ref for update in entry.ref_updates))
    others = operation.other_branches(entry.ref_updates)
    unmoved = (update for update in others if here.get(update.ref) == update.new)
    back = [u for u in unmoved if not uncommitted.other_checkout(repo, u.ref.removeprefix(refs.HEADS))]
    return [*updates, *(update.inverse for update in back)]


def _unmerge(ctx: Context, undoing: SeriesOperation, entry: LogEntry) -> list[RefUpdate] | None:
    """A sync that nothing has built on is taken back whole. A record that only moved forward would say that
    this clone had removed the others' work on purpose, and `publish` would then erase it.
    """
    repo, moves = ctx.repo, [each for each in entry.ref_updates if not each.ref.startswith(recovery.TAGS)]
    if not any(update.ref.startswith(f"{PREFIX}/remotes/") for update in moves):
        return None
    here = refs.read(repo, *(update.ref for update in moves))
    if any(here.get(update.ref) != update.new for update in moves):
        raise unmet(f"the series has been changed or published since '{entry.summary}'", command_line("log"))
    return [undoing.recovery_tag(repo), *(update.inverse for update in moves)]
