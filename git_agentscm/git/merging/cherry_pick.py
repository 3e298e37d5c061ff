"""A branch's commits, copied onto another commit as `git rebase` would, in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from git_agentscm.git import commits, history, trees
from git_agentscm.git.commits import Commit, Writer
from git_agentscm.git.diffs import Difference
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.merging.plain_picks import PlainPicks
from git_agentscm.git.repository import Repository


class Pick(NamedTuple):
    """`merge` is what picking `commit` makes of the tree `onto`. That changes `paths`, if known."""

    commit: Commit
    onto: str
    merge: Merge
    paths: frozenset[str] | None = None


class Picked(NamedTuple):
    """`stopped` is the commit that conflicts, with its merge. Merge commits are left out, and counted."""

    head: str
    tree: str
    merges: int
    stopped: tuple[Commit, Merge] | None = None


def _if_clean(pick: Pick) -> str | None:
    return pick.merge.tree if pick.merge.clean else None


def was_empty(repo: Repository, commit: Commit) -> bool:
    """A commit that was empty from the start is kept, as git keeps it."""
    return commit.tree == (commits.tree_of(repo, commit.parents[0]) if commit.parents else trees.empty(repo))


def one(repo: Repository, merger: Merger, commit: Commit, onto: str, merge: Merge | None = None) -> Pick:
    """`merge` is the pick's, if that is known. A commit has nothing left to change only if its lines say so,
    so one that a merge driver made vanish is picked again without.
    """
    merge = merge or merger.pick(commit, onto)
    if merge.clean and merge.tree == onto and not was_empty(repo, commit):
        merge = merger.pick(commit, onto, drivers=False)
    return Pick(commit, onto, merge)


def replay(
    repo: Repository,
    merger: Merger,
    sources: Sequence[Commit],
    tree: str,
    settle: Callable[[Pick], str | None] = _if_clean,
    differences: Mapping[str, Difference] | None = None,
) -> Iterator[Pick]:
    """Picks each commit onto what the one before has left. `settle` gives that tree, or None to stop there.

    Git works on the next merge while the caller has a pick, so only `settle` may ask `merger` for more.
    """
    trees_of = {commit.oid: commit.tree for commit in sources}
    trees_of |= {
        parent: commits.tree_of(repo, parent) for first in sources[:1] for parent in first.parents[:1]
    }

    plain = PlainPicks(repo, sources, differences or {})

    def begin(place: int, onto: str) -> Pick | None:
        """Start the merge, unless its result can be had without."""
        commit = sources[place]
        if commit.parents and trees_of.get(commit.parents[0]) == onto:
            return Pick(commit, onto, Merge(True, commit.tree, {}))
        if (found := plain.result(place, onto)) and found.paths:
            return Pick(commit, onto, Merge(True, found.tree, {}), found.paths)
        merger.begin_pick(commit, onto)
        return None

    known = begin(0, tree) if sources else None
    for following, commit in enumerate(sources, 1):
        pick = known or one(repo, merger, commit, tree, merger.result())
        left = settle(pick)
        if left and following < len(sources):
            tree, known = left, begin(following, left)
        yield pick
        if not left:
            return


def pick_all(
    repo: Repository,
    merger: Merger,
    writer: Writer,
    stop: str,
    tip: str,
    onto: str,
    answer: Callable[[Merge], Merge],
) -> Picked:
    return pick_each(repo, merger, writer, history.walk(repo, [tip], [stop, onto], "--reverse"), onto, answer)


def pick_each(
    repo: Repository,
    merger: Merger,
    writer: Writer,
    oids: list[str],
    onto: str,
    answer: Callable[[Merge], Merge],
) -> Picked:
    """A commit that has become empty is dropped, and one that is already in its place is kept as it is."""
    found = commits.read_many(repo, oids)
    own = [commit for commit in found if len(commit.parents) < 2]
    head, tree, merges = onto, commits.tree_of(repo, onto), len(found) - len(own)
    while own and own[0].parents == (head,):
        kept = own.pop(0)
        head, tree = kept.oid, kept.tree
    answered: list[Merge] = []

    def settle(pick: Pick) -> str | None:
        answered.append(merge := answer(pick.merge))
        return merge.tree if merge.clean else None

    for commit, *_ in replay(repo, merger, own, tree, settle):
        if not (merge := answered[-1]).clean:
            return Picked(head, tree, merges, (commit, merge))
        if merge.tree != tree or was_empty(repo, commit):
            head, tree = writer.copy(commit, merge.tree, [head]), merge.tree
    return Picked(head, tree, merges)
