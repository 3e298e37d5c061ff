"""What a rebase is asked to do, and the job that this means for the branch."""

from pydantic import Field

from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import Error, command_line, count, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
from git_agentscm.series.model import (
    current,
    fixup_targets,
    metadata,
    operation,
    own_commits,
    patch_identity,
    upstream,
)
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.patch_arguments import Autostash, HistoryReason
from git_agentscm.series.model.record import DroppedPatch, Series
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.remote import published
from git_agentscm.series.rewrite import planning
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob
from git_agentscm.series.rewrite.upstreamed import UpstreamChanges
from git_agentscm.store.model import Word


class RebaseRequest(Arguments):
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

    @property
    def options(self) -> list[str]:
        """The same rebase on a command line."""
        flags = self.model_dump(
            include={"resolve", "set_aside", "merge", "flatten", "autosquash", "restart", "dependents"},
            exclude_defaults=True,
        )
        return [
            *(["--onto", self.onto] if self.onto else []),
            *(["--agent", self.agent] if self.agent else []),
            *(f"--{name.replace('_', '-')}" if on else f"--no-{name}" for name, on in flags.items()),
        ]


def prepare(ctx: Context, request: RebaseRequest) -> RebaseJob:
    """Only a forecast can do without a series."""
    repo, onto = ctx.repo, request.onto
    if request.agent:
        from git_agentscm.agents import clients

        if not request.resolve:
            raise invalid("agent", "--agent goes with --resolve")
        clients.find(repo, request.agent)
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
        raise unmet("HEAD has no commits", "git status")
    if (
        onto
        and upstream.is_pattern(onto)
        and target.commit != own.base
        and history.reaches(repo, [own.base], target.commit)
    ):
        target = NewBase(f"a commit after {target.name}", own.base)  # A nightly job must not go backwards.
    merge = _by_merge(request, now.series.method == "merge" if now else own.merges_upstream)
    if now and onto:
        _refuse_own_history(ctx, now, target)
    if merge and target.is_archive:
        raise invalid("onto", "an archive has no history to merge; --no-merge rebases onto it")
    if now and not merge and not target.is_archive:
        _mention_left_behind(ctx, now, target)
    autosquash = repo.enabled("rebase.autosquash") if request.autosquash is None else request.autosquash
    job = RebaseJob(
        target,
        now.binding.branch if now else refs.current_branch(repo) or "HEAD",
        tip,
        own,
        patches,
        now,
        merge=merge,
        flatten=request.flatten,
        autosquash=autosquash and not merge,
        restart_from=_published_tip(ctx, now, target, tip) if request.restart else None,
    )
    found = job.fixup_targets(repo)
    stray = [each.name for each in patches if fixup_targets.is_fixup(each) and each.id not in found]
    if stray and job.autosquash:
        ctx.notice("nothing_matched", f"Not folded in, as no earlier patch matches: {', '.join(stray[:10])}.")
    return job


def _by_merge(request: RebaseRequest, usually: bool) -> bool:
    rewriting = [name for name in ("flatten", "autosquash", "restart") if getattr(request, name)]
    if rewriting and (request.merge or (usually and request.merge is None and not request.flatten)):
        advice = "" if request.merge else "; this fork merges upstream, and --no-merge would end that"
        if rewriting == ["autosquash"] and not request.merge:
            advice += "; `patch squash NAME` folds in a fixup and keeps the merges"
        raise invalid(rewriting[0], f"--{rewriting[0]} rewrites commits, and a merge does not{advice}")
    if request.merge is None:
        return usually and not request.flatten
    return request.merge


def last_published(repo: Repository, now: Current) -> str | None:
    last, remote = published.last_exchanged(repo, now.binding), binding.downstream(repo, now.binding)
    return last.record.tip if last else refs.get(repo, f"refs/remotes/{remote}/{now.series.branch}")


def _published_tip(ctx: Context, now: Current | None, target: NewBase, tip: str) -> str | None:
    """Not the branch's own tip, if that differs: it may have commits that were never meant to be
    published.
    """
    repo, there = ctx.repo, None
    if now:
        there, remote = last_published(repo, now), binding.downstream(repo, now.binding)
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


def work_out(ctx: Context, job: RebaseJob, request: RebaseRequest) -> planning.Outcome:
    repo, now, target = ctx.repo, job.now, job.target
    assert now
    steps, folded = job.steps(ctx)
    # The replay will ask for this. Git works on it while the journal is made.
    sources = commits.read_many(repo, list(dict.fromkeys(t.source for t in steps.todo if not t.is_merge)))
    UpstreamChanges(repo, job.own.base, target.commit, sources)
    return planning.start(
        ctx,
        operation.begin(repo, now.binding, "rebase", job.summary, job.tip, checkout=True),
        now,
        _after(repo, now.series, job, folded),
        steps,
        onto=target.commit,
        onto_name=target.name,
        onto_tag=target.tag,
        old_base=job.own.base,
        dependents=request.dependents and not job.by_merge,
        earlier_tips=[job.tip],
        merges=job.flattened,
        keeps_merges=job.keeps_merges,
        takes_by_merge=job.by_merge,
        promised=commits.tree_of(repo, job.tip) if target.commit == job.own.base else None,
        resolve=request.resolve,
        set_aside=request.set_aside or None,
        agent=request.agent,
        reason=squeezed(request.reason or "") or None,
        dropped=folded,
    )


def _after(repo: Repository, series: Series, job: RebaseJob, folded: list[DroppedPatch]) -> Series:
    """With the way that it now takes upstream, and each fixup's paths in the scope of its patch."""
    described = dict(series.metadata)
    for patch in (each for each in series.patches if each.id in described):
        if own := [fixup for fixup in folded if fixup.into == patch.id]:
            described[patch.id] = metadata.joined(repo, series, [patch, *own])
    return series.replacing(method="merge" if job.merge else None, metadata=described)
