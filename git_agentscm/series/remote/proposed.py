"""The open proposal of a series: what it holds, and whether a branch here has all of that.

The proposal's own branch carries a second series, whose id and branch have a prefix. To the remote, that one
speaks as the series that it is proposed for.
"""

from dataclasses import dataclass, replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import PROPOSALS, series_id
from git_agentscm.forge.publication_log import REF, Publication, PublicationLog
from git_agentscm.forge.records import Proposal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import command_line, unmet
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
        return published.read(self.remote, self.proposal.series, state)

    def replaced(self, ctx: Context, ours: Current) -> Current:
        """The series as the fork's branch had it when this was proposed."""
        then = self.read(self.proposal.state_lease or self.proposal.state)
        then = after_merges(self.remote, then, self.proposal.lease)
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
    if not (found := latest(_log(remote), branch)):
        return None
    remote.fetch(own := refs.HEADS + found.place.branch, fork)
    there, tip = remote.value(own), remote.value(fork)
    if not there or (tip and history.reaches(repo, [tip], there)):
        return None
    return OpenProposal(found, versions(found)[0][1], remote, there)


def of_the_fork(remote: Remote, series: Series) -> Published | None:
    """The record that the remote has for `series`, whose refs have been fetched."""
    if not (state := remote.value(series.ref)):
        return None
    return after_merges(
        remote, published.read(remote, series.id, state), remote.value(refs.HEADS + series.branch)
    )


def after_merges(remote: Remote, theirs: Published, tip: str | None) -> Published:
    """A forge's button moves the branch to `tip` and leaves the record, which then lacks what only the
    proposal's says: above all, the patches that wait. Like promoting, the merge is the review of its guesses.
    """
    repo, old = remote.repo, theirs.record
    merged = _gained(remote, old.id, old.tip, tip) if tip else None
    if not merged or history.reaches(repo, [theirs.state], merged.state):
        return theirs
    series = published.read(remote, old.id, merged.state).record
    if merged.state_lease != theirs.state:  # More has been published since it was proposed.
        known = {patch.id for patch in old.disabled}
        off = {patch.id: patch for patch in series.disabled if patch.id not in known}
        patches = [patch for patch in old.patches if patch.id not in off]
        series = old.replacing(patches=patches, disabled=[*old.disabled, *off.values()])
    series = series.replacing(guesses=[])
    draft = commits.read(repo, record.write(repo, series, [theirs.state, merged.state], "merge a proposal"))
    # Every clone must arrive at the same commit, whenever it looks.
    writer = commits.Writer(repo, commits.read(repo, merged.state).author)
    return Published(writer.create(draft.tree, draft.parents, draft.message), series)


def refuse_unseen(remote: Remote, ours: Current, there: str) -> None:
    """Plain git brings a proposal's commits, and not what its record leaves to decide."""
    repo, series = remote.repo, ours.series
    found, had = _gained(remote, series.id, there, series.tip), published.last_proposed(repo, ours.binding)
    if not found or (had and history.reaches(repo, [had.state], found.state)):
        return
    theirs = published.read(remote, series.id, found.state).record
    if theirs.waiting or theirs.guesses:
        problem = "the branch has a proposal's commits, and the series lacks its guesses or waiting patches"
        raise unmet(problem, command_line("sync", "--proposal"))


def _gained(remote: Remote, series: str, old: str, new: str) -> Proposal | None:
    """The newest version of any proposal that a branch gains by moving from `old` to `new`."""
    if old == new or not remote.value(REF):
        return None
    gained = set(history.walk(remote.repo, [new], [old]))
    every = (each for found in reversed(_log(remote).publications.values()) for _, each in versions(found))
    return next((each for each in every if each.series == series and each.tip in gained), None)


def _log(remote: Remote) -> PublicationLog:
    return PublicationLog(remote.repo, outbox.take_in(remote, REF, planning=True).commit)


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
