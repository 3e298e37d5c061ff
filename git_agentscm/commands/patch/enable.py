"""Put a disabled or waiting patch back."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.git.errors import command_line, unmet
from git_agentscm.series.model import active_patch, shape
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.steps import returning


def run(ctx: Context, args: Arranging) -> Write[ArrangeResult]:
    """The patch goes back to its place, in whatever order patches are enabled. A topic's merge comes back
    with it.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    series = now.series
    wanted = {active_patch.find(repo, series.disabled, name).id for name in args.names}
    back = [off for off in series.disabled if off.id in wanted]
    job = _patches.job_for(ctx, now, "enable", _patches.listed(back), args)
    graph = job.shape or shape.of(repo, now.own, series.tip, series.patches)
    job.beside = returning.put_back(repo, series, back, job.todo, graph, series.base)
    job.shape = graph if job.beside else job.shape
    job.change(disabled=[off for off in series.disabled if off.id not in wanted])
    needs = {key for off in back if off.waits for key in off.waits.needs}
    # With no conflict to show it, what it takes back of the other patch would be lost unseen.
    if (lacking := [off for off in job.after.waiting if off.id in needs]) and job.planned:
        message = f"{_patches.listed(back)} would lose changes without {_patches.listed(lacking)}"
        raise unmet(message, command_line("patch", "enable", *(off.name for off in (*lacking, *back))))
    return _patches.change(
        job, _patches.listed([item.patch for item in job.todo if item.patch.id in wanted] or back)
    )


show = _patches.show_arranged
