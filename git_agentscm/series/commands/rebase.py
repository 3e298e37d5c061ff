from concurrent.futures import Future
from dataclasses import replace
from typing import Literal

from git_agentscm.core.command import Change, Context, Effects, Findings
from git_agentscm.git import commits, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import command_line
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
from git_agentscm.series.commands.rebase_request import RebaseArguments, last_published, prepare
from git_agentscm.series.model import metadata, operation, own_commits, record
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate, RewriteProgress
from git_agentscm.series.model.record import DroppedPatch, Series
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.rewrite import dependents, planning, report, sequencer, uncommitted_work
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.steps import upstream_merge
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob
from git_agentscm.store.model import Oid


class RebasePlan(Effects, Findings):
    """`subjects` has the subject of each upstream commit that `patches` and `merges` name.

    With `by_merge`, the one of `merges` is the only place to stop, and a patch in conflict is one whose lines
    conflict there. `folded` names the fixups. `ref_updates` is empty if it would stop. `lease` is the
    published tip that a later `publish` may replace.
    """

    type: Literal["rebase_plan"] = "rebase_plan"
    branch: str | None
    initialized: bool
    onto: str | None
    target: str
    up_to_date: bool
    old_base: Oid
    new_base: Oid
    old_tip: Oid
    lease: Oid | None
    flattened_merges: int
    dependents: list[str]
    patches: list[PatchFate]
    merges: list[PatchFate]
    by_merge: bool
    folded: list[str]
    subjects: dict[str, str]
    options: list[str]
    all: bool

    @property
    def failing(self) -> bool:
        """If the forecast of -n finds a stop."""
        steps = self.merges if self.by_merge else [*self.patches, *self.merges]
        return any(step.fate in ("conflict", "blocked") and not step.resolution for step in steps)


def rebase(ctx: Context, args: RebaseArguments) -> Change[RebasePlan, RebaseResult]:
    """Patches are replayed in memory, and the files are checked out once. A patch that upstream took is
    dropped, and the commit that took it is named. At a conflict the rebase stops with git's own markers and
    index stages; the branch moves only at the end, and its old tip gets a recovery tag. Topic merges are
    made again, with their messages.

    With -n, nothing is touched and every patch's fate is shown: clean, conflict, blocked (it only needs an
    earlier patch that conflicts) or upstreamed. That works with uncommitted changes, and with --onto it needs
    no init.
    """
    repo = ctx.repo
    changes = repo.background.submit(
        lambda: worktree.WorktreeChanges([], [], [], []) if ctx.planning else worktree.changes(repo)
    )
    job, now = prepare(ctx, args)
    return Change(lambda: _plan(ctx, job, now, args), lambda: _run(ctx, job, now, changes, args))


def forecast(ctx: Context, args: RebaseArguments) -> RebasePlan:
    """The plan without its `ref_updates`, for those who only show the fates."""
    return _forecast(ctx, Merger(ctx.repo), *prepare(ctx, args), args)


def _plan(ctx: Context, job: RebaseJob, now: Current | None, args: RebaseArguments) -> RebasePlan:
    """Where nothing stops it, the refs are those that the rebase itself works out."""
    repo, merger = ctx.repo, Merger(ctx.repo, remember=True)
    found = _forecast(ctx, merger, job, now, args)
    if not now or found.up_to_date or found.failing:
        return found
    quiet = replace(ctx, notices=[])
    journal = operation.begin(repo, now.binding, "rebase", _summary(job), job.tip, checkout=True)
    outcome = planning.work_out(quiet, journal.operation, merger, *_start(quiet, merger, job, now, args))
    return found.model_copy(update={"ref_updates": outcome.updates})


def forecast_of(
    ctx: Context, now: Current, series: Series, target: NewBase, args: RebaseArguments
) -> RebasePlan:
    """For `series`, which `now` is about to become."""
    own = own_commits.measure(ctx.repo, series.tip, series.bases)
    ways = {"merge": False, "flatten": False, "autosquash": False}
    job = RebaseJob(
        target, now.binding.branch, series.tip, own, series.patches, series, restart_from=None, **ways
    )
    return _forecast(ctx, Merger(ctx.repo), job, replace(now, series=series, own=own), args)


