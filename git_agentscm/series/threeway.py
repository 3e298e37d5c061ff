"""Merging two versions of a series from the one that both came from, by patch identity. No file is merged
here: the result is a list of commits to replay.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from git_agentscm.git import commits, conflicts, diffs
from git_agentscm.git.commits import Commit
from git_agentscm.git.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series import identity, trailers
from git_agentscm.series.operation import Todo
from git_agentscm.series.record import Metadata, Patch, Series

T = TypeVar("T")
Item = TypeVar("Item", bound=Hashable)
Side = Literal["ours", "theirs"]


@dataclass(frozen=True)
class Version:
    """`todo` has a commit without merges for each patch, by id and in order."""

    series: Series
    todo: dict[str, Todo]

    def metadata(self, patch_id: str) -> Metadata:
        return self.series.metadata.get(patch_id, Metadata())


class ThreeWay:
    """`rivals` collects what both sides changed in ways that no file conflict can show. `prefer` decides
    those.
    """

    def __init__(
        self,
        repo: Repository,
        merger: Merger,
        old: Version,
        ours: Version,
        theirs: Version,
        prefer: Side | None,
    ) -> None:
        self._repo, self._merger, self._prefer = repo, merger, prefer
        self._old, self._ours, self._theirs = old, ours, theirs
        self._versions = (old, ours, theirs)
        self.rivals: list[str] = []
        sources = {item.source for version in self._versions for item in version.todo.values()}
        self._commits = {commit.oid: commit for commit in commits.read_many(repo, list(sources))}
        unmoved = set.intersection(*({item.source for item in v.todo.values()} for v in self._versions))
        self._ids = diffs.patch_ids(repo, list(sources - unmoved))
        off = {patch.id: patch for version in (ours, theirs) for patch in version.series.disabled}
        self._disabled = {
            key: off[key] for key in _union(*([p.id for p in v.series.disabled] for v in self._versions))
        }

    def merge(self, base: str) -> tuple[list[Todo], Series]:
        """What to replay on `base`, and our record with everything else merged."""
        old, ours, theirs = (version.series for version in self._versions)
        # That side's commits are the likelier to apply as they are.
        lead = self._ours if base == ours.base != theirs.base else self._theirs
        names: set[str] = set()
        todo = [item for each in self._order(self._survivors()) for item in self._patch(each, lead, names)]
        present = {item.patch.id for item in todo}
        known = {*ours.metadata, *theirs.metadata}
        rewrites = {rewrite.id: rewrite for rewrite in (*theirs.history, *ours.history)}
        changes = {
            "base": base,
            "base_name": lead.series.base_name if lead.series.base == base else None,
            "other_bases": theirs.other_bases,
            "upstream": self._pick("upstream", old.upstream, ours.upstream, theirs.upstream),
            "documents": self._pick("the documents", old.documents, ours.documents, theirs.documents),
            "required_text": _union(old.required_text, ours.required_text, theirs.required_text),
            "metadata": {key: it for key in sorted(known) if (it := self._metadata(key)) != Metadata()},
            "disabled": [patch for patch in self._disabled.values() if patch.id not in present],
            "history": sorted(rewrites.values(), key=lambda rewrite: rewrite.time),
        }
        return todo, ours.model_copy(update=changes)

    def _pick(self, what: str, old: T, ours: T, theirs: T) -> T:
        if ours == old:
            return theirs
        if theirs not in (old, ours):
            self.rivals.append(what)
            return theirs if self._prefer == "theirs" else ours
        return ours

    def _keyed(
        self, what: str, old: Mapping[str, T], ours: Mapping[str, T], theirs: Mapping[str, T]
    ) -> dict[str, T]:
        found = {
            key: self._pick(f"{what} {key}", old.get(key), ours.get(key), theirs.get(key))
            for key in {**theirs, **ours}
        }
        return {key: value for key, value in found.items() if value is not None}

    def _survivors(self) -> set[str]:
        old, ours, theirs = (version.todo for version in self._versions)
        found = {key for key in {*ours, *theirs} if key not in old or (key in ours and key in theirs)}
        for keeper, remover, side in (
            (self._ours, self._theirs, "ours"),
            (self._theirs, self._ours, "theirs"),
        ):
            for key in (keeper.todo.keys() & old.keys()) - remover.todo.keys():
                item, was = keeper.todo[key], self._commits[old[key].source]
                generated = self._old.series.is_bookkeeping(item.patch)
                if generated or not self._edit(was, self._commits[item.source]):
                    continue
                reasons = [
                    p.reason for rewrite in remover.series.history for p in rewrite.dropped if p.id == key
                ]
                if key in self._disabled:
                    self._disabled[key] = self._disabled[key].model_copy(update={"commit": item.patch.commit})
                elif reasons[-1:] in (["upstreamed"], ["empty"]):  # The base has it as it was, not the edit.
                    found.add(key)
                else:
                    self.rivals.append(f"{item.patch.name}, which one side edited and the other dropped")
                    found |= {key} if self._prefer in (side, None) else set()
        return found

    def _order(self, wanted: set[str]) -> list[str]:
        common = set.intersection(*(set(version.todo) for version in self._versions))
        old, ours, theirs = ([key for key in version.todo if key in common] for version in self._versions)
        ours_leads = self._pick("the order of the patches", old, ours, theirs) != theirs
        first, second = (self._ours, self._theirs) if ours_leads else (self._theirs, self._ours)
        order, previous = [key for key in first.todo if key in wanted], None
        for key in (key for key in second.todo if key in wanted):
            if key not in order:
                place = order.index(previous) + 1 if previous else 0
                while place < len(order) and order[place] not in second.todo:
                    place += 1
                order.insert(place, key)
            previous = key
        return order

    def _patch(self, key: str, lead: Version, names: set[str]) -> list[Todo]:
        other = self._theirs if lead is self._ours else self._ours
        first, second = lead.todo.get(key) or other.todo[key], other.todo.get(key) or lead.todo[key]
        was = self._old.todo.get(key)
        sides = [version.todo.get(key) or was or first for version in self._versions]
        name = self._pick(f"the name of {first.patch.name}", *(item.patch.name for item in sides))
        said = self._message(first.patch.name, *(self._commits[item.source] for item in sides))
        base, main, rest = (self._commits[item.source] for item in (was or first, first, second))
        # If the leading side has not changed the patch, the other side's commit is the whole answer.
        if self._same(base, main) and was and not self._same(main, rest):
            first, main, rest = second, rest, main
        edit = None if self._same(main, rest) else self._edit(base, rest) if was else rest.oid
        words = None
        if (said.author, said.message) != (main.author, main.message):
            words = commits.private_writer(self._repo).copy(said, said.tree, [])
        patch = Patch(
            id=key, name=identity.claim(name, names), commit=first.patch.commit, subject=said.subject
        )
        own = first.model_copy(update={"patch": patch, "words": words})
        return [own, *([Todo(patch=patch, source=edit, words=words or main.oid, folds=True)] if edit else [])]

    def _same(self, first: Commit, second: Commit) -> bool:
        return first.oid == second.oid or self._ids.get(first.oid) == self._ids.get(second.oid)

    def _edit(self, was: Commit, now: Commit) -> str | None:
        """A commit of just what one side did to a patch; None if it only moved it."""
        if self._same(was, now):
            return None
        moved = conflicts.forced(
            self._repo, self._merger.pick(was, commits.tree_of(self._repo, now.parents[0]))
        )
        if moved == now.tree:
            return None
        writer = commits.private_writer(self._repo)
        return writer.copy(now, now.tree, [writer.copy(now, moved, now.parents)])

    def _message(self, name: str, old: Commit, ours: Commit, theirs: Commit) -> Commit:
        """A commit with the merged author and message."""
        three = (old, ours, theirs)
        author = self._pick(f"the author of {name}", *(commit.author for commit in three))
        if len({commit.message for commit in three}) < 3:
            message = self._pick(name, *(commit.message for commit in three))
        else:
            said = [trailers.read(commit.message) for commit in three]
            message = trailers.edited(
                self._pick(f"the message of {name}", *(trailers.without(commit.message) for commit in three)),
                {
                    key: self._pick(f"{label} of {name}", *(s[key] for s in said))
                    for key, label in trailers.KEYS.items()
                },
            )
        chosen = next(commit for commit in (theirs, ours) if commit.author == author)
        return chosen if chosen.message == message else chosen.saying(message)

    def _metadata(self, key: str) -> Metadata:
        # A side that has dropped the patch has not cleared its metadata.
        old = self._old.metadata(key)
        ours, theirs = (
            v.metadata(key) if key in v.todo or any(p.id == key for p in v.series.disabled) else old
            for v in (self._ours, self._theirs)
        )
        if ours.scope is None or theirs.scope is None:
            scope = ours.scope if theirs.scope == old.scope else theirs.scope
        else:
            scope = _union(old.scope or [], ours.scope, theirs.scope)
        checks = self._keyed(
            "the check", *({check.name: check for check in it.checks} for it in (old, ours, theirs))
        )
        return Metadata(
            kind=self._pick(key, old.kind, ours.kind, theirs.kind), scope=scope, checks=list(checks.values())
        )


def _union(old: Sequence[Item], ours: Sequence[Item], theirs: Sequence[Item]) -> list[Item]:
    """What either side added, and neither removed."""
    return [
        item
        for item in dict.fromkeys([*theirs, *ours])
        if item not in old or (item in ours and item in theirs)
    ]
