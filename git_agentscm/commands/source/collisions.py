"""Give the collisions in AgentSCM's shape."""

import time
from typing import Literal

from git_agentscm.collisions.views import Collision, CollisionItem
from git_agentscm.commands import collisions
from git_agentscm.commands.collisions import CollisionsArguments
from git_agentscm.core.command import Context, NoArguments
from git_agentscm.core.declarations import Route
from git_agentscm.store.model import Model, Oid, Sparse

_PATHS, _SECONDS, _BYTES = 50, 60, 4 << 20


class ProfileBase(Model):
    name: str
    commit: Oid


class ProfileItem(Model):
    id: str
    kind: Literal["ref", "worktree"]
    commit: Oid
    refs: list[str]
    worktree: str | None
    paths_total: int


class ProfileMerge(Model):
    """Uncommitted work is merged too, so `not-evaluated` only means that the time was up."""

    result: Literal["clean", "conflict", "not-evaluated", "error"]
    conflicted_paths_total: Sparse[int] = None
    conflicted_paths: Sparse[list[str]] = None
    reason: Sparse[str] = None


class ProfilePair(Model):
    level: Literal["conflict", "same-file"]
    items: tuple[str, str]
    shared_paths_total: int
    shared_paths: list[str]
    git_merge: ProfileMerge


class ProfileSkip(Model):
    name: str
    reason: str


class ProfileReport(Model):
    """A list of paths has at most 50, and its total beside it."""

    type: Literal["collision_report"] = "collision_report"
    profile: Literal["agentscm-git-collisions/v1"] = "agentscm-git-collisions/v1"
    git_version: str
    base: ProfileBase
    active_days: int
    inactive_refs_excluded: int
    merged_refs_excluded: int
    items: list[ProfileItem]
    collisions: list[ProfilePair]
    truncated: Literal["deadline", "output"] | None
    skipped: list[ProfileSkip]
    notes: list[str]


def run(ctx: Context, args: NoArguments) -> ProfileReport:
    """`collisions --worktrees`, for at most 60 seconds and 4 MiB."""
    began = time.monotonic()
    asked = {"worktrees": True, "timeout": _SECONDS, "max_bytes": _BYTES}
    scan = collisions.run(ctx, CollisionsArguments.model_validate(asked))
    problems = {each.id: each.message for each in scan.skipped}
    cut: Literal["deadline", "output"] = "deadline" if time.monotonic() - began >= _SECONDS else "output"
    stuck = (item for item in scan.items if item.base_merge.result == "conflict")
    return ProfileReport(
        git_version=ctx.repo.text("version"),
        base=ProfileBase(name=scan.base, commit=scan.base_commit),
        active_days=scan.active_days,
        inactive_refs_excluded=scan.inactive,
        merged_refs_excluded=scan.merged,
        items=list(map(_item, scan.items)),
        collisions=[_pair(pair, problems.get(" ".join(pair.items))) for pair in scan.collisions],
        truncated=cut if scan.truncated else None,
        skipped=[ProfileSkip(name=name, reason=reason) for name, reason in problems.items()],
        notes=[f"{item.id} conflicts with {scan.base}" for item in stuck],
    )


def _item(item: CollisionItem) -> ProfileItem:
    is_worktree = item.kind == "worktree"
    return ProfileItem(
        id=item.id,
        kind="worktree" if is_worktree else "ref",
        commit=item.commit,
        refs=[] if is_worktree else item.refs,
        worktree=item.worktree if is_worktree else None,
        paths_total=item.paths_total,
    )


def _pair(pair: Collision, problem: str | None) -> ProfilePair:
    paths = pair.git_merge.conflicted_paths
    if pair.git_merge.result == "conflict":
        merge = ProfileMerge(
            result="conflict", conflicted_paths_total=len(paths), conflicted_paths=paths[:_PATHS]
        )
    elif pair.git_merge.result == "clean":
        merge = ProfileMerge(result="clean")
    else:
        merge = ProfileMerge(
            result="error" if problem else "not-evaluated", reason=problem or "the time was up"
        )
    return ProfilePair(
        level=pair.level,
        items=pair.items,
        shared_paths_total=len(pair.shared_paths),
        shared_paths=pair.shared_paths[:_PATHS],
        git_merge=merge,
    )


ROUTES = [Route("/v1/collisions", checkout="collisions")]
