"""An order of landing in which as many items as can go in untouched come first."""

import heapq
from collections import defaultdict
from typing import NamedTuple

from git_agentscm.collisions.scan import ScanReport


class OrderStep(NamedTuple):
    item: str
    # Earlier items that it conflicts with.
    after: list[str]


def suggest(report: ScanReport) -> list[OrderStep]:
    """Fewest conflicts first, then oldest; no item before one that it is stacked on.

    That is a greedy choice, and need not be the best there is.
    """
    rivals: defaultdict[str, list[str]] = defaultdict(list)
    for (first, second), _, verdict in report.collisions:
        if verdict.result == "conflict":
            rivals[first.id].append(second.id)
            rivals[second.id].append(first.id)
    items = {item.id: item for item in report.items}
    waiting = {name: len(below) for name, below in report.below.items()}
    above: defaultdict[str, list[str]] = defaultdict(list)
    for name, below in report.below.items():
        for lower in below:
            above[lower].append(name)
    placed: dict[str, OrderStep] = {}

    def rank(name: str) -> tuple[bool, bool, int, int, str]:
        stuck = report.landings[items[name].tip].result == "conflict"
        return (
            stuck,
            any(rival in placed for rival in rivals[name]),
            len(rivals[name]),
            items[name].time,
            name,
        )

    ready = [rank(name) for name in items if not waiting[name]]
    heapq.heapify(ready)
    while ready:
        name = (was := heapq.heappop(ready))[-1]
        if (now := rank(name)) != was:
            heapq.heappush(ready, now)
            continue
        placed[name] = OrderStep(name, [rival for rival in rivals[name] if rival in placed])
        for upper in above[name]:
            waiting[upper] -= 1
            if not waiting[upper]:
                heapq.heappush(ready, rank(upper))
    return list(placed.values())
