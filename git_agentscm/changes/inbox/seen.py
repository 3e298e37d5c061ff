"""Which messages an identity has seen in this clone. A hook asks here first, so this loads little."""

from git_agentscm.core.sessions import digest
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache
from git_agentscm.store.unions import REVIEWS, WORK

FOLDER = "inbox"


def read(repo: Repository, name: str) -> list[str]:
    return list((cache.read(repo, digest(name), FOLDER) or {}).get("ids", []))


def write(repo: Repository, name: str, ids: list[str], state: list[str] | None) -> None:
    """`state` is that of the records, if nothing in them is left unseen."""
    cache.write(repo, digest(name), {"ids": ids, "state": state}, FOLDER)


def state_of_records(repo: Repository) -> list[str]:
    found = (repo.objects.info(name) for name in (f"{REVIEWS}:reviews", f"{WORK}:{FOLDER}"))
    return [each.oid if each else "" for each in found]


def may_have_news(repo: Repository, name: str) -> bool:
    state = state_of_records(repo)
    return any(state) and (cache.read(repo, digest(name), FOLDER) or {}).get("state") != state
