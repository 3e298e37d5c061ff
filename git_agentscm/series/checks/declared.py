"""Running the checks that patches declare, each in a checkout of its own that is thrown away."""

from collections.abc import Iterator, Sequence

from git_agentscm.core import execution, globs
from git_agentscm.core.command import Context
from git_agentscm.git.error_details import Finding
from git_agentscm.series.model import metadata
from git_agentscm.series.model.record import Patch, PatchCheck, Series
from git_agentscm.store import trust


def checks(series: Series) -> list[tuple[Patch, PatchCheck]]:
    described = (patch for patch in series.patches if patch.id in series.metadata)
    return [(patch, check) for patch in described for check in series.metadata[patch.id].checks]


def run(ctx: Context, series: Series) -> Iterator[Finding]:
    declared = checks(series)
    for number, (patch, check) in enumerate(declared, 1):
        ctx.progress("Checking", number, len(declared))
        if found := one(ctx, series, patch, check, patch.commit if check.at == "patch" else series.tip):
            yield found


def one(ctx: Context, series: Series, patch: Patch, check: PatchCheck, commit: str) -> Finding | None:
    """None if it passes on that commit."""
    repo, subject = ctx.repo, f"{patch.name}: {check.name}"
    tracked = repo.fields("ls-tree", "-r", "-z", "--name-only", commit)
    # Each glob that was spelled out must match. Of a scope, it is enough that some does.
    groups = [[glob] for glob in check.glob] or [metadata.of(repo, series, [patch])[0].scope]
    matches = [list(filter(globs.matcher(group), tracked)) for group in groups]
    unmatched = [group for group, found in zip(groups, matches, strict=True) if not found]
    if stale := [glob for group in unmatched for glob in group or ["its scope"]]:
        message = f"{', '.join(stale)} matches no tracked file, so the check would have nothing to check"
        return Finding("check_glob_stale", subject, message)
    if not trust.is_trusted(repo, check.run):
        message = "came from another clone or an import, and was not run; see `git agentscm trust`"
        return Finding("check_untrusted", subject, message)
    problem = _execute(ctx, commit, check, sorted({path for found in matches for path in found}))
    return Finding("declared_check_failed", subject, problem[0], output=problem[1]) if problem else None


def _execute(ctx: Context, commit: str, check: PatchCheck, files: Sequence[str]) -> tuple[str, str] | None:
    """The files are the shell's arguments, so that no name is ever read as shell, or as an option."""
    script = check.run
    for spelling in ('"{files}"', "'{files}'", "{files}"):
        script = script.replace(spelling, '"$@"')
    names = [f"./{path}" if path.startswith("-") else path for path in files] if script != check.run else []
    recipe = execution.Recipe(script, check.timeout, arguments=names, may_write=True)
    try:
        ran = execution.in_checkout(ctx.repo, recipe, commit, ctx.stop)
    except OSError as error:
        return f"could not be started: {error.strerror}", ""
    return None if ran.result == "passed" else (ran.ended.in_words(check.timeout), ran.shown_output)
