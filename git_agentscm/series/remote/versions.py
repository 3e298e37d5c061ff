"""One side's series as `sync` merges it, and telling what a side did to a patch from how it only moved it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from git_agentscm.git import commits, diffs
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging import cherry_pick, conflicts
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import new_root
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import DisabledPatch, DroppedPatch, Metadata, Patch, Series


@dataclass(frozen=True)
class Version:
    """`todo` has a commit without merges for each patch, by id and in order. `implied` are patches that the
    common version does not record, although both sides have had them.
    """

    series: Series
    todo: dict[str, Todo]
    implied: tuple[Patch, ...] = ()

    @cached_property
    def disabled(self) -> dict[str, DisabledPatch]:
        return {patch.id: patch for patch in self.series.disabled if patch.id not in self.todo}

    @cached_property
    def held(self) -> dict[str, Todo]:
        """Every patch, disabled or not."""
        others = (patch.bare() for patch in self.disabled.values())
        return self.todo | {p.id: Todo.of(p) for p in (*others, *self.implied)}

    def metadata(self, patch_id: str) -> Metadata:
        return self.series.metadata.get(patch_id, Metadata())

    def removals(self, since: "Version | None" = None) -> dict[str, DroppedPatch]:
        """How each patch was last taken out."""
        known = {rewrite.id for rewrite in since.series.history} if since else set()
        return {
            p.id: p for rewrite in self.series.history if rewrite.id not in known for p in rewrite.dropped
        }

    def squashed_into(self, patch_id: str) -> str | None:
        """The patch that now has the content of one that is gone."""
        removals, found = self.removals(), None
        while patch_id not in self.held and (gone := removals.pop(patch_id, None)) and gone.into:
            found = patch_id = gone.into
        return found if found in self.held else None


def with_implied(repo: Repository, old: Version, ours: Version, theirs: Version) -> Version:
    """Plain git can share a commit that no shared record has. Its patch's id is the start of that commit."""
    first, second = (
        {**side.removals(old), **{k: t.patch for k, t in side.held.items()}} for side in (ours, theirs)
    )
    implied = []
    for key in sorted((first.keys() & second.keys()) - old.held.keys()):
        found = repo.objects.info(key)
        commit = commits.read(repo, found.oid) if found and found.kind == "commit" else None
        if commit and commit.oid.startswith(key) and len(commit.parents) == 1:
            implied.append(Patch(id=key, name=second[key].name, commit=commit.oid, subject=commit.subject))
    return replace(old, implied=tuple(implied))


class Edits:
    def __init__(self, repo: Repository, versions: Sequence[Version]) -> None:
        self._repo, self._merger = repo, repo.shared(Merger)
        sources = [{item.source for item in version.held.values()} for version in versions]
        everything = set.union(*sources)
        self._commits = {commit.oid: commit for commit in commits.read_many(repo, list(everything))}
        self._ids = diffs.patch_ids(repo, list(everything - set.intersection(*sources)))

    def commit(self, item: Todo) -> Commit:
        return self._commits[item.source]

    def same(self, first: Commit, second: Commit) -> bool:
        return first.oid == second.oid or self._ids.get(first.oid) == self._ids.get(second.oid)

    def moved(self, was: Commit, now: Commit) -> Merge:
        """`was` in the place of `now`."""
        return self._merger.pick(was, new_root.tree_below(self._repo, now))

    def between(self, was: Commit, now: Commit) -> str | None:
        """A commit of just what one side did to a patch; None if it only moved it."""
        if self.same(was, now):
            return None
        repo = self._repo
        moved = conflicts.forced(repo, self.moved(was, now))
        if moved == now.tree:
            return None
        writer = commits.private_writer(repo)
        return writer.copy(now, now.tree, [writer.copy(now, moved, now.parents)])

    def inverse(self, commit: Commit) -> str:
        repo = self._repo
        return commits.private_writer(repo).copy(commit, new_root.tree_below(repo, commit), [commit.oid])

    def as_one(self, steps: Sequence[Todo]) -> str | None:
        """One commit of a patch and of what folds into it, where it stands. None if they conflict."""
        repo, own = self._repo, self.commit(steps[0])
        tree = own.tree
        folded = commits.read_many(repo, [step.source for step in steps[1:]])
        for pick in cherry_pick.replay(repo, self._merger, folded, tree):
            if not pick.merge.clean:
                return None
            tree = pick.merge.tree
        if tree == own.tree and not steps[0].words:
            return own.oid
        return commits.private_writer(repo).copy(
            commits.read(repo, steps[0].words or own.oid), tree, own.parents
        )
