"""Editing trees without an index."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from git_agentscm.git.repository import Repository

DIRECTORY, FILE, SUBMODULE = "40000", "100644", "160000"


class Entry(NamedTuple):
    mode: str
    oid: str


def empty(repo: Repository) -> str:
    return repo.objects.write("tree", b"")


def entry_at(repo: Repository, tree: str, path: str) -> Entry | None:
    """The file, link or submodule at a path."""
    found: Entry | None = Entry(DIRECTORY, tree)
    for name in path.split("/"):
        found = _find(repo, found.oid, name) if found and found.mode == DIRECTORY else None
    return found if found and found.mode != DIRECTORY else None


def edit(repo: Repository, tree: str | None, changes: Mapping[str, Entry | None]) -> str:
    """`tree` with each path set, or removed for None. A new path displaces whatever is in its way."""
    return _edit(repo, tree, changes) or empty(repo)


def _edit(repo: Repository, tree: str | None, changes: Mapping[str, Entry | None]) -> str | None:
    entries = _read(repo, tree) if tree else {}
    below: defaultdict[str, dict[str, Entry | None]] = defaultdict(dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            below[name][rest] = entry
        elif entry:
            entries[name] = entry
        elif name in entries and entries[name].mode != DIRECTORY:
            del entries[name]
    for name, inner in below.items():
        old = entries[name].oid if name in entries and entries[name].mode == DIRECTORY else None
        if new := _edit(repo, old, inner):
            entries[name] = Entry(DIRECTORY, new)
        elif old:
            del entries[name]
    return _write(repo, entries) if entries else None


def _find(repo: Repository, tree: str, name: str) -> Entry | None:
    size = len(tree) // 2
    # Anchored, so that the name cannot be found inside another entry.
    row = re.match(
        rb"(?s)(?:[^\0]++\0.{%d})*?0*([0-7]+) %s\0(.{%d})" % (size, re.escape(os.fsencode(name)), size),
        repo.objects.read(tree),
    )
    return Entry(row[1].decode(), row[2].hex()) if row else None


def _read(repo: Repository, tree: str) -> dict[str, Entry]:
    raw, entries, start = repo.objects.read(tree), {}, 0
    while start < len(raw):
        end = raw.index(b"\0", start)
        mode, _, name = os.fsdecode(raw[start:end]).partition(" ")
        start = end + 1 + len(tree) // 2
        entries[name] = Entry(mode.lstrip("0"), raw[end + 1 : start].hex())
    return entries


def _write(repo: Repository, entries: Mapping[str, Entry]) -> str:
    names = sorted(entries, key=lambda name: os.fsencode(name + "/" * (entries[name].mode == DIRECTORY)))
    rows = (
        os.fsencode(f"{entries[name].mode} {name}\0") + bytes.fromhex(entries[name].oid) for name in names
    )
    return repo.objects.write("tree", b"".join(rows))
