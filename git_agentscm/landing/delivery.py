"""Moving the target once, with its records: by compare-and-swap here, or by one atomic leased push."""

from collections.abc import Mapping

from git_agentscm.command import Context
from git_agentscm.details import RemoteDetails
from git_agentscm.errors import Error, invalid
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.remotes import Push
from git_agentscm.review import remote as remote_
from git_agentscm.review.authority import Authority, Home
from git_agentscm.review.book import Book
from git_agentscm.series import moving
from git_agentscm.series.moving import MovedMeanwhile
from git_agentscm.store import namespace, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.unions import EVIDENCE, REVIEWS, WORK

# Kinds of operation. Only the first can be undone.
LOCAL, PUSHED, FETCHED = "land", "land-push", "follow"


class Here:
    """The target and its records, as one attempt at landing finds them."""

    remote: str | None = None

    def __init__(self, ctx: Context, home: Home, ref: str) -> None:
        self._ctx, self._repo = ctx, ctx.repo
        own = {each: home.local(each) for each in (REVIEWS, *[EVIDENCE, WORK] * (not home.repository))}
        found = refs.read(ctx.repo, home.local(ref), *own.values())
        self._own, self.old = own, found.get(home.local(ref))
        self.records = {each: found.get(name) for each, name in own.items()}
        self.authority = Authority(ctx.repo, home, ref)

    def open(self) -> Book:
        authority = self.authority
        if not authority.head and not authority.is_memory:
            there = f" on {self.remote}" * bool(self.remote)
            raise Error(
                "not_found", f"there is no branch {authority.name}{there}", suggest="git branch --all"
            )
        return Book(self._repo, authority.home, self.records[REVIEWS], authority)

    def updates(self, new: str) -> list[RefUpdate]:
        """What changes in this clone."""
        return [RefUpdate(ref=self.authority.local_ref, old=self.old, new=new)]

    def rehearse(self, new: str) -> None:
        for update in self.updates(new):
            moving.rehearse(self._repo, update)

    def deliver(self, new: str, summary: str, records: Mapping[str, str]) -> None:
        """Raises MovedMeanwhile if someone else was first."""
        self._ctx.operation_id = moving.move(
            self._repo,
            self.updates(new)[0],
            LOCAL,
            summary,
            unmoved={self._own[REVIEWS]: self.records[REVIEWS]},
            records={self._own[ref]: commit for ref, commit in records.items() if ref != EVIDENCE},
        )

    def catch_up(self, tip: str, summary: str) -> None:
        """Bring this clone's copy to where the target already is."""


