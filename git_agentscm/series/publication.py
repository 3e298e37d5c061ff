"""Working out one publication: what the remote is to hold, and what this clone then records."""

from dataclasses import dataclass

from git_agentscm.command import Context
from git_agentscm.details import RemoteDetails
from git_agentscm.errors import Error, command_line, count
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.series import (
    binding,
    current,
    lease,
    operation,
    published,
    record,
    shape,
    shared_resolutions,
)
from git_agentscm.series.current import Current, Stored
from git_agentscm.series.delivery import Delivery
from git_agentscm.series.published import Published
from git_agentscm.series.record import Rewrite, Series
from git_agentscm.store import journal, namespace, recovery
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate


@dataclass(frozen=True)
class Draft:
    id: str
    ours: Current
    series: Series
    state: str
    fast_forward: bool
    delivery: Delivery
    # Recorded before the push, so that a retry recognises the remote's state as ours.
    before: list[RefUpdate]
    after: list[RefUpdate]


def prepare(ctx: Context, stored: Stored, *, append: bool, replace: str | None) -> Draft:
    """`replace` is the start of a tip that the user has agreed to replace."""
    repo, remote = ctx.repo, downstream(ctx.repo, stored)
    destination = remotes.push_destination(repo, remote)
    prefix = namespace.configured(repo) or PREFIX
    branch_ref = refs.HEADS + stored.record.branch
    state_ref = namespace.remote_name(stored.record.ref, prefix)
    shared_ref = namespace.remote_name(shared_resolutions.REF, prefix)
    listed = remotes.list_refs(repo, destination, branch_ref, state_ref, shared_ref, f"{prefix}/recovery/*")
    remotes.download(repo, destination, {r: listed[r] for r in (branch_ref, state_ref) if r in listed})
    if ctx.planning:
        repo.quarantine()
    actual, their_state = listed.get(branch_ref), listed.get(state_ref)
    theirs = published.read(repo, remote, prefix, state_ref, their_state) if their_state else None

    ours = current.follow(ctx, stored)
    familiar = theirs is not None and history.reaches(repo, [stored.state], theirs.state)
    last = theirs if familiar else published.last_exchanged(repo, stored.binding)
    if not (replace and actual and actual.startswith(replace)):
        lease.check(repo, ours, remote, branch_ref, last, actual)
        if theirs and not familiar and last and _says_more(theirs.record, last.record, ours.series):
            message = f"someone has changed the series' metadata on {remote}, and publishing would undo that"
            details = RemoteDetails(remote, state_ref, last.state, their_state)
            raise Error(
                "remote_advanced", message, details=details, suggest=command_line("sync"), retryable=True
            )
    if theirs and not familiar:
        ours = published.join(ctx, stored, theirs)
    if last:
        _mention_withdrawn(ctx, last, ours.series)

    operation_id, tip = journal.new_id(), ours.series.tip
    head = head_for(repo, tip, actual, append=append)
    if head != tip:
        operation.refuse_other_checkout(repo, stored.binding.branch)
    series = ours.series.model_copy(update={"tip": head})
    fast_forward = actual is None or history.reaches(repo, [head], actual)
    new_tags = []
    if actual and not fast_forward and not history.reaches(repo, (r.old_tip for r in series.history), actual):
        summary = f"replace {remote}/{series.branch}"
        rewrite = Rewrite(
            id=operation_id, kind="publish", summary=summary, time=journal.now(), old_tip=actual, new_tip=head
        )
        series = series.model_copy(update={"history": [*series.history, rewrite]})
        new_tags.append(recovery.tag(repo, operation_id, actual, f"{remote}/{series.branch} before publish"))
    state = ours.state
    if series != ours.record:
        state = record.write(repo, series, [ours.state, actual if new_tags else None], "publish")

    # The remote has had the tags of these, and may have been pruned since.
    there = {rewrite.id for rewrite in theirs.record.history} if theirs else set()
    updates = [
        RefUpdate(ref=branch_ref, old=actual, new=head),
        RefUpdate(ref=state_ref, old=their_state, new=state),
        *unpublished_tags(repo, [r for r in series.history if r.id not in there], new_tags, prefix, listed),
    ]
    _, shared = (
        shared_resolutions.exchange(repo, destination, prefix, listed)
        if refs.get(repo, shared_resolutions.REF)
        else (None, None)
    )
    updates += [shared] if shared and shared.old != shared.new else []
    mirror = published.mirror_ref(remote, series.id)
    before = [*new_tags, RefUpdate(ref=series.ref, old=stored.state, new=state)]
    after = [RefUpdate(ref=mirror, old=refs.get(repo, mirror), new=state)]
    after += [RefUpdate(ref=stored.binding.ref, old=tip, new=head)] if head != tip else []
    parcel = Delivery(remote, destination, prefix, updates)
    return Draft(operation_id, ours, series, state, fast_forward, parcel, before, after)


