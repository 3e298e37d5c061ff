"""One ref, read from git's files as gitrepository-layout(5) describes them.

Asking git takes a process, and such questions were a quarter of all that we start. Only plain answers are
given here. For reftable, a symbolic ref or any doubt, the caller asks git.
"""

import mmap
import os
import re
from collections.abc import Mapping
from pathlib import Path

_PLAIN_NAME = re.compile(r"refs/(heads|tags|remotes|notes|agentscm)(/[\w%-][\w.%-]*)+", re.ASCII)
_ID = rb"[0-9a-f]{40}(?:[0-9a-f]{24})?"


class AskGit(Exception):
    """The files do not say."""


def are_used(common_dir: Path, env: Mapping[str, str]) -> bool:
    """Any other storage of refs leaves a file in the place of this folder."""
    return "GIT_REFERENCE_BACKEND" not in env and (common_dir / "refs/heads").is_dir()


def value(common_dir: Path, ref: str) -> str | None:
    """In this order, since git packs a ref before it removes its file."""
    if not _PLAIN_NAME.fullmatch(ref) or ref.endswith(".lock"):
        raise AskGit
    try:
        loose = re.fullmatch(rb"(%s)\n" % _ID, (common_dir / ref).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return _packed(common_dir, ref)
    except OSError:
        raise AskGit from None
    if not loose:
        raise AskGit
    return loose[1].decode()


def _packed(common_dir: Path, ref: str) -> str | None:
    try:
        with (
            (common_dir / "packed-refs").open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as rows,
        ):
            if (end := rows.find(f" {ref}\n".encode())) < 0:
                return None
            return rows[rows.rfind(b"\n", 0, end) + 1 : end].decode()
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        raise AskGit from None


def head(common_dir: Path, git_dir: Path) -> str | None:
    """The branch that HEAD is on."""
    said = (git_dir / "HEAD").read_bytes()
    if (git_dir / "HEAD").is_symlink() or not re.fullmatch(rb"(%s|ref: refs/\S+)\n" % _ID, said):
        raise AskGit
    if not said.startswith(b"ref: "):
        return None
    value(common_dir, ref := os.fsdecode(said[5:-1]))  # It may itself be symbolic.
    return ref