def _forecast(
    ctx: Context, merger: Merger, job: RebaseJob, now: Current | None, args: RebaseArguments
) -> RebasePlan:
    from git_agentscm.series.rewrite.forecast import fates as forecast_fates

    repo, up_to_date = ctx.repo, job.is_up_to_date(ctx)
    fates, folded = _as_they_are(job), list[DroppedPatch]()
    if not up_to_date:
        steps, folded = job.steps(ctx, merger)
        settled = [fate.model_copy(update={"new_commit": None}) for fate in steps.done]
        if job.by_merge:
            settled = upstream_merge.blamed(repo, merger, settled, job.tip, job.target.commit)
        fates = settled + forecast_fates(
            ctx, merger, [job.own.base, *job.own.left_behind], job.target.commit, steps, resolve=args.resolve
        )
    patches = report.in_order([fate for fate in fates if not fate.is_merge], job.patches)
    report.warn_of_resemblance(ctx, patches)
    rewrites = not up_to_date and not job.by_merge
    following = dependents.find(repo, now.series) if args.dependents and now and rewrites else {}
    moved = [now.binding.ref, now.series.ref] if now else []
    return RebasePlan(
        branch=now.binding.branch if now else refs.current_branch(repo),
        initialized=now is not None,
        onto=args.onto,
        dependents=[ref.removeprefix(refs.HEADS) for ref in following],
        target=job.target.name,
        up_to_date=up_to_date,
        old_base=job.own.base,
        new_base=job.target.commit,
        old_tip=job.tip,
        lease=last_published(repo, now) if now else None,
        flattened_merges=job.flattened,
        patches=patches,
        merges=[fate for fate in fates if fate.is_merge],
        by_merge=job.by_merge,
        folded=[patch.name for patch in folded],
        subjects=report.subjects(repo, fates),
        options=_options(args),
        all=args.all,
        reads=[job.target.name, *moved],
        writes=[] if up_to_date else ["the index and files"],
        hooks=["pre-rebase", "post-rewrite"]
        if rewrites
        else []
        if up_to_date
        else ["pre-merge-commit", "commit-msg"],
    )


def _options(args: RebaseArguments) -> list[str]:
    """The same rebase on a command line."""
    flags = args.model_dump(
        include={"resolve", "merge", "flatten", "autosquash", "restart", "dependents"}, exclude_defaults=True
    )
    return [
        *(["--onto", args.onto] if args.onto else []),
        *(f"--{name}" if on else f"--no-{name}" for name, on in flags.items()),
    ]


def _as_they_are(job: RebaseJob) -> list[PatchFate]:
    return [PatchFate(**dict(patch), fate="clean", new_commit=patch.commit) for patch in job.patches]


def _run(
    ctx: Context,
    job: RebaseJob,
    now: Current | None,
    changes: Future[worktree.WorktreeChanges],
    args: RebaseArguments,
) -> RebaseResult:
    repo, target = ctx.repo, job.target
    assert now
    if job.is_up_to_date(ctx):
        return RebaseResult(
            branch=now.binding.branch,
            target=target.name,
            up_to_date=True,
            old_base=target.commit,
            new_base=target.commit,
            old_tip=job.tip,
            new_tip=job.tip,
            patches=_as_they_are(job),
        )
    commits.history_writer(repo)  # Without an identity, fail now and not after the first conflict.
    journal = operation.begin(repo, now.binding, "rebase", _summary(job), job.tip, checkout=True)
    again = command_line("rebase", *_options(args), "--autostash")
    uncommitted_work.refuse_unless_stashed(repo, changes.result(), args.autostash, again)
    if repo.verifies and not job.by_merge:
        hooks.require(
            repo, "pre-rebase", target.commit, outcome="nothing changed", code="precondition_failed"
        )
    merger = Merger(repo)
    found = planning.work_out(ctx, journal.operation, merger, *_start(ctx, merger, job, now, args))
    files = uncommitted_work.take_over(journal, worktree.changes(repo), args.autostash, again)
    return sequencer.carry_out(ctx, journal, found, files)


def _summary(job: RebaseJob) -> str:
    return f"merge {job.target.name}" if job.by_merge else f"rebase onto {job.target.name}"


def _start(
    ctx: Context, merger: Merger, job: RebaseJob, now: Current, args: RebaseArguments
) -> tuple[RewriteProgress, str]:
    """With the commit that the first patch goes on."""
    repo, target, summary, before = ctx.repo, job.target, _summary(job), now.saved(ctx.repo)
    steps, folded = job.steps(ctx, merger)
    wanted = _after(repo, now.series, job, folded)
    progress = RewriteProgress(
        onto=target.commit,
        onto_name=target.name,
        onto_tag=target.tag,
        old_base=job.own.base,
        state=now.state,
        before=before,
        after=before if wanted == now.series else record.write(repo, wanted, [before], summary),
        dependents=args.dependents and not job.by_merge,
        earlier_tips=[job.tip],
        merges=job.flattened,
        keeps_merges=job.keeps_merges,
        takes_by_merge=job.by_merge,
        promised=commits.tree_of(repo, job.tip) if target.commit == job.own.base else None,
        resolve=args.resolve,
        reason=squeezed(args.reason or "") or None,
        dropped=folded,
        done=steps.done,
        placed=dict(steps.placed),
        todo=steps.todo,
    )
    return progress, steps.head


def _after(repo: Repository, series: Series, job: RebaseJob, folded: list[DroppedPatch]) -> Series:
    """With the way that it now takes upstream, and each fixup's paths in the scope of its patch."""
    described = dict(series.metadata)
    for patch in (each for each in series.patches if each.id in described):
        if own := [fixup for fixup in folded if fixup.into == patch.id]:
            described[patch.id] = metadata.joined(repo, series, [patch, *own])
    return series.model_copy(update={"method": "merge" if job.merge else None, "metadata": described})
