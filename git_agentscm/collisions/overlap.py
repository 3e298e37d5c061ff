"""Finding the pairs that could conflict through an index of paths, so that no other pair costs anything."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from git_agentscm.collisions.base_merge import BaseMerge
from git_agentscm.collisions.items import Item
from git_agentscm.collisions.shared_commits import SharedCommits, members
from git_agentscm.git.checkout.paths import folders


class Overlap(NamedTuple):
    """`entangled` are added by one below where the other adds a file, or empties a folder."""

    first: int
    second: int
    shared: list[str]
    entangled: list[str]
    # What each changed that the pair answers for.
    changed: tuple[set[str], set[str]]
    # They share no commit that the base lacks.
    only_base: bool


class Index:
    def __init__(
        self, items: Sequence[Item], live: int, common: SharedCommits, landings: Mapping[str, BaseMerge]
    ) -> None:
        """Only the items in the mask `live` take part."""
        self._items, self._live, self._common, self._landings = items, live, common, landings
        self._changed: dict[tuple[str, ...], set[str]] = {}
        self._heirs: dict[tuple[str, ...], dict[tuple[str, str | None], int]] = {}
        # What each makes of each path. None where it takes back what a commit that it shares had done.
        self._outcomes: dict[int, dict[str, str | None]] = {
            place: dict(landings[items[place].tip].changes) for place in members(live)
        }
        inherited: defaultdict[str, int] = defaultdict(int)
        for junction in common.junctions:
            for path in landings[junction].changes if junction in landings else ():
                inherited[path] |= common.reach[junction] & live
        for path, mask in inherited.items():
            for place in members(mask):
                self._outcomes[place].setdefault(path, None)

        self._claims = {place: self._claimed(place) for place in self._outcomes}
        self._entries = {
            place: {folder for path in landings[items[place].tip].added for folder in folders(path)}
            for place in self._outcomes
        }
        self._visible = {place: set(landings[items[place].tip].paths) for place in self._outcomes}
        self._changers = _inverted(self._outcomes)
        self._claimers, self._enterers = _inverted(self._claims), _inverted(self._entries)
        self._agreeing = _inverted({place: outcomes.items() for place, outcomes in self._outcomes.items()})

    def overlaps(self, among: int) -> Iterator[Overlap]:
        """Each pair that has an item of the mask `among`, once."""
        done = 0
        for first in members(among & self._live):
            done |= 1 << first
            for second in members(self._partners(first) & ~done):
                if found := self._examine(*sorted((first, second))):
                    yield found

    def _partners(self, place: int) -> int:
        junctions, mask = tuple(self._common.junctions_of[place]), 0
        heirs = self._heirs.setdefault(junctions, {})
        for key in self._outcomes[place].items():
            if key not in heirs:
                heirs[key] = self._inheriting(junctions, *key)
            mask |= self._changers[key[0]] & ~heirs[key]
        for path in self._claims[place]:
            mask |= self._enterers[path]
        for folder in self._entries[place]:
            mask |= self._claimers[folder]
        return mask & ~self._common.stacked[place]

    def _inheriting(self, junctions: Sequence[str], path: str, outcome: str | None) -> int:
        """The items that have this outcome from the commits that they share with one item."""
        mask = 0
        for junction in junctions:
            if junction not in self._landings or self._landings[junction].changes.get(path) != outcome:
                break
            mask |= self._common.reach[junction]
        return mask & self._agreeing[path, outcome]

    def _claimed(self, place: int) -> set[str]:
        """Paths below which another's new file would be in a file's way, or follow a renamed folder."""
        landing = self._landings[self._items[place].tip]
        taken_back = (path for path, outcome in self._outcomes[place].items() if outcome is None)
        return {*landing.added, *landing.emptied, *(f for path in taken_back for f in folders(path) if f)}

    def _examine(self, first: int, second: int) -> Overlap | None:
        common = self._common.common(first, second)
        changed = self._beyond(first, common), self._beyond(second, common)
        entangled = [
            *self._entangled(first, second, *changed),
            *self._entangled(second, first, *changed[::-1]),
        ]
        shared = changed[0] & changed[1] | self._disputed(first, second, common)
        # A path that the base has renamed is listed by its new name.
        shared = (shared & self._visible[first] | shared & self._visible[second]) or shared
        if not shared and not entangled:
            return None
        return Overlap(first, second, sorted(shared), entangled, changed, not common)

    def _disputed(self, first: int, second: int, common: Sequence[str]) -> set[str]:
        """Where the commits that they share may conflict, and each has settled that in its own way."""
        if any(self._landings[self._items[place].tip].result != "clean" for place in (first, second)):
            return set()
        return {
            path
            for each in filter(None, map(self._landings.get, common))
            for path in (each.changes if common[1:] else each.conflicts)
            if self._outcomes[first].get(path) != self._outcomes[second].get(path)
        }

    def _entangled(
        self, claimer: int, adder: int, claimer_changed: set[str], adder_changed: set[str]
    ) -> list[str]:
        claims = self._claims[claimer] & self._entries[adder]
        if claims:
            claims &= {each for path in claimer_changed for each in (path, *folders(path))}
        added = self._landings[self._items[adder].tip].added if claims else ()
        return [path for path in added if path in adder_changed and not claims.isdisjoint(folders(path))]

    def _beyond(self, place: int, common: Sequence[str]) -> set[str]:
        """The paths that an item changed after the commits that another item answers for."""
        item = self._items[place]
        earlier = [item.commit] if item.only_uncommitted else common
        if (key := (item.tip, *earlier)) not in self._changed:
            now = self._landings[item.tip].changes
            before = [self._landings[commit].changes for commit in earlier if commit in self._landings]
            self._changed[key] = {
                path
                for path in set(now).union(*before)
                if {then[path] for then in before if path in then} != {now.get(path)}
            }
        return self._changed[key]


def _inverted(keys: Mapping[int, Iterable[Hashable]]) -> defaultdict[Hashable, int]:
    masks: defaultdict[Hashable, int] = defaultdict(int)
    for place, some in keys.items():
        for key in some:
            masks[key] |= 1 << place
    return masks
