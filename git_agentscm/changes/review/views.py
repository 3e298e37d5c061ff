"""Drafts and reviews as they are shown. Every text in them was written by someone else, and is data."""

from typing import Literal

from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.authority import Authority, Scope
from git_agentscm.changes.review.documents import INDEX, MAX_BYTES
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Draft, DraftStatus, Review
from git_agentscm.git import diffs
from git_agentscm.git.errors import Error
from git_agentscm.store.model import Model, Oid

ReviewStatus = Literal["open", "approved", "rejected", "merged", "withdrawn"]


class Coordination(Model):
    """`current_commit_id` is the authority's head as this clone knows it; null if it has none."""

    freshness: Literal["current", "behind"]
    current_commit_id: Oid | None


class Scoped(Model):
    scope: Scope


class DraftView(Model):
    """`authority` is a ref, in `repository` if the memory is another's. `commit` has what is proposed.

    `project_id` is `project`, or else this repository's name. `rivals` are revisions that clones wrote
    without knowing of each other.
    """

    draft_id: str
    title: str
    description: str | None
    author: str
    authority: str
    repository: str | None
    project: str | None
    project_id: str
    resource: Scoped
    branch: str | None
    base_commit_id: Oid | None
    commit: Oid
    version: int
    status: DraftStatus
    coordination: Coordination
    review_id: str | None
    rivals: list[str]
    created_at: str
    updated_at: str


class ResourceView(Scoped):
    id: str | None
    path: str


class NewText(Model):
    content: str


class OperationView(Model):
    """The net effect on one resource. A rename that is `edited` changes the content too.

    `content` is the new text of a document, up to the first MiB of a draft. For a branch, ask for the patch.
    """

    action: Literal["create", "update", "rename", "delete"]
    resource: ResourceView
    new_path: str | None
    edited: bool
    content: NewText | None


class ApprovalView(Model):
    """`current` and `rebased` count. Without a `signer`, `by` is self-declared."""

    by: str
    time: str
    state: approvals.State
    signer: str | None
    body: str | None


class Rejection(Model):
    by: str
    time: str
    body: str | None


class ReviewView(Model):
    """`rivals` are submissions that clones made without knowing of each other.

    With a `policy_problem`, the target's policy cannot be used, and no approval is counted.
    """

    review_id: str
    title: str
    description: str | None
    author: str
    authority: str
    repository: str | None
    draft_ids: list[str]
    version: int
    status: ReviewStatus
    content_hash: str
    coordination: Coordination
    approvals: list[ApprovalView]
    approvals_counted: int
    approvals_required: int
    signatures_required: bool
    policy_problem: str | None
    rejections: list[Rejection]
    rivals: list[str]
    commit_id: Oid | None
    created_at: str
    updated_at: str


class ReviewedDraft(Model):
    """One draft of a review, at the revision that the review is about."""

    draft: DraftView
    base_commit_id: Oid | None
    commit: Oid
    operations: list[OperationView]
    patch: str | None


class Comment(Model):
    """`kind` tells a comment from the words of a decision. An `outdated` one was about other content."""

    comment_id: str
    kind: str
    by: str
    time: str
    body: str
    path: str | None
    line: int | None
    outdated: bool


class ReviewContent(Model):
    """`draft` and `operations` are those of the first of `drafts`."""

    review: ReviewView
    draft: DraftView
    operations: list[OperationView]
    drafts: list[ReviewedDraft]


def _coordination(authority: Authority, revisions: list[Revision]) -> Coordination:
    behind = any(map(authority.has_passed, {each.base for each in revisions}))
    return Coordination(freshness="behind" if behind else "current", current_commit_id=authority.head)


