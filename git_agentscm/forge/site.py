"""Which forge a remote is on, and the token for it."""

import contextlib
import ipaddress
import os
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from git_agentscm.git import remotes
from git_agentscm.git.errors import Error, git_command, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import binding
from git_agentscm.store.model import seconds

Provider = Literal["github", "gitlab"]
SETTINGS = "agentscm.forge"
# Only these are known by name. A token must not go to a host because it is called github.something.
_KNOWN: dict[str, Provider] = {"github.com": "github", "ssh.github.com": "github", "gitlab.com": "gitlab"}
_REPOSITORY = r"(?!.*(^|/)\.{1,2}(/|$))[\w.-]+(/[\w.-]+)*"


class Site(NamedTuple):
    """`api` has no slash at its end. Branches go to `remote`, which is `source` there, and requests are
    opened in `repository`.
    """

    provider: Provider
    api: str
    repository: str
    source: str
    remote: str

    @property
    def host(self) -> str:
        return urlsplit(self.api).netloc.removeprefix("api." if self.provider == "github" else "")

    def is_at(self, host: str) -> bool:
        """Whether a remote's URL with this host names a repository of this forge."""
        return self.host.partition(":")[0] == host.removeprefix("ssh.").partition(":")[0]


class Token(NamedTuple):
    """`origin` says where it came from."""

    secret: str
    origin: str

    def __repr__(self) -> str:
        return f"the token from {self.origin}"


def setting(repo: Repository, name: str) -> str | None:
    return repo.settings.get(f"{SETTINGS}.{name}".lower(), "").strip() or None


def timeout(repo: Repository) -> int:
    given = setting(repo, "timeout") or "20"
    try:
        return seconds(given + ("s" if given.isdigit() else ""))
    except ValueError as error:
        raise invalid(None, f"{SETTINGS}.timeout: {error}") from None


def locate(repo: Repository, remote: str) -> tuple[str, str] | None:
    """The host and the repository in a remote's URL, unless that is a path."""
    address = remotes.shareable_url(
        repo, repo.settings.get(f"remote.{remote}.pushurl") or remotes.url(repo, remote)
    )
    if "://" in address:
        parts = urlsplit(address)
        host, path = parts.netloc if parts.scheme == "https" else parts.hostname, parts.path
    else:
        found = re.fullmatch(r"(?:[^@/]+@)?([^:/]+):(.+)", address)
        host, path = found.groups() if found else (None, "")
    return (host.lower(), path.strip("/").removesuffix(".git")) if host else None


def find(repo: Repository, branch: str | None, given: str | None = None) -> Site:
    bound = binding.of_branch(repo, branch)
    remote = given or (
        binding.downstream(repo, bound) if bound else binding.likely_downstream(repo, branch or "", None)
    )
    if not remote or remote not in remotes.names(repo):
        problem = f"there is no remote {remote}" if remote else "there is no remote to push to"
        raise Error("precondition_failed", problem, suggest="git remote -v")
    host, path = locate(repo, remote) or ("", "")
    url, named = setting(repo, "url"), (setting(repo, "provider") or "").lower()
    if url and not re.fullmatch(r"\w+://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:[0-9]{1,5})?(/[\w./~-]*)?", url, re.A):
        raise invalid(None, f"{SETTINGS}.url must be a plain URL, without credentials or a query")
    if named not in ("", "github", "gitlab"):
        raise invalid(None, f"{SETTINGS}.provider is {named[:40]}, and can be github or gitlab")
    known = _KNOWN.get((urlsplit(url).hostname or "").removeprefix("api.") if url else host)
    provider: Provider | None = "github" if named == "github" else "gitlab" if named else known
    repository = (setting(repo, "repository") or path).strip("/").removesuffix(".git")
    for name, value in (("provider", provider), ("url", url or host), ("repository", repository)):
        if not value:
            example = {"provider": "PROVIDER", "url": "https://HOST/api/v3", "repository": "OWNER/NAME"}[name]
            message = f"the URL of {remote} does not tell the forge's {name}"
            causes = ["it can be github or gitlab"] if name == "provider" else []
            suggest = git_command("config", f"{SETTINGS}.{name}", example)
            raise Error("forge_unknown", message, causes=causes, suggest=suggest)
    assert provider
    site = Site(provider, _api(provider, url, host), checked(repository, provider), repository, remote)
    return site._replace(source=checked(path, provider)) if path and site.is_at(host) else site


