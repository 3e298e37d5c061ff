"""Put a branch up for review, or update it there."""

import dataclasses
from typing import Literal

from pydantic import Field

from git_agentscm.changes import change, drafting, leases, lookups, stacks, transaction, verdict
from git_agentscm.changes.change import Change
from git_agentscm.changes.conversations.views import SharedConversations
from git_agentscm.changes.review import authority, candidates, review_log, sharing, views
from git_agentscm.changes.review.authority import NONE, Home, title
from git_agentscm.changes.review.remote import last_seen, rebase_command, unpushed_below
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.review.views import DraftView, ReviewView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands import sync
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import Description, Title
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import ReviewCreateArguments, SubmittedDraft
from git_agentscm.commands.sync import SyncArguments, SyncResult
from git_agentscm.core import narration
from git_agentscm.core.command import Absent, Acting, Committing, Context, Effects, Planned, ResultOnly, Write
from git_agentscm.core.declarations import Tool, argument, flag, option
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.store import journal, outbox, recovery, unions
from git_agentscm.store.model import Model, Word
from git_agentscm.store.remote import Remote

Step = Literal["draft.create", "draft.update", "draft.rebase", "review.create", "review.resubmit", "sync"]


class ProposeBranchArguments(Committing, Acting):
    branch: Word | None = argument(None, "BRANCH", "Or any id of its change. Default: the one checked out.")
    into: Word | None = option(
        None,
        "BRANCH",
        "The branch that it is meant for. Default: that of its draft or stack, or the base of collisions.",
    )
    title: Title = Field(None, description="Default: the subject of the first commit.")
    description: Description = None
    local: bool = flag("Contact no remote. Nobody else's `sync` in this clone sends it.")


class BranchProposed(Model):
    """`steps` are the commands that had something to do. `shared_with` is the remote that has it now."""

    draft: DraftView
    steps: list[Step]
    shared_with: str | None
    # The branch of the change below it, until that has landed.
    stacked_on: ResultOnly[str | None] = None
    review: ResultOnly[ReviewView | Absent] = None
    verdict: ResultOnly[Verdict | Absent] = None
    # The paths in which it conflicts with the target, if it was under review already.
    conflicts: ResultOnly[list[str]] = []
    conversations: ResultOnly[SharedConversations | None] = None


def run(ctx: Context, args: ProposeBranchArguments) -> Write[BranchProposed]:
    """Makes or updates the branch's draft, submits it for review unless it is under review, and runs `sync
    --records-only`. Run it again after each change, and after a rejection. Its lead can, and so can whoever
    works in its worktree, who thereby becomes one of its authors.

    A branch that is behind its target is rebased before it is submitted. One that is stacked on another
    change follows that change, and moves to the target once it has landed. At a conflict it stops.
    """
    ctx.proposing = True
    repo = ctx.repo
    if not (branch := lookups.branch_of(ctx, args.branch)):
        raise invalid("branch", "HEAD is detached: name a branch to propose", "git branch")
    remote = None if args.local else binding.likely_downstream(repo, branch, None)
    there = _take_in(ctx, remote) if remote and not ctx.planning else None
    remote = remote if there or ctx.planning else None
    if branch == refs.current_branch(repo):
        _mention_uncommitted(ctx)

    def draft(tx: Transaction) -> BranchProposed:
        found, steps = _draft(tx, branch, args)
        if ctx.planning:
            steps += _steps_to_submit(found, _footing(tx, found))
        else:
            sharing.note_proposed(ctx, found, locally=args.local)
        return BranchProposed(draft=_drafts.shown(tx, found), steps=steps, shared_with=remote)

    def plan() -> Planned[BranchProposed]:
        drafted, _ = transaction.write(ctx, "propose", draft).plan()
        writes = [unions.REVIEWS] if drafted.steps else []
        if "draft.rebase" in drafted.steps:
            writes += [f"{recovery.TAGS}{journal.new_id()}", refs.HEADS + branch]
        if remote:
            drafted.steps.append("sync")
            writes.append(f"records on {remote}")
            if talks := repo.settings.get("agentscm.conversationremote"):
                writes.append(f"any shared conversation on {talks}")
        return drafted, Effects(writes=writes)

    def apply() -> BranchProposed:
        # The draft is written by itself, so that it stays if the submission stops.
        made = transaction.write(ctx, "propose", draft).apply()
        done = transaction.write(ctx, "propose", lambda tx: _submit(tx, made, args)).apply()
        synced = _share(ctx, there, done.draft.draft_id) if there else None
        place = uncommitted.other_checkout(repo, branch) or repo.cwd
        if (place / ".git").exists():
            leases.release_proposed(dataclasses.replace(ctx, repo=repo.at(place)))
        after = change.read(ctx)
        found = after.logs[0].drafts[done.draft.draft_id]
        assert found.review
        if synced and sharing.state_of(found) in ("local", "ahead"):
            synced = None
        return done.replacing(
            draft=views.draft(found),
            review=views.review(found.review),
            verdict=Verdicts(ctx, after).of_review(found.review),
            steps=[*done.steps, "sync"] if synced else done.steps,
            shared_with=remote if synced else None,
            conversations=synced.conversations if synced else None,
        )

    return Write(plan, apply)


