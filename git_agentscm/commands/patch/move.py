"""Move a patch up or down the series."""

from itertools import pairwise

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.git.errors import invalid
from git_agentscm.series.model import active_patch
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.steps.topics import Beside
from git_agentscm.store.model import Word


class MoveArguments(Arranging):
    before: Word | None = option(None, "PATCH", "Put it below this patch.")
    after: Word | None = option(None, "PATCH", "Put it above this patch.")
    position: int | None = option(None, "N", "Make it the Nth patch, counting from the base.", ge=1)


def run(ctx: Context, args: MoveArguments) -> Write[ArrangeResult]:
    """Several patches keep their order. With --before or --after, they join the other patch's topic. If
    patches depend on each other's lines, it stops at the conflict as a rebase does.
    """
    if sum(each is not None for each in (args.before, args.after, args.position)) != 1:
        raise invalid(None, "give one of --before, --after and --position")
    now = restack.prepare(ctx)
    patches = _patches.movable(ctx, now, args.names)
    job = _patches.job_for(ctx, now, "move", _patches.listed(patches), args)
    items = [job.todo.pop(job.place(patch.id)) for patch in patches]
    beside = Beside("listed")
    if args.position is not None:
        if (place := args.position - 1) > len(job.todo):
            raise invalid("position", f"the last position is {len(job.todo) + 1}")
    elif (other := active_patch.find(ctx.repo, now.series.patches, args.before or args.after)) in patches:
        raise invalid("before" if args.before else "after", f"{other.name} cannot go beside itself")
    else:
        place = job.place(other.id) + (args.after is not None)
        beside = Beside("before" if args.before else "after", other.id)
    job.todo[place:place] = items
    if args.position is None or [item.patch for item in job.todo] != now.series.patches:
        job.beside = {patches[0].id: beside} | {
            new.id: Beside("after", old.id) for old, new in pairwise(patches)
        }
    return _patches.change(job, _patches.listed(patches))
