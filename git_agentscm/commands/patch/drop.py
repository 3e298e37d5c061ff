"""Take a patch out for good."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.series.model import active_patch
from git_agentscm.series.rewrite import restack


def run(ctx: Context, args: Arranging) -> Write[ArrangeResult]:
    """The patch stays reachable from the recovery tag, and `log` shows the reason. A draft or a disabled
    patch can be dropped too.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    off = [patch for patch in now.series.disabled if {patch.name, patch.id}.intersection(args.names)]
    rest = [name for name in args.names if all(name not in (patch.name, patch.id) for patch in off)]
    targets = {
        each.id: each for each in (active_patch.target(repo, now.series, name) for name in rest)
    }.values()
    names = ", ".join([*(patch.name for patch in off), *(target.name for target in targets)])
    job = _patches.job_for(ctx, now, "drop", names, args)
    job.change(disabled=[patch for patch in now.series.disabled if patch not in off])
    for patch in off:
        job.record_dropped(patch, "dropped")
    for target in targets:
        if target.patch:
            restack.refuse_bookkeeping(now.series, target.patch)
            job.remove(target.patch, "dropped")
        elif args.more:
            job.also.append(active_patch.update(repo, now.series, None))
        else:
            job.only([active_patch.update(repo, now.series, None)])
    return _patches.change(job, names)
