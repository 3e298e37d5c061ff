"""Lock files that a killed git has left. Git does not say who made one, so the processes are looked at."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from git_agentscm.commands._doctor.problems import Fault, Repair
from git_agentscm.git import shell
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.repository import Repository

_PLACES = ("*.lock", "refs/**/*.lock", "logs/**/*.lock", "reftable/*.lock", "worktrees/**/*.lock")
# Another program's lock lasts a moment. Where processes cannot be seen, only age tells.
_MOMENT, _BLINDLY = 1.0, 3600
_PROCESSES, _LSOF = Path("/proc"), 'lsof -w -a -d cwd -c git -c lsof -F c -- "$@"'


def _is_git_at_work(repo: Repository) -> bool | None:
    """In this repository, other than those that have started us. None if that cannot be seen."""
    places = [repo.common_dir, *(each.path for each in uncommitted.checkouts(repo))]
    parents, here, unseen = {}, set(), set()
    repo.objects.close()
    for entry in _PROCESSES.glob("[0-9]*"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            name, _, rest = (entry / "stat").read_text(errors="replace").partition("(")[2].rpartition(") ")
            parents[pid := int(entry.name)] = int(rest.split()[1])
            if not name.startswith("git") or rest[0] == "Z":
                continue
            try:
                if any(map((entry / "cwd").readlink().is_relative_to, places)):
                    here.add(pid)
            except PermissionError:
                unseen.add(pid)
    if not parents:  # As on a Mac. Git works at the top of a worktree, and there lsof must also find itself.
        said = shell.run(repo, _LSOF, 60, [str(each) for each in places if each.exists()]).output
        if b"\nclsof\n" not in said:
            return None
        here = set(map(int, re.findall(rb"(?m)^p(\d+)\ncgit", said)))
    ours, pid = {os.getpid()}, os.getppid()
    while pid and pid not in ours:
        ours.add(pid)
        pid = parents.get(pid, 0)
    return True if here - ours else None if unseen - ours else False


def examine(repo: Repository) -> Iterator[Fault]:
    found = {file: stat for place in _PLACES for file in repo.common_dir.glob(place) if (stat := _stat(file))}
    if not found:
        return
    time.sleep(min(max(max(made for _, made in found.values()) + _MOMENT - time.time(), 0), _MOMENT))
    busy = _is_git_at_work(repo)
    for file, (inode, made) in sorted(found.items()):
        if _stat(file) != (inode, made):
            continue
        if busy is False or (busy is None and time.time() - made > _BLINDLY):
            repair = Repair("delete it", partial(_delete, file, (inode, made)))
            yield Fault("stale_lock", str(file), "no git is running that could hold it", repair)
        else:
            message = "a git that is running here may hold it; look again once that has ended"
            yield Fault("lock_in_use", str(file), message, serious=False)


def _stat(file: Path) -> tuple[int, float] | None:
    with contextlib.suppress(FileNotFoundError):
        return (stat := file.lstat()).st_ino, stat.st_mtime
    return None


def _delete(file: Path, seen: tuple[int, float]) -> None:
    if _stat(file) == seen:
        file.unlink(missing_ok=True)
