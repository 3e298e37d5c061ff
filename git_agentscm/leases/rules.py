"""The rules: what one actor may do to one reading of the table. Nothing here is stored."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from git_agentscm.core.actor import Actor
from git_agentscm.git.errors import Error, command_line, count, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.leases import scope
from git_agentscm.leases.table import Lease, LeaseTable, TableEvent
from git_agentscm.store.documents import stamp

if TYPE_CHECKING:
    from git_agentscm.git.error_details import Details


class LeaseEditor:
    """Each method changes `table` and returns the leases concerned, or raises."""

    def __init__(self, repo: Repository, table: LeaseTable, actor: Actor) -> None:
        self._repo = repo
        self._actor = actor
        self._now = time.time()
        self.table = table
        self.recorded: list[TableEvent] = []

    def on(self, paths: Sequence[str]) -> list[Lease]:
        """Each lease that overlaps `paths`, cut down to the part that does."""
        wanted = scope.of(self._repo, paths)
        cut = (held._replace(paths=list(filter(wanted.overlaps, held.paths))) for held in self.table.leases)
        return [lease for lease in cut if lease.paths]

    def rivals(self, paths: Sequence[str]) -> list[Lease]:
        return [lease for lease in self.on(paths) if not lease.belongs_to(self._actor)]

    def own(self) -> list[Lease]:
        return [lease for lease in self.table.leases if lease.belongs_to(self._actor)]

    def acquire(
        self,
        paths: list[str],
        reason: str,
        ttl: int,
        *,
        force: bool = False,
        automatic: bool = False,
        branch: str = "",
    ) -> list[Lease]:
        """Asking again for the same paths extends the lease, so a retry is safe."""
        self._displace(paths, "takeover", self._actor.name, reason, force=force)
        for lease in self.own():
            if (lease.holder, lease.paths, lease.automatic) == (self._actor.name, paths, automatic):
                again = lease._replace(reason=reason or lease.reason, ttl=ttl, expires_at=self._end(ttl))
                return self._update([again._replace(branch=branch)])
        return [self._grant(self._actor.name, paths, reason, ttl, branch, automatic=automatic)]

    def take_in(self, others: Sequence[Lease]) -> list[Lease]:
        """Grant leases of another table anew, each to its holder, unless someone else here has a path."""
        return [self._add(e) for e in others if all(held.holder == e.holder for held in self.on(e.paths))]

    def renew(self, paths: Sequence[str], generation: int | None, ttl: int | None) -> list[Lease]:
        chosen = {lease.generation for lease in self._require(paths, generation)}
        whole = (lease for lease in self.own() if lease.generation in chosen)
        return self._update([w._replace(ttl=ttl or w.ttl, expires_at=self._end(ttl or w.ttl)) for w in whole])

    def release(
        self, paths: Sequence[str], generation: int | None, forced_by: str | None = None
    ) -> list[Lease]:
        """`forced_by` is the reason for ending other people's leases on `paths` too."""
        own = self._require(paths, generation) if generation else self._select(paths, None)
        self._refuse_part(own, paths)
        ended = []
        if forced_by or not own:
            ended = self._displace(paths, "break", "", forced_by or "", force=bool(forced_by))
        self._remove(own)
        return own + ended

    def release_where(self, wanted: Callable[[Lease], bool]) -> list[Lease]:
        self._remove(found := list(filter(wanted, self.table.leases)))
        return found

    def give_up(self, generations: Collection[int], heir: str | None) -> list[Lease]:
        """Whoever holds them. An heir gets new generations, so that the old holders are fenced."""
        ended = self.release_where(lambda lease: lease.generation in generations)
        return [self._hand_over(lease, heir, "", None) for lease in ended] if heir else ended

    def bequeath(self, wanted: Callable[[Lease], bool], heir: str) -> list[Lease]:
        """For an agent that has ended, whose work goes on under another name."""
        return self._update([lease._replace(holder=heir) for lease in filter(wanted, self.table.leases)])

    def handoff(
        self, paths: Sequence[str], generation: int | None, to: str, reason: str, ttl: int | None
    ) -> list[Lease]:
        own = self._require(paths, generation)
        self._refuse_part(own, paths)
        self._remove(own)
        # The giver's other leases on these paths would leave them with two holders.
        given = [path for lease in own for path in lease.paths]
        self._refuse_part(overlapping := self.on(given), given)
        self._remove(overlapping)
        distinct = {tuple(lease.paths): lease for lease in own}.values()
        return [self._hand_over(lease, to, reason, ttl) for lease in distinct]

    def _hand_over(self, lease: Lease, to: str, reason: str, ttl: int | None) -> Lease:
        self._record("handoff", lease, to, reason)
        return self._grant(to, lease.paths, reason or lease.reason, ttl or lease.ttl, lease.branch)

    def _select(self, paths: Sequence[str], generation: int | None) -> list[Lease]:
        found = self.on(paths) if paths else self.table.leases
        return [
            each for each in found if each.belongs_to(self._actor) and generation in (None, each.generation)
        ]

    def _require(self, paths: Sequence[str], generation: int | None) -> list[Lease]:
        """The actor's leases, which must reach every one of `paths`."""
        own, name = self._select(paths, generation), self._actor.name
        held = scope.of(self._repo, (path for lease in own for path in lease.paths))
        missing = [path for path in paths if not held.overlaps(path)]
        if own and not missing:
            return own
        asked = scope.of(self._repo, missing or ["**"])
        losses = [
            event
            for event in self.table.events
            if event.previous_holder == name
            and generation in (None, event.generation)
            and any(map(asked.overlaps, event.paths))
        ]
        which = f" of generation {generation}" if generation else ""
        why = (
            _story(losses[-1]) if losses else "it has expired, was released, or was taken under another name"
        )
        raise Error(
            "lease_lost",
            f"{name} holds no lease{which}" + (f" on {', '.join(missing)}" if missing else ""),
            causes=[why],
            details=_details(self.rivals(missing)),
            suggest=command_line("lease", "list"),
        )

    def _refuse_part(self, leases: Sequence[Lease], paths: Sequence[str]) -> None:
        named = scope.of(self._repo, paths or ["**"])
        if wider := [path for lease in leases for path in lease.paths if not named.covers(path)]:
            message = f"the lease is on all of {wider[0]}, and cannot be given up in part"
            raise unmet(message, command_line("lease", "list", "--mine"))

    def _displace(self, paths: Sequence[str], kind: str, to: str, reason: str, *, force: bool) -> list[Lease]:
        rivals = self.rivals(paths)
        if rivals and not force:
            first = rivals[0]
            more = f", and {count(len(rivals) - 1, 'other lease')} too" if rivals[1:] else ""
            raise Error(
                "lease_held",
                f"{first.paths[0]} is held by {first.holder} until {first.expires_at}{more}",
                causes=["nothing changed; wait, ask for a handoff, or add --force and a --reason"],
                details=_details(rivals),
                suggest=command_line("lease", "list"),
                retryable=True,
            )
        self._remove(rivals)
        for lease in rivals:
            self._record(kind, lease, to, reason)
        return rivals

    def _grant(
        self, holder: str, paths: list[str], reason: str, ttl: int, branch: str, *, automatic: bool = False
    ) -> Lease:
        begin, end, worktree = stamp(self._now), self._end(ttl), self._actor.worktree
        return self._add(Lease(holder, paths, reason, 0, begin, end, ttl, worktree, automatic, branch))

    def _add(self, lease: Lease) -> Lease:
        """Under the next generation."""
        new = lease._replace(generation=self.table.generation + 1)
        self.table = self.table._replace(generation=new.generation, leases=[*self.table.leases, new])
        return new

    def _update(self, leases: list[Lease]) -> list[Lease]:
        changed = {lease.generation: lease for lease in leases}
        updated = (changed.get(lease.generation, lease) for lease in self.table.leases)
        self.table = self.table._replace(leases=[lease for lease in updated if lease.paths])
        return leases

    def _remove(self, parts: Sequence[Lease]) -> None:
        gone = {part.generation: set(part.paths) for part in parts}
        whole = (lease for lease in self.table.leases if lease.generation in gone)
        self._update([w._replace(paths=[p for p in w.paths if p not in gone[w.generation]]) for w in whole])

    def _record(self, kind: str, lease: Lease, to: str, reason: str) -> None:
        by = self._actor.name
        event = TableEvent(
            kind, stamp(self._now), by, lease.holder, to, lease.paths, reason, lease.generation
        )
        self.recorded.append(event)
        self.table = self.table._replace(events=[*self.table.events, event])

    def _end(self, ttl: int) -> str:
        return stamp(math.ceil(self._now + ttl))


def _story(event: TableEvent) -> str:
    paths = ", ".join(event.paths)
    did = {"takeover": f"took over {paths}", "break": f"broke the lease on {paths}"}
    what = did.get(event.kind, f"handed {paths} to {event.new_holder}")
    return f"{event.by} {what} at {event.time}" + (f": {event.reason}" if event.reason else "")


def _details(leases: Sequence[Lease]) -> "Details":
    from git_agentscm.git.error_details import HeldLease, LeaseDetails

    return LeaseDetails([HeldLease(e.holder, e.paths, e.reason, e.generation, e.expires_at) for e in leases])
