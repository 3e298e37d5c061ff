"""Working out one publication: what the remote is to hold, and what this clone then records."""

from dataclasses import dataclass

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, committing, history, refs, remotes
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, command_line, count, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, operation, own_commits
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import Rewrite, Series
from git_agentscm.series.model.upstream import TAGS
from git_agentscm.series.remote import force_check, proposed, public_record, published
from git_agentscm.series.remote.published import Published
from git_agentscm.series.rewrite.steps import flatten
from git_agentscm.store import documents, journal, recovery, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote


@dataclass(frozen=True)
class PendingPush:
    """`series` is as this clone will have it, and `public` as the remote will."""

    id: str
    ours: Current
    series: Series
    public: Published
    fast_forward: bool
    remote: Remote
    # On the remote. Each `old` is a lease.
    branch: RefUpdate
    state: RefUpdate
    tags: list[RefUpdate]
    # In this clone. These are recorded before the push, so that a retry recognises the remote's state.
    before: list[RefUpdate]
    after: list[RefUpdate]


def prepare(
    ctx: Context, stored: StoredSeries, *, append: bool, replace: str | None, tip: str | None = None
) -> PendingPush:
    """`replace` is the start of a tip that the user has agreed to replace. `tip` stands for the branch's."""
    repo, remote = ctx.repo, Remote(ctx.repo, downstream(ctx.repo, stored))
    branch_ref, state_ref = refs.HEADS + stored.record.branch, remote.name_of(stored.record.ref)
    remote.fetch(branch_ref, stored.record.ref, unions.RESOLUTIONS, unions.EVIDENCE)
    actual, their_state = remote.value(branch_ref), remote.value(stored.record.ref)
    theirs = proposed.of_the_fork(remote, stored.record)
    ours = current.follow(ctx, stored, tip=tip)
    familiar = theirs is not None and history.reaches(repo, [stored.state], theirs.state)
    last = theirs if familiar else published.last_exchanged(repo, stored.binding)
    if not (replace and actual and actual.startswith(replace)):
        try:
            force_check.check(remote, ours, branch_ref, last, actual)
        except Error as error:
            if theirs and not familiar and (gone := _taken_out(theirs.record, ours.series)):
                error.message = f"on {remote.name}, someone has {gone}, and publishing would undo that"
            raise
        if theirs and not familiar and last and says_more(theirs.record, last.record, ours.series):
            message = (
                f"someone has changed the series' metadata on {remote.name}, and publishing would undo that"
            )
            details = RemoteDetails(remote.name, state_ref, last.state, their_state)
            raise Error(
                "remote_advanced", message, details=details, suggest=command_line("sync"), retryable=True
            )
    if theirs and not familiar:
        ours = published.join(ctx, stored, theirs)
    if actual:
        proposed.refuse_unseen(remote, ours, actual)
    if last:
        _mention_withdrawn(ctx, last, ours.series)

    operation_id, tip = journal.new_id(), ours.series.tip
    head = head_for(repo, tip, actual, append=append)
    if head != tip:
        operation.refuse_other_checkout(repo, stored.binding.branch)
    series = ours.series.replacing(tip=head)
    fast_forward = actual is None or history.reaches(repo, [head], actual)
    new_tags = []
    if actual and not fast_forward and not _is_kept(remote, series, actual):
        rewrite = Rewrite(
            id=operation_id,
            kind="publish",
            summary=f"replace {remote.name}/{series.branch}",
            time=documents.now(),
            old_tip=actual,
            new_tip=head,
        )
        series = series.replacing(history=[*series.history, rewrite])
        new_tags.append(recovery.tag(repo, operation_id, actual, f"{series.branch} before {rewrite.summary}"))
    series = _under_present_names(ctx, remote, series, theirs)
    if series.folder:
        from git_agentscm.series.files import folder

        line = flatten.line_up(ctx, ours.own, tip, series.patches).todo
        series = series.replacing(folder=folder.for_a_remote(repo, series, line))
    changed = series != ours.record
    public = public_record.project(remote, series, theirs, None if changed else ours.state)
    _keep_disabled_here(ctx, series, public.record)
    state = public_record.remembered(remote, series, ours.state, public, changed=changed)
    after = [published.exchanging(repo, remote.name, series.id, public.state)]
    if head != tip:
        after.append(RefUpdate(ref=stored.binding.ref, old=tip, new=head))
    return PendingPush(
        operation_id,
        ours,
        series,
        public,
        fast_forward,
        remote,
        branch=RefUpdate(ref=branch_ref, old=actual, new=head),
        state=RefUpdate(ref=state_ref, old=their_state, new=public.state),
        tags=public_record.tags(remote, public, theirs.record if theirs else None, new_tags),
        before=[*new_tags, RefUpdate(ref=series.ref, old=stored.state, new=state)],
        after=after,
    )


