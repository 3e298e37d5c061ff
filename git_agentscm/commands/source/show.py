"""Show one commit."""

from typing import Literal

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import CommitView, RevisionArguments
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import Route
from git_agentscm.git import commits


class RevisionShown(CommitView):
    type: Literal["source_show"] = "source_show"


def run(ctx: Context, args: RevisionArguments) -> RevisionShown:
    """Its tree, parents, author and message."""
    return RevisionShown(**dict(_views.shown(commits.read(ctx.repo, _views.commit(ctx.repo, args.revision)))))


ROUTES = [Route("/v1/revisions/{revision}")]
