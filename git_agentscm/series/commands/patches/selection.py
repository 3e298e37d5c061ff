"""`patch create`, `select` and `finish`: which patch this clone is working on. None of them
makes a commit.
"""

import os
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import globs
from git_agentscm.core.command import (
    Absent,
    Arguments,
    Cli,
    Context,
    Effects,
    Planned,
    PlanOnly,
    ResultOnly,
    Write,
)
from git_agentscm.git import refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.error_details import PatchDetails, PathDetails
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.text import BLANKS
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.commands import check
from git_agentscm.series.model import active_patch, current, operation, trailers
from git_agentscm.series.model.active_patch import ActivePatch, DraftPatch, SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import Description, Globs, NamedPatch, PatchTarget, Text
from git_agentscm.series.model.record import Metadata, PatchName, Series
from git_agentscm.store import trust
from git_agentscm.store.model import Model


class PatchCreateArguments(Description):
    name: Annotated[PatchName, Cli(positional=True, metavar="NAME")] = Field(
        description="Letters, digits, dashes, dots and underscores."
    )
    scope: Annotated[Globs, Cli(("-s", "--scope"), "GLOB")] = Field(
        [],
        description="What it may change, from the root. Can be repeated. Default: what its first "
        "refresh has.",
    )
    message: Annotated[Text | None, Cli(("-m", "--message"), "TEXT")] = Field(
        None, description="The commit message. Default: the name."
    )


class CreateResult(PatchInfo):
    type: Literal["patch_create"] = "patch_create"
    name: str
    active: ActivePatch


class SelectArguments(Arguments):
    patch: NamedPatch


class SelectResult(Model):
    type: Literal["patch_select"] = "patch_select"
    previous: ActivePatch | None
    active: ActivePatch


class FinishResult(Model):
    """`blockers` are the error codes that finishing would now fail with. A plan runs no declared check."""

    type: Literal["patch_finish"] = "patch_finish"
    patch: str
    active: ResultOnly[None] = None
    check: ResultOnly[CheckSummary | Absent] = None
    blockers: PlanOnly[list[str]] = []
    messages: PlanOnly[list[str]] = []


def create(ctx: Context, args: PatchCreateArguments) -> Write[CreateResult]:
    """The new patch is a draft, and is active. It gets its commit, on top of the series, from its first
    `patch refresh`. `patch drop` gives a draft up.
    """
    repo, series = ctx.repo, _series(ctx)
    if selected := active_patch.read(repo, series):
        raise _occupied(series, selected, args.name)
    refuse_taken_name(series, args.name)
    scope = globs.checked(args.scope, "scope") or None
    draft = DraftPatch(
        name=args.name,
        message=trailers.edited(
            repo, ((args.message or "").strip(BLANKS) or args.name) + "\n", args.trailers
        ),
        metadata=Metadata(kind=args.kind or "source", scope=scope, checks=args.checks_after([])),
    )
    target = SelectedPatch(os.urandom(6).hex(), args.name, None, draft)
    facts = CreateResult(**dict(target.profile(repo, series)), name=args.name, active=target.view)
    update = active_patch.update(repo, series, target)

    def apply() -> None:
        trust.grant(repo, (each.run for each in args.checks))
        refs.swap(repo, [update.swap], "create")

    return Write.of(facts, Effects(writes=["the active patch"], ref_updates=[update]), apply)


def select(ctx: Context, args: SelectArguments) -> Write[SelectResult]:
    """`patch refresh`, `patch edit` and `check -s` then mean this patch. The branch and files stay as they
    are.
    """
    repo, series = ctx.repo, _series(ctx)
    previous, target = active_patch.read(repo, series), active_patch.target(repo, series, args.patch)
    if previous and not previous.patch and previous.id != target.id:
        raise _occupied(series, previous, args.patch)
    facts = SelectResult(previous=previous.view if previous else None, active=target.view)
    update = active_patch.update(repo, series, target)
    effects = Effects(writes=["the active patch"], ref_updates=[update])
    return Write.of(facts, effects, lambda: refs.swap(repo, [update.swap], "select"))


def finish(ctx: Context, args: PatchTarget) -> Write[FinishResult]:
    """It needs nothing staged, no uncaptured change in the patch's scope, and a `check` that passes. No patch
    is active afterwards.
    """
    repo, series = ctx.repo, _series(ctx)
    target, selected = active_patch.target(repo, series, args.patch), active_patch.read(repo, series)
    if selected and selected.id != target.id:
        raise _occupied(series, selected, target.name)
    blockers, refresh = [], command_line("patch", "refresh", target.name, "--all")
    if not target.patch:
        blockers.append(Error("precondition_failed", f"{target.name} has no commit yet", suggest=refresh))
    changes, owned = worktree.status(repo, "all"), globs.matcher(target.profile(repo, series).scope)
    if left := sorted(
        {*changes.staged, *changes.unmerged, *filter(owned, changes.unstaged + changes.untracked)}
    ):
        message = f"{count(len(left), 'change')} not captured in {target.name}"
        blockers.append(
            Error("dirty_worktree", message, details=PathDetails(left, target.name), suggest=refresh)
        )
    update = active_patch.update(repo, series, None)

    def plan() -> Planned[FinishResult]:
        found = [*blockers, *check.failures(check.whole(ctx, commands=False))]
        outcome = FinishResult(
            patch=target.name,
            blockers=[error.code for error in found],
            messages=[error.message for error in found],
        )
        return outcome, Effects(writes=["the active patch"], ref_updates=[update])

    def apply() -> FinishResult:
        if blockers:
            raise blockers[0]
        if failed := check.failures(summary := check.whole(ctx, commands=True)):
            raise failed[0]
        refs.swap(repo, [update.swap], "finish")
        return FinishResult(patch=target.name, check=summary)

    return Write(plan, apply)


def refuse_taken_name(series: Series, name: str) -> None:
    """Exports are named after patches, and some file systems ignore letter case."""
    if any(patch.name.lower() == name.lower() for patch in (*series.patches, *series.disabled)):
        raise invalid("name", f"there is a patch called {name} already", command_line("patch", "list"))


def _series(ctx: Context) -> Series:
    series = current.load(ctx).series
    operation.refuse_unfinished(ctx.repo, series.id)
    return series


def _occupied(series: Series, selected: SelectedPatch, wanted: str) -> Error:
    return Error(
        "active_patch_exists",
        f"{selected.name} is the active patch"
        + (", and a draft: refresh or drop it" if not selected.patch else ""),
        details=PatchDetails(wanted, [patch.name for patch in series.patches], selected.name),
        suggest=command_line("patch", "finish" if selected.patch else "refresh"),
    )
