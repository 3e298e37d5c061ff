"""Propose a branch, or operations on files or documents."""

from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review import draft_revisions, remote, review_log, transaction
from git_agentscm.changes.review.authority import MEMORY, Authority, Home
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.review.transaction import Decided
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import DraftChanged, DraftCreateArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import Tool
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line, invalid


def run(ctx: Context, args: DraftCreateArguments) -> Write[DraftChanged]:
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
    request = _drafts.request(args)

    def decide(log: ReviewLog) -> Decided[DraftChanged]:
        if earlier := _drafts.replay(log, expect.me, request):
            return Decided(_drafts.outcome(log, earlier, expect, None))
        authority = log.authority(ref)
        if not authority.head and not args.memory:
            raise Error("not_found", f"there is no branch {authority.name}", suggest="git branch --all")
        if args.memory or args.operations:
            draft = _drafts.begin(
                ctx, log, ref, expect.me, args.operations, request, args.title, args.description
            )
        else:
            draft = _of_branch(log, authority, branch, expect.me, request, args)
        _mention_unpublished(ctx, authority, draft)
        return Decided(_drafts.outcome(log, draft, expect, "created"))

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
    changes = Changes([log])
    present = changes.on_branch(branch, me)
    for other in present:
        draft = other.draft
        is_rival = (
            draft and draft.live and (draft.first.authority, draft.first.branch) == (authority.ref, branch)
        )
        if draft and is_rival and other.open and (other.work or draft.author == me):
            message = f"{branch} already has the draft {draft.id}"
            raise Error("precondition_failed", message, suggest=command_line("draft", "update", draft.id))
    work = changes.work_for(branch, me)
    Change(log, branch, work).require_reviser(me)
    base, tip = draft_revisions.of_branch(log, authority, branch)
    if base == tip:
        raise invalid("branch", f"{branch} has no commit that {authority.name} lacks")
    unlanded = [each for each in (*changes.history_of(branch), *present) if each.open or each.abandoned]
    authors = {name for each in unlanded for name in each.authors}.union(
        changes.authors_of(work) if work else ()
    )
    return log.note_draft(
        _drafts.new_id(_drafts.seed_of(me, request)),
        me,
        kind="created",
        email=draft_revisions.email(repo),
        authority=authority.ref,
        branch=branch,
        work=work.id if work else "",
        authors=sorted(authors) or None,
        title=args.title or _drafts.first_subject(repo, base, tip) or _drafts.line(branch),
        description=args.description,
        base=base,
        head=tip,
        requests=request,
    )


show = _drafts.draft_change


TOOL = Tool(
    "draft_create",
    "branch into memory title description operations request_id identity",
    "Propose a branch's commits, or operations on files or guidance. It changes no branch and no file.",
    lambda d: narration.of_draft(d["draft"]),
)
