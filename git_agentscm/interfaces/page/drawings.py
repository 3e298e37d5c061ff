"""What the pages draw, worked out as plain data: the fates of a series, and who collides."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from git_agentscm.changes.work.views import WorkItem
from git_agentscm.collisions.views import Collision
from git_agentscm.commands import _fates
from git_agentscm.commands.activity import ActivityEvent
from git_agentscm.commands.collisions import Collisions
from git_agentscm.commands.patch import list as patch_list
from git_agentscm.commands.patch.list import ListedPatch
from git_agentscm.commands.series.outlook import SeriesOutlook
from git_agentscm.commands.work.ready import ReadyTasks
from git_agentscm.commands.work.status import AgentLine
from git_agentscm.core import times
from git_agentscm.series.model.operation import PatchFate

_NODES, _ROW, _ARCS = 30, 22, 150
_TONES = {"green": "good", "cyan": "gone", "red": "bad", "yellow": "warn"}


class DrawnPatch(NamedTuple):
    """`remarks` are those of `patch list`."""

    patch: ListedPatch
    fate: PatchFate | None
    word: str
    tone: str
    remarks: list[str]


def tone(fate: PatchFate) -> str:
    return _TONES[_fates.style_of(fate)]


def patches(outlook: SeriesOutlook) -> list[DrawnPatch]:
    """What `patch list` remarks of a patch counts for more than that it applies."""
    fates, found = outlook.fates, []
    for patch in outlook.patches.patches:
        fate = fates.get(patch.id)
        word, shade = (str(fate.fate), tone(fate)) if fate else ("carried", "plain")
        if word in ("clean", "carried") and patch.upstream_commit:
            word, shade = "upstreamed", "gone"
        elif word in ("clean", "carried") and (patch.guessed or patch.undone):
            word, shade = "guessed" if patch.guessed else "undone", "warn"
        found.append(DrawnPatch(patch, fate, word, shade, [words for _, words in patch_list.remarks(patch)]))
    return found


def topics(drawn: Sequence[DrawnPatch]) -> list[tuple[str | None, list[DrawnPatch]]]:
    return [(topic, list(some)) for topic, some in groupby(drawn, lambda each: each.patch.topic)]


def backlog(tasks: ReadyTasks, led: Sequence[AgentLine]) -> list[tuple[int, str, WorkItem | AgentLine]]:
    """Each with its depth and id, under the last drawn of what it waits for. Led work only if that is so."""
    awaited = {key for task in tasks.waiting for key in task.after}
    left: dict[str, WorkItem | AgentLine] = {str(e.work_id): e for e in led if e.work_id in awaited}
    left |= {task.id: task for task in (*tasks.items, *tasks.waiting)}
    waits = {task.id: left.keys() & task.after for task in tasks.waiting}
    rows, stack = [], [(0, key) for key in reversed(left) if not waits.get(key)]
    while left:
        depth, key = stack.pop() if stack else (0, next(iter(left)))  # Only a cycle is left.
        rows.append((depth, key, left.pop(key)))
        freed = (other for other in reversed(waits) if other in left and key in waits[other])
        stack += [(depth + 1, other) for other in freed if waits[other].isdisjoint(left)]
    return rows


class Arc(NamedTuple):
    pair: Collision
    path: str


class ArcDiagram(NamedTuple):
    """The items down a line, by their height, and an arc on its left for each pair."""

    nodes: dict[str, int]
    arcs: list[Arc]
    axis: int
    height: int
    omitted: int


def collisions(scan: Collisions) -> ArcDiagram:
    """Conflicts come first in a scan, so they get the places that there are, and are drawn on top."""
    every = list(dict.fromkeys(name for pair in scan.collisions for name in pair.items))
    nodes = {name: _ROW * place + _ROW // 2 for place, name in enumerate(every[:_NODES])}
    pairs = [pair for pair in scan.collisions if all(name in nodes for name in pair.items)][:_ARCS]
    axis, arcs = min(40 + 8 * len(nodes), 140), []
    for pair in reversed(pairs):
        top, bottom = sorted(nodes[name] for name in pair.items)
        width = 12 + (axis - 16) * (bottom - top) // (_ROW * len(nodes))
        arcs.append(Arc(pair, f"M{axis} {top}A{width} {(bottom - top) // 2} 0 0 0 {axis} {bottom}"))
    return ArcDiagram(nodes, arcs, axis, _ROW * len(nodes), len(every) - len(nodes))


def days(events: Sequence[ActivityEvent]) -> list[tuple[str, list[ActivityEvent]]]:
    return [(day, list(some)) for day, some in groupby(events, lambda each: times.day(each.time))]