def draft(subject: Draft) -> DraftView:
    authority, latest, review = subject.authority, subject.latest, subject.review
    return DraftView(
        draft_id=subject.id,
        **latest.model_dump(include={"title", "description", "authority", "project", "branch"}),
        project_id=latest.project or authority.repository_name,
        resource=Scoped(scope=authority.scope),
        author=subject.author,
        repository=authority.home.shown,
        base_commit_id=latest.base,
        commit=latest.head,
        version=subject.version,
        status=subject.status,
        coordination=_coordination(authority, [subject.revision]),
        review_id=review.id if review else None,
        rivals=subject.rivals,
        created_at=subject.first.time,
        updated_at=list(subject.history.values())[-1].time,
    )


def operations(authority: Authority, revision: Revision) -> list[OperationView]:
    found, room = [], MAX_BYTES if authority.is_memory else 0
    for key, before, after in authority.content.changes(
        authority.tree(revision.base), authority.tree(revision.head)
    ):
        moved = after.path if before and after and before.path != after.path else None
        text = None
        if room > 0 and after and (not before or before.entry != after.entry):
            raw = authority.repo.objects.read(after.entry.oid)
            text, room = NewText(content=raw.decode(errors="replace")), room - len(raw)
        found.append(
            OperationView(
                action="create" if not before else "delete" if not after else "rename" if moved else "update",
                resource=ResourceView(
                    scope=authority.scope, id=key, path=next(e.path for e in (before, after) if e)
                ),
                new_path=moved,
                edited=bool(before and after and before.entry != after.entry),
                content=text,
            )
        )
    return found


def patch(authority: Authority, old: str, new: str) -> str:
    """Between two trees."""
    return diffs.text_between(
        authority.repo, old, new, *([f":(exclude,top){INDEX}"] if authority.is_memory else [])
    )


def approval(each: approvals.Approval) -> ApprovalView:
    event = each.event
    return ApprovalView(by=event.by, time=event.time, state=each.state, signer=each.signer, body=event.body)


def review(subject: Review) -> ReviewView:
    authority, submitted = subject.authority, subject.submission[1]
    try:
        rules, problem = authority.rules, None
    except Error as error:
        error.raise_unless("policy_invalid")
        rules, problem = ReviewRules(), f"on {authority.name}, {error.message}"
    given = approvals.judge(subject, rules)
    counted = 0 if problem else len(approvals.counted(given))
    return ReviewView(
        review_id=subject.id,
        title=submitted.title or "",
        description=submitted.body,
        author=subject.author,
        authority=authority.ref,
        repository=authority.home.shown,
        draft_ids=[each.id for each in subject.drafts],
        version=subject.version,
        status="approved" if subject.phase == "open" and counted >= max(rules.to_merge, 1) else subject.phase,
        content_hash=subject.content_hash,
        coordination=_coordination(authority, subject.revisions),
        approvals=list(map(approval, given)),
        approvals_counted=counted,
        approvals_required=rules.to_merge,
        signatures_required=bool(rules.maintainers),
        policy_problem=problem,
        rejections=[Rejection(by=e.by, time=e.time, body=e.body) for e in subject.rejections.values()],
        rivals=list(subject.submissions) if len(subject.submissions) > 1 else [],
        commit_id=next((event.commit for event in reversed(subject.merges.values())), None),
        created_at=subject.first.time,
        updated_at=list(subject.events.values())[-1].time,
    )


def content(subject: Review, *, patches: bool) -> ReviewContent:
    authority = subject.authority
    drafts = [
        ReviewedDraft(
            draft=draft(subject.known[each.draft]),
            base_commit_id=each.base,
            commit=each.head,
            operations=operations(authority, each),
            patch=patch(authority, authority.tree(each.base), each.head) if patches else None,
        )
        for each in subject.revisions
    ]
    first = drafts[0]
    return ReviewContent(
        review=review(subject), draft=first.draft, operations=first.operations, drafts=drafts
    )


def comments(subject: Review) -> dict[str, Comment]:
    now = subject.content_hash
    return {
        key: Comment(
            comment_id=key,
            **event.model_dump(include={"kind", "by", "time", "body", "path", "line"}),
            outdated=event.content_hash != now,
        )
        for key, event in subject.events.items()
        if event.body and event.kind != "submitted"
    }
