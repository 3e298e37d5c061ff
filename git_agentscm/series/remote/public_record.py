"""The series' record as a remote gets it.

This clone's record keeps every tip, name and patch that the branch has had. The published one descends only
from earlier publications, and says only what is there now or what the remote has had.
"""

import re

from git_agentscm.git import commits, diffs, history, refs, text
from git_agentscm.git.errors import Error
from git_agentscm.series.model import record
from git_agentscm.series.model.record import DroppedPatch, Patch, PatchFolder, Rewrite, Series
from git_agentscm.series.remote.published import Published
from git_agentscm.store import recovery
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote

# The words of a summary that name nothing.
_PLAIN = {"to", "into", "off", "onto", "with", "from", "the", "undo", "redo", "rebase", "merge", "replace"}


def public_commits(remote: Remote, tip: str, oids: list[str]) -> set[str]:
    """Those that the remote has, or gets with `tip`."""
    here = {oid for oid in oids if remote.repo.objects.info(oid)}
    return here - set(remote.lacks(here, [tip]))


def outdated_names(remote: Remote, series: Series, theirs: Published | None) -> dict[str, str]:
    """By id, new names for the patches that are named after a subject which they no longer have, and which
    the remote never had. An id is the start of the commit that a patch was named after.
    """
    repo, every = remote.repo, [*series.patches, *series.disabled]
    there = {(p.id, p.name) for p in (*theirs.record.patches, *theirs.record.disabled)} if theirs else set()
    taken, found = {patch.name for patch in every}, {}
    for patch in every:
        if (patch.id, patch.name) in there or _is_named_after(patch, patch.subject):
            continue
        first = repo.objects.info(f"{patch.id[:12]}^{{commit}}")
        is_outdated = first and _is_named_after(patch, commits.read(repo, first.oid).subject)
        if first and is_outdated and not remote.has(first.oid):
            found[patch.id] = text.claim_name(text.slug(patch.subject), taken)
    return found


def _is_named_after(patch: Patch, subject: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(text.slug(subject))}(-[0-9]+)?", patch.name))


def project(remote: Remote, series: Series, theirs: Published | None, state: str | None) -> Published:
    """`state` is a commit that holds `series`, if there is one yet."""
    repo = remote.repo
    sent = {rewrite.id: rewrite for rewrite in theirs.record.history} if theirs else {}
    new = [rewrite for rewrite in series.history if rewrite.id not in sent]
    named = [oid for rewrite in new for oid in (rewrite.old_tip, rewrite.new_tip)]
    public = public_commits(remote, series.tip, [*named, *(patch.commit for patch in series.disabled)])
    befores = {
        rewrite.id: record.read(repo, rewrite.before, f"the series before {rewrite.id}")
        for rewrite in new
        if rewrite.before and rewrite.old_tip in public
    }
    earlier: list[Patch] = [*theirs.record.disabled, *theirs.record.patches] if theirs else []
    known = [*(patch for before in befores.values() for patch in before.patches), *earlier]
    if series.waiting:
        _refuse_what_lies_below(remote, series, known)
    result = series.as_published([*known, *(patch for patch in series.disabled if patch.commit in public)])
    subjects = {patch.id: patch.subject for patch in known}
    names = {key: text.slug(subject) for key, subject in subjects.items()}
    names |= {patch.id: patch.name for patch in (*earlier, *result.disabled, *result.patches)}
    live = {patch.id: patch.name for patch in series.patches}
    branches = [
        f"{series.upstream.remote}/{series.upstream.ref.split('/', 2)[2]}",
        f"{remote.name}/{series.branch}",
    ]
    words = {*_PLAIN, *names.values(), *branches, series.base_name}

    def told(patch: DroppedPatch) -> DroppedPatch | None:
        """In the words that the remote knows it by, or that upstream does."""
        taker = patch.upstream_commit
        subject = subjects.get(patch.id) or (taker and commits.read(repo, taker).subject)
        if not subject or patch.id in live:
            return None
        return patch.replacing(name=names.get(patch.id) or text.slug(subject), subject=subject)

    def entry(rewrite: Rewrite) -> Rewrite | None:
        """None if it is only about patches or tips that the remote never had."""
        dropped, was_public = list(filter(None, map(told, rewrite.dropped))), rewrite.old_tip in public
        replaces = was_public and rewrite.old_tip != rewrite.new_tip
        if not dropped and not replaces and rewrite.old_base == rewrite.new_base:
            return None
        none = "0" * len(series.tip)
        is_plain = set(re.split(",? ", rewrite.summary)) <= {*words, rewrite.kind}
        lost = [each for each in rewrite.lost_paths if was_public and each.patch in live.values()]
        return rewrite.replacing(
            summary=rewrite.summary if is_plain else rewrite.kind,
            reason=rewrite.reason if len(dropped) == len(rewrite.dropped) else None,
            old_tip=rewrite.old_tip if was_public else none,
            new_tip=rewrite.new_tip if rewrite.new_tip in public else none,
            before=rewrite.before and _before(remote, befores.get(rewrite.id), result, names, theirs),
            dropped=dropped,
            lost_paths=lost,
        )

    added = {rewrite.id: made for rewrite in new if (made := entry(rewrite))}
    entries = [found for each in series.history if (found := sent.get(each.id) or added.get(each.id))]
    result = result.replacing(history=entries, folder=_folder(remote, series, result, theirs))
    if theirs and result == theirs.record:
        return theirs
    kept = [theirs.state if theirs else None]
    for rewrite in added.values():
        kept += [rewrite.before, rewrite.old_tip if rewrite.has_old_tip else None]
    kept += [patch.commit for patch in result.disabled] + [result.folder.commit if result.folder else None]
    if state and result == series and set(commits.read(repo, state).parents) <= {*kept, series.tip}:
        return Published(state, result)
    return Published(record.write(repo, result, kept, "publish"), result)


