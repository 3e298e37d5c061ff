from concurrent.futures import Future
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Change, Cli, Committing, Context, Findings, Plan
from git_agentscm.git import commits, history, hooks, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
from git_agentscm.series.model import (
    binding,
    current,
    metadata,
    operation,
    own_commits,
    patch_identity,
    record,
    upstream,
)
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import PatchFate, RewriteProgress
from git_agentscm.series.model.patch_arguments import Text
from git_agentscm.series.model.record import DroppedPatch, Series
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.remote import published
from git_agentscm.series.rewrite import dependents, planning, report, sequencer, uncommitted_work
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.steps import upstream_merge
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob
from git_agentscm.store.model import Oid, Word


class RebaseArguments(Committing):
    onto: Annotated[Word | None, Cli(("-o", "--onto"), "REV")] = Field(
        None,
        description="The new base, or a pattern such as 'v2.*' for upstream's highest release. Default: "
        "upstream's tip, fetched first.",
    )
    autostash: bool | None = Field(
        None,
        description="Set uncommitted changes aside, and put them back at the end. Default: rebase.autoStash.",
    )
    dependents: bool = Field(False, description="Also move the local branches that were built on the series.")
    resolve: bool = Field(
        False,
        description="Go on through recorded resolutions and suggestions. Those are guesses, to be reviewed "
        "before `publish`.",
    )
    merge: bool | None = Field(
        None,
        description="Take upstream by a merge, and rewrite nothing. The series keeps to the way that you "
        "choose.",
    )
    flatten: bool = Field(False, description="Give up the branch's merges, and make one line of patches.")
    autosquash: bool | None = Field(
        None, description="Fold fixup!, squash! and amend! commits in. Default: rebase.autoSquash."
    )
    restart: bool = Field(
        False,
        description="Begin with a merge that has upstream's tree and the published tip as its second "
        "parent, so that the branch fast-forwards.",
    )
    reason: Annotated[Text | None, Cli(("-r", "--reason"), "TEXT")] = Field(
        None, description="Why; kept in the series' history."
    )
    all: bool = Field(
        False, description="In a forecast, show every patch, and not only those that need a decision."
    )


class RebasePlan(Plan, Findings):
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
    job, now = _prepare(ctx, args)
    return Change(lambda: _plan(ctx, job, now, args), lambda: _run(ctx, job, now, changes, args))


def forecast(ctx: Context, args: RebaseArguments) -> RebasePlan:
    """The plan without its `ref_updates`, for those who only show the fates."""
    return _forecast(ctx, Merger(ctx.repo), *_prepare(ctx, args), args)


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


def _prepare(ctx: Context, args: RebaseArguments) -> tuple[RebaseJob, Current | None]:
    """Only a forecast can do without a series."""
    repo, onto = ctx.repo, args.onto
    stored = current.find(repo, ctx.branch) if ctx.planning and onto else current.require(repo)
    if stored and not ctx.planning:
        operation.refuse_unfinished(repo, stored.binding.series)
        operation.refuse_unless_ours_to_move(repo, stored.binding)
    target = upstream.find(ctx, stored.link if stored else None, onto, "onto")
    now = None
    if stored and not (ctx.planning and _is_detached_elsewhere(ctx, stored)):
        now = current.follow(ctx, stored, [target.commit])
        tip, own, patches = now.series.tip, now.own, now.series.patches
    elif head := repo.resolve("HEAD"):
        tip, own = head, own_commits.measure(repo, head, [target.commit])
        patches = patch_identity.patches_for(own.commits, {})
    else:
        raise Error("precondition_failed", "HEAD has no commits", suggest="git status")
    if (
        onto
        and upstream.is_pattern(onto)
        and target.commit != own.base
        and history.reaches(repo, [own.base], target.commit)
    ):
        target = NewBase(f"a commit after {target.name}", own.base)  # A nightly job must not go backwards.
    merge = _by_merge(args, now.series.method == "merge" if now else own.merges_upstream)
    if now and onto:
        _refuse_own_history(ctx, now, target)
    if now and not merge:
        _mention_left_behind(ctx, now, target)
    autosquash = repo.enabled("rebase.autosquash") if args.autosquash is None else args.autosquash
    job = RebaseJob(
        target,
        now.binding.branch if now else refs.current_branch(repo) or "HEAD",
        tip,
        own,
        patches,
        now.series if now else None,
        merge=merge,
        flatten=args.flatten,
        autosquash=autosquash and not merge,
        restart_from=_published_tip(ctx, now, target, tip) if args.restart else None,
    )
    return job, now


def _by_merge(args: RebaseArguments, usually: bool) -> bool:
    rewriting = [name for name in ("flatten", "autosquash", "restart") if getattr(args, name)]
    if rewriting and (args.merge or (usually and args.merge is None and not args.flatten)):
        advice = "" if args.merge else "; this fork merges upstream, and --no-merge would end that"
        raise invalid(rewriting[0], f"--{rewriting[0]} rewrites commits, and a merge does not{advice}")
    return usually and not args.flatten if args.merge is None else args.merge


def _last_published(repo: Repository, now: Current) -> str | None:
    last, remote = published.last_exchanged(repo, now.binding), binding.downstream(repo, now.binding)
    return last.record.tip if last else refs.get(repo, f"refs/remotes/{remote}/{now.series.branch}")


def _published_tip(ctx: Context, now: Current | None, target: NewBase, tip: str) -> str | None:
    """Not the branch's own tip, if that differs: it may have commits that were never meant to be
    published.
    """
    repo, there = ctx.repo, None
    if now:
        there, remote = _last_published(repo, now), binding.downstream(repo, now.binding)
        if there and not history.reaches(repo, [now.state, tip], there):
            raise Error(
                "remote_advanced",
                f"{remote} has commits that the series has not taken in",
                suggest=command_line("sync"),
            )
    return None if history.reaches(repo, [target.commit], there or tip) else there or tip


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
    if ctx.branch or refs.current_branch(repo) or operation.unfinished(repo, None):
        return False
    return repo.resolve("HEAD") != refs.get(repo, stored.binding.ref)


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
        lease=_last_published(repo, now) if now else None,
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
    files = uncommitted_work.take_over(
        journal, changes.result(), args.autostash, command_line("rebase", *_options(args), "--autostash")
    )
    if repo.verifies and not job.by_merge:
        hooks.require(
            repo, "pre-rebase", target.commit, outcome="nothing changed", code="precondition_failed"
        )
    merger = Merger(repo)
    return sequencer.advance(ctx, journal, merger, *_start(ctx, merger, job, now, args), files)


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
