"""Put a branch up for review, or update it there."""

import dataclasses
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.changes import lookups, verdict
from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.conversations.views import SharedConversations
from git_agentscm.changes.review import authority, candidates, review_log, sharing, views
from git_agentscm.changes.review.authority import NONE, Home, title
from git_agentscm.changes.review.remote import last_seen, rebase_command, unpushed_below
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.review.views import DraftView, ReviewView
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands import sync
from git_agentscm.commands.draft import create as draft_create
from git_agentscm.commands.draft import discard as draft_discard
from git_agentscm.commands.draft import update as draft_update
from git_agentscm.commands.draft._drafts import (
    Description,
    DraftCreateArguments,
    Editing,
    Title,
    UpdateArguments,
)
from git_agentscm.commands.review import create as review_create
from git_agentscm.commands.review import resubmit as review_resubmit
from git_agentscm.commands.review._reviews import ResubmitArguments, ReviewCreateArguments
from git_agentscm.commands.sync import SyncArguments, SyncResult
from git_agentscm.core import actor, lists, narration
from git_agentscm.core.command import (
    Absent,
    Acting,
    Cli,
    Committing,
    Context,
    Effects,
    Planned,
    ResultOnly,
    Write,
)
from git_agentscm.core.declarations import Tool
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal, outbox, recovery, unions
from git_agentscm.store.model import Model, Word
from git_agentscm.store.remote import Remote

Step = Literal["draft.create", "draft.update", "draft.rebase", "review.create", "review.resubmit", "sync"]


class ProposeBranchArguments(Committing, Acting):
    branch: Annotated[Word | None, Cli(positional=True, metavar="BRANCH")] = Field(
        None, description="Or any id of its change. Default: the one checked out."
    )
    into: Annotated[Word | None, Cli(metavar="BRANCH")] = Field(
        None,
        description="The branch that it is meant for. Default: that of its draft, or the base of collisions.",
    )
    title: Title = Field(None, description="Default: the subject of the first commit.")
    description: Description = None
    local: bool = Field(False, description="Contact no remote.")


class BranchProposed(Model):
    """`steps` are the commands that had something to do. `shared_with` is the remote that has it now."""

    type: Literal["propose"] = "propose"
    draft: DraftView
    steps: list[Step]
    shared_with: str | None
    review: ResultOnly[ReviewView | Absent] = None
    verdict: ResultOnly[Verdict | Absent] = None
    # The paths in which it conflicts with the target, if it was under review already.
    conflicts: ResultOnly[list[str]] = []
    conversations: ResultOnly[SharedConversations | None] = None


