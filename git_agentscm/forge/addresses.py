"""The host and path that a remote's URL stands for, once git and ssh have rewritten it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from git_agentscm.git import remotes
from git_agentscm.git.process import readable
from git_agentscm.git.repository import Repository


class Address(NamedTuple):
    """`host` has a port only where `scheme` is http or https."""

    scheme: str
    host: str
    path: str


def of_remote(repo: Repository, remote: str) -> list[Address]:
    """After `insteadOf`, and then as it is written, since that may also lead to a mirror. A path has none."""
    written = repo.settings.get(f"remote.{remote}.pushurl") or repo.settings[f"remote.{remote}.url"]
    used = remotes.used_urls(repo, remote, push=True)[0]
    found = (_parsed(remotes.shareable_url(repo, url)) for url in (used, written))
    return list(dict.fromkeys(filter(None, found)))


def _parsed(url: str) -> Address | None:
    if "://" in url:
        parts = urlsplit(url)
        scheme = parts.scheme if parts.scheme in ("http", "https") else "ssh"
        host, path = parts.hostname if scheme == "ssh" else parts.netloc, parts.path
    else:
        found = re.fullmatch(r"(?:[^@/]+@)?([^:/]+):(.+)", url)
        scheme, (host, path) = "ssh", found.groups() if found else (None, "")
    return Address(scheme, host.lower(), path.strip("/").removesuffix(".git")) if host else None


def behind_alias(repo: Repository, address: Address) -> Address:
    """With the host that ssh's configuration has for it. `ssh -G` connects to nothing."""
    variant = repo.env.get("GIT_SSH_VARIANT") or repo.settings.get("ssh.variant", "ssh")
    if address.scheme != "ssh" or variant not in ("ssh", "auto") or address.host.startswith("-"):
        return address
    command = repo.env.get("GIT_SSH_COMMAND") or repo.settings.get("core.sshcommand") or '"${GIT_SSH:-ssh}"'
    said = repo.attempt("-c", f'{command} -G "$1"', "sh", address.host, program="sh")
    found = re.search(r"(?m)^hostname ([\w.-]+)$", readable(said.stdout))
    return address._replace(host=found[1].lower()) if found else address
