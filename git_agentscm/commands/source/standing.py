"""Say how fresh this clone's knowledge is."""

import hashlib
from typing import Literal

from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.forks import binding
from git_agentscm.git import refs, remotes
from git_agentscm.store import documents, sightings, unions
from git_agentscm.store.model import Model


class SourceStanding(Model):
    """`state` changes whenever a ref, a setting or the knowledge of a remote does. `series` has branches."""

    type: Literal["standing"] = "standing"
    repository: str
    branch: str | None
    has_commits: bool
    has_remote: bool
    series: list[str]
    fetched_at: str | None
    synced_at: str | None
    state: str


def run(ctx: Context, args: NoArguments) -> SourceStanding:
    """It contacts no remote."""
    repo = ctx.repo
    listed = repo.run("for-each-ref", "--format=%(objectname) %(refname)")
    fetched = [
        file.stat().st_mtime
        for file in {repo.git_dir / "FETCH_HEAD", repo.common_dir / "FETCH_HEAD"}
        if file.exists()
    ]
    synced = [each.time for each in sightings.of(repo, unions.WORK).values()]
    rest = repr((repo.head_ref, repo.settings, sightings.changed_at(repo)))
    return SourceStanding(
        repository=repo.cwd.name,
        branch=refs.current_branch(repo),
        has_commits=bool(listed),
        has_remote=bool(remotes.names(repo)),
        series=[each.branch for each in binding.everywhere(repo).values()],
        fetched_at=documents.stamp(max(fetched)) if fetched else None,
        synced_at=max(synced, default=None),
        state=hashlib.sha256(listed + rest.encode()).hexdigest(),
    )
