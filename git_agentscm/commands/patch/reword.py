"""Change a patch's message."""

from typing import Annotated

from pydantic import Field

from git_agentscm.commands import _restack
from git_agentscm.core.command import Committing, Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits
from git_agentscm.git.errors import command_line, invalid, unmet
from git_agentscm.git.merging import mergetool
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS
from git_agentscm.series.model import active_patch, trailers
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.patch_arguments import PatchArgument
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked


class RewordArguments(Committing):
    patch: PatchArgument = None
    message: Annotated[str, Field(max_length=100_000, pattern=r"^[^\x00]*$")] | None = option(
        None, "-m --message TEXT", "The new message. Without it, git's editor opens."
    )


class RewordResult(Restacked):
    patch: str
    subject: str


def run(ctx: Context, args: RewordArguments) -> Write[RewordResult]:
    """The patch keeps its name, author and date. With -m it also keeps its purpose, upstream status and drop
    condition, and the DEP-3 fields of a folder's patch, unless the text gives them anew.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    if not (patch := active_patch.target(repo, now.series, args.patch).patch):
        raise unmet("a draft has no commit yet", command_line("patch", "refresh"))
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
    job.todo[job.place(patch.id)] = Todo(
        patch=patch.replacing(subject=subject), source=commit.oid, words=words
    )
    return job.write(lambda done: RewordResult(**dict(done), patch=patch.name, subject=subject))


def _typed(repo: Repository, message: str) -> str:
    """As the user leaves it in git's editor."""
    (file := repo.scratch / "COMMIT_EDITMSG").write_bytes(before := message.encode(errors="replace"))
    mergetool.edit(repo, repo.scratch, [file.name])
    typed = file.read_bytes()
    return message if typed == before else repo.run("stripspace", stdin=typed).decode("utf-8-sig", "replace")


def show(out: Terminal, result: RewordResult) -> Hints:
    verb = out.did("Reworded" if result.recovery_tag else "Nothing to change in", "Would reword")
    out.line(f"{verb} ", ("bold", result.patch), f": {result.subject}")
    return _restack.done(out, result)