def _draft(tx: Transaction, branch: str, args: ProposeBranchArguments) -> tuple[Draft, list[Step]]:
    waiting = [each for each in tx.changes.on_branch(branch, tx.me) if each.open and _is_meant(tx, each)]
    live = [each.draft for each in waiting if each.draft and each.draft.live]
    if draft := _draft_of(tx, [each for each in live if each.first.branch == branch], args.into):
        tx.require_reviser(draft)
        words = args.model_dump(include={"title", "description"}, exclude_none=True)
        base, head = drafting.span_of(tx, draft.authority, branch, "draft_id")
        steps: list[Step] = ["draft.update"] if drafting.revise(tx, draft, base, head, {}, words) else []
    else:
        target = stacks.target_of(tx.changes, branch, args.into)
        draft = drafting.of_branch(tx, target, branch, {}, args.title, args.description)
        steps = ["draft.create"]
    # Their reviews could still land what the branch had under its earlier name.
    for old in (each for each in live if each.first.branch != branch and not tx.ctx.planning):
        tx.require_reviser(old)
        tx.log(old.authority).discard(old, tx.me)
        said = f"Withdrew {old.id}, from when the branch was called {old.first.branch}."
        tx.ctx.notice("draft_outdated", said)
    return draft, steps


def _is_meant(tx: Transaction, found: Change) -> bool:
    """Beside someone else's draft that has no work and is not under review, one can make one's own."""
    is_submitted = found.draft and found.draft.status == "submitted"
    return bool(found.work or is_submitted or tx.me == found.lead or tx.changes.is_checked_out(found))


def _draft_of(tx: Transaction, live: list[Draft], into: str | None) -> Draft | None:
    if into:
        live = [draft for draft in live if draft.authority.ref == authority.of_branch(tx.repo, into)]
    if len(own := [draft for draft in live if tx.me in draft.authors] or live) > 1:
        raise invalid("into", f"{own[0].first.branch} is proposed to several branches: name one with --into")
    return next(iter(own), None)


def _footing(tx: Transaction, draft: Draft) -> stacks.Footing | None:
    return stacks.footing(tx.changes, draft.authority, str(draft.first.branch), draft.latest.head)


def _steps_to_submit(draft: Draft, footing: stacks.Footing | None) -> list[Step]:
    moves = footing.has_moved if footing else draft.is_behind and draft.status != "submitted"
    steps: list[Step] = ["draft.rebase"] if moves else []
    if draft.status == "submitted":
        return steps
    was_rejected = draft.review and draft.review.phase == "rejected" and draft.review.drafts == [draft]
    return [*steps, "review.resubmit" if was_rejected else "review.create"]


def _submit(tx: Transaction, drafted: BranchProposed, args: ProposeBranchArguments) -> BranchProposed:
    """One that is under review already stays as it is, even if it conflicts, unless its footing has moved."""
    draft = tx.draft(drafted.draft.draft_id)
    footing = _footing(tx, draft)
    target, steps = draft.authority, _steps_to_submit(draft, footing)
    if footing and footing.has_moved:
        drafting.restack(tx, draft, footing)
    if footing and not footing.has_landed:
        drafted = drafted.replacing(stacked_on=footing.lower.branch)
    candidate = candidates.make(draft) if draft.is_behind and not footing else None
    if candidate and (paths := [each.path for each in candidate.comparison.conflicts]):
        rebase = rebase_command(target, str(draft.first.branch))
        if steps:
            error = candidate.required()
            error.causes.append("rebase the branch, resolve its conflicts, and propose it again")
            error.suggest = rebase
            raise error
        said = f"It cannot land: it conflicts with {target.name} in {paths[0]}. `{rebase}`, "
        said += "with `git agentscm resolve` at its stop, and propose again."
        tx.ctx.notice("base_moved", said, paths=paths[:100])
        return drafted.replacing(conflicts=paths)
    if draft.status != "submitted":
        key = candidate.id if candidate else None
        wanted = SubmittedDraft(draft_id=draft.id, expected_draft_version=draft.version, candidate_id=key)
        given = args.model_dump(include={"title", "description"})
        asked = ReviewCreateArguments(**given, drafts=[wanted], expected_commit=target.head or NONE)
        _reviews.submit(
            tx, asked, draft.review if "review.resubmit" in steps else None, stacked=bool(footing)
        )
    return drafted.replacing(steps=[*drafted.steps, *steps])


