"""A checkout that shares objects with the repository and nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from git_agentscm.git import commits, shell
from git_agentscm.git.checkout import submodules
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository


@contextmanager
def checkout(repo: Repository, commit: str) -> Iterator[Git]:
    """It has the submodules that this clone can give, and no remote, so a push from it goes nowhere.

    Safe to call from several threads.
    """
    folder = Path(tempfile.mkdtemp(prefix="git-agentscm-")).resolve()
    git = Git(folder, shell.environment(repo))
    try:
        _clone(git, repo.common_dir)
        _fetch_blobs(repo, commit)
        _check_out(git, commit)
        named = submodules.of_tree(repo, commits.tree_of(repo, commit))
        if shortage := submodules.shortage(repo, [each for each in named if each.is_checked_out(repo.cwd)]):
            raise shortage
        for each in named:
            if each.source:
                inner = Git(folder / each.path, git.env)
                _clone(inner, each.source)
                _check_out(inner, each.commit)
        yield git
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _clone(git: Git, source: Path) -> None:
    options = ("--quiet", "--shared", "--no-checkout", "--origin=origin", "--template=")
    git.run("clone", *options, "--", str(source), ".")
    # Git shares nothing with a clone of a shallow repository.
    (git.cwd / ".git/objects/info/alternates").write_bytes(bytes(source / "objects") + b"\n")


def _check_out(git: Git, commit: str) -> None:
    git.run("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
    git.run("remote", "remove", "origin")


def _fetch_blobs(repo: Repository, commit: str) -> None:
    """Git fetches none for the clone of a partial clone."""
    if any(key.endswith((".promisor", ".partialclone")) for key in repo.settings):
        empty = repo.text("hash-object", "-t", "tree", "--stdin")
        repo.run("diff-tree", "-r", "--shortstat", empty, commit, env=repo.fetching)
