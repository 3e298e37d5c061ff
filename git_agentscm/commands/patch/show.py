"""Show one patch."""

from typing import Any

from git_agentscm.commands import _patches
from git_agentscm.core.command import Context
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, diffs
from git_agentscm.series.generated import documents
from git_agentscm.series.model import active_patch, current, operation
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import PatchTarget
from git_agentscm.store.model import Oid


class PatchShow(PatchInfo):
    """`position` counts from 1. A draft has neither that nor a commit; a disabled patch has
    only the commit.
    """

    id: str
    name: str
    commit: Oid | None = None
    subject: str
    position: int | None = None
    active: bool
    disabled: bool = False
    export: str | None = None
    author: str | None = None
    author_date: str | None = None
    message: str
    changed_paths: list[str] = []
    diff: str = ""


def run(ctx: Context, args: PatchTarget) -> PatchShow:
    """Without PATCH, shows the one at which an operation is stopped, or else the active one."""
    repo, series = ctx.repo, current.load(ctx).series
    journal = operation.unfinished(repo, series.id)
    progress = journal.operation.rebase if journal and journal.operation.stopped else None
    disabled = next((patch for patch in series.disabled if args.patch in (patch.name, patch.id)), None)
    if progress and args.patch in (None, (stopped := progress.todo[0]).patch.name):
        own = stopped.patch.replacing(commit=stopped.source) if stopped.from_merges else stopped.patch
        target = SelectedPatch(own.id, own.name, own)
    elif disabled and all(patch.name != args.patch for patch in series.patches):
        target = SelectedPatch(disabled.id, disabled.name, disabled)
    else:
        target = active_patch.target(repo, series, args.patch)
    selected = active_patch.read(repo, series)
    common: dict[str, Any] = dict(target.profile(repo, series)) | {"id": target.id, "name": target.name}
    common["active"] = selected is not None and selected.id == target.id
    if not target.patch:
        assert target.draft
        return PatchShow(
            **common, subject=target.draft.message.partition("\n")[0], message=target.draft.message
        )
    commit, ids = commits.read(repo, target.patch.commit), [patch.id for patch in series.patches]
    return PatchShow(
        **common,
        commit=commit.oid,
        subject=commit.subject,
        position=ids.index(target.id) + 1 if target.id in ids else None,
        disabled=target.patch is disabled,
        export=documents.export_paths(series).get(target.id),
        author=commit.author_name,
        author_date=repo.text("rev-list", "-1", "--no-commit-header", "--format=%aI", commit.oid),
        message=commit.message,
        changed_paths=sorted(diffs.changed_paths(repo, [commit.oid])[commit.oid]),
        diff=diffs.patch_text(repo, commit.oid),
    )


def show(out: Terminal, result: PatchShow) -> None:
    outside = "disabled" if result.disabled else "not yet in the series"
    place = f"patch {result.position}" if result.position else outside
    out.line(("bold", result.name), f" ({place}, id {result.id}{', active' if result.active else ''})")
    if result.commit:
        out.line("Commit: ", ("yellow", result.commit))
        out.line("Author: ", result.author or "")
        out.line("Date:   ", result.author_date or "")
    _patches.show_profile(out, result, trailers=False)
    out.labelled("export", [result.export] if result.export else [])
    out.line()
    for row in result.message.rstrip().split("\n"):
        out.line("    ", row.removesuffix("\r"))
    out.gap()
    out.diff(result.diff)
