"""Capture changes into a patch."""

from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.commands import _restack
from git_agentscm.core.command import Arguments, Cli, Committing, Context, Planned, ResultOnly, Write
from git_agentscm.core.declarations import Tool, flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import diffs, hooks
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, count, invalid, unmet
from git_agentscm.series.checks import patch_scope
from git_agentscm.series.model import active_patch
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.patch_arguments import PatchArgument
from git_agentscm.series.rewrite import restack, uncommitted_work
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.store.model import Oid, Pathname


class Whole(Arguments):
    source: Literal["staged", "all"]


class Paths(Arguments):
    source: Literal["paths"]
    pathspecs: list[Annotated[Pathname, Field(max_length=1000)]] = Field(min_length=1, max_length=1000)


Capture = Annotated[Whole | Paths, Field(discriminator="source")]


class _CaptureOptions(Arguments):
    staged: bool = flag("Capture the index; the default.", "-s --staged")
    all: bool = flag("Capture every change in the patch's scope, new files too.", "-a --all")
    path: list[str] = option([], "-p --path PATHSPEC", "Capture the changes in these files. Can be repeated.")


def _capture(given: dict[str, Any]) -> object:
    if len(given) > 1:
        raise Error("capture_conflict", "give only one of --staged, --all and --path")
    return (
        {"source": "paths", "pathspecs": given["path"]} if "path" in given else {"source": next(iter(given))}
    )


class RefreshArguments(Committing):
    patch: PatchArgument = None
    capture: Annotated[Capture, Cli(parts=_CaptureOptions, build=_capture)] = Field(
        default_factory=lambda: Whole(source="staged")
    )


class RefreshResult(Restacked):
    patch: str
    capture: Capture
    captured_paths: list[str]
    old_commit: Oid | None
    new_commit: ResultOnly[Oid | None] = None


def run(ctx: Context, args: RefreshArguments) -> Write[RefreshResult]:
    """The changes go into the patch, wherever in the series it is, and the patches above are replayed. They
    must lie in its scope. The pre-commit hook runs first, and what is not captured stays as it is.

    At a conflict it stops as a rebase does. `undo` takes the changes out of the patch, and leaves them
    staged.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    if repo.bare:
        raise unmet("a bare repository has no changes to capture")
    target = active_patch.target(repo, now.series, args.patch)
    staged, more = _select(ctx, now, target, args.capture)
    patch_scope.refuse_foreign(repo, now.series, target, [*staged, *more])

    def prepare(tree: str) -> Write[RefreshResult]:
        paths = sorted(change.path for change in diffs.between(repo, now.series.tip, tree))
        patch_scope.refuse_foreign(repo, now.series, target, paths)
        job = Restack(ctx, now, "refresh", f"refresh {target.name}")
        job.promised = job.carry_from = tree
        if paths and target.patch:
            job.fold(target.patch, tree)
        elif paths and target.draft:
            job.add(target.id, target.draft, tree)
        else:
            job.only([])
            ctx.notice("no_changes_captured", f"Nothing was captured in {target.name}.", patch=target.name)
        return job.write(
            lambda done: RefreshResult(
                **dict(done),
                patch=target.name,
                capture=args.capture,
                captured_paths=paths,
                old_commit=target.view.commit,
                new_commit=job.commit_of(target.id),
            )
        )

    def plan() -> Planned[RefreshResult]:
        found, effects = prepare(uncommitted.staged(repo, more)).plan()
        first = ["pre-commit"] if target.patch else ["pre-commit", "commit-msg"]
        first = first if found.captured_paths and not args.no_verify else []
        return found, effects.replacing(reads=["the index", *effects.reads], hooks=first + effects.hooks)

    def apply() -> RefreshResult:
        before = uncommitted.staged(repo) if more else ""
        worktree.stage(repo, more)
        try:
            tree = uncommitted.staged(repo)
            if (staged or more) and not args.no_verify:
                tree = after_hook(ctx, target.name, tree)
            return prepare(tree).apply()
        except Error:
            if more and not ctx.operation_id and repo.resolve("HEAD") == now.series.tip:
                worktree.stage_from(repo, before, more)
            raise

    return Write(plan, apply)


def _select(
    ctx: Context, now: Current, target: SelectedPatch, capture: Whole | Paths
) -> tuple[list[str], list[str]]:
    """The paths that are staged, and those that are to be staged too."""
    repo = ctx.repo
    changes = worktree.status(repo, "no" if capture.source == "staged" else "all")
    uncommitted_work.refuse_unmerged(changes)
    if capture.source == "staged":
        return changes.staged, []
    changed = [path for path in (*changes.unstaged, *changes.untracked) if not path.endswith("/")]
    if isinstance(capture, Paths):
        matched = [worktree.matching(repo, pathspec) for pathspec in capture.pathspecs]
        if idle := [
            pathspec for pathspec, found in zip(capture.pathspecs, matched, strict=True) if not found
        ]:
            if not any(matched):
                raise invalid("capture.pathspecs", f"no file matches {', '.join(idle)}")
            ctx.notice("nothing_matched", f"No file matches {', '.join(idle)}.", paths=idle)
        named = set().union(*matched)
        more = [path for path in changed if path in named]
        if others := [path for path in changes.staged if path not in named]:
            message = (
                f"other changes are staged, in {count(len(others), 'file')}: name them too, or unstage them"
            )
            raise Error("capture_conflict", message, details=PathDetails(others, target.name))
    else:
        more = list(filter(patch_scope.owner(repo, now.series, target), changed))
    if partly := sorted(set(more).intersection(changes.staged)):
        message = (
            f"{count(len(partly), 'file')} staged only in part: stage the rest, or capture just the index"
        )
        raise Error("capture_conflict", message, details=PathDetails(partly, target.name))
    return changes.staged, more


def after_hook(ctx: Context, patch: str | None, tree: str) -> str:
    """The index's tree once the pre-commit hook has run. Without a `patch`, the changes are for any."""
    repo = ctx.repo
    if not hooks.exists(repo, "pre-commit"):
        return tree
    env = {
        "GIT_INDEX_FILE": str(repo.git_path("index")),
        "GIT_EDITOR": ":",
        patch_scope.VARIABLE: patch or patch_scope.ANY,
    }
    hooks.require(repo, "pre-commit", env=env, outcome="nothing was captured")
    if (new := uncommitted.staged(repo)) != tree:
        paths = [change.path for change in diffs.between(repo, tree, new)]
        message = f"The pre-commit hook changed {', '.join(paths)}."
        ctx.notice("hook_modified_index", message, paths=paths, patch=patch)
    return new


def show(out: Terminal, result: RefreshResult) -> Hints:
    if not result.captured_paths and not out.planning:
        unstaged = [(command_line("patch", "refresh", "--all"), "to capture changes that are not staged")]
        return unstaged if result.capture.source == "staged" else []
    verb, files = out.did("Captured", "Would capture"), count(len(result.captured_paths), "file")
    ending = out.did(f", now {(result.new_commit or 'dropped')[:10]}.", ".")
    out.line(f"{verb} {files} in ", ("bold", result.patch), ending)
    out.some(result.captured_paths, "    ", 10)
    return _restack.done(out, result)


TOOL = Tool(
    "patch capture",
    "In a fork: capture changes into the active or the named patch, instead of committing. It takes only "
    "what is staged, unless `capture` says otherwise. It rewrites the patches above, and can be undone.",
    lambda d: (
        f"Captured {count(len(d['captured_paths']), 'path')}."
        + (" Stage your edits, or give `capture`." if not d["captured_paths"] else "")
    ),
    runs=True,
)
