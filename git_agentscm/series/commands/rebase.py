from concurrent.futures import Future
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Change, Cli, Committing, Context, Plan
from git_agentscm.git import commits, history, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series.generated import bookkeeping
from git_agentscm.series.model import binding, current, operation, own_commits, patch_identity, upstream
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate, RewriteProgress
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Patch
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.rewrite import dependents, flatten, report, sequencer, uncommitted_work
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.store.model import Oid, Word


class RebaseArguments(Committing):
    onto: Annotated[Word | None, Cli(("-o", "--onto"), "REV")] = Field(
        None, description="The new base. Without it, upstream is fetched and its tip is the new base."
    )
    autostash: bool | None = Field(
        None,
        description="Set uncommitted changes aside, and put them back at the end. Default: rebase.autoStash.",
    )
    dependents: bool = Field(False, description="Also move the local branches that were built on the series.")


class RebasePlan(Plan):
    """`subjects` has the subject of each upstream commit that `patches` names."""

    type: Literal["rebase_plan"] = "rebase_plan"
    branch: str | None
    initialized: bool
    onto: str | None
    target: str
    up_to_date: bool
    old_base: Oid
    new_base: Oid
    old_tip: Oid
    flattened_merges: int
    dependents: list[str]
    patches: list[PatchFate]
    subjects: dict[str, str]


@dataclass(frozen=True)
class _Job:
    target: NewBase
    tip: str
    own: OwnCommits
    patches: list[Patch]
    # Only a forecast can do without.
    series: Current | None

    @property
    def up_to_date(self) -> bool:
        return self.target.commit == self.own.base and not self.own.merges


def rebase(ctx: Context, args: RebaseArguments) -> Change[RebasePlan, RebaseResult]:
    """Patches are replayed in memory, and the files are checked out once. A patch that upstream took is
    dropped, and the commit that took it is named. At a conflict the rebase stops with git's own markers and
    index stages; the branch moves only at the end, and its old tip gets a recovery tag.

    With -n, nothing is touched and every patch's fate is shown: clean, conflict, blocked (it only needs an
    earlier patch that conflicts) or upstreamed. That works with uncommitted changes, and with --onto it needs
    no init.
    """
    repo = ctx.repo
    changes = repo.background.submit(
        lambda: worktree.WorktreeChanges([], [], [], []) if ctx.planning else worktree.changes(repo)
    )
    job = _prepare(ctx, args.onto)
    return Change(lambda: _forecast(ctx, job, args), lambda: _run(ctx, job, changes, args))


def _prepare(ctx: Context, onto: str | None) -> _Job:
    repo = ctx.repo
    stored = current.find(repo) if ctx.planning and onto else current.require(repo)
    if stored and not ctx.planning:
        operation.refuse_unfinished(repo, stored.binding.series)
        operation.refuse_unless_ours_to_move(repo, stored.binding)
    target = upstream.find(ctx, stored.link if stored else None, onto, "onto")
    if stored and not (ctx.planning and _is_detached_elsewhere(ctx, stored)):
        now = current.follow(ctx, stored, [target.commit])
        if onto:
            _refuse_own_history(ctx, now, target)
        _mention_left_behind(ctx, now, target)
        return _Job(target, now.series.tip, now.own, now.series.patches, now)
    tip = repo.resolve("HEAD")
    if tip is None:
        raise Error("precondition_failed", "HEAD has no commits", suggest="git status")
    found = own_commits.measure(repo, tip, [target.commit])
    return _Job(target, tip, found, patch_identity.patches_for(found.commits, {}), None)


def _refuse_own_history(ctx: Context, now: Current, target: NewBase) -> None:
    """On such a base the patches would count as upstream's, and the next rebase would leave them behind."""
    repo, old = ctx.repo, now.record
    is_own = target.commit in now.own.parents
    if not is_own and (target.tag or target.commit in old.bases):
        return
    remote = binding.downstream(repo, now.binding)
    published = refs.get(repo, f"refs/remotes/{remote}/{old.branch}") == target.commit
    patched = old.patches and history.reaches(repo, [target.commit], old.patches[0].commit)
    if (is_own or published or patched) and not history.reaches(
        repo, current.upstream_branches(repo, now), target.commit
    ):
        issue = f"{target.name} holds the series' own commits, and the new base must be upstream's"
        raise invalid("onto", issue, command_line("sync") if published and not is_own else None)


