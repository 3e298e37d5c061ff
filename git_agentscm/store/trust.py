"""Which commands this clone's user has accepted: kept in the configuration, which no fetch can write."""

import hashlib
from collections.abc import Iterable

from git_agentscm.git.repository import Repository


def is_trusted(repo: Repository, command: str) -> bool:
    return repo.settings.get(_key(command)) == "true"


def grant(repo: Repository, commands: Iterable[str]) -> None:
    for command in commands:
        repo.configure(_key(command), "true")


def _key(command: str) -> str:
    return f"agentscm.{hashlib.sha256(command.encode()).hexdigest()}.trusted"
