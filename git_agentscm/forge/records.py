"""The events of the publications ref, as clones share them. Each commit that they name as ours is a
parent.
"""

from typing import Annotated, Literal

from pydantic import StringConstraints

from git_agentscm.forge.provider import (
    CiRun,
    Deployment,
    Provider,
    Request,
    Requirement,
    StatusSource,
    StatusState,
)
from git_agentscm.git.error_details import Assurance
from git_agentscm.store.events import Event
from git_agentscm.store.model import Line, Oid, Open, Text, Word

PUBLICATIONS, STATUSES = "publications", "statuses"

Purpose = Literal["branch", "proposal", "patch"]
Title = Annotated[str, StringConstraints(min_length=1, max_length=255)]


class Place(Open):
    """Where a request is. It is compared with this clone's settings, and never used to reach a host."""

    provider: Provider
    api: Word
    repository: Word
    source: Word
    branch: Word
    base: Word


class BoundEvidence(Open):
    """`required` is the least assurance of a gate, and null for a check that is none."""

    name: str
    state: str
    required: Assurance | None = None
    assurance: Assurance | None = None
    record: str | None = None
    by: str | None = None


class Proposal(Open):
    """`state` holds the series as proposed. The leases are what the remote had for the branch and for
    that. `edited` says whether it holds a person's work, which no rebase makes again. Null is unknown.
    `follows` is the tip of the proposal's branch that it was built on.
    """

    series: Word
    tip: Oid
    state: Oid
    lease: Oid
    state_lease: Oid | None = None
    edited: bool | None = None
    follows: Oid | None = None


class Manifest(Open):
    """What was pushed, and what was known of exactly that content."""

    title: Title
    head: Oid
    tree: Oid
    evidence: list[BoundEvidence]
    patch_id: Line | None = None
    # Git's id of the lines that the patch added and removed.
    patch_digest: Line | None = None
    proposal: Proposal | None = None


class Group(Open):
    """A commit of GitHub's merge queue. `stacked_on` has the requests queued below it, the nearest first."""

    group_sha: Oid
    base_sha: Oid
    pr_head_sha: Oid | None = None
    stacked_on: list[int] = []
    binding_digest: Line | None = None
    ruleset_requirement: Requirement = "unknown"
    status_source: StatusSource = "unknown"


class Outcomes(Open):
    complete: bool
    ci: list[CiRun]
    deployments: list[Deployment]


class PublicationEvent(Event):
    """`attempting` comes first, and is stored before anything is sent. `refused` says that nothing was
    created.

    `opened` and `observed` have the request as the forge gave it. An `external` read without `outcomes` found
    what the one before had.
    """

    kind: Literal[
        "attempting", "refused", "abandoned", "opened", "updated", "observed", "external", "promoted"
    ]
    purpose: Purpose | None = None
    place: Place | None = None
    manifest: Manifest | None = None
    reason: Text | None = None
    request: Request | None = None
    groups: list[Group] | None = None
    outcomes: Outcomes | None = None


class StatusEvent(Event):
    """`posting` is stored before it is sent. One of the others names it in `after` once the forge has
    answered.
    """

    kind: Literal["posting", "posted", "refused"]
    state: StatusState
    description: Line
    after: str | None = None
