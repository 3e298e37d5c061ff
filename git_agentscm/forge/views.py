"""Publications as they are shown. Names and links came from the forge or from others, and are data."""

from datetime import datetime
from typing import Literal

from git_agentscm.forge import statuses
from git_agentscm.forge.provider import CONTEXT, CiRun, Deployment, Provider, StatusState, dialect
from git_agentscm.forge.publication_log import Publication, PublicationLog, State
from git_agentscm.forge.records import BoundEvidence, Group, PublicationEvent, Purpose
from git_agentscm.forge.statuses import Posting
from git_agentscm.store.model import Model, Oid, Sparse

_UNVERIFIED = "Branch protection, raw pushes and administrators' bypasses are neither enforced nor verified."

EndedReason = Literal[
    "landed", "merge group was rebuilt", "merge group branch is gone", "pull request merged as another commit"
]
GroupOutcome = Literal["pending", "landed", "not_landed", "unknown"]


class RequestItem(Model):
    """`head` is the commit that was prepared, and `forge_head` the request's when it was last read."""

    id: str
    purpose: Purpose
    state: State
    draft: bool
    number: int | None
    url: str | None
    title: str
    provider: Provider
    repository: str
    branch: str
    base: str
    head: Oid
    forge_head: Oid | None
    merge_commit: Oid | None
    by: str
    created_at: str
    observed_at: str | None


class GroupView(Group):
    """It has `landed` if the forge names it as the merge commit. `observed_at` is when it was last queued.

    `status_source` is `hub` if the newest status is by the account of this token.
    """

    kind: Literal["merge_group"] = "merge_group"
    context: str = CONTEXT
    base_ref: str
    pr_number: int
    lifecycle: Literal["current", "ended"]
    ended_reason: EndedReason | None
    outcome: GroupOutcome
    state: StatusState | None
    description: str | None
    posting: Posting | Literal["pending"]
    observed_at: str
    updated_at: str


class Readiness(Model):
    """No webhook is received here, so the queue is known only by its branches."""

    target: str
    delivery: Literal["unknown"] = "unknown"
    undelivered: None = None
    checked_at: str


class MergeQueue(Model):
    readiness: Readiness | None
    groups: list[GroupView]


class ForgeCheck(Model):
    """The last status that was posted for `head_sha`. `success_may_be_visible` has each commit of the
    publication that may be showing a success that no longer holds.
    """

    mode: Literal["git_default"] = "git_default"
    provider: Provider
    enabled: bool
    context: str | None
    state: StatusState | None
    head_sha: Oid | None
    posting: Posting | None
    success_may_be_visible: list[Oid]
    protection: Literal["unverified"] = "unverified"
    note: str = _UNVERIFIED
    merge_queue: Sparse[MergeQueue] = None


class External(Model):
    """An empty list says nothing unless `state` is `observed`, and is never a success."""

    provider: Provider
    note: str = "Observed after landing. It is not evidence for the landing."
    merge_commit: Oid
    state: Literal["unobserved", "incomplete", "observed"]
    reconciled_at: int | None
    ci: list[CiRun]
    deployments: list[Deployment]


class RequestDetail(RequestItem):
    """`reason` is that of a refusal. `lease` is the tip that promoting a proposal replaces."""

    tree: Oid
    evidence: list[BoundEvidence]
    reason: str | None
    lease: Oid | None
    forge_check: Sparse[ForgeCheck] = None
    external: Sparse[External] = None


def item(publication: Publication) -> RequestItem:
    request, manifest, first = publication.request, publication.manifest, publication.events[0]
    seen, last = publication.last("opened", "observed"), publication.last("opened", "observed", "updated")
    return RequestItem(
        id=publication.id,
        purpose=publication.purpose,
        state=publication.state,
        draft=bool(request and request.draft and publication.state == "open"),
        number=request.number if request else None,
        url=request.url if request else None,
        title=manifest.title,
        **publication.place.model_dump(include={"provider", "repository", "branch", "base"}),
        head=manifest.head,
        forge_head=request.head_sha if request and last is seen else None,
        merge_commit=request.merge_commit if request else None,
        by=first.by,
        created_at=first.time,
        observed_at=seen.time if seen else None,
    )


