"""Bring patches over from another branch."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Rearranging
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import argument, flag, option
from git_agentscm.git.errors import command_line, count, invalid, unmet
from git_agentscm.series.model import siblings
from git_agentscm.series.picking import Picking
from git_agentscm.series.remote.removals import Side
from git_agentscm.series.rewrite import restack
from git_agentscm.store.model import Word


class PickArguments(Rearranging):
    patches: list[Word] = argument(
        ..., "BRANCH:PATCH", "A patch or a topic of another branch's series.", min_length=1, max_length=1000
    )
    update: bool = flag("Bring the newer version of a patch that this series has.")
    prefer: Side | None = option(
        None, "ours|theirs", "With --update, whose version stands where the two cannot be merged."
    )


def run(ctx: Context, args: PickArguments) -> Write[ArrangeResult]:
    """Each goes on top of this series, with its name, id, scope and checks, and a topic with its merge. One
    whose change the branch has already is left out. At a conflict it stops as a rebase does.

    An update stays in its place. It is merged with whatever this branch has changed in the patch itself.
    """
    now = restack.prepare(ctx)
    wanted = [given.rpartition(":") for given in dict.fromkeys(args.patches)]
    if bare := [name for branch, _, name in wanted if not branch]:
        raise invalid("patches", f"say which branch has {bare[0]}, as in main:{bare[0]}")
    if args.prefer and not args.update:
        raise invalid("prefer", "--prefer goes with --update")
    others = {branch: siblings.of(ctx, branch, now) for branch, _, _ in wanted}
    job = _patches.job_for(ctx, now, "pick", "", args)
    picking = Picking(ctx, job, now, update=args.update, prefer=args.prefer)
    for branch, _, name in wanted:
        picking.take(branch, others[branch], name)
    if not picking.taken and not args.update:
        message = f"there is nothing to pick: this branch has {', '.join(args.patches)} already"
        raise unmet(message, command_line("patch", "compare", wanted[0][0]))
    # A summary is published even if the pick is undone, and the other series may be private.
    job.summary = f"{'update' if args.update else 'pick'} {count(len(picking.taken), 'patch')}"
    return _patches.change(job, ", ".join(picking.taken.values()))
