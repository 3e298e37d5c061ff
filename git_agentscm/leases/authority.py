"""The one ref that decides who holds what: this repository's, or a remote's. Tables are never merged."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from git_agentscm.errors import Error, invalid
from git_agentscm.git import refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.leases import table
from git_agentscm.leases.ledger import Ledger
from git_agentscm.leases.table import Lease, Table
from git_agentscm.store import namespace, unions
from git_agentscm.store.actor import Actor
from git_agentscm.store.documents import PREFIX

REF = f"{PREFIX}/leases"
SETTING = "agentscm.leaseRemote"
_PATIENCE = 120.0


class Reading(NamedTuple):
    ref: str
    commit: str | None
    table: Table


class Authority:
    def __init__(self, repo: Repository, remote: str | None = None) -> None:
        """Without `remote` the setting decides. `.` is this repository."""
        chosen = remote or repo.settings.get(SETTING.lower())
        self.repo = repo
        self.remote = chosen if chosen not in ("", ".") else None
        if self.remote and self.remote not in remotes.names(repo):
            named = "" if remote else f", which {SETTING} names"
            raise invalid("remote", f"there is no remote {self.remote}{named}", "git remote -v")

    def read(self) -> Reading:
        if self.remote is None:
            commit = refs.get(self.repo, REF)
            return Reading(REF, commit, table.read(self.repo, commit, REF))
        destination = remotes.push_destination(self.repo, self.remote)
        names = [namespace.remote_name(REF, prefix) for prefix in namespace.candidates(self.repo)]
        give_up = time.monotonic() + _PATIENCE
        while True:
            try:
                listed = remotes.list_refs(self.repo, destination, *names)
                ref = next((name for name in names if name in listed), names[0])
                if ref in listed:
                    remotes.download(self.repo, destination, {ref: listed[ref]}, unrelated=True)
                break
            except Error as error:
                if error.code != "remote_advanced" or time.monotonic() > give_up:
                    raise self._unknown("could not be read", error.causes) from None
        commit = listed.get(ref)
        return Reading(ref, commit, table.read(self.repo, commit, f"{ref} on {self.remote}"))

    def change(self, actor: Actor, edit: Callable[[Ledger], list[Lease]]) -> tuple[Ledger, list[Lease]]:
        """Apply `edit` to the newest table and store that, starting again whenever someone else was first."""
        give_up, reading, attempt = time.monotonic() + _PATIENCE, self.read(), 0
        refused_since: float | None = None
        while True:
            ledger = Ledger(self.repo, reading.table, actor)
            leases = edit(ledger)
            if ledger.table == reading.table:
                return ledger, leases
            commit = table.write(self.repo, ledger.table)
            refusal = self._store(reading, commit)
            if refusal is None:
                # The agents' hook looks for this folder, since packed refs are too slow to search.
                with contextlib.suppress(OSError):
                    (self.repo.common_dir / "agentscm" / "leases").mkdir(parents=True, exist_ok=True)
                return ledger, leases
            attempt += 1
            unions.back_off(attempt)
            before, reading = reading, self._read_after_failure()
            if reading.commit == commit:  # Only the reply was lost.
                return ledger, leases
            if reading.commit != before.commit:
                refused_since = None
            elif refused_since is None:
                refused_since = time.monotonic()
            elif time.monotonic() - refused_since >= _patience_with(refusal):
                raise refusal
            if time.monotonic() > give_up:
                raise Error("precondition_failed", "the leases kept changing for two minutes", retryable=True)

    def _store(self, reading: Reading, commit: str) -> Error | None:
        swap = (reading.ref, reading.commit, commit)
        if self.remote is None:
            try:
                refs.swap(self.repo, [swap], "lease")
            except Error as error:
                return error
            return None
        # A lease is no publication, so the user's pre-push checks have nothing to say about it.
        push = remotes.push(self.repo, self.remote, [swap], "--no-verify", "--recurse-submodules=no")
        if push.exit_code == 0:
            return None
        from git_agentscm.details import RemoteDetails

        return Error(
            "publication_rejected",
            f"{self.remote} refused the update of {reading.ref}, so no lease changed",
            causes=[*push.rejected.values(), *push.stderr.splitlines()],
            details=RemoteDetails(self.remote, reading.ref, reading.commit, stderr=push.stderr),
            suggest=namespace.USE_BRANCHES
            if push.rejected and not reading.ref.startswith(refs.HEADS)
            else None,
        )

    def _read_after_failure(self) -> Reading:
        try:
            return self.read()
        except Error as error:
            if error.code != "lease_unknown":
                raise
            raise self._unknown(
                "may or may not have changed", [*error.causes, "trying again is safe"]
            ) from None

    def _unknown(self, what: str, causes: list[str]) -> Error:
        from git_agentscm.details import RemoteDetails

        message = f"the leases on {self.remote} {what}, so it is unknown who holds what"
        details = RemoteDetails(str(self.remote), REF)
        return Error("lease_unknown", message, causes=causes, details=details, retryable=True)


def _patience_with(refusal: Error) -> float:
    """How long to go on when nobody else has changed the ref. One who has locked it may be slow."""
    return 15.0 if unions.is_a_lock(refusal.causes) else 0.3
