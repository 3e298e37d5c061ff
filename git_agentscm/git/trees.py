"""Editing trees without an index."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository

DIRECTORY, FILE, SUBMODULE = "40000", "100644", "160000"


class Entry(NamedTuple):
    mode: str
    oid: str


def empty(repo: Repository) -> str:
    return repo.objects.write("tree", b"")


def anything_at(repo: Repository, tree: str, segments: Sequence[str]) -> Entry | None:
    found: Entry | None = Entry(DIRECTORY, tree)
    for name in segments:
        found = _find(repo, found.oid, name) if found and found.mode == DIRECTORY else None
    return found


def entry_at(repo: Repository, tree: str, path: str) -> Entry | None:
    """The file, link or submodule at a path."""
    found = anything_at(repo, tree, path.split("/"))
    return found if found and found.mode != DIRECTORY else None


def listing(repo: Repository, tree: str, folder: str) -> dict[str, Entry]:
    """What is directly in a folder; nothing if there is none."""
    found = anything_at(repo, tree, folder.split("/"))
    return entries(repo, found.oid) if found and found.mode == DIRECTORY else {}


def files(git: Git, tree: str) -> dict[str, Entry]:
    """Every file, link and submodule, by path."""
    rows = (row.partition("\t") for row in git.fields("ls-tree", "-r", "-z", tree))
    return {path: Entry(*facts.split()[::2]) for facts, _, path in rows}


def changed(repo: Repository, old: str, new: str) -> dict[str, Entry | None]:
    """The files that differ, as `new` has them. It starts no process, and reads only folders that differ."""
    return dict(_changed(repo, old, new, ""))


def _changed(
    repo: Repository, old: str | None, new: str | None, folder: str
) -> Iterator[tuple[str, Entry | None]]:
    before, after = (entries(repo, tree) if tree else {} for tree in (old, new))
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if was == now:
            continue
        inner = [each.oid if each and each.mode == DIRECTORY else None for each in (was, now)]
        if any(inner):
            yield from _changed(repo, inner[0], inner[1], f"{folder}{name}/")
        if (was and not inner[0]) or (now and not inner[1]):
            yield folder + name, None if inner[1] else now


def edit(repo: Repository, tree: str | None, changes: Mapping[str, Entry | None]) -> str:
    """`tree` with each path set, or removed for None. A new path displaces whatever is in its way."""
    return _edit(repo, tree, changes) or empty(repo)


def _edit(repo: Repository, tree: str | None, changes: Mapping[str, Entry | None]) -> str | None:
    found = entries(repo, tree) if tree else {}
    below: defaultdict[str, dict[str, Entry | None]] = defaultdict(dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            below[name][rest] = entry
        elif entry:
            found[name] = entry
        elif name in found and found[name].mode != DIRECTORY:
            del found[name]
    for name, inner in below.items():
        old = found[name].oid if name in found and found[name].mode == DIRECTORY else None
        if new := _edit(repo, old, inner):
            found[name] = Entry(DIRECTORY, new)
        elif old:
            del found[name]
    return _write(repo, found) if found else None


def _find(repo: Repository, tree: str, name: str) -> Entry | None:
    size = len(tree) // 2
    # Anchored, so that the name cannot be found inside another entry.
    row = re.match(
        rb"(?s)(?:[^\0]++\0.{%d})*?0*([0-7]+) %s\0(.{%d})" % (size, re.escape(os.fsencode(name)), size),
        repo.objects.read(tree),
    )
    return Entry(row[1].decode(), row[2].hex()) if row else None


def entries(repo: Repository, tree: str) -> dict[str, Entry]:
    raw, found, start = repo.objects.read(tree), {}, 0
    while start < len(raw):
        end = raw.index(b"\0", start)
        mode, _, name = os.fsdecode(raw[start:end]).partition(" ")
        start = end + 1 + len(tree) // 2
        found[name] = Entry(mode.lstrip("0"), raw[end + 1 : start].hex())
    return found


def _write(repo: Repository, found: Mapping[str, Entry]) -> str:
    names = sorted(found, key=lambda name: os.fsencode(name + ("/" if found[name].mode == DIRECTORY else "")))
    rows = (os.fsencode(f"{found[name].mode} {name}\0") + bytes.fromhex(found[name].oid) for name in names)
    return repo.objects.write("tree", b"".join(rows))


def submodule_paths(git: Git) -> set[str]:
    """Those that `.gitmodules` names. A clone cannot get any other repository that a tree links to."""
    if not (git.cwd / ".gitmodules").is_file():
        return set()
    asked = ("config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$")
    return {entry.partition("\n")[2] for entry in git.fields(*asked, ok=(0, 1, 128))}
