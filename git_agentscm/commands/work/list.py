"""List work."""

from git_agentscm.commands._work import readings
from git_agentscm.commands._work.readings import WorkListArguments, WorkPage
from git_agentscm.core.command import Context


def run(ctx: Context, args: WorkListArguments) -> WorkPage:
    """Open work, the newest first. Other clones' comes with `sync`."""
    works = readings.load(ctx, ended_too=bool(args.all or args.cursor))
    return readings.page_of(
        works, args, lambda w: (args.all or w.open) and (not args.mine or w.lead == ctx.me)
    )
