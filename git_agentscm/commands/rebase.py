"""Move the series to a new base; with -n, forecast every patch's fate."""

from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from git_agentscm.checks.failures import Break
from git_agentscm.commands import _checked, _fates
from git_agentscm.core import lists
from git_agentscm.core.command import Checking, Committing, Context, Effects, Findings, Intent
from git_agentscm.core.declarations import CommandLine, flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, committing, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import command_line, count, invalid
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series import rebase_request
from git_agentscm.series.model import own_commits, upstream
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.record import DroppedPatch, Series
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.rebase_request import RebaseRequest
from git_agentscm.series.rewrite import dependents, report, sequencer, uncommitted_work
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.steps import mechanical, upstream_merge
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob
from git_agentscm.store.model import Oid

if TYPE_CHECKING:
    from git_agentscm.resolve.advice import Advice


class RebaseArguments(RebaseRequest, Committing, Checking):
    all: bool = flag("In a forecast, show every patch, and not only those that need a decision.")


class RebasePlan(Effects, Findings):
    """`subjects` has the subject of each upstream commit that `patches` and `merges` name.

    With `by_merge`, the one of `merges` is the only place to stop, and a patch in conflict is one whose lines
    conflict there. `folded` names the fixups. `ref_updates` is empty if it would stop. `lease` is the
    published tip that a later `publish` may replace. `passed_checks`, `breaks` and `unjudged` are what
    --check found.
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
    passed_checks: list[str] = []
    breaks: list[Break] = []
    unjudged: list[str] = []

    @property
    def failing(self) -> bool:
        """If the forecast of -n finds a stop or a patch to set aside, or --check has anything but passes."""
        waits = any(patch.resolution == "waiting" for patch in self.patches)
        return self.stops or waits or bool(self.breaks or self.unjudged)

    @property
    def stops(self) -> bool:
        steps = self.merges if self.by_merge else [*self.patches, *self.merges]
        return any(step.is_stop for step in steps)


def run(ctx: Context, args: RebaseArguments) -> Intent[RebasePlan, RebaseResult]:
    """Patches are replayed in memory, and the files are checked out once. A patch that upstream took is
    dropped, and the commit that took it is named. At a conflict the rebase stops with git's own markers and
    index stages; the branch moves only at the end, and its old tip gets a recovery tag. Topic merges are
    made again, with their messages. Waiting patches are tried again, and go on waiting if they conflict.

    With -n, nothing is touched and every patch's fate is shown: clean, conflict, blocked (it only needs an
    earlier patch that conflicts) or upstreamed. That works with uncommitted changes, and with --onto it needs
    no init. With -n --check, the policy's checks and the patches' run on the result, in disposable checkouts.
    """
    repo = ctx.repo
    if args.check and not ctx.planning:
        raise invalid("check", "--check is for a forecast", command_line("rebase", "-n", "--check"))
    changes = repo.background.submit(
        lambda: worktree.WorktreeChanges([], [], [], []) if ctx.planning else worktree.changes(repo)
    )
    job = rebase_request.prepare(ctx, args)
    return Intent(lambda: _plan(ctx, job, args), lambda: _run(ctx, job, changes, args))


def preview(ctx: Context, args: RebaseArguments, advice: "dict[str, list[Advice]]") -> RebasePlan:
    """The plan without its `ref_updates`, for those who only show the fates. It runs no patch's command."""
    job = rebase_request.prepare(ctx, args)
    if (now := job.now) and (made := now.series.commands([*job.patches, *job.retried])):
        names = lists.few([name for name, _ in made])
        ctx.notice("coverage_partial", f"The command that makes {names} was not run; `rebase -n` runs it.")
        plain = {key: each.replacing(run=None) for key, each in now.series.metadata.items()}
        job = replace(job, now=replace(now, series=now.series.replacing(metadata=plain)))
    plan = _forecast(ctx, job, args, advice)
    retried = {each.id for each in job.retried}
    fates = [p.replacing(resolution="waiting") if p.id in retried and p.is_stop else p for p in plan.patches]
    return plan.replacing(patches=fates)


def _plan(ctx: Context, job: RebaseJob, args: RebaseArguments) -> RebasePlan:
    """Where nothing stops it, the refs are those that the rebase itself works out."""
    ctx.repo.shared(Merger).remember()
    found = _forecast(ctx, job, args, {})
    if not job.now or found.up_to_date or (found.stops and not (args.set_aside or job.retried)):
        return found
    outcome = rebase_request.work_out(replace(ctx, notices=[]), job, args)
    aside = {fate.id: fate for fate in outcome.progress.done if fate.resolution == "waiting"}
    patches = {fate.id: fate for fate in found.patches} | aside
    return found.replacing(ref_updates=outcome.updates, patches=list(patches.values()))


