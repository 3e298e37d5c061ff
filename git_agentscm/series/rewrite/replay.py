"""Replaying patches in memory, one after another, on a tree. Forecast, flattening and rebase all use this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from git_agentscm.git import commits, diffs, history
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import count
from git_agentscm.git.merging import causes, cherry_pick, conflicts, hunks, plain_picks, remerge
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.causes import Search
from git_agentscm.git.merging.cherry_pick import Pick
from git_agentscm.git.merging.merge import OURS, THEIRS, Merge, Merger
from git_agentscm.git.merging.plain_picks import PlainPicks
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.git.trees import Entry
from git_agentscm.resolve.standing import Standing
from git_agentscm.series.model import new_root, trailers
from git_agentscm.series.model.operation import Fate, PatchFate, Todo
from git_agentscm.series.rewrite.upstreamed import UpstreamChanges


@dataclass(frozen=True)
class Step:
    """`tree` is the result if the patch is clean, and otherwise what it was tried on. The `merge` of a
    conflict has taken the standing answers, and so may be clean.
    """

    todo: Todo
    source: Commit
    fate: Fate
    merge: Merge
    tree: str
    upstream_commit: str | None = None
    # It has nothing left to change, and that is the doing of other patches, not of upstream.
    emptied: bool = False
    # The commit that a merge joins.
    joined: str | None = None
    # Those that it changes, if that is known without a diff.
    paths: frozenset[str] | None = None

    @property
    def drops(self) -> bool:
        return self.fate == "upstreamed" or self.emptied


class Replay:
    def __init__(
        self,
        repo: Repository,
        base: str,
        onto: str,
        todo: Sequence[Todo],
        *,
        keep_empty: bool = False,
        standing: Standing | None = None,
    ) -> None:
        self._keep_empty, self.standing = keep_empty, standing or Standing(repo, None)
        self._repo, self._merger = repo, repo.shared(Merger)
        self._base, self._onto = base, onto
        self._sources = {commit.oid: commit for commit in commits.read_many(repo, [t.source for t in todo])}
        # The place of each source, if they all follow one another.
        is_a_line = not any(each.joins or each.on for each in todo[1:])
        self._line = {oid: place for place, oid in enumerate(self._sources)} if is_a_line else {}
        patches = {t.source: self._sources[t.source] for t in todo if not t.is_merge}
        self.upstream = UpstreamChanges(repo, base, onto, list(patches.values()))

    @cached_property
    def _plain(self) -> PlainPicks:
        return PlainPicks(
            self._repo, [self._sources[oid] for oid in self._line], self.upstream.differences.result()
        )

    def step(self, todo: Todo, tree: str) -> Step:
        source = self._sources.get(todo.source) or commits.read(self._repo, todo.source)
        place = self._line.get(todo.source)
        if place is not None and (found := self._plain.result(place, tree)) and found.paths:
            return self._judge(todo, Pick(source, tree, Merge(True, found.tree, {}), found.paths))
        return self._judge(todo, cherry_pick.one(self._repo, self._merger, source, tree))

    def join(self, todo: Todo, ours: str, theirs: str) -> Step:
        """The step of a merge, between two commits. It goes away once `ours` has all that it would bring."""
        repo = self._repo
        old = commits.read(self._repo, todo.patch.commit)
        tree = commits.tree_of(self._repo, ours)
        if theirs == new_root.of(repo):
            return Step(todo, old, "clean", Merge(True, tree, {}), tree, emptied=True)
        source, settled = commits.read(repo, todo.source), dict[str, Entry | None]()
        if todo.prepared:
            merge = self._merger.pick(source, tree)
        elif todo.words == old.oid:  # It is new, and so has no resolutions yet.
            merge = self._merger.of_commits(ours, theirs)
        else:
            merge, settled = remerge.again(repo, old, ours, theirs)
        if not merge.clean:
            if not todo.prepared:
                source = commits.read(repo, remerge.as_pick(repo, old, ours, theirs, merge, settled))
            merge = self.standing.settle(merge, THEIRS if theirs == self._onto else OURS)
            return Step(todo.replacing(source=source.oid), source, "conflict", merge, tree, joined=theirs)
        if merge.tree == tree and history.reaches(repo, [ours], theirs):
            return Step(todo, old, "clean", merge, tree, emptied=True)
        return Step(todo, old, "clean", merge, merge.tree, joined=theirs)

    def until_conflict(self, todo: Sequence[Todo], tree: str) -> Iterator[Step]:
        """Git works on the next merge while the caller has a step, so the caller may ask for no merge."""
        steps: list[Step] = []

        def settle(pick: Pick) -> str | None:
            steps.append(step := self._judge(todo[len(steps)], pick))
            return None if step.fate == "conflict" else step.tree

        sources = [self._sources[each.source] for each in todo]
        if len(sources) >= plain_picks.SHORTEST:  # There is time for it now, while git makes the diffs.
            self._repo.shared(Attributes).place(tree)
        known = self.upstream.differences.result()
        for _ in cherry_pick.replay(self._repo, self._merger, sources, tree, settle, known):
            yield steps[-1]

    def _judge(self, todo: Todo, pick: Pick) -> Step:
        source, tree, merge, paths = pick
        if (
            merge.clean
            and merge.tree == tree
            and (todo.is_merge or (todo.folds and cherry_pick.was_empty(self._repo, source)))
        ):
            return Step(todo, source, "clean", merge, tree, emptied=True)
        if todo.is_merge:
            fate: Fate = "clean" if merge.clean else "conflict"
            return Step(todo, source, fate, self.standing.settle(merge), merge.tree if merge.clean else tree)
        if paths:  # A plain pick changes no attributes.
            self._repo.shared(Attributes).note_same(merge.tree, tree)
        elif merge.clean and source.parents and (parent := self._sources.get(source.parents[0])):
            self._repo.shared(Attributes).note_pick(
                parent.tree, source.tree, self.upstream.paths(source), tree, merge.tree
            )
        if merge.clean and (
            merge.tree != tree or self._keep_empty or cherry_pick.was_empty(self._repo, source)
        ):
            return Step(todo, source, "clean", merge, merge.tree, paths=paths)
        upstream = self.upstream
        taker = upstream.verdict(source).kept_from
        if merge.clean:
            taker = taker or upstream.containing(source)
            # A patch that only takes back another has nothing for upstream to have.
            if taker or (upstream.has(self._onto, source) and not upstream.has(self._base, source)):
                return Step(todo, source, "upstreamed", merge, tree, taker)
            return Step(todo, source, "clean", merge, tree, emptied=True)
        # The branch lacks it if some of it still applies, or if the conflict is not with upstream's edits.
        if (
            taker
            and not upstream.has(self._onto, source)
            and all(change.path in merge.conflicts for change in diffs.between(self._repo, tree, merge.tree))
        ):
            return Step(todo, source, "upstreamed", merge, tree, taker)
        return Step(todo, source, "conflict", self.standing.settle(merge), tree)

    def describe(self, step: Step) -> PatchFate:
        verdict = self.upstream.verdict(step.source)
        return PatchFate(
            **dict(step.todo.patch),
            fate=step.fate,
            from_merges=step.todo.from_merges,
            topic=step.todo.topic,
            is_merge=step.todo.is_merge,
            paths=sorted({*step.merge.paths, *step.merge.answers}) if step.fate == "conflict" else [],
            standing_answers=dict(step.merge.answers),
            findings=[*step.merge.failures],
            upstream_commit=step.upstream_commit,
            resolution="empty" if step.emptied else None,
            reverted_by=verdict.reverted_by if step.fate != "upstreamed" else None,
            similar_commits=[oid for oid in verdict.similar if oid != step.upstream_commit],
            signs=self._signs(step) if step.fate == "conflict" and self._base != self._onto else [],
        )

    def _signs(self, step: Step) -> list[str]:
        """None is proof: a header may speak of a later release, and white space can matter."""
        signs = [f"it says {field}" for field in trailers.of_upstream(step.source.message)]
        texts = {
            path: each for path, each in step.merge.conflicts.items() if conflicts.sides(self._repo, each)
        }
        for path, text in zip(texts, hunks.split(self._repo, list(texts.values())), strict=True):
            if alike := sum(_unspaced(hunk.ours) == _unspaced(hunk.theirs) for hunk in text.hunks):
                share = f"{alike} of {count(len(text.hunks), 'conflict')}"
                signs.append(f"{path}: upstream has the same but for white space, in {share}")
        return list(map(printable, signs))

    def search_upstream(self, step: Step, merge: Merge | None = None) -> Search:
        """For the upstream commits that touched the lines in conflict, or failing that the files.

        `merge` is the step's, unless another is given.
        """
        if self._base == self._onto:
            return list
        repo, onto, base, conflict = self._repo, self._onto, self._base, merge or step.merge
        side = THEIRS if step.joined == onto else OURS
        by_line = causes.search(repo, conflict, side, commits.read(repo, onto), base)
        return lambda: (
            by_line()
            or (history.touching_paths(repo, onto, base, conflict.paths) if conflict.conflicts else [])
        )


def _unspaced(lines: hunks.Lines) -> bytes:
    return b"".join(b"".join(lines).split())
