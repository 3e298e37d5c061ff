"""What became of each branch in a queue."""

from typing import Literal

from git_agentscm.changes.review.views import ApprovalView
from git_agentscm.git.error_details import CheckRun, Finding
from git_agentscm.store.model import Model, Oid

Reason = Literal[
    "conflict",
    "cannot_merge",
    "check_failed",
    "gate_unsatisfied",
    "review_required",
    "review_rejected",
    "review_differs",
    "policy_invalid",
    "hook_refused",
    "declared",
    "abandoned",
]


class Landed(Model):
    """`branch` is the name that was given, and `commit` the target's tip once it had landed.

    `approvals` are those that counted. In a plan, a check that is not `cached` would run, and may yet fail.
    In a batch, `checked_with` is the later branch whose result passed for both. `overridden` names gates.
    """

    branch: str
    commit: Oid
    tree: Oid
    review_id: str | None
    approvals: list[ApprovalView]
    checks: list[CheckRun]
    checked_with: str | None
    overridden: list[str]


class Refused(Model):
    """`after` has the branches that had landed before it in the same queue.

    Of the `paths` in conflict, some may have a recorded resolution, or a suggestion from `resolve`.
    """

    branch: str
    reason: Reason
    message: str
    after: list[str]
    review_id: str | None
    paths: list[str]
    recorded_resolutions: list[str]
    suggested_paths: list[str]
    checks: list[CheckRun]
    findings: list[Finding]
    next_action: str | None


class SetAside(Exception):
    """One branch cannot land. The queue goes on."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        next_action: str | None = None,
        *,
        paths: list[str] | None = None,
        checks: list[CheckRun] | None = None,
        findings: list[Finding] | None = None,
    ) -> None:
        super().__init__(message)
        self.reason: Reason = reason
        self.message, self.next_action = message, next_action
        self.paths, self.checks, self.findings = paths or [], checks or [], findings or []
        self.recorded_resolutions, self.suggested_paths = list[str](), list[str]()
