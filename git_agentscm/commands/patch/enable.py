"""Put a disabled or waiting patch back."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.git import commits
from git_agentscm.git.errors import command_line, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import active_patch, new_root
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.rewrite import restack, waiting
from git_agentscm.series.rewrite.restack import Restack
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
    graph = job.shape or now.graph(repo)
    job.beside = returning.put_back(repo, series, back, job.todo, graph, series.base)
    job.shape = graph if job.beside else job.shape
    job.change(disabled=[off for off in series.disabled if off.id not in wanted])
    enabled = [item for item in job.todo if item.patch.id in wanted]
    for item in enabled if job.after.waiting else ():
        _refuse_loss(repo, job, item)
    return _patches.change(job, _patches.listed([item.patch for item in enabled] or back))


def _refuse_loss(repo: Repository, job: Restack, item: Todo) -> None:
    """What it takes back of a patch that still waits would vanish, with no conflict to show that."""
    new = next((p for p in job.planned.patches if p.id == item.patch.id), None) if job.planned else None
    if not new or job.after.commands([new]):
        return
    made = commits.read(repo, new.commit)
    trees = new_root.tree_below(repo, made), made.tree
    if other := waiting.needed(repo, item, trees, job.after.waiting):
        both = command_line("patch", "enable", other, new.name)
        raise unmet(f"{new.name} would lose changes without {other}", both)
