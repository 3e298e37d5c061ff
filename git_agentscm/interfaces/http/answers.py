"""A request's fields as a command's arguments, and the command's response as a reply."""

import base64
import hashlib
import json
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl, unquote_to_bytes

from starlette.responses import Response

from git_agentscm.commands.source.file import File
from git_agentscm.core.declarations import Route
from git_agentscm.interfaces.http.routes import Endpoint, Parameter
from git_agentscm.interfaces.page import rendering
from git_agentscm.interfaces.page.readings import Reader, Visit
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Problem, Success

MAX_QUERY_BYTES = 4096
NOTICES = "X-Agentscm-Notices"
_PATIENCE = 3.0
_STATUS = {
    "invalid_request": 400,
    **dict.fromkeys(("not_found", "not_initialized", "patch_not_found"), 404),
    **dict.fromkeys(("policy_invalid", "manifest_invalid", "unsupported_format", "precondition_failed"), 409),
    **dict.fromkeys(
        ("version_conflict", "operation_conflict", "operation_in_progress", "unsupported_repository"), 409
    ),
    "lease_unknown": 503,
}
log = logging.getLogger("agentscm")


class HttpRefusal(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.response = Response(
            encode({"error": code, "message": message}), status, headers, "application/json"
        )


def encode(document: object) -> bytes:
    """A byte of a name that is not UTF-8 comes out as on the command line."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _bad(message: str) -> HttpRefusal:
    return HttpRefusal(400, "invalid_request", message)


def fields(query: bytes, known: Mapping[str, Parameter]) -> dict[str, str]:
    if len(query) > MAX_QUERY_BYTES:
        raise _bad(f"the query is longer than the limit of {MAX_QUERY_BYTES} bytes")
    found: dict[str, str] = {}
    for name, value in parse_qsl(os.fsdecode(query), keep_blank_values=True, errors="surrogateescape"):
        if name not in known or known[name].in_path or name in found:
            raise _bad(f"the field {name[:80]!r} is {'given twice' if name in found else 'unknown'}")
        found[name] = value
    return found


def arguments(endpoint: Endpoint, segments: Mapping[str, str], query: bytes) -> dict[str, object]:
    given = fields(query, endpoint.parameters) | {
        k: os.fsdecode(unquote_to_bytes(v)) for k, v in segments.items()
    }
    found = dict(endpoint.route.fixed)
    for name, parameter in endpoint.parameters.items():
        if name not in given and parameter.required:
            raise _bad(f"the field {name} is required")
        if name in given and parameter.argument:
            found[parameter.argument] = _typed(name, given[name], parameter.schema)
    return found


def _typed(name: str, text: str, schema: Mapping[str, object]) -> object:
    if schema["type"] == "integer":
        most = schema.get("maximum", 10**18)
        if not re.fullmatch(r"[0-9]{1,18}", text) or int(text) > int(str(most)):
            raise _bad(
                f"{name} must be a whole number" + (f" of at most {most}" if "maximum" in schema else "")
            )
        return int(text)
    if schema["type"] == "boolean":
        if text not in ("true", "false"):
            raise _bad(f"{name} must be true or false")
        return text == "true"
    return [text] if schema["type"] == "array" else text


def answer(endpoint: Endpoint, given: Mapping[str, object], directory: Path, held: str) -> Response:
    """It blocks. `held` is the request's If-None-Match."""
    route = endpoint.route
    response = dispatch(endpoint.command, "execute", given, Caller(directory))
    if not isinstance(response, Success):
        raise _failure(route, response.error)
    headers, result = {}, response.result
    if isinstance(result, File) and route.body == "file":
        body = result.text.encode() if result.text is not None else base64.b64decode(result.base64 or "")
        media, headers = "application/octet-stream", {"X-Agentscm-Entry-Kind": str(result.kind)}
    else:
        data = result.model_dump()
        if route.sparse and data[route.sparse] is None:
            del data[route.sparse]
        body, media = encode(data), "application/json"
    if len(body) > route.max_bytes:
        raise _bad(f"the response would have {len(body)} bytes, and the limit is {route.max_bytes}")
    if response.notices:
        headers[NOTICES] = ", ".join(dict.fromkeys(notice.code for notice in response.notices))
    headers["ETag"] = tag = f'"{hashlib.sha256(repr(headers).encode() + body).hexdigest()[:32]}"'
    if {"*", tag} & {each.strip().removeprefix("W/") for each in held.split(",")}:
        return Response(None, 304, headers)
    return Response(body, 200, headers, media)


def page(reader: Reader, path: str, query: bytes, *, worktrees: bool, outputs: bool) -> Response:
    """It blocks for a few seconds at most."""
    given = dict(parse_qsl(os.fsdecode(query[:MAX_QUERY_BYTES]), errors="surrogateescape"))
    visit = Visit(reader, _PATIENCE, worktrees=worktrees)
    status, body = rendering.render(visit, path, given, served=True, outputs=outputs)
    policy = {"Content-Security-Policy": f"{rendering.POLICY}; frame-ancestors 'none'"}
    return Response(body, status, policy, "text/html")


def for_a_page(problem: Problem) -> str:
    """Only the log has what could name the host's files."""
    if problem.code in _STATUS:
        return problem.message
    log.error("%s", "\n".join([problem.message, *problem.causes]))
    return "the server's log has the reason"


def _failure(route: Route, problem: Problem) -> HttpRefusal:
    """Only the log has what could name the host's files."""
    status = 503 if route.checkout == "collisions" else _STATUS.get(problem.code, 500)
    if status == 400 and re.search("names neither|does not name", problem.message):
        return HttpRefusal(404, "not_found", problem.message)
    if status < 500:
        return HttpRefusal(status, problem.code, problem.message)
    log.error("%s: %s", route.path, "\n".join([problem.message, *problem.causes]))
    if status == 503:
        return HttpRefusal(503, "unavailable", "this cannot be read now; see the log")
    return unexpected()


def unexpected() -> HttpRefusal:
    return HttpRefusal(500, "internal_error", "the read failed; the server's log has the reason")
