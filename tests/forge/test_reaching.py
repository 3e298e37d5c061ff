"""The forge is found, and reached, as git finds and reaches the remote."""

import contextlib
import selectors
import socket
import socketserver
import threading

import pytest
from forges import TOKEN, StandIn

from git_agentscm.forge import site
from git_agentscm.git.repository import Repository

CREATE = ("pr", "create", "topic")
HOST = "forge.invalid"


@pytest.fixture
def ann(crew, monkeypatch):
    for name in ("https_proxy", "http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    crew.ann.branch("topic", a={3: "topic"})
    return crew.ann


@pytest.fixture
def secure(ann, crew, tmp_path, monkeypatch):
    """A forge with a certificate of its own, for loopback and for a name that only the proxies know."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = f"subjectAltName=DNS:{HOST},IP:127.0.0.1"
    made = ann.process(
        *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=forge", "-addext", names),
        *("-keyout", key, "-out", certificate),
    )
    assert not made.status, made.err
    forge = StandIn("github", crew.origin, tls=(certificate, key))
    forge.set_up(ann)
    forge.certificate = certificate
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", TOKEN)
    yield forge
    forge.stop()


@contextlib.contextmanager
def proxy(kind, forge):
    """It takes every connection to the forge, whatever is asked for. Yields its address and what was."""
    asked = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            near = self.request
            greeting = near.recv(4096)
            if kind == "socks5":
                near.sendall(b"\5\0")
                greeting = near.recv(4096)
            asked.append(greeting)
            near.sendall(b"\5\0\0\1\0\0\0\0\0\0" if kind == "socks5" else b"HTTP/1.1 200 OK\r\n\r\n")
            with (
                socket.create_connection(("127.0.0.1", forge.port)) as far,
                selectors.DefaultSelector() as both,
            ):
                both.register(near, selectors.EVENT_READ, far)
                both.register(far, selectors.EVENT_READ, near)
                with contextlib.suppress(ConnectionError):
                    while data := (ready := both.select()[0][0]).fileobj.recv(65536):
                        ready.data.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"{kind}://127.0.0.1:{server.server_address[1]}", asked
        server.shutdown()


def test_a_private_certificate_is_trusted_once_git_trusts_it(ann, secure):
    assert "CERTIFICATE_VERIFY_FAILED" in ann.fails("publication_rejected", *CREATE)["message"]
    ann.git("config", "http.sslCAInfo", "missing.pem")
    assert "missing.pem" in ann.fails("precondition_failed", *CREATE)["causes"][0]
    ann.git("config", f"http.{secure.url}.sslCAInfo", secure.certificate)
    assert not secure.calls and ann.ok(*CREATE)["action"] == "created"


@pytest.mark.parametrize(
    ("kind", "where"), [("http", "http.proxy"), ("http", "https_proxy"), ("socks5", "ALL_PROXY")]
)
def test_a_host_that_only_the_proxy_knows(ann, secure, monkeypatch, kind, where):
    monkeypatch.setenv("GIT_SSL_CAINFO", str(secure.certificate))
    monkeypatch.setenv("NO_PROXY", "localhost, fd00::/8,127.0.0.0/8")
    ann.git("config", "agentscm.forge.url", f"https://{HOST}")
    with proxy(kind, secure) as (address, asked):
        ann.git("config", where, address) if "." in where else monkeypatch.setenv(where, address)
        assert ann.ok(*CREATE)["action"] == "created"
        assert asked and all(HOST.encode() in each and TOKEN.encode() not in each for each in asked)
        asked.clear()
        ann.git("config", "agentscm.forge.url", secure.url)
        ann.ok(*CREATE)
        assert not asked


def test_a_proxy_that_is_silent_or_of_no_known_kind_is_an_error(ann, secure, monkeypatch):
    ann.git("config", "agentscm.forge.timeout", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{silent.getsockname()[1]}")
        assert "SOCKS proxy" in ann.fails("publication_rejected", *CREATE)["message"]
    monkeypatch.setenv("all_proxy", "socks4://user:hidden@127.0.0.1:1")
    assert "hidden" not in str(ann.fails("precondition_failed", *CREATE))


@pytest.mark.parametrize(
    ("url", "settings", "expected"),
    [
        ("gh:me/app", {"url.https://github.com/.insteadOf": "gh:"}, "https://api.github.com me/app"),
        (
            "https://github.com/me/app",
            {"url.https://mirror.invalid/.insteadOf": "https://"},
            "https://api.github.com me/app",
        ),
        ("git@work:me/app.git", {}, "https://api.github.com me/app"),
        ("ssh://git@altssh.gitlab.com:443/a/b/app.git", {}, "https://gitlab.com/api/v4 a/b/app"),
        ("git@codeberg.org:me/app.git", {}, "https://codeberg.org/api/v1 me/app"),
        ("git@git.invalid:me/app.git", {"provider": "forgejo"}, "https://git.invalid/api/v1 me/app"),
        ("https://x.invalid/git/me/app.git", {"provider": "gitea"}, "https://x.invalid/git/api/v1 me/app"),
        (
            "https://x.invalid/lab/a/b/app.git",
            {"provider": "gitlab", "url": "https://x.invalid/lab"},
            "https://x.invalid/lab/api/v4 a/b/app",
        ),
        (
            "git@unknown:me/app.git",
            {"provider": "github", "url": "https://x.invalid/api/v3", "repository": "up/app"},
            "https://x.invalid/api/v3 me/app",
        ),
    ],
)
def test_which_forge_a_remote_is_on(team, tmp_path, url, settings, expected):
    (tmp_path / "ssh").write_text(
        "Host work\nHostName ssh.github.com\nHost git.invalid\nHostName 192.0.2.1\n"
    )
    team.git("config", "core.sshCommand", f"ssh -F {tmp_path / 'ssh'}")
    team.git("remote", "add", "origin", url)
    for key, value in settings.items():
        team.git("config", key if "." in key else f"agentscm.forge.{key}", value)
    with Repository(team.path) as repo:
        found = site.find(repo, "main")
    assert f"{found.api} {found.source}" == expected
