"""Giving a task its lead. Where a remote has the work, its compare-and-swap is the commit point."""

import contextlib
import fcntl
import os
from collections.abc import Callable

from git_agentscm.changes.work import sharing
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.worktrees import NewWorktree
from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache, outbox, push, retry, unions
from git_agentscm.store.remote import Remote
from git_agentscm.store.unions import WORK

# A task as it is claimed, and its worktree.
Claim = tuple[Work, NewWorktree | None]


def deciding_remote(repo: Repository, given: str | None) -> Remote | None:
    """None if it has no work, so that no other clone can know of a task. `.` is this repository."""
    name = given or binding.likely_downstream(repo, refs.current_branch(repo) or "", None)
    if name == "." or (not remotes.names(repo) and not given):
        return None
    if name not in remotes.names(repo):
        problem = f"there is no remote {name}" if name else "say with --remote which remote has the tasks"
        raise invalid("remote", problem, "git remote -v")
    try:
        remote = Remote(repo, str(name))
    except Error as error:
        error.message = f"nothing was claimed, since {name} could not be asked who has claimed what"
        error.causes.append("if no other clone works on the tasks, `--remote .` decides here")
        raise
    return remote if remote.value(WORK) else None


def settle(
    ctx: Context, remote: Remote | None, decide: Callable[[str | None], tuple[str | None, Claim]]
) -> Claim:
    """`decide` gives the ref's next value and the claim, anew if someone else was first.

    Only that task is sent. This clone learns of the claim after the remote has taken it.
    """

    def attempt(remote: Remote) -> Claim:
        old = outbox.take_in(remote, WORK, planning=ctx.planning).commit
        new, claim = decide(old)
        if new != old and not ctx.planning:
            key = claim[0].id
            if not (parcel := sharing.parcel(remote, new, [key])).moves:
                raise unmet(f"{key} is not shared with {remote.name}; name its remote with --remote")
            push.send(remote, parcel)
            outbox.note_sent(remote, WORK, parcel)
            unions.absorb(ctx.repo, WORK, new)
        return claim

    if remote:
        return retry.until_won(lambda: attempt(remote))
    if ctx.planning:
        return decide(refs.get(ctx.repo, WORK))[1]
    return unions.update(ctx.repo, WORK, "work claim", decide)


class Markers:
    """A file for each claim of this clone that is not complete. The process that is at it holds its lock."""

    def __init__(self, repo: Repository, stack: contextlib.ExitStack) -> None:
        self._folder, self._stack, self._held = cache.path(repo, "", "claims"), stack, set[str]()
        self._own = os.urandom(8).hex()

    def begin(self) -> str:
        """The id for a new claim. It also tells apart two claims that are alike in all else."""
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / self._own).touch()
        self.adopt(self._own)
        return self._own

    def adopt(self, claim_id: str) -> bool:
        """Whether that claim was cut off. It is then this process's to complete."""
        if claim_id not in self._held:
            with contextlib.suppress(FileNotFoundError, BlockingIOError):
                stream = self._stack.enter_context((self._folder / claim_id).open())
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(stream.fileno()).st_nlink:
                    self._held.add(claim_id)
        return claim_id in self._held

    def end(self, claim_id: str) -> None:
        for name in {claim_id, self._own}:
            (self._folder / name).unlink(missing_ok=True)
