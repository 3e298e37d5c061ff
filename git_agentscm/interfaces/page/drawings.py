"""What the pages draw, worked out as plain data: the fates of a series, and who collides."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from git_agentscm.collisions.views import Collision
from git_agentscm.commands import _fates
from git_agentscm.commands.activity import ActivityEvent
from git_agentscm.commands.collisions import Collisions
from git_agentscm.commands.patch import list as patch_list
from git_agentscm.commands.patch.list import ListedPatch
from git_agentscm.commands.series.outlook import SeriesOutlook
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
