"""Move the series to a new base; with -n, forecast every patch's fate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from itertools import groupby
from typing import Literal

from git_agentscm.commands import _rebase_request
from git_agentscm.commands._rebase_request import RebaseArguments
from git_agentscm.core import lists
from git_agentscm.core.command import Change, Context, Effects, Findings
from git_agentscm.core.declarations import CommandLine
from git_agentscm.core.terminal import Style, Terminal
from git_agentscm.git import commits, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import command_line, count
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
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


def run(ctx: Context, args: RebaseArguments) -> Change[RebasePlan, RebaseResult]:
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
    job, now = _rebase_request.prepare(ctx, args)
    return Change(lambda: _plan(ctx, job, now, args), lambda: _run(ctx, job, now, changes, args))


def forecast(ctx: Context, args: RebaseArguments) -> RebasePlan:
    """The plan without its `ref_updates`, for those who only show the fates."""
    return _forecast(ctx, Merger(ctx.repo), *_rebase_request.prepare(ctx, args), args)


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
        lease=_rebase_request.last_published(repo, now) if now else None,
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


_STYLES: dict[str, Style] = {"clean": "green", "conflict": "red", "blocked": "yellow", "upstreamed": "cyan"}


_WAYS: tuple[tuple[Literal["resolved", "recorded", "guessed"], str], ...] = (
    ("resolved", "resolved by hand"),
    ("recorded", "resolved as recorded"),
    ("guessed", "guessed"),
)


def show_plan(out: Terminal, plan: RebasePlan) -> lists.Hints:
    branch, target = plan.branch or "HEAD", lists.at(plan.new_base, plan.target)
    if plan.up_to_date:
        out.line(("bold", branch), f" is already on {target}.")
        return []
    if plan.by_merge:
        _merge_forecast(out, plan, branch, target)
    else:
        out.line("Forecast for ", ("bold", branch), f" on {target}: {tally(plan.patches)}.")
        if plan.flattened_merges:
            out.line(f"{count(plan.flattened_merges, 'merge')} would be flattened first.")
        _show_summary(out, plan)
        stopping = [merge for merge in plan.merges if merge.fate != "clean"]
        fates(out, [*plan.patches, *stopping], plan.subjects, everything=plan.all)
    lists.labelled(out, "dependents", plan.dependents)
    if not plan.initialized:
        return [(command_line("init"), "to adopt the branch, so that it can be rebased")]
    hints = [(command_line("rebase", *plan.options), "to do it")]
    if "--resolve" not in plan.options and any(
        each.suggested_paths for each in (*plan.patches, *plan.merges)
    ):
        hints.append(
            (command_line("rebase", *plan.options, "--resolve"), "to do it, and take the suggestions")
        )
    if not plan.all and len(plan.patches) > lists.SCREEN:
        hints.append((command_line("rebase", "-n", *plan.options, "--all"), "to see every patch"))
    return hints


def _show_summary(out: Terminal, plan: RebasePlan) -> None:
    conflicts = [each for each in (*plan.patches, *plan.merges) if each.fate == "conflict"]
    if stopping := sum(merge.fate == "conflict" for merge in plan.merges):
        out.line(f"{count(stopping, 'merge')} would conflict.")
    if answered := [each for each in conflicts if _is_answered(each)]:
        out.line(
            f"Of the conflicts, {len(answered)} can be settled by a suggestion or a recorded resolution."
        )
    if plan.merges:
        gone = sum(merge.resolution == "empty" for merge in plan.merges)
        going = f", and {gone} would be dropped, having nothing left to merge" if gone else ""
        out.line(f"{count(len(plan.merges) - gone, 'merge')} would be kept{going}.")
    if plan.folded:
        out.line(f"{count(len(plan.folded), 'fixup')} would be folded in.")


def _is_answered(patch: PatchFate) -> bool:
    return bool(patch.paths) and {*patch.recorded_resolutions, *patch.suggested_paths}.issuperset(patch.paths)


def _merge_forecast(out: Terminal, plan: RebasePlan, branch: str, target: str) -> None:
    merge = plan.merges[0]
    outcome = (
        f"it conflicts in {count(len(merge.paths), 'file')}" if merge.fate == "conflict" else "it is clean"
    )
    out.line("Forecast for ", ("bold", branch), f" merging {target}: {outcome}.")
    reasons(out, merge, plan.subjects)
    limit = len(plan.patches) if plan.all else 8
    lists.labelled(out, "against", [patch.name for patch in plan.patches if patch.fate == "conflict"], limit)
    taken = [f"{each.name}, in {each.upstream_commit[:10]}" for each in plan.patches if each.upstream_commit]
    lists.labelled(out, "upstream took", taken, limit)


def tally(patches: Sequence[PatchFate]) -> str:
    counts = Counter[str](patch.fate for patch in patches)
    parts = [
        f"{n} {'in conflict' if fate == 'conflict' else fate}" for fate in _STYLES if (n := counts.get(fate))
    ]
    return f"{count(len(patches), 'patch')} ({', '.join(parts)})" if patches else "no patches"


def fates(
    out: Terminal, patches: Sequence[PatchFate], subjects: Mapping[str, str], *, everything: bool = False
) -> None:
    """Unless the series fits a screen, only what needs a decision is shown in full, and the rest is named."""
    whole = everything or len(patches) <= lists.SCREEN
    deciding = [each for each in patches if each.fate == "conflict" and not _is_answered(each)]
    out.gap()
    begun = set()
    for topic, some in groupby(patches if whole else deciding, lambda patch: patch.topic):
        if topic:
            out.line(("dim", f"topic {topic}{', continued' if topic in begun else ''}"))
            begun.add(topic)
        for patch in some:
            name = f"the merge {patch.name}" if patch.is_merge else patch.name
            out.line(
                (_STYLES[patch.fate], f"{'  ' if topic else ''}{patch.fate:<11}"),
                ("bold", name),
                f" {patch.commit[:10]}",
            )
            reasons(out, patch, subjects, brief=not whole)
    if whole:
        return
    out.gap()
    rest = {
        "suggested": [each for each in patches if each.fate == "conflict" and each not in deciding],
        **{fate: [each for each in patches if each.fate == fate] for fate in ("blocked", "upstreamed")},
    }
    for label, named in rest.items():
        if named:
            more = f", and {len(named) - 2} more" if named[2:] else ""
            out.line(
                (_STYLES.get(label, "green"), f"{label:<11}"),
                ", ".join(each.name for each in named[:2]) + more,
            )


def reasons(out: Terminal, patch: PatchFate, subjects: Mapping[str, str], *, brief: bool = False) -> None:
    def named(*oids: str | None) -> dict[str, str]:
        return {oid: subjects[oid] for oid in oids if oid}

    paths = lists.with_remedies(patch.paths, patch.recorded_resolutions, patch.suggested_paths)
    if brief:
        lists.labelled(
            out, "in", [", ".join(paths[:3]) + (f", and {len(paths) - 3} more" if paths[3:] else "")]
        )
        lists.commits(out, "similar to", named(*patch.similar_commits[:1]))
        lists.commits(
            out, "changed by", named(*patch.conflicting_commits[:1] if not patch.similar_commits else ())
        )
        return
    lists.commits(out, "taken in", named(patch.upstream_commit))
    lists.conflict(out, paths, named(*patch.conflicting_commits), named(*patch.similar_commits))
    lists.commits(out, "reverted in", named(patch.reverted_by))
    lists.labelled(out, "needs", patch.blocked_by, limit=4)
    if patch.fate == "upstreamed" and not patch.upstream_commit:
        lists.labelled(out, "because", ["it has nothing left to change"])
    elif patch.fate == "clean" and patch.resolution == "empty":
        lists.labelled(out, "dropped", ["earlier patches leave it nothing to change"])


def show(out: Terminal, result: RebaseResult) -> lists.Hints:
    target = lists.at(result.new_base, result.target)
    if result.up_to_date:
        out.line(("bold", result.branch), f" is already on {target}.")
        return []
    kept = [patch for patch in result.patches if patch.new_commit]
    ways = Counter(step.resolution for step in (*result.patches, *result.merges) if step.new_commit)
    how = ", ".join(f"{ways[way]} {words}" for way, words in _WAYS if ways[way])
    gone: dict[str, list[DroppedPatch]] = {"dropped": [], "disabled": [], "folded in": []}
    for each in result.dropped_patches:
        gone[{"disabled": "disabled", "squashed": "folded in"}.get(each.reason, "dropped")].append(each)
    if result.merged:
        out.line(f"Merged {target} into ", ("bold", result.branch), f"{f' ({how})' if how else ''}.")
        lists.labelled(out, "upstream took", [patch.name for patch in kept if patch.fate == "upstreamed"], 8)
    else:
        counts = [count(len(kept), "patch") + (f" ({how})" if how else "")]
        counts += (
            [count(number, "merge")]
            if (number := sum(bool(each.new_commit) for each in result.merges))
            else []
        )
        counts += [f"{len(some)} {label}" for label, some in gone.items() if some]
        out.line("Rebased ", ("bold", result.branch), f" onto {target}: {', '.join(counts)}.")
    if result.flattened_merges:
        rest = "".join(
            f"; their own changes are now the patch {patch.name}" for patch in kept if patch.from_merges
        )
        lists.labelled(out, "flattened", [count(result.flattened_merges, "merge") + rest])
    # Those that upstream took need no second look, so they come last.
    dropped = sorted(gone["dropped"], key=lambda patch: bool(patch.upstream_commit))
    lists.labelled(out, "dropped", [f"{patch.name}: {_why_dropped(patch)}" for patch in dropped], 10)
    for label in ("disabled", "folded in"):
        lists.labelled(out, label, [patch.name for patch in gone[label]], 10)
    lists.labelled(out, "topics gone", [merge.name for merge in result.merges if not merge.new_commit], 5)
    lists.labelled(out, "guessed", result.guessed, 10)
    lists.labelled(out, "also moved", result.moved_branches)
    lists.findings(out, result.check.findings if result.check else [])
    lists.labelled(out, "old tip", [f"{result.old_tip[:10]}, kept as {result.recovery_tag}"])
    if result.guessed:
        return [*lists.REVIEW_GUESSES, (command_line("undo"), "to take it back")]
    return [
        (command_line("range-diff"), "to see what changed in the patches"),
        (command_line("publish"), "to publish it"),
        (command_line("undo"), "to take it back"),
    ]


def _why_dropped(patch: DroppedPatch) -> str:
    if patch.upstream_commit:
        return f"upstream took it in {patch.upstream_commit[:10]}"
    words = {"skipped": "skipped", "guessed": "a guessed resolution left it empty"}
    return words.get(patch.reason, "nothing left to change")


COMMAND_LINE = CommandLine(
    shortcuts={
        "--continue": ("operation.continue", {}),
        "--skip": ("operation.skip", {}),
        "--disable": ("operation.skip", {"disable": True}),
        "--abort": ("operation.abort", {"confirmed": True}),
    }
)
