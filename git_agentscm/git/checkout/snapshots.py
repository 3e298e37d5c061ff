"""This working tree as the tree that `git add --all` would make. Its index and files are not touched."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import commits, shell, trees
from git_agentscm.git.checkout import index, submodules, worktree
from git_agentscm.git.checkout.uncommitted import LARGEST_UNTRACKED
from git_agentscm.git.errors import unmet
from git_agentscm.git.process import Git, lines
from git_agentscm.git.repository import Repository

_PRIVATE = (
    *("-c", "core.splitIndex=false", "-c", "core.safecrlf=false"),
    *("-c", "core.hooksPath=/dev/null", "-c", "core.ignoreStat=false"),
)
_WITH_LINE_ENDINGS = tuple(f":(attr:{each})" for each in ("text", "text=auto", "eol=lf", "eol=crlf"))
_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none", "-uall")


class Snapshot(NamedTuple):
    """`left_out` has the oversized untracked files, and nested repositories, which end in a slash."""

    tree: str
    head: str | None
    left_out: list[str]
    dirty_submodules: list[str]
    # Whether the tree has files that are not checked out.
    sparse: bool
    # Runs git on a copy of the index that holds `tree`, until the next snapshot.
    git: Git
    # The tree with what is staged, where that is neither in HEAD nor in the files.
    staged: str | None = None

    def differs_from_a_checkout(self, repo: Repository) -> bool:
        """Whether a fresh checkout of `tree` would have other files, in ways that `git status` hides."""
        git = self.git
        if git.run(*_PRIVATE, "ls-files", "--others", "--directory", "-z"):  # Such as an ignored file.
            return True
        named = submodules.of_tree(repo, self.tree)
        links = {path for path, entry in trees.files(git, self.tree).items() if entry.mode == trees.SUBMODULE}
        if any((git.cwd / path / ".git").exists() for path in links - {each.path for each in named}):
            return True
        for each in named:
            inner = Git(git.cwd / each.path, shell.environment(repo))
            if not each.is_checked_out(git.cwd) or inner.run("ls-files", "--others", "--directory", "-z"):
                return True
        if not repo.enabled("core.filemode") and git.run(
            "-c", "core.fileMode=true", "diff-files", "--summary"
        ):
            return True
        converted = () if "core.autocrlf" in repo.settings else _WITH_LINE_ENDINGS
        for row in git.fields("--no-literal-pathspecs", "ls-files", "--eol", "-z", "--", *converted):
            stored, on_disk, *attributes = row.partition("\t")[0].split()
            expected = "crlf" if stored == "i/lf" and "eol=crlf" in " ".join(attributes) else stored[2:]
            if on_disk[2:] not in (expected, ""):
                return True
        return False

    def commit(self, repo: Repository) -> str:
        """Its parents are HEAD and, as for a stash, what is only staged."""
        if self.head and commits.tree_of(repo, self.head) == self.tree and not self.staged:
            return self.head
        writer, parents = commits.private_writer(repo), [self.head] if self.head else []
        if self.staged:
            parents.append(writer.create(self.staged, parents[:1], "Index\n"))
        return writer.create(self.tree, parents, "Working tree\n")


def take(repo: Repository) -> Snapshot:
    if repo.bare:
        raise unmet("a bare repository has no working tree")
    git = Git(repo.cwd, repo.env | index.copied(repo))
    sparse = _uncover(git)
    changed, left_out, dirty = list[str](), list[str](), list[str]()
    only_staged = dict[str, trees.Entry | None]()
    rows = git.fields(*_PRIVATE, "--no-optional-locks", *_STATUS)
    for row in rows:
        if row.startswith("? "):
            found = _stat(git.cwd / row[2:])
            unfit = row.endswith("/") or (found and found.st_size > LARGEST_UNTRACKED)
            (left_out if unfit else changed).append(row[2:])
        elif row.startswith(("1 ", "u ")):
            _, state, submodule, _, mode, *_, oid, path = row.split(" ", 8 if row[0] == "1" else 10)
            if state[1] != ".":
                changed.append(path)
                if row[0] == "1" and state[0] not in ".D":
                    only_staged[path] = trees.Entry(mode, oid)
            if submodule[2:] != "..":
                dirty.append(path)
    head = repo.objects.info("HEAD")
    worktree.stage(git, changed, options=_PRIVATE)
    tree = commits.tree_of(repo, head.oid) if head and not rows else git.text(*_PRIVATE, "write-tree")
    staged = trees.edit(repo, tree, only_staged) if only_staged else None
    return Snapshot(tree, head.oid if head else None, left_out, dirty, sparse, git, staged)


def unstaged(repo: Repository) -> list[str]:
    """The tracked files that differ from the index, also where a mark hides that from `git status`."""
    git = Git(repo.cwd, repo.env | index.copied(repo))
    _uncover(git)
    return worktree.status(git, "no").unstaged


def _uncover(git: Git) -> bool:
    """Git does not look at a file marked assume-unchanged or skip-worktree. Returns whether one is absent."""
    marked = [(row[0], row[2:]) for row in git.fields("ls-files", "-v", "-z") if row[0] not in "HM"]
    absent = {path for mark, path in marked if mark in "Ss" and not os.path.lexists(git.cwd / path)}
    if present := [path for _, path in marked if path not in absent]:
        for option in ("--no-assume-unchanged", "--no-skip-worktree"):
            git.run(*_PRIVATE, "update-index", option, "-z", "--stdin", stdin=lines(present, "\0"))
    return bool(absent)


class _Stamp(NamedTuple):
    written: tuple[int, ...]
    inode_changed: int
    folder_written: int


class Watch:
    """Tells which files of a tree have been written since, even to what they held before."""

    def __init__(self, repo: Repository, tree: str) -> None:
        self._root = repo.cwd
        self._paths = [p for p, entry in trees.files(repo, tree).items() if entry.mode != trees.SUBMODULE]
        self._before = self._stamps()

    def written(self) -> set[str]:
        """A file that is moved away and back differs from one after `chmod` only in its folder's time."""
        return {
            path
            for path, old, new in zip(self._paths, self._before, self._stamps(), strict=True)
            if old.written != new.written
            or (old.inode_changed != new.inode_changed and old.folder_written != new.folder_written)
        }

    def _stamps(self) -> list[_Stamp]:
        of_folder = functools.cache(lambda name: _stat(self._root / name))
        pairs = ((_stat(self._root / path), of_folder(path.rpartition("/")[0])) for path in self._paths)
        return [
            _Stamp((file.st_size, file.st_mtime_ns, file.st_ino), file.st_ctime_ns, folder.st_mtime_ns)
            if file and folder
            else _Stamp((), 0, 0)
            for file, folder in pairs
        ]


def _stat(file: Path) -> os.stat_result | None:
    try:
        return file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def replace(now: Snapshot, tree: str, *, dry_run: bool = False) -> None:
    """Take the files from `now` to `tree`. Git refuses if one has changed since."""
    now.git.run(*_PRIVATE, "update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
    options = ("-m", "-u", "--no-recurse-submodules", *(["-n"] if dry_run else []))
    now.git.run(*_PRIVATE, "read-tree", *options, now.tree, tree)
