"""Requests to one forge. The token goes nowhere else, and a write is repeated only if it was surely not
done.
"""

import json
import ssl
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any, NamedTuple

import httpx

from git_agentscm import __version__
from git_agentscm.forge import site as sites
from git_agentscm.forge import tokens
from git_agentscm.forge.provider import Token, Unanswered
from git_agentscm.forge.providers import transport
from git_agentscm.forge.site import Site
from git_agentscm.git.error_details import ForgeDetails
from git_agentscm.git.errors import Error, ErrorCode, count
from git_agentscm.git.repository import Repository

_TRIES, _LONGEST_WAIT, _MAX_BYTES, _PAGES = 3, 30, 32 << 20, 10


class ForgeReply(NamedTuple):
    data: Any
    following: str | None


class Client:
    def __init__(self, repo: Repository, site: Site, token: Token | None) -> None:
        self.site, self._token, self._timeout = site, token, sites.timeout(repo)
        self._root = httpx.URL(site.api)
        self._http = httpx.Client(
            headers={"User-Agent": f"git-agentscm/{__version__}", **site.dialect.headers(token)},
            timeout=self._timeout,
            transport=transport.to(repo, site),
            trust_env=False,
        )
        repo.cleanup.callback(self._http.close)

    def get(self, path: str, **query: str | int) -> Any:
        return self._read(httpx.URL(self.site.api + path, params=query or None)).data

    def pages(self, path: str, key: str = "", most: int = _PAGES, **query: str | int) -> Iterator[Any]:
        """The rows of each reply, or of its `key`. Raises at the end if there were more than `most` pages."""
        url = httpx.URL(self.site.api + path, params=query | {self.site.dialect.page_size_parameter: 100})
        for _ in range(most):
            reply = self._read(url)
            yield from reply.data[key] if key else reply.data
            if not reply.following:
                return
            url = self._own(url, reply.following)
        raise self._error(f"has more than {count(most, 'page')} of {path.rpartition('/')[2]}")

    def write(self, method: str, path: str, body: Mapping[str, object]) -> Any:
        """Raises Unanswered if it may have been done, and any other error only if it was not."""
        if not self._token:
            raise tokens.missing(self.site)
        return self._send(method, httpx.URL(self.site.api + path), body).data

    def _read(self, url: httpx.URL) -> ForgeReply:
        for attempt in range(1, _TRIES):
            try:
                return self._send("GET", url, None)
            except Unanswered as error:
                if error.slow:
                    raise
                time.sleep(0.25 * attempt)
        return self._send("GET", url, None)

    def _send(self, method: str, url: httpx.URL, body: Mapping[str, object] | None) -> ForgeReply:
        for attempt in range(1, _TRIES + 1):
            response, content = self._exchange(method, url, body)
            status, wait = response.status_code, _rate_limit(response, content)
            if wait is not None and wait <= _LONGEST_WAIT and attempt < _TRIES:
                time.sleep(wait)
            elif method == "GET" and response.has_redirect_location and attempt < _TRIES:
                url = self._own(url, response.headers["location"])
            else:
                break
        if status >= 500 or status == 408:
            raise Unanswered(self._error(f"answered with {status}", status, content))
        if status >= 300:
            code, problem = self._refusal(status, wait)
            raise self._error(problem, status, content, wait, code)
        try:
            return ForgeReply(json.loads(content), response.links.get("next", {}).get("url"))
        except (ValueError, RecursionError):
            raise Unanswered(self._error("did not answer in JSON", status)) from None

    def _exchange(
        self, method: str, url: httpx.URL, body: Mapping[str, object] | None
    ) -> tuple[httpx.Response, bytes]:
        content, deadline = bytearray(), time.monotonic() + self._timeout
        try:
            watch = {"trace": transport.SocksWatch(self._timeout)}
            with self._http.stream(method, url, json=body, extensions=watch) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MAX_BYTES or time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the reply does not end")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            unreachable = self._error(f"could not be reached: {error}")
            unreachable.retryable = "CERTIFICATE_VERIFY_FAILED" not in str(error)
            raise unreachable from None
        except httpx.TimeoutException:
            late = self._error(f"did not answer within {count(self._timeout, 'second')}")
            raise Unanswered(late, slow=True) from None
        except (httpx.HTTPError, ssl.SSLError) as error:
            raise Unanswered(self._error(f"broke off its answer: {error}")) from None
        return response, bytes(content)

    def _own(self, current: httpx.URL, link: str) -> httpx.URL:
        try:
            url = current.join(link)
        except httpx.InvalidURL:
            url = httpx.URL()
        if (url.scheme, url.netloc, url.userinfo) != (self._root.scheme, self._root.netloc, b""):
            raise self._error("points to another host, which is not followed")
        return url

    def _refusal(self, status: int, wait: int | None) -> tuple[ErrorCode, str]:
        whose = repr(self._token) if self._token else "someone without a token"
        if wait is not None:
            return "rate_limited", f"limits the rate; try again in {wait} s"
        if status == 401:
            return "forbidden", f"does not accept {whose}" + ("; it may have expired" if self._token else "")
        if status == 403:
            return "forbidden", f"does not allow this to {whose}"
        if status == 404:
            return "not_found", f"has no such thing in {self.site.repository}, or hides it from {whose}"
        if status < 400:
            return "not_found", f"says that {self.site.repository} has moved; update the remote"
        return "publication_rejected", f"refused it with {status}"

    def _error(
        self,
        problem: str,
        status: int | None = None,
        content: bytes = b"",
        wait: int | None = None,
        code: ErrorCode = "forge_unavailable",
    ) -> Error:
        def clean(text: str) -> str:
            return (text.replace(self._token.secret, "[token]") if self._token else text)[:500]

        return Error(
            code,
            clean(f"{self.site.host} {problem}"),
            causes=list(map(clean, islice(_said(content), 10))),
            details=ForgeDetails(self.site.provider, self.site.repository, status, wait),
            retryable=code in ("rate_limited", "forge_unavailable"),
        )


def _said(content: bytes) -> Iterator[str]:
    """GitHub has `message` and `errors`. GitLab's `message` is a string, a list or an object, or it has
    `error`.
    """
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        return
    for name in ("message", "errors", "error", "error_description") if isinstance(data, dict) else ():
        value = data.get(name)
        parts = [f"{key}: {each}" for key, each in value.items()] if isinstance(value, dict) else value
        for each in parts if isinstance(parts, list) else filter(None, [parts]):
            if isinstance(each, dict):
                each = each.get("message") or " ".join(map(str, each.values()))
            yield str(each)


def _rate_limit(response: httpx.Response, content: bytes) -> int | None:
    """The seconds to wait. Without a header that says, GitHub asks for a minute."""
    headers, status = response.headers, response.status_code
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status != 429 and not (
        status == 403 and (spent or "retry-after" in headers or b"rate limit" in content.lower())
    ):
        return None
    after = headers.get("retry-after", "")
    reset = (spent and headers.get("x-ratelimit-reset")) or headers.get("ratelimit-reset", "")
    try:
        if after.isdigit():
            return int(after)
        until = parsedate_to_datetime(after).timestamp() if after else int(reset)
    except ValueError:
        return 60
    return max(int(until - time.time()) + 1, 1)
