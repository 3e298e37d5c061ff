"""Around an agent's shell command: a snapshot before it, and afterwards the files that it has changed."""

import os

from git_agentscm.core.actor import Actor
from git_agentscm.core.sessions import digest
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache

_STATUS = ("--no-optional-locks", "status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall")
# A command that changes more has generated or formatted them, and a lease on each would only be in the way.
_MOST = 50
# By path, the size and time of each file that differs from HEAD. The key "" has HEAD.
Stamps = dict[str, str]


def before(repo: Repository, me: Actor) -> None:
    now, last = _stamps(repo), f"snapshot-{digest(me.worktree)}"
    cache.write(repo, _file(me), now)
    if len(now) > 1 and cache.read(repo, last) != now:
        from git_agentscm.git.checkout import snapshots
        from git_agentscm.store import timeline

        timeline.capture_automatically(repo, snapshots.take(repo), "turn", "before a command")
        cache.write(repo, last, now)


def after(repo: Repository, me: Actor) -> list[str]:
    """Its own edits, committed or not. What a merge, a rebase or a switch brings is not among them."""
    was, now = cache.read(repo, _file(me)), _stamps(repo)
    if was == now:
        return []
    from git_agentscm.git.checkout import worktree

    cache.write(repo, _file(me), now)
    if worktree.gits_own_operation(repo):
        return []
    changed = {path for path, stamp in now.items() if path and (was or {}).get(path) != stamp}
    if (
        was
        and was[""] != now[""]
        and repo.text("reflog", "-1", "--format=%gs", ok=(0, 128)).startswith("commit:")
    ):
        from git_agentscm.git import diffs

        changed |= diffs.changed_paths(repo, [now[""]])[now[""]]
    return sorted(changed) if len(changed) <= _MOST else []


def _file(me: Actor) -> str:
    return f"command-{digest(me.name + me.worktree)}"


def _stamps(repo: Repository) -> Stamps:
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
