"""Describe the repository."""

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import CommitView, Versioned
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.declarations import EXPLORER, Route
from git_agentscm.git import commits, refs


class Summary(Versioned):
    """`branch` is the one checked out. `head` is null before the first commit."""

    branch: str | None
    head: CommitView | None
    branches: int
    tags: int
    bare: bool
    shallow: bool


def run(ctx: Context, args: NoArguments) -> Summary:
    """The working tree is not read."""
    repo = ctx.repo
    head, known = repo.resolve("HEAD"), refs.read(repo, "refs/heads", "refs/tags")
    branches = sum(name.startswith(refs.HEADS) for name in known)
    return Summary(
        branch=refs.current_branch(repo),
        head=_views.shown(commits.read(repo, head)) if head else None,
        branches=branches,
        tags=len(known) - branches,
        bare=repo.bare,
        shallow=repo.shallow,
    )


ROUTES = [Route(f"{EXPLORER}summary")]
