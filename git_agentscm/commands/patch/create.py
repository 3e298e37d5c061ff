"""Start a new patch, as a draft."""

import os
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import REFRESH
from git_agentscm.core import globs, lists
from git_agentscm.core.command import Cli, Context, Effects, Write
from git_agentscm.core.declarations import Tool
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs
from git_agentscm.git.text import BLANKS
from git_agentscm.series.model import active_patch, current, trailers
from git_agentscm.series.model.active_patch import ActivePatch, DraftPatch, SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import Description, Globs, Text
from git_agentscm.series.model.record import Metadata, PatchName
from git_agentscm.store import trust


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


def run(ctx: Context, args: PatchCreateArguments) -> Write[CreateResult]:
    """The new patch is a draft, and is active. It gets its commit, on top of the series, from its first
    `patch refresh`. `patch drop` gives a draft up.
    """
    repo, series = ctx.repo, current.idle_series(ctx)
    if selected := active_patch.read(repo, series):
        raise active_patch.occupied(series, selected, args.name)
    active_patch.refuse_taken_name(series, args.name)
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


def show(out: Terminal, result: CreateResult) -> lists.Hints:
    ending = out.did(", which is now the active patch.", ".")
    out.line(out.did("Created", "Would create"), " the draft ", ("bold", result.name), ending)
    _patches.show_profile(out, result)
    return REFRESH


TOOL = Tool(
    "patch_create",
    "name message kind purpose upstream_status drop_when scope",
    "In a fork: start a new patch, and make it the active one. Then edit, and call agentscm_patch_refresh.",
    lambda d: "The new patch is active, and has no commit until it is refreshed.",
)
