"""The end of what each check printed. It stays in this clone, and only the newest are kept."""

import contextlib
from pathlib import Path

from git_agentscm.git.repository import Repository

KEPT = 200


def file(repo: Repository, record: str) -> Path:
    return repo.common_dir / "agentscm" / "output" / f"{record}.log"


def save(repo: Repository, record: str, output: bytes) -> None:
    place = file(repo, record)
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(output)
    with contextlib.suppress(FileNotFoundError):  # Another process is pruning.
        for old in sorted(place.parent.iterdir(), key=lambda each: each.stat().st_mtime_ns)[:-KEPT]:
            old.unlink()
