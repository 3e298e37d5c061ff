"""Merges that earlier scans made, by object ids. Deleting the files changes no answer.

There is a file for each base and each state of whatever else decides a merge: git's version and its settings.
Attributes decide too, so a file records those of its paths, and is dropped when they differ. A merge
that a driver of the user's has a say in is not kept, since that program can change unseen.
"""

import contextlib
import json
import os
import zlib
from collections.abc import Iterable
from typing import Any

from git_agentscm import __version__
from git_agentscm.git import commits
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache

_SETTINGS = ("merge.", "diff.rename", "diff.algorithm", "diff.ignore", "filter.", "core.autocrlf", "core.eol")
_FOLDER = "collisions"
_FILES = 4
_LAYOUT = 4
_SPARE_ENTRIES = 5000


class Cache:
    def __init__(self, repo: Repository, base: str) -> None:
        self._repo, self._base = repo, base
        settings = [item for item in repo.settings.items() if item[0].startswith(_SETTINGS)]
        shallow = (repo.common_dir / "shallow").read_text() if repo.shallow else ""
        self._key = json.dumps([__version__, _LAYOUT, repo.version, settings, shallow])
        self._name = f"{_FOLDER}/{base}-{zlib.crc32(self._key.encode()):08x}"
        self._stored: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        self._paths: set[str] = set()
        self._new: dict[str, set[str]] = {}
        if found := cache.read(repo, self._name):
            key, paths, attributes, stored = found
            if key == self._key and attributes == self._attributes(paths):
                self._stored, self._paths = stored, set(paths)

    def get(self, key: str) -> Any:
        if key in self._stored:
            self._used[key] = self._stored.pop(key)
        return self._used.get(key)

    def put(self, key: str, value: object, paths: Iterable[str]) -> None:
        """`paths` are all whose content the merge may have had to combine."""
        self._used[key] = value
        self._new[key] = set(paths)

    def save(self) -> None:
        """A repository that cannot be written to is scanned all the same."""
        if not self._new:
            return
        paths = sorted(self._paths.union(*self._new.values()))
        driven = self._repo.shared(Attributes).driven(paths)
        used = {key: value for key, value in self._used.items() if driven.isdisjoint(self._new.get(key, ()))}
        entries = dict(list(self._stored.items())[-_SPARE_ENTRIES:]) | used
        cache.write(self._repo, self._name, [self._key, paths, self._attributes(paths), entries])
        with contextlib.suppress(OSError):
            for old in sorted(cache.path(self._repo, _FOLDER).iterdir(), key=os.path.getmtime)[:-_FILES]:
                old.unlink()

    def _attributes(self, paths: list[str]) -> list[str]:
        return [
            " ".join(row)
            for row in self._repo.shared(Attributes).of(commits.tree_of(self._repo, self._base), paths)
        ]
