"""The commands that write one draft."""

import os
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Acting, Cli, Committing, Context, Write
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import one_line
from git_agentscm.review import authority as authorities
from git_agentscm.review import draft_revisions, remote, review_log, transaction, views
from git_agentscm.review.authority import MEMORY, Authority, Home
from git_agentscm.review.operations import DraftOperation, Operations
from git_agentscm.review.preconditions import Expectations, Version
from git_agentscm.review.records import Body
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.review.state import Draft
from git_agentscm.review.transaction import Decided
from git_agentscm.review.views import DraftView, OperationView
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Model, Word

DraftId = Annotated[
    Word | None,
    Cli(positional=True, metavar="DRAFT"),
    Field(description="Its id, the start of that, or its branch. Default: this branch's, or your only one."),
]
Title = Annotated[Line | None, Cli(("-t", "--title"), "TEXT")]
Description = Annotated[Body | None, Cli(("-m", "--description"), "TEXT"), Field(description="Why.")]
RequestId = Annotated[
    Line | None,
    Cli(metavar="ID"),
    Field(description="Makes the command safe to repeat: a repeat writes nothing."),
]


class DraftCreateArguments(Committing, Acting):
    branch: Annotated[Word | None, Cli(positional=True, metavar="BRANCH")] = Field(
        None, description="Propose this branch's commits. Default, without operations: the one checked out."
    )
    into: Annotated[Word | None, Cli(metavar="BRANCH")] = Field(
        None, description="The branch that it is meant for. Default: as for the base of collisions."
    )
    memory: bool = Field(False, description="It is meant for the memory instead.")
    title: Title = Field(None, description="Default: the subject of the first commit.")
    description: Description = None
    operations: Operations = []
    request_id: RequestId = None


class Editing(Acting):
    draft_id: DraftId = None
    expected_draft_version: Version = None


class UpdateArguments(Committing, Editing):
    title: Title = Field(None, description="A new title.")
    description: Description = None
    operations: Operations = []
    prefer: Annotated[Word | None, Cli(metavar="REVISION")] = Field(
        None, description="Go on from this revision: one of two rivals, or an earlier one."
    )
    request_id: RequestId = None


class DraftChanged(Model):
    """`event` is null if there was nothing to write, as when the request had been carried out before."""

    type: Literal["draft_change"] = "draft_change"
    draft: DraftView
    operations: list[OperationView]
    event: Literal["created", "updated", "rebased", "discarded"] | None


def create(ctx: Context, args: DraftCreateArguments) -> Write[DraftChanged]:
    """A draft proposes a branch's commits, or some operations on files or documents. It changes nothing
    else. The next `sync` shares it, with its commits.
    """
    repo, expect = ctx.repo, Expectations(ctx, args.identity)
    if args.memory and (args.into or args.branch):
        raise invalid("memory", "a draft of the memory comes from operations, and involves no branch")
    if args.branch and args.operations:
        raise invalid("operations", "a draft comes from a branch or from operations, and not from both")
    ref = MEMORY if args.memory else authorities.of_branch(repo, args.into)
    branch = None if args.memory or args.operations else args.branch or refs.current_branch(repo)
    request = _request(args)

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        if earlier := replay(log, expect.me, request):
            return Decided(outcome(log, earlier, expect, None))
        authority = log.authority(ref)
        if not authority.head and not args.memory:
            raise Error("not_found", f"there is no branch {authority.name}", suggest="git branch --all")
        if args.memory or args.operations:
            draft = begin(ctx, log, ref, expect.me, args.operations, request, args.title, args.description)
        else:
            draft = _of_branch(log, authority, branch, expect.me, request, args)
        _mention_unpublished(ctx, authority, draft)
        return Decided(outcome(log, draft, expect, "created"))

    home = authorities.memory_home(repo) if args.memory else Home()
    return transaction.change(ctx, review_log.read(ctx, home), expect, "draft create", decide)


