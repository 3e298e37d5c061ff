"""What a rebase is asked to do: its arguments, and the job that they mean for this branch."""

from typing import Annotated

from pydantic import Field

from git_agentscm.core.command import Cli, Committing, Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, fixup_targets, operation, own_commits, patch_identity, upstream
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.patch_arguments import Text
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.remote import published
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob
from git_agentscm.store.model import Word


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


def prepare(ctx: Context, args: RebaseArguments) -> tuple[RebaseJob, Current | None]:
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
    found = job.fixup_targets(repo)
    stray = [each.name for each in patches if fixup_targets.is_fixup(each) and each.id not in found]
    if stray and job.autosquash:
        ctx.notice("nothing_matched", f"Not folded in, as no earlier patch matches: {', '.join(stray[:10])}.")
    return job, now


def _by_merge(args: RebaseArguments, usually: bool) -> bool:
    rewriting = [name for name in ("flatten", "autosquash", "restart") if getattr(args, name)]
    if rewriting and (args.merge or (usually and args.merge is None and not args.flatten)):
        advice = "" if args.merge else "; this fork merges upstream, and --no-merge would end that"
        if rewriting == ["autosquash"] and not args.merge:
            advice += "; `patch squash NAME` folds in a fixup and keeps the merges"
        raise invalid(rewriting[0], f"--{rewriting[0]} rewrites commits, and a merge does not{advice}")
    return usually and not args.flatten if args.merge is None else args.merge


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
