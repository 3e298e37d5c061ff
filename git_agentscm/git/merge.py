"""Three-way merges in memory, by `git merge-tree`. A failure raises: it is neither clean nor a conflict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from git_agentscm.errors import Error
from git_agentscm.git import commits, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.process import Coprocess
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

BASE, OURS, THEIRS = 1, 2, 3
Stages = dict[int, Entry]

# From here `merge-tree --stdin` takes trees and a base, and flushes each answer.
_COPROCESS_SINCE = (2, 49)


class Merge(NamedTuple):
    """A conflict can have no paths, as when a directory was split, so ask `clean`."""

    clean: bool
    tree: str
    conflicts: dict[str, Stages]

    @property
    def paths(self) -> list[str]:
        return sorted(set(map(real_path, self.conflicts)))


def real_path(path: str) -> str:
    """Git moves a file that is in a folder's way to a name that ends in its side's id."""
    return re.sub(r"~[0-9a-f]{40,64}$", "", path)


def read_merge(fields: Iterator[str]) -> Merge:
    """One answer of `merge-tree --stdin -z --no-messages`."""
    # A merge driver's own output can precede the status.
    clean, tree = next(fields).endswith("1"), next(fields)
    conflicts: dict[str, Stages] = {}
    while row := next(fields):
        staged, _, path = row.partition("\t")
        mode, oid, stage = staged.split()
        conflicts.setdefault(path, {})[int(stage)] = Entry(mode, oid)
    return Merge(clean, tree, conflicts)


class Merger:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._process: Coprocess | None = None
        self._asked: Coprocess | None = None
        repo.cleanup.callback(self._close)

    def pick(self, commit: Commit, onto: str) -> Merge:
        """What cherry-picking `commit` makes of the tree `onto`."""
        self.begin_pick(commit, onto)
        return self.result()

    def begin_pick(self, commit: Commit, onto: str) -> None:
        """Start a pick and return at once. Take its `result` before asking for anything else."""
        if not commit.parents:
            self._begin_merge(trees.empty(self._repo), onto, commit.tree)
        elif self._repo.version >= _COPROCESS_SINCE:
            self._send(f"{commit.parents[0]} -- {onto} {commit.oid}")
        else:
            self._send(f"{self._synthetic(onto, commit.parents[0], like=commit)} {commit.oid}")

    def merge(self, base: str, ours: str, theirs: str) -> Merge:
        """Merge three trees."""
        self._begin_merge(base, ours, theirs)
        return self.result()

    def of_commits(self, ours: str, theirs: str) -> Merge:
        """As `git merge` would. Git ends at a pair that it cannot merge, so the next gets a new process."""
        try:
            self._send(f"{ours} {theirs}")
            return self.result()
        except Error:
            self._close()
            self._process = self._asked = None
            raise

    def result(self) -> Merge:
        process = self._asked
        assert process
        return read_merge(iter(lambda: process.read_until(b"\0"), None))

    def _begin_merge(self, base: str, ours: str, theirs: str) -> None:
        if self._repo.version >= _COPROCESS_SINCE:
            self._send(f"{base} -- {ours} {theirs}")
        else:
            root = self._synthetic(base, None)
            self._send(f"{self._synthetic(ours, root)} {self._synthetic(theirs, root)}")

    def _synthetic(self, tree: str, parent: str | None, like: Commit | None = None) -> str:
        """Older git finds the base itself, so give it commits whose only common parent is that base.

        A date before the parent's would send it walking through all history.
        """
        committer = like.header(b"committer") if like else b"merge <> %d +0000" % (2 if parent else 1)
        return commits.Writer(self._repo, committer).create(tree, [parent] if parent else [], "")

    def _send(self, request: str) -> None:
        previous = self._asked
        self._asked = self._process = self._process or self._start()
        one_shot = self._repo.version < _COPROCESS_SINCE
        self._asked.send(request, last=one_shot)
        if one_shot:
            # Older git answers only at the end of input. Its successor starts up meanwhile.
            self._process = self._start()
            if previous:
                previous.close()

    def _start(self) -> Coprocess:
        return Coprocess(self._repo, "merge-tree", "--stdin", "-z", "--no-messages")

    def _close(self) -> None:
        for process in {self._process, self._asked}:
            if process:
                process.close()
