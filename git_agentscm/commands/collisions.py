"""Show which branches and worktrees will conflict when they land."""

import json
import shutil
import time
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from git_agentscm.changes import draft_items
from git_agentscm.checks.failures import FailingItems
from git_agentscm.collisions import order, remedies, scan, sides, views
from git_agentscm.collisions.items import ACTIVE_DAYS, Item
from git_agentscm.collisions.line_ranges import Places
from git_agentscm.collisions.views import (
    Collision,
    CollisionConflict,
    CollisionItem,
    LandingStep,
    MergeOutcome,
    SkippedItem,
    item_view,
)
from git_agentscm.commands import _checked, _revisions
from git_agentscm.core import lists, narration, terminal
from git_agentscm.core.command import Checking, Cli, Context, Findings
from git_agentscm.core.declarations import LOCAL, MEBIBYTE, CommandLine, Route, Tool, argument, flag, option
from git_agentscm.core.terminal import Hints, Part, Terminal
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import command_line, count, line_ranges
from git_agentscm.resolve.standing import Standing
from git_agentscm.store.model import Oid, Word


class CollisionsArguments(Checking):
    paths: list[str] = argument(
        [], "PATH", "Only what touches these files, folders or patterns.", max_length=1000
    )
    base: Word | None = option(
        None, "REV", "What the work is to land on. Default: agentscm.base, origin/HEAD, main, master, trunk."
    )
    refs: list[Word] = option(
        [], "REV", "Only this branch or commit, or the branches that match this pattern. Can be repeated."
    )
    active_days: int = option(
        ACTIVE_DAYS, "N", "Only branches committed to in the last N days; 0 for all.", ge=0, le=100_000
    )
    worktrees: bool = flag("Also each worktree's staged, unstaged and untracked work.")
    mine: bool = flag("Only pairs with the branch, or the worktree, that you are in.")
    diff: bool = flag("Show the hunks behind each conflict; with --mine, the other side's.")
    between: Annotated[list[str], Cli(hidden=True)] = Field(
        [],
        max_length=2,
        description="Gives the `comparison` of these items or branches. With `diff`, only they have hunks.",
    )
    timeout: int = option(
        0,
        "SECONDS",
        "Start no merge after this long, and report what is known; 0 for no limit.",
        ge=0,
        le=1_000_000,
    )
    max_pairs: int = option(scan.MAX_PAIRS, "N", "Judge at most N overlapping pairs.", ge=1, le=1_000_000_000)
    max_bytes: int | None = option(
        None, "N", "Report only as much as fits in N bytes of compact JSON.", ge=4096
    )


class Collisions(Findings):
    """`merged` and `inactive` count the branches that were left out. `passed_checks`, `failing` and
    `unjudged` are what --check found.
    """

    model_config = ConfigDict(serialize_by_alias=True)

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
    passed_checks: list[str] = []
    failing_items: Annotated[list[FailingItems], Field(alias="failing")] = []
    unjudged: list[str] = []
    comparison: sides.SideComparison | None = None

    @property
    def failing(self) -> bool:
        """If a pair conflicts, or may, or --check has anything but passes."""
        if self.failing_items or self.unjudged:
            return True
        unjudged = any(each.reason not in ("unrelated", "missing", "unborn") for each in self.skipped)
        return self.truncated or unjudged or any(pair.level == "conflict" for pair in self.collisions)


def run(ctx: Context, args: CollisionsArguments) -> Collisions:
    """Each local and remote branch, and each synced draft, that the base lacks is landed on the base in
    memory, and each pair that overlaps is really merged. Two items conflict if, once one has landed, the
    other no longer does. A conflict with the base is the item's own, and is never blamed on a pair.

    It needs no set-up, contacts no remote, and changes no ref, index or file. With --check, the base's
    gates run on all items landed together, in disposable checkouts, and their evidence is recorded.
    """
    repo = ctx.repo
    request = scan.ScanRequest(
        drafts=draft_items.find,
        base=args.base,
        refs=[_revisions.named(ctx, name) for name in args.refs],
        active_days=args.active_days,
        worktrees=args.worktrees,
        mine=args.mine,
        wanted=paths.matcher(repo, args.paths) if args.paths else None,
        timeout=args.timeout or float("inf"),
        max_pairs=args.max_pairs,
        named=args.between,
    )
    deadline = time.monotonic() + request.timeout
    report = scan.scan(repo, request)
    pairs = [(pair[0].tip, pair[1].tip) for pair, _, verdict in report.collisions if verdict.conflicts]
    stuck = [(item.tip,) for item in report.items if report.landings[item.tip].conflicts]
    known = remedies.of(repo, report.stand_in, [*pairs, *stuck], deadline)
    standing = Standing(repo, report.base.commit)
    is_narrowed = args.mine or bool(args.paths)
    asked = sides.compare(repo, report) if args.between and not is_narrowed else None
    named = {name for side in asked.sides for name in side.items} if asked else set(args.between)

    def conflicts(found: Places, items: Sequence[Item]) -> list[CollisionConflict]:
        statuses = known.get(tuple(item.tip for item in items), {})
        is_wanted = {item.id for item in items} <= named if args.between else len(items) > 1
        hidden = [item.id for item in items if args.mine and item.mine]
        return views.conflict_views(
            repo, report, found, items, statuses, standing, diff=args.diff and is_wanted, hidden=hidden
        )

    found = Collisions(
        base=report.base.name,
        base_commit=report.base.commit,
        active_days=args.active_days,
        narrowed=is_narrowed,
        items=[item_view(report, i, conflicts(report.landings[i.tip].conflicts, [i])) for i in report.items],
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
        comparison=asked,
    )
    if args.check:
        from git_agentscm.collisions.combinations import CombinationSearch

        # What fails together with an item need not overlap with it.
        whole = scan.scan(repo, request._replace(everything=True)) if found.narrowed else report
        subjects = [item.id for item in report.items if item.mine or not args.mine]
        search = CombinationSearch(ctx, whole, args.jobs)
        search.run(subjects)
        failing = [each for each in search.failing if not each.items or set(each.items) & set(subjects)]
        found = found.replacing(passed_checks=search.passed, failing_items=failing, unjudged=search.unjudged)
    return _fitted(found, args.max_bytes) if args.max_bytes else found


