"""Moving the target once, with its records: by compare-and-swap here, or by one atomic leased push."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from git_agentscm.changes.review import sharing as reviews
from git_agentscm.changes.review.authority import Authority, Home
from git_agentscm.changes.review.remote import leads_to, remember, require_memory
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.work import sharing as work
from git_agentscm.checks import sharing as evidence
from git_agentscm.core import branch_move
from git_agentscm.core.command import Context
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.errors import Error, command_line, invalid, moved_meanwhile, not_found, unmet
from git_agentscm.store import outbox, push, retry, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.namespace import USE_BRANCHES
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote
from git_agentscm.store.unions import EVIDENCE, REVIEWS, WORK

# Kinds of operation. Only the first can be undone.
LOCAL, PUSHED, FETCHED = "land", "land-push", "follow"


class Concerned(NamedTuple):
    """What a landing is about, and so all that it sends: ids of reviews and work, and the starts of trees."""

    reviews: Sequence[str] = ()
    works: Sequence[str] = ()
    trees: tuple[str, ...] = ()
    # Of the branches, as they were before any squash or rebase.
    heads: Sequence[str] = ()


class LocalTarget:
    """The target and its records, as one attempt at landing finds them."""

    remote: str | None = None

    def __init__(self, ctx: Context, home: Home, ref: str) -> None:
        self._ctx, self._repo = ctx, ctx.repo
        kept = [REVIEWS] if home.repository else [REVIEWS, EVIDENCE, WORK]
        own = {each: home.local(each) for each in kept}
        found = refs.read(ctx.repo, home.local(ref), *own.values())
        self.own, self.old = own, found.get(home.local(ref))
        self.records = {each: found.get(name) for each, name in own.items()}
        self.authority = Authority(ctx.repo, home, ref)
        # A landing is judged anew if these records change before the target moves.
        self._judged = [each for each in own if each != EVIDENCE]

    def open(self) -> ReviewLog:
        authority = self.authority
        if not authority.head and not authority.is_memory:
            there = f" on {self.remote}" if self.remote else ""
            raise not_found(f"there is no branch {authority.name}{there}", "git branch --all")
        return ReviewLog(self._repo, authority.home, self.records[REVIEWS], authority)

    def updates(self, new: str) -> list[RefUpdate]:
        """What changes in this clone."""
        return [RefUpdate(ref=self.authority.local_ref, old=self.old, new=new)]

    def rehearse(self, new: str) -> None:
        for update in self.updates(new):
            branch_move.rehearse(self._repo, update)

    def deliver(self, new: str, summary: str, records: Mapping[str, str], about: Concerned) -> None:
        """Raises LostRace if someone else was first. The record of an override comes before the move."""
        if EVIDENCE in records and records[EVIDENCE] != refs.get(self._repo, EVIDENCE):
            self.rehearse(new)
            unions.absorb(self._repo, EVIDENCE, records[EVIDENCE])
        self._ctx.operation_id = branch_move.move(
            self._repo,
            self.updates(new)[0],
            LOCAL,
            summary,
            unmoved={self.own[each]: self.records[each] for each in self._judged},
            records={self.own[ref]: commit for ref, commit in records.items() if ref != EVIDENCE},
        )

    def check(self, new: str, about: Concerned) -> None:
        """Raises what the push would."""

    def catch_up(self, tip: str, summary: str) -> None:
        """Bring this clone's copy to where the target already is."""

    def send(self, ref: str, about: Concerned, otherwise: str) -> None:
        """Have others see some records, although nothing may have landed. A failure is only a notice."""


