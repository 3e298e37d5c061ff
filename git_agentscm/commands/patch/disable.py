"""Take a patch out for now."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.series.model.record import DisabledPatch
from git_agentscm.series.rewrite import restack


def run(ctx: Context, args: Arranging) -> Write[ArrangeResult]:
    """The branch loses the patch, and the series keeps it, with its place and the reason, for
    `patch enable`.
    """
    now = restack.prepare(ctx)
    patches, ids = _patches.movable(ctx, now, args.names), [patch.id for patch in now.series.patches]
    job = _patches.job_for(ctx, now, "disable", _patches.listed(patches), args)
    for patch in patches:
        below = ids[: ids.index(patch.id)]
        off = DisabledPatch(**dict(patch), reason=job.reason or "", after=below[-1] if below else None)
        job.remove(patch, "disabled")
        job.change(disabled=[*job.after.disabled, off])
    return _patches.change(job, _patches.listed(patches))


show = _patches.show_arranged