def _mention_unpublished(ctx: Context, authority: Authority, draft: Draft) -> None:
    theirs, base = f"{authority.remote}/{authority.name}", draft.latest.base
    seen = None if authority.is_memory else refs.get(ctx.repo, f"refs/remotes/{theirs}")
    if remote.unpushed_below(authority, base, seen):
        message = (
            f"The draft builds on {str(base)[:10]}, which {theirs} lacks. It can land there only after that."
        )
        ctx.notice("base_unpublished", message, commit=base)


def begin(
    ctx: Context,
    log: ReviewLog,
    ref: str,
    me: str,
    todo: list[DraftOperation],
    request: dict[str, str],
    title: str | None,
    description: str | None,
) -> Draft:
    authority, seed = log.authority(ref), seed_of(me, request)
    tree = draft_revisions.operated(
        ctx, authority, authority.head, authority.tree(authority.head), todo, seed
    )
    if not title and not todo:
        raise invalid("title", "a draft without operations needs a title")
    title = title or line(f"{todo[0].action.capitalize()} {todo[0].resource.path or todo[0].resource.id}")
    return log.note_draft(
        _new_id(seed),
        me,
        kind="created",
        email=draft_revisions.email(ctx.repo),
        authority=ref,
        project=authorities.project(ctx.repo) if authority.home.repository else None,
        title=title,
        description=description,
        base=authority.head,
        head=draft_revisions.single_commit(
            ctx, authority, authority.head, tree, draft_revisions.message(title, description)
        ),
        requests=request,
    )


def _of_branch(
    log: ReviewLog,
    authority: Authority,
    branch: str | None,
    me: str,
    request: dict[str, str],
    args: DraftCreateArguments,
) -> Draft:
    repo, branch = log.repo, (branch or "").removeprefix(refs.HEADS)
    if not branch or branch == authority.name:
        raise invalid("branch", f"name a branch other than {authority.name} to propose, or give operations")
    for other in log.drafts.values():
        if other.live and (other.first.branch, other.first.authority, other.author) == (
            branch,
            authority.ref,
            me,
        ):
            message = f"{branch} already has your draft {other.id}"
            raise Error("precondition_failed", message, suggest=command_line("draft", "update", other.id))
    base, tip = draft_revisions.of_branch(log, authority, branch)
    if base == tip:
        raise invalid("branch", f"{branch} has no commit that {authority.name} lacks")
    return log.note_draft(
        _new_id(seed_of(me, request)),
        me,
        kind="created",
        email=draft_revisions.email(repo),
        authority=authority.ref,
        branch=branch,
        title=args.title or _first_subject(repo, base, tip) or line(branch),
        description=args.description,
        base=base,
        head=tip,
        requests=request,
    )


def _first_subject(repo: Repository, base: str | None, head: str) -> str:
    own = history.walk(repo, [head], filter(None, [base]))
    return line(commits.read(repo, own[-1]).subject) if own else ""