def preview_of(
    ctx: Context, now: Current, series: Series, target: NewBase, args: RebaseArguments
) -> RebasePlan:
    """For `series`, which `now` is about to become."""
    own = own_commits.measure(ctx.repo, series.tip, series.bases)
    job = RebaseJob(
        target, now.binding.branch, series.tip, own, series.patches, replace(now, series=series, own=own)
    )
    return _forecast(ctx, job, args, {})


def _forecast(
    ctx: Context, job: RebaseJob, args: RebaseArguments, advice: "dict[str, list[Advice]]"
) -> RebasePlan:
    """`advice` is filled with what is known of the files of each conflict."""
    from git_agentscm.series.rewrite.forecast import Forecast

    repo, now, up_to_date = ctx.repo, job.now, job.is_up_to_date(ctx)
    fates, folded, placed = (
        list(map(PatchFate.unchanged, job.patches)),
        list[DroppedPatch](),
        dict[str, str](),
    )
    if not up_to_date:
        steps, folded = job.steps(ctx)
        fates = [fate.replacing(new_commit=None) for fate in steps.done]
        if job.by_merge:
            fates = upstream_merge.blamed(repo, fates, steps.todo[0])
        stops, maker = [job.own.base, *job.own.left_behind], mechanical.Maker(ctx, job.series, "rebase")
        forecast = Forecast(ctx, stops, job.target.commit, steps, job.tip, maker)
        fates += forecast.fates(resolve=args.resolve, with_commits=args.check)
        placed = forecast.placed()
        advice |= forecast.advice
    patches = report.in_order([fate for fate in fates if not fate.is_merge], job.patches)
    report.warn_of_resemblance(ctx, patches)
    rewrites = not up_to_date and not job.by_merge
    following = dependents.find(repo, now.series) if args.dependents and now and rewrites else {}
    hook_names = ["pre-merge-commit", "commit-msg"] if job.by_merge else ["pre-rebase", "post-rewrite"]
    moved = [now.binding.ref, now.series.ref] if now else []
    plan = RebasePlan(
        branch=now.binding.branch if now else refs.current_branch(repo),
        initialized=now is not None,
        onto=args.onto,
        dependents=[ref.removeprefix(refs.HEADS) for ref in following],
        target=job.target.name,
        up_to_date=up_to_date,
        old_base=job.own.base,
        new_base=job.target.commit,
        old_tip=job.tip,
        lease=rebase_request.last_published(repo, now) if now else None,
        flattened_merges=job.flattened,
        patches=patches,
        merges=[fate for fate in fates if fate.is_merge],
        by_merge=job.by_merge,
        folded=[patch.name for patch in folded],
        subjects=report.subjects(repo, fates),
        options=args.options,
        all=args.all,
        reads=[job.target.name, *moved],
        writes=[] if up_to_date else ["the index and files"],
        hooks=[] if up_to_date else hook_names,
    )
    if not args.check:
        return plan
    from git_agentscm.series.breaks import BreakSearch

    search = BreakSearch(ctx, job, fates, placed)
    search.run(args.jobs)
    subjects = plan.subjects | {each.oid: each.subject for each in commits.read_many(repo, search.blamed)}
    return plan.replacing(
        passed_checks=search.passed, breaks=search.breaks, unjudged=search.unjudged, subjects=subjects
    )


def _run(
    ctx: Context, job: RebaseJob, changes: Future[worktree.WorktreeChanges], args: RebaseArguments
) -> RebaseResult:
    repo, now, target = ctx.repo, job.now, job.target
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
            patches=list(map(PatchFate.unchanged, job.patches)),
            waiting=now.series.waiting,
        )
    committing.history_writer(repo)  # Without an identity, fail now and not after the first conflict.
    again = command_line("rebase", *args.options, "--autostash")
    uncommitted_work.refuse_unless_stashed(repo, changes.result(), args.autostash, again)
    if repo.verifies and not job.by_merge:
        hooks.require(
            repo, "pre-rebase", target.commit, outcome="nothing changed", code="precondition_failed"
        )
    upstream.keep_bytes(repo, target.commit)
    found = rebase_request.work_out(ctx, job, args)
    return sequencer.carry_out(ctx, found, uncommitted_work.take_over(found.journal, args.autostash, again))


