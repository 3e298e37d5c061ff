"""What became of each branch in a queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from git_agentscm.changes.review.views import ApprovalView
from git_agentscm.git.error_details import CheckRun, Finding
from git_agentscm.store.model import Model, Oid

Reason = Literal[
    "conflict",
    "cannot_merge",
    "check_failed",
    "target_red",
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
    `failed` names the gates that it is to blame for.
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
    failed: list[str]
    next_action: str | None


@dataclass(eq=False)
class SetAside(Exception):
    """One branch cannot land. The queue goes on. Its fields become those of `Refused`."""

    reason: Reason
    message: str
    next_action: str | None = None
    paths: Sequence[str] = ()
    recorded_resolutions: Sequence[str] = ()
    suggested_paths: Sequence[str] = ()
    checks: Sequence[CheckRun] = ()
    findings: Sequence[Finding] = ()
    failed: Sequence[str] = ()
