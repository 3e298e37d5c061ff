"""Make a new worktree from a snapshot."""

from git_agentscm.commands.timeline import _snapshots
from git_agentscm.commands.timeline._snapshots import Id, TimelineArguments
from git_agentscm.core import lists
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.core.declarations import argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, refs
from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import invalid, unmet
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid, Pathname, Word


class ForkArguments(TimelineArguments):
    id: Id
    path: Pathname = argument(..., "DIR", "The new worktree.")
    branch: Word | None = option(None, "-b --branch NAME", "A new branch for it. Default: a detached HEAD.")


class Forked(Model):
    id: int
    path: str
    branch: str | None
    head: Oid


def run(ctx: Context, args: ForkArguments) -> Write[Forked]:
    """The new worktree is at the commit that the entry was taken on, with its changes uncommitted."""
    repo, entry = ctx.repo, _snapshots.entry(ctx.repo, args, args.id)
    place, head = spelling.real(repo.start / args.path), entry.head or entry.commit
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise unmet(f"{place} exists, and is not an empty folder")
    if args.branch and not refs.is_valid(repo, refs.HEADS + args.branch):
        raise invalid("branch", f"{args.branch} cannot be the name of a branch")
    if args.branch:
        refs.refuse_other_spelling(repo, refs.HEADS + args.branch)
    if args.branch and refs.get(repo, refs.HEADS + args.branch):
        raise unmet(f"the branch {args.branch} exists")
    facts = Forked(id=entry.id, path=str(place), branch=args.branch, head=head)

    def apply() -> None:
        naming = ("-b", args.branch) if args.branch else ("--detach",)
        repo.other_worktree(repo.cwd).run("worktree", "add", "--quiet", *naming, "--", str(place), head)
        there = repo.other_worktree(place)
        there.run("read-tree", "-m", "-u", "--no-recurse-submodules", commits.tree_of(repo, head), entry.tree)
        there.run("reset", "--quiet")

    updates = [RefUpdate(ref=refs.HEADS + args.branch, old=None, new=head)] if args.branch else []
    return Write.of(facts, Effects(writes=[str(place)], ref_updates=updates), apply)


def show(out: Terminal, result: Forked) -> None:
    verb = out.did("Made", "Would make")
    at = lists.at(result.head, result.branch)
    out.line(f"{verb} the worktree {result.path} at {at}, with the files of entry {result.id}.")
