import shutil
from collections.abc import Sequence

from git_agentscm.collisions.commands import Collision, CollisionConflict, Collisions
from git_agentscm.git.errors import command_line, count, line_ranges
from git_agentscm.interfaces import terminal
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal

_LISTED = 12
_MATRIX_ROWS = 20


def collisions(out: Terminal, result: Collisions) -> lists.Hints:
    conflicting = [pair for pair in result.collisions if pair.level == "conflict"]
    sharing = [pair for pair in result.collisions if pair.level != "conflict"]
    stuck = [item for item in result.items if item.base_merge.result == "conflict"]
    held_up = {item.id for item in stuck}
    _headline(out, result, conflicting, held_up)
    for pair in sorted(conflicting, key=lambda pair: not held_up.isdisjoint(pair.items)):
        out.gap()
        out.line(("red", "conflict  "), ("bold", pair.items[0]), " and ", ("bold", pair.items[1]))
        _conflicts(out, pair.conflicts)
    if stuck:
        out.gap()
        out.line(f"In conflict with {result.base} itself:")
    for item in stuck:
        out.line("  ", ("bold", item.id), "  ", lists.few([_where(each) for each in item.base_conflicts]))
    if sharing:
        out.gap()
        out.line("Changing the same files, with no conflict found:")
        lists.some(out, list(map(_sharing, sharing)), "  ", _LISTED)
    _matrix(out, result)
    if conflicting:
        _order(out, result, held_up)
    if result.skipped:
        out.gap()
        out.line(("yellow", "Not analysed:"))
        lists.some(out, [f"{each.id}: {each.message}" for each in result.skipped], "  ", _LISTED)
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
        lists.some(out, [item.id for item in result.items], "  ", _LISTED)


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
            lists.remedy(conflict.status),
        )
        for side in conflict.sides:
            if side.diff:
                out.line("      ", ("bold", f"{side.item}:"))
                lists.diff(out, side.diff, "      ")


def _where(conflict: CollisionConflict) -> str:
    lines = conflict.sides[0].lines
    return (f"{conflict.path} ({line_ranges(lines)})" if lines else conflict.path) + lists.remedy(
        conflict.status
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
    out.gap()
    out.line(("dim", " " * (5 + width) + "".join(f"{number:3}" for number in range(1, len(names) + 1))))
    for number, row in enumerate(names, 1):
        found = (
            cells.get(frozenset((row, name)), ("dim", "   " if row == name else "  .")) for name in names
        )
        out.line(("dim", f"{number:4} "), terminal.padded(row, width), *found)
    out.line(("dim", "     X conflict   o same file"))


def _order(out: Terminal, result: Collisions, stuck: set[str]) -> None:
    involved = {name for pair in result.collisions if pair.level == "conflict" for name in pair.items} | stuck
    out.gap()
    out.line("Suggested landing order:")
    first = [step.item for step in result.landing_order if not step.conflicts_with and step.item not in stuck]
    named = first if len(first) <= _LISTED else [name for name in first if name in involved]
    others = [f"{len(first) - len(named)} without conflicts"] if len(first) > len(named) else []
    steps = [f"{', '.join([*named, *others])}: as {'they are' if first[1:] else 'it is'}"] if first else []
    for step in result.landing_order:
        if rivals := [*([result.base] if step.item in stuck else []), *step.conflicts_with]:
            steps.append(f"{step.item}: resolve against {lists.few(rivals)}")
    lists.some(out, [f"{number}. {text}" for number, text in enumerate(steps, 1)], "  ", _LISTED)