class RemoteTarget(LocalTarget):
    """Begins at the remote's tip, so commits that only this clone's target has are never pushed unjudged."""

    def __init__(self, ctx: Context, home: Home, ref: str, given: str | None) -> None:
        super().__init__(ctx, home, ref)
        repo, authority = ctx.repo, self.authority
        if given and (home.repository or given not in remotes.names(repo)):
            problem = f"the memory is kept in {home.shown}" if home.repository else "git does not know it"
            raise invalid("remote", f"{given} cannot be the remote: {problem}", "git remote -v")
        if not (remote := given or authority.remote):
            raise unmet("there is no remote to push to", "git remote -v")
        self.remote = remote
        self._there = Remote(repo, remote)
        self._there.fetch(ref, *self.own)
        self._theirs = authority.head = self._there.value(ref)
        if self._theirs and authority.is_memory:
            require_memory(authority, self._theirs)
        for each, name in self.own.items():
            self.records[each] = outbox.take_in(self._there, each, name, planning=ctx.planning).commit
        if self._theirs and not ctx.planning:
            remember(authority, remote, self._theirs)
            if authority.is_memory:
                self._follow(self._theirs, FETCHED, "take in the remote's memory")

    def updates(self, new: str) -> list[RefUpdate]:
        """This clone's branch follows only if it can, so an edit in its checkout stops no push."""
        found = super().updates(new) if self._can_follow(self.old, new) else []
        try:
            for update in found:
                branch_move.rehearse(self._repo, update)
        except Error as error:
            error.raise_unless("dirty_worktree", "branch_checked_out", "operation_in_progress")
            return []
        return found

    def rehearse(self, new: str) -> None:
        self.updates(new)

    def _can_follow(self, old: str | None, new: str) -> bool:
        return (bool(old) or self.authority.is_memory) and leads_to(self._repo, old, new)

    def _parcel(self, new: str, about: Concerned) -> Parcel:
        return Parcel([(self._there.name_of(self.authority.ref), self._theirs, new)], [new], about.heads)

    def _of_records(self, ref: str, commit: str | None, about: Concerned) -> Parcel:
        if ref == REVIEWS:
            return reviews.parcel(self._ctx, self._there, self.authority.home, commit, about.reviews)
        if ref == WORK:
            return work.parcel(self._there, commit, about.works)
        return evidence.parcel(self._there, commit, lambda tree: tree.startswith(about.trees))

    def check(self, new: str, about: Concerned) -> None:
        push.check(self._there, self._parcel(new, about))

    def deliver(self, new: str, summary: str, records: Mapping[str, str], about: Concerned) -> None:
        there, authority = self._there, self.authority
        self.rehearse(new)
        parcels = {ref: self._of_records(ref, commit, about) for ref, commit in records.items()}
        try:
            whole = push.joined([self._parcel(new, about), *parcels.values()])
            push.send(there, whole, lambda: self._confirm(parcels))
        except Error as error:
            if error.code == "publication_rejected" and "protected" in " ".join(error.causes).lower():
                error.causes = [cause for cause in error.causes if USE_BRANCHES not in cause]
                error.suggest = command_line("pr", "create", "BRANCH")
            raise
        for each, commit in records.items():
            unions.absorb(self._repo, self.own[each], commit)
            outbox.note_sent(there, self.own[each], parcels[each])
        remember(authority, there.name, new)
        self.catch_up(new, summary)

    def _confirm(self, parcels: Mapping[str, Parcel]) -> None:
        """A push leases only the refs that it moves, and none of this clone's."""
        listed = {each: self._there.value(each) for each in self._judged}
        if not all(parcels.get(each, Parcel()).moves for each in self._judged):
            self._there.refresh()
        here = refs.read(self._repo, *self.own.values())
        for each in self._judged:
            if self._there.value(each) != listed[each] or here.get(self.own[each]) != self.records[each]:
                raise moved_meanwhile(f"{each} changed while this command ran")

    def catch_up(self, tip: str, summary: str) -> None:
        if problem := self._follow(tip, PUSHED, summary):
            self._ctx.notice("branch_not_moved", f"This clone's {self.authority.name} stays: {problem}.")

    def send(self, ref: str, about: Concerned, otherwise: str) -> None:
        try:
            outbox.send(self._there, ref, lambda commit: self._of_records(ref, commit, about))
        except Error as error:
            self._ctx.notice("records_not_sent", f"{otherwise}: {error.message}.")

    def _follow(self, new: str, kind: str, summary: str) -> str | None:
        """Fast-forwards this clone's copy of the target. Returns why not, if it cannot."""
        repo, ref = self._repo, self.authority.local_ref

        def attempt() -> str | None:
            old = self.old = refs.get(repo, ref)
            if old and history.reaches(repo, [old], new):
                return None
            if not self._can_follow(old, new):
                return f"it has commits that {self.remote} lacks" if old else None
            update = RefUpdate(ref=ref, old=old, new=new)
            self._ctx.operation_id = branch_move.move(repo, update, kind, summary)
            self.old = new
            return None

        try:
            return retry.until_won(attempt)
        except Error as error:
            return "; ".join([error.message, *error.causes[-1:]])
