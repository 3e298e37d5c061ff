"""`patch pick` and `patch compare`: the same patches on several branches."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli, Context, Findings, Write
from git_agentscm.git import commits, diffs
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.series.commands.patches import arrange
from git_agentscm.series.commands.patches.arrange import ArrangeResult, Rearranging
from git_agentscm.series.model import active_patch, current, patch_identity, siblings
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import Metadata, Patch
from git_agentscm.series.rewrite import restack
from git_agentscm.store.model import Model, Oid, Word


class PickArguments(Rearranging):
    patches: Annotated[list[Word], Cli(positional=True, metavar="BRANCH:PATCH")] = Field(
        min_length=1, max_length=1000, description="A patch of another branch's series."
    )


class PickResult(ArrangeResult):
    type: Literal["patch_pick"] = "patch_pick"


def pick(ctx: Context, args: PickArguments) -> Write[PickResult]:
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
    job = arrange.job_for(ctx, now, "pick", count(len(picked), "patch"), args)
    held = [*now.series.patches, *now.series.disabled]
    for branch, patch in picked:
        other = others[branch]
        restack.refuse_bookkeeping(other, patch)
        if here := siblings.paired(repo, held, [patch]).get(patch.id):
            message = f"{patch.name} is already in this series" + (
                f", as {here.name}" if here.name != patch.name else ""
            )
            raise Error("precondition_failed", message, suggest=command_line("patch", "compare", branch))
        held.append(
            own := patch.model_copy(update={"name": patch_identity.claim(patch.name, {p.name for p in held})})
        )
        job.todo.append(Todo(patch=own, source=patch.commit))
        job.describe(patch.id, other.metadata.get(patch.id, Metadata()))
        job.change(
            guesses=[*job.after.guesses, *(guess for guess in other.guesses if guess.patch == patch.id)]
        )
    return arrange.change(job, names, PickResult)


class CompareArguments(Arguments):
    branch: Annotated[Word, Cli(positional=True, metavar="BRANCH")] = Field(
        description="The branch to compare this one with."
    )
    all: bool = Field(False, description="Also show the patches that are the same.")


class ComparedPatch(Model):
    """`same` means the same lines added and removed, wherever in the files. `diff` says how one `differs`."""

    name: str
    state: Literal["same", "differs", "only_here", "only_there"]
    subject: str
    here: Oid | None
    there: Oid | None
    diff: str = ""


class BranchComparison(Findings):
    type: Literal["patch_compare"] = "patch_compare"
    branch: str
    other: str
    all: bool
    patches: list[ComparedPatch]

    @property
    def failing(self) -> bool:
        """If some patch is not the same on both."""
        return any(patch.state != "same" for patch in self.patches)


def compare(ctx: Context, args: CompareArguments) -> BranchComparison:
    """Patches are paired by their ids, and otherwise as after plain git has rewritten them. The other branch
    needs no series of its own.
    """
    repo, now = ctx.repo, current.load(ctx)
    other = siblings.of(ctx, args.branch, now)
    ours, theirs = ([p for p in each.patches if not each.is_bookkeeping(p)] for each in (now.series, other))
    twins = siblings.paired(repo, theirs, ours)
    ids = diffs.patch_ids(repo, [patch.commit for patch in (*ours, *theirs)], context=0)

    def compared(here: Patch | None, there: Patch | None) -> ComparedPatch:
        patch = here or there
        assert patch
        found = ComparedPatch(
            name=patch.name,
            subject=patch.subject,
            state="same" if here and there else "only_here" if here else "only_there",
            here=here.commit if here else None,
            there=there.commit if there else None,
        )
        if not here or not there or ids.get(here.commit) == ids.get(there.commit):
            return found
        old, new = commits.read_many(repo, [there.commit, here.commit])
        return found.model_copy(update={"state": "differs", "diff": diffs.range_diff(repo, old, new)})

    patches = [compared(patch, twins.get(patch.id)) for patch in ours]
    patches += [compared(None, patch) for patch in theirs if patch not in twins.values()]
    return BranchComparison(branch=now.binding.branch, other=args.branch, all=args.all, patches=patches)
