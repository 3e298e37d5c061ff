"""What landing one commit on the base does to the base."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from git_agentscm.collisions import line_ranges
from git_agentscm.collisions.cache import Cache
from git_agentscm.collisions.line_ranges import Places
from git_agentscm.collisions.shared_commits import SharedCommits
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.diffs import Difference
from git_agentscm.git.merging import batch, conflicts
from git_agentscm.git.merging.attributes import NAME, Attributes
from git_agentscm.git.merging.containment import has_change
from git_agentscm.git.merging.merge import THEIRS, Merge
from git_agentscm.git.repository import Repository

DELETED = "-"


class BaseMerge(NamedTuple):
    result: Literal["clean", "conflict", "merged"]
    conflicts: Places
    fork: str
    # Each path that it changes, under its own name and under the base's, with a digest of what that becomes.
    changes: dict[str, str]
    # Those that the base would see change.
    paths: list[str]
    added: list[str]
    # With the root, if it changes a file that the base no longer has: git may take any new file for that.
    emptied: list[str]
    # Those that the base has changed too. If both only edited one, after a single merge base: its blobs
    # before and after the commit's own change.
    stale: dict[str, list[str]]
    # The files that landing edits in their place, with their blobs before and after.
    edited: dict[str, list[str]]


def has_submodule(landing: BaseMerge, paths: Iterable[str]) -> bool:
    """How one merges depends on whether it is checked out here, so such a merge is never cached."""
    return any(landing.changes[path].endswith(trees.SUBMODULE[-3:]) for path in paths)


class MergeFailure(NamedTuple):
    reason: str
    message: str


_LATE = MergeFailure("timeout", "the scan timed out before reaching it")


class BaseMerger:
    def __init__(
        self, repo: Repository, base: str, common: SharedCommits, cache: Cache, deadline: float
    ) -> None:
        self._repo, self._base, self._common = repo, commits.read(repo, base), common
        self._cache, self._deadline = cache, deadline
        self._merges: dict[str, Merge] = {}
        # For each tip, a merge of it into the base in which its own side wins every conflict.
        self.landed: dict[str, str] = {}
        self.failures: dict[str, MergeFailure] = {}

    def landings(self, tips: Sequence[str]) -> dict[str, BaseMerge]:
        """Those that are missing from the result are in `failures`."""
        found = {tip: BaseMerge(*known) for tip in tips if (known := self._cache.get(self._key(tip)))}
        new = [tip for tip in dict.fromkeys(tips) if tip not in found]
        forks = dict(zip(new, self._repo.map(self._common.fork_points, new), strict=True))
        self.failures |= {tip: self._unrelated() for tip, fork in forks.items() if not fork}
        origins = [(some[0], some[1]) for some in forks.values() if some[1:]]
        self.land([tip for tip in new if forks[tip]], origins)
        ready = {tip: fork for tip, fork in forks.items() if fork and tip in self.landed}
        for tip, landing in self._describe(ready).items():
            if not has_submodule(landing, landing.stale):
                self._cache.put(self._key(tip), landing, landing.changes)
            found[tip] = landing
        return found

    def _key(self, tip: str) -> str:
        return f"{self._base.oid} {tip}"

    def land(self, tips: Sequence[str], also: Sequence[tuple[str, str]] = ()) -> None:
        """`also` are merges that will be asked for later, and can be made alongside."""
        repo, base = self._repo, self._base.oid
        new = [tip for tip in dict.fromkeys(tips) if tip not in self.landed and tip not in self.failures]
        writer = commits.private_writer(repo) if new else None
        merges = batch.merge_all(repo, [*also, *((base, tip) for tip in new)], self._deadline)
        for tip, merge in zip(new, merges[len(also) :], strict=True):
            if writer and isinstance(merge, Merge):
                self._merges[tip] = merge
                self.landed[tip] = writer.create(tree := conflicts.forced(repo, merge), [base, tip], "")
                repo.shared(Attributes).made_from |= dict.fromkeys((tree, merge.tree), self._base.tree)
            else:
                self.failures[tip] = MergeFailure("merge_failed", merge) if isinstance(merge, str) else _LATE

    def _describe(self, forks: dict[str, list[str]]) -> dict[str, BaseMerge]:
        repo, base = self._repo, self._base.oid
        spans = (
            [f"{tip} {self._origin(forks[tip])}" for tip in forks],
            [f"{self.landed[t]} {base}" for t in forks],
        )
        found = {}
        for tip, own, landed in zip(forks, *repo.map(partial(diffs.differences, repo), spans), strict=True):
            found[tip] = self._landing(tip, forks[tip], own, landed)
            if not any(path.lower().endswith(NAME) for path in landed.files):
                repo.shared(Attributes).note_same(commits.tree_of(repo, self.landed[tip]), self._base.tree)
        return found

    def _origin(self, forks: list[str]) -> str:
        """What a commit's own changes are measured from. Like git, of several merge bases take
        their merge.
        """
        origin = forks[0]
        for other in forks[1:]:
            if isinstance(merge := batch.merge_all(self._repo, [(origin, other)], self._deadline)[0], Merge):
                origin = commits.private_writer(self._repo).create(merge.tree, [origin, other], "")
        return origin

    def _landing(self, tip: str, forks: list[str], own: Difference, landed: Difference) -> BaseMerge:
        merge, files = self._merges[tip], own.files | landed.files
        stale = {}
        for path in files:
            if own.files.get(path) != landed.files.get(path):
                four = (*own.files.get(path, ()), *landed.files.get(path, ()))
                blobs = [entry.oid for entry in four if entry and entry.mode.startswith("100")]
                stale[path] = blobs[:2] if len(blobs) == 4 and len(forks) == 1 else []
        kept = {path for path, (old, _) in landed.files.items() if old}
        older = (path for path, (old, _) in own.files.items() if old and path in stale and path not in kept)
        is_astray = not all(trees.entry_at(self._repo, self._base.tree, path) for path in older)
        is_in = merge.tree == self._base.tree and has_change(self._repo, self._base.oid, tip)
        return BaseMerge(
            result="conflict" if not merge.clean else "merged" if is_in else "clean",
            conflicts=line_ranges.of(self._repo, merge, {THEIRS: tip}),
            fork=forks[0],
            changes={p: new.oid[:12] + new.mode[-3:] if new else DELETED for p, (_, new) in files.items()},
            paths=sorted({*landed.files, *merge.paths}),
            added=sorted(
                {path for each in (own, landed) for path, (old, _) in each.files.items() if not old}
            ),
            emptied=sorted({*own.emptied, *landed.emptied, *([""] if is_astray else [])}),
            stale=stale,
            edited={
                path: [old.oid, new.oid]
                for path, (old, new) in landed.files.items()
                if old and new and old.mode.startswith("100") and new.mode.startswith("100")
            },
        )

    def _unrelated(self) -> MergeFailure:
        if self._repo.shallow:
            return MergeFailure(
                "shallow", "this clone lacks the commit where it left the base: git fetch --unshallow"
            )
        return MergeFailure("unrelated", "it has no commit in common with the base")
