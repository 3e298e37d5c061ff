"""The events of the reviews ref, as clones share them. Each commit that a draft names is a parent there."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from git_agentscm.checks.record import Digest
from git_agentscm.store import unions
from git_agentscm.store.events import Event
from git_agentscm.store.model import Line, Oid, Open, text_of

DRAFTS, REVIEWS = "drafts", "reviews"
NAMESPACE = "agentscm-review"

DraftEventKind = Literal["created", "updated", "rebased", "discarded"]
Body = Annotated[str, text_of(20_000, lines=True)]
BranchName = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x20\x7f*?\[\\^:~]+$", max_length=1000)]
AuthorityRef = Annotated[
    str,
    StringConstraints(pattern=r"^refs/(heads/[^\x00-\x20\x7f*?\[\\^:~]+|agentscm/memory)$", max_length=1000),
]


class Revision(Open):
    """One draft's change: from the commit `base`, which an empty authority lacks, to `head`."""

    draft: str
    base: Oid | None = None
    head: Oid


class DraftEvent(Event):
    """All but `discarded` hold a whole revision, which replaces those in `after`.

    `requests` has a digest of what was asked under each idempotency key. The first event has the id of the
    draft's `work`, which is empty if there was none, and absent from older records. A revision has the
    `authors` that the change had before it. The first event of a revert has the target's move that it
    `reverts`, with the id of the change that had landed, if there was one.
    """

    kind: DraftEventKind
    email: Line | None = None
    authority: AuthorityRef
    project: Line | None = None
    branch: BranchName | None = None
    work: Annotated[str, StringConstraints(max_length=40)] | None = None
    authors: list[Line] | None = None
    title: Line
    description: Body | None = None
    base: Oid | None = None
    head: Oid
    after: list[str] = []
    requests: dict[str, str] = {}
    reverts: Revision | None = None


class ReviewEvent(Event):
    """A submission replaces the submissions and rejections in `after`, and `counts` has how many events each
    of its drafts had. A decision names its `submission`, and is about `revisions`. A reopening takes back
    the merges in `after`. A handover leaves a comment with the `replaced_leads` of one draft, and with the
    draft's events that it knew of in `after`.
    """

    kind: Literal["submitted", "approved", "rejected", "commented", "merged", "reopened"]
    review: str
    authority: AuthorityRef
    title: Line | None = None
    body: Body | None = None
    path: Annotated[str, StringConstraints(max_length=4096)] | None = None
    line: Annotated[int, Field(ge=1)] | None = None
    counts: dict[str, int] = {}
    after: list[str] = []
    replaced_leads: list[Line] | None = None
    submission: str | None = None
    revisions: list[Revision] = []
    content_hash: Digest | None = None
    commit: Oid | None = None
    signature: str | None = None


def payload(line: bytes) -> bytes:
    """What a signature covers, the fields of later releases included."""
    return unions.encode({key: value for key, value in unions.decode(line).items() if key != "signature"})


def message(title: str, description: str | None) -> str:
    return f"{title}\n\n{description}\n" if description else f"{title}\n"
