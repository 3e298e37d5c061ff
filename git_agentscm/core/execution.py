"""Running one check, the policy's or a patch's, and seeing whether its source stayed the same meanwhile."""

import threading
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.git import commits, diffs, shell, trees
from git_agentscm.git.checkout import disposable, snapshots
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.error_details import Outcome, Verdict
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository
from git_agentscm.git.shell import Ended

_SHOWN_OUTPUT = 4000


class Recipe(NamedTuple):
    """`arguments` are the shell's. What a check that `may_write` does to its checkout is not looked at."""

    run: str
    timeout: int
    setup: str | None = None
    env: Mapping[str, str] = {}
    arguments: Sequence[str] = ()
    may_write: bool = False

    def place(self, git: Git, env: dict[str, str]) -> Git:
        return Git(git.cwd, {**env, **self.env})


class Execution(NamedTuple):
    """`ended` is the check's end, or its set-up's if that failed."""

    ended: Ended
    seconds: float
    set_up: bool
    changed: list[str]

    @property
    def outcome(self) -> Outcome:
        if self.ended.how == "interrupted":
            return "interrupted"
        return "setup_failed" if not self.set_up else "source_changed" if self.changed else self.ended.how

    @property
    def result(self) -> Verdict:
        """Only a run of the check itself, on the tree itself, says anything about that tree."""
        if self.outcome in ("interrupted", "setup_failed", "source_changed"):
            return "unknown"
        return "passed" if self.ended.well else "failed"

    @property
    def shown_output(self) -> str:
        return readable(self.ended.output[-_SHOWN_OUTPUT:])


def in_working_tree(
    repo: Repository, check: Recipe, before: Snapshot, stop: threading.Event
) -> tuple[Execution, Snapshot]:
    """Others may be at work here, so a new file counts as a change, and so does one that was put back."""
    began, where = time.monotonic(), check.place(repo, shell.environment(repo))
    prepared = shell.run(where, check.setup, check.timeout, stop=stop) if check.setup else None
    if prepared and not prepared.well:
        return Execution(prepared, time.monotonic() - began, False, []), snapshots.take(repo)
    # Set-up may write a file anew, but not differently.
    ready = snapshots.take(repo) if prepared else before
    watch = snapshots.Watch(repo, before.tree)
    ended = shell.run(where, check.run, check.timeout, check.arguments, stop)
    seconds, after = time.monotonic() - began, snapshots.take(repo)
    changed = watch.written()
    for tree in {ready.tree, after.tree} - {before.tree}:
        changed |= {change.path for change in diffs.between(repo, before.tree, tree)}
    changed |= {*after.dirty_submodules} - {*before.dirty_submodules}
    return Execution(ended, seconds, True, sorted(changed)), after


def in_checkout(repo: Repository, check: Recipe, commit: str, stop: threading.Event) -> Execution:
    """Nobody else writes there, so new files are the check's own output. Threads may call it."""
    with disposable.checkout(repo, commit) as checkout:
        began, where = time.monotonic(), check.place(checkout, checkout.env)

        def changed() -> list[str]:
            options = ("--name-only", "--no-renames", "--ignore-submodules=untracked", "-z")
            return checkout.fields("-c", "diff.autoRefreshIndex=true", "diff", *options, commit, "--")

        prepared = shell.run(where, check.setup, check.timeout, stop=stop) if check.setup else None
        if prepared and not prepared.well:
            return Execution(prepared, time.monotonic() - began, False, [])
        early = changed() if prepared else []
        ended = shell.run(where, check.run, check.timeout, check.arguments, stop)
        late = [] if check.may_write else changed()
        return Execution(ended, time.monotonic() - began, True, sorted({*early, *late}))


def _made(repo: Repository) -> dict[tuple[str, str], tuple[Execution, str | None]]:
    """By command and tree. What is built is then compared or planned, and a second run might differ."""
    return {}


def tree_made(ctx: Context, name: str, command: str, tree: str, timeout: int) -> tuple[Execution, str | None]:
    """Run `command` in a disposable checkout of `tree`. There is a new tree if it ends well."""
    repo, known = ctx.repo, ctx.repo.shared(_made)
    if (command, tree) in known:
        return known[command, tree]
    ctx.announce(f"Running {name}")
    with disposable.checkout(repo, commits.private_writer(repo).create(tree, [], name)) as checkout:
        # A checkout can differ at once, as where a file was committed with other line ends than git wants.
        before, began = disposable.tree_held(repo, checkout), time.monotonic()
        ended, made = shell.run(checkout, command, timeout, stop=ctx.stop), None
        if ended.well:
            made = trees.edit(repo, tree, trees.changed(repo, before, disposable.tree_held(repo, checkout)))
    return known.setdefault((command, tree), (Execution(ended, time.monotonic() - began, True, []), made))
