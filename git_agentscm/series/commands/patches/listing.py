from typing import Any, Literal

from git_agentscm import __version__
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import documents
from git_agentscm.series.model import active_patch, current, metadata, operation, shape
from git_agentscm.series.model.active_patch import ActivePatch, SelectedPatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import PatchTarget
from git_agentscm.series.model.record import DisabledPatch, Patch, Series
from git_agentscm.store import cache
from git_agentscm.store.model import Model, Oid


class ListedPatch(PatchInfo, Patch):
    """`topic` names the merge that brings it in. In a fork that merges, `upstream_commit` is where upstream
    has taken it, and otherwise it is `undone` if merges or later patches have left its files as upstream's.
    """

    active: bool
    topic: str | None
    guessed: bool
    upstream_commit: Oid | None
    undone: bool


class PatchList(Model):
    """Oldest first. A draft is `active`, and is not yet among `patches`."""

    type: Literal["patch_list"] = "patch_list"
    branch: str
    base: Oid
    base_name: str | None
    patches: list[ListedPatch]
    merges: list[Patch]
    # The names of the patches and merges with a guess that waits for a review.
    guessed: list[str]
    active: ActivePatch | None
    disabled: list[DisabledPatch]


class PatchShow(PatchInfo):
    """`position` counts from 1. A draft has neither that nor a commit; a disabled patch has
    only the commit.
    """

    type: Literal["patch_show"] = "patch_show"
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


def list_(ctx: Context, args: NoArguments) -> PatchList:
    """The list follows the branch: commits made, amended or rebased with plain git need no repair."""
    now = current.load(ctx)
    series = now.series
    selected = active_patch.read(ctx.repo, series)
    graph = shape.of(ctx.repo, now.own, series.tip, series.patches)
    topics, guessed, takers = (
        graph.topic_names(),
        {guess.patch for guess in series.guesses},
        _takers(ctx, now),
    )
    undone = _undone(ctx.repo, now.series) - takers.keys() if now.own.merges_upstream else set()
    return PatchList(
        merges=list(graph.merges.values()),
        guessed=series.guessed,
        branch=now.binding.branch,
        base=series.base,
        base_name=series.base_name,
        patches=[
            ListedPatch(
                **dict(patch),
                **dict(about),
                active=selected is not None and selected.id == patch.id,
                topic=topics.get(patch.id),
                guessed=patch.id in guessed,
                upstream_commit=takers.get(patch.commit),
                undone=patch.commit in undone,
            )
            for patch, about in zip(
                series.patches, metadata.of(ctx.repo, series, series.patches), strict=True
            )
        ],
        active=selected.view if selected else None,
        disabled=series.disabled,
    )


def _takers(ctx: Context, now: current.Current) -> dict[str, str]:
    """It takes a look at all of upstream's history since the fork began, so the answer is kept."""
    if not now.own.merges_upstream:
        return {}
    from git_agentscm.series.rewrite.steps import upstream_merge

    key, known = [__version__, now.series.tip, *now.own.footings], cache.read(ctx.repo, "taken")
    if not known or known[0] != key:
        cache.write(ctx.repo, "taken", known := [key, upstream_merge.taken_so_far(ctx.repo, now.own)])
    return dict(known[1])


def _undone(repo: Repository, series: Series) -> set[str]:
    """A file that is gone from both may only have been renamed, and so tells nothing."""
    base, tip = (commits.tree_of(repo, each) for each in (series.base, series.tip))

    def is_upstreams(path: str) -> bool:
        return (entry := trees.entry_at(repo, tip, path)) is not None and entry == trees.entry_at(
            repo, base, path
        )

    changed = diffs.changed_paths(repo, [patch.commit for patch in series.patches])
    return {commit for commit, paths in changed.items() if paths and all(map(is_upstreams, paths))}


def show(ctx: Context, args: PatchTarget) -> PatchShow:
    """Without PATCH, shows the one at which an operation is stopped, or else the active one."""
    repo, series = ctx.repo, current.load(ctx).series
    journal = operation.unfinished(repo, series.id)
    progress = journal.operation.rebase if journal and journal.operation.stopped else None
    disabled = next((patch for patch in series.disabled if args.patch in (patch.name, patch.id)), None)
    if progress and args.patch in (None, (stopped := progress.todo[0]).patch.name):
        own = stopped.patch.model_copy(update={"commit": stopped.source} if stopped.from_merges else {})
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