def _mention_left_behind(ctx: Context, now: Current, target: NewBase) -> None:
    repo = ctx.repo
    left = history.walk(repo, now.own.footings, [target.commit], "--no-merges")
    if left and (seen := now.link.last_seen(repo)):
        left = history.walk(repo, now.own.footings, [target.commit, seen], "--no-merges")
    if left:
        first = commits.read(repo, left[0])
        ctx.notice(
            "commits_left_behind",
            f"The old base has {count(len(left), 'commit')} that neither {target.name} nor upstream has, "
            f"such as {first.oid[:10]} {first.subject}. A rebase carries only the patches above the base.",
            commits=left,
        )


def _is_detached_elsewhere(ctx: Context, stored: current.StoredSeries) -> bool:
    repo = ctx.repo
    if refs.current_branch(repo) or operation.unfinished(repo, None):
        return False
    return repo.resolve("HEAD") != refs.get(repo, stored.binding.ref)


def _forecast(ctx: Context, job: _Job, args: RebaseArguments) -> RebasePlan:
    from git_agentscm.series.rewrite import forecast

    repo = ctx.repo
    merger = Merger(repo)
    line = flatten.line_up(ctx, merger, job.own, job.tip, job.patches)
    todo = (
        bookkeeping.moved_last(repo, line.todo, job.series.series, job.series.series)
        if job.series
        else line.todo
    )
    found = forecast.fates(ctx, merger, job.own.base, job.target.commit, todo)
    following = (
        dependents.find(repo, job.series.series)
        if args.dependents and job.series and not job.up_to_date
        else {}
    )
    fates = report.in_order([*line.dropped, *found], job.patches)
    report.warn_of_resemblance(ctx, fates)
    moved = [job.series.binding.ref, job.series.series.ref] if job.series else []
    return RebasePlan(
        branch=job.series.binding.branch if job.series else refs.current_branch(repo),
        initialized=job.series is not None,
        onto=args.onto,
        dependents=[ref.removeprefix(refs.HEADS) for ref in following],
        target=job.target.name,
        up_to_date=job.up_to_date,
        old_base=job.own.base,
        new_base=job.target.commit,
        old_tip=job.tip,
        flattened_merges=job.own.merges,
        patches=fates,
        subjects=report.subjects(repo, fates),
        reads=[job.target.name, *moved],
        writes=[] if job.up_to_date else [*moved, "a recovery tag", "the index and files"],
        hooks=[] if job.up_to_date else ["pre-rebase", "post-rewrite"],
    )


def _run(
    ctx: Context, job: _Job, changes: Future[worktree.WorktreeChanges], args: RebaseArguments
) -> RebaseResult:
    repo, now, target = ctx.repo, job.series, job.target
    assert now
    if job.up_to_date:
        return RebaseResult(
            branch=now.binding.branch,
            target=target.name,
            up_to_date=True,
            old_base=target.commit,
            new_base=target.commit,
            old_tip=job.tip,
            new_tip=job.tip,
            patches=[
                PatchFate(**dict(patch), fate="clean", new_commit=patch.commit) for patch in job.patches
            ],
        )
    commits.history_writer(repo)  # Without an identity, fail now and not after the first conflict.
    journal = operation.begin(
        repo, now.binding, "rebase", f"rebase onto {target.name}", job.tip, checkout=True
    )
    again = command_line("rebase", "--onto", target.name, "--autostash")
    files = uncommitted_work.take_over(journal, changes.result(), args.autostash, again)
    if repo.verifies:
        hooks.require(
            repo, "pre-rebase", target.commit, outcome="nothing changed", code="precondition_failed"
        )
    merger = Merger(repo)
    line = flatten.line_up(ctx, merger, job.own, job.tip, job.patches, for_good=True)
    before = now.saved(repo)
    progress = RewriteProgress(
        onto=target.commit,
        onto_name=target.name,
        onto_tag=target.tag,
        old_base=job.own.base,
        state=now.state,
        before=before,
        after=before,
        dependents=args.dependents,
        earlier_tips=[job.tip],
        merges=job.own.merges,
        promised=commits.tree_of(repo, job.tip) if target.commit == job.own.base else None,
        done=line.dropped,
        todo=bookkeeping.moved_last(repo, line.todo, now.series, now.series),
    )
    return sequencer.advance(ctx, journal, merger, progress, target.commit, files)