def _says_more(theirs: Series, last: Series, ours: Series) -> bool:
    """Whether their record has changed in what no commit shows, and ours does not agree."""

    def said(series: Series) -> tuple[object, ...]:
        names = {patch.id: patch.name for patch in series.patches if patch.id in common}
        return names, series.metadata, series.disabled, series.documents, series.required_text

    common = set.intersection(*({patch.id for patch in series.patches} for series in (theirs, last, ours)))
    return said(theirs) not in (said(last), said(ours))


def _mention_withdrawn(ctx: Context, last: Published, series: Series) -> None:
    """Patches that plain git took off the branch. A rebase has already named those that it dropped."""
    known = {p.id for p in series.patches} | {p.id for rewrite in series.history for p in rewrite.dropped}
    if gone := [patch for patch in last.record.patches if patch.id not in known]:
        names = ", ".join(patch.name for patch in gone[:5]) + (", ..." if gone[5:] else "")
        message = f"The branch no longer has {count(len(gone), 'published patch')}: {names}."
        ctx.notice("patches_withdrawn", message, commits=[patch.commit for patch in gone])


def downstream(repo: Repository, stored: Stored) -> str:
    bound, series = stored.binding, stored.record
    remote = binding.downstream(repo, bound)
    suggest = command_line("init", "--reconfigure", "--downstream-remote", "REMOTE")
    if remote is None or remote not in remotes.names(repo):
        problem = f"the remote {remote} no longer exists" if remote else "there is no remote to publish to"
        raise Error("precondition_failed", problem, suggest=suggest)
    pushed_to = remotes.shareable_url(repo, repo.text("remote", "get-url", "--push", "--", remote))
    upstream = bound.upstream_remote
    same = upstream in remotes.names(repo) and pushed_to == remotes.shareable_url(
        repo, repo.text("remote", "get-url", "--", upstream)
    )
    if same and series.upstream.ref == refs.HEADS + series.branch:
        message = f"{remote}/{series.branch} is upstream itself, and publishing there would replace it"
        raise Error("precondition_failed", message, suggest=suggest)
    return remote


def head_for(repo: Repository, tip: str, actual: str | None, *, append: bool) -> str:
    """What the remote's branch is to hold."""
    if actual is None or actual == tip:
        return tip
    there = commits.read(repo, actual)
    if shape.is_append_merge(repo, there) and there.parents[0] == tip:  # An earlier try arrived.
        return actual
    if not append or history.reaches(repo, [tip], actual):
        return tip
    message = (
        "Publish the rewritten series as a fast-forward\n\n"
        "The tree is that of the first parent. The second is the history that it replaces.\n\n"
        f"{shape.SUPERSEDES}: {actual}\n"
    )
    return commits.history_writer(repo).create(commits.tree_of(repo, tip), [tip, actual], message)


def unpublished_tags(
    repo: Repository, rewrites: list[Rewrite], new: list[RefUpdate], prefix: str, listed: dict[str, str]
) -> list[RefUpdate]:
    here = refs.read(repo, recovery.TAGS) | {tag.ref: tag.new for tag in new}
    tags = []
    for rewrite in rewrites:
        ref = namespace.remote_name(rewrite.recovery_tag, prefix)
        if rewrite.recovery_tag in here and ref not in listed:
            # A branch cannot point to a tag object.
            target = rewrite.old_tip if prefix.startswith(refs.HEADS) else here[rewrite.recovery_tag]
            tags.append(RefUpdate(ref=ref, old=None, new=target))
    return tags
