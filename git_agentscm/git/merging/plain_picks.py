"""A long run of cherry-picks at once, for as far as no rename and no attribute can have a say.

Such a pick is decided file by file. A file that the target has as the commit found it is simply taken. Any
other is merged by `merge-tree`, in a small tree that has only such files.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from git_agentscm.git import diffs, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.diffs import Difference
from git_agentscm.git.merging import attributes
from git_agentscm.git.merging.attributes import Attributes, MergeFolder
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import DIRECTORY, Entry

# A shorter run does not repay its processes. All that was merged beyond a conflict is wasted, so a run is
# at most twice as long as the one before.
SHORTEST, _LONGEST = 8, 256
# So many files repay a second `merge-tree`.
_MANY_FILES = 16

Edits = dict[str, Entry | None]


class PlainPick(NamedTuple):
    """`paths` are those at which `tree` differs from the one that it was picked onto."""

    tree: str
    paths: frozenset[str]


class _FileMerge(NamedTuple):
    """`place` is its commit's in the run."""

    place: int
    base: Entry
    theirs: Entry


def _picked(repo: Repository) -> dict[tuple[str, str], PlainPick]:
    """By commit and the tree that it was picked onto. A plan asks for the same picks as its forecast."""
    return {}


class PlainPicks:
    def __init__(self, repo: Repository, sources: Sequence[Commit], known: Mapping[str, Difference]) -> None:
        """`known` has what some of the sources change."""
        self._repo, self._sources, self._longest = repo, sources, _LONGEST
        self._differences: list[Difference] = []
        self._known = repo.shared(_picked)
        self._refused: int | None = None
        if attributes.are_settings_usual(repo) and len(sources) >= SHORTEST:
            found = {**known, **diffs.of_commits(repo, [each for each in sources if each.oid not in known])}
            self._differences = [found[each.oid] for each in sources]

    def result(self, place: int, onto: str) -> PlainPick | None:
        """What the source at `place` cleanly makes of the tree `onto`, or None if git has to be asked."""
        if (key := (self._sources[place].oid, onto)) not in self._known and place != self._refused:
            for source, found in zip(self._sources[place:], self._run(place, onto), strict=False):
                self._known[source.oid, onto], onto = found, found.tree
        return self._known.get(key)

    def _run(self, first: int, onto: str) -> list[PlainPick]:
        plan = _Plan(self._repo, onto)
        for place in range(first, min(first + self._longest, len(self._differences))):
            if len(self._sources[place].parents) != 1 or not plan.take(self._differences[place]):
                break
        if len(plan.edits) < SHORTEST:
            return []
        edits = self._merged(plan)
        self._refused = first + len(edits) if len(edits) < self._longest else None
        self._longest = min(2 * max(len(edits), SHORTEST), _LONGEST)
        return list(map(PlainPick, trees.edit_in_turn(self._repo, onto, edits), map(frozenset, edits)))

    def _merged(self, plan: "_Plan") -> list[Edits]:
        """The edits up to the first conflict."""
        repo, edits, paths = self._repo, plan.edits, list(plan.merges)
        if not paths:
            return edits
        names = {str(number): path for number, path in enumerate(paths)}
        special = repo.shared(Attributes).with_own_merge(plan.onto, [*paths, *names])
        driven = (plan.merges[path][0].place for name, path in names.items() if special & {name, path})
        plan.end = min(driven, default=len(edits))
        place, hands = repo.shared(Attributes).place(plan.onto), 1 if len(paths) < _MANY_FILES else 2
        shares = [dict(list(names.items())[first::hands]) for first in range(hands)]
        for _ in zip_longest(*(self._rounds(plan, share, place) for share in shares)):
            pass
        return edits[: plan.end]

    def _rounds(self, plan: "_Plan", names: dict[str, str], place: MergeFolder) -> Iterator[None]:
        """Each merges the next change of each of these files. It yields while git is at work."""
        repo, edits = self._repo, plan.edits
        merger = Merger(repo, options=("-c", "core.looseCompression=0"))
        versions = {name: plan.first_versions[path] for name, path in names.items()}
        ours = trees.edit(repo, None, versions)
        for changes in zip_longest(*(plan.merges[path] for path in names.values())):
            due = {name: c for name, c in zip(names, changes, strict=True) if c and c.place < plan.end}
            if not due:
                break
            base = trees.edit(repo, None, {name: each.base for name, each in due.items()})
            theirs = trees.edit(repo, None, {name: each.theirs for name, each in due.items()})
            merger.begin_merge(base, ours, theirs, place=place)
            yield
            merge = merger.result()
            ours, results = merge.tree, trees.entries(repo, merge.tree)
            plan.end = min([plan.end, *(due[name].place for name in merge.conflicts)])
            for name, each in due.items():
                if results[name] != versions[name]:
                    edits[each.place][names[name]] = versions[name] = results[name]
        merger.close()


class _Plan:
    """The edits of each commit. Those of a file that needs a merge are still to be filled in."""

    def __init__(self, repo: Repository, onto: str) -> None:
        self._repo, self.onto = repo, onto
        self._folders: dict[str, dict[str, Entry] | None] = {}
        self.edits: list[Edits] = []
        # The place of the first commit that turns out not to be plain and clean.
        self.end = 0
        self.first_versions: dict[str, Entry] = {}
        self.merges: defaultdict[str, list[_FileMerge]] = defaultdict(list)

    def take(self, difference: Difference) -> bool:
        """False if this commit is not plain, and then no other may be taken."""
        if difference.emptied:  # It may have renamed that folder.
            return False
        for path in difference.created:
            if not self._make_folder(path):
                return False
        edits, merges = Edits(), {}
        for path, (base, theirs) in difference.files.items():
            above, _, name = path.rpartition("/")
            folder = self._folder(above)
            if folder is None or name.lower() == attributes.NAME:
                return False
            ours = folder.get(name)
            if ours == base and path not in self.merges:
                edits[path] = theirs
                if theirs:
                    folder[name] = theirs
                elif folder.pop(name) and not folder:
                    return False
            elif base and ours and theirs and all(e.mode.startswith("100") for e in (base, ours, theirs)):
                self.first_versions.setdefault(path, ours)
                merges[path] = _FileMerge(len(self.edits), base, theirs)
            else:
                return False
        self.edits.append(edits)
        for path, merge in merges.items():
            self.merges[path].append(merge)
        return True

    def _make_folder(self, path: str) -> bool:
        above, _, name = path.rpartition("/")
        if (folder := self._folder(above)) is None:
            return False
        if name not in folder:
            folder[name], self._folders[path] = Entry(DIRECTORY, ""), {}
        return folder[name].mode == DIRECTORY

    def _folder(self, path: str) -> dict[str, Entry] | None:
        if path not in self._folders:
            above, _, name = path.rpartition("/")
            entry = (self._folder(above) or {}).get(name) if path else Entry(DIRECTORY, self.onto)
            is_folder = entry and entry.mode == DIRECTORY
            self._folders[path] = trees.entries(self._repo, entry.oid) if entry and is_folder else None
        return self._folders[path]
