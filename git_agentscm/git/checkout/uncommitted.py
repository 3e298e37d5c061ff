"""Any worktree's uncommitted work as a tree, made without touching its index or files."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import refs, trees
from git_agentscm.git.checkout import index, worktree
from git_agentscm.git.disk import ref_files, spelling
from git_agentscm.git.repository import Repository

# An untracked file is read in full on every look, so a forgotten data set would stall them all.
LARGEST_UNTRACKED = 32 << 20


class Checkout(NamedTuple):
    path: Path
    # None while its branch is unborn.
    head: str | None
    branch: str | None


class UncommittedWork(NamedTuple):
    """`staged` is the index's tree, if some path was changed again after it was staged."""

    tree: str | None = None
    staged: str | None = None
    changed_twice: tuple[str, ...] = ()
    unmerged: tuple[str, ...] = ()
    too_large: tuple[str, ...] = ()


def checkouts(repo: Repository) -> list[Checkout]:
    if not repo.bare and not (repo.common_dir / "worktrees").exists():
        commit = repo.objects.info("HEAD")
        return [Checkout(repo.cwd, commit.oid if commit else None, repo.read_head())]
    with suppress(ref_files.AskGit, OSError):
        return _from_files(repo)
    found = []
    for block in repo.text("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
        facts = dict(row.partition(" ")[::2] for row in block.split("\0"))
        if "bare" not in facts:
            path = spelling.real(facts["worktree"])
            if path == repo.common_dir:
                path = _main_worktree(repo)
            head, branch = facts.get("HEAD", ""), repo.as_listed(facts.get("branch"))
            found.append(Checkout(path, head if head.strip("0") else None, branch))
    return found


def _from_files(repo: Repository) -> list[Checkout]:
    """As git lists them, in a repository of the usual form."""
    common, found = repo.common_dir, []
    is_usual = repo.settings.get("core.bare") == "false" and "extensions.worktreeconfig" not in repo.settings
    if not is_usual or common.name != ".git" or not repo.has_ref_files:
        raise ref_files.AskGit
    for git_dir in (common, *(common / "worktrees").iterdir()):
        link = str(common) if git_dir == common else os.fsdecode((git_dir / "gitdir").read_bytes().rstrip())
        if not link.startswith("/") or not link.endswith("/.git"):
            raise ref_files.AskGit
        branch = repo.as_listed(ref_files.head(common, git_dir))
        head = refs.get(repo, branch) if branch else (git_dir / "HEAD").read_text().strip()
        found.append((link.removesuffix("/.git"), head, branch))
    found[1:] = sorted(
        found[1:], key=lambda row: os.fsencode(row[0].lower() if repo.ignores_case else row[0])
    )
    return [Checkout(spelling.real(path), head, branch) for path, head, branch in found]


def _main_worktree(repo: Repository) -> Path:
    """For a submodule or a separate git directory, git lists that directory in its place."""
    if repo.git_dir == repo.common_dir:
        return repo.cwd
    files = (repo.common_dir / name for name in ("config.worktree", "config"))
    named = (repo.text("config", "--file", str(file), "core.worktree", ok=(0, 1)) for file in files)
    return (repo.common_dir / next(filter(None, named), "")).resolve()


def checked_out(repo: Repository, ref: str) -> list[Path]:
    """The worktrees that have this branch."""
    return [each.path for each in checkouts(repo) if each.branch == ref]


def other_checkout(repo: Repository, branch: str) -> Path | None:
    return next((path for path in checked_out(repo, refs.HEADS + branch) if path != repo.cwd), None)


def read(repo: Repository, checkout: Checkout) -> UncommittedWork:
    """Safe to call from several threads, each for its own checkout. Without changes there is no `tree`."""
    git = repo if checkout.path == repo.cwd else repo.other_worktree(checkout.path)
    changes = worktree.status(git, "all")
    if changes.unmerged:
        return UncommittedWork(unmerged=tuple(changes.unmerged))
    # One that ends in a slash is a repository or worktree of its own.
    files = [path for path in changes.untracked if not path.endswith("/")]
    too_large = tuple(path for path in files if _size(git.cwd / path) > LARGEST_UNTRACKED)
    on_disk = sorted({*changes.unstaged, *files} - set(too_large))
    if not on_disk and not changes.staged:
        return UncommittedWork(too_large=too_large)
    env = index.copied(repo, git)
    twice = tuple(set(on_disk).intersection(changes.staged))
    private = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", "core.hooksPath=/dev/null")
    staged = git.text(*private, "write-tree", env=env) if twice else None
    worktree.stage(git, on_disk, env, private)
    return UncommittedWork(git.text(*private, "write-tree", env=env), staged, twice, too_large=too_large)


def staged(repo: Repository, also: Sequence[str] = ()) -> str:
    """The tree that a commit would get once `also` is staged. In a hook, git says which index that is."""
    env = index.copied(repo)
    worktree.stage(repo, also, env)
    return repo.text("-c", "core.splitIndex=false", "write-tree", env=env)


def combined(repo: Repository, work: UncommittedWork, head_tree: str) -> str:
    """The files as they are. Where those are back at HEAD's, what is staged is still work."""
    assert work.tree
    edits = {
        path: trees.entry_at(repo, work.staged, path)
        for path in work.changed_twice
        if work.staged and trees.entry_at(repo, work.tree, path) == trees.entry_at(repo, head_tree, path)
    }
    return trees.edit(repo, work.tree, edits) if edits else work.tree


def _size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except FileNotFoundError:  # Someone is at work there.
        return 0