def _under_present_names(ctx: Context, remote: Remote, series: Series, theirs: Published | None) -> Series:
    names = public_record.outdated_names(remote, series, theirs)
    for patch in (each for each in (*series.patches, *series.disabled) if each.id in names):
        if series.documents and patch in series.patches:
            message = f"the generated documents have the name {patch.name}, from a subject that has changed"
            raise unmet(message, command_line("patch", "rename", patch.name, names[patch.id]))
        message = (
            f"{patch.name} goes by {names[patch.id]} once it is published, since its subject has changed."
        )
        ctx.notice("patch_renamed", message, patch=names[patch.id])
    base_name = series.base_name
    if not (theirs and theirs.record.base_name == base_name) and not refs.get(ctx.repo, f"{TAGS}{base_name}"):
        base_name = history.tagged(ctx.repo).get(series.base) if base_name else None
    return series.renaming(names).replacing(base_name=base_name)


def _keep_disabled_here(ctx: Context, series: Series, public: Series) -> None:
    sent = {patch.id for patch in public.disabled}
    if not (names := ", ".join(patch.name for patch in series.disabled if patch.id not in sent)):
        return
    if series.documents and (series.documents.ledger or series.documents.manifest):
        message = f"the generated documents list disabled patches that were never published: {names}"
        raise unmet(message, causes=["enable or drop them; nothing was pushed"])
    ctx.notice("patches_withheld", f"Disabled before they were ever published, and so kept here: {names}.")


def _taken_out(theirs: Series, ours: Series) -> str:
    """What their rewrites did to patches that we still have, in words."""
    known, here, there = ({each.id for each in some} for some in (ours.history, ours.patches, theirs.patches))
    found = [
        f"{patch.reason} the patch {patch.name}" + (f" ({rewrite.reason})" if rewrite.reason else "")
        for rewrite in theirs.history
        for patch in rewrite.dropped
        if rewrite.id not in known
        and patch.id in here - there
        and patch.reason in ("dropped", "disabled", "skipped", "squashed")
    ]
    return ", ".join(found[:3]) + (f" and {len(found) - 3} more" if found[3:] else "")


def _is_kept(remote: Remote, series: Series, tip: str) -> bool:
    """Whether a recovery tag that goes to the remote, or is there, reaches `tip`."""
    replaced = [rewrite.old_tip for rewrite in series.history if rewrite.old_tip != rewrite.new_tip]
    public = public_record.public_commits(remote, series.tip, replaced)
    return history.reaches(remote.repo, public, tip)


def says_more(theirs: Series, last: Series, ours: Series) -> bool:
    """Whether their record has changed in what no commit shows, and ours does not agree."""

    def said(series: Series) -> tuple[object, ...]:
        names = {patch.id: patch.name for patch in series.patches if patch.id in common}
        return names, series.metadata, series.disabled, series.documents, series.required_text, series.method

    common = set.intersection(*({patch.id for patch in series.patches} for series in (theirs, last, ours)))
    sent = ours.as_published([*theirs.patches, *theirs.disabled])
    return said(theirs) not in (said(last), said(ours), said(sent))


def _mention_withdrawn(ctx: Context, last: Published, series: Series) -> None:
    """Patches that plain git took off the branch. A rebase has already named those that it dropped."""
    known = {p.id for p in series.patches} | {p.id for rewrite in series.history for p in rewrite.dropped}
    if gone := [patch for patch in last.record.patches if patch.id not in known]:
        names = ", ".join(patch.name for patch in gone[:5]) + (", ..." if gone[5:] else "")
        message = f"The branch no longer has {count(len(gone), 'published patch')}: {names}."
        ctx.notice("patches_withdrawn", message, commits=[patch.commit for patch in gone])


def downstream(repo: Repository, stored: StoredSeries) -> str:
    bound, series = stored.binding, stored.record
    remote = binding.downstream(repo, bound)
    suggest = command_line("init", "--reconfigure", "--downstream-remote", "REMOTE")
    if remote is None or remote not in remotes.names(repo):
        problem = f"the remote {remote} no longer exists" if remote else "there is no remote to publish to"
        raise unmet(problem, suggest)
    pushed_to = remotes.shareable_url(repo, remotes.used_urls(repo, remote, push=True)[0])
    upstream = bound.upstream_remote
    same = upstream in remotes.names(repo) and pushed_to == remotes.shareable_url(
        repo, remotes.used_urls(repo, upstream, push=False)[0]
    )
    if same and series.upstream.ref == refs.HEADS + series.branch:
        message = f"{remote}/{series.branch} is upstream itself, and publishing there would replace it"
        raise unmet(message, suggest)
    return remote


def head_for(repo: Repository, tip: str, actual: str | None, *, append: bool) -> str:
    """What the remote's branch is to hold."""
    if actual is None or actual == tip:
        return tip
    there = commits.read(repo, actual)
    if own_commits.is_append_merge(repo, there) and there.parents[0] == tip:  # An earlier try arrived.
        return actual
    if not append or history.reaches(repo, [tip], actual):
        return tip
    message = (
        "Publish the rewritten series as a fast-forward\n\n"
        "The tree is that of the first parent. The second is the history that it replaces.\n\n"
        f"{own_commits.SUPERSEDES}: {actual}\n"
    )
    return committing.history_writer(repo).create(commits.tree_of(repo, tip), [tip, actual], message)
