"""Show the series, with its forecast."""

from dataclasses import replace
from typing import Literal

from git_agentscm.commands import rebase, status
from git_agentscm.commands.patch import list as patch_list
from git_agentscm.commands.patch.list import ListArguments, PatchList
from git_agentscm.commands.rebase import RebaseArguments, RebasePlan
from git_agentscm.commands.status import Status
from git_agentscm.core import narration
from git_agentscm.core.command import Acting, Context, NoArguments
from git_agentscm.core.declarations import LOCAL, Route, Tool
from git_agentscm.store.model import Model


class SeriesOutlook(Model):
    """`forecast` is null unless upstream, as last fetched, has commits that the base lacks."""

    type: Literal["series_outlook"] = "series_outlook"
    status: Status
    patches: PatchList
    forecast: RebasePlan | None


def run(ctx: Context, args: NoArguments) -> SeriesOutlook:
    """The results of `status`, `patch list` and `rebase -n`, without contacting upstream."""
    now, quiet = status.run(ctx, Acting(identity=None)), replace(ctx, planning=True, notices=[])
    onto = RebaseArguments.model_validate({"onto": now.upstream.commit})
    moved = now.upstream.commit and now.upstream.new_commits and not now.operation
    return SeriesOutlook(
        status=now,
        patches=patch_list.run(quiet, ListArguments()),
        forecast=rebase.preview(quiet, onto) if moved else None,
    )


TOOL = Tool(
    "",
    "In a fork: read its patches, the active one, uncommitted work, and what a rebase would do to each.",
    narration.of_series,
    name="series_status",
)


ROUTES = [Route(f"{LOCAL}series")]
