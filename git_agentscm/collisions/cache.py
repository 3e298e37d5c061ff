"""Merges that earlier scans made, by object ids. Deleting the files changes no answer.

There is a file for each base and each state of whatever else decides a merge: git's version and its settings.
Attributes decide too, so a file records those of its paths, and is dropped when they differ.
"""

import contextlib
import json
import os
import zlib
from collections.abc import Iterable
from typing import Any

from git_agentscm import __version__
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache

_SETTINGS = ("merge.", "diff.rename", "diff.algorithm", "diff.ignore", "filter.", "core.autocrlf", "core.eol")
_FOLDER = "collisions"
_FILES = 4
_SPARE_ENTRIES = 5000


class Cache:
    def __init__(self, repo: Repository, base: str) -> None:
        self._repo = repo
        settings = [item for item in repo.settings.items() if item[0].startswith(_SETTINGS)]
        shallow = (repo.common_dir / "shallow").read_text() if repo.shallow else ""
        self._key = json.dumps([__version__, repo.version, settings, shallow])
        self._name = f"{_FOLDER}/{base}-{zlib.crc32(self._key.encode()):08x}"
        self._stored: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        self._paths: set[str] = set()
        self._changed = False
        if found := cache.read(repo, self._name):
            key, paths, attributes, stored = found
            if key == self._key and attributes == self._attributes(paths):
                self._stored, self._paths = stored, set(paths)

    def get(self, key: str) -> Any:
        if key in self._stored:
            self._used[key] = self._stored.pop(key)
        return self._used.get(key)

    def put(self, key: str, value: object, paths: Iterable[str] = ()) -> None:
        self._used[key] = value
        self._paths.update(paths)
        self._changed = True

    def save(self) -> None:
        """A repository that cannot be written to is scanned all the same."""
        if not self._changed:
            return
        paths = sorted(self._paths)
        entries = dict(list(self._stored.items())[-_SPARE_ENTRIES:]) | self._used
        cache.write(self._repo, self._name, [self._key, paths, self._attributes(paths), entries])
        with contextlib.suppress(OSError):
            for old in sorted(cache.path(self._repo, _FOLDER).iterdir(), key=os.path.getmtime)[:-_FILES]:
                old.unlink()

    def _attributes(self, paths: list[str]) -> list[str]:
        args = ("check-attr", "-z", "--stdin", "merge", "conflict-marker-size", "text", "eol", "filter")
        fields = self._repo.fields(*args, stdin=lines(paths, "\0")) if paths else []
        rows = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
        return [" ".join(row) for row in rows if row[2] != "unspecified"]
