"""A password or token goes only where it is meant to, and is never shown or stored."""

import http.server
import json
import threading

import pytest

from git_agentscm.forge import site, tokens
from git_agentscm.git.repository import Repository


@pytest.fixture
def refusing(monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic realm=test")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "url", ["http://me:made-up@{}/f.git", "http://made-up@{}/f.git", "http://{}/f.git?t=made-up"]
)
def test_a_refused_password_is_neither_shown_nor_retryable(series, refusing, url):
    series.git("remote", "set-url", "--push", "origin", url.format(refusing))
    series.git("remote", "set-url", "upstream", url.format(refusing))
    for command in ("publish", "sync", "rebase", "lease list --remote origin", "gc --remote origin"):
        error = series.envelope(*command.split())["error"]
        assert "made-up" not in json.dumps(error) and not error["retryable"], error


def test_the_record_has_no_token_of_upstreams_url(fork):
    fork.commit("Mine", {"mine": "1\n"})
    fork.git("remote", "set-url", "upstream", "https://me:made-up@example.invalid/up.git?token=made-up")
    assert fork.ok("init", "--upstream", "upstream/main")["upstream_url"] == "https://example.invalid/up.git"
    fork.ok("publish")
    assert not fork.origin.holds("made-up")


@pytest.mark.parametrize(
    ("provider", "api", "more", "expected"),
    [
        ("github", "https://api.github.com", {}, "GH_TOKEN"),
        ("github", "https://api.corp.ghe.com", {}, "GH_TOKEN"),
        ("github", "https://git.example.com/api/v3", {}, None),
        ("github", "https://api.github.com.example.com", {}, None),
        ("github", "http://127.0.0.1:3000/api/v1", {}, None),
        ("github", "https://git.example.com/api/v3", {"GH_ENTERPRISE_TOKEN": "x"}, "GH_ENTERPRISE_TOKEN"),
        (
            "github",
            "https://git.example.com/api/v3",
            {"GITHUB_API_URL": "https://git.example.com/api/v3"},
            "GH_TOKEN",
        ),
        ("gitlab", "https://gitlab.com/api/v4", {}, "GITLAB_TOKEN"),
        ("gitlab", "https://git.example.com/api/v4", {}, None),
        ("gitlab", "https://git.example.com/api/v4", {"GITLAB_HOST": "git.example.com"}, "GITLAB_TOKEN"),
        ("gitlab", "https://gitlab.com/api/v4", {"GITLAB_HOST": "git.example.com"}, None),
    ],
)
def test_a_token_is_only_for_its_own_host(team, provider, api, more, expected):
    with Repository(team.path) as repo:
        repo.env |= dict.fromkeys(("GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN"), "x") | more
        token = tokens.find(repo, site.Site(provider, api, "me/project", "me/project", "origin"))
    assert (token and token.origin) == expected
