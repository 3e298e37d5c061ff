"""The place and the topic of each disabled patch, for when it comes back."""

from collections.abc import Sequence
from itertools import takewhile

from git_agentscm.git import text
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import own_commits, record, shape
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import DisabledPatch, Series
from git_agentscm.series.model.shape import Shape
from git_agentscm.series.rewrite.steps.topics import Beside


def _order(live: Sequence[str], disabled: Sequence[DisabledPatch]) -> list[str]:
    """The ids of all patches. One whose place is unknown comes last."""
    order, rest = list(live), [off for off in disabled if off.id not in live]
    while rest:
        off = next((each for each in rest if each.after is None or each.after in order), rest[0])
        rest.remove(off)
        place = order.index(off.after) + 1 if off.after in order else len(order) if off.after else 0
        order.insert(place, off.id)
    return order


def anchored(series: Series, was: Series) -> Series:
    """With each disabled patch after the nearest patch, disabled or not, that was below it and is left."""
    present = {patch.id for patch in (*series.patches, *series.disabled)}
    order = [key for key in _order([patch.id for patch in was.patches], was.disabled) if key in present]
    below = dict(zip(order, [None, *order], strict=False))
    disabled = [off.replacing(after=below.get(off.id, off.after)) for off in series.disabled]
    return series.replacing(disabled=disabled)


def put_back(
    repo: Repository,
    series: Series,
    back: Sequence[DisabledPatch],
    todo: list[Todo],
    graph: Shape | None,
    base: str,
) -> dict[str, Beside]:
    """Into `todo` and `graph`, which rests on `base`. Returns those that have gone into a topic."""
    order, beside = _order([item.patch.id for item in todo], series.disabled), {}
    names = {item.patch.name for item in todo}
    for off in sorted(back, key=lambda off: order.index(off.id)):
        if any(item.patch.id == off.id or item.source == off.commit for item in todo):
            continue  # Plain git has brought it back.
        below = set(takewhile(off.id.__ne__, order))
        patch = off.bare().replacing(name=text.claim_name(off.name, names))
        todo.insert(sum(item.patch.id in below for item in todo), Todo(patch=patch, source=off.commit))
        if not graph or not (old := _last_shape(repo, series, off, base)):
            continue
        # A merge that had a change of its own has become a patch.
        if off.id in old.topics() and old.merges.keys().isdisjoint(item.patch.id for item in todo):
            below |= {merge for node, merge in graph.topics().items() if node in below}
            graph.put_back(off.id, old, below - old.parents.keys())
            beside[off.id] = Beside("kept")
    return beside


def _last_shape(repo: Repository, series: Series, off: DisabledPatch, base: str) -> Shape | None:
    """As the series was when it last had the patch, if this clone still has that."""
    for rewrite in reversed(series.history):
        if (
            rewrite.before
            and any(p.id == off.id for p in rewrite.dropped)
            and repo.objects.info(rewrite.before)
        ):
            was = record.read(repo, rewrite.before, f"the series before {off.name} was disabled")
            if any(patch.id == off.id for patch in was.patches):
                old = shape.of(repo, own_commits.measure(repo, was.tip, was.bases), was.tip, was.patches)
                old.redirect({was.base: base})
                return old
    return None
