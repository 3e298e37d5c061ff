"""The values that a shell offers for an option or an argument."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch


def find(metavar: str | None, ctx: object, parameter: object, start: str) -> list[str]:
    """What a parameter that help shows as `metavar` can be in this repository."""
    found: Iterable[str] = ()
    with contextlib.suppress(Error), Repository(Path.cwd()) as repo:
        if metavar == "REMOTE":
            found = remotes.names(repo)
        elif metavar in ("REV", "BRANCH", "REMOTE/BRANCH"):
            kinds = ["refs/remotes", "refs/heads", *(["refs/tags"] if metavar == "REV" else [])]
            found = [ref.split("/", 2)[2] for ref in refs.read(repo, *kinds)]
        elif metavar == "PATCH":
            found = _column("patch.list", "patches", "name")
        elif metavar in ("DRAFT", "REVIEW"):
            found = _column(f"{metavar.lower()}.list", "items", f"{metavar.lower()}_id")
        elif metavar == "REQUEST":
            found = _column("pr.list", "items", "branch")
        elif metavar == "DOCUMENT":
            found = _column("memory.list", "items", "path")
        elif metavar == "OPERATION":
            found = _column("log", "operations", "id")
    return [value for value in found if value.startswith(start)]


def _column(name: str, table: str, column: str) -> list[str]:
    result = dispatch(name, "execute", {}, Caller()).model_dump().get("result")
    return [row[column] for row in result[table]] if result else []
