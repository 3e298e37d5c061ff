"""Start a new patch, as a draft or from a command."""

import os

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import REFRESH
from git_agentscm.core import globs
from git_agentscm.core.command import Context, Effects, ResultOnly, Write
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, refs
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.git.text import BLANKS
from git_agentscm.series.model import active_patch, current, metadata, trailers
from git_agentscm.series.model.active_patch import ActivePatch, DraftPatch, SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import Description, Globs, Text
from git_agentscm.series.model.record import Metadata, PatchName
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.steps import mechanical
from git_agentscm.store import trust
from git_agentscm.store.model import Oid


class PatchCreateArguments(Description):
    name: PatchName = argument(..., "NAME", "Letters, digits, dashes, dots and underscores.")
    scope: Globs = option(
        [],
        "-s --scope GLOB",
        "What it may change, from the root. Can be repeated. Default: what its first refresh has.",
    )
    message: Text | None = option(None, "-m --message TEXT", "The commit message. Default: the name.")


class CreateResult(PatchInfo):
    """A patch that a command makes has a `commit` at once. `active` describes it, but it is not selected."""

    name: str
    active: ActivePatch
    commit: ResultOnly[Oid | None] = None


def run(ctx: Context, args: PatchCreateArguments) -> Write[CreateResult]:
    """The new patch is a draft, and is active. It gets its commit, on top of the series, from its first
    `patch refresh`. `patch drop` gives a draft up.

    With --run, the command runs at the root of a disposable checkout, and what it changes is committed at
    once. Each rebase runs it again.
    """
    if args.run is not None and not args.run.strip():
        raise invalid("run", "the command is empty")
    repo, series = ctx.repo, current.idle(ctx).series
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
    if args.run:
        return _made(ctx, args, target.id, draft, facts.replacing(run=args.run))
    update = active_patch.update(repo, series, target)

    def apply() -> None:
        trust.grant(repo, args.commands)
        refs.swap(repo, [update.swap], "create")

    return Write.of(facts, Effects(writes=["the active patch"], ref_updates=[update]), apply)


def _made(
    ctx: Context, args: PatchCreateArguments, key: str, draft: DraftPatch, facts: CreateResult
) -> Write[CreateResult]:
    repo, now = ctx.repo, restack.prepare(ctx)

    def apply() -> CreateResult:
        assert args.run
        trust.grant(repo, args.commands)
        below = commits.tree_of(repo, now.series.tip)
        tree = mechanical.output(ctx, args.name, args.run, below)
        stored = draft.metadata.replacing(run=args.run, made=mechanical.digest(repo, below, tree))
        job = restack.Restack(ctx, now, "create", f"create {args.name}")
        job.add(key, draft.replacing(metadata=stored), tree)
        job.apply()
        if tree == below:
            ctx.notice(
                "patch_empty", "The command changes nothing now, so the patch is empty.", patch=args.name
            )
        [about] = metadata.of(repo, job.result, [p for p in job.result.patches if p.id == key])
        view = facts.active.replacing(draft=False, commit=job.commit_of(key))
        return facts.replacing(**dict(about), active=view, commit=view.commit)

    return Write(lambda: (facts, Effects(writes=[now.binding.ref, "the index and files"])), apply)


def show(out: Terminal, result: CreateResult) -> Hints:
    if result.run:
        out.line(out.did("Committed ", "Would run the command, and commit "), ("bold", result.name), ".")
        _patches.show_profile(out, result)
        return [(command_line("patch", "show", result.name), "to see its change")] if result.commit else []
    ending = out.did(", which is now the active patch.", ".")
    out.line(out.did("Created", "Would create"), " the draft ", ("bold", result.name), ending)
    _patches.show_profile(out, result)
    return REFRESH


TOOL = Tool(
    "name message kind purpose upstream_status drop_when scope",
    "In a fork: start a new patch, and make it the active one. Then edit, and call agentscm_patch_refresh.",
    lambda d: "The new patch is active, and has no commit until it is refreshed.",
)
