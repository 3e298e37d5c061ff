"""Three-way merges in memory, by `git merge-tree`. Each has the attributes of the tree that it merges into.

A failure raises: it is neither clean nor a conflict.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from git_agentscm.git import commits, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import Finding
from git_agentscm.git.errors import Error
from git_agentscm.git.merging.attributes import Attributes, MergeFolder, algorithm
from git_agentscm.git.process import Coprocess
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

BASE, OURS, THEIRS = 1, 2, 3
Stages = dict[int, Entry]

# From here `merge-tree --stdin` takes trees and a base, and flushes each answer.
_COPROCESS_SINCE = (2, 49)
_PLACES = 6


class Merge(NamedTuple):
    """A conflict can have no paths, as when a directory was split, so ask `clean`."""

    clean: bool
    tree: str
    conflicts: dict[str, Stages]
    # By path, the policy's standing answer to git's conflict; and why such an answer was not taken.
    answers: Mapping[str, str] = {}
    failures: Sequence[Finding] = ()
    # Only a `Merger` tells. Such a merge is not clean even once all its files are resolved.
    has_pathless_conflict: bool = False

    @property
    def paths(self) -> list[str]:
        return sorted(set(map(real_path, self.conflicts)))


def real_path(path: str) -> str:
    """Git moves a file that is in a folder's way to a name that ends in its side's id."""
    return re.sub(r"~[0-9a-f]{40,64}$", "", path)


def merge_tree(repo: Repository, *, messages: bool = False) -> tuple[str, ...]:
    return ("merge-tree", "--stdin", "-z", "--messages" if messages else "--no-messages", *algorithm(repo))


def read_merge(fields: Iterator[str]) -> Merge:
    """One answer of that command."""
    # A merge driver's own output can precede the status.
    clean, tree = next(fields).endswith("1"), next(fields)
    conflicts: dict[str, Stages] = {}
    while row := next(fields):
        staged, _, path = row.partition("\t")
        mode, oid, stage = staged.split()
        conflicts.setdefault(path, {})[int(stage)] = Entry(mode, oid)
    return Merge(clean, tree, conflicts)


def _with_messages(merge: Merge, fields: Iterator[str]) -> Merge:
    """Each is a count, so many paths, a type and a text. Older git may end with advice on submodules."""
    while (number := next(fields)).isdigit():
        *paths, kind, _ = (next(fields) for _ in range(int(number) + 2))
        if kind.startswith("CONFLICT") and merge.conflicts.keys().isdisjoint(paths):
            merge = merge._replace(has_pathless_conflict=True)
    return merge


def batched(repo: Repository) -> dict[tuple[str, str], Merge]:
    """The merges of commits that this command has made in a batch, since it may ask for them again."""
    return {}


class Merger:
    def __init__(self, repo: Repository, *, options: Sequence[str] = ()) -> None:
        """`options` are git's own."""
        self._repo, self._options = repo, options
        self._known: dict[tuple[MergeFolder, str], Merge] | None = None
        self._request: tuple[MergeFolder, str] | None = None
        # Git reads attributes once, so each place has its own process.
        self._idle: dict[MergeFolder, Coprocess] = {}
        self._asked: Coprocess | None = None
        self._ours = ""
        repo.cleanup.callback(self.close)

    def remember(self) -> None:
        """From now on, git is not asked for the same merge twice."""
        self._known = {}

    def pick(self, commit: Commit, onto: str, *, drivers: bool = True) -> Merge:
        """What cherry-picking `commit` makes of the tree `onto`."""
        self.begin_pick(commit, onto, drivers=drivers)
        return self.result()

    def begin_pick(self, commit: Commit, onto: str, *, drivers: bool = True) -> None:
        """Start a pick and return at once. Take its `result` before asking for anything else."""
        if not commit.parents:
            request = self._of_trees(trees.empty(self._repo), onto, commit.tree)
        elif self._repo.version >= _COPROCESS_SINCE:
            request = f"{commit.parents[0]} -- {onto} {commit.oid}"
        else:
            request = f"{self._synthetic(onto, commit.parents[0], like=commit)} {commit.oid}"
        self._send(request, onto, drivers=drivers)

    def merge(
        self, base: str, ours: str, theirs: str, *, drivers: bool = True, place: MergeFolder | None = None
    ) -> Merge:
        """Merge three trees, with the attributes of `ours` unless a `place` is given."""
        self._send(self._of_trees(base, ours, theirs), ours, drivers=drivers, place=place)
        return self.result()

    def begin_merge(self, base: str, ours: str, theirs: str, *, place: MergeFolder) -> None:
        self._send(self._of_trees(base, ours, theirs), ours, drivers=True, place=place)

    def of_commits(self, ours: str, theirs: str, *, place: MergeFolder | None = None) -> Merge:
        """As `git merge` would. Git ends at a pair that it cannot merge, so the next gets a new process."""
        made = None if place or self._options else self._repo.shared(batched).get((ours, theirs))
        if made and made.clean:  # A batch has no messages, which a conflict needs.
            self._repo.shared(Attributes).made_from[made.tree] = commits.tree_of(self._repo, ours)
            return made
        try:
            self._send(f"{ours} {theirs}", commits.tree_of(self._repo, ours), drivers=True, place=place)
            return self.result()
        except Error:
            self.close()
            raise

    def result(self) -> Merge:
        request, self._request = self._request, None
        assert request
        if self._known and request in self._known:
            return self._known[request]
        process = self._asked
        assert process
        fields = iter(lambda: process.read_until(b"\0"), None)
        merge = _with_messages(read_merge(fields), fields)
        if self._known is not None:
            self._known[request] = merge
        self._repo.shared(Attributes).made_from[merge.tree] = self._ours
        return merge

    def _of_trees(self, base: str, ours: str, theirs: str) -> str:
        if self._repo.version >= _COPROCESS_SINCE:
            return f"{base} -- {ours} {theirs}"
        root = self._synthetic(base, None)
        return f"{self._synthetic(ours, root)} {self._synthetic(theirs, root)}"

    def _synthetic(self, tree: str, parent: str | None, like: Commit | None = None) -> str:
        """Older git finds the base itself, so give it commits whose only common parent is that base.

        A date before the parent's would send it walking through all history.
        """
        committer = like.header(b"committer") if like else b"merge <> %d +0000" % (2 if parent else 1)
        return commits.Writer(self._repo, committer).create(tree, [parent] if parent else [], "")

    def _send(self, request: str, ours: str, *, drivers: bool, place: MergeFolder | None = None) -> None:
        if self._request:  # Nobody took its answer, which must not pass for this one's.
            self.close()
        place = place or self._repo.shared(Attributes).place(ours, with_drivers=drivers)
        self._ours, self._request = ours, (place, request)
        if self._known and self._request in self._known:
            return
        previous, one_shot = self._asked, self._repo.version < _COPROCESS_SINCE
        self._asked = self._idle.pop(place, None) or self._start(place)
        self._asked.send(request, last=one_shot)
        # Older git answers only at the end of input. Its successor starts up meanwhile.
        self._idle[place] = self._start(place) if one_shot else self._asked
        if one_shot and previous:
            previous.close()
        if len(self._idle) > _PLACES:
            self._idle.pop(next(iter(self._idle))).close()

    def _start(self, place: MergeFolder) -> Coprocess:
        return Coprocess(place.git, *self._options, *place.options, *merge_tree(self._repo, messages=True))

    def close(self) -> None:
        for process in {*self._idle.values(), self._asked}:
            if process:
                process.close()
        self._idle, self._asked, self._request = {}, None, None
