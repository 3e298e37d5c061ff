"""Make two patches of one, by paths or by hunks."""

from typing import Annotated

from pydantic import Field

from git_agentscm.commands import _restack
from git_agentscm.core import globs
from git_agentscm.core.command import Committing, Context, Write
from git_agentscm.core.declarations import argument, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, diffs, messages
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS
from git_agentscm.series.model import active_patch, new_root, patch_identity, trailers
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.patch_arguments import NamedPatch, Text
from git_agentscm.series.model.record import Metadata, PatchName
from git_agentscm.series.rewrite import file_hunks, restack
from git_agentscm.series.rewrite.file_hunks import FileHunk
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.series.rewrite.steps.topics import Beside


class SplitArguments(Committing):
    patch: NamedPatch
    paths: list[str] = argument(
        [], "PATH", "The files, folders or patterns whose changes go into the new patch.", max_length=1000
    )
    hunk: list[Annotated[str, Field(pattern=r"^\d{1,6}(,\d{1,6})*$")]] = option(
        [],
        "N[,N...]",
        "These hunks go into it too. Without paths and hunks, the command lists the hunks by number.",
    )
    message: Text | None = option(None, "-m --message TEXT", "The new patch's message.")
    name: PatchName | None = option(None, "NAME", "Its name. Default: from the message.")


class SplitResult(Restacked):
    patch: str
    new_patch: str
    moved_paths: list[str]


def run(ctx: Context, args: SplitArguments) -> Write[SplitResult]:
    """The patch keeps its name, message and checks. The new one follows it, in the same topic, and has its
    author, purpose and kind. The branch's content stays as it is.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    patch = active_patch.find(repo, now.series.patches, args.patch)
    restack.refuse_bookkeeping(now.series, patch)
    whole = commits.read(repo, patch.commit)
    below = new_root.below(repo, whole)[0]
    hunks = file_hunks.between(repo, below, whole.tree)
    chosen = _chosen(repo, args, hunks, diffs.renames(repo, below, whole.tree))
    if not (args.message or "").strip():
        raise invalid("message", "the new patch needs a message: give it with -m")
    if args.name:
        active_patch.refuse_taken_name(now.series, args.name)

    writer = commits.private_writer(repo)
    rest = file_hunks.applied(repo, below, [hunk for hunk in hunks if hunk not in chosen])
    first = writer.copy(whole, rest, whole.parents)
    message = messages.vetted(
        repo, trailers.carried(repo, whole.message, f"{str(args.message).strip(BLANKS)}\n")
    )
    second = commits.read(repo, writer.copy(whole.saying(message), whole.tree, [first]))
    new = patch_identity.Namer([*now.series.patches, *now.series.disabled]).patch(second, args.name)

    job = Restack(ctx, now, "split", f"split {new.name} off {patch.name}")
    place, moved = job.place(patch.id), sorted({hunk.path for hunk in chosen})
    job.todo[place : place + 1] = [
        Todo(patch=patch, source=first),
        Todo(patch=new, source=second.oid, words=second.oid),
    ]
    job.kept.append(second.oid)  # It shows which subject the new patch was named after.
    job.beside[new.id] = Beside("after", patch.id)
    own = now.series.metadata.get(patch.id, Metadata())
    job.describe(new.id, Metadata(kind=own.kind, scope=None if own.scope is None else globs.storable(moved)))
    copies = [g.replacing(patch=new.id, name=new.name) for g in now.series.guesses if g.patch == patch.id]
    job.change(guesses=now.series.guesses + copies)
    return job.write(
        lambda done: SplitResult(**dict(done), patch=patch.name, new_patch=new.name, moved_paths=moved)
    )


def _chosen(
    repo: Repository, args: SplitArguments, hunks: list[FileHunk], renames: dict[str, str]
) -> list[FileHunk]:
    """Either name of a renamed file stands for both."""
    numbers = {int(number) for given in args.hunk for number in given.split(",")}
    problem = None
    for given in args.paths:
        named = paths.matcher(repo, [given])
        found = {number for number, hunk in enumerate(hunks, 1) if named(hunk.path)}
        problem = problem if found else f"{args.patch} changes nothing in {given}"
        numbers |= found
    picked = {hunk.path for number, hunk in enumerate(hunks, 1) if number in numbers}
    moving = {path for pair in renames.items() if picked.intersection(pair) for path in pair}
    numbers |= {number for number, hunk in enumerate(hunks, 1) if hunk.path in moving}
    if unknown := numbers - set(range(1, len(hunks) + 1)):
        problem = f"{args.patch} has no hunk {min(unknown)}"
    elif not problem and len(numbers) in (0, len(hunks)):
        problem = (
            "that is the whole patch; leave at least one hunk in it"
            if numbers
            else "say which paths or hunks to split off"
        )
    if problem:
        rows = [f"{number:3}  {_described(hunk, renames)}" for number, hunk in enumerate(hunks[:200], 1)]
        again = command_line("patch", "split", args.patch, "--hunk", "N", "-m", "MESSAGE")
        raise Error("invalid_request", problem, causes=rows, suggest=again)
    return [hunks[number - 1] for number in sorted(numbers)]


def _described(hunk: FileHunk, renames: dict[str, str]) -> str:
    if hunk.path in renames:
        return f"{hunk.path}, renamed to {renames[hunk.path]}"
    if hunk.is_mode:
        return f"{hunk.path}, its mode"
    if not hunk.edit:
        return f"{hunk.path}, as a whole"
    start, end, new = hunk.edit
    first = next(filter(None, map(bytes.strip, new)), b"").decode(errors="replace")[:60]
    return f"{hunk.path}:{hunk.line}  -{end - start} +{len(new)}  {first}".rstrip()


def show(out: Terminal, result: SplitResult) -> Hints:
    out.line(
        out.did("Split ", "Would split "), ("bold", result.new_patch), " off ", ("bold", result.patch), "."
    )
    out.labelled("it changes", result.moved_paths, 10)
    return _restack.done(out, result)
