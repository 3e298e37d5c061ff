"""Take a patch out for now."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.series.model.record import DisabledPatch
from git_agentscm.series.rewrite import restack


def run(ctx: Context, args: Arranging) -> Write[ArrangeResult]:
    """The branch loses the patch, and the series keeps it, with its place and the reason, for
    `patch enable`. A waiting patch stays out on purpose, and no longer stops `publish`.
    """
    now = restack.prepare(ctx)
    waiting = [off for off in now.series.waiting if {off.name, off.id}.intersection(args.names)]
    rest = [name for name in args.names if all(name not in (off.name, off.id) for off in waiting)]
    patches = _patches.movable(ctx, now, rest)
    names = _patches.listed([*waiting, *patches])
    job = _patches.job_for(ctx, now, "disable", names, args)
    disabled = [
        off.replacing(waits=None, reason=job.reason or off.reason) if off in waiting else off
        for off in now.series.disabled
    ]
    for patch in patches:
        job.remove(patch, "disabled")
        disabled.append(DisabledPatch(**dict(patch), reason=job.reason or ""))
    job.change(disabled=disabled)
    return _patches.change(job, names)
