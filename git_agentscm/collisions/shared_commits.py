"""Which items share commits that the base lacks, from one walk. A set of items is a mask of their places."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from git_agentscm.git import history
from git_agentscm.git.repository import Repository


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class SharedCommits:
    def __init__(self, repo: Repository, base: str, tips: Sequence[str]) -> None:
        self._repo, self._base = repo, base
        self._parents = history.parents(repo, tips, [base])
        # For each commit, the items that contain it.
        self.reach: defaultdict[str, int] = defaultdict(int)
        for place, tip in enumerate(tips):
            self.reach[tip] |= 1 << place
        passed_on: set[tuple[str, int]] = set()
        # Commits at which items part, newest first. Any two items' latest common commits are among them.
        self.junctions: list[str] = []
        for commit, parents in self._parents.items():
            mask = self.reach[commit]
            if mask & (mask - 1) and (commit, mask) not in passed_on:
                self.junctions.append(commit)
            for parent in parents:
                self.reach[parent] |= mask
                passed_on.add((parent, mask))

        # For each item, itself and those that it contains or that contain it.
        self.stacked = [0] * len(tips)
        # For each item, those whose tip it contains.
        self.below = [0] * len(tips)
        self.junctions_of: list[list[str]] = [[] for _ in tips]
        for junction in self.junctions:
            for place in members(self.reach[junction]):
                self.junctions_of[place].append(junction)
        for place, tip in enumerate(tips):
            self.stacked[place] |= self.reach[tip]
            for above in members(self.reach[tip] & ~(1 << place)):
                self.stacked[above] |= 1 << place
                self.below[above] |= 1 << place

    def in_base(self, commit: str) -> bool:
        return commit not in self._parents

    def common(self, first: int, second: int) -> list[str]:
        """The latest commits, outside the base, that two items both contain."""
        shared = [each for each in self.junctions_of[first] if self.reach[each] >> second & 1]
        latest: list[str] = []
        for junction in shared:
            if not any(self._contains(later, junction) for later in latest):
                latest.append(junction)
        return latest

    def footings(self, commit: str) -> list[str]:
        """The commits of the base that its own stand on."""
        return [each for each in self._ancestors(commit) if self.in_base(each)]

    def fork_points(self, commit: str) -> list[str]:
        """Its merge bases with the base; none if they are unrelated. Safe in several threads."""
        if len(footings := self.footings(commit)) < 2:
            return footings
        return self._repo.text("merge-base", "--all", self._base, commit, ok=(0, 1)).split()

    def _contains(self, later: str, earlier: str) -> bool:
        return self.reach[later] & ~self.reach[earlier] == 0 and earlier in self._ancestors(later)

    def _ancestors(self, commit: str) -> Iterator[str]:
        """Down to the first commits that are the base's."""
        seen, waiting = {commit}, [commit]
        while waiting:
            yield (current := waiting.pop())
            new = [parent for parent in self._parents.get(current, ()) if parent not in seen]
            seen.update(new)
            waiting += new
