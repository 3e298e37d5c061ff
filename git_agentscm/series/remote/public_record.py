"""The series' record as a remote gets it.

This clone's record keeps every tip that the branch has had. The published one descends only from earlier
publications, and keeps only tips that the remote has, so a commit that was amended or dropped stays here.
"""

from dataclasses import dataclass

from git_agentscm.git import commits, history, refs
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series.model import record
from git_agentscm.series.model.record import DisabledPatch, Patch, Rewrite, Series
from git_agentscm.series.remote.published import Published
from git_agentscm.store import recovery
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote


@dataclass(frozen=True)
class Public:
    record: Series
    state: str

    @property
    def disabled(self) -> list[str]:
        """The commits that go with the record, and are on no branch."""
        return [patch.commit for patch in self.record.disabled]


def public_commits(remote: Remote, tip: str, oids: list[str]) -> set[str]:
    """Those that the remote has, or gets with `tip`."""
    here = {oid for oid in oids if remote.repo.objects.info(oid)}
    return here - set(remote.lacks(here, [tip]))


def with_disabled_moved(remote: Remote, series: Series, theirs: Published | None) -> Series:
    """A disabled patch goes to every clone, but the tip that it was taken from may never have been published.
    It is then copied onto a commit that the remote has, so that nothing below it goes along.
    """
    repo = remote.repo
    own = commits.read_many(repo, [patch.commit for patch in series.disabled])
    if not own:
        return series
    places = {patch.id: patch.commit for patch in series.patches}
    earlier = {p.id: p.commit for p in (*theirs.record.patches, *theirs.record.disabled)} if theirs else {}
    bases = [rewrite.old_base for rewrite in reversed(series.history) if rewrite.old_base]
    public = public_commits(remote, series.tip, [*bases, *(p for commit in own for p in commit.parents)])
    merger, writer = Merger(repo), commits.private_writer(repo)

    def moved(patch: DisabledPatch, commit: commits.Commit) -> DisabledPatch:
        if public.issuperset(commit.parents):
            return patch
        below = commits.read(repo, earlier[patch.id]).parents if patch.id in earlier else ()
        tries = [
            *below,
            places.get(patch.after or "", series.base),
            series.tip,
            *(b for b in bases if b in public),
        ]
        for onto in commits.read_many(repo, list(dict.fromkeys(tries))):
            if (merge := merger.pick(commit, onto.tree, drivers=False)).clean and merge.tree != onto.tree:
                return patch.model_copy(update={"commit": writer.copy(commit, merge.tree, [onto.oid])})
        return patch

    return series.model_copy(update={"disabled": list(map(moved, series.disabled, own))})


def project(remote: Remote, series: Series, theirs: Published | None, state: str | None) -> Public:
    """`state` is a commit that holds `series`, if there is one yet."""
    repo = remote.repo
    sent = {rewrite.id: rewrite for rewrite in theirs.record.history} if theirs else {}
    new = [rewrite for rewrite in series.history if rewrite.id not in sent]
    named = [oid for rewrite in new for oid in (rewrite.old_tip, rewrite.new_tip)]
    below = {patch.id: commits.read(repo, patch.commit).parents for patch in series.disabled}
    named += [parent for parents in below.values() for parent in parents]
    public = public_commits(remote, series.tip, named)
    befores = {
        rewrite.id: record.read(repo, rewrite.before, f"the series before {rewrite.id}")
        for rewrite in new
        if rewrite.before and rewrite.old_tip in public
    }
    known: list[Patch] = [*theirs.record.disabled, *theirs.record.patches] if theirs else []
    known += [patch for before in befores.values() for patch in before.patches]
    known += [patch for patch in series.disabled if public.issuperset(below[patch.id])]
    told = {patch.id for patch in (*known, *series.patches)}
    names = {patch.name for patch in series.patches}

    def entry(rewrite: Rewrite) -> Rewrite | None:
        """None if it is only about patches or tips that the remote never had."""
        dropped = [patch for patch in rewrite.dropped if patch.id in told or patch.reason == "upstreamed"]
        replaces_public = rewrite.old_tip in public
        if not dropped and rewrite.old_base == rewrite.new_base and (rewrite.dropped or not replaces_public):
            return None
        none = "0" * len(series.tip)
        changes = {
            "old_tip": rewrite.old_tip if replaces_public else none,
            "new_tip": rewrite.new_tip if rewrite.new_tip in public else none,
            "before": _before(remote, befores.get(rewrite.id), theirs) if rewrite.before else None,
            "dropped": dropped,
            "lost_paths": [lost for lost in rewrite.lost_paths if lost.patch in names],
        }
        return rewrite.model_copy(update=changes)

    added = {rewrite.id: made for rewrite in new if (made := entry(rewrite))}
    entries = [found for each in series.history if (found := sent.get(each.id) or added.get(each.id))]
    result = series.as_published(known).model_copy(update={"history": entries})
    if theirs and result == theirs.record:
        return Public(result, theirs.state)
    kept = [theirs.state if theirs else None]
    for rewrite in added.values():
        kept += [rewrite.before, rewrite.old_tip if rewrite.has_old_tip else None]
    kept += [patch.commit for patch in result.disabled] + [result.folder.commit if result.folder else None]
    if state and result == series and set(commits.read(repo, state).parents) <= {*kept, series.tip}:
        return Public(result, state)
    return Public(result, record.write(repo, result, kept, "publish"))


def _before(remote: Remote, was: Series | None, theirs: Published | None) -> str | None:
    """What `range-diff` in another clone compares with: the patches then, or else as last published."""
    if not was or (theirs and (theirs.record.tip, theirs.record.patches) == (was.tip, was.patches)):
        return theirs.state if theirs else None
    bare = was.model_copy(
        update={
            "metadata": {},
            "disabled": [],
            "required_text": [],
            "history": [],
            "guesses": [],
            "shelved": [],
            "folder": None,
        }
    )
    return record.write(remote.repo, bare, [], "before a rewrite")


def tags(remote: Remote, public: Public, theirs: Series | None, new: list[RefUpdate]) -> list[RefUpdate]:
    """The recovery tags to create there. Those of earlier publications may have been pruned since."""
    repo = remote.repo
    here = refs.read(repo, recovery.TAGS) | {tag.ref: tag.new for tag in new}
    sent = {rewrite.id for rewrite in theirs.history} if theirs else set()
    found = []
    for rewrite in public.record.history:
        tag = here.get(rewrite.recovery_tag)
        if tag and rewrite.has_old_tip and rewrite.id not in sent and not remote.value(rewrite.recovery_tag):
            # A branch cannot point to a tag object.
            target = rewrite.old_tip if remote.prefix.startswith(refs.HEADS) else tag
            found.append(RefUpdate(ref=remote.name_of(rewrite.recovery_tag), old=None, new=target))
    return found


def remembered(remote: Remote, series: Series, state: str, public: Public, *, changed: bool) -> str:
    """This clone's next record, which descends from the published one. `state` is its present one."""
    if not changed and history.reaches(remote.repo, [state], public.state):
        return state
    if series == public.record:
        return public.state
    return record.write(remote.repo, series, [state, public.state], "publish")
