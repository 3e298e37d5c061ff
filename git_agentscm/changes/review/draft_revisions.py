"""Giving a draft its next revision. The one before stays in the draft's events."""

from collections.abc import Mapping, Sequence

from git_agentscm.changes.review import approvals, operations
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.candidates import Candidate
from git_agentscm.changes.review.operations import DraftOperation
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft
from git_agentscm.core import branch_move
from git_agentscm.core.command import Context
from git_agentscm.core.landings import Landings
from git_agentscm.git import commits, committing, history, refs
from git_agentscm.git.commits import Writer
from git_agentscm.git.error_details import CheckDetails
from git_agentscm.git.errors import Error, command_line, git_command, invalid
from git_agentscm.git.merging import cherry_pick
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import is_plain
from git_agentscm.resolve.standing import Standing
from git_agentscm.store import journal, recovery
from git_agentscm.store.journal import RefUpdate

FOLLOW = "draft-rebase"


def require_live(draft: Draft) -> None:
    if not draft.live:
        raise invalid("draft_id", f"{draft.id} is {draft.status}", command_line("draft", "list"))


def rivals(authority: Authority, draft: Draft) -> list[str]:
    """The revisions that clones wrote without knowing of each other, unless they say the same."""
    heads = draft.heads
    contents = {(e.base, authority.tree(e.head)) for e in heads.values()} if len(heads) > 1 else ()
    return list(heads) if len(contents) > 1 else []


def refuse_rivals(authority: Authority, draft: Draft) -> None:
    if found := rivals(authority, draft):
        raise Error(
            "version_conflict",
            f"{draft.id} was edited in {len(found)} clones at once, and its author must choose",
            causes=[f"revision {key} is the commit {draft.events[key].head[:10]}" for key in found],
            suggest=command_line("draft", "update", draft.id, "--prefer", "REVISION"),
        )


def writer(ctx: Context, authority: Authority) -> Writer:
    """Commits for a branch are signed as the user's own are."""
    plain = ctx.planning or authority.is_memory or not ctx.repo.committer
    return commits.private_writer(ctx.repo) if plain else committing.history_writer(ctx.repo)


def message(title: str, description: str | None) -> str:
    return f"{title}\n\n{description}\n" if description else f"{title}\n"


def single_commit(ctx: Context, authority: Authority, base: str | None, tree: str, words: str) -> str:
    return writer(ctx, authority).create(tree, [base] if base else [], words)


def email(repo: Repository) -> str | None:
    found = approvals.address(repo.committer or b"").strip()
    return found if is_plain(found) and 0 < len(found.encode()) <= 200 else None


def note(log: ReviewLog, draft: Draft, me: str, kind: str, **changes: object) -> Draft:
    kept = draft.latest.model_dump(
        include={"authority", "project", "branch", "title", "description", "base", "head"}
    )
    return log.note_draft(
        draft.id, me, **kept | {"kind": kind, "email": email(log.repo), "after": list(draft.heads)} | changes
    )


def of_branch(log: ReviewLog, authority: Authority, branch: str) -> tuple[str, str]:
    """The base and head of a draft of a branch as it is now. It begins where a draft below it ends, or after
    what has landed of it by a squash.
    """
    repo = authority.repo
    found = refs.read(repo, refs.HEADS + branch, f"refs/remotes/{branch}")
    if not (tip := found.get(refs.HEADS + branch) or found.get(f"refs/remotes/{branch}")):
        proposed = [
            each.latest.head for each in log.current_drafts() if each.live and each.first.branch == branch
        ]
        step = git_command("branch", branch, proposed[-1]) if proposed else "git branch --all"
        raise Error("not_found", f"there is no branch {branch}", suggest=step)
    stand_in = Landings(repo, str(authority.head)).stand_in([tip])
    if not (base := history.common_ancestor(repo, [stand_in, tip])):
        if repo.shallow:
            problem = f"this clone is shallow, and does not reach where {branch} left {authority.name}"
            raise Error("unsupported_repository", problem, suggest="git fetch --unshallow")
        raise invalid("branch", f"{branch} has no history in common with {authority.name}")
    own_names = [None, branch, *refs.earlier_names(repo, branch)]
    below = {
        event.head
        for draft in log.drafts.values()
        if draft.first.authority == authority.ref
        and draft.first.branch not in own_names
        and not draft.discarded
        for event in draft.events.values()
    }
    own = history.walk(repo, [tip], [base], "--first-parent")[1:] if below else []
    stacked = (commit for commit in own if commit in below and history.reaches(repo, [commit], base))
    return next(stacked, base), tip


