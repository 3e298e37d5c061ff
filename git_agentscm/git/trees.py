"""Editing trees without an index."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from git_agentscm.git.disk.ref_files import AskGit
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository

DIRECTORY, FILE, SUBMODULE = "40000", "100644", "160000"
_PACK_BYTES = 4 << 20
_MODES = {DIRECTORY, FILE, SUBMODULE, "100755", "120000"}
# So many bytes of trees are compared in a third of the time of a process. Each tree counts for some more.
_FEW_BYTES, _BYTES_A_READ = 16_000, 400


class Entry(NamedTuple):
    mode: str
    oid: str


# A path as it was and is. That of a folder ends in a slash.
Pair = tuple[str, Entry | None, Entry | None]


def empty(repo: Repository) -> str:
    return repo.objects.write("tree", b"")


def content(repo: Repository, entry: Entry | None) -> bytes:
    """Empty for a submodule, and where there is no file."""
    return repo.objects.read(entry.oid) if entry and entry.mode != SUBMODULE else b""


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
    if isinstance(git, Repository) and (few := compared(git, None, tree)) is not None:
        return {path: entry for path, _, entry in few if entry and entry.mode != DIRECTORY}
    rows = (row.partition("\t") for row in git.fields("ls-tree", "-r", "-z", tree))
    return {path: Entry(*facts.split()[::2]) for facts, _, path in rows}


def changed(repo: Repository, old: str, new: str) -> dict[str, Entry | None]:
    """The files that differ, as `new` has them. It starts no process, and reads only folders that differ."""
    pairs = _pairs(partial(entries, repo), old, new, "", bool)
    return {path: now for path, _, now in pairs if not path.endswith("/")}


def compared(
    repo: Repository, old: str | None, new: str, only: Callable[[str], bool] = bool
) -> list[Pair] | None:
    """What `git diff-tree -r -t` lists for two commits or trees. None if git should be asked, because that is
    quicker, or a tree is missing or malformed.
    """
    left = _FEW_BYTES

    def read(name: str) -> dict[str, Entry]:
        nonlocal left
        info = repo.objects.info(f"{name}^{{tree}}")
        if not info or (left := left - info.size - _BYTES_A_READ) < 0:
            raise AskGit
        found = entries(repo, info.oid)
        keys = [os.fsencode(key + "/" if entry.mode == DIRECTORY else key) for key, entry in found.items()]
        # A name that is there twice, or bytes that are no entry, leave some of the size unexplained.
        size = sum(len(e.mode) + len(os.fsencode(key)) + 2 + len(e.oid) // 2 for key, e in found.items())
        is_usual = all(key and "/" not in key and entry.mode in _MODES for key, entry in found.items())
        if not is_usual or size != info.size or keys != sorted(keys):
            raise AskGit
        return found

    try:
        return sorted(_pairs(read, old, new, "", only), key=lambda pair: os.fsencode(pair[0]))
    except AskGit:
        return None


def _pairs(
    read: Callable[[str], dict[str, Entry]],
    old: str | None,
    new: str | None,
    folder: str,
    only: Callable[[str], bool],
) -> Iterator[Pair]:
    before, after = (read(tree) if tree else {} for tree in (old, new))
    for name in before | after:
        if (was := before.get(name)) == (now := after.get(name)) or not only(path := folder + name):
            continue
        left, right = (each if each and each.mode == DIRECTORY else None for each in (was, now))
        if left or right:
            yield f"{path}/", left, right
            inner = [each.oid if each else None for each in (left, right)]
            yield from _pairs(read, inner[0], inner[1], f"{path}/", only)
        if (was and not left) or (now and not right):
            yield path, None if left else was, None if right else now


def edit(repo: Repository, tree: str | None, changes: Mapping[str, Entry | None]) -> str:
    """`tree` with each path set, or removed for None. A new path displaces whatever is in its way."""
    made: dict[str, bytes] = {}
    top = _Folder(repo, tree).edit(changes, made)
    for content in made.values():
        repo.objects.write("tree", content)
    return top or empty(repo)


def edit_in_turn(repo: Repository, tree: str, steps: Sequence[Mapping[str, Entry | None]]) -> list[str]:
    """The tree after each step, all written at once."""
    top, found, waiting = _Folder(repo, tree), [], dict[str, bytes]()
    for number, changes in enumerate(steps, 1):
        found.append(tree := (top.edit(changes, waiting) or empty(repo)) if changes else tree)
        if number == len(steps) or sum(map(len, waiting.values())) > _PACK_BYTES:
            repo.objects.write_many("tree", waiting)
            waiting.clear()
    return found


class _Folder:
    """Kept as the rows of its tree, by what git sorts them by, so that an unchanged one costs little."""

    def __init__(self, repo: Repository, tree: str | None) -> None:
        self._repo = repo
        self._rows = {
            name + b"/" if mode == b"40000" else name: row
            for row, mode, name, _ in (_rows(repo, tree) if tree else ())
        }
        self._folders: dict[str, _Folder] = {}
        self._is_sorted = False

    def _tree_at(self, name: str) -> str | None:
        row = self._rows.get(os.fsencode(f"{name}/"))
        return row.partition(b"\0")[2].hex() if row else None

    def _put(self, name: str, entry: Entry | None, *, is_folder: bool = False) -> None:
        """None removes a file, or with `is_folder` a folder."""
        is_folder = entry.mode == DIRECTORY if entry else is_folder
        key, other = map(os.fsencode, (f"{name}/", name) if is_folder else (name, f"{name}/"))
        if entry:
            self._is_sorted &= key in self._rows
            self._rows[key] = os.fsencode(f"{entry.mode} {name}\0") + bytes.fromhex(entry.oid)
        self._rows.pop(other if entry else key, None)

    def edit(self, changes: Mapping[str, Entry | None], made: dict[str, bytes]) -> str | None:
        """Its new id, or None if it is empty. Its trees go to `made`, and it stays for the next edit."""
        own, below = _by_folder(changes)
        for name, entry in own.items():
            self._put(name, entry)
            self._folders.pop(name, None)
        for name, inner in below.items():
            if name not in self._folders:
                self._folders[name] = _Folder(self._repo, self._tree_at(name))
            new = self._folders[name].edit(inner, made)
            self._put(name, Entry(DIRECTORY, new) if new else None, is_folder=True)
        if not self._is_sorted:
            self._rows, self._is_sorted = {key: self._rows[key] for key in sorted(self._rows)}, True
        if not (content := b"".join(self._rows.values())):
            return None
        made[oid := self._repo.objects.name_of("tree", content)] = content
        return oid


def _by_folder(
    changes: Mapping[str, Entry | None],
) -> tuple[dict[str, Entry | None], dict[str, dict[str, Entry | None]]]:
    """Those of this folder's own files, and those below each folder in it."""
    own, below = {}, defaultdict[str, dict[str, Entry | None]](dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            below[name][rest] = entry
        else:
            own[name] = entry
    return own, below


def _find(repo: Repository, tree: str, name: str) -> Entry | None:
    size = len(tree) // 2
    # Anchored, so that the name cannot be found inside another entry.
    row = re.match(
        rb"(?s)(?:[^\0]++\0.{%d})*?0*([0-7]+) %s\0(.{%d})" % (size, re.escape(os.fsencode(name)), size),
        repo.objects.read(tree),
    )
    return Entry(row[1].decode(), row[2].hex()) if row else None


def entries(repo: Repository, tree: str) -> dict[str, Entry]:
    return {os.fsdecode(name): Entry(mode.decode(), oid.hex()) for _, mode, name, oid in _rows(repo, tree)}


def _rows(repo: Repository, tree: str) -> list[tuple[bytes, bytes, bytes, bytes]]:
    """Each as a whole, and its mode, name and id."""
    return re.findall(rb"(?s)0*(([0-7]+) ([^\0]*)\0(.{%d}))" % (len(tree) // 2), repo.objects.read(tree))


def submodule_paths(git: Git) -> set[str]:
    """Those that `.gitmodules` names. A clone cannot get any other repository that a tree links to."""
    if not (git.cwd / ".gitmodules").is_file():
        return set()
    asked = ("config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$")
    return {entry.partition("\n")[2] for entry in git.fields(*asked, ok=(0, 1, 128))}
