"""A spare index, in which git can stage files without touching the user's."""

import contextlib
from pathlib import Path

from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository


def copied(repo: Repository, other: Git | None = None) -> dict[str, str]:
    """An environment in which git works on a copy of this worktree's index, or of `other`'s.

    In a hook, git says which index is this worktree's.
    """
    if other and other is not repo:
        original = other.cwd / other.text("rev-parse", "--git-path", "index")
    else:
        original = Path(repo.env.get("GIT_INDEX_FILE") or repo.git_dir / "index")
    copy = repo.spare_index()
    with contextlib.suppress(FileNotFoundError):
        import shutil

        shutil.copy2(original, copy)
    return {"GIT_INDEX_FILE": str(copy)}
