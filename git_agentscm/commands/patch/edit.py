"""Change a patch's purpose, status, kind, scope, checks or command."""

from git_agentscm.commands import _patches, _restack
from git_agentscm.core.command import Committing, Context, ResultOnly, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits
from git_agentscm.git.errors import invalid
from git_agentscm.series.model import active_patch, metadata, new_root, patch_arguments, trailers
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import Description, PatchArgument, ScopeEdit
from git_agentscm.series.model.record import Metadata
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.series.rewrite.steps.mechanical import Maker
from git_agentscm.store import trust
from git_agentscm.store.model import Oid


class EditArguments(Committing, Description):
    patch: PatchArgument = None
    scope: ScopeEdit = None
    clear_checks: bool = flag("Remove the checks that the patch has so far.")


class EditResult(Restacked):
    """A draft has no commits."""

    patch: str
    old: PatchInfo
    new: PatchInfo
    old_commit: Oid | None
    new_commit: ResultOnly[Oid | None] = None


def run(ctx: Context, args: EditArguments) -> Write[EditResult]:
    """Purpose, upstream status and drop condition are trailers of the commit message, so changing one
    rewrites the commit; an empty text removes it. Kind, scope and checks are kept in the series' record.

    --run makes a patch that has a command again, with the new one, and keeps its hand edits. Any other patch
    stays as it is until what lies below it changes. An empty command makes it an ordinary patch.
    """
    if not args.model_dump(exclude={"patch", "no_verify"}, exclude_defaults=True):
        raise invalid(
            None,
            "say what to change: purpose, upstream status, drop condition, kind, scope, checks or command",
        )
    repo, now = ctx.repo, restack.prepare(ctx)
    target = active_patch.target(repo, now.series, args.patch)
    old, job = target.profile(repo, now.series), Restack(ctx, now, "edit", f"edit {target.name}")
    scope = patch_arguments.scope_after(ctx, old.scope, args.scope) if args.scope else old.scope
    declared = old.scope_declared or args.scope is not None
    checks = args.checks_after([] if args.clear_checks else old.checks)
    command = old.run if args.run is None else args.run if args.run.strip() else None
    about = Metadata(
        kind=args.kind or old.kind, scope=scope if declared else None, checks=checks, run=command
    )
    if target.patch:
        commit, place = commits.read(repo, target.patch.commit), job.place(target.id)
        message = trailers.edited(repo, commit.message, args.trailers)
        job.todo[place] = job.todo[place].replacing(words=trailers.reworded(repo, commit, message))
        stored = now.series.metadata.get(target.id, Metadata())
        made = stored.made if old.run and command else None
        if args.run:
            restack.refuse_bookkeeping(now.series, target.patch)
        if args.run and command and old.run and not ctx.planning:
            trust.grant(repo, [args.run])
            maker, below = Maker(ctx, now.series, "edit"), new_root.tree_below(repo, commit)
            job.todo[place : place + 1] = maker.entries(job.todo[place], below, args.run)
            job.promised, made = None, maker.made[target.id]
        job.describe(target.id, about.replacing(made=made, picked=stored.picked))
    elif command:
        raise invalid("run", f"{target.name} is a draft: drop it, and use `patch create --run`")
    else:
        assert target.draft
        message = trailers.edited(repo, target.draft.message, args.trailers)
        draft = target.draft.replacing(message=message, metadata=about)
        job.only([active_patch.update(repo, now.series, SelectedPatch(target.id, target.name, None, draft))])
    new = metadata.info(about, message, scope)
    write = job.write(
        lambda done: EditResult(
            **dict(done), patch=target.name, old=old, new=new, old_commit=target.view.commit
        )
    )

    def apply() -> EditResult:
        trust.grant(repo, args.commands)
        return write.apply().replacing(new_commit=job.commit_of(target.id))

    return Write(write.plan, apply)


def show(out: Terminal, result: EditResult) -> None:
    verb = out.did(
        "Edited" if result.old != result.new or result.recovery_tag else "Nothing to change in", "Would edit"
    )
    out.line(f"{verb} ", ("bold", result.patch), ".")
    _patches.show_profile(out, result.new)
    _restack.done(out, result)
