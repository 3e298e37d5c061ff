"""A checkout that shares objects with the repository and nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from git_agentscm.git import shell
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository


@contextmanager
def checkout(repo: Repository, commit: str) -> Iterator[Git]:
    """It has no remote, so a push from it goes nowhere. Safe to call from several threads."""
    folder = Path(tempfile.mkdtemp(prefix="git-agentscm-")).resolve()
    git = Git(folder, shell.environment(repo))
    try:
        clone = ("clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", "--template=", "--")
        git.run(*clone, str(repo.common_dir), ".")
        _borrow(repo, git, commit)
        git.run("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
        git.run("remote", "remove", "origin")
        yield git
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _borrow(repo: Repository, git: Git, commit: str) -> None:
    """Git shares nothing with a clone of a shallow repository, and fetches no blob for that of a partial."""
    if repo.shallow:
        (git.cwd / ".git/objects/info/alternates").write_bytes(bytes(repo.common_dir / "objects") + b"\n")
    if any(key.endswith((".promisor", ".partialclone")) for key in repo.settings):
        empty = repo.text("hash-object", "-t", "tree", "--stdin")
        repo.run("diff-tree", "-r", "--shortstat", empty, commit)
