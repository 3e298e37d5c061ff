import json
import time
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.collisions import line_ranges, order, remedies, scan
from git_agentscm.collisions.items import ACTIVE_DAYS, Item
from git_agentscm.collisions.line_ranges import Places
from git_agentscm.collisions.scan import ScanReport
from git_agentscm.core.command import Arguments, Cli, Context, Findings
from git_agentscm.git.checkout import paths
from git_agentscm.resolve.advice import Status
from git_agentscm.store.model import Model, Oid, Word


class CollisionsArguments(Arguments):
    paths: Annotated[list[str], Cli(positional=True, metavar="PATH")] = Field(
        [], max_length=1000, description="Only what touches these files, folders or patterns."
    )
    base: Annotated[Word | None, Cli(metavar="REV")] = Field(
        None,
        description="What the work is to land on. Default: agentscm.base, origin/HEAD, main, master, trunk.",
    )
    refs: Annotated[list[Word], Cli(metavar="REV")] = Field(
        [],
        description="Only this branch or commit, or the branches that match this pattern. Can be repeated.",
    )
    active_days: Annotated[int, Cli(metavar="N")] = Field(
        ACTIVE_DAYS,
        ge=0,
        le=100_000,
        description="Only branches committed to in the last N days; 0 for all.",
    )
    worktrees: bool = Field(False, description="Also each worktree's staged, unstaged and untracked work.")
    mine: bool = Field(False, description="Only pairs with the branch, or the worktree, that you are in.")
    diff: bool = Field(
        False, description="Show the hunks behind each conflict; with --mine, the other side's."
    )
    between: Annotated[list[str], Cli(hidden=True)] = Field(
        [],
        max_length=2,
        description="With `diff`: only the hunks between these items, or this one and the base.",
    )
    timeout: Annotated[int, Cli(metavar="SECONDS")] = Field(
        0,
        ge=0,
        le=1_000_000,
        description="Start no merge after this long, and report what is known; 0 for no limit.",
    )
    max_pairs: Annotated[int, Cli(metavar="N")] = Field(
        scan.MAX_PAIRS, ge=1, le=1_000_000_000, description="Judge at most N overlapping pairs."
    )
    max_bytes: Annotated[int | None, Cli(metavar="N")] = Field(
        None, ge=4096, description="Report only as much as fits in N bytes of compact JSON."
    )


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
    was up.
    """

    path: str
    status: Status | None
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


class Collisions(Findings):
    """`merged` and `inactive` count the branches that were left out."""

    type: Literal["collisions"] = "collisions"
    profile: Literal["git-agentscm-collisions/v1"] = "git-agentscm-collisions/v1"
    base: str
    base_commit: Oid
    active_days: int
    narrowed: bool
    items: list[CollisionItem]
    collisions: list[Collision]
    landing_order: list[LandingStep]
    merged: int
    merged_branches: list[str]
    inactive: int
    skipped: list[SkippedItem]
    truncated: bool

    @property
    def failing(self) -> bool:
        """If a pair conflicts, or may."""
        unjudged = any(each.reason not in ("unrelated", "missing", "unborn") for each in self.skipped)
        return self.truncated or unjudged or any(pair.level == "conflict" for pair in self.collisions)


def collisions(ctx: Context, args: CollisionsArguments) -> Collisions:
    """Each local and remote branch, and each synced draft, that the base lacks is landed on the base in
    memory, and each pair that overlaps is really merged. Two items conflict if, once one has landed, the
    other no longer does. A conflict with the base is the item's own, and is never blamed on a pair.

    It needs no set-up, contacts no remote, and changes no ref, index or file.
    """
    repo = ctx.repo
    request = scan.ScanRequest(
        base=args.base,
        refs=args.refs,
        active_days=args.active_days,
        worktrees=args.worktrees,
        mine=args.mine,
        wanted=paths.matcher(repo, args.paths) if args.paths else None,
        timeout=args.timeout or float("inf"),
        max_pairs=args.max_pairs,
    )
    deadline = time.monotonic() + request.timeout
    report = scan.scan(repo, request)
    pairs = [(pair[0].tip, pair[1].tip) for pair, _, verdict in report.collisions if verdict.conflicts]
    stuck = [(item.tip,) for item in report.items if report.landings[item.tip].conflicts]
    known = remedies.of(repo, report.stand_in, [*pairs, *stuck], deadline)

    def conflicts(found: Places, items: Sequence[Item]) -> list[CollisionConflict]:
        def side(item: Item, path: str) -> ConflictSide:
            lines = found[path].get(item.tip, ())
            is_wanted = {each.id for each in items} == set(args.between) if args.between else len(items) > 1
            shown = args.diff and is_wanted and not (args.mine and item.mine)
            diff = (
                line_ranges.hunks(repo, report.landings[item.tip].fork, item.tip, path, lines)
                if shown
                else None
            )
            return ConflictSide(item=item.id, lines=[(first, last) for first, last in lines], diff=diff)

        def of_the_base(item: Item, path: str) -> list[ConflictSide]:
            if not args.diff or [item.id] != args.between or len(items) > 1:
                return []
            base, lines = report.base, found[path].get(report.base.commit, ())
            diff = line_ranges.hunks(repo, report.landings[item.tip].fork, base.commit, path, lines)
            return [ConflictSide(item=base.name, lines=[(first, last) for first, last in lines], diff=diff)]

        statuses = known.get(tuple(item.tip for item in items), {})
        return [
            CollisionConflict(
                path=path,
                status=statuses.get(path),
                sides=[*(side(item, path) for item in items), *of_the_base(items[0], path)],
            )
            for path in sorted(found)
        ]

    found = Collisions(
        base=report.base.name,
        base_commit=report.base.commit,
        active_days=args.active_days,
        narrowed=args.mine or bool(args.paths),
        items=[_item(report, i, conflicts(report.landings[i.tip].conflicts, [i])) for i in report.items],
        collisions=[
            Collision(
                level="conflict" if verdict.result == "conflict" else "same-file",
                items=(pair[0].id, pair[1].id),
                shared_paths=shared,
                git_merge=MergeOutcome(result=verdict.result, conflicted_paths=sorted(verdict.conflicts)),
                conflicts=conflicts(verdict.conflicts, pair),
            )
            for pair, shared, verdict in report.collisions
        ],
        landing_order=[LandingStep(item=item, conflicts_with=after) for item, after in order.suggest(report)],
        merged=len(report.merged),
        merged_branches=report.merged,
        inactive=report.inactive,
        skipped=[SkippedItem(**each._asdict()) for each in report.skipped],
        truncated=report.truncated,
    )
    return _fitted(found, args.max_bytes) if args.max_bytes else found


def _fitted(found: Collisions, most: int) -> Collisions:
    """Conflicts come first among the pairs, so they are the last to go. A pair that stays keeps its items."""

    def size(value: object) -> int:
        return len(json.dumps(value)) + 2

    data, kept = found.model_dump(), dict[str, list[object]]()
    if size(data) <= most:
        return found
    lists = ("collisions", "items", "skipped", "landing_order", "merged_branches")
    room, items = (
        most - size(data | {name: [] for name in lists}),
        {item["id"]: item for item in data["items"]},
    )
    needed: dict[str, object] = {}
    for pair in data["collisions"]:
        more = {key: items[key] for key in pair["items"] if key not in needed}
        if (cost := size(pair) + sum(map(size, more.values()))) > room:
            break
        room, needed = room - cost, needed | more
        kept.setdefault("collisions", []).append(pair)
    for name in lists[1:]:
        for each in data[name]:
            paid = name == "items" and each["id"] in needed
            if paid or size(each) <= room:
                room -= 0 if paid else size(each)
                kept.setdefault(name, []).append(each)
    return Collisions.model_validate(
        data | {name: kept.get(name, []) for name in lists} | {"truncated": True}
    )


def _item(report: ScanReport, item: Item, conflicts: list[CollisionConflict]) -> CollisionItem:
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
