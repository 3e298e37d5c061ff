"""Putting aside the worktree of a deleted branch, and bringing it back. Each step can be repeated.

The folder is moved away whole, and only then loses the files that have the very bytes of its commit's.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from git_agentscm.git import refs, trees
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.repository import Repository

# A worktree's own settings, in its git directory. They are kept in a folder beside the shelf.
_SETTINGS = ("config.worktree", "info/sparse-checkout")


def settle(repo: Repository, ref: str, commit: str, place: Path, shelf: Path) -> None:
    """Have the worktree at `place` if the branch exists, and otherwise its own files in `shelf`."""
    import shutil

    git, exists = repo.other_worktree(repo.cwd), refs.get(repo, ref)
    settings = shelf.with_name(f"{shelf.name}-settings")
    if not exists and place in uncommitted.checked_out(repo, ref):
        if place.exists():
            _copy_settings(repo.at(place).git_dir, settings)
            shelf.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(place, shelf)
        git.run("worktree", "remove", "--", str(place))
    spare = (path for path, is_spare in contents(repo, shelf, commit) if is_spare)
    for path in [*sorted(spare, reverse=True), shelf]:
        with contextlib.suppress(OSError):  # A folder that still has something.
            (path.rmdir if _is_folder(path) else path.unlink)()
    if exists and not place.exists():
        branch = ref.removeprefix(refs.HEADS)
        git.run("worktree", "add", "--quiet", "--force", "--no-checkout", "--", str(place), branch)
    if exists and (place / ".git").exists() and not (repo.at(place).git_dir / "index").exists():
        _copy_settings(settings, repo.at(place).git_dir)
        repo.other_worktree(place).run("reset", "--hard", "--quiet", "--no-recurse-submodules")
        shutil.rmtree(settings, ignore_errors=True)
        if shelf.exists():
            shutil.copytree(shelf, place, symlinks=True, copy_function=shutil.move, dirs_exist_ok=True)
            shutil.rmtree(shelf)
            repo.other_worktree(place).run("add", "--update")  # Or a filtered file would look modified.


def _copy_settings(source: Path, target: Path) -> None:
    """Git gives a new worktree those of the one that it runs in, so what `source` lacks is removed."""
    for name in _SETTINGS:
        (target / name).unlink(missing_ok=True)
        if (source / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes((source / name).read_bytes())


def contents(repo: Repository, folder: Path, commit: str) -> Iterator[tuple[Path, bool]]:
    """All that is in a worktree's folder, and whether any checkout of `commit` would have just the same."""
    files = trees.files(repo, commit)
    known = {*files, *(str(parent) for name in files for parent in PurePosixPath(name).parents)}
    # A disk without modes shows every file as executable, even the one that git wrote for itself.
    has_modes = repo.enabled("core.filemode") or not os.access(folder / ".git", os.X_OK)
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if _is_folder(path):
            yield path, name in known
        else:
            yield path, name == ".git" or (name in files and _holds(path, files[name], has_modes=has_modes))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _holds(file: Path, entry: trees.Entry, *, has_modes: bool) -> bool:
    """No filter has a say, since one may drop what is only in the file."""
    import hashlib

    if file.is_symlink():
        mode, content = "120000", os.fsencode(file.readlink())
    elif file.is_file():
        mode, content = "100755" if file.stat().st_mode & 0o100 else "100644", file.read_bytes()
    else:
        return False
    digest = hashlib.new("sha1" if len(entry.oid) == 40 else "sha256", b"blob %d\0" % len(content) + content)
    return entry.oid == digest.hexdigest() and (entry.mode == mode or not has_modes)