def detail(known: PublicationLog, key: str) -> RequestDetail:
    publication = known.publications[key]
    manifest, refusal = publication.manifest, publication.last("refused")
    return RequestDetail(
        **dict(item(publication)),
        tree=manifest.tree,
        evidence=manifest.evidence,
        reason=refusal.reason if refusal and publication.state == "refused" else None,
        lease=manifest.proposal.lease if manifest.proposal else None,
        forge_check=_check(known, publication) if publication.request else None,
        external=_external(publication),
    )


def _check(known: PublicationLog, publication: Publication) -> ForgeCheck:
    head, on = publication.manifest.head, statuses.enabled(known.repo) and publication.purpose != "patch"
    posts = {commit: statuses.last(known, publication.place, commit) for commit in publication.heads}
    last, has_queue = posts[head], dialect(publication.place.provider).queue_branches
    return ForgeCheck(
        provider=publication.place.provider,
        enabled=on,
        context=CONTEXT if last else None,
        state=last.state if last else None,
        head_sha=head if last else None,
        posting=last.posting if last else None,
        success_may_be_visible=[
            c for c, p in posts.items() if p and p.green and (c != head or p.state != "success")
        ],
        merge_queue=_queue(known, publication) if on and has_queue else None,
    )


def _queue(known: PublicationLog, publication: Publication) -> MergeQueue:
    request, base = publication.request, publication.place.base
    assert request
    polls = [event for event in publication.events if event.groups is not None]
    seen = {group.group_sha: (group, n) for n, event in enumerate(polls) for group in event.groups or ()}
    groups = []
    for commit, (group, number) in list(seen.items())[:-11:-1]:
        last, later = statuses.last(known, publication.place, commit), polls[number + 1 :]
        reason, outcome = _ending(publication, commit, later)
        times = [(later[0] if later else polls[number]).time, *([last.time] if last else [])]
        groups.append(
            GroupView(
                **dict(group),
                base_ref=f"refs/heads/{base}",
                pr_number=request.number,
                lifecycle="ended" if reason else "current",
                ended_reason=reason,
                outcome=outcome,
                state=last.state if last else None,
                description=last.description if last else None,
                posting=last.posting if last else "pending",
                observed_at=polls[number].time,
                updated_at=max(times),
            )
        )
    return MergeQueue(
        readiness=Readiness(target=base, checked_at=polls[-1].time) if polls else None, groups=groups
    )


def _ending(
    publication: Publication, commit: str, later: list[PublicationEvent]
) -> tuple[EndedReason | None, GroupOutcome]:
    """`later` are the looks at the queue since the last that found the group."""
    request = publication.request
    if request and commit == request.merge_commit:
        return "landed", "landed"
    if any(poll.groups for poll in later):
        return "merge group was rebuilt", "not_landed"
    if request and request.state == "merged":
        return "pull request merged as another commit", "unknown"
    if later or publication.state != "open":
        return "merge group branch is gone", "not_landed"
    return None, "pending"


def _external(publication: Publication) -> External | None:
    if not publication.request or not publication.request.merge_commit:
        return None
    read = publication.last("external")
    found = next((event.outcomes for event in reversed(publication.events) if event.outcomes), None)
    return External(
        provider=publication.place.provider,
        merge_commit=publication.request.merge_commit,
        state="unobserved" if not found else "observed" if found.complete else "incomplete",
        reconciled_at=_seconds(read.time) if read else None,
        ci=found.ci if found else [],
        deployments=found.deployments if found else [],
    )


def _seconds(time: str) -> int | None:
    try:
        return int(datetime.fromisoformat(time).timestamp())
    except ValueError:
        return None
