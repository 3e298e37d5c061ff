"""Refs, read from git's files as gitrepository-layout(5) describes them.

Asking git takes a process, and such questions were a quarter of all that we start. Only plain answers are
given here. For reftable, most symbolic refs or any doubt, the caller asks git.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from git_agentscm.git.disk import spelling

_PLAIN_NAME = re.compile(r"refs/(heads|tags|remotes|notes|agentscm)(/[\w%-]+(\.[\w%-]+)*)*/?", re.ASCII)
_ID = rb"(?!0{40})[0-9a-f]{40}(?:[0-9a-f]{24})?"
# Git searches a larger `packed-refs` in less time than we read it.
_PACKED_BYTES = 1 << 19


class AskGit(Exception):
    """The files do not say."""


def are_used(common_dir: Path, env: Mapping[str, str]) -> bool:
    """Any other storage of refs leaves a file in the place of this folder."""
    return "GIT_REFERENCE_BACKEND" not in env and (common_dir / "refs/heads").is_dir()


def ignore_case(common_dir: Path) -> bool:
    """The disk decides that, whatever `core.ignoreCase` says."""
    return (common_dir / "refs/HEADS").is_dir()


def stored(common_dir: Path, ref: str) -> str:
    """The name that git lists for the file that it opens as `ref`."""
    found = spelling.stored(common_dir, ref) if ignore_case(common_dir) else ref
    # On a Mac, git composes the names that it reads from a folder.
    return ref if normalize("NFC", found) == normalize("NFC", ref) else found


def read(common_dir: Path, pattern: str, most: int | None = None) -> dict[str, str]:
    """The refs that are, or lie below, `pattern`. Loose ones first, since git packs a ref before it removes
    its file. As for `git for-each-ref`, no other spelling names a ref. Of loose ones, `most` are read.
    """
    if not _PLAIN_NAME.fullmatch(pattern):
        raise AskGit
    name = pattern.removesuffix("/")
    try:
        loose = dict(islice(_loose(common_dir, name), most)) if stored(common_dir, name) == name else {}
        found = loose if name in loose else _packed(common_dir, name) | loose
    except OSError:
        raise AskGit from None
    if name != pattern:
        found.pop(name, None)
    return found


def _loose(common_dir: Path, name: str) -> Iterator[tuple[str, str]]:
    path = common_dir / name
    if name.endswith(".lock"):
        return
    if not _PLAIN_NAME.fullmatch(name) or path.is_symlink():
        raise AskGit
    with suppress(FileNotFoundError, NotADirectoryError):
        if path.is_dir():
            for inner in path.iterdir():
                yield from _loose(common_dir, f"{name}/{inner.name}")
        elif found := re.fullmatch(rb"(%s)\n" % _ID, path.read_bytes()):
            yield name, found[1].decode()
        elif (named := target(common_dir, name)) and (oid := read(common_dir, named).get(named)):
            yield name, oid
        else:
            raise AskGit


def target(common_dir: Path, name: str) -> str:
    """The branch that a remote's HEAD stands for. It is the one symbolic ref that every clone has."""
    if not re.fullmatch(r"refs/remotes/.+/HEAD", name) or not (common_dir / name).is_file():
        return ""
    said = re.fullmatch(rb"ref: (refs/remotes/\S+)(?<!/HEAD)\n", (common_dir / name).read_bytes())
    return os.fsdecode(said[1]) if said else ""


def _packed(common_dir: Path, name: str) -> dict[str, str]:
    try:
        with (common_dir / "packed-refs").open("rb") as file:
            rows = file.read(_PACKED_BYTES)
    except FileNotFoundError:
        return {}
    if len(rows) == _PACKED_BYTES or not rows.endswith(b"\n") or b"\r" in rows:
        raise AskGit
    found = {}
    for row in re.finditer(rb" (%s(?:/.+)?)\n" % re.escape(name.encode()), rows):
        oid, ref = rows[rows.rfind(b"\n", 0, row.start()) + 1 : row.start()], os.fsdecode(row[1])
        if not re.fullmatch(_ID, oid) or not _PLAIN_NAME.fullmatch(ref):
            raise AskGit
        found[ref] = oid.decode()
    return found


def head(common_dir: Path, git_dir: Path) -> str | None:
    """The branch that HEAD is on."""
    said = (git_dir / "HEAD").read_bytes()
    if (git_dir / "HEAD").is_symlink() or not re.fullmatch(rb"(%s|ref: refs/\S+)\n" % _ID, said):
        raise AskGit
    if not said.startswith(b"ref: "):
        return None
    read(common_dir, ref := os.fsdecode(said[5:-1]))  # It may itself be symbolic.
    if target(common_dir, ref):
        raise AskGit
    return ref
