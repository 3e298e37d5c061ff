"""Say how fresh this clone's knowledge is."""

import hashlib
from contextlib import suppress
from typing import Literal

from git_agentscm.core import base
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.forks import binding
from git_agentscm.git import refs, remotes
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error
from git_agentscm.store import sightings, unions
from git_agentscm.store.model import Model


class SourceStanding(Model):
    """`state` changes with any ref, setting, stop of git, or knowledge of a remote. `series` has branches.
    `fetches` names the remote's branch that work lands on, with its last recorded fetch: `fetched_at`.
    """

    type: Literal["standing"] = "standing"
    repository: str
    branch: str | None
    has_commits: bool
    has_remote: bool
    series: list[str]
    fetches: dict[str, str | None]
    fetched_at: str | None
    synced_at: str | None
    state: str


def run(ctx: Context, args: NoArguments) -> SourceStanding:
    """It contacts no remote."""
    repo = ctx.repo
    listed = repo.run("for-each-ref", "--format=%(objectname) %(refname)")
    names, usual = remotes.names(repo), None
    with suppress(Error):  # The commands that need a base say what is wrong with it.
        usual = base.usual(repo)
    branch = usual.branch if usual else ""
    named = (each for each in names if usual and usual.name == f"{each}/{branch}")
    remote = next(named, repo.settings.get(f"branch.{branch}.remote", "origin"))
    fetched_at = sightings.fetched_at(repo, remote, branch) if branch else None
    synced = [each.time for each in sightings.of(repo, unions.WORK).values()]
    rest = repr((repo.head_ref, repo.settings, sightings.changed_at(repo), worktree.gits_own_operation(repo)))
    return SourceStanding(
        repository=repo.cwd.name,
        branch=refs.current_branch(repo),
        has_commits=bool(listed),
        has_remote=bool(names),
        series=[each.branch for each in binding.everywhere(repo).values()],
        fetches={f"{remote}/{branch}": fetched_at} if branch and remote in names else {},
        fetched_at=fetched_at,
        synced_at=max(synced, default=None),
        state=hashlib.sha256(listed + rest.encode()).hexdigest(),
    )