def run(ctx: Context, args: ProposeBranchArguments) -> Write[BranchProposed]:
    """Makes or updates the branch's draft, submits it for review unless it is under review, and runs `sync
    --records-only`. Run it again after each change, and after a rejection. Its lead can, and so can whoever
    works in its worktree, who thereby becomes one of its authors.

    A branch that is behind its target is rebased before it is submitted. If that conflicts, it stops.
    """
    ctx.proposing = True
    repo, me = ctx.repo, actor.identify(ctx.repo, args.identity).name
    if not (branch := lookups.branch_of(ctx, args.branch)):
        raise invalid("branch", "HEAD is detached: name a branch to propose", "git branch")
    remote = None if args.local else binding.likely_downstream(repo, branch, None)
    if remote and not ctx.planning and not _take_in(ctx, remote):
        remote = None
    if branch == refs.current_branch(repo):
        _mention_uncommitted(ctx)
    waiting = [each for each in Changes([review_log.read(ctx, Home())]).on_branch(branch, me) if each.open]
    drafts = [each.draft for each in waiting if each.draft and each.draft.live and _is_meant(each, me)]
    found = _draft_of(repo, [draft for draft in drafts if draft.first.branch == branch], args.into, me)
    # Their reviews could still land what the branch had under its earlier name.
    renamed = [draft for draft in drafts if draft.first.branch != branch]
    words = args.model_dump(include={"identity", "no_verify", "title", "description"}, exclude_none=True)
    if found:
        given = words | {"draft_id": found.id, "expected_draft_version": found.version}
        drafting = draft_update.run(ctx, UpdateArguments.model_validate(given))
    else:
        drafting = draft_create.run(
            ctx, DraftCreateArguments.model_validate(words | {"branch": branch, "into": args.into})
        )
    first: Step = "draft.update" if found else "draft.create"

    def plan() -> Planned[BranchProposed]:
        drafted, _ = drafting.plan()
        steps: list[Step] = [first] if drafted.event else []
        if drafted.draft.status != "submitted":
            steps += ["draft.rebase"] if drafted.draft.coordination.freshness == "behind" else []
            steps.append("review.resubmit" if found and _was_rejected(found) else "review.create")
        writes = [unions.REVIEWS] if steps else []
        if "draft.rebase" in steps:
            writes += [f"{recovery.TAGS}{journal.new_id()}", refs.HEADS + branch]
        if remote:
            steps.append("sync")
            writes.append(f"records on {remote}")
            if talks := repo.settings.get("agentscm.conversationremote"):
                writes.append(f"any shared conversation on {talks}")
        return BranchProposed(draft=drafted.draft, steps=steps, shared_with=remote), Effects(writes=writes)

    def apply() -> BranchProposed:
        drafted = drafting.apply()
        for old in renamed:
            given = {"draft_id": old.id, "expected_draft_version": old.version, "identity": args.identity}
            draft_discard.run(ctx, Editing.model_validate(given)).apply()
            ctx.notice(
                "draft_outdated", f"Withdrew {old.id}, from when the branch was called {old.first.branch}."
            )
        steps: list[Step] = [first] if drafted.event else []
        conflicts = []
        if drafted.draft.status != "submitted":
            steps += _submit(ctx, drafted.draft.draft_id, words)
        elif drafted.draft.coordination.freshness == "behind":
            conflicts = _mention_conflicts(ctx, drafted.draft.draft_id)
        synced = _share(ctx, remote, drafted.draft.draft_id) if remote else None
        after = review_log.read(ctx, Home())
        draft = after.drafts[drafted.draft.draft_id]
        assert draft.review
        return BranchProposed(
            draft=views.draft(after, draft),
            review=views.review(after, draft.review),
            verdict=Verdicts(ctx, Changes([after]), args.identity).of_review(draft.review),
            steps=[*steps, "sync"] if synced else steps,
            shared_with=remote if synced else None,
            conflicts=conflicts,
            conversations=synced.conversations if synced else None,
        )

    return Write(plan, apply)


def _is_meant(found: Change, me: str) -> bool:
    """Beside someone else's draft that has no work and is not under review, one can make one's own."""
    is_submitted = found.draft and found.draft.status == "submitted"
    return bool(found.work or is_submitted or me == found.lead or found.is_checked_out)


def _draft_of(repo: Repository, live: list[Draft], into: str | None, me: str) -> Draft | None:
    if into:
        live = [draft for draft in live if draft.first.authority == authority.of_branch(repo, into)]
    if len(own := [draft for draft in live if me in draft.authors] or live) > 1:
        raise invalid("into", f"{own[0].first.branch} is proposed to several branches: name one with --into")
    return next(iter(own), None)


def _was_rejected(draft: Draft) -> bool:
    return bool(draft.review and draft.review.phase == "rejected" and draft.review.drafts == [draft])


def _submit(ctx: Context, key: str, words: dict[str, object]) -> list[Step]:
    log = review_log.read(ctx, Home())
    draft = log.drafts[key]
    target, wanted = log.authority_of(draft), {"draft_id": key, "expected_draft_version": draft.version}
    steps: list[Step] = []
    if target.has_passed(draft.latest.base):
        if (candidate := candidates.make(target, draft)).comparison.conflicts:
            error = candidate.required()
            error.causes.append("rebase the branch, resolve its conflicts, and propose it again")
            error.suggest = rebase_command(target, str(draft.first.branch))
            raise error
        wanted["candidate_id"] = candidate.id
        steps.append("draft.rebase")
    given = words | {"drafts": [wanted], "expected_commit": target.head or NONE}
    if draft.review and _was_rejected(draft):
        given |= {"review_id": draft.review.id, "expected_review_version": draft.review.version}
        review_resubmit.run(ctx, ResubmitArguments.model_validate(given)).apply()
        return [*steps, "review.resubmit"]
    review_create.run(ctx, ReviewCreateArguments.model_validate(given)).apply()
    return [*steps, "review.create"]


