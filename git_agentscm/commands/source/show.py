"""Show one commit."""

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import CommitView, RevisionArguments
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import Route
from git_agentscm.git import commits


def run(ctx: Context, args: RevisionArguments) -> CommitView:
    """Its tree, parents, author and message."""
    return _views.shown(commits.read(ctx.repo, _views.commit(ctx.repo, args.revision)))


ROUTES = [Route("/v1/revisions/{revision}")]
