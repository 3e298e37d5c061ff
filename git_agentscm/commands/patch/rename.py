"""Give a patch another name."""

from git_agentscm.commands import _restack
from git_agentscm.core.command import Arguments, Context, Write
from git_agentscm.core.declarations import argument
from git_agentscm.core.terminal import Terminal
from git_agentscm.series.model import active_patch
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.patch_arguments import NamedPatch
from git_agentscm.series.model.record import PatchName
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked


class RenameArguments(Arguments):
    patch: NamedPatch
    name: PatchName = argument(..., "NAME", "Its new name.")


class RenameResult(Restacked):
    patch: str
    old_name: str


def run(ctx: Context, args: RenameArguments) -> Write[RenameResult]:
    """The patch keeps its id and its commit message."""
    repo, now = ctx.repo, restack.prepare(ctx)
    target = active_patch.target(repo, now.series, args.patch)
    if args.name.lower() != target.name.lower():
        active_patch.refuse_taken_name(now.series, args.name)
    job = Restack(ctx, now, "rename", f"rename {target.name} to {args.name}")
    if target.patch:
        place, renamed = job.place(target.id), target.patch.replacing(name=args.name)
        job.todo[place] = job.todo[place].replacing(patch=renamed)
    elif target.draft:
        draft = target.draft.replacing(name=args.name)
        job.only([active_patch.update(repo, now.series, SelectedPatch(target.id, args.name, None, draft))])
    return job.write(lambda done: RenameResult(**dict(done), patch=args.name, old_name=target.name))


def show(out: Terminal, result: RenameResult) -> None:
    out.line(out.did("Renamed", "Would rename"), f" {result.old_name} to ", ("bold", result.patch), ".")
    _restack.done(out, result)
