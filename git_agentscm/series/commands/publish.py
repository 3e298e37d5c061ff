from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.command import Arguments, Change, Cli, Context, Plan
from git_agentscm.errors import Error, command_line, invalid
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model, Oid, Word
from git_agentscm.series import binding, current, delivery, lease, operation, published, record, shape
from git_agentscm.series.current import Stored
from git_agentscm.series.delivery import Delivery
from git_agentscm.series.record import Rewrite, Series
from git_agentscm.store import journal, oplog, recovery
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.records import PREFIX


class PublishArguments(Arguments):
    append: bool = Field(
        False,
        description="Publish a rewrite as a fast-forward, by a merge that has your tree and the old tip "
        "as its second parent.",
    )
    replace: Annotated[Word | None, Cli(metavar="COMMIT")] = Field(
        None,
        description="Replace the remote's branch although it holds other people's work, provided that "
        "its tip is COMMIT. That tip gets a recovery tag.",
    )


class Publication(Model):
    """`lease` is the tip that the remote's branch must still have; null means that it must not exist."""

    remote: str
    branch: str
    head: Oid
    patch_count: int
    lease: Oid | None
    fast_forward: bool
    up_to_date: bool
    recovery_tags: list[str]
    refspecs: list[str]
    leases: dict[str, Oid | None]


class PublishResult(Publication):
    type: Literal["publish"] = "publish"


class PublishPlan(Publication, Plan):
    type: Literal["publish_plan"] = "publish_plan"
    atomic: Literal[True] = True


def publish(ctx: Context, args: PublishArguments) -> Change[PublishPlan, PublishResult]:
    """The branch, the series' record and its recovery tags go in one atomic push, each under an explicit
    lease. If the remote's branch has a commit that this series never held, the commit is named and nothing
    is pushed. Publishing again after any failure is safe.
    """
    repo, stored = ctx.repo, current.require(ctx.repo)
    operation.refuse_unfinished(repo, stored.binding.series)
    remote = _downstream(repo, stored)
    destination = remotes.push_destination(repo, remote)
    prefix = published.configured_prefix(repo) or PREFIX
    branch_ref, state_ref = (
        refs.HEADS + stored.record.branch,
        published.remote_name(stored.record.ref, prefix),
    )
    listed = remotes.list_refs(repo, destination, branch_ref, state_ref, f"{prefix}/recovery/*")
    remotes.download(
        repo, destination, {ref: listed[ref] for ref in (branch_ref, state_ref) if ref in listed}
    )
    if ctx.planning:
        repo.quarantine()
    actual, their_state = listed.get(branch_ref), listed.get(state_ref)
    theirs = published.read(repo, remote, prefix, state_ref, their_state) if their_state else None

    ours = current.follow(ctx, stored)
    familiar = theirs is not None and history.reaches(repo, [stored.state], theirs.state)
    last = theirs.record if theirs and familiar else published.last_exchanged(repo, stored.binding)
    if not _knowingly_replaced(args.replace, actual):
        lease.check(repo, ours, remote, branch_ref, last.tip if last else None, actual)
    if theirs and not familiar:
        ours = published.join(ctx, stored, theirs)

    operation_id, tip = journal.new_id(), ours.series.tip
    head = _head(repo, tip, actual, append=args.append)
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
    replaced = [actual] if new_tags else []
    state = (
        ours.state
        if series == ours.record
        else record.write(repo, series, [ours.state, *replaced], "publish")
    )

    tags = _unpublished_tags(repo, series, new_tags, prefix, listed)
    updates = [
        RefUpdate(ref=branch_ref, old=actual, new=head),
        RefUpdate(ref=state_ref, old=their_state, new=state),
    ]
    parcel = Delivery(remote, destination, prefix, updates + tags)
    mirror = published.mirror_ref(remote, series.id)
    # Recorded before the push, so that a retry recognises the remote's state as ours.
    before = [*new_tags, RefUpdate(ref=series.ref, old=stored.state, new=state)]
    after = [RefUpdate(ref=mirror, old=refs.get(repo, mirror), new=state)]
    after += [RefUpdate(ref=stored.binding.ref, old=tip, new=head)] if head != tip else []
    local = [update for update in before + after if update.old != update.new]
    up_to_date = all(update.old == update.new for update in parcel.updates)
    sent = [] if up_to_date else parcel.updates
    facts = Publication(
        remote=remote,
        branch=series.branch,
        head=head,
        patch_count=len(series.patches),
        lease=actual,
        fast_forward=fast_forward,
        up_to_date=up_to_date,
        recovery_tags=[tag.ref for tag in tags],
        refspecs=[remotes.refspec(update.swap) for update in sent],
        leases={update.ref: update.old for update in sent},
    )

    def plan() -> PublishPlan:
        return PublishPlan(
            **dict(facts),
            reads=[f"refs on {remote}"],
            writes=[f"{update.ref} on {remote}" for update in sent if update.old != update.new],
            hooks=["pre-push"] if sent else [],
            ref_updates=local,
        )

    def apply() -> PublishResult:
        if sent and not their_state:
            delivery.refuse_hidden(repo, parcel)
        refs.swap(repo, [update.swap for update in before], "publish")
        if sent:
            delivery.send(repo, parcel, ours)
        refs.swap(repo, [update.swap for update in after], "publish")
        if sent or local:
            ctx.operation_id = operation_id
            entry = oplog.LogEntry(
                id=operation_id,
                kind="publish",
                subject=series.id,
                summary=f"publish to {remote}/{series.branch}",
                outcome="done",
                finished_at=journal.now(),
                branch=stored.binding.branch,
                ref_updates=local,
            )
            oplog.append(repo, entry, [state])
        return PublishResult(**dict(facts))

    return Change(plan, apply)


def _downstream(repo: Repository, stored: Stored) -> str:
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


def _knowingly_replaced(revision: str | None, actual: str | None) -> bool:
    if revision is None:
        return False
    if not all(digit in "0123456789abcdef" for digit in revision) or len(revision) < 7:
        raise invalid("replace", "--replace takes a commit id of at least 7 digits; a ref could move unseen")
    return actual is not None and actual.startswith(revision)


def _head(repo: Repository, tip: str, actual: str | None, *, append: bool) -> str:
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


def _unpublished_tags(
    repo: Repository, series: Series, new: list[RefUpdate], prefix: str, listed: dict[str, str]
) -> list[RefUpdate]:
    here = refs.read(repo, recovery.TAGS) | {tag.ref: tag.new for tag in new}
    tags = []
    for rewrite in series.history:
        ref = published.remote_name(rewrite.recovery_tag, prefix)
        if rewrite.recovery_tag in here and ref not in listed:
            # A branch cannot point to a tag object.
            target = rewrite.old_tip if prefix.startswith(refs.HEADS) else here[rewrite.recovery_tag]
            tags.append(RefUpdate(ref=ref, old=None, new=target))
    return tags
