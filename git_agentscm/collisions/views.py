"""The items, pairs and conflicts of a scan, as they are shown."""

from collections.abc import Mapping, Sequence
from typing import Literal

from git_agentscm.collisions import line_ranges
from git_agentscm.collisions.items import Item
from git_agentscm.collisions.line_ranges import Places
from git_agentscm.collisions.scan import ScanReport
from git_agentscm.git.repository import Repository
from git_agentscm.resolve.advice import Status
from git_agentscm.resolve.standing import Standing
from git_agentscm.store.model import Model, Oid


class MergeOutcome(Model):
    """A conflict can have no paths, as when a folder was split."""

    result: Literal["clean", "conflict", "unknown"]
    conflicted_paths: list[str]


class ConflictSide(Model):
    """`lines` are first and last lines in this item's own version of the file."""

    item: str
    lines: list[tuple[int, int]]
    diff: str | None


class CollisionConflict(Model):
    """`status` is what `resolve` will say of it; null beyond the first 50 conflicts, or if the time
    was up. `standing_answer` names the base's `[resolve.NAME]` that covers it.
    """

    path: str
    status: Status | Literal["standing"] | None
    standing_answer: str | None
    sides: list[ConflictSide]


class CollisionItem(Model):
    """A worktree's `commit` is its HEAD. `below` are the items that it is stacked on."""

    id: str
    kind: Literal["branch", "draft", "worktree"]
    commit: Oid
    refs: list[str]
    worktree: str | None
    mine: bool
    below: list[str]
    paths_total: int
    base_merge: MergeOutcome
    base_conflicts: list[CollisionConflict]


class Collision(Model):
    """`conflict`: once one has landed, the other no longer does. `same-file`: any other overlap."""

    level: Literal["conflict", "same-file"]
    items: tuple[str, str]
    shared_paths: list[str]
    git_merge: MergeOutcome
    conflicts: list[CollisionConflict]


class SkippedItem(Model):
    """For a pair, `id` is both ids with a space between."""

    id: str
    reason: str
    message: str


class LandingStep(Model):
    """`conflicts_with` are earlier items, after which this one needs a resolution."""

    item: str
    conflicts_with: list[str]


def item_view(report: ScanReport, item: Item, conflicts: list[CollisionConflict]) -> CollisionItem:
    landing = report.landings[item.tip]
    result: Literal["clean", "conflict"] = "conflict" if landing.result == "conflict" else "clean"
    return CollisionItem(
        id=item.id,
        kind=item.kind,
        commit=item.commit,
        refs=list(item.refs),
        worktree=item.worktree,
        mine=item.mine,
        below=report.below[item.id],
        paths_total=len(report.own_paths(item)),
        base_merge=MergeOutcome(result=result, conflicted_paths=sorted(landing.conflicts)),
        base_conflicts=conflicts,
    )


def conflict_views(
    repo: Repository,
    report: ScanReport,
    found: Places,
    items: Sequence[Item],
    statuses: Mapping[str, Status],
    standing: Standing,
    *,
    diff: bool,
    hidden: Sequence[str],
) -> list[CollisionConflict]:
    """Between two items, or one and the base. With `diff`, each side that is not `hidden` has its hunks."""
    # The name and the tip of each side, and the commit that its changes are measured from.
    sides = [(item.id, item.tip, report.landings[item.tip].fork) for item in items]
    if diff and len(items) == 1:
        sides.append((report.base.name, report.base.commit, report.landings[items[0].tip].fork))
    tips = [report.base.commit, *(item.tip for item in items)]

    def side(path: str, name: str, tip: str, fork: str) -> ConflictSide:
        lines = [(first, last) for first, last in found[path].get(tip, ())]
        hunks = line_ranges.hunks(repo, fork, tip, path, lines, tips) if diff and name not in hidden else None
        return ConflictSide(item=name, lines=lines, diff=hunks)

    answers = standing.names(found)
    return [
        CollisionConflict(
            path=path,
            status="standing" if path in answers else statuses.get(path),
            standing_answer=answers.get(path),
            sides=[side(path, *each) for each in sides],
        )
        for path in sorted(found)
    ]
