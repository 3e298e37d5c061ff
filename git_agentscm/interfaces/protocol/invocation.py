"""Reading a request that arrives as JSON."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import ValidationError

from git_agentscm.core.command import Arguments
from git_agentscm.git import parsing
from git_agentscm.git.error_details import RequestDetails
from git_agentscm.git.errors import Error, invalid
from git_agentscm.interfaces.protocol import catalog
from git_agentscm.interfaces.protocol.catalog import MAX_BYTES, PROTOCOL_VERSION
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Mode, Response, failure
from git_agentscm.store.model import Word, first_problem


class ApiRequest(Arguments):
    command: str
    arguments: dict[str, Any]


class Invocation(Arguments):
    protocol_version: Literal[1]
    manifest: Word | None = None
    mode: Mode
    request: ApiRequest


def call(text: bytes, caller: Caller) -> Response:
    try:
        invocation = _parse(text)
    except Error as error:
        return failure(error)
    name, mode = invocation.request.command, invocation.mode
    if name not in catalog.commands():
        issue = f"there is no command {name[:80]!r}; there are {', '.join(catalog.commands())}"
        return failure(invalid("request.command", issue), None, mode)
    return dispatch(name, mode, invocation.request.arguments, replace(caller, manifest=invocation.manifest))


def _parse(text: bytes) -> Invocation:
    if len(text) > MAX_BYTES:
        raise invalid(None, f"the request is larger than the limit of {MAX_BYTES} bytes")
    try:
        data = parsing.json_value(text, _without_duplicates)
    except ValueError as error:
        raise invalid(None, f"the request is not JSON: {error}") from None
    if not isinstance(data, dict):
        raise invalid(None, "the request must be one JSON object")
    version = data.get("protocol_version")
    if type(version) is not int:
        raise invalid("protocol_version", f"protocol_version must be the number {PROTOCOL_VERSION}")
    if version != PROTOCOL_VERSION:
        issue = f"protocol version {version} is not supported, only {PROTOCOL_VERSION}"
        raise Error("unsupported_protocol", issue, details=RequestDetails("protocol_version", issue))
    try:
        return Invocation.model_validate(data)
    except ValidationError as error:
        name, issue = first_problem(error)
        raise invalid(name, f"{name}: {issue}") from None


def _without_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise invalid(key[:80], f"the field {key[:80]!r} is given twice")
        found[key] = value
    return found
