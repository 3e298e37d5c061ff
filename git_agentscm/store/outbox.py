"""Exchanging a ref that only grows with one remote, which gets only the records that are meant for it."""

import copy
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from git_agentscm.git import diffs, refs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store import oplog, push, retry, sightings, unions
from git_agentscm.store.documents import commit_files
from git_agentscm.store.events import STANDS_FOR
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote
from git_agentscm.store.unions import RECEIVED


class Intake(NamedTuple):
    """`commit` has the records of both sides, and `before` had this clone's.

    `oversized` are files that came, and cannot be read."""

    commit: str | None
    before: str | None
    received: bool
    oversized: list[str]


def take_in(remote: Remote, ref: str, local: str | None = None, *, planning: bool = False) -> Intake:
    """`local` is this clone's name for the ref, if that is another. A plan moves no ref."""
    repo, local = remote.repo, local or ref
    remote.fetch(ref)
    ours, theirs = refs.get(repo, local), remote.value(ref)
    both = unions.union(repo, local, ours, theirs)
    news = _beyond(repo, both, ours)
    theirs_alone = _beyond(repo, theirs, ours) if both != ours else {}
    oversized = [path for path, entry in theirs_alone.items() if unions.is_oversized(repo, entry.oid)]
    if not planning and both != ours:
        if news and local == ref:
            _note_received(remote, ref, ours, news)
        both = unions.absorb(repo, local, both)[0]
    if not planning:
        sightings.note(repo, local, remote.name, theirs)
    return Intake(both, ours, bool(news), oversized)


def _beyond(repo: Repository, commit: str | None, other: str | None) -> dict[str, Entry]:
    """The files of `commit` that `other` lacks, or has with other content."""
    if not commit or commit == other:
        return {}
    if not other:
        return trees.files(repo, commit)
    changed = diffs.differences(repo, [f"{commit} {other}"])[0].files
    return {path: new for path, (_, new) in changed.items() if new}


def _received_ref(ref: str, remote: str) -> str:
    return f"{RECEIVED}{ref.rpartition('/')[2]}/{remote.replace('/', '%2F')}"


def _note_received(remote: Remote, ref: str, ours: str | None, news: Mapping[str, Entry]) -> None:
    repo = remote.repo

    def edit(old: str | None) -> tuple[str, None]:
        files = dict(news)
        for path in files:
            if ours and (own := set(unions.rows(repo, f"{ours}:{path}"))):
                own -= set(unions.rows(repo, f"{old}:{path}") if old else ())
                theirs = [row for row in unions.rows(repo, news[path].oid) if row not in own]
                files[path] = unions.file_of(repo, path, theirs)
        return commit_files(repo, old, files, [], "received\n"), None

    unions.update(repo, _received_ref(ref, remote.name), "sync", edit)


def subject_of(path: str) -> str:
    """The folder of an event's file, which has all events of one draft, review or piece of work."""
    return path.rpartition("/")[0]


def restated(remote: Remote, row: bytes, present: Mapping[str, object], mark: Mapping[str, str]) -> bytes:
    """A record with `present` in the fields that it has, and its branch under the name that that has now."""
    try:
        said = unions.decode(row)
    except ValueError:
        return row
    now = {
        key: value for key in said if (value := present.get(key, said[key])) is not None or key not in present
    }
    if isinstance(branch := now.get("branch"), str) and not remote.value(refs.HEADS + branch):
        now["branch"] = oplog.present_name(remote.repo, branch, str(said.get("time", "")))
    return row if now == said or said.get("signature") else unions.encode({**now, **mark})


