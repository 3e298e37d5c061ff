from git_agentscm.core.command import Context
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import Series
from git_agentscm.series.rewrite.restack import Restack


def regeneration(ctx: Context, now: Current, wanted: Series) -> Restack:
    job = Restack(ctx, now, "documents", f"{'generate' if wanted.documents else 'remove'} the documents")
    job.carry_work()
    job.after = wanted
    return job
