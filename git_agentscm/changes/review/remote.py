"""An authority as a remote has it."""

import contextlib

from git_agentscm.changes.review.authority import MEMORY, Authority, Home
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import Error, git_command
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents, sightings
from git_agentscm.store.documents import PREFIX


def last_seen(authority: Authority, remote: str) -> str:
    """The ref that has the remote's head as this clone last saw it."""
    if not authority.is_memory:
        return f"refs/remotes/{remote}/{authority.name}"
    return (
        f"{authority.local_ref}-remote" if authority.home.repository else f"{PREFIX}/remotes/{remote}/memory"
    )


def remember(authority: Authority, remote: str, commit: str) -> None:
    """As a fetch would, so that what is shown next is about the remote as it is."""
    ref = last_seen(authority, remote)
    if authority.is_memory:
        sightings.note(authority.repo, authority.local_ref, remote, commit)
    if (old := refs.get(authority.repo, ref)) != commit and (old or authority.is_memory):
        with contextlib.suppress(Error):
            refs.swap(authority.repo, [(ref, old, commit)], "fetch")


def unpushed_below(authority: Authority, commit: str | None, pushed: str | None) -> list[str]:
    """The commits of this clone's branch beyond `pushed` that `commit` builds on, the newest first."""
    repo = authority.repo
    own = refs.get(repo, authority.ref) if commit and pushed and not authority.is_memory else None
    if not own or own == pushed or not (line := history.walk(repo, [own], [str(pushed)], "--first-parent")):
        return []
    below = set(history.walk(repo, [str(commit)], [str(pushed)]))
    return [each for each in line if each in below]


def rebase_command(
    authority: Authority, branch: str, *, onto: str | None = None, without: str | None = None
) -> str:
    """It names the copy of the target that has the head, and the worktree that has the branch.

    `onto` stands in for the target. The commits up to `without` are left behind.
    """
    is_local = refs.get(authority.repo, authority.ref) == authority.head
    onto = onto or (authority.name if is_local else f"{authority.remote}/{authority.name}")
    words = ["--onto", onto, without[:12]] if without else [onto]
    if place := uncommitted.other_checkout(authority.repo, branch):
        return git_command("-C", str(place), "rebase", *words)
    return git_command("rebase", *words, branch)


def require_memory(authority: Authority, commit: str) -> None:
    """What was fetched is checked before it is adopted."""
    if not ((info := authority.repo.objects.info(commit)) and info.kind == "commit"):
        raise documents.damaged("the memory on the remote", "it is not a commit")
    authority.content.changes(authority.tree(None), authority.tree(commit))


def open_memory(repo: Repository, commit: str, ref: str) -> None:
    require_memory(Authority(repo, Home(), MEMORY), commit)


def leads_to(repo: Repository, old: str | None, new: str | None) -> bool:
    """Whether going from `old` to `new` loses nothing."""
    return old is None or (new is not None and history.reaches(repo, [new], old))
