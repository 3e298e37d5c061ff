"""Audit the series, or with -s what is staged."""

from typing import Annotated, Literal

from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Cli, Context
from git_agentscm.core.declarations import flag, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.checkout import worktree
from git_agentscm.git.error_details import CheckDetails, Finding
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.series.checks import audit, declared, patch_scope
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.model import active_patch, current
from git_agentscm.series.model.record import RequiredText
from git_agentscm.store.model import Model, Oid, Word


class _StagedScopeOptions(Arguments):
    staged: bool = flag("Check only that what is staged lies in the active patch's scope.", "-s --staged")


_STAGED = Cli(parts=_StagedScopeOptions, build=lambda _: "staged")


class CheckArguments(Arguments):
    scope: Annotated[Literal["repository", "staged"], _STAGED] = "repository"
    patch: Word | None = option(None, "-p --patch PATCH", "With -s, this patch instead of the active one.")


class CheckResult(Model):
    """A check that fails is the error `check_failed`, so `findings` here are only warnings."""

    scope: Literal["repository", "staged"]
    ok: Literal[True] = True
    patch: str | None = None
    patch_count: int
    checked_paths: list[str] = []
    checked_contracts: list[RequiredText] = []
    declared_checks: list[str] = []
    findings: list[Finding] = []
    source_tree: Oid | None = None


def run(ctx: Context, args: CheckArguments) -> CheckResult:
    """Verifies the series against the branch, each patch against its scope, the recovery tags, the generated
    documents and the required texts, then runs the checks that patches declare. It looks at commits, so
    uncommitted work makes no difference, and it changes nothing.
    """
    if args.patch and args.scope != "staged":
        raise invalid("patch", "a patch can be named only for a check of what is staged, with -s")
    now = current.load(ctx) if args.scope == "staged" else current.idle(ctx)
    repo, series = ctx.repo, now.series
    if args.scope == "staged":
        paths = [] if repo.bare else worktree.staged_paths(repo)
        target = (
            active_patch.target(repo, series, args.patch)
            if paths or args.patch
            else active_patch.read(repo, series)
        )
        if target:
            patch_scope.refuse_foreign(repo, series, target, paths)
        name = target.name if target else None
        return CheckResult(scope="staged", patch=name, patch_count=len(series.patches), checked_paths=paths)
    summary = passed(ctx, now)
    return CheckResult(
        scope="repository",
        patch_count=len(series.patches),
        checked_contracts=series.required_text,
        declared_checks=[f"{patch.name}: {each.name}" for patch, each in declared.checks(series)],
        findings=summary.findings,
        source_tree=summary.source_tree,
    )


def passed(ctx: Context, now: current.Current) -> CheckSummary:
    """With the checks that patches declare. Raises unless it is in order."""
    summary = audit.of_branch(ctx.repo, now, *declared.run(ctx, now.series))
    if not summary.ok:
        raise failure(summary)
    return summary


def failure(summary: CheckSummary) -> Error:
    codes = [finding.code for finding in summary.findings if finding.severity == "error"]
    remedies = {
        "check_untrusted": "trust",
        "document_stale": "documents",
        "bookkeeping_not_last": "documents",
    }
    remedy = next((command_line(remedies[code]) for code in codes if code in remedies), None)
    message = f"the check found {count(len(codes), 'problem')}"
    return Error("check_failed", message, details=CheckDetails(summary.findings), suggest=remedy)


def show(out: Terminal, result: CheckResult) -> None:
    if result.scope == "staged":
        staged = f"What is staged lies in the scope of {result.patch}."
        out.line(staged if result.checked_paths else "Nothing is staged.")
        return
    counts = {
        "patch": result.patch_count,
        "required text": len(result.checked_contracts),
        "declared check": len(result.declared_checks),
    }
    checked = ", ".join(count(number, noun) for noun, number in counts.items() if number or noun == "patch")
    out.line(("green", "The check passes: "), f"{checked}.")
    lists.findings(out, result.findings)