def _refuse_what_lies_below(remote: Remote, series: Series, public: list[Patch]) -> None:
    """A waiting patch takes its ancestors along, of which one may since have been amended or dropped."""
    repo, waiting = remote.repo, [patch.commit for patch in series.waiting]
    taken = (p.commit for rewrite in series.history for p in rewrite.dropped if p.upstream_commit)
    meant = [*waiting, *(p.commit for p in (*series.patches, *public)), *filter(repo.objects.info, taken)]
    leaving = [c for c in commits.read_many(repo, remote.lacks(waiting, [series.tip])) if not c.parents[1:]]
    ids = diffs.patch_ids(repo, [*meant, *(commit.oid for commit in leaving)], context=0)
    known = {(ids.get(commit.oid), commit.message) for commit in commits.read_many(repo, meant)}
    if stray := next((c for c in leaving if (ids.get(c.oid), c.message) not in known), None):
        problem = (
            f"a waiting patch rests on {stray.oid[:10]}, which was never published and has since changed"
        )
        raise Error("patches_waiting", problem, causes=["enable, drop or disable it; nothing was sent"])


def _folder(remote: Remote, series: Series, public: Series, theirs: Published | None) -> PatchFolder | None:
    """Without the files that are gone. That of a disabled patch is as the remote has had it."""
    if not series.folder or not public.folder:
        return None
    from git_agentscm.series.files import folder, listing

    repo, was = remote.repo, theirs.record.folder if theirs else None
    known, own = was.known if was else {}, folder.contents(repo, series.folder)
    off = {file.name for file in public.folder.files if file.patch in {p.id for p in public.disabled}}
    gone = series.folder.known.keys() - {public.folder.listing, *(file.name for file in public.folder.files)}
    files = {name: text for name, text in own.items() if name not in gone | off}
    files |= {name: text for name, text in (folder.contents(repo, was) if was else {}).items() if name in off}
    if (name := public.folder.listing) in files:
        rows = files[name].splitlines(keepends=True)
        files[name] = b"".join(
            row for row in rows if listing.commented_out(row).isdisjoint(gone - known.keys())
        )
    digests = {name: some for name, some in series.folder.known.items() if name in known or name not in gone}
    return folder.holding(repo, public.folder.replacing(known=digests), files)


def _before(
    remote: Remote, was: Series | None, now: Series, names: dict[str, str], theirs: Published | None
) -> str | None:
    """What `range-diff` in another clone compares with: the patches then, or else as last published."""
    if not was or (theirs and theirs.record.tip == was.tip):
        return theirs.state if theirs else None
    taken = set[str]()
    bare = Series(
        **now.model_dump(include={"id", "branch", "upstream", "documents", "method"}),
        **was.model_dump(include={"base", "other_bases", "tip"}),
        patches=[p.replacing(name=text.claim_name(names[p.id], taken)) for p in was.patches],
    )
    return record.write(remote.repo, bare, [], "before a rewrite")


def tags(remote: Remote, public: Published, theirs: Series | None, new: list[RefUpdate]) -> list[RefUpdate]:
    """The recovery tags to create there. Those of earlier publications may have been pruned since."""
    repo = remote.repo
    here = refs.read(repo, recovery.TAGS) | {tag.ref: tag.new for tag in new}
    sent = {rewrite.id for rewrite in theirs.history} if theirs else set()
    found = []
    for rewrite in public.record.history:
        tag = here.get(rewrite.recovery_tag)
        if tag and rewrite.has_old_tip and rewrite.id not in sent and not remote.value(rewrite.recovery_tag):
            said = recovery.reworded(repo, tag, f"{public.record.branch} before {rewrite.summary}")
            # A branch cannot point to a tag object.
            target = rewrite.old_tip if remote.prefix.startswith(refs.HEADS) else said
            found.append(RefUpdate(ref=remote.name_of(rewrite.recovery_tag), old=None, new=target))
    return found


def remembered(remote: Remote, series: Series, state: str, public: Published, *, changed: bool) -> str:
    """This clone's next record, which descends from the published one. `state` is its present one."""
    if not changed and history.reaches(remote.repo, [state], public.state):
        return state
    if series == public.record:
        return public.state
    return record.write(remote.repo, series, [state, public.state], "publish")
