"""A checkout that shares objects with the repository and nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from git_agentscm.git import shell, trees
from git_agentscm.git.errors import Error, git_command
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository


@contextmanager
def checkout(repo: Repository, commit: str) -> Iterator[Git]:
    """It has no remote, so a push from it goes nowhere. Safe to call from several threads."""
    folder = Path(tempfile.mkdtemp(prefix="git-agentscm-")).resolve()
    git = Git(folder, shell.environment(repo))
    try:
        _clone(git, repo.common_dir)
        _borrow(repo, git, commit)
        _check_out(git, commit, None if repo.bare else repo.cwd)
        yield git
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _clone(git: Git, source: Path) -> None:
    options = ("--quiet", "--shared", "--no-checkout", "--origin=origin", "--template=")
    git.run("clone", *options, "--", str(source), ".")


def _check_out(git: Git, commit: str, like: Path | None) -> None:
    """With the submodules that are checked out in `like`, so that a check sees the same files in both."""
    git.run("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
    git.run("remote", "remove", "origin")
    if not like or not (named := trees.submodule_paths(git)):
        return
    for path, (mode, oid) in trees.files(git, commit).items():
        if mode == trees.SUBMODULE and path in named and (like / path / ".git").exists():
            inner = Git(git.cwd / path, git.env)
            _clone(inner, like / path)
            if inner.attempt("cat-file", "-e", oid).returncode:
                message = f"the submodule {path} lacks the commit {oid[:10]}, which {commit[:10]} has it at"
                raise Error(
                    "precondition_failed",
                    message,
                    suggest=git_command("-C", str(like / path), "fetch"),
                )
            _check_out(inner, oid, like / path)


def _borrow(repo: Repository, git: Git, commit: str) -> None:
    """Git shares nothing with a clone of a shallow repository, and fetches no blob for that of a partial."""
    if repo.shallow:
        (git.cwd / ".git/objects/info/alternates").write_bytes(bytes(repo.common_dir / "objects") + b"\n")
    if any(key.endswith((".promisor", ".partialclone")) for key in repo.settings):
        empty = repo.text("hash-object", "-t", "tree", "--stdin")
        repo.run("diff-tree", "-r", "--shortstat", empty, commit, env=repo.fetching)
