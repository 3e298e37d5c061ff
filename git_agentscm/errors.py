"""The one exception that crosses layers: a stable code, a cause, typed details and the next command.

Details are plain dataclasses so that the git layer can raise without importing pydantic.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

ErrorCode = Literal[
    "invalid_request",
    "unsupported_protocol",
    "repository_not_found",
    "manifest_invalid",
    "dirty_worktree",
    "active_patch_required",
    "active_patch_exists",
    "patch_not_found",
    "staged_scope_violation",
    "capture_conflict",
    "operation_in_progress",
    "operation_conflict",
    "check_failed",
    "remote_advanced",
    "publication_rejected",
    "subprocess_failed",
    "internal_error",
    "branch_checked_out",
    "interrupted",
    "io_failed",
    "lease_held",
    "lease_lost",
    "lease_unknown",
    "no_operation",
    "not_found",
    "not_initialized",
    "policy_invalid",
    "precondition_failed",
    "publication_uncertain",
    "unsupported_format",
    "unsupported_repository",
]


class _Closed:
    __pydantic_config__: ClassVar = {"extra": "forbid"}


@dataclass
class CommitSummary(_Closed):
    commit: str
    author: str
    subject: str


@dataclass
class NoDetails(_Closed):
    type: Literal["none"] = "none"


@dataclass
class PathDetails(_Closed):
    paths: list[str]
    patch: str | None = None
    type: Literal["paths"] = "paths"


@dataclass
class PatchDetails(_Closed):
    requested: str | None
    available: list[str]
    active: str | None = None
    type: Literal["patch"] = "patch"


@dataclass
class OperationDetails(_Closed):
    operation_id: str
    kind: str
    phase: str
    next_actions: list[str]
    patch: str | None = None
    paths: list[str] = field(default_factory=list)
    conflicting_commits: list[CommitSummary] = field(default_factory=list)
    similar_commits: list[CommitSummary] = field(default_factory=list)
    type: Literal["operation"] = "operation"


@dataclass
class RemoteDetails(_Closed):
    remote: str
    ref: str
    expected: str | None = None
    actual: str | None = None
    stderr: str = ""
    commits: list[CommitSummary] = field(default_factory=list)
    type: Literal["remote"] = "remote"


@dataclass
class SubprocessDetails(_Closed):
    program: str
    args: list[str]
    cwd: str
    exit_code: int | None
    stderr: str
    type: Literal["subprocess"] = "subprocess"


@dataclass
class RequestDetails(_Closed):
    field: str | None
    issue: str
    type: Literal["request"] = "request"


@dataclass
class HeldLease(_Closed):
    holder: str
    paths: list[str]
    reason: str
    generation: int
    expires_at: str


@dataclass
class LeaseDetails(_Closed):
    """Other people's leases, each with those of its paths that are in the way."""

    leases: list[HeldLease]
    type: Literal["leases"] = "leases"


Details = (
    NoDetails
    | PathDetails
    | PatchDetails
    | OperationDetails
    | RemoteDetails
    | SubprocessDetails
    | RequestDetails
    | LeaseDetails
)


class Error(Exception):
    """A failure that the user can act on. Any other exception is reported as `internal_error`."""

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        details: Details | None = None,
        causes: Sequence[str] = (),
        suggest: str | None = None,
        retryable: bool = False,
    ) -> None:
        super().__init__(message)
        self.code: ErrorCode = code
        self.message = message
        self.details: Details = details or NoDetails()
        self.causes = list(causes)
        self.suggest = suggest
        self.retryable = retryable


def invalid(name: str | None, issue: str, suggest: str | None = None) -> Error:
    """The request's field `name` cannot be used."""
    return Error("invalid_request", issue, details=RequestDetails(name, issue), suggest=suggest)


def command_line(*words: str) -> str:
    """One of our commands, quoted so that it can be pasted into a shell."""
    return shlex.join(["git", "agentscm", *words])


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number} {noun}{'' if number == 1 else plural}"


def line_ranges(ranges: Sequence[Sequence[int]]) -> str:
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    return f"{'line' if spans == [str(ranges[0][0])] else 'lines'} {', '.join(spans)}"
