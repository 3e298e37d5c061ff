"""Move the series to a new base; with -n, forecast every patch's fate."""

from collections import Counter
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from git_agentscm.checks.failures import Break
from git_agentscm.commands import _checked, _fates
from git_agentscm.core import lists
from git_agentscm.core.command import Checking, Committing, Context, Effects, Findings, Intent
from git_agentscm.core.declarations import CommandLine, flag, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, committing, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import command_line, count, invalid
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series import rebase_request
from git_agentscm.series.model import operation, own_commits, upstream
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.patch_arguments import Autostash, HistoryReason
from git_agentscm.series.model.record import DroppedPatch, Series
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.rebase_request import RebaseRequest, start
from git_agentscm.series.rewrite import dependents, planning, report, sequencer, uncommitted_work
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.steps import mechanical, upstream_merge
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob
from git_agentscm.store.model import Oid, Word

if TYPE_CHECKING:
    from git_agentscm.resolve.advice import Advice


class RebaseArguments(Committing, Checking):
    onto: Word | None = option(
        None,
        "-o --onto REV",
        "The new base: a commit, an archive, a folder, or a pattern such as 'v2.*' for upstream's highest "
        "release. Default: upstream's tip, fetched first.",
    )
    autostash: Autostash = None
    dependents: bool = flag("Also move the local branches that were built on the series.")
    resolve: bool = flag(
        "Go on through recorded resolutions and suggestions. Those are guesses, to be reviewed before "
        "`publish`."
    )
    agent: Word | None = option(
        None, "NAME", "With --resolve, this coding agent gets the other conflicts, as in `resolve`."
    )
    set_aside: bool = flag(
        "Do not stop: leave out each patch that conflicts, and those that need it. They wait for "
        "`patch enable`, `drop` or `disable`, and until then nothing is published."
    )
    merge: bool | None = Field(
        None,
        description="Take upstream by a merge, and rewrite nothing. The series keeps to the way that you "
        "choose.",
    )
    flatten: bool = flag("Give up the branch's merges, and make one line of patches.")
    autosquash: bool | None = Field(
        None, description="Fold fixup!, squash! and amend! commits in. Default: rebase.autoSquash."
    )
    restart: bool = flag(
        "Begin with a merge that has upstream's tree and the published tip as its second parent, so that "
        "the branch fast-forwards."
    )
    reason: HistoryReason = None
    all: bool = flag("In a forecast, show every patch, and not only those that need a decision.")

    @property
    def request(self) -> RebaseRequest:
        return RebaseRequest(**self.model_dump(include=set(RebaseRequest._fields)))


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
    job, now = rebase_request.prepare(ctx, args.request)
    return Intent(lambda: _plan(ctx, job, now, args), lambda: _run(ctx, job, now, changes, args))


def preview(ctx: Context, args: RebaseArguments, advice: "dict[str, list[Advice]]") -> RebasePlan:
    """The plan without its `ref_updates`, for those who only show the fates. It runs no patch's command."""
    job, now = rebase_request.prepare(ctx, args.request)
    if job.series and (made := job.series.commands([*job.patches, *job.retried])):
        names = lists.few([name for name, _ in made])
        ctx.notice("coverage_partial", f"The command that makes {names} was not run; `rebase -n` runs it.")
        plain = {key: each.replacing(run=None) for key, each in job.series.metadata.items()}
        job = replace(job, series=job.series.replacing(metadata=plain))
    plan = _forecast(ctx, Merger(ctx.repo), job, now, args, advice)
    retried = {each.id for each in job.retried}
    fates = [p.replacing(resolution="waiting") if p.id in retried and p.is_stop else p for p in plan.patches]
    return plan.replacing(patches=fates)


def _plan(ctx: Context, job: RebaseJob, now: Current | None, args: RebaseArguments) -> RebasePlan:
    """Where nothing stops it, the refs are those that the rebase itself works out."""
    repo, merger = ctx.repo, Merger(ctx.repo, remember=True)
    found = _forecast(ctx, merger, job, now, args)
    if not now or found.up_to_date or (found.stops and not (args.set_aside or job.retried)):
        return found
    quiet = replace(ctx, notices=[])
    journal = operation.begin(repo, now.binding, "rebase", job.summary, job.tip, checkout=True)
    outcome = planning.work_out(
        quiet, journal.operation, merger, *start(quiet, merger, job, now, args.request)
    )
    aside = {fate.id: fate for fate in outcome.progress.done if fate.resolution == "waiting"}
    patches = {fate.id: fate for fate in found.patches} | aside
    return found.replacing(ref_updates=outcome.updates, patches=list(patches.values()))


def preview_of(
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
    ctx: Context,
    merger: Merger,
    job: RebaseJob,
    now: Current | None,
    args: RebaseArguments,
    advice: "dict[str, list[Advice]] | None" = None,
) -> RebasePlan:
    from git_agentscm.series.rewrite import forecast

    repo, up_to_date = ctx.repo, job.is_up_to_date(ctx)
    fates, folded = _as_they_are(job), list[DroppedPatch]()
    placed = dict[str, str]()
    if not up_to_date:
        steps, folded = job.steps(ctx, merger)
        settled = [fate.replacing(new_commit=None) for fate in steps.done]
        if job.by_merge:
            settled = upstream_merge.blamed(repo, merger, settled, steps.todo[0])
        fates = settled + forecast.fates(
            ctx,
            merger,
            [job.own.base, *job.own.left_behind],
            job.target.commit,
            steps,
            policy=job.tip,
            maker=mechanical.Maker(ctx, job.series, "rebase"),
            resolve=args.resolve,
            placed=placed if args.check else None,
            advice=advice,
        )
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
        options=_options(args),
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


