"""Patches that a command makes. Whatever else such a patch holds is a hand edit, and is folded in again."""

import hashlib
import re

from git_agentscm.core import execution
from git_agentscm.core.command import Context
from git_agentscm.git import commits, trees
from git_agentscm.git.error_details import CheckDetails, Finding
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import new_root
from git_agentscm.series.model.operation import RewriteProgress, Todo
from git_agentscm.series.model.record import Metadata, Series
from git_agentscm.store import trust

_TIMEOUT = 1800


def output(ctx: Context, name: str, command: str, tree: str, where: str = "the patches below it") -> str:
    """The tree that the command of the patch `name` makes of `tree`."""
    if trust.is_trusted(ctx.repo, command):
        ran, made = execution.tree_made(ctx, f"the command of {name}", command, tree, _TIMEOUT)
        if made:
            return made
        problem = f"its command {ran.ended.in_words(_TIMEOUT)} on {where}"
        finding, remedy = Finding("command_failed", name, problem, output=ran.shown_output), None
    else:
        finding = Finding("check_untrusted", name, "its command came from another clone, and was not run")
        remedy = command_line("trust")
    message = f"the patch {name} could not be made; the branch has not changed"
    raise Error("check_failed", message, details=CheckDetails([finding]), suggest=remedy)


def digest(repo: Repository, old: str, new: str) -> str:
    """Of a change, wherever its lines lie. Unlike a patch-id, it tells white space apart."""
    diff = repo.run("diff-tree", "-r", "-U0", "--binary", "--no-renames", old, new)
    return hashlib.sha256(re.sub(rb"(?m)^(@@|index ).*\n", b"", diff)).hexdigest()


class Maker:
    """For an operation of this `kind`. `made` has the digest of each patch's new output."""

    def __init__(self, ctx: Context, series: Series | None, kind: str) -> None:
        self._ctx, self._kind, self.made, self._differing = ctx, kind, dict[str, str](), set[str]()
        # `trust` cannot show a command before the sync that brings it, so that replays the patch as it is.
        self.patches: dict[str, Metadata] = {
            key: each
            for key, each in (series.metadata if series else {}).items()
            if each.run and (kind != "sync" or trust.is_trusted(ctx.repo, each.run))
        }

    def noted(self, progress: RewriteProgress) -> RewriteProgress:
        paths = sorted({*progress.decided_paths, *self._differing})
        return progress.replacing(made=progress.made | self.made, decided_paths=paths)

    def entries(self, todo: Todo, tree: str, command: str | None = None) -> list[Todo]:
        """What stands for `todo` on `tree`: the output, and any hand edit. `command` replaces its own."""
        ctx, repo, name = self._ctx, self._ctx.repo, todo.patch.name
        if todo.folds or not (about := self.patches.get(todo.patch.id)) or not about.run:
            return [todo]
        source, writer = commits.read(repo, todo.source), commits.private_writer(repo)
        below = new_root.tree_below(repo, source)
        if below == tree and not command:
            return [todo]

        def change(old: str, new: str) -> str:
            return writer.copy(source, new, [writer.create(old, [], f"Before {name}\n")])

        new = output(ctx, name, command or about.run, tree)
        self.made[todo.patch.id] = digest(repo, tree, new)
        if (tree, new) == (below, source.tree):
            return [todo]
        if self._kind in ("refresh", "absorb"):  # These promise what is staged, and the output follows that.
            self._differing.update(trees.changed(repo, repo.shared(Merger).pick(source, tree).tree, new))
        first = todo.replacing(source=change(tree, new), words=todo.words or todo.source)
        if digest(repo, below, source.tree) == about.made:
            return [first]
        old = output(ctx, name, about.run, below, "what lay below it before, to tell hand edits apart")
        if not (paths := sorted(trees.changed(repo, old, source.tree))):
            return [first]
        files = f"{count(len(paths), 'file')}, such as {paths[0]}" if paths[1:] else paths[0]
        message = f"{name} has edits that its command does not make, in {files}. They are applied after it."
        ctx.notice("hand_edits_kept", message, patch=name, paths=paths)
        return [first, first.replacing(source=change(old, source.tree), folds=True, on=None)]
