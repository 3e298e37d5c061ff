"""List a commit's history."""

from typing import Annotated

from pydantic import Field

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import CommitView, SourceQuery, Versioned
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import EXPLORER, Route
from git_agentscm.git import commits
from git_agentscm.store.model import Oid


class HistoryArguments(SourceQuery):
    cursor: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}:[0-9]{1,9}$")] | None = Field(
        None, description="The last page's `next_cursor`. It keeps to the commit that the first page had."
    )


class History(Versioned):
    """The newest first. A message is cut at 4,000 characters."""

    revision: Oid
    commits: list[CommitView]
    next_cursor: str | None


def run(ctx: Context, args: HistoryArguments) -> History:
    """Renames are not followed."""
    repo, (pinned, _, seen) = ctx.repo, (args.cursor or ":0").partition(":")
    commit = _views.commit(repo, pinned or args.revision)
    options = (f"--skip={seen}", f"--max-count={args.limit + 1}", commit, "--", *filter(None, [args.path]))
    found = repo.text("--literal-pathspecs", "rev-list", *options).split()
    return History(
        revision=commit,
        commits=[_views.shown(each, longest=4000) for each in commits.read_many(repo, found[: args.limit])],
        next_cursor=f"{commit}:{int(seen) + args.limit}" if found[args.limit :] else None,
    )


ROUTES = [Route(f"{EXPLORER}history", "revision path limit cursor")]
