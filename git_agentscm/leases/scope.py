"""What a lease can be on: an exact path, or `dir/**`."""

import os
import unicodedata
from collections.abc import Iterable
from functools import partial

from git_agentscm.git.checkout import paths
from git_agentscm.git.checkout.paths import PathSet
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository


def parse(repo: Repository, given: Iterable[str]) -> list[str]:
    """Sorted, and relative to the root. A folder means all that is in it."""
    return sorted({_parse(repo, text) for text in given})


def _parse(repo: Repository, given: str) -> str:
    whole = given.endswith(("/", "/**")) or given == "**"
    path = paths.from_root(repo, given.removesuffix("**") + "." if whole else given)
    place = repo.cwd / path
    if "*" in path and not os.path.lexists(place):
        raise invalid("paths", f"{given} is a pattern, and a lease takes exact paths and DIR/** only")
    if whole or not path or (not repo.bare and place.is_dir() and not place.is_symlink()):
        return f"{path}/**".removeprefix("/")
    return path


def of(repo: Repository, leased: Iterable[str]) -> PathSet:
    """Names that this file system takes for one file compare equal."""
    return PathSet(leased, partial(_key, repo.ignores_case))


def _key(ignore_case: bool, path: str) -> str:
    stem = "" if path == "**" else unicodedata.normalize("NFC", path.removesuffix("/**"))
    return stem.casefold() if ignore_case else stem