def _fitted(found: Collisions, most: int) -> Collisions:
    """Conflicts come first among the pairs, so they are the last to go. A pair that stays keeps its items."""

    def size(value: object) -> int:
        return len(json.dumps(value)) + 2

    data, kept = found.model_dump(), dict[str, list[object]]()
    if size(data) <= most:
        return found
    lists = ("collisions", "items", "skipped", "landing_order", "merged_branches")
    room = most - size(data | {name: [] for name in lists})
    items = {item["id"]: item for item in data["items"]}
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


_LISTED = 12
_MATRIX_ROWS = 20


def show(out: Terminal, result: Collisions) -> Hints:
    conflicting = [pair for pair in result.collisions if pair.level == "conflict"]
    sharing = [pair for pair in result.collisions if pair.level != "conflict"]
    stuck = [item for item in result.items if item.base_merge.result == "conflict"]
    held_up = {item.id for item in stuck}
    _headline(out, result, conflicting, held_up)
    _checked.failing(out, result.failing_items, result.base)
    _checked.rest(out, result.passed_checks, result.unjudged)
    for pair in sorted(conflicting, key=lambda pair: not held_up.isdisjoint(pair.items)):
        out.paragraph(("red", "conflict  "), ("bold", pair.items[0]), " and ", ("bold", pair.items[1]))
        _conflicts(out, pair.conflicts)
    if stuck:
        out.paragraph(f"In conflict with {result.base} itself:")
    for item in stuck:
        out.line("  ", ("bold", item.id), "  ", lists.few([_where(each) for each in item.base_conflicts]))
    if sharing:
        out.paragraph("Changing the same files, with no conflict found:")
        out.some(list(map(_sharing, sharing)), "  ", _LISTED)
    _matrix(out, result)
    if conflicting:
        _order(out, result, held_up)
    if result.skipped:
        out.paragraph(("yellow", "Not analysed:"))
        out.some([f"{each.id}: {each.message}" for each in result.skipped], "  ", _LISTED)
    undisplayed = conflicting and not any(s.diff for p in conflicting for c in p.conflicts for s in c.sides)
    hints = []
    if undisplayed:
        hints.append((command_line("collisions", "--diff"), "to see the hunks behind each conflict"))
    if result.inactive and not result.collisions:
        hints.append((command_line("collisions", "--active-days", "0"), "to include older branches"))
    return hints


def _headline(out: Terminal, result: Collisions, conflicting: list[Collision], stuck: set[str]) -> None:
    worktrees = sum(item.kind == "worktree" for item in result.items)
    among = count(len(result.items) - worktrees, "branch") + (
        f" and {count(worktrees, 'worktree')}" if worktrees else ""
    )
    if not result.items and result.failing:
        out.line(("yellow", "Nothing could be analysed."))
    elif not result.items:
        out.line(f"Nothing {'of that ' if result.narrowed else ''}is waiting to land on {result.base}.")
    else:
        landing = sum(stuck.isdisjoint(pair.items) for pair in conflicting)
        found: Part = (
            ("red", count(len(conflicting), "conflicting pair")) if conflicting else "No conflicting pair"
        )
        out.line(found, f" among {among} to land on {result.base}.")
        if stuck:
            rest = (
                f" Of the pairs, {landing} {'is' if landing == 1 else 'are'} between items that land cleanly."
            )
            out.line(
                f"{len(stuck)} cannot land as {'it is' if len(stuck) == 1 else 'they are'}."
                + (rest if landing < len(conflicting) else "")
            )
    left_out = [f"{result.merged} already merged"] if result.merged else []
    if result.inactive:
        left_out.append(f"{result.inactive} not committed to in {count(result.active_days, 'day')}")
    if left_out:
        out.line(("dim", f"Left out: {', '.join(left_out)}."))
    if unknown := sum(pair.git_merge.result == "unknown" for pair in result.collisions):
        out.line(("yellow", f"{count(unknown, 'pair')} could not be merged, and may conflict."))
    if result.truncated:
        out.line(("yellow", "This is incomplete: "), "the scan stopped at --timeout or --max-pairs.")
    if result.narrowed and result.items and not result.collisions:
        out.some([item.id for item in result.items], "  ", _LISTED)


