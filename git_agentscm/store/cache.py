"""Local files that only save time. One that is missing, damaged or cannot be written changes no answer."""

import contextlib
import json
import os
import zlib
from pathlib import Path
from typing import Any

from git_agentscm.git.repository import Repository


def path(repo: Repository, name: str, folder: str = "cache") -> Path:
    """A file of the same kind that does change an answer lies in another `folder`."""
    return repo.common_dir / "agentscm" / folder / name


def read(repo: Repository, name: str, folder: str = "cache") -> Any:
    """Compressed for the checksum: a damaged file reads as None."""
    try:
        return json.loads(zlib.decompress(path(repo, name, folder).read_bytes()))
    except (OSError, ValueError, zlib.error):
        return None


def write(repo: Repository, name: str, value: object, folder: str = "cache") -> None:
    with contextlib.suppress(OSError):
        content = zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)
        replace(path(repo, name, folder), content)


def recall_git_release(repo: Repository, *, may_write: bool) -> None:
    """It is remembered only of a program that has it in its own bytes. One that hands over to another git, as
    Apple's does, can answer differently without having changed.
    """
    import shutil

    with contextlib.suppress(OSError):
        program = Path(shutil.which("git", path=repo.env.get("PATH")) or "")
        facts = program.stat()
        key = f"{program} {facts.st_ino} {facts.st_size} {facts.st_ctime_ns}"
        if key not in (known := read(repo, "git") or {}) and may_write:
            is_own = os.fsencode(repo.release) + b"\0" in program.read_bytes()
            write(repo, "git", known := {key: repo.release if is_own else None})
        repo.release = known.get(key) or repo.release


def replace(file: Path, content: bytes) -> None:
    """For any file: a reader sees the old content or the new, and never a part."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.urandom(6).hex()}.tmp")
    draft.write_bytes(content)
    draft.replace(file)
