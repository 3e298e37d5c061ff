"""Make a patch the active one."""

from git_agentscm.commands._patches import REFRESH
from git_agentscm.core.command import Arguments, Context, Effects, Write
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.series.model import active_patch, current
from git_agentscm.series.model.active_patch import ActivePatch
from git_agentscm.series.model.patch_arguments import NamedPatch
from git_agentscm.store.model import Model


class SelectArguments(Arguments):
    patch: NamedPatch


class SelectResult(Model):
    previous: ActivePatch | None
    active: ActivePatch


def run(ctx: Context, args: SelectArguments) -> Write[SelectResult]:
    """`patch refresh`, `patch edit` and `check -s` then mean this patch. The branch and files stay as they
    are.
    """
    repo, series = ctx.repo, current.idle(ctx).series
    previous, target = active_patch.read(repo, series), active_patch.target(repo, series, args.patch)
    if previous and not previous.patch and previous.id != target.id:
        raise active_patch.occupied(series, previous, args.patch)
    facts = SelectResult(previous=previous.view if previous else None, active=target.view)
    update = active_patch.update(repo, series, target)
    effects = Effects(writes=["the active patch"], ref_updates=[update])
    return Write.of(facts, effects, lambda: refs.swap(repo, [update.swap], "select"))


def show(out: Terminal, result: SelectResult) -> Hints:
    out.line(("bold", result.active.name), out.did(" is now", " would be"), " the active patch.")
    return REFRESH