def _mention_conflicts(ctx: Context, key: str) -> list[str]:
    log = review_log.read(ctx, Home())
    target = log.authority_of(draft := log.drafts[key])
    if paths := [each.path for each in candidates.make(target, draft).comparison.conflicts]:
        rebase = rebase_command(target, str(draft.first.branch))
        message = (
            f"It cannot land: it conflicts with {target.name} in {paths[0]}. `{rebase}`, and propose again."
        )
        ctx.notice("base_moved", message, paths=paths[:100])
    return paths


def _mention_uncommitted(ctx: Context) -> None:
    changes = worktree.changes(ctx.repo, untracked=True)
    if paths := [*changes.tracked, *changes.untracked]:
        message = (
            f"Only commits are proposed, and not the changes in {count(len(paths), 'file')}, such as "
            f"{paths[0]}."
        )
        ctx.notice("uncommitted_work", message, paths=paths[:100])


def _take_in(ctx: Context, remote: str) -> bool:
    """A rejection or a handover may have come from another clone."""
    try:
        there = Remote(ctx.repo, remote)
        for ref in (unions.REVIEWS, unions.WORK):
            outbox.take_in(there, ref)
    except Error as error:
        _mention_unshared(ctx, remote, error)
        return False
    return True


def _share(ctx: Context, remote: str, key: str) -> SyncResult | None:
    """None unless the draft has reached the remote. Only those below it go there for the first time too."""
    repo, log = ctx.repo, review_log.read(ctx, Home())
    target, base = log.authority_of(log.drafts[key]), log.drafts[key].latest.base
    if unpushed_below(target, base, refs.get(repo, last_seen(target, remote))):
        message = f"It was not sent, since it builds on commits of {target.name} that {remote} lacks."
        ctx.notice("base_unpublished", f"{message} Push {target.name}, and propose again.", commit=base)
        return None
    below = set(history.walk(repo, filter(None, [base]), [str(target.head)]))
    going = [key, *(each.id for each in log.current_drafts() if each.latest.head in below)]
    asked = SyncArguments.model_validate({"remote": remote, "records_only": True})
    try:
        done = sync.run(dataclasses.replace(ctx, new_drafts=going), asked).apply()
    except Error as error:
        _mention_unshared(ctx, remote, error)
        return None
    log = review_log.read(ctx, Home())
    refused = any(each.unsent for each in done.records if each.kind == "reviews")
    return None if refused or sharing.state_of(log, log.drafts[key]) in ("local", "ahead") else done


def _mention_unshared(ctx: Context, remote: str, error: Error) -> None:
    ctx.notice(
        "records_not_sent",
        f"It did not reach {remote}: {error.message}. `{command_line('sync')}` tries again.",
    )


_VERBS = {"review.create": "Proposed", "review.resubmit": "Proposed again", "draft.update": "Updated"}


def show(out: Terminal, result: BranchProposed) -> lists.Hints:
    review, branch = result.review, str(result.draft.branch)
    if not review or not result.verdict:
        steps = ", ".join(step.replace(".", " ") for step in result.steps)
        out.line("For ", ("bold", branch), f", it would run {steps or 'nothing'}.")
        return []
    verb = next((said for step, said in _VERBS.items() if step in result.steps), "Nothing is new in")
    out.line(f"{verb} ", ("bold", branch), f" for {title(review.authority)}: {review.title}")
    lists.text(out, "review", f"{review.review_id}, by {review.author}")
    lists.text(out, "rebased", f"onto {title(review.authority)}" if "draft.rebase" in result.steps else "")
    lists.text(out, "shared", f"with {result.shared_with}" if result.shared_with else "not yet")
    if (talks := result.conversations) and talks.sent:
        lists.text(out, "also sent", f"{count(len(talks.sent), 'conversation')}, to {talks.remote}")
    if result.verdict.state != "in_review":
        verdict.describe(out, result.verdict)
        return verdict.hints(result.verdict)
    return [
        (command_line("review", "diff", branch), "for a reviewer to read it"),
        (command_line("accept", branch), "and then to approve and land it"),
    ]


TOOL = Tool(
    "propose",
    "branch into title description identity",
    "Put your branch's commits up for review, and share them with the remote. Commit first, and call it "
    "again after each change or rejection. A branch that is behind is rebased.",
    lambda d: (
        f"The review {narration.record_id(d['review']['review_id'])} is {d['review']['status']}."
        + ("" if d["shared_with"] else " It is only in this clone.")
    ),
)