def operate(
    ctx: Context,
    log: ReviewLog,
    draft: Draft,
    me: str,
    todo: Sequence[DraftOperation],
    seed: str,
    requests: Mapping[str, str],
    **words: str | None,
) -> Draft:
    """`words` are a new title or description."""
    authority, latest = log.authority_of(draft), draft.latest
    if latest.branch:
        issue = f"{draft.id} comes from the branch {latest.branch}: commit there, and update the draft"
        raise invalid("operations", issue, command_line("draft", "update", draft.id))
    refuse_rivals(authority, draft)
    tree = operated(ctx, authority, latest.base, authority.tree(latest.head), todo, seed)
    said = message(words.get("title") or latest.title, words.get("description") or latest.description)
    head = single_commit(ctx, authority, latest.base, tree, said)
    return note(log, draft, me, "updated", head=head, requests=requests, **words)


def operated(
    ctx: Context, authority: Authority, base: str | None, tree: str, todo: Sequence[DraftOperation], seed: str
) -> str:
    for number, operation in enumerate(todo):
        tree = operations.apply(ctx, authority, base, tree, operation, f"{seed} {number}")
    return tree


def rebase(ctx: Context, log: ReviewLog, candidate: Candidate, tree: str, me: str) -> RefUpdate | None:
    """Returns the move that takes the draft's branch along, if this clone has that."""
    draft, authority = candidate.draft, log.authority_of(candidate.draft)
    latest, ref = draft.latest, refs.HEADS + (draft.latest.branch or "")
    standing = Standing(ctx.repo, None if authority.is_memory else candidate.current, ctx)
    _, tree, _, _, failures = standing.make(Merge(True, tree, {}, candidate.comparison.answers))
    if failures:
        step = command_line("trust") if failures[0].code == "answer_untrusted" else None
        problem = f"{draft.id} conflicts with {authority.name}, and its standing answer could not be taken"
        raise Error("operation_conflict", problem, details=CheckDetails([*failures]), suggest=step)
    if latest.branch:
        head = _rebased_branch(ctx, authority, candidate, tree, standing)
    else:
        head = single_commit(
            ctx, authority, candidate.current, tree, message(latest.title, latest.description)
        )
    tip = refs.get(ctx.repo, ref) if latest.branch else None
    if tip and tip not in (event.head for event in draft.events.values()):
        problem = f"{latest.branch} has moved since {draft.id} was made from it"
        raise Error("precondition_failed", problem, suggest=command_line("draft", "update", draft.id))
    update = RefUpdate(ref=ref, old=tip, new=head) if tip else None
    if update:
        branch_move.rehearse(ctx.repo, update)
    note(log, draft, me, "rebased", base=candidate.current, head=head)
    return update


def _rebased_branch(
    ctx: Context, authority: Authority, candidate: Candidate, tree: str, standing: Standing
) -> str:
    """Commit by commit, if that gives the tree. A resolution belongs to no one commit of several, so then
    it is a merge.
    """
    repo, latest, onto, write = ctx.repo, candidate.draft.latest, candidate.current, writer(ctx, authority)
    base = candidate.base or onto
    picked = cherry_pick.pick_all(repo, Merger(repo), write, base, latest.head, onto, standing.settle)
    if not picked.stopped and picked.tree == tree:
        return picked.head
    if (tip := commits.read(repo, latest.head)).parents == (base,):
        return write.copy(tip, tree, [onto])
    if history.reaches(repo, [onto], base):
        return write.create(
            tree, [latest.head, onto], f"Merge branch '{authority.name}' into {latest.branch}\n"
        )
    return write.create(tree, [onto], message(latest.title, latest.description))


def recovery_tags(repo: Repository, updates: Sequence[RefUpdate]) -> list[RefUpdate]:
    names = ((each.ref.removeprefix(refs.HEADS), str(each.old)) for each in updates)
    return [recovery.tag(repo, journal.new_id(), tip, f"{name} before its rebase") for name, tip in names]


def move_branches(ctx: Context, updates: Sequence[RefUpdate], log: RefUpdate) -> None:
    """The branches, their worktrees and the drafts' records change in one operation."""
    ctx.operation_id = branch_move.move(
        ctx.repo,
        updates[0],
        FOLLOW,
        "rebase with its draft",
        others=updates[1:],
        also=recovery_tags(ctx.repo, updates),
        unmoved={log.ref: log.old},
        records={log.ref: str(log.new)},
    )
