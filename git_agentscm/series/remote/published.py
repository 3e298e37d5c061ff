"""The series as a remote has it, and as this clone last published or adopted it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import SERIES, Binding, chosen_name, downstream, series_id
from git_agentscm.git import commits, history, refs
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, record
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import DisabledPatch, Rewrite, Series
from git_agentscm.store import documents, recovery
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote

# With this ending, which no series' id has, a mirror is of the series' proposal.
PROPOSED = "%proposed"


class Published(NamedTuple):
    state: str
    record: Series

    @property
    def disabled(self) -> list[str]:
        """The commits that go with the record, and are on no branch."""
        return [patch.commit for patch in self.record.disabled]


def mirror_ref(remote: str, series: str) -> str:
    """The state that we last published or adopted. A fetch never moves it."""
    return f"{PREFIX}/remotes/{remote}/series/{series}"


def exchanging(repo: Repository, remote: str, series: str, state: str | None) -> RefUpdate:
    """The update that makes `state` the one that we last published or adopted."""
    return RefUpdate(ref=(ref := mirror_ref(remote, series)), old=refs.get(repo, ref), new=state)


def last_exchanged(repo: Repository, binding: Binding) -> Published | None:
    remote = downstream(repo, binding)
    ref = remote and mirror_ref(remote, binding.series)
    state = ref and refs.get(repo, ref)
    return Published(state, record.read(repo, state, ref)) if ref and state else None


def last_proposed(repo: Repository, binding: Binding) -> Published | None:
    """The version of its proposal that this series last made or took in."""
    return last_exchanged(repo, binding._replace(series=binding.series + PROPOSED))


def downstream_name(repo: Repository, stored: StoredSeries) -> str:
    """The name to publish under. Until the remote has had it, it follows `git branch -m`."""
    bound, recorded = stored.binding, stored.record.branch
    if recorded in (bound.branch, chosen_name(repo, bound.branch)):
        return recorded
    fetched = refs.get(repo, f"refs/remotes/{downstream(repo, bound)}/{recorded}")
    if fetched or last_exchanged(repo, bound):
        return recorded
    return bound.branch if refs.renamed(repo).get(recorded) == bound.branch else recorded


def read(remote: Remote, key: str, state: str) -> Published:
    """Validate a state that was just downloaded for the series with this id."""
    repo, where = remote.repo, f"{remote.name_of(SERIES + key)} on {remote.name}"
    found = repo.objects.info(state)
    if not found or found.kind != "commit":
        raise documents.damaged(where, "it is not a commit")
    series = record.read(repo, state, where)
    if series.id != key:
        raise documents.damaged(where, f"it holds another series, {series.id}")
    if not refs.is_valid(repo, refs.HEADS + series.branch) or not refs.is_valid(repo, series.upstream.ref):
        raise documents.damaged(where, "it names a branch that git does not allow")
    for oid in (*series.bases, *(patch.commit for patch in (*series.patches, *series.disabled))):
        if not (found := repo.objects.info(oid)) or found.kind != "commit":
            raise documents.damaged(where, f"{oid} is not a commit that came with it")
    if series.folder and series.folder.commit not in commits.read(repo, state).parents:
        raise documents.damaged(where, "its folder of patches did not come with it")
    return Published(state, series)


def search(remote: Remote, branches: Sequence[str]) -> Published | None:
    """The series published for the first of `branches` that has one."""
    for branch in branches:
        # Only ids that this branch's could be, so that another series' damage does not stand in its way.
        ours = re.compile(f"/series/({re.escape(series_id(branch))}(-[0-9]+)?)$")
        for key in [named[1] for named in map(ours.search, remote.listed) if named]:
            remote.fetch(SERIES + key)
            state = remote.value(SERIES + key)
            if state and (found := read(remote, key, state)).record.branch == branch:
                return found
    return None


def missing_tags(remote: Remote, rewrites: Sequence[Rewrite]) -> list[RefUpdate]:
    """Each recent recovery tag that this clone lacks: as the remote has it, or else made again."""
    repo, by_id = remote.repo, {rewrite.id: rewrite for rewrite in rewrites}
    here, tags = refs.read(repo, recovery.TAGS), {}
    recent = [by_id[key] for key in sorted(by_id)[-recovery.FETCHED :]]
    for rewrite in (each for each in recent if not recovery.was_pruned(repo, each.id)):
        tip = None if rewrite.recovery_tag in here else repo.objects.info(rewrite.old_tip)
        if not tip or tip.kind != "commit":
            continue
        oid = remote.value(rewrite.recovery_tag)
        peeled = oid and oid != tip.oid and repo.objects.info(f"{oid}^{{}}")
        if peeled and peeled.oid == tip.oid:
            tags[rewrite.id] = RefUpdate(ref=rewrite.recovery_tag, old=None, new=oid)
        else:
            tags[rewrite.id] = recovery.tag(repo, rewrite.id, tip.oid, f"before {rewrite.summary}")
    return list(tags.values())


def join(ctx: Context, ours: StoredSeries, theirs: Published) -> Current:
    """Our branch under the names that someone else published, with the history of both.

    The caller has made sure that the branch holds their work.
    """
    repo = ctx.repo
    last = last_exchanged(repo, ours.binding)
    if history.reaches(repo, [theirs.state], ours.state):
        state, merged = theirs.state, theirs.record
    else:
        tip = current.tip_of(repo, ours.binding.branch)
        on_theirs = history.reaches(repo, [tip], theirs.record.tip)
        on_ours = history.reaches(repo, [tip], ours.record.tip)
        is_behind = (
            last
            and ours.record.is_published_as(last.record)
            and history.reaches(repo, [theirs.state], last.state)
        )
        basis = ours.record
        if is_behind or (on_theirs and not on_ours):
            basis = _with_what_stayed(theirs.record, ours.record, last.record.disabled if last else [])
        both = joint_history(theirs.record, ours.record)
        merged = basis.replacing(history=both, guesses=ours.record.guesses, shelved=ours.record.shelved)
        state = record.write(repo, merged, [ours.state, theirs.state], "join the published series")
    return current.follow(ctx, StoredSeries(ours.binding, state, merged))


def joint_history(theirs: Series, ours: Series) -> list[Rewrite]:
    """Where both have a rewrite, ours says more of it."""
    rewrites = {rewrite.id: rewrite for rewrite in (*theirs.history, *ours.history)}
    return sorted(rewrites.values(), key=lambda rewrite: rewrite.time)


def _with_what_stayed(theirs: Series, ours: Series, last: list[DisabledPatch]) -> Series:
    """Their record, and the disabled patches that only this clone has in that form."""
    elsewhere = {patch.id for patch in last} - {patch.id for patch in theirs.disabled}
    own = {p.id: p for p in ours.disabled if p not in last and p.id not in elsewhere}
    disabled = {patch.id: patch for patch in theirs.disabled} | own
    metadata = {key: value for key, value in ours.metadata.items() if key in own} | theirs.metadata
    return theirs.replacing(disabled=list(disabled.values()), metadata=metadata)
