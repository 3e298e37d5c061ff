"""List work."""

from git_agentscm.commands.work import _readings, _text
from git_agentscm.commands.work._readings import WorkListArguments, WorkPage
from git_agentscm.core import actor
from git_agentscm.core.command import Context


def run(ctx: Context, args: WorkListArguments) -> WorkPage:
    """Open work, the newest first. Other clones' comes with `sync`."""
    works = _readings.load(ctx) if args.all or args.cursor else _readings.load_open(ctx)
    me = actor.identify(ctx.repo, args.identity).name
    found = [work for work in works if (args.all or work.open) and (not args.mine or work.lead == me)]
    return _readings.page_of(works, found, args)


show = _text.work_list
