"""What a scan has found of two names, or of one and the base."""

from typing import Literal

from git_agentscm.collisions.scan import ScanReport, has_replaced
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model

Relation = Literal["conflict", "same-file", "apart", "stacked", "same", "replaced", "unknown"]


class ComparedSide(Model):
    """`items` are those that the name stands for, and that have something to land."""

    name: str
    state: Literal["waiting", "merged", "skipped", "absent"]
    items: list[str]


class SideComparison(Model):
    """`relation` is null unless two sides wait. Those that are `stacked`, the `same` commit, or of which
    one has `replaced` the other, are not compared.
    """

    sides: list[ComparedSide]
    relation: Relation | None

    def joins(self, ids: tuple[str, str]) -> bool:
        """Whether this is a pair with an item of each side."""
        first, second = (side.items for side in (self.sides[0], self.sides[-1]))
        return any(one in first and other in second for one, other in (ids, ids[::-1]))


def compare(repo: Repository, report: ScanReport) -> SideComparison:
    live, skipped, sides = {item.id for item in report.items}, {each.id for each in report.skipped}, []
    for name, items in report.named.items():
        ids = [item.id for item in items]
        side = ComparedSide(name=name, state="waiting", items=[each for each in ids if each in live])
        if not side.items:
            is_skipped = skipped & {name, *ids}
            side = side.replacing(state="skipped" if is_skipped else "merged" if ids else "absent")
        sides.append(side)
    found = SideComparison(sides=sides, relation=None)
    are_waiting = [side.state for side in sides] == ["waiting", "waiting"]
    return found.replacing(relation=_relation(repo, report, found)) if are_waiting else found


def _relation(repo: Repository, report: ScanReport, asked: SideComparison) -> Relation:
    (first, *_), (second, *_) = report.named.values()
    if first == second:
        return "same"
    results = {each.verdict.result for each in report.collisions if asked.joins(each.ids)}
    if "conflict" in results:
        return "conflict"
    ids = {*report.named, *(item.id for items in report.named.values() for item in items)}
    if "unknown" in results or report.truncated or any(each.id in ids for each in report.skipped):
        return "unknown"
    if first.id in report.below.get(second.id, ()) or second.id in report.below.get(first.id, ()):
        return "stacked"
    if has_replaced(repo, first, second) or has_replaced(repo, second, first):
        return "replaced"
    return "same-file" if results else "apart"
