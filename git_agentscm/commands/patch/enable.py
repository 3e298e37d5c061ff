"""Put a disabled patch back."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.git import text
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import active_patch, own_commits, record, shape
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import DisabledPatch
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack
from git_agentscm.series.rewrite.steps.topics import Beside


def run(ctx: Context, args: Arranging) -> Write[ArrangeResult]:
    """The patch goes back above the one that it followed, or on top if that one is gone. A topic's merge
    comes back with it.
    """
    now = restack.prepare(ctx)
    disabled = {patch.id: patch for patch in now.series.disabled}
    wanted = {active_patch.find(ctx.repo, now.series.disabled, name).id for name in args.names}
    # One that followed another of them goes back after that one has.
    back = sorted(
        (disabled[key] for key in disabled if key in wanted), key=lambda off: len(_below(off, disabled))
    )
    job = _patches.job_for(ctx, now, "enable", _patches.listed(back), args)
    names = {patch.name for patch in now.series.patches}
    enabled = []
    for off in back:
        del disabled[off.id]
        after, ids = _below(off, disabled)[-1], [item.patch.id for item in job.todo]
        place = 0 if after is None else ids.index(after) + 1 if after in ids else len(ids)
        name = text.claim_name(off.name, names)
        enabled.append(patch := off.bare().replacing(name=name))
        if off.id not in ids and all(item.source != off.commit for item in job.todo):
            job.todo.insert(place, Todo(patch=patch, source=off.commit))
            _into_its_topic(ctx.repo, now, job, off)
    job.change(disabled=list(disabled.values()))
    return _patches.change(job, _patches.listed(enabled))


def _into_its_topic(repo: Repository, now: Current, job: Restack, off: DisabledPatch) -> None:
    """As the series was before it was disabled, if this clone still has that."""
    rewrites = (r for r in reversed(now.series.history) if any(gone.id == off.id for gone in r.dropped))
    if not (before := next((r.before for r in rewrites), None)) or not repo.objects.info(before):
        return
    was = record.read(repo, before, f"the series before {off.name} was disabled")
    old = shape.of(repo, own_commits.measure(repo, was.tip, was.bases), was.tip, was.patches)
    # A merge that had a change of its own has become a patch.
    if off.id in old.topics() and old.merges.keys().isdisjoint(item.patch.id for item in job.todo):
        job.shape = job.shape or shape.of(repo, now.own, now.series.tip, now.series.patches)
        old.redirect({was.base: now.series.base})
        job.shape.put_back(off.id, old)
        job.beside[off.id] = Beside("kept")


def _below(off: DisabledPatch, disabled: dict[str, DisabledPatch]) -> list[str | None]:
    """The ids of what it followed, down to one that is not disabled."""
    found = [off.after]
    while (last := found[-1]) in disabled and last and len(found) <= len(disabled):
        found.append(disabled[last].after)
    return found


show = _patches.show_arranged
