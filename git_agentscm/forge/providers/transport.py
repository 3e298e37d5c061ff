"""Reaching a forge as git would reach it: through its proxy, and trusting its certificates."""

import contextlib
import ipaddress
import socket
import ssl
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from git_agentscm.forge.site import Site
from git_agentscm.git.errors import unmet
from git_agentscm.git.repository import Repository

_VARIABLES = {
    "http.sslcainfo": "GIT_SSL_CAINFO",
    "http.sslcapath": "GIT_SSL_CAPATH",
    "http.sslcert": "GIT_SSL_CERT",
    "http.sslkey": "GIT_SSL_KEY",
}
_PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
_CURLS_PROXY_PORT = 1080
_FALSE = ("false", "no", "off", "0")


def to(repo: Repository, site: Site) -> httpx.HTTPTransport:
    """Plain HTTP is only for loopback, and takes no proxy, which could read the token."""
    if not site.api.startswith("https:"):
        return httpx.HTTPTransport(verify=False)
    settings = _matching(repo, site.api) | _matching(repo, site.git_url)
    settings |= {key: repo.env[name] for key, name in _VARIABLES.items() if name in repo.env}
    return httpx.HTTPTransport(verify=_trust(repo, settings), proxy=_proxy(repo, site, settings))


def _matching(repo: Repository, url: str) -> dict[str, str]:
    entries = repo.fields("config", "-z", "--get-urlmatch", "http", url, ok=(0, 1))
    return dict(entry.partition("\n")[::2] for entry in entries)


def _trust(repo: Repository, settings: dict[str, str]) -> ssl.SSLContext:
    files = {key: repo.cwd / Path(settings[key]).expanduser() for key in _VARIABLES if settings.get(key)}
    authorities = files.get("http.sslcainfo"), files.get("http.sslcapath")
    try:
        if "GIT_SSL_NO_VERIFY" in repo.env or settings.get("http.sslverify", "").lower() in _FALSE:
            context = httpx.create_ssl_context(verify=False)
        elif any(authorities):
            context = ssl.create_default_context(cafile=authorities[0], capath=authorities[1])
        else:
            context = httpx.create_ssl_context()
            context.load_default_certs()
        if "http.sslcert" in files:
            context.load_cert_chain(files["http.sslcert"], files.get("http.sslkey"), password="")
    except OSError as error:
        causes = [*(f"{key} is {file}" for key, file in files.items()), str(error)]
        raise unmet("a certificate or key cannot be used", causes=causes) from None
    return context


def _proxy(repo: Repository, site: Site, settings: dict[str, str]) -> httpx.URL | None:
    """The first that is set counts, and an empty one means none."""
    own = f"remote.{site.remote}.proxy"
    places = {own: repo.settings.get(own), "http.proxy": settings.get("http.proxy")}
    places |= {name: repo.env.get(name) for name in _PROXY_VARIABLES}
    source, given = next(((name, value) for name, value in places.items() if value is not None), ("", ""))
    exempt = repo.env.get("no_proxy", repo.env.get("NO_PROXY", ""))
    if not given or _is_exempt(urlsplit(site.api).hostname or "", exempt):
        return None
    with contextlib.suppress(httpx.InvalidURL):
        url = httpx.URL(given if "://" in given else f"http://{given}")
        if url.host and url.scheme in ("http", "https", "socks5", "socks5h"):
            # httpx forgets a port that is the scheme's usual one.
            has_port = url.scheme == "https" or url.port or given.rstrip("/").endswith(":80")
            return url if has_port else url.copy_with(port=_CURLS_PROXY_PORT)
    raise unmet(f"{source} does not name an HTTP, HTTPS or SOCKS5 proxy")


def _is_exempt(host: str, exempt: str) -> bool:
    entries = exempt.replace(",", " ").split()
    for entry in entries:
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
    return bool(proxy_bypass_environment(host, {"no": ",".join(entries)}))


class SocksWatch:
    """A trace of one request. httpx neither times a SOCKS proxy's greeting, nor names its errors."""

    def __init__(self, seconds: int) -> None:
        self._seconds = seconds

    def __call__(self, event: str, facts: dict[str, Any]) -> None:
        if event == "socks.setup_socks5_connection.started":
            connection = facts["stream"].get_extra_info("socket")
            self._timer = threading.Timer(self._seconds, connection.shutdown, [socket.SHUT_RDWR])
            self._timer.start()
        elif event.startswith("socks.setup_socks5_connection."):
            self._timer.cancel()
            if isinstance(error := facts.get("exception"), Exception):
                raise httpx.ProxyError(f"the SOCKS proxy gave no connection ({error})")
