"""Which forge a remote is on."""

import contextlib
import ipaddress
import re
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from git_agentscm.forge import addresses
from git_agentscm.forge.addresses import Address
from git_agentscm.git import remotes
from git_agentscm.git.errors import Error, git_command, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import binding
from git_agentscm.store.model import seconds

Provider = Literal["github", "gitlab", "gitea"]
SETTINGS = "agentscm.forge"
# Only these are known by name. A token must not go to a host because it is called github.something.
_KNOWN: dict[str, Provider] = {
    "github.com": "github",
    "gitlab.com": "gitlab",
    "gitea.com": "gitea",
    "codeberg.org": "gitea",
}
_NAMED: dict[str, Provider] = {"github": "github", "gitlab": "gitlab", "gitea": "gitea", "forgejo": "gitea"}
_API_PATHS: dict[Provider, str] = {"github": "/api/v3", "gitlab": "/api/v4", "gitea": "/api/v1"}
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

    @property
    def folder(self) -> str:
        """The path that the forge is served under, with a slash at its end, or empty."""
        path = urlsplit(self.api).path.removesuffix(_API_PATHS[self.provider]).strip("/")
        return f"{path}/" if path else ""

    @property
    def git_url(self) -> str:
        """What git's settings and credentials for this forge are looked up by."""
        return f"{urlsplit(self.api).scheme}://{self.host}/{self.folder}{self.source}.git"

    def is_at(self, host: str) -> bool:
        """Whether a remote's URL with this host names a repository of this forge."""
        return _bare(self.host) == _bare(host)

    def repository_at(self, address: Address) -> str:
        """Over ssh, a forge's folder is no part of the path."""
        return address.path if address.scheme == "ssh" else address.path.removeprefix(self.folder)


def _bare(host: str) -> str:
    """Without a port, or the name under which a public forge takes ssh on port 443."""
    return re.sub(r"^(alt)?ssh\.|:[0-9]+$", "", host)


def setting(repo: Repository, name: str) -> str | None:
    return repo.settings.get(f"{SETTINGS}.{name}".lower(), "").strip() or None


def timeout(repo: Repository) -> int:
    given = setting(repo, "timeout") or "20"
    try:
        return seconds(given + ("s" if given.isdigit() else ""))
    except ValueError as error:
        raise invalid(None, f"{SETTINGS}.timeout: {error}") from None


def locate(repo: Repository, remote: str) -> Address | None:
    """Of the addresses that a remote stands for, the one that is a forge's. None for a path."""
    written, named = addresses.of_remote(repo, remote), urlsplit(setting(repo, "url") or "").netloc.lower()

    def is_a_forge(address: Address) -> bool:
        return _bare(address.host) in (*_KNOWN, _bare(named), _bare(named.removeprefix("api.")))

    if found := next(filter(is_a_forge, written), None):
        return found
    real = [addresses.behind_alias(repo, address) for address in written]
    if found := next(filter(is_a_forge, real), None):
        return found
    # A name with a dot is the web server's too, even if ssh goes to another address for it.
    return (written[0] if "." in written[0].host else real[0]) if written else None


def find(repo: Repository, branch: str | None, given: str | None = None) -> Site:
    bound = binding.of_branch(repo, branch)
    remote = given or (
        binding.downstream(repo, bound) if bound else binding.likely_downstream(repo, branch or "", None)
    )
    if not remote or remote not in remotes.names(repo):
        problem = f"there is no remote {remote}" if remote else "there is no remote to push to"
        raise Error("precondition_failed", problem, suggest="git remote -v")
    url, named = setting(repo, "url"), (setting(repo, "provider") or "").lower()
    if url and not re.fullmatch(r"\w+://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:[0-9]{1,5})?(/[\w./~-]*)?", url, re.A):
        raise invalid(None, f"{SETTINGS}.url must be a plain URL, without credentials or a query")
    if named and named not in _NAMED:
        raise invalid(None, f"{SETTINGS}.provider is {named[:40]}, and can be {', '.join(_NAMED)}")
    address = locate(repo, remote)
    host = (urlsplit(url).hostname or "").removeprefix("api.") if url else address.host if address else ""
    if not (provider := _NAMED.get(named) or _KNOWN.get(_bare(host))):
        raise _unknown(remote, "provider", "PROVIDER", f"it can be {', '.join(_NAMED)}")
    if not (root := url or (address and _root(provider, address))):
        raise _unknown(remote, "url", f"https://HOST{_API_PATHS[provider]}")
    site = Site(provider, _api(provider, root), "", "", remote)
    path = site.repository_at(address) if address else ""
    if not (repository := (setting(repo, "repository") or path).strip("/").removesuffix(".git")):
        raise _unknown(remote, "repository", "OWNER/NAME")
    # Under whatever name the host goes, the branch is pushed to the repository that the URL names.
    is_named = address and path and (site.is_at(address.host) or _is_a_name(path, provider))
    source = path if is_named else repository
    return site._replace(repository=checked(repository, provider), source=checked(source, provider))


def _unknown(remote: str, name: str, example: str, *causes: str) -> Error:
    message = f"the URL of {remote} does not show the forge's {name}"
    suggest = git_command("config", f"{SETTINGS}.{name}", example)
    return Error("forge_unknown", message, causes=list(causes), suggest=suggest)


def _is_a_name(repository: str, provider: Provider) -> bool:
    return bool(re.fullmatch(_REPOSITORY, repository, re.A)) and (
        provider == "gitlab" or repository.count("/") == 1
    )


def checked(repository: str, provider: Provider) -> str:
    if not _is_a_name(repository, provider):
        raise invalid(
            None, f"{repository[:200]} cannot be a repository on {provider}; it is written OWNER/NAME"
        )
    return repository


def _root(provider: Provider, address: Address) -> str:
    """Gitea has no subgroups, so what comes before an owner is the folder that it is served under."""
    is_plain = address.scheme == "http" and is_loopback(urlsplit(f"//{address.host}").hostname or "")
    host = address.host if is_plain or address.scheme == "https" else re.sub(r":[0-9]+$", "", address.host)
    folders = address.path.split("/")[:-2] if provider == "gitea" and address.scheme != "ssh" else []
    web = "/".join([_bare(host) if _bare(host) in _KNOWN else host, *folders])
    return f"{'http' if is_plain else 'https'}://{web}{_API_PATHS[provider]}"


def _api(provider: Provider, url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname or "")):
        raise invalid(None, f"{SETTINGS}.url must begin with https://, since the token goes there")
    root = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    if provider == "github":
        return "https://api.github.com" if parts.hostname == "github.com" else root
    return root.removesuffix(_API_PATHS[provider]) + _API_PATHS[provider]


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"
