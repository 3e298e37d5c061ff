"""The `[resolve.NAME]` of `.agentscm.toml`: what a team has decided, once, of the conflicts in some paths."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from git_agentscm.checks.rules import Duration, PolicyTable, Script, checked_globs, parse
from git_agentscm.core import execution, globs, policy
from git_agentscm.core.command import Context
from git_agentscm.git import trees
from git_agentscm.git.error_details import Finding
from git_agentscm.git.errors import Error
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge, Stages
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store import trust
from git_agentscm.store.model import Name


class StandingAnswer(PolicyTable):
    paths: Annotated[list[str], Field(min_length=1), AfterValidator(checked_globs)]
    keep: Literal["branch", "target"] | None = None
    run: Script | None = None
    timeout: Duration = 3600

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if bool(self.keep) == bool(self.run):
            raise ValueError("it needs either keep or run, and not both")
        return self

    def covers(self, path: str) -> bool:
        return globs.matcher(self.paths)(path)

    def version(self, stages: Stages, target: int) -> Entry | None:
        """The file that is kept. A command begins with the target's, unless a side has deleted it."""
        if self.keep == "branch":
            return stages.get(THEIRS if target == OURS else OURS)
        return stages.get(target) if self.keep or {OURS, THEIRS} <= stages.keys() else None


class ResolveTable(PolicyTable):
    resolve: dict[Name, StandingAnswer] = {}


def read(repo: Repository, commit: str | None, owner: str | None = None) -> dict[str, StandingAnswer]:
    return parse(ResolveTable, policy.read(repo, commit, owner), owner).resolve if commit else {}


class Standing:
    """The answers in the policy of `commit`. Commands run only for a `ctx` that is not planning. Otherwise
    they are taken to end well, and their paths stay as they would find them.
    """

    def __init__(
        self, repo: Repository, commit: str | None, ctx: Context | None = None, *, needs_trust: bool = True
    ) -> None:
        self._repo, self._commit, self._ctx, self._needs_trust = repo, commit, ctx, needs_trust
        self.runs = bool(ctx and not ctx.planning)
        # How often a command was due, and was not run.
        self.put_off = 0
        self._unreadable: list[Finding] = []

    @cached_property
    def rules(self) -> dict[str, StandingAnswer]:
        """A policy that cannot be read answers nothing, and each conflict says so."""
        try:
            return read(self._repo, self._commit)
        except Error as error:
            error.raise_unless("policy_invalid")
            self._unreadable = [Finding("policy_invalid", "[resolve]", error.message)]
            return {}

    def names(self, paths: Iterable[str]) -> dict[str, str]:
        """The first answer that covers each path."""
        return {p: name for p in paths for name, rule in reversed(self.rules.items()) if rule.covers(p)}

    def answers(self, merge: Merge) -> dict[str, str]:
        return {p: name for p, name in self.names(merge.conflicts).items() if not self._is_astray(merge, p)}

    def settle(self, merge: Merge, target: int = OURS, spared: Collection[str] = ()) -> Merge:
        """Without the conflicts that have an answer. `target` is the stage of the target, or of upstream.

        A command needs the whole tree. So if other conflicts are left, whoever resolves them calls `make`.
        """
        answers = {path: name for path, name in self.answers(merge).items() if path not in spared}
        if not answers or merge.has_pathless_conflict:
            return merge._replace(failures=self._unreadable) if merge.conflicts else merge
        files = {p: self.rules[name].version(merge.conflicts[p], target) for p, name in answers.items()}
        left = {path: stages for path, stages in merge.conflicts.items() if path not in answers}
        settled = Merge(not left, trees.edit(self._repo, merge.tree, files), left, answers)
        made = settled if left else self.make(settled)
        if not made.failures:
            return made
        kept = {path: name for path, name in answers.items() if self.rules[name].keep}
        tree = trees.edit(self._repo, merge.tree, {path: files[path] for path in kept})
        left = {path: stages for path, stages in merge.conflicts.items() if path not in kept}
        return Merge(False, tree, left, answers, made.failures)

    def make(self, merge: Merge) -> Merge:
        """Runs the commands of its answers on its tree, in the policy's order."""
        for name, rule in self._commands(merge.answers).items():
            made = self._run(name, rule, merge.tree)
            if isinstance(made, Finding):
                return merge._replace(clean=False, failures=[made])
            merge = merge._replace(tree=made)
        return merge

    def at_stop(
        self, merge: Merge, target: int, spared: Collection[str]
    ) -> tuple[dict[str, Entry | None], Merge]:
        """The files that can now be written for a conflict in the index, and its settled merge."""
        settled = self.settle(merge, target, spared)
        is_made = settled.clean and self.runs
        done = (path for path, name in settled.answers.items() if is_made or self.rules[name].keep)
        files = {path: trees.entry_at(self._repo, settled.tree, path) for path in done}
        return files | (trees.changed(self._repo, merge.tree, settled.tree) if is_made else {}), settled

    def made_like(self, tree: str, other: str, answers: Mapping[str, str] | None = None) -> str:
        """`tree`, with what `other` has in the paths of these answers and their commands, or of all."""
        rules = self._commands(answers).values()
        differing = trees.changed(self._repo, tree, other) if rules or answers else {}
        paths = (p for p in differing if p in (answers or {}) or any(rule.covers(p) for rule in rules))
        made = {path: differing[path] for path in paths}
        return trees.edit(self._repo, tree, made) if made else tree

    def _commands(self, answers: Mapping[str, str] | None) -> dict[str, StandingAnswer]:
        names = self.rules if answers is None else set(answers.values())
        return {name: rule for name, rule in self.rules.items() if rule.run and name in names}

    def _is_astray(self, merge: Merge, path: str) -> bool:
        """Git has moved it out of another's way, or the sides renamed it differently: it is no one path."""
        if "~" in path and trees.anything_at(self._repo, merge.tree, path.rpartition("~")[0].split("/")):
            return True
        stages = merge.conflicts[path]
        # Where a rename meets a new file, a side is itself a merge, whose markers git makes longer.
        blobs = (each.oid for each in stages.values() if BASE not in stages and each.mode != trees.SUBMODULE)
        if any(re.search(rb"(?m)^<{8,} ", self._repo.objects.read(oid)) for oid in blobs):
            return True
        return len(stages) == 1 and any([*each] == [BASE] for each in merge.conflicts.values())

    def _run(self, name: str, rule: StandingAnswer, tree: str) -> str | Finding:
        repo, subject, command = self._repo, f"resolve.{name}", str(rule.run)
        if self._needs_trust and not trust.is_trusted(repo, command):
            return Finding(
                "answer_untrusted", subject, "is not run until `git agentscm trust` has accepted it"
            )
        if not self._ctx or not self.runs:
            self.put_off += 1
            return tree
        ran, made = execution.tree_made(self._ctx, subject, command, tree, rule.timeout)
        if not made:
            return Finding(
                "answer_failed", subject, ran.ended.in_words(rule.timeout), output=ran.shown_output
            )
        if stray := sorted(path for path in trees.changed(repo, tree, made) if not rule.covers(path)):
            return Finding(
                "answer_failed", subject, "changed other paths than its own", stray[:20], ran.shown_output
            )
        return made