def _options(args: RebaseArguments) -> list[str]:
    """The same rebase on a command line."""
    flags = args.model_dump(
        include={"resolve", "set_aside", "merge", "flatten", "autosquash", "restart", "dependents"},
        exclude_defaults=True,
    )
    return [
        *(["--onto", args.onto] if args.onto else []),
        *(["--agent", args.agent] if args.agent else []),
        *(f"--{name.replace('_', '-')}" if on else f"--no-{name}" for name, on in flags.items()),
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
            waiting=now.series.waiting,
        )
    committing.history_writer(repo)  # Without an identity, fail now and not after the first conflict.
    journal = operation.begin(repo, now.binding, "rebase", job.summary, job.tip, checkout=True)
    again = command_line("rebase", *_options(args), "--autostash")
    uncommitted_work.refuse_unless_stashed(repo, changes.result(), args.autostash, again)
    if repo.verifies and not job.by_merge:
        hooks.require(
            repo, "pre-rebase", target.commit, outcome="nothing changed", code="precondition_failed"
        )
    upstream.keep_bytes(repo, target)
    merger = Merger(repo)
    found = planning.work_out(ctx, journal.operation, merger, *start(ctx, merger, job, now, args.request))
    files = uncommitted_work.take_over(journal, args.autostash, again)
    return sequencer.carry_out(ctx, journal, found, files)


_WAYS: tuple[tuple[Literal["resolved", "recorded", "standing", "guessed"], str], ...] = (
    ("resolved", "resolved by hand"),
    ("recorded", "resolved as recorded"),
    ("standing", "by a standing answer"),
    ("guessed", "guessed"),
)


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


def show_plan(out: Terminal, plan: RebasePlan) -> lists.Hints:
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


def show(out: Terminal, result: RebaseResult) -> lists.Hints:
    target = lists.at(result.new_base, result.target)
    if result.up_to_date:
        out.line(("bold", result.branch), f" is already on {target}.")
        return _fates.waiting(out, result.waiting)
    kept = [patch for patch in result.patches if patch.new_commit]
    gone: dict[str, list[DroppedPatch]] = {"dropped": [], "disabled": [], "folded in": []}
    for each in (each for each in result.dropped_patches if each.reason != "waiting"):
        gone[{"disabled": "disabled", "squashed": "folded in"}.get(each.reason, "dropped")].append(each)
    if result.merged:
        out.line(f"Merged {target} into ", ("bold", result.branch), ".")
        out.labelled("upstream took", [patch.name for patch in kept if patch.fate == "upstreamed"], 8)
    else:
        merges = [merge for merge in result.merges if merge.new_commit]
        ways = Counter(step.resolution for step in kept + merges)
        how = ", ".join(f"{ways[way]} {words}" for way, words in _WAYS if ways[way])
        counts = [count(len(kept), "patch") + (f" ({how})" if how else "")]
        counts += [count(len(merges), "merge")] if merges else []
        counts += [f"{len(some)} {label}" for label, some in gone.items() if some]
        counts += [f"{len(result.waiting)} waiting"] if result.waiting else []
        out.line("Rebased ", ("bold", result.branch), f" onto {target}: {', '.join(counts)}.")
    if result.flattened_merges:
        rest = "".join(
            f"; their own changes are now the patch {patch.name}" for patch in kept if patch.from_merges
        )
        out.labelled("flattened", [count(result.flattened_merges, "merge") + rest])
    # Those that upstream took need no second look, so they come last.
    dropped = sorted(gone["dropped"], key=lambda patch: bool(patch.upstream_commit))
    out.labelled("dropped", [f"{patch.name}: {_why_dropped(patch)}" for patch in dropped], 10)
    for label in ("disabled", "folded in"):
        out.labelled(label, [patch.name for patch in gone[label]], 10)
    out.labelled("topics gone", [merge.name for merge in result.merges if not merge.new_commit], 5)
    out.labelled("guessed", result.guessed, 10)
    deciding = _fates.waiting(out, result.waiting) + (lists.REVIEW_GUESSES if result.guessed else [])
    out.labelled("also moved", result.moved_branches)
    lists.findings(out, result.check.findings if result.check else [])
    out.labelled("old tip", [f"{result.old_tip[:10]}, kept as {result.recovery_tag}"])
    if deciding:
        return [*deciding, (command_line("undo"), "to take it back")]
    return [
        (command_line("range-diff"), "to see what changed in the patches"),
        (command_line("publish"), "to publish it"),
        (command_line("undo"), "to take it back"),
    ]


def _why_dropped(patch: DroppedPatch) -> str:
    if patch.upstream_commit:
        return f"upstream took it in {patch.upstream_commit[:10]}"
    words = {
        "upstreamed": "upstream has it",
        "skipped": "skipped",
        "guessed": "a guessed resolution left it empty",
    }
    return words.get(patch.reason, "nothing left to change")


COMMAND_LINE = CommandLine(
    shortcuts={
        "--continue": ("operation.continue", {}),
        "--skip": ("operation.skip", {}),
        "--disable": ("operation.skip", {"disable": True}),
        "--abort": ("operation.abort", {"confirmed": True}),
    }
)
