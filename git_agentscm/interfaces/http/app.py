"""The application: access, then a route, then a work slot for its command."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import anyio
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from git_agentscm.core.declarations import EXPLORER
from git_agentscm.interfaces.http import answers, openapi
from git_agentscm.interfaces.http.access import Access
from git_agentscm.interfaces.http.answers import HttpRefusal
from git_agentscm.interfaces.http.routes import Endpoint, endpoints
from git_agentscm.interfaces.page import pages
from git_agentscm.interfaces.page.readings import Reader
from git_agentscm.interfaces.protocol import registry

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
}
_CHUNK, _SENDING_SECONDS = 1 << 16, 30


class App:
    def __init__(self, checkouts: Mapping[str, Path | None], access: Access, slots: int) -> None:
        """`checkouts` has the folder for each kind of route, or None to leave those out."""
        self._checkouts, self._access, self._slots = checkouts, access, anyio.Semaphore(slots)
        self._threads = anyio.CapacityLimiter(slots)
        # Pages take no slot. They share their commands' runs, and bound them by themselves.
        self._reader = Reader(checkouts["own"] or Path(), answers.for_a_page)
        registry.prepare([*(each.command for each in endpoints()), *pages.COMMANDS])
        self._is_exposed = exposed = access.public and not access.token
        served = (each for each in endpoints() if not (exposed and each.route.path.startswith(EXPLORER)))
        self._routes = [(compile_path(each.route.path)[0], each) for each in served]
        self._fixed = {"/health": b'{"status":"ok"}', "/openapi.json": answers.encode(openapi.document())}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Undecoded, so that a segment can have an encoded slash.
        path, headers = scope["raw_path"].decode("latin-1"), Headers(scope=scope)
        with ExitStack() as slot:
            try:
                response = await self._respond(scope, path, headers, slot)
            except HttpRefusal as refusal:
                response = refusal.response
            except Exception:
                answers.log.exception("%s", path)
                response = answers.unexpected().response
            for name, value in (_HEADERS | self._access.cors(path, headers)).items():
                response.headers.setdefault(name, value)
            await _transmit(response, send)

    async def _respond(self, scope: Scope, path: str, headers: Headers, slot: ExitStack) -> Response:
        access, query = self._access, scope["query_string"]
        access.require_host(path, headers)
        if scope["method"] == "OPTIONS" and (allowed := access.preflight(path, headers)):
            return allowed
        if scope["method"] != "GET":
            raise HttpRefusal(405, "method_not_allowed", "only GET is served", {"Allow": "GET"})
        access.require_reader(path, headers)
        if path in self._fixed:
            answers.fields(query, {})
            return Response(self._fixed[path], media_type="application/json")
        is_browsing = "text/html" in headers.get("accept", "") and not path.startswith("/v1/")
        if path in pages.PAGES or is_browsing:
            worktrees = self._checkouts["collisions"] == self._checkouts["own"]
            page = partial(answers.page, worktrees=worktrees, outputs=not self._is_exposed)
            return await anyio.to_thread.run_sync(page, self._reader, path, query)
        endpoint, segments = self._find(path)
        if endpoint.route.private and not access.token:
            raise HttpRefusal(
                403, "forbidden", "conversations are served only if the server has a read token"
            )
        if not (directory := self._checkouts[endpoint.route.checkout]):
            raise HttpRefusal(404, "not_found", "collisions are served only with --collisions-repo")
        given = answers.arguments(endpoint, segments, query)
        if not self._slots.value:
            raise HttpRefusal(503, "busy", "every work slot is in use; try again", {"Retry-After": "1"})
        self._slots.acquire_nowait()
        slot.callback(self._slots.release)
        held = ",".join(headers.getlist("if-none-match"))
        return await anyio.to_thread.run_sync(
            answers.answer, endpoint, given, directory, held, limiter=self._threads
        )

    def _find(self, path: str) -> tuple[Endpoint, dict[str, str]]:
        for pattern, endpoint in self._routes:
            if found := pattern.fullmatch(path):
                return endpoint, found.groupdict()
        raise HttpRefusal(404, "not_found", "there is no such route; /openapi.json lists them")


async def _transmit(response: Response, send: Send) -> None:
    """In pieces, so that a slow reader holds its slot rather than memory, and not for ever."""
    body = bytes(response.body)
    with anyio.move_on_after(_SENDING_SECONDS):
        await send(
            {"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers}
        )
        for start in range(0, len(body) or 1, _CHUNK):
            more = start + _CHUNK < len(body)
            await send(
                {"type": "http.response.body", "body": body[start : start + _CHUNK], "more_body": more}
            )
