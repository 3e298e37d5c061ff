"""Around an agent's shell command: a snapshot before it, and afterwards the files that it has changed."""

from git_agentscm.core.actor import Actor
from git_agentscm.core.sessions import digest
from git_agentscm.git.checkout import stamps
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache

# A command that changes more has generated or formatted them, and a lease on each would only be in the way.
_MOST = 50


def before(repo: Repository, me: Actor) -> None:
    now, last = stamps.take(repo), f"snapshot-{digest(me.worktree)}"
    cache.write(repo, _file(me), now)
    if len(now) > 1 and cache.read(repo, last) != now:
        from git_agentscm.git.checkout import snapshots
        from git_agentscm.store import timeline

        timeline.capture_automatically(repo, snapshots.take(repo), "turn", "before a command")
        cache.write(repo, last, now)


def after(repo: Repository, me: Actor) -> list[str]:
    """Its own edits, committed or not. What a merge, a rebase or a switch brings is not among them."""
    was, now = cache.read(repo, _file(me)), stamps.take(repo)
    if was == now:
        return []
    from git_agentscm.git.checkout import worktree

    cache.write(repo, _file(me), now)
    if worktree.gits_own_operation(repo):
        return []
    changed = {path for path, stamp in now.items() if path and (was or {}).get(path) != stamp}
    has_moved = was and was[""] != now[""]
    if has_moved and repo.text("reflog", "-1", "--format=%gs", ok=(0, 128)).startswith("commit:"):
        from git_agentscm.git import diffs

        changed |= diffs.changed_paths(repo, [now[""]])[now[""]]
    return sorted(changed) if len(changed) <= _MOST else []


def _file(me: Actor) -> str:
    return f"command-{digest(me.name + me.worktree)}"
