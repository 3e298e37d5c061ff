"""Merging two versions of a series from the one that both came from, by patch identity. No file is merged
here: the result is a list of commits to replay.
"""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from git_agentscm.git import commits, text
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import trailers
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import DisabledPatch, Metadata, Patch, PatchFolder, Series
from git_agentscm.series.remote import published, versions
from git_agentscm.series.remote.removals import Removals, Side
from git_agentscm.series.remote.versions import Edits, Version

T = TypeVar("T")
Item = TypeVar("Item", bound=Hashable)


class ThreeWay:
    """`rivals` collects what both sides changed in ways that no file conflict can show. `prefer` decides
    those.
    """

    def __init__(self, repo: Repository, three: list[Version], prefer: Side | None) -> None:
        """`three` are the old version, ours and theirs."""
        self._repo, self._prefer, (old, ours, theirs) = repo, prefer, three
        old = versions.with_implied(repo, old, ours, theirs)
        self._old, self._ours, self._theirs = self._versions = old, ours, theirs
        self._edits = Edits(repo, self._versions)
        self._removals = Removals(self._edits, old, ours, theirs, prefer)
        self.rivals = list(self._removals.rivals)

    def merge(self, base: str) -> tuple[list[Todo], Series]:
        """What to replay on `base`, and our record with everything else merged."""
        old, ours, theirs = (version.series for version in self._versions)
        # That side's commits are the likelier to apply as they are.
        lead = self._ours if base == ours.base != theirs.base else self._theirs
        names: set[str] = set()
        off = set(filter(self._removals.is_disabled, self._removals.kept))
        order = self._order(self._removals.kept - off)
        todo = [item for each in order for item in self._patch(each, lead, names)]
        disabled = [key for key in {**self._theirs.disabled, **self._ours.disabled} if key in off]
        known = {*ours.metadata, *theirs.metadata}
        changes = {
            "base": base,
            "base_name": lead.series.base_name if lead.series.base == base else None,
            "other_bases": theirs.other_bases,
            "upstream": self._pick("upstream", old.upstream, ours.upstream, theirs.upstream),
            "method": self._pick("the way of taking upstream", old.method, ours.method, theirs.method),
            "documents": self._pick("the documents", old.documents, ours.documents, theirs.documents),
            "folder": _folder(old.folder, ours.folder, theirs.folder),
            "required_text": _union(old.required_text, ours.required_text, theirs.required_text),
            "metadata": {key: it for key in sorted(known) if (it := self._metadata(key)) != Metadata()},
            "disabled": [self._disabled(key, lead) for key in disabled],
            "history": published.joint_history(theirs, ours),
        }
        return todo, ours.replacing(**changes)

    def one(self, key: str, names: set[str]) -> tuple[list[Todo], Metadata]:
        """A patch that stays where we have it.

        Their edit is applied to ours, unless it was mixed with a conflict: that would bring along lines of
        their base unseen.
        """
        was, now = (self._edits.commit(side.held[key]) for side in (self._old, self._theirs))
        lead = self._ours if self._edits.moved(was, now).clean else self._theirs
        return self._patch(key, lead, names), self._metadata(key)

    def _pick(self, what: str, old: T, ours: T, theirs: T) -> T:
        if ours == old:
            return theirs
        if theirs not in (old, ours):
            self.rivals.append(what)
            return theirs if self._prefer == "theirs" else ours
        return ours

    def _order(self, wanted: set[str]) -> list[str]:
        common = set.intersection(*(set(version.todo) for version in self._versions))
        old, ours, theirs = ([key for key in version.todo if key in common] for version in self._versions)
        ours_leads = self._pick("the order of the patches", old, ours, theirs) != theirs
        first, second = (self._ours, self._theirs) if ours_leads else (self._theirs, self._ours)
        order, previous = [key for key in first.todo if key in wanted], None
        for key in (key for key in second.todo if key in wanted):
            if key not in order:
                place = order.index(previous) + 1 if previous else 0
                is_split_off = previous and self._was_split(second, previous)
                while not is_split_off and place < len(order) and order[place] not in second.todo:
                    place += 1
                order.insert(place, key)
            previous = key
        return order

    def _was_split(self, side: Version, key: str) -> bool:
        """What was split off stays next to it, since the other side's new patches build on the whole."""
        known, was = {rewrite.id for rewrite in self._old.series.history}, self._old.held.get(key)
        if not was or not any(each.kind == "split" and each.id not in known for each in side.series.history):
            return False
        return not self._edits.same(self._edits.commit(was), self._edits.commit(side.todo[key]))

    def _patch(self, key: str, lead: Version, names: set[str]) -> list[Todo]:
        other = self._theirs if lead is self._ours else self._ours
        first, second = lead.held.get(key) or other.held[key], other.held.get(key) or lead.held[key]
        was, edits = self._old.held.get(key), self._edits
        sides = [version.held.get(key) or was or first for version in self._versions]
        name = self._pick(f"the name of {first.patch.name}", *(item.patch.name for item in sides))
        said = self._message(first.patch.name, *map(edits.commit, sides))
        base, main, rest = map(edits.commit, (was or first, first, second))
        # If the leading side has not changed the patch, the other side's commit is the whole answer.
        if edits.same(base, main) and was and not edits.same(main, rest):
            first, main, rest = second, rest, main
        edit = None if edits.same(main, rest) else edits.between(base, rest) if was else rest.oid
        words = None
        if (said.author, said.message) != (main.author, main.message):
            words = commits.private_writer(self._repo).copy(said, said.tree, [])
        patch = Patch(
            id=key, name=text.claim_name(name, names), commit=first.patch.commit, subject=said.subject
        )
        folds = filter(None, (edit, *self._removals.folds[key]))
        return [
            first.replacing(patch=patch, words=words),
            *(Todo(patch=patch, source=each, words=words or main.oid, folds=True) for each in folds),
        ]

    def _disabled(self, key: str, lead: Version) -> DisabledPatch:
        """It is not replayed, so rival edits of it have no file to show their conflict in."""
        steps = self._patch(key, lead, set())
        patch, commit = steps[0].patch, self._edits.as_one(steps)
        if commit is None:
            self.rivals.append(f"{patch.name}, which is disabled, and of which both changed the same lines")
            commit = (self._theirs if self._prefer == "theirs" else self._ours).held.get(key, steps[0]).source
        was = self._old.disabled.get(key)
        notes = [each for side in (self._theirs, self._ours) if (each := side.disabled.get(key))]
        note = next((each for each in notes if each != was), notes[0])
        return note.replacing(name=patch.name, commit=commit, subject=patch.subject)

    def _message(self, name: str, old: Commit, ours: Commit, theirs: Commit) -> Commit:
        """A commit with the merged author and message."""
        three = (old, ours, theirs)
        author = self._pick(f"the author of {name}", *(commit.author for commit in three))
        if len({commit.message for commit in three}) < 3:
            message = self._pick(name, *(commit.message for commit in three))
        else:
            said = [trailers.read(commit.message) for commit in three]
            message = trailers.edited(
                self._repo,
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
        ours, theirs = (v.metadata(key) if key in v.held else old for v in (self._ours, self._theirs))
        if ours.scope is None or theirs.scope is None:
            scope = ours.scope if theirs.scope == old.scope else theirs.scope
        else:
            scope = _union(old.scope or [], ours.scope, theirs.scope)
        named = [{check.name: check for check in each.checks} for each in (old, ours, theirs)]
        checks = [self._pick(f"the check {n}", *(each.get(n) for each in named)) for n in named[2] | named[1]]
        return Metadata(
            kind=self._pick(key, old.kind, ours.kind, theirs.kind),
            scope=scope,
            checks=list(filter(None, checks)),
            run=(run := self._pick(f"the command of {key}", old.run, ours.run, theirs.run)),
            made=run and (ours.made if theirs.made == old.made else theirs.made),
            picked=ours.picked if theirs.picked == old.picked else theirs.picked,
        )


def _union(old: Sequence[Item], ours: Sequence[Item], theirs: Sequence[Item]) -> list[Item]:
    """What either side added, and neither removed."""
    return [
        item
        for item in dict.fromkeys([*theirs, *ours])
        if item not in old or (item in ours and item in theirs)
    ]


def _folder(
    old: PatchFolder | None, ours: PatchFolder | None, theirs: PatchFolder | None
) -> PatchFolder | None:
    """If both have changed it, theirs stands: a file that it lacks is made again from its patch."""
    if not ours or not theirs or old in (ours, theirs):
        return ours if theirs in (old, None) else theirs
    named = {key for file in theirs.files for key in (file.patch, file.name)}
    files = [*theirs.files, *(file for file in ours.files if named.isdisjoint((file.patch, file.name)))]
    known = {
        name: list(dict.fromkeys([*ours.known.get(name, []), *theirs.known.get(name, [])]))
        for name in {**theirs.known, **ours.known}
    }
    return theirs.replacing(files=files, known=known)