def _conflicts(out: Terminal, conflicts: Sequence[CollisionConflict]) -> None:
    if not conflicts:
        out.line("    a folder was moved to several places, so git cannot tell where a new file belongs")
    for conflict in conflicts:
        lines = [f"{line_ranges(side.lines)} in {side.item}" for side in conflict.sides if side.lines]
        out.line(
            "    ",
            conflict.path,
            "  ",
            ("dim", "; ".join(lines) or "the file as a whole"),
            lists.remedy(conflict.status, conflict.standing_answer),
        )
        for side in conflict.sides:
            if side.diff:
                out.line("      ", ("bold", f"{side.item}:"))
                out.diff(side.diff, "      ")


def _where(conflict: CollisionConflict) -> str:
    lines = conflict.sides[0].lines
    return (f"{conflict.path} ({line_ranges(lines)})" if lines else conflict.path) + lists.remedy(
        conflict.status, conflict.standing_answer
    )


def _sharing(pair: Collision) -> str:
    unknown = " (the merge is unknown)" if pair.git_merge.result == "unknown" else ""
    return f"{pair.items[0]} and {pair.items[1]}: {lists.few(pair.shared_paths)}{unknown}"


def _matrix(out: Terminal, result: Collisions) -> None:
    """Of the items that collide; if those are too many, of those that conflict."""
    for pairs in (result.collisions, [pair for pair in result.collisions if pair.level == "conflict"]):
        names = sorted({name for pair in pairs for name in pair.items})
        width = max(map(terminal.width, names), default=0)
        if (
            3 <= len(names) <= _MATRIX_ROWS
            and 6 + width + 3 * len(names) <= shutil.get_terminal_size().columns
        ):
            break
    else:
        return
    signs: dict[str, Part] = {
        "conflict": ("red", "  X"),
        "clean": ("yellow", "  o"),
        "unknown": ("yellow", "  ?"),
    }
    cells = {frozenset(pair.items): signs[pair.git_merge.result] for pair in result.collisions}
    out.paragraph(("dim", " " * (5 + width) + "".join(f"{number:3}" for number in range(1, len(names) + 1))))
    for number, row in enumerate(names, 1):
        found = (
            cells.get(frozenset((row, name)), ("dim", "   " if row == name else "  .")) for name in names
        )
        out.line(("dim", f"{number:4} "), terminal.padded(row, width), *found)
    out.line(("dim", "     X conflict   o same file"))


def _order(out: Terminal, result: Collisions, stuck: set[str]) -> None:
    involved = {name for pair in result.collisions if pair.level == "conflict" for name in pair.items} | stuck
    out.paragraph("Suggested landing order:")
    first = [step.item for step in result.landing_order if not step.conflicts_with and step.item not in stuck]
    named = first if len(first) <= _LISTED else [name for name in first if name in involved]
    others = [f"{len(first) - len(named)} without conflicts"] if len(first) > len(named) else []
    steps = [f"{', '.join([*named, *others])}: as {'they are' if first[1:] else 'it is'}"] if first else []
    for step in result.landing_order:
        if rivals := [*([result.base] if step.item in stuck else []), *step.conflicts_with]:
            steps.append(f"{step.item}: resolve against {lists.few(rivals)}")
    out.some([f"{number}. {text}" for number, text in enumerate(steps, 1)], "  ", _LISTED)


COMMAND_LINE = CommandLine(watchable=True)


def _narrate(result: narration.Data) -> str:
    pairs = narration.tally(pair["level"] for pair in result["collisions"])
    merges = narration.tally(item["base_merge"]["result"] for item in result["items"])
    incomplete = " The scan is incomplete." if result["truncated"] or result["skipped"] else ""
    return f"{count(len(result['items']), 'item')}. Pairs: {pairs}. With the base: {merges}.{incomplete}"


TOOL = Tool(
    "paths base worktrees mine diff timeout",
    "Find the branches and worktrees that will conflict with each other or with the base. Call it before "
    "you begin and before you finish; `mine` with `worktrees` gives only what collides with your work.",
    _narrate,
)


ROUTES = [
    Route(
        f"{LOCAL}collisions",
        fixed={"worktrees": True, "timeout": 60, "max_bytes": 4 * MEBIBYTE},
        checkout="collisions",
    )
]
