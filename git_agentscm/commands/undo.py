"""Revert a whole operation, or a landing."""

from git_agentscm.changes.change import Changes
from git_agentscm.changes.landing import follow_up
from git_agentscm.changes.landing.targets import FETCHED, PUSHED
from git_agentscm.changes.review import remote
from git_agentscm.changes.review.authority import Authority, Home
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.commands.work import clean
from git_agentscm.core import branch_move
from git_agentscm.core.command import Arguments, Context, Effects, Planned, Write
from git_agentscm.core.declarations import argument
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history, refs
from git_agentscm.git.errors import command_line, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series import undoing
from git_agentscm.series.model import current
from git_agentscm.series.model.patch_arguments import Autostash
from git_agentscm.series.undoing import UndoResult
from git_agentscm.store import journal, oplog, recovery
from git_agentscm.store.journal import MOVE, RefUpdate
from git_agentscm.store.model import Word
from git_agentscm.store.oplog import LogEntry
from git_agentscm.store.unions import REVIEWS, WORK


class UndoArguments(Arguments):
    operation: Word | None = argument(
        None, "OPERATION", "Its id, from `log`. Default: the last on this branch, or landed from here."
    )
    autostash: Autostash = None


def run(ctx: Context, args: UndoArguments) -> Write[UndoResult]:
    """The branch, the files and the series' record go back together, however many conflicts the operation
    stopped at. Undoing a landing reopens its reviews and work. Undoing is itself an operation, so a second
    undo reverts the first. It is refused if the branch has moved since, and it never changes a remote.
    """
    repo = ctx.repo
    if not (entry := _choose(repo, args.operation)):
        if not current.bound(repo):
            error = current.not_initialized(repo)
            error.causes.append("and nothing was landed from this worktree, so there is nothing to undo")
            raise error
        return undoing.undo(ctx, args.operation, args.autostash)
    *beside, moved = entry.ref_updates  # The target moves last.
    authority, back = Authority(repo, Home(), moved.ref), moved.inverse
    _require_undoable(ctx, authority, entry, moved)
    summary = undoing.summary_of(entry)
    old, new = (None, None) if entry.belongings else (back.old, back.new)  # A clean has landed nothing.
    gone, returning = _between(repo, old, new), _between(repo, new, old)
    found = refs.read(repo, REVIEWS, WORK)
    log = ReviewLog(repo, Home(), found.get(REVIEWS))
    works = follow_up.Works(Changes([log], found.get(WORK)), ctx.me)
    follow_up.revise_reviews(log, moved.ref, ctx.me, gone, returning)
    works.revise(authority.name, gone, returning)
    records = {
        ref: c for ref, c in ((REVIEWS, log.written()), (WORK, works.commit)) if c and c != found.get(ref)
    }
    reason = f"{authority.name} before {summary}"
    others = [u.inverse for u in beside if u.ref.startswith(refs.HEADS) and refs.get(repo, u.ref) == u.new]
    tags = []
    for each in (back, *others):
        if each.old and entry.belongings:
            if problem := clean.reason_to_keep(repo, each.ref, each.old):
                raise unmet(f"{each.ref.removeprefix(refs.HEADS)} stays: {problem}")
            tags += clean.recovery_tags(repo, journal.new_id(), each.ref, [])
        elif each.old:
            tags.append(recovery.tag(repo, journal.new_id(), each.old, reason))
    belongings = entry.belongings and {each.ref: entry.belongings[each.ref] for each in (back, *others)}
    none = "0" * len(str(moved.new or moved.old))
    facts = UndoResult(
        undone=entry.id,
        summary=summary,
        branch=entry.branch,
        old_tip=back.old or none,
        new_tip=back.new or none,
        other_branches={each.ref.removeprefix(refs.HEADS): each.new or none for each in others},
    )

    def plan() -> Planned[UndoResult]:
        branch_move.rehearse(repo, back, belongings)
        return facts, Effects(writes=list(records), ref_updates=[*tags, *others, back])

    def apply() -> UndoResult:
        ctx.operation_id = branch_move.move(
            repo, back, "undo", summary, others=others, also=tags, records=records, belongings=belongings
        )
        return facts.replacing(recovery_tag=tags[0].ref if tags else None)

    return Write(plan, apply)


def _choose(repo: Repository, wanted: str | None) -> LogEntry | None:
    """Worktrees share the log, so the default is the last that was done in this one, or to its branch."""
    bound, branch = current.bound(repo), refs.current_branch(repo)
    rewrites = undoing.rewrite_ids(repo, bound) if bound else set()
    for entry in (each for each in oplog.entries(repo) if each.outcome == "done"):
        is_move = entry.subject.startswith(MOVE)
        if wanted:
            chosen = entry.id == wanted
        elif is_move:
            chosen = entry.kind != FETCHED and (
                entry.started_in == repo.worktree_name or entry.branch == branch
            )
        else:
            is_ours = bool(bound and entry.subject == bound.series) or entry.id in rewrites
            chosen = is_ours and entry.kind not in ("publish", "follow")
        if chosen:
            return entry if is_move else None
    return None


def _require_undoable(ctx: Context, authority: Authority, entry: LogEntry, moved: RefUpdate) -> None:
    repo, name = ctx.repo, authority.name
    seen = refs.get(repo, remote.last_seen(authority, authority.remote)) if authority.remote else None
    shared = (
        bool(moved.new)
        and remote.leads_to(repo, moved.new, seen)
        and remote.leads_to(repo, moved.old, moved.new)
    )
    if entry.kind in (PUSHED, FETCHED) or (shared and authority.is_memory):
        instead = "a new draft" if authority.is_memory else "`git revert`"
        problem = (
            f"'{entry.summary}' is on the remote, where others may build on it; take it back with {instead}"
        )
        raise unmet(problem, command_line("log"))
    if refs.get(repo, moved.ref) != moved.new:
        raise unmet(
            f"{name} has moved since '{entry.summary}', and that newer work would be lost",
            command_line("log"),
        )
    if shared:
        ctx.notice("remote_unchanged", f"{authority.remote} still has the landing.", commit=moved.new)


def _between(repo: Repository, tip: str | None, stop: str | None) -> set[str]:
    return set(history.walk(repo, [tip], filter(None, [stop]), "--first-parent")) if tip else set()


def show(out: Terminal, result: UndoResult) -> Hints:
    verb, _, what = result.summary.partition(" ")
    done = f"{'Undid' if verb == 'undo' else 'Redid'} '{what}'"
    move = _move(out, result.old_tip, result.new_tip)
    out.line(out.did(done, f"Would {result.summary}"), ". ", ("bold", result.branch), f" {move}.")
    for branch, tip in result.other_branches.items():
        out.line(("bold", branch), f" {_move(out, None, tip)}.")
    return [(command_line("undo"), "to take this back in turn")]


def _move(out: Terminal, old: str | None, new: str) -> str:
    if not new.strip("0"):
        return out.did("is gone", "would be gone")
    verb = out.did("stays", "would stay") if old == new else out.did("is back", "would be back")
    return f"{verb} at {new[:10]}"
