from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.command import Arguments, Cli, Context, NoArguments
from git_agentscm.details import PatchDetails
from git_agentscm.errors import Error, command_line
from git_agentscm.git import commits, diffs
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model, Oid, Word
from git_agentscm.series import current, operation
from git_agentscm.series.record import Patch


class PatchList(Model):
    """Oldest first."""

    type: Literal["patch_list"] = "patch_list"
    branch: str
    base: Oid
    base_name: str | None
    patches: list[Patch]


class PatchTarget(Arguments):
    patch: Annotated[Word | None, Cli(positional=True, metavar="PATCH")] = Field(
        None, description="A patch's name or id, or a revision that names its commit."
    )


class PatchShow(Patch):
    """`position` counts from 1."""

    type: Literal["patch_show"] = "patch_show"
    position: int
    author: str
    author_date: str
    message: str
    changed_paths: list[str]
    diff: str


def list_(ctx: Context, args: NoArguments) -> PatchList:
    """The list follows the branch: commits made, amended or rebased with plain git need no repair."""
    now = current.load(ctx)
    series = now.series
    return PatchList(
        branch=now.binding.branch, base=series.base, base_name=series.base_name, patches=series.patches
    )


def show(ctx: Context, args: PatchTarget) -> PatchShow:
    """Without PATCH, shows the one at which a rebase is stopped."""
    repo, series = ctx.repo, current.load(ctx).series
    journal = operation.unfinished(repo, series.id)
    stopped = (
        journal.operation.rebase.todo[0]
        if journal and journal.operation.stopped and journal.operation.rebase
        else None
    )
    if stopped and args.patch in (None, stopped.patch.name):
        patch = stopped.patch
        commit = commits.read(repo, stopped.source if stopped.from_merges else patch.commit)
    else:
        patch = _find(repo, series.patches, args.patch)
        commit = commits.read(repo, patch.commit)
    ids = [each.id for each in series.patches]
    return PatchShow(
        **dict(patch),
        position=(ids.index(patch.id) if patch.id in ids else len(ids)) + 1,
        author=commit.author_name,
        author_date=repo.text("rev-list", "-1", "--no-commit-header", "--format=%aI", commit.oid),
        message=commit.message,
        changed_paths=sorted(diffs.changed_paths(repo, [commit.oid])[commit.oid]),
        diff=diffs.patch_text(repo, commit.oid),
    )


def _find(repo: Repository, patches: Sequence[Patch], wanted: str | None) -> Patch:
    import difflib

    names = [patch.name for patch in patches]
    details, listing = PatchDetails(wanted, names), command_line("patch", "list")
    if wanted is None:
        raise Error("active_patch_required", "say which patch", details=details, suggest=listing)
    found = next((patch for patch in patches if wanted in (patch.name, patch.id)), None)
    commit = None if found else repo.resolve(wanted)
    if found := found or next((patch for patch in patches if patch.commit == commit), None):
        return found
    close = [name for name in names if wanted.lower() in name][:5] or difflib.get_close_matches(wanted, names)
    raise Error(
        "patch_not_found",
        f"the series has no patch {wanted}",
        causes=[f"similar: {', '.join(close)}"] if close else [],
        details=details,
        suggest=command_line("patch", "show", close[0]) if len(close) == 1 else listing,
    )
