"""The one ref that decides who holds what: this repository's, or a remote's. Tables are never merged."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from git_agentscm.core.actor import Actor
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.leases import table
from git_agentscm.leases.rules import LeaseEditor
from git_agentscm.leases.table import LeaseTable
from git_agentscm.store import push, retry
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote

REF = f"{PREFIX}/leases"
SETTING = "agentscm.leaseRemote"

T = TypeVar("T")


class StoredTable(NamedTuple):
    ref: str
    commit: str | None
    table: LeaseTable
    remote: Remote | None = None


class LeaseAuthority:
    def __init__(self, repo: Repository, remote: str | None = None) -> None:
        """Without `remote` the setting decides. `.` is this repository."""
        chosen = remote or repo.settings.get(SETTING.lower())
        self.repo = repo
        self.remote = chosen if chosen not in ("", ".") else None
        if self.remote and self.remote not in remotes.names(repo):
            named = "" if remote else f", which {SETTING} names"
            raise invalid("remote", f"there is no remote {self.remote}{named}", "git remote -v")

    def read(self) -> StoredTable:
        if self.remote is None:
            commit = refs.get(self.repo, REF)
            return StoredTable(REF, commit, table.read(self.repo, commit, REF))
        try:
            remote = Remote(self.repo, self.remote)
            remote.fetch(REF, unrelated=True)
        except Error as error:
            raise self._unknown("could not be read", error) from None
        ref, commit = remote.name_of(REF), remote.value(REF)
        return StoredTable(ref, commit, table.read(self.repo, commit, f"{ref} on {self.remote}"), remote)

    def change(self, actor: Actor, edit: Callable[[LeaseEditor], T]) -> T:
        """Apply `edit` to the newest table and store that, starting again whenever someone else was first."""

        def attempt() -> T:
            reading = self.read()
            editor = LeaseEditor(self.repo, reading.table, actor)
            outcome = edit(editor)
            if editor.table != reading.table:
                self._store(reading, table.write(self.repo, editor.table))
            return outcome

        return retry.until_won(attempt)

    def _store(self, reading: StoredTable, commit: str) -> None:
        swap = (reading.ref, reading.commit, commit)
        try:
            if reading.remote:
                push.send(reading.remote, Parcel([swap]))
            else:
                refs.swap(self.repo, [swap], "lease")
        except Error as error:
            error.raise_unless("publication_uncertain")
            raise self._unknown("may or may not have changed", error) from None
        # The agents' hook looks for this folder, since packed refs are too slow to search.
        with contextlib.suppress(OSError):
            (self.repo.common_dir / "agentscm" / "leases").mkdir(parents=True, exist_ok=True)

    def _unknown(self, what: str, cause: Error) -> Error:
        from git_agentscm.git.error_details import RemoteDetails

        return Error(
            "lease_unknown",
            f"the leases on {self.remote} {what}, so no lease could be checked",
            causes=cause.causes or [cause.message],
            details=RemoteDetails(str(self.remote), REF),
            retryable=cause.retryable,
        )
