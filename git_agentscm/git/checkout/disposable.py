"""A checkout that shares objects with the repository and nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from git_agentscm.git import commits, shell
from git_agentscm.git.checkout import submodules
from git_agentscm.git.process import Git, lines
from git_agentscm.git.repository import Repository


@contextmanager
def checkout(repo: Repository, commit: str) -> Iterator[Git]:
    """It has the submodules that this clone can give, and no remote, so a push from it goes nowhere.

    Safe to call from several threads.
    """
    folder = Path(tempfile.mkdtemp(prefix="git-agentscm-")).resolve()
    git = Git(folder, shell.environment(repo))
    try:
        _clone(git, repo.common_dir, repo.env.get("GIT_OBJECT_DIRECTORY"))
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


def tree_held(repo: Repository, git: Git) -> str:
    """What `git add --all` makes of a checkout's files, committed or not. `repo` gets the new objects."""
    # Named, so that git does not find another repository if a command has removed this one.
    own = ("--git-dir=.git", "-c", "core.hooksPath=/dev/null", "-c", "core.safecrlf=false")
    if (ignored := repo.common_dir / "info/exclude").is_file():
        (git.cwd / ".git/info").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ignored, git.cwd / ".git/info/exclude")
    git.run(*own, "add", "--all")
    tree = git.text(*own, "write-tree")
    pack = git.run(*own, "pack-objects", "--quiet", "--revs", "--local", "--stdout", stdin=lines([tree]))
    repo.run("unpack-objects", "-q", stdin=pack)
    return tree


def _clone(git: Git, source: Path, objects: str | None = None) -> None:
    """`objects` is where the source has those, if not in their usual place, as in a plan."""
    options = ("--quiet", "--shared", "--no-checkout", "--origin=origin", "--template=")
    git.run("clone", *options, "--", str(source), ".")
    # Git shares nothing with a clone of a shallow repository.
    (git.cwd / ".git/objects/info/alternates").write_bytes(bytes(Path(objects or source / "objects")) + b"\n")


def _check_out(git: Git, commit: str) -> None:
    git.run("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
    git.run("remote", "remove", "origin")


def _fetch_blobs(repo: Repository, commit: str) -> None:
    """Git fetches none for the clone of a partial clone."""
    if any(key.endswith((".promisor", ".partialclone")) for key in repo.settings):
        empty = repo.text("hash-object", "-t", "tree", "--stdin")
        repo.run("diff-tree", "-r", "--shortstat", empty, commit, env=repo.fetching)
