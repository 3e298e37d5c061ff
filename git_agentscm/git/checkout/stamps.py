"""Which files differ from HEAD, each with a stamp that changes when it is written."""

import os

from git_agentscm.git.repository import Repository

_STATUS = ("--no-optional-locks", "status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall")


def take(repo: Repository) -> dict[str, str]:
    """By path, its size and time. The key "" has HEAD."""
    found = {}
    for row in repo.fields(*_STATUS, "--ignore-submodules=all", "--no-ahead-behind"):
        if row.startswith("# branch.oid "):
            found[""] = row.split()[2]
        elif fields := {"?": 1, "1": 8, "u": 10}.get(row[0]):
            path = row.split(" ", fields)[fields]
            if not path.endswith("/"):
                only_staged = row.split()[7] if row[0] == "1" and "." not in row[2:4] else ""
                found[path] = _stamp(f"{repo.cwd}/{path}") + only_staged
    return found


def _stamp(file: str) -> str:
    try:
        found = os.lstat(file)
    except OSError:
        return "absent"
    return f"{found.st_size} {found.st_mtime_ns} {found.st_mode}"
