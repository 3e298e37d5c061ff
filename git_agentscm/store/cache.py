"""Local files that only save time. One that is missing, damaged or cannot be written changes no answer."""

import contextlib
import json
import os
import zlib
from pathlib import Path
from typing import Any

from git_agentscm.git.repository import Repository


def path(repo: Repository, name: str) -> Path:
    return repo.common_dir / "agentscm" / "cache" / name


def read(repo: Repository, name: str) -> Any:
    """Compressed for the checksum: a damaged file reads as None."""
    try:
        return json.loads(zlib.decompress(path(repo, name).read_bytes()))
    except (OSError, ValueError, zlib.error):
        return None


def write(repo: Repository, name: str, value: object) -> None:
    file = path(repo, name)
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_bytes(zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1))
        draft.replace(file)
