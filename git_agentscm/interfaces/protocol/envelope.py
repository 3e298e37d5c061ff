"""The one document that answers a request."""

from typing import Literal

from pydantic import SerializeAsAny

from git_agentscm.core.command import Notice
from git_agentscm.git.error_details import Details, NoDetails
from git_agentscm.git.errors import Error, ErrorCode
from git_agentscm.store.model import Model

Mode = Literal["execute", "plan"]


class Success(Model):
    status: Literal["success"] = "success"
    protocol_version: Literal[1] = 1
    command: str
    mode: Mode
    operation_id: str | None
    result: SerializeAsAny[Model]
    notices: list[Notice]


class Problem(Model):
    code: ErrorCode
    message: str
    causes: list[str]
    details: Details
    retryable: bool
    suggested_command: str | None


class Failure(Model):
    """`command` and `mode` are null if the request could not be read that far."""

    status: Literal["error"] = "error"
    protocol_version: Literal[1] = 1
    command: str | None
    mode: Mode | None
    error: Problem


Response = Success | Failure


def failure(error: Error, command: str | None = None, mode: Mode | None = None) -> Failure:
    problem = Problem(
        code=error.code,
        message=error.message,
        causes=error.causes,
        details=error.details or NoDetails(),
        retryable=error.retryable,
        suggested_command=error.suggest,
    )
    return Failure(command=command, mode=mode, error=problem)