def _mention_uncommitted(ctx: Context) -> None:
    changes = worktree.changes(ctx.repo, untracked=True)
    if paths := [*changes.tracked, *changes.untracked]:
        message = (
            f"Only commits are proposed, and not the changes in {count(len(paths), 'file')}, such as "
            f"{paths[0]}."
        )
        ctx.notice("uncommitted_work", message, paths=paths[:100])


def _take_in(ctx: Context, remote: str) -> Remote | None:
    """A rejection or a handover may have come from another clone."""
    try:
        there = Remote(ctx.repo, remote)
        for ref in (unions.REVIEWS, unions.WORK):
            outbox.take_in(there, ref)
    except Error as error:
        _mention_unshared(ctx, remote, error)
        return None
    return there


def _share(ctx: Context, there: Remote, key: str) -> SyncResult | None:
    """None if it was not sent, or refused. Only drafts below it go there for the first time too."""
    repo, remote, log = ctx.repo, there.name, review_log.read(ctx, Home())
    target, base = log.drafts[key].authority, log.drafts[key].latest.base
    if unpushed_below(target, base, refs.get(repo, last_seen(target, remote))):
        message = f"It was not sent, since it builds on commits of {target.name} that {remote} lacks."
        ctx.notice("base_unpublished", f"{message} Push {target.name}, and propose again.", commit=base)
        return None
    below = set(history.walk(repo, filter(None, [base]), [str(target.head)]))
    going = [key, *(each.id for each in log.current_drafts() if each.latest.head in below)]
    asked = SyncArguments.model_validate({"remote": remote, "records_only": True})
    try:
        done = sync.run(dataclasses.replace(ctx, new_drafts=going), asked, there).apply()
    except Error as error:
        _mention_unshared(ctx, remote, error)
        return None
    return None if any(each.unsent for each in done.records if each.kind == "reviews") else done


def _mention_unshared(ctx: Context, remote: str, error: Error) -> None:
    ctx.notice(
        "records_not_sent",
        f"It did not reach {remote}: {error.message}. `{command_line('sync')}` tries again.",
    )


_VERBS = {
    "review.create": "Proposed",
    "review.resubmit": "Proposed again",
    "draft.update": "Updated",
    "draft.rebase": "Restacked",
}


def show(out: Terminal, result: BranchProposed) -> Hints:
    review, branch = result.review, str(result.draft.branch)
    if not review or not result.verdict:
        steps = ", ".join(step.replace(".", " ") for step in result.steps)
        out.line("For ", ("bold", branch), f", it would run {steps or 'nothing'}.")
        return []
    verb = next((said for step, said in _VERBS.items() if step in result.steps), "Nothing is new in")
    out.line(f"{verb} ", ("bold", branch), f" for {title(review.authority)}: {review.title}")
    out.text("review", f"{review.review_id}, by {review.author}")
    out.text("stacked on", result.stacked_on)
    onto = result.stacked_on or title(review.authority)
    out.text("rebased", f"onto {onto}" if "draft.rebase" in result.steps else "")
    out.text("shared", f"with {result.shared_with}" if result.shared_with else "not yet")
    if (talks := result.conversations) and talks.sent:
        out.text("also sent", f"{count(len(talks.sent), 'conversation')}, to {talks.remote}")
    if result.verdict.state != "in_review":
        verdict.describe(out, result.verdict)
        return verdict.hints(result.verdict)
    return [
        (command_line("review", "diff", branch), "for a reviewer to read it"),
        (command_line("accept", branch), "and then to approve and land it"),
    ]


TOOL = Tool(
    "branch into title description identity",
    "Put your branch's commits up for review, and share them with the remote. Commit first, and call it "
    "again after each change or rejection. A branch that is behind is rebased, or restacked.",
    lambda d: (
        f"The review {narration.record_id(d['review']['review_id'])} is {d['review']['status']}."
        + ("" if d["shared_with"] else " It is only in this clone.")
    ),
)