class There(Here):
    """Begins at the remote's tip, so commits that only this clone's target has are never pushed unjudged."""

    def __init__(self, ctx: Context, home: Home, ref: str, given: str | None) -> None:
        super().__init__(ctx, home, ref)
        repo, authority = ctx.repo, self.authority
        if given and (home.repository or given not in remotes.names(repo)):
            problem = (
                f"the memory is kept in {home.repository}" if home.repository else "git does not know it"
            )
            raise invalid("remote", f"{given} cannot be the remote: {problem}", "git remote -v")
        if not (remote := given or authority.remote):
            raise Error("precondition_failed", "there is no remote to push to", suggest="git remote -v")
        self.remote = remote
        self._reading = reading = remote_.read(repo, remote, [ref, *self._own])
        self._theirs = authority.head = reading.value(ref)
        if self._theirs and authority.is_memory:
            remote_.require_memory(authority, self._theirs)
        if ctx.planning:
            repo.quarantine()
        for each, name in self._own.items():
            ours, theirs = self.records[each], reading.value(each)
            both = (
                unions.union(repo, name, ours, theirs)
                if ctx.planning
                else unions.absorb(repo, name, theirs)[0]
            )
            self.records[each] = both
        if self._theirs and not ctx.planning:
            remote_.remember(authority, remote, self._theirs)
            if authority.is_memory:
                self._follow(self._theirs, FETCHED, "take in the remote's memory")

    def updates(self, new: str) -> list[RefUpdate]:
        return super().updates(new) if self._can_follow(self.old, new) else []

    def _can_follow(self, old: str | None, new: str) -> bool:
        return (bool(old) or self.authority.is_memory) and remote_.leads_to(self._repo, old, new)

    def deliver(self, new: str, summary: str, records: Mapping[str, str]) -> None:
        repo, reading, ref = self._repo, self._reading, self.authority.ref
        self.rehearse(new)
        swaps = [(reading.name(each), reading.value(each), commit) for each, commit in records.items()]
        swaps = [(reading.name(ref), self._theirs, new), *(swap for swap in swaps if swap[1] != swap[2])]
        absent = [name for name, old, _ in swaps if old is None]
        if absent and swaps[1:] and remotes.hides(repo, reading.remote, absent):
            message = f"{reading.remote} hides refs under {reading.prefix}, so nothing was pushed"
            raise Error("publication_rejected", message, suggest=namespace.USE_BRANCHES)
        options = ["--no-verify", "--recurse-submodules=no"] * self.authority.is_memory
        if (push := remotes.push(repo, reading.remote, swaps, *options)).exit_code:
            self._find_out(push, new, [ref, *records])
        for each, commit in records.items():
            unions.absorb(repo, self._own[each], commit)
        remote_.remember(self.authority, reading.remote, new)
        self.catch_up(new, summary)

    def catch_up(self, tip: str, summary: str) -> None:
        if problem := self._follow(tip, PUSHED, summary):
            self._ctx.notice("branch_not_moved", f"This clone's {self.authority.name} stays: {problem}.")

    def _follow(self, new: str, kind: str, summary: str) -> str | None:
        """Fast-forwards this clone's copy of the target. Returns why not, if it cannot."""
        repo, ref = self._repo, self.authority.local_ref
        while True:
            old = self.old = refs.get(repo, ref)
            if old and history.reaches(repo, [old], new):
                return None
            if not self._can_follow(old, new):
                return f"it has commits that {self.remote} lacks" if old else None
            try:
                self._ctx.operation_id = moving.move(
                    repo, RefUpdate(ref=ref, old=old, new=new), kind, summary
                )
                self.old = new
                return None
            except MovedMeanwhile:
                continue
            except Error as error:
                return error.message

    def _find_out(self, push: Push, new: str, pushed: list[str]) -> None:
        """Returns if the push arrived after all. What became of it is read from the remote."""
        before, ref = self._reading, self.authority.ref
        details = RemoteDetails(before.remote, before.name(ref), self._theirs, stderr=push.stderr)
        said = [
            row.strip() for row in push.stderr.splitlines() if row.strip() and not row.startswith("hint:")
        ]
        for attempt in range(10):
            try:
                now = remote_.read(self._repo, before.remote, [ref])
                break
            except Error as error:
                if error.code != "remote_advanced" or attempt == 9:
                    raise Error(
                        "publication_uncertain",
                        f"the push failed and {before.remote} no longer answers, so it may have landed",
                        causes=[*said, "the same command finds out, and lands nothing twice"],
                        details=details,
                        retryable=True,
                    ) from None
        if remote_.leads_to(self._repo, new, now.value(ref)):
            return
        if any(now.value(each) != before.value(each) for each in pushed):
            raise MovedMeanwhile(f"{self.authority.name} or its records kept changing on {before.remote}")
        blamed = [f"{name}: {why}" for name, why in push.rejected.items() if "atomic" not in why]
        if unions.is_a_lock(said):
            raise MovedMeanwhile(f"a ref stayed locked on {before.remote}: {' '.join(said[:1])}")
        only_ours = blamed and before.name(ref) not in (row.partition(":")[0] for row in blamed)
        raise Error(
            "publication_rejected",
            f"{before.remote} refused the push, and nothing has landed"
            if push.rejected
            else f"the push did not reach {before.remote}, and nothing has landed",
            causes=[*blamed, *said],
            details=details,
            suggest=namespace.USE_BRANCHES
            if only_ours and not before.prefix.startswith(refs.HEADS)
            else None,
        )
