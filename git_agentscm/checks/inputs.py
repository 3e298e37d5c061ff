"""The digest of what a check's `inputs` match in a tree. A folder counts by its id, and is not listed."""

import hashlib
import json
import os
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from git_agentscm import __version__
from git_agentscm.core import globs
from git_agentscm.git import trees
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store import cache

_REMEMBERED = 200


class Inputs:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._digests: dict[str, str | None] = {}
        self._matches: dict[tuple[str, str], list[str]] = {}
        self.unmatched: set[str] = set()

    def digest(self, declared: Sequence[str], tree: str) -> str | None:
        """None if a glob matches nothing, as a mistyped one would."""
        key = json.dumps([__version__, tree, *declared])
        if key in self._remembered:
            return self._remembered[key]
        if key not in self._digests:
            found = {glob: self._matching(glob, tree) for glob in declared}
            self.unmatched |= {glob for glob, rows in found.items() if not rows}
            listed = "\0".join(sorted({row for rows in found.values() for row in rows}))
            digest = hashlib.sha256(os.fsencode(listed)).hexdigest()
            self._digests[key] = digest if all(found.values()) else None
        return self._digests[key]

    def remember(self) -> None:
        """Matching a glob in a large tree takes longer than all else that a cached `verify` does."""
        if new := {key: digest for key, digest in self._digests.items() if digest}:
            kept = dict(list((self._remembered | new).items())[-_REMEMBERED:])
            cache.write(self._repo, "inputs", kept)

    @cached_property
    def _remembered(self) -> dict[str, str]:
        return cache.read(self._repo, "inputs") or {}

    def _matching(self, glob: str, tree: str) -> list[str]:
        """Only the folder that the glob starts in is read."""
        segments = glob.split("/")
        start = list(takewhile(globs.is_literal, segments))
        rest, entry = "/".join(segments[len(start) :]), trees.anything_at(self._repo, tree, start)
        if not entry or (rest and entry.mode != trees.DIRECTORY):
            return []
        if rest in ("", "**"):
            return [_row(entry, start)]
        if (key := (glob, entry.oid)) not in self._matches:
            deep = "/" in rest or "**" in rest
            below = (trees.files if deep else trees.entries)(self._repo, entry.oid)
            matches = globs.matcher([rest, f"{rest}/**"])
            # The glob may match files inside a submodule, which the tree does not list.
            matched = (
                p for p, each in below.items() if matches(p) or (deep and each.mode == trees.SUBMODULE)
            )
            self._matches[key] = [_row(below[path], [*start, path]) for path in matched]
        return self._matches[key]


def _row(entry: Entry, path: Sequence[str]) -> str:
    return f"{entry.mode} {entry.oid} {'/'.join(path)}"
