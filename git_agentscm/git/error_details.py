"""The typed details of an error.

Importing `dataclasses` costs as much as starting Python, so code that a hook runs imports this only once it
has something to report.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, dataclass_transform


@dataclass_transform(field_specifiers=(field,))
class _Closed:
    """Each subclass is a dataclass, whose schema allows no other field."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)  # Each method is compiled at every start, so these are shared.

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class CommitSummary(_Closed):
    commit: str
    author: str
    subject: str


class NoDetails(_Closed):
    type: Literal["none"] = "none"


class PathDetails(_Closed):
    paths: list[str]
    patch: str | None = None
    type: Literal["paths"] = "paths"


class PatchDetails(_Closed):
    requested: str | None
    available: list[str]
    active: str | None = None
    type: Literal["patch"] = "patch"


class Finding(_Closed):
    """`subject` is a patch, a path, a ref, or a patch and its check. `output` is the end of a command's."""

    code: str
    subject: str
    message: str
    paths: list[str] = field(default_factory=lambda: [])  # pydantic would parse the signature of `list`.
    output: str = ""
    severity: Literal["error", "warning"] = "error"


class OperationDetails(_Closed):
    operation_id: str
    kind: str
    phase: str
    next_actions: list[str]
    patch: str | None = None
    paths: list[str] = field(default_factory=list)
    conflicting_commits: list[CommitSummary] = field(default_factory=list)
    similar_commits: list[CommitSummary] = field(default_factory=list)
    signs: list[str] = field(default_factory=list)
    recorded_resolutions: list[str] = field(default_factory=list)
    suggested_paths: list[str] = field(default_factory=list)
    standing_answers: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    skip_drops: str | None = None
    type: Literal["operation"] = "operation"


class RemoteDetails(_Closed):
    remote: str
    ref: str
    expected: str | None = None
    actual: str | None = None
    stderr: str = ""
    commits: list[CommitSummary] = field(default_factory=list)
    type: Literal["remote"] = "remote"


class SubprocessDetails(_Closed):
    program: str
    args: list[str]
    cwd: str
    exit_code: int | None
    stderr: str
    type: Literal["subprocess"] = "subprocess"


class RequestDetails(_Closed):
    field: str | None
    issue: str
    type: Literal["request"] = "request"


class HeldLease(_Closed):
    holder: str
    paths: list[str]
    reason: str
    generation: int
    expires_at: str


class LeaseDetails(_Closed):
    """Other people's leases, each with those of its paths that are in the way."""

    leases: list[HeldLease]
    type: Literal["leases"] = "leases"


Assurance = Literal["self_reported", "observed", "signed"]
Verdict = Literal["passed", "failed", "unknown"]
Outcome = Literal[
    "exited",
    "signalled",
    "timed_out",
    "interrupted",
    "setup_failed",
    "source_changed",
    "incomplete",
    "reported",
]
Coverage = Literal["whole_tree", "declared_inputs", "partial", "unknown"]


class CheckRun(_Closed):
    """One check on one tree. `reused` says why it was not run again; `record` is the id of its evidence.

    A pass is `flaky` if the same run had failed on the same content.
    """

    name: str
    result: Verdict
    cached: bool
    tree: str
    commit: str | None = None
    subject: str | None = None
    reused: Literal["same_tree", "same_inputs"] | None = None
    record: str | None = None
    outcome: Outcome | None = None
    coverage: Coverage | None = None
    assurance: Assurance | None = None
    seconds: float | None = None
    earlier_failures: int = 0
    flaky: bool = False


class CheckDetails(_Closed):
    """`checks` has every check of a `verify`, and `first_failure` the first commit of `--each` that broke."""

    findings: list[Finding]
    checks: list[CheckRun] = field(default_factory=list)
    first_failure: str | None = None
    type: Literal["check"] = "check"


class VersionDetails(_Closed):
    entity: Literal["draft", "review", "bundle"]
    id: str
    expected_version: int
    actual_version: int
    type: Literal["version"] = "version"


class PreconditionDetails(_Closed):
    """`subject` is the authority's ref, or the id of what has that content."""

    precondition: Literal["authority_commit", "content_hash"]
    subject: str
    expected: str
    actual: str
    type: Literal["precondition"] = "precondition"


ConflictKind = Literal["content", "path", "existence", "occupied_path"]


class DraftConflict(_Closed):
    """`id` is a document's; a file of a branch has none."""

    kind: ConflictKind
    id: str | None
    path: str


class CandidateDetails(_Closed):
    """The candidate that applies now."""

    candidate_id: str
    draft_id: str
    draft_version: int
    base_commit_id: str | None
    current_commit_id: str
    status: Literal["clean", "conflicts"]
    conflicts: list[DraftConflict]
    type: Literal["candidate"] = "candidate"


class ForgeDetails(_Closed):
    """`status` is the forge's, if it answered. `retry_after` is in seconds."""

    provider: str
    repository: str
    status: int | None = None
    retry_after: int | None = None
    publication: str | None = None
    type: Literal["forge"] = "forge"


Details = (
    NoDetails
    | PathDetails
    | PatchDetails
    | OperationDetails
    | RemoteDetails
    | SubprocessDetails
    | RequestDetails
    | LeaseDetails
    | CheckDetails
    | VersionDetails
    | PreconditionDetails
    | CandidateDetails
    | ForgeDetails
)