def update(ctx: Context, args: UpdateArguments) -> Write[DraftChanged]:
    """A draft of a branch takes the branch as it is now, and any other applies the operations. Only its
    author can. If it is under review, a change of its content voids the approvals.
    """
    expect = Expectations(ctx, args.identity)
    found, chosen = review_log.find_draft(review_log.read_all(ctx), args.draft_id, expect.me)
    request, words = (
        _request(args, chosen.id),
        args.model_dump(include={"title", "description"}, exclude_none=True),
    )

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        draft = log.drafts[chosen.id]
        if replay(log, expect.me, request):
            return Decided(outcome(log, draft, expect, None))
        require_editable(draft, expect, args.expected_draft_version)
        authority, latest = log.authority_of(draft), draft.latest
        if args.prefer:
            if args.operations:
                raise invalid("prefer", "choose the revision first, and give operations afterwards")
            base, head = _revision(draft, args.prefer)
        elif args.operations or (words and not latest.branch):
            seed = seed_of(expect.me, request)
            draft_revisions.operate(ctx, log, draft, expect.me, args.operations, seed, request, **words)
            return Decided(outcome(log, draft, expect, "updated"))
        elif latest.branch:
            base, head = draft_revisions.of_branch(log, authority, latest.branch)
            if base == head:
                raise invalid("draft_id", f"{latest.branch} has no commit that {authority.name} lacks")
        else:
            raise invalid(
                "operations", "there is nothing to update: give operations, a title or a description"
            )
        if (base, head) == (latest.base, latest.head) and len(draft.heads) == 1 and not words and not request:
            return Decided(outcome(log, draft, expect, None))
        said = dict(words)
        if latest.branch and latest.title == _first_subject(ctx.repo, latest.base, latest.head):
            said.setdefault("title", _first_subject(ctx.repo, base, head) or latest.title)
        review = draft.review
        was_current = review and expect.seen(review.id, "version") == review.version
        draft_revisions.note(log, draft, expect.me, "updated", base=base, head=head, requests=request, **said)
        if review and was_current:  # An author has seen their own edit.
            expect.show(review.id, {"version": review.version})
        return Decided(outcome(log, draft, expect, "updated"))

    return transaction.change(ctx, found, expect, "draft update", decide)


def discard(ctx: Context, args: Editing) -> Write[DraftChanged]:
    """Its revisions can still be shown. A review of it is withdrawn, and the other drafts of that reopen."""
    expect = Expectations(ctx, args.identity)
    found, chosen = review_log.find_draft(review_log.read_all(ctx), args.draft_id, expect.me)

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        draft = log.drafts[chosen.id]
        require_editable(draft, expect, args.expected_draft_version)
        draft_revisions.note(log, draft, expect.me, "discarded", after=[])
        shown = views.shown_draft(log, draft, expect)
        return Decided(DraftChanged(draft=shown, operations=[], event="discarded"))

    return transaction.change(ctx, found, expect, "draft discard", decide)


def require_editable(draft: Draft, expect: Expectations, version: int | None) -> None:
    draft_revisions.require_own(draft, expect.me)
    expect.version(draft, version)
    draft_revisions.require_live(draft)


def outcome(
    log: ReviewLog,
    draft: Draft,
    expect: Expectations,
    event: Literal["created", "updated", "rebased"] | None,
) -> DraftChanged:
    changes = views.operations(log.authority_of(draft), draft.revision)
    return DraftChanged(draft=views.shown_draft(log, draft, expect), operations=changes, event=event)


def replay(log: ReviewLog, me: str, request: dict[str, str]) -> Draft | None:
    """The draft on which this request has been carried out."""
    for key, asked in request.items():
        for draft in log.drafts.values():
            for event in draft.events.values():
                if event.by == me and key in event.requests:
                    if event.requests[key] != asked:
                        raise Error(
                            "request_id_reused", f"{key} was the id of another request, on {draft.id}"
                        )
                    return draft
    return None


def seed_of(me: str, request: dict[str, str]) -> str:
    """The same request makes the same ids in any clone."""
    return unions.encode({me: request}).decode() if request else os.urandom(16).hex()


def _request(args: DraftCreateArguments | UpdateArguments, draft_id: str = "") -> dict[str, str]:
    asked = args.model_dump(
        exclude={"identity", "no_verify", "draft_id", "expected_draft_version"}, exclude_defaults=True
    )
    return {args.request_id: events.digest(unions.encode({draft_id: asked}))} if args.request_id else {}


def _new_id(seed: str) -> str:
    return f"drf_{events.digest(f'draft {seed}'.encode())[:12]}"


def line(text: str) -> str:
    return one_line(text, 200)


def _revision(draft: Draft, given: str) -> tuple[str | None, str]:
    found = {
        (e.base, e.head)
        for key, e in draft.at_hand.items()
        if key.startswith(given) or e.head.startswith(given)
    }
    if len(found) != 1:
        look = command_line("draft", "show", draft.id)
        raise invalid("prefer", f"{given} is not one revision of {draft.id}", look)
    return found.pop()
