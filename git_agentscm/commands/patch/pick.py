"""Bring patches over from another branch."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Rearranging
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import argument
from git_agentscm.git import text
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.series.model import active_patch, siblings
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import Metadata
from git_agentscm.series.rewrite import restack
from git_agentscm.store.model import Word


class PickArguments(Rearranging):
    patches: list[Word] = argument(
        ..., "BRANCH:PATCH", "A patch of another branch's series.", min_length=1, max_length=1000
    )


def run(ctx: Context, args: PickArguments) -> Write[ArrangeResult]:
    """Each goes on top of this series, with its name, id, scope and checks. At a conflict it stops as a
    rebase does.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    wanted = [given.rpartition(":") for given in args.patches]
    if bare := [name for branch, _, name in wanted if not branch]:
        raise invalid("patches", f"say which branch has {bare[0]}, as in main:{bare[0]}")
    others = {branch: siblings.of(ctx, branch, now) for branch, _, _ in wanted}
    picked = {
        (branch, active_patch.find(repo, others[branch].patches, name)): None for branch, _, name in wanted
    }
    names = ", ".join(patch.name for _, patch in picked)
    # A summary is published even if the pick is undone, and the other series may be private.
    job = _patches.job_for(ctx, now, "pick", count(len(picked), "patch"), args)
    held = [*now.series.patches, *now.series.disabled]
    for branch, patch in picked:
        other = others[branch]
        restack.refuse_bookkeeping(other, patch)
        if here := siblings.paired(repo, held, [patch]).get(patch.id):
            message = f"{patch.name} is already in this series" + (
                f", as {here.name}" if here.name != patch.name else ""
            )
            raise Error("precondition_failed", message, suggest=command_line("patch", "compare", branch))
        held.append(own := patch.replacing(name=text.claim_name(patch.name, {p.name for p in held})))
        job.todo.append(Todo(patch=own, source=patch.commit))
        job.describe(patch.id, other.metadata.get(patch.id, Metadata()))
        job.change(
            guesses=[*job.after.guesses, *(guess for guess in other.guesses if guess.patch == patch.id)]
        )
    return _patches.change(job, names)


show = _patches.show_arranged
