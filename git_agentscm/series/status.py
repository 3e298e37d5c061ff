"""Where a series stands: against upstream, its remote and the working tree."""

from typing import Literal

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.series.checks import audit
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.model import active_patch, current, fixup_targets, operation, own_commits
from git_agentscm.series.model.active_patch import ActivePatch
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import DisabledPatch, Series
from git_agentscm.series.remote import published
from git_agentscm.series.rewrite import unfinished
from git_agentscm.series.rewrite.operation_status import OperationSummary, summarize
from git_agentscm.store import sightings
from git_agentscm.store.model import Model, Oid

PublicationState = Literal["never_published", "published", "changed"]


class UpstreamStatus(Model):
    """As last fetched. `new_commits` counts those that the base lacks; null means never fetched.
    `fetched_at` is null if git has no record of the time.
    """

    remote: str
    ref: str
    name: str
    url: str | None
    commit: Oid | None
    new_commits: int | None
    fetched_at: str | None

    @property
    def moves(self) -> bool:
        """Whether it is a remote's branch, and so can have moved on unseen."""
        return self.ref.startswith(refs.HEADS) and self.remote != binding.LOCAL


class DownstreamStatus(Model):
    """`published_tip` is what this clone last published or adopted.

    `new_commits` counts those on the remote's branch, as last fetched, that the series has never had.
    """

    remote: str | None
    branch: str
    published_tip: Oid | None
    new_commits: int
    state: PublicationState


class WorktreeStatus(Model):
    staged: list[str]
    unstaged: list[str]
    unmerged: list[str]
    untracked: list[str]


class SeriesStatus(Model):
    """`method` is how it takes upstream. `fixups` wait to be folded in, and `guessed` to be reviewed."""

    type: Literal["status"] = "status"
    repository: str
    branch: str
    detached: bool
    series: str
    base: Oid
    base_name: str | None
    tip: Oid
    patch_count: int
    merges: int
    method: Literal["rebase", "merge"]
    fixups: int
    guessed: list[str]
    upstream: UpstreamStatus
    downstream: DownstreamStatus
    worktree: WorktreeStatus
    operation: OperationSummary | None
    git_operation: str | None
    active: ActivePatch | None
    disabled: int
    waiting: list[DisabledPatch]
    check: CheckSummary


def of(ctx: Context) -> tuple[SeriesStatus, Current]:
    repo = ctx.repo
    changes = worktree.begin_changes(repo, untracked=True)
    now = current.load(ctx)
    series, link = now.series, now.link
    branch, seen = link.ref.removeprefix(refs.HEADS), link.latest_known(repo)
    journal = operation.unfinished(repo, series.id) if ctx.branch else unfinished.find(repo)
    if ctx.branch and journal and journal.operation.subject != series.id:
        journal = None
    selected = active_patch.read(repo, series)
    found = SeriesStatus.model_construct(
        repository=str(repo.cwd),
        branch=now.binding.branch,
        detached=refs.current_branch(repo) is None,
        series=series.id,
        base=series.base,
        base_name=series.base_name,
        tip=series.tip,
        patch_count=len(series.patches),
        merges=now.own.merges,
        method=series.method or "rebase",
        fixups=len(fixup_targets.of(repo, series.patches, now.own)),
        guessed=series.guessed,
        upstream=UpstreamStatus(
            remote=link.remote,
            ref=link.ref,
            name=link.name,
            url=series.upstream.url,
            commit=seen,
            new_commits=history.distance(repo, seen, series.base) if seen else None,
            fetched_at=sightings.fetched_at(repo, link.remote, branch, seen),
        ),
        downstream=_downstream(ctx, now),
        worktree=WorktreeStatus(**changes()._asdict()),
        operation=summarize(ctx, journal) if journal else None,
        active=selected.view if selected else None,
        disabled=len(series.disabled) - len(series.waiting),
        waiting=series.waiting,
        check=audit.of_branch(repo, now, remember=True),
        git_operation=worktree.gits_own_operation(repo),
    )
    return found, now


def _downstream(ctx: Context, now: Current) -> DownstreamStatus:
    bound, exchanged = now.binding, published.last_exchanged(ctx.repo, now.binding)
    remote, last = binding.downstream(ctx.repo, bound), exchanged.record if exchanged else None
    name = published.downstream_name(ctx.repo, now)
    fetched = refs.get(ctx.repo, f"refs/remotes/{remote}/{name}") if remote else None
    if fetched and name.startswith(binding.PROPOSALS):  # Its merge is made for the request alone.
        fetched = own_commits.without_append_merges(ctx.repo, fetched)
    known = [now.series.tip, now.state]
    return DownstreamStatus(
        remote=remote,
        new_commits=len(history.walk(ctx.repo, [fetched], known)) if fetched else 0,
        branch=name,
        published_tip=last.tip if last else None,
        state=_publication_state(now.series, last),
    )


def _publication_state(series: Series, last: Series | None) -> PublicationState:
    if last is None:
        return "never_published"
    return "published" if series.is_published_as(last) else "changed"