class Outbox:
    """What `ours`, which has taken in the remote's records, has beyond them."""

    def __init__(self, remote: Remote, ref: str, ours: str | None) -> None:
        self._remote, self._ref, self._ours = remote, ref, ours
        self.repo, self.theirs = remote.repo, remote.value(ref)
        self.news = _beyond(self.repo, ours, self.theirs)
        self.subjects = set(map(subject_of, self.news))
        # By subject, or by an event's path: the fields to send in place of its own. None leaves one out.
        self.present: defaultdict[str, dict[str, object]] = defaultdict(dict)

    @cached_property
    def _from_others(self) -> dict[str, list[Entry]]:
        own, found = _received_ref(self._ref, self._remote.name), dict[str, list[Entry]]()
        for ref, commit in refs.read(self.repo, own.rpartition("/")[0]).items() if self.news else ():
            for path, entry in trees.files(self.repo, commit).items() if ref != own else ():
                found.setdefault(path, []).append(entry)
        return found

    def is_there(self, subject: str) -> bool:
        return bool(self.theirs and self.repo.objects.info(f"{self.theirs}:{subject}"))

    def foreign_subjects(self) -> set[str]:
        """Those that came from another remote, and that this one does not know."""
        others = set(map(subject_of, self._from_others))
        return {each for each in others & self.subjects if not self.is_there(each)}

    def foreign_rows(self, path: str) -> set[bytes]:
        return {row for entry in self._from_others.get(path, ()) for row in unions.rows(self.repo, entry.oid)}

    def premature(self, field: str) -> set[str]:
        """The new events whose `field` names a landing that is yet to be pushed to its branch there."""
        told: dict[str, object] = {}
        for path, entry in self.news.items():
            for row in unions.rows(self.repo, entry.oid):
                told[path] = unions.field_of(row, field) or told.get(path)
        if not any(told.values()):
            return set()
        shared = [tip for ref, tip in refs.read(self.repo, refs.HEADS).items() if self._remote.value(ref)]
        unpushed = set(self._remote.lacks(shared))
        return {path for path, commit in told.items() if str(commit) in unpushed}

    def events(self, held_back: Collection[str] = (), keeping: Collection[str] = ()) -> dict[str, Entry]:
        """The new events, without those of other remotes, and the subjects or files in `held_back`.

        A subject in `keeping` is not another remote's just because some of its events are.
        """
        unwanted = {*held_back, *self.foreign_subjects().difference(keeping), *self._from_others}
        going = (path for path in self.news if path not in unwanted and subject_of(path) not in unwanted)
        return {path: self._restated(path) for path in going if not self._is_restated_there(path)}

    def _is_restated_there(self, path: str) -> bool:
        there = unions.rows(self.repo, f"{self.theirs}:{path}") if self.theirs else ()
        return any(unions.field_of(row, STANDS_FOR) for row in there)

    def _restated(self, path: str) -> Entry:
        entry, mark = self.news[path], {STANDS_FOR: path.rpartition("/")[2].removesuffix(".json")}
        own, present = unions.rows(self.repo, entry.oid), self.present[subject_of(path)] | self.present[path]
        rows = [restated(self._remote, row, present, mark) for row in own]
        return entry if rows == own else unions.file_of(self.repo, path, list(dict.fromkeys(rows)))

    def parcel(
        self, chosen: Mapping[str, Entry], kept: Sequence[str] = (), states: Sequence[str] = ()
    ) -> Parcel:
        """The update that gives the remote these files, and with them the user's commits in `kept`
        and the records in `states`.

        This clone's own history goes only if it holds nothing else. Otherwise a new commit stands for it.
        """
        if not chosen:
            return Parcel()
        name, kept = self._remote.name_of(self._ref), list(dict.fromkeys(kept))
        whole = Parcel([(name, self.theirs, self._ours)], kept)
        if chosen == self.news and not push.strays(self._remote, whole):
            return whole
        stand_in = commit_files(self.repo, self.theirs, chosen, [self.theirs, *kept, *states], "share\n")
        return Parcel([(name, self.theirs, stand_in)], kept)


def note_sent(remote: Remote, local: str, parcel: Parcel) -> None:
    """Take in the commit that went out, so that this clone's ref descends from the remote's."""
    for _, _, new in parcel.updates:
        unions.absorb(remote.repo, local, new)
        sightings.note(remote.repo, local, remote.name, new)


def send(remote: Remote, ref: str, choose: Callable[[str | None], Parcel], local: str | None = None) -> bool:
    """`choose` makes the parcel from the records of both sides, anew after each lost race. Returns whether
    there was anything to send.
    """

    def attempt() -> bool:
        parcel = choose(take_in(remote, ref, local).commit)
        push.send(remote, parcel)
        note_sent(remote, local or ref, parcel)
        return parcel.moves

    return retry.until_won(attempt)


def send_together(
    remote: Remote, local: Mapping[str, str], choose: Callable[[Remote, str, str | None], Parcel]
) -> list[str]:
    """One attempt at the refs in `local`, in one push. Returns those that had anything to send."""
    # The push is atomic, so each parcel is chosen for a remote that has those before it.
    later, parcels = copy.copy(remote), {}
    for ref, name in local.items():
        parcels[ref] = choose(later, ref, take_in(later, ref, name).commit)
        later.note_moved(parcels[ref].updates)
    push.send(remote, push.joined(parcels.values()))
    for ref, parcel in parcels.items():
        note_sent(remote, local[ref], parcel)
    return [ref for ref, parcel in parcels.items() if parcel.moves]
