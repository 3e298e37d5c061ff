"""The open proposal of a series: what it holds, and whether a branch here has all of that.

The proposal's own branch carries a second series, whose id and branch have a prefix. To the remote, that one
speaks as the series that it is proposed for.
"""

from dataclasses import dataclass, replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import PROPOSALS, SERIES, series_id
from git_agentscm.forge.publication_log import REF, Publication, PublicationLog
from git_agentscm.forge.records import Proposal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, record
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import Guess, Series
from git_agentscm.series.remote import published
from git_agentscm.series.remote.published import Published
from git_agentscm.store import outbox
from git_agentscm.store.remote import Remote

_PREFIX = series_id(PROPOSALS)


@dataclass(frozen=True)
class OpenProposal:
    """`there` is the tip of its branch, and `tip` that of its series, with what plain git has pushed."""

    publication: Publication
    proposal: Proposal
    remote: Remote
    there: str

    @property
    def tip(self) -> str:
        return self.proposal.tip if self.there == self.publication.manifest.head else self.there

    @property
    def summary(self) -> str:
        return f"sync with {self.remote.name}/{self.publication.place.branch}"

    def read(self, state: str) -> Published:
        remote = self.remote
        ref = remote.name_of(SERIES + self.proposal.series)
        return published.read(remote.repo, remote.name, remote.prefix, ref, state)

    def replaced(self, ctx: Context, ours: Current) -> Current:
        """The series as the fork's branch had it when this was proposed."""
        then = self.read(self.proposal.state_lease or self.proposal.state)
        stored = StoredSeries(ours.binding, then.state, then.record)
        bases = [*ours.series.bases, *self.read(self.proposal.state).record.bases]
        return current.follow(replace(ctx, notices=[]), stored, bases, tip=self.proposal.lease)

    def held_by(self, ours: Current) -> Published | None:
        """The version that `ours` last proposed or took in, unless it has gone back to the fork's branch."""
        repo, tip = self.remote.repo, ours.series.tip
        had = published.last_proposed(repo, ours.binding)
        states = (each.state for _, each in versions(self.publication))
        if not had or not any(history.reaches(repo, [had.state], state) for state in states):
            return None
        forks = (self.proposal.lease, self.remote.value(refs.HEADS + had.record.branch))
        for rewrite in reversed(ours.series.history):
            if tip == rewrite.new_tip and tip not in forks:
                if rewrite.summary == self.summary or tip == had.record.tip:
                    return had
                tip = rewrite.old_tip
        return None if tip in forks and tip != had.record.tip else had

    def is_in(self, ours: Current) -> bool:
        repo, had = self.remote.repo, self.held_by(ours)
        if not had or not history.reaches(repo, [had.state], self.proposal.state):
            return False
        added = self.there != self.tip or history.reaches(repo, [self.there], had.record.tip)
        return self.tip == had.record.tip or (added and history.reaches(repo, [ours.series.tip], self.there))


def versions(publication: Publication) -> list[tuple[str, Proposal]]:
    """Each head with what it proposed, the newest first."""
    manifests = (event.manifest for event in reversed(publication.events) if event.manifest)
    return [(each.head, each.proposal) for each in manifests if each.proposal]


def latest(log: PublicationLog, branch: str) -> Publication | None:
    """Also one that was pushed, and got no request. `branch` is the fork's, or the proposal's."""
    name = PROPOSALS + branch.removeprefix(PROPOSALS)
    every = [
        each for each in log.publications.values() if each.place.branch == name and each.manifest.proposal
    ]
    found = [each for each in every if each.state in ("open", "uncertain")] or every
    return found[-1] if found and found[-1].state not in ("closed", "merged", "promoted") else None


def find(remote: Remote, branch: str) -> OpenProposal | None:
    """One that the fork's branch has merged is over, whatever was last heard of its request."""
    repo, fork = remote.repo, refs.HEADS + branch.removeprefix(PROPOSALS)
    if not (found := latest(PublicationLog(repo, outbox.take_in(remote, REF, planning=True).commit), branch)):
        return None
    remote.fetch(own := refs.HEADS + found.place.branch, fork)
    there, tip = remote.value(own), remote.value(fork)
    if not there or (tip and history.reaches(repo, [tip], there)):
        return None
    return OpenProposal(found, versions(found)[0][1], remote, there)


def for_the_fork(series: Series) -> Series:
    return series.replacing(id=series.id.removeprefix(_PREFIX), branch=series.branch.removeprefix(PROPOSALS))


def for_its_branch(series: Series) -> Series:
    return series.replacing(id=_PREFIX + series.id, branch=PROPOSALS + series.branch)


def as_the_fork(repo: Repository, stored: StoredSeries) -> StoredSeries:
    """No ref moves."""
    series = for_the_fork(stored.record)
    if series == stored.record:
        return stored
    return StoredSeries(stored.binding, record.write(repo, series, [stored.state], "propose"), series)


def public_guesses(remote: Remote, series: Series, public: Series) -> list[Guess]:
    """The mark always goes. Where the remote never had the commits, it is on the patch as that is now."""
    now, off = {p.id: p.commit for p in (*public.patches, *public.disabled)}, {p.id for p in series.disabled}
    found = []
    for guess in (each for each in series.guesses if each.patch in now or each.patch not in off):
        if remote.lacks([guess.source, guess.commit], [public.tip]):
            made = commits.read(remote.repo, now.get(guess.patch, public.tip))
            source = guess.source if remote.has(guess.source) else made.oid
            guess = guess.replacing(source=source, onto=[*made.parents, made.oid][0], commit=made.oid)
        found.append(guess.replacing(name=public.name_of(guess)))
    return found
