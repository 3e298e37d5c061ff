"""What every push is asked, as `Repository.guard`."""

from collections.abc import Sequence

from git_agentscm.core.command import Context


def refuse_undecided(ctx: Context, tips: Sequence[str], there: Sequence[str], moving: Sequence[str]) -> None:
    if any(key.endswith(".agentscmseries") for key in ctx.repo.settings):
        from git_agentscm.series.remote import reviewing

        reviewing.refuse_waiting(reviewing.waiting_behind(ctx, tips, there, moving))
        reviewing.refuse_unreviewed(reviewing.guessed_among(ctx, tips, there, moving))
