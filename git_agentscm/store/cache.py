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


def replace(file: Path, content: bytes) -> None:
    """For any file: a reader sees the old content or the new, and never a part."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.urandom(6).hex()}.tmp")
    draft.write_bytes(content)
    draft.replace(file)
