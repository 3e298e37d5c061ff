"""The token for a forge. One that is meant for another host is never used."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from git_agentscm.forge.site import Site, is_loopback
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import rows_of


class Token(NamedTuple):
    """`origin` says where it came from. With `user`, it may be that user's password."""

    secret: str
    origin: str
    user: str | None = None

    def __repr__(self) -> str:
        return f"the token from {self.origin}"


def find(repo: Repository, site: Site) -> Token | None:
    """From the environment, or else from git's credential helper, which is not allowed to prompt."""
    given = (
        Token(value, name) for name in _variables(repo.env, site) if (value := repo.env.get(name, "").strip())
    )
    found = next(given, None) or _from_helper(repo, site)
    is_a_password = found and found.user and site.provider == "gitea"
    if found and not is_a_password and not re.fullmatch(r"[\x21-\x7e]+", found.secret):
        raise Error("forbidden", f"{found!r} has a space, or another character that no token has")
    return found


def _variables(env: Mapping[str, str], site: Site) -> tuple[str, ...]:
    """Those whose token is meant for this host, as `gh`, `glab` and `tea` read them. A CI job says which host
    its own token is for. The forge's API on this machine is a tunnel or a proxy, and gets the token too.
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
    if site.provider == "gitea":
        in_a_job = named_by("GITHUB_SERVER_URL", "FORGEJO_SERVER_URL")
        meant = in_a_job or named_by("GITEA_INSTANCE_URL") or is_loopback(host)
        return ("GITEA_TOKEN", "FORGEJO_TOKEN") if meant else ()
    public, enterprise = ("GH_TOKEN", "GITHUB_TOKEN"), ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
    if host == "api.github.com" or host.endswith(".ghe.com"):
        return public
    if named_by("GITHUB_API_URL") or (is_loopback(host) and api.path in ("", "/api/v3")):
        return *enterprise, *public
    return enterprise


def _from_helper(repo: Repository, site: Site) -> Token | None:
    asked = f"url={site.git_url}\n\n"
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS": "", "GCM_INTERACTIVE": "never"}
    done = repo.attempt(
        "-c", "credential.interactive=false", "credential", "fill", stdin=asked.encode(), env=quiet
    )
    said = dict(row.partition("=")[::2] for row in rows_of(os.fsdecode(done.stdout)))
    secret = None if done.returncode else said.get("password")
    return Token(secret, "git's credential helper", said.get("username")) if secret else None


def missing(site: Site) -> Error:
    for_the_host = (
        f"GITEA_TOKEN with GITEA_INSTANCE_URL=https://{site.host}"
        if site.provider == "gitea"
        else f"GITLAB_TOKEN with GITLAB_HOST={site.host}"
    )
    variables = " or ".join(_variables({}, site)) or for_the_host
    return Error(
        "forbidden",
        f"there is no token for {site.host}",
        causes=[f"set {variables}, or store one with git's credential helper"],
    )
