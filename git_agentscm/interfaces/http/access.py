"""Who may ask: by Host, by token and by browser origin."""

import base64
import contextlib
import hmac
import os
import re
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import Response

from git_agentscm.core.declarations import EXPLORER, LOCAL
from git_agentscm.forge.site import is_loopback
from git_agentscm.interfaces.http.answers import NOTICES, HttpRefusal
from git_agentscm.interfaces.page.pages import PAGES

OPEN = ("/health", "/openapi.json")


@dataclass(frozen=True)
class Access:
    public: bool
    token: str | None
    origins: tuple[str, ...]

    def require_host(self, path: str, headers: Headers) -> None:
        """A page whose name was rebound to this address would otherwise read it as its own origin."""
        hosts = headers.getlist("host")
        named = (
            re.fullmatch(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+))(?::[0-9]*)?", hosts[0])
            if len(hosts) == 1
            else None
        )
        if not (named and is_loopback(named[1] or named[2])) and (not self.public or path.startswith(LOCAL)):
            raise HttpRefusal(421, "misdirected", "the Host must be 127.0.0.1, localhost or [::1]")

    def cors(self, path: str, headers: Headers) -> dict[str, str]:
        origin = headers.get("origin")
        if not path.startswith(LOCAL) or not self.origins:
            return {}
        allowed = {
            "Access-Control-Allow-Origin": str(origin),
            "Access-Control-Expose-Headers": f"ETag, {NOTICES}",
        }
        return {"Vary": "Origin"} | (allowed if origin in self.origins else {})

    def preflight(self, path: str, headers: Headers) -> Response | None:
        if not path.startswith(LOCAL) or "origin" not in headers:
            return None
        self._require_origin(headers)
        conditional = "if-none-match" in headers.get("access-control-request-headers", "").lower()
        allowed = "authorization" + (", if-none-match" if conditional else "")
        return Response(
            None, 204, {"Access-Control-Allow-Methods": "GET", "Access-Control-Allow-Headers": allowed}
        )

    def require_reader(self, path: str, headers: Headers) -> None:
        if path.startswith(EXPLORER):
            self._require_origin(headers)
        if (
            self.token
            and path not in OPEN
            and not hmac.compare_digest(_offered(path, headers), os.fsencode(self.token))
        ):
            # A browser can be asked for a password, and not for a bearer token.
            challenge = (
                'Basic realm="git agentscm: the read token is the password"' if path in PAGES else "Bearer"
            )
            raise HttpRefusal(
                401, "unauthorized", "this needs the read token", {"WWW-Authenticate": challenge}
            )

    def _require_origin(self, headers: Headers) -> None:
        if any(origin not in self.origins for origin in headers.getlist("origin")):
            raise HttpRefusal(403, "forbidden", "this origin is not listed with --browser-origin")


def _offered(path: str, headers: Headers) -> bytes:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic" and path in PAGES:
        with contextlib.suppress(ValueError):
            return base64.b64decode(secret).partition(b":")[2]
    return secret.encode("latin-1") if scheme.lower() == "bearer" else b""
