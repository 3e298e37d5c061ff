"""A forge to talk to. Only this loads httpx, so that what merely reads our records needs no extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from git_agentscm.forge import tokens
from git_agentscm.forge.provider import Forge, Unanswered
from git_agentscm.forge.site import Site
from git_agentscm.git.errors import Error, missing_extra
from git_agentscm.git.repository import Repository


def connect(repo: Repository, site: Site, *, writing: bool) -> Forge:
    """Nothing is sent yet. A public repository can be read without a token."""
    try:
        from git_agentscm.forge.providers.client import Client
    except ModuleNotFoundError:
        raise missing_extra("forge") from None
    if not (token := tokens.find(repo, site)) and writing:
        raise tokens.missing(site)
    return site.dialect.forge(Client(repo, site, token))


@contextmanager
def answers() -> Iterator[None]:
    """Around calls of a forge: a reply of another shape than its API describes is no answer."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Unanswered(
            Error("forge_unavailable", "the forge's reply is not what its API describes")
        ) from None
