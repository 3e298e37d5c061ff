"""Check the series, and stop working on the active patch."""

from git_agentscm.commands import check
from git_agentscm.core import globs, lists
from git_agentscm.core.command import Absent, Context, Effects, Planned, PlanOnly, ResultOnly, Write
from git_agentscm.core.declarations import Tool
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, count, unmet
from git_agentscm.series.checks import audit
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.model import active_patch, current
from git_agentscm.series.model.patch_arguments import PatchTarget
from git_agentscm.store.model import Model


class FinishResult(Model):
    """`blockers` are the error codes that finishing would now fail with. A plan runs no declared check."""

    patch: str
    active: ResultOnly[None] = None
    check: ResultOnly[CheckSummary | Absent] = None
    blockers: PlanOnly[list[str]] = []
    messages: PlanOnly[list[str]] = []


def run(ctx: Context, args: PatchTarget) -> Write[FinishResult]:
    """It needs nothing staged, no uncaptured change in the patch's scope, and a `check` that passes. No patch
    is active afterwards.
    """
    now = current.idle(ctx)
    repo, series = ctx.repo, now.series
    target, selected = active_patch.target(repo, series, args.patch), active_patch.read(repo, series)
    if selected and selected.id != target.id:
        raise active_patch.occupied(series, selected, target.name)
    blockers, refresh = [], command_line("patch", "refresh", target.name, "--all")
    if not target.patch:
        blockers.append(unmet(f"{target.name} has no commit yet", refresh))
    changes, owned = worktree.status(repo, "all"), globs.matcher(target.profile(repo, series).scope)
    if left := sorted(
        {*changes.staged, *changes.unmerged, *filter(owned, changes.unstaged + changes.untracked)}
    ):
        message = f"{count(len(left), 'change')} not captured in {target.name}"
        blockers.append(
            Error("dirty_worktree", message, details=PathDetails(left, target.name), suggest=refresh)
        )
    update = active_patch.update(repo, series, None)

    def plan() -> Planned[FinishResult]:
        summary = audit.of_branch(repo, now)
        found = blockers if summary.ok else [*blockers, check.failure(summary)]
        outcome = FinishResult(
            patch=target.name,
            blockers=[error.code for error in found],
            messages=[error.message for error in found],
        )
        return outcome, Effects(writes=["the active patch"], ref_updates=[update])

    def apply() -> FinishResult:
        if blockers:
            raise blockers[0]
        summary = check.passed(ctx, now)
        refs.swap(repo, [update.swap], "finish")
        return FinishResult(patch=target.name, check=summary)

    return Write(plan, apply)


def show(out: Terminal, result: FinishResult) -> Hints:
    if not result.check:
        verb = "Could not yet finish" if result.blockers else "Would run the check, and finish"
        out.line(f"{verb} ", ("bold", result.patch), ".")
        out.some(result.messages, "    ")
        return []
    out.line("Finished ", ("bold", result.patch), ". The check passes, and no patch is active.")
    lists.findings(out, result.check.findings)
    return [(command_line("publish"), "to publish it")]


TOOL = Tool(
    "patch",
    "In a fork: check the series, and stop working on the active patch.",
    lambda d: "The series is in order, and no patch is active.",
    runs=True,
)
