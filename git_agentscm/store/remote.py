"""A remote as it is now: its refs, where it keeps ours, and which commits it has."""

import re
from collections.abc import Iterable
from functools import cached_property

from git_agentscm.git import history, refs, remotes, short_walks
from git_agentscm.git.errors import LostRace
from git_agentscm.git.repository import Repository
from git_agentscm.store import kinds, namespace, retry, unions

_KINDS = f"({'|'.join(kind.ending for kind in kinds.PUBLISHED)})"


class Remote:
    def __init__(self, repo: Repository, name: str, *, only_reading: bool = False) -> None:
        """`name` can be a URL. This contacts the remote."""
        self.repo, self.name = repo, name
        # Where to read what a push to it writes.
        is_pushed_to = name in remotes.names(repo) and not only_reading
        self.destination = remotes.push_destination(repo, name) if is_pushed_to else name
        self._prefixes = namespace.candidates(repo)
        # What the pre-push hook has accepted, so that a lost race does not run it again.
        self.accepted: set[str] = set()
        self._fetched: set[str] = set()
        self.refresh()
        self.prefix = next((p for p in self._prefixes if self._uses(p)), self._prefixes[0])

    def refresh(self) -> None:
        folders = (refs.HEADS, "refs/tags/", *(f"{prefix}/" for prefix in self._prefixes))
        patterns = (unions.EVIDENCE, *(f"{folder}*" for folder in folders))
        self.listed = remotes.list_refs(self.repo, self.destination, *patterns)
        vars(self).pop("tips", None)

    def note_moved(self, updates: Iterable[refs.Swap]) -> None:
        moved = self.listed | {ref: new for ref, _, new in updates}
        self.listed = {ref: oid for ref, oid in moved.items() if oid}
        vars(self).pop("tips", None)

    def _uses(self, prefix: str) -> bool:
        evidence = namespace.remote_name(unions.EVIDENCE, prefix)
        return evidence in self.listed or any(
            re.fullmatch(re.escape(prefix) + _KINDS, r) for r in self.listed
        )

    def is_ours(self, name: str) -> bool:
        """Whether a ref there is one of our records, and no branch of the user's."""
        known = any(re.fullmatch(re.escape(prefix) + _KINDS, name) for prefix in self._prefixes)
        return known or not name.startswith(refs.HEADS)

    def name_of(self, ref: str) -> str:
        """What a branch, or one of our refs, is called there."""
        if ref.startswith(refs.HEADS):
            return ref
        names = [namespace.remote_name(ref, prefix) for prefix in (self.prefix, *self._prefixes)]
        return next((name for name in names if name in self.listed), names[0])

    def value(self, ref: str) -> str | None:
        return self.listed.get(self.name_of(ref))

    def fetch(self, *wanted: str, unrelated: bool = False) -> None:
        """Get the objects of these refs, moving no ref here. `value` may be newer afterwards."""

        def attempt() -> None:
            there = {self.name_of(ref): oid for ref in wanted if (oid := self.value(ref))}
            found = {name: oid for name, oid in there.items() if oid not in self._fetched}
            try:
                remotes.download(self.repo, self.destination, found, unrelated=unrelated)
            except LostRace:
                self.refresh()
                raise
            if found:
                self._fetched.update(found.values())
                vars(self).pop("tips", None)

        retry.until_won(attempt)

    def lacks(self, tips: Iterable[str], beside: Iterable[str] = ()) -> list[str]:
        """The commits that `tips` reach, and neither the remote's refs nor `beside` do. Newest first."""
        if not (tips := list(tips)):
            return []
        return history.walk(self.repo, tips, [*self.tips, *beside], *short_walks.AS_THEY_ARE)

    def has(self, commit: str) -> bool:
        return not self.lacks([commit])

    @cached_property
    def tips(self) -> list[str]:
        """Those that this clone has too. For a branch that has moved on, its tip as last fetched."""
        known = short_walks.present(self.repo, set(self.listed.values()))
        if self.destination == self.name and self.name in remotes.names(self.repo):
            tracking = f"refs/remotes/{self.name}/"
            for ref, commit in refs.read(self.repo, tracking).items():
                now = self.listed.get(refs.HEADS + ref.removeprefix(tracking))
                if now and now not in known:
                    known.add(commit)
        return list(known)
