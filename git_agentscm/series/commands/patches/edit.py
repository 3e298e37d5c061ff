"""`patch edit`, `reword` and `rename`. All leave uncommitted work where it is."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli, Committing, Context, ResultOnly, Write
from git_agentscm.git import commits
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.merging import mergetool
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS
from git_agentscm.series.commands.patches.selection import refuse_taken_name
from git_agentscm.series.model import active_patch, patch_arguments, trailers
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.patch_arguments import Description, NamedPatch, PatchArgument, ScopeEdit
from git_agentscm.series.model.record import Metadata, PatchName
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.store import trust
from git_agentscm.store.model import Oid


class EditArguments(Committing, Description):
    patch: PatchArgument = None
    scope: ScopeEdit = None
    clear_checks: bool = Field(False, description="Remove the checks that the patch has so far.")


class EditResult(Restacked):
    """A draft has no commits."""

    type: Literal["patch_edit"] = "patch_edit"
    patch: str
    old: PatchInfo
    new: PatchInfo
    old_commit: Oid | None
    new_commit: ResultOnly[Oid | None] = None


class RenameArguments(Arguments):
    patch: NamedPatch
    name: Annotated[PatchName, Cli(positional=True, metavar="NAME")] = Field(description="Its new name.")


class RenameResult(Restacked):
    type: Literal["patch_rename"] = "patch_rename"
    patch: str
    old_name: str


def edit(ctx: Context, args: EditArguments) -> Write[EditResult]:
    """Purpose, upstream status and drop condition are trailers of the commit message, so changing one
    rewrites the commit; an empty text removes it. Kind, scope and checks are kept in the series' record.
    """
    if not args.model_dump(exclude={"patch", "no_verify"}, exclude_defaults=True):
        raise invalid(
            None, "say what to change: the purpose, upstream status, drop condition, kind, scope or checks"
        )
    repo, now = ctx.repo, restack.prepare(ctx)
    target = active_patch.target(repo, now.series, args.patch)
    old, job = target.profile(repo, now.series), Restack(ctx, now, "edit", f"edit {target.name}")
    job.carry_work()
    scope = patch_arguments.scope_after(ctx, old.scope, args.scope) if args.scope else old.scope
    declared = old.scope_declared or args.scope is not None
    checks = args.checks_after([] if args.clear_checks else old.checks)
    metadata = Metadata(kind=args.kind or old.kind, scope=scope if declared else None, checks=checks)
    if target.patch:
        commit, place = commits.read(repo, target.patch.commit), job.place(target.id)
        message = trailers.edited(repo, commit.message, args.trailers)
        job.todo[place] = job.todo[place].model_copy(
            update={"words": trailers.reworded(repo, commit, message)}
        )
        job.describe(target.id, metadata)
    else:
        assert target.draft
        message = trailers.edited(repo, target.draft.message, args.trailers)
        draft = target.draft.model_copy(update={"message": message, "metadata": metadata})
        job.only([active_patch.update(repo, now.series, SelectedPatch(target.id, target.name, None, draft))])
    new = PatchInfo(
        kind=metadata.kind, **trailers.read(message), scope=scope, scope_declared=declared, checks=checks
    )
    write = job.write(
        lambda done: EditResult(
            **dict(done), patch=target.name, old=old, new=new, old_commit=target.view.commit
        )
    )

    def apply() -> EditResult:
        trust.grant(repo, (each.run for each in args.checks))
        return write.apply().model_copy(update={"new_commit": job.commit_of(target.id)})

    return Write(write.plan, apply)


class RewordArguments(Committing):
    patch: PatchArgument = None
    message: Annotated[
        Annotated[str, Field(max_length=100_000, pattern=r"^[^\x00]*$")] | None,
        Cli(("-m", "--message"), "TEXT"),
    ] = Field(None, description="The new message. Without it, git's editor opens.")


class RewordResult(Restacked):
    type: Literal["patch_reword"] = "patch_reword"
    patch: str
    subject: str


def reword(ctx: Context, args: RewordArguments) -> Write[RewordResult]:
    """The patch keeps its name, author and date. With -m it also keeps its purpose, upstream status and drop
    condition, and the DEP-3 fields of a folder's patch, unless the text gives them anew.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    if not (patch := active_patch.target(repo, now.series, args.patch).patch):
        raise Error(
            "precondition_failed", "a draft has no commit yet", suggest=command_line("patch", "refresh")
        )
    commit = commits.read(repo, patch.commit)
    if args.message is None and (ctx.planning or not ctx.command_line):
        raise invalid("message", "give the new message with -m")
    message = _typed(repo, commit.message) if args.message is None else args.message.strip(BLANKS) + "\n"
    if not message.strip():
        raise invalid("message", "the message is empty, so nothing was changed")
    if args.message is not None:
        message = trailers.carried(repo, commit.message, message)
        if now.series.folder:
            message = trailers.with_fields_of(repo, commit.message, message)
    words = trailers.reworded(repo, commit, message)
    subject = commits.read(repo, words or commit.oid).subject
    job = Restack(ctx, now, "reword", f"reword {patch.name}")
    job.carry_work()
    job.todo[job.place(patch.id)] = Todo(
        patch=patch.model_copy(update={"subject": subject}), source=commit.oid, words=words
    )
    return job.write(lambda done: RewordResult(**dict(done), patch=patch.name, subject=subject))


def _typed(repo: Repository, message: str) -> str:
    """As the user leaves it in git's editor."""
    (file := repo.scratch / "COMMIT_EDITMSG").write_bytes(before := message.encode(errors="replace"))
    mergetool.edit(repo, repo.scratch, [file.name])
    typed = file.read_bytes()
    return message if typed == before else repo.run("stripspace", stdin=typed).decode("utf-8-sig", "replace")


def rename(ctx: Context, args: RenameArguments) -> Write[RenameResult]:
    """The patch keeps its id and its commit message."""
    repo, now = ctx.repo, restack.prepare(ctx)
    target = active_patch.target(repo, now.series, args.patch)
    if args.name.lower() != target.name.lower():
        refuse_taken_name(now.series, args.name)
    job = Restack(ctx, now, "rename", f"rename {target.name} to {args.name}")
    job.carry_work()
    if target.patch:
        place, renamed = job.place(target.id), target.patch.model_copy(update={"name": args.name})
        job.todo[place] = job.todo[place].model_copy(update={"patch": renamed})
    elif target.draft:
        draft = target.draft.model_copy(update={"name": args.name})
        job.only([active_patch.update(repo, now.series, SelectedPatch(target.id, args.name, None, draft))])
    return job.write(lambda done: RenameResult(**dict(done), patch=args.name, old_name=target.name))