def checked(repository: str, provider: Provider) -> str:
    if not re.fullmatch(_REPOSITORY, repository, re.A) or (
        provider == "github" and repository.count("/") != 1
    ):
        raise invalid(
            None, f"{repository[:200]} cannot be a repository on {provider}; it is written OWNER/NAME"
        )
    return repository


def _api(provider: Provider, url: str | None, host: str) -> str:
    web_host = host.removeprefix("ssh.") if host in _KNOWN else host
    parts = urlsplit(url or f"https://{web_host}")
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname or "")):
        raise invalid(None, f"{SETTINGS}.url must begin with https://, since the token goes there")
    root = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    if provider == "gitlab":
        return root.removesuffix("/api/v4") + "/api/v4"
    return (
        "https://api.github.com" if parts.hostname == "github.com" else root + ("/api/v3" if not url else "")
    )


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def token(repo: Repository, site: Site) -> Token | None:
    """From the environment, or else from git's credential helper, which is not allowed to prompt."""
    given = (
        Token(value, name) for name in _variables(repo.env, site) if (value := repo.env.get(name, "").strip())
    )
    found = next(given, None) or _from_helper(repo, site)
    if found and not re.fullmatch(r"[\x21-\x7e]+", found.secret):
        raise Error("forbidden", f"{found!r} has a space, or another character that no token has")
    return found


def _variables(env: Mapping[str, str], site: Site) -> tuple[str, ...]:
    """Those whose token is meant for this host, as `gh` and `glab` read them. A CI job says which host its
    own token is for. The forge's own API on this machine is a tunnel or a proxy, and gets the token too.
    """
    api = urlsplit(site.api)
    host = api.hostname or ""

    def named_by(*names: str) -> bool:
        values = (env[name] for name in names if env.get(name))
        return any(urlsplit(each if "://" in each else f"//{each}").hostname == host for each in values)

    if site.provider == "gitlab":
        names = ("GITLAB_HOST", "CI_SERVER_URL")
        usual = host == "gitlab.com" and not env.get("GITLAB_HOST")
        return ("GITLAB_TOKEN",) if usual or named_by(*names) or is_loopback(host) else ()
    public, enterprise = ("GH_TOKEN", "GITHUB_TOKEN"), ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
    if host == "api.github.com" or host.endswith(".ghe.com"):
        return public
    if named_by("GITHUB_API_URL") or (is_loopback(host) and api.path in ("", "/api/v3")):
        return *enterprise, *public
    return enterprise


def _from_helper(repo: Repository, site: Site) -> Token | None:
    asked = f"protocol={urlsplit(site.api).scheme}\nhost={site.host}\npath={site.source}.git\n\n"
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    done = repo.attempt(
        "-c", "credential.interactive=false", "credential", "fill", stdin=asked.encode(), env=quiet
    )
    said = dict(row.partition("=")[::2] for row in os.fsdecode(done.stdout).splitlines())
    secret = None if done.returncode else said.get("password")
    return Token(secret, "git's credential helper") if secret else None


def no_token(site: Site) -> Error:
    variables = " or ".join(_variables({}, site)) or f"GITLAB_TOKEN with GITLAB_HOST={site.host}"
    return Error(
        "forbidden",
        f"there is no token for {site.host}",
        causes=[f"set {variables}, or store one with git's credential helper"],
    )
