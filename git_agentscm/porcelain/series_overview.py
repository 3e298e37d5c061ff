from dataclasses import replace
from typing import Literal

from git_agentscm.core.command import Context, NoArguments
from git_agentscm.porcelain import status
from git_agentscm.porcelain.status import Status
from git_agentscm.series.commands import rebase
from git_agentscm.series.commands.patches import listing
from git_agentscm.series.commands.patches.listing import PatchList
from git_agentscm.series.commands.rebase import RebasePlan
from git_agentscm.series.commands.rebase_request import RebaseArguments
from git_agentscm.store.model import Model


class SeriesOutlook(Model):
    """`forecast` is null unless upstream, as last fetched, has commits that the base lacks."""

    type: Literal["series_outlook"] = "series_outlook"
    status: Status
    patches: PatchList
    forecast: RebasePlan | None


def outlook(ctx: Context, args: NoArguments) -> SeriesOutlook:
    """The results of `status`, `patch list` and `rebase -n`, without contacting upstream."""
    now, quiet = status.status(ctx, args), replace(ctx, planning=True, notices=[])
    onto = RebaseArguments.model_validate({"onto": now.upstream.commit})
    moved = now.upstream.commit and now.upstream.new_commits and not now.operation
    return SeriesOutlook(
        status=now,
        patches=listing.list_(quiet, args),
        forecast=rebase.forecast(quiet, onto) if moved else None,
    )
