"""Which forge a remote is on."""

import contextlib
import ipaddress
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from git_agentscm.core.forks import binding
from git_agentscm.forge import addresses
from git_agentscm.forge.addresses import Address
from git_agentscm.forge.provider import Dialect, Provider, dialect, dialects
from git_agentscm.git import remotes
from git_agentscm.git.errors import Error, git_command, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import seconds

SETTINGS = "agentscm.forge"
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
    def dialect(self) -> Dialect:
        return dialect(self.provider)

    @property
    def host(self) -> str:
        return urlsplit(self.api).netloc.removeprefix(self.dialect.api_prefix)

    @property
    def folder(self) -> str:
        """The path that the forge is served under, with a slash at its end, or empty."""
        path = urlsplit(self.api).path.removesuffix(self.dialect.api_path).strip("/")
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


def _provider_at(host: str) -> Provider | None:
    return next((provider for provider, each in dialects().items() if _bare(host) in each.hosts), None)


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
        is_named = _bare(address.host) in (_bare(named), _bare(named.removeprefix("api.")))
        return is_named or bool(_provider_at(address.host))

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
        raise unmet(problem, "git remote -v")
    url, named = setting(repo, "url"), (setting(repo, "provider") or "").lower()
    if url and not re.fullmatch(r"\w+://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:[0-9]{1,5})?(/[\w./~-]*)?", url, re.A):
        raise invalid(None, f"{SETTINGS}.url must be a plain URL, without credentials or a query")
    known = {
        name: provider for provider, each in dialects().items() for name in (provider, *each.other_names)
    }
    if named and named not in known:
        raise invalid(None, f"{SETTINGS}.provider is {named[:40]}, and can be {', '.join(known)}")
    address = locate(repo, remote)
    host = (urlsplit(url).hostname or "").removeprefix("api.") if url else address.host if address else ""
    if not (provider := known.get(named) or _provider_at(host)):
        raise _unknown(remote, "provider", "PROVIDER", f"it can be {', '.join(known)}")
    if not (root := url or (address and _root(provider, address))):
        raise _unknown(remote, "url", f"https://HOST{dialect(provider).api_path}")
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
        dialect(provider).has_subgroups or repository.count("/") == 1
    )


def checked(repository: str, provider: Provider) -> str:
    if not _is_a_name(repository, provider):
        raise invalid(
            None, f"{repository[:200]} cannot be a repository on {provider}; it is written OWNER/NAME"
        )
    return repository


def _root(provider: Provider, address: Address) -> str:
    """Without subgroups, what comes before an owner can be the folder that the forge is served under."""
    is_plain = address.scheme == "http" and is_loopback(urlsplit(f"//{address.host}").hostname or "")
    host = address.host if is_plain or address.scheme == "https" else re.sub(r":[0-9]+$", "", address.host)
    has_folder = dialect(provider).can_be_in_a_folder and address.scheme != "ssh"
    folders = address.path.split("/")[:-2] if has_folder else []
    web = "/".join([_bare(host) if _provider_at(host) else host, *folders])
    return f"{'http' if is_plain else 'https'}://{web}{dialect(provider).api_path}"


def _api(provider: Provider, url: str) -> str:
    parts, its = urlsplit(url), dialect(provider)
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname or "")):
        raise invalid(None, f"{SETTINGS}.url must begin with https://, since the token goes there")
    root = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    if its.api_prefix:
        return f"https://{its.api_prefix}{parts.hostname}" if parts.hostname in its.hosts else root
    return root.removesuffix(its.api_path) + its.api_path


def is_named_by(env: Mapping[str, str], host: str, *variables: str) -> bool:
    values = (env[name] for name in variables if env.get(name))
    return any(urlsplit(each if "://" in each else f"//{each}").hostname == host for each in values)


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"
