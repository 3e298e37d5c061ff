"""Which commits of a branch are its own.

They are those that upstream does not have, with two exceptions. Each is a merge that has the tree of one
parent and keeps the other only so that the branch fast-forwards: a restart merge, which has upstream's tree,
and the merge that `publish --append` makes, also as a forge's button merges it. Nothing behind that other
parent belongs to the series.
"""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git import commits, history
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import Error, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.git.short_walks import Node

SUPERSEDES = "Agentscm-Supersedes"


class OwnCommits(NamedTuple):
    base: str
    # Every upstream commit that the branch's own commits rest on. `base` is the newest.
    footings: list[str]
    # Parents first, and without merges.
    commits: list[Commit]
    merges: int
    parents: dict[str, list[str]]
    # The tips of the histories that its merges have replaced.
    left_behind: list[str]

    @property
    def other_bases(self) -> list[str]:
        return [commit for commit in self.footings if commit != self.base]

    @property
    def merges_upstream(self) -> bool:
        """Whether some merge brings in a commit of upstream's, and not a topic."""
        return any(each not in self.parents for above in self.parents.values() for each in above[1:])


def _supersedes(commit: Commit) -> bool:
    """True also once `commit --amend` has changed the merge's tree."""
    return len(commit.parents) == 2 and f"\n{SUPERSEDES}: {commit.parents[1]}" in commit.message


def is_append_merge(repo: Repository, commit: Commit) -> bool:
    return _supersedes(commit) and commit.tree == commits.tree_of(repo, commit.parents[0])


def _takes_append_merge(repo: Repository, commit: Commit) -> bool:
    """Whether it only merges an append merge into the very tip that this supersedes."""
    taken = commits.read(repo, commit.parents[-1])
    return _supersedes(taken) and (commit.parents, commit.tree) == ((taken.parents[1], taken.oid), taken.tree)


def without_append_merges(repo: Repository, tip: str) -> str:
    while is_append_merge(repo, commit := commits.read(repo, tip)):
        tip = commit.parents[0]
    return tip


def measure(repo: Repository, tip: str, upstream: Sequence[str]) -> OwnCommits:
    walk = _Walk(repo, upstream)
    walk.collect(tip)
    parents = walk.parents
    footings = list(dict.fromkeys(p for ps in parents.values() for p in ps if p not in parents))
    if walk.passed and len(footings) > 1:  # A topic may fork from the history that a merge left behind.
        footings = [commit for commit in footings if history.reaches(repo, upstream, commit)]
    if parents and not footings:
        raise _unrelated(repo)
    own = [oid for oid in parents_first(parents, tip) if len(parents[oid]) < 2 and oid not in walk.passed]
    if repo.shallow and not all(parents.values()):
        raise _unrelated(repo)
    return OwnCommits(
        base=history.newest(repo, footings or [tip]),
        footings=footings or [tip],
        commits=commits.read_many(repo, own),
        merges=len(parents) - len(own) - walk.appended,
        parents=parents,
        left_behind=[
            each
            for merge in walk.passed
            for each in commits.read(repo, merge).parents
            if each not in parents[merge]
        ],
    )


class _Walk:
    def __init__(self, repo: Repository, upstream: Sequence[str]) -> None:
        self._repo = repo
        self._upstream = upstream
        self.parents: dict[str, list[str]] = {}
        # Merges of which only one parent counts.
        self.passed: set[str] = set()
        self.appended = 0

    def collect(self, tip: str) -> None:
        # Looking along first parents first spares a walk through everything that a restart left behind.
        nodes = history.graph(self._repo, tip, self._upstream, "--first-parent")
        cuts: dict[str, str] = {}
        if any(len(node.parents) > 1 for node in nodes.values()):
            cuts |= self._first_cut(nodes, among=1)
            while cut := self._first_cut(nodes := history.graph(self._repo, tip, [*self._upstream, *cuts])):
                cuts |= cut
        self.parents |= {oid: node.parents for oid, node in nodes.items()}
        for merge, parent in cuts.items():
            if merge not in self.passed:
                self.passed.add(merge)
                made = commits.read(self._repo, merge)
                self.appended += is_append_merge(self._repo, made) or _takes_append_merge(self._repo, made)
                self.parents[merge] = [parent]
                self.collect(parent)

    def _first_cut(self, nodes: dict[str, Node], among: int | None = None) -> dict[str, str]:
        """The topmost merge that stands for one of its first `among` parents, and that parent."""
        for oid, node in nodes.items():
            if len(node.parents) < 2:
                continue
            if _supersedes(merge := commits.read(self._repo, oid)):
                return {oid: node.parents[0]}
            if _takes_append_merge(self._repo, merge):
                return {oid: node.parents[1]}
            for parent in node.parents[:among]:
                alike = parent not in nodes and commits.tree_of(self._repo, parent) == node.tree
                if alike and history.reaches(self._repo, self._upstream, parent):
                    return {oid: parent}
        return {}


def parents_first(parents: dict[str, list[str]], tip: str) -> list[str]:
    """Each topic stays together, and comes where it was merged."""
    order, seen, stack = [], set(), [(tip, False)]
    while stack:
        oid, ready = stack.pop()
        if ready:
            order.append(oid)
        elif oid in parents and oid not in seen:
            seen.add(oid)
            stack += [(oid, True), *((parent, False) for parent in reversed(parents[oid]))]
    return order


def _unrelated(repo: Repository) -> Error:
    if repo.shallow:
        message = "this clone is shallow, and does not reach the commit where the branch left upstream"
        return Error("unsupported_repository", message, suggest="git fetch --unshallow")
    return unmet("the branch and upstream have no commit in common")
