"""Paths as the user gives them, and whether paths lie within one another."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository


def from_root(repo: Repository, given: str) -> str:
    """A path that is absolute or relative to where the command began, as git names it. The root is empty.

    Links to folders are followed, since git tracks nothing behind one.
    """
    if not given or any(c == "\0" or "\ud800" <= c < "\udc80" or "\udcff" < c <= "\udfff" for c in given):
        raise invalid("paths", "a path is empty, or has a NUL or half a surrogate pair")
    folder, name = os.path.split(os.path.normpath((repo.cwd if repo.bare else repo.start) / given))
    path = os.path.relpath(spelling.real(folder) / name, repo.cwd)
    if path == ".." or path.startswith("../"):
        path = os.path.relpath(spelling.real(f"{folder}/{name}"), repo.cwd)
    typed, path = path, spelling.stored(repo.cwd, path)
    if path.partition("/")[0] in ("..", ".git"):
        raise invalid("paths", f"{given} is not among the files of the working tree, {repo.cwd}")
    path = precomposed(repo, path, repo.cwd)
    if path != typed or not f"{folder}/{name}".endswith(path):
        path = _as_tracked(repo, path)
    return "" if path == "." else path


def _as_tracked(repo: Repository, path: str) -> str:
    """Git keeps its own spelling of a file that was renamed only in case."""
    if repo.bare or not repo.ignores_case:
        return path
    files = repo.fields("ls-files", "-z", "--", f":(icase,literal){path}")
    found = [file[: len(path)] for file in files if path != "."]
    return found[0] if found and path not in found else path


def precomposed(repo: Repository, name: str, start: Path) -> str:
    """As `core.precomposeUnicode` has it, unless this disk has a file by the other form alone."""
    composed = unicodedata.normalize("NFC", name)
    if composed == name or not repo.enabled("core.precomposeunicode"):
        return name
    return name if os.path.lexists(start / name) and not os.path.lexists(start / composed) else composed


def folders(path: str) -> Iterator[str]:
    """Each folder that holds `path`, ending with the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class PathSet:
    """Some paths, each with all that lies below it. `key` maps a path to the form that is compared."""

    def __init__(self, paths: Iterable[str], key: Callable[[str], str] = str) -> None:
        self._key = key
        self._paths = set(map(key, paths))
        self._folders = {folder for path in self._paths for folder in folders(path)}

    def covers(self, path: str) -> bool:
        path = self._key(path)
        return path in self._paths or not self._paths.isdisjoint(folders(path))

    def overlaps(self, path: str) -> bool:
        return self._key(path) in self._folders or self.covers(path)


def matcher(repo: Repository, given: Iterable[str]) -> Callable[[str], bool]:
    """For files, folders and patterns as the user gives them."""
    named = [from_root(repo, text) for text in given]
    exact, patterns = PathSet(named), [name for name in named if set(name) & set("*?[")]
    return cache(lambda path: exact.overlaps(path) or any(fnmatchcase(path, each) for each in patterns))