def show_headline(out: Terminal, plan: RebasePlan) -> None:
    branch, target = plan.branch or "HEAD", lists.at(plan.new_base, plan.target)
    if plan.up_to_date:
        out.line(("bold", branch), f" is already on {target}.")
    elif plan.by_merge:
        merge = plan.merges[0]
        answered = {*merge.recorded_resolutions, *merge.suggested_paths, *merge.standing_answers}
        left = len(set(merge.paths) - answered) or "none"
        conflicts = f"it conflicts in {count(len(merge.paths), 'file')} ({left} open)"
        outcome = conflicts if merge.fate == "conflict" else "it is clean"
        out.line("Forecast for ", ("bold", branch), f" merging {target}: {outcome}.")
    else:
        out.line("Forecast for ", ("bold", branch), f" on {target}: {_fates.tally(plan.patches)}.")
        if plan.flattened_merges:
            out.line(f"{count(plan.flattened_merges, 'merge')} would be flattened first.")
        _show_summary(out, plan)


def show_plan(out: Terminal, plan: RebasePlan) -> Hints:
    show_headline(out, plan)
    if plan.by_merge and not plan.up_to_date:
        _merge_forecast(out, plan)
    elif not plan.up_to_date:
        stopping = [merge for merge in plan.merges if merge.fate != "clean"]
        _fates.fates(out, [*plan.patches, *stopping], plan.subjects, everything=plan.all)
    out.labelled("dependents", plan.dependents)
    _checked.breaks(out, plan.breaks, plan.subjects)
    _checked.rest(out, plan.passed_checks, plan.unjudged)
    if plan.up_to_date:
        return []
    if not plan.initialized:
        return [(command_line("init"), "to adopt the branch, so that it can be rebased")]
    steps, resolving = plan.patches + plan.merges, [*plan.options, "--resolve"]
    hints = [(command_line("rebase", *plan.options), "to do it all the same" if plan.breaks else "to do it")]
    if any(found.code.endswith("_untrusted") for each in steps for found in each.findings):
        hints.insert(0, (command_line("trust"), "first, to read the commands that it would run"))
    if "--resolve" not in plan.options and any(each.suggested_paths for each in steps):
        hints.append((command_line("rebase", *resolving), "to do it, and take the suggestions"))
        if plan.unjudged:
            hints.append((command_line("rebase", "-n", "--check", *resolving), "to check with those taken"))
    if not plan.all and len(plan.patches) > lists.SCREEN:
        hints.append((command_line("rebase", "-n", *plan.options, "--all"), "to see every patch"))
    return hints


def _show_summary(out: Terminal, plan: RebasePlan) -> None:
    conflicts = [each for each in (*plan.patches, *plan.merges) if each.fate == "conflict"]
    if stopping := sum(merge.fate == "conflict" for merge in plan.merges):
        out.line(f"{count(stopping, 'merge')} would conflict.")
    if answered := [each for each in conflicts if _fates.is_answered(each)]:
        out.line(
            f"Of the conflicts, {len(answered)} can be settled by a standing answer, a suggestion or "
            "a recorded resolution."
        )
    if plan.merges:
        gone = sum(merge.resolution == "empty" for merge in plan.merges)
        going = f", and {gone} would be dropped, having nothing left to merge" if gone else ""
        out.line(f"{count(len(plan.merges) - gone, 'merge')} would be kept{going}.")
    if plan.folded:
        out.line(f"{count(len(plan.folded), 'fixup')} would be folded in.")


def _merge_forecast(out: Terminal, plan: RebasePlan) -> None:
    _fates.reasons(out, plan.merges[0], plan.subjects)
    limit = len(plan.patches) if plan.all else 8
    out.labelled("against", [patch.name for patch in plan.patches if patch.fate == "conflict"], limit)
    taken = [f"{each.name}, in {each.upstream_commit[:10]}" for each in plan.patches if each.upstream_commit]
    out.labelled("upstream took", taken, limit)


show = _fates.show_rebased

COMMAND_LINE = CommandLine(
    shortcuts={
        "--continue": ("operation.continue", {}),
        "--skip": ("operation.skip", {}),
        "--disable": ("operation.skip", {"disable": True}),
        "--abort": ("operation.abort", {"confirmed": True}),
    }
)
