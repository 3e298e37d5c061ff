"""Going through a conflict without the user, and keeping track of the guesses that this took."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.git import commits, trees
from git_agentscm.git.checkout import worktree
from git_agentscm.git.error_details import Finding
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merge
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.resolve import advice, choices, external, stop
from git_agentscm.resolve.advice import Advice, Adviser
from git_agentscm.series.checks import declared
from git_agentscm.series.model.operation import PatchFate, RewriteProgress, Todo
from git_agentscm.series.model.record import Guess
from git_agentscm.series.rewrite.replay import Replay, Step


class Way(NamedTuple):
    """`tree` is the result, if every file has an answer. `suggested` has the rule of each that is a guess."""

    tree: str | None
    recorded: list[str]
    suggested: dict[str, str]
    found: list[Advice]
    failures: Sequence[Finding] = ()
    # The patch's checks have passed on `tree`.
    checked: bool = False

    @property
    def facts(self) -> dict[str, object]:
        """As a patch's fate has them."""
        return {
            "recorded_resolutions": self.recorded,
            "suggested_paths": list(self.suggested),
            "findings": [*self.failures],
        }


def way_through(ctx: Context, run: Replay, step: Step, *, ask_resolver: bool = False) -> Way:
    repo, merge = ctx.repo, step.merge
    if merge.clean:
        return Way(merge.tree, [], {}, [])
    adviser = Adviser(repo, merge, next(iter(step.source.parents), None))
    found = adviser.advise(merge.conflicts.keys() - merge.answers.keys())
    # It is not troubled if the patch has to stop anyway.
    if ask_resolver and external.is_set(repo) and all(each.candidates or each.text for each in found):
        for each in (each for each in found if not each.candidates):
            alone = merge._replace(conflicts={each.path: each.stages})
            external.consult(ctx, each, step.source.message, run.search_upstream(step, alone)())
            if not each.candidates:
                ctx.notice("resolver_failed", f"{each.path} stays open: {each.reason}.", paths=[each.path])
    if advice.overall(found) != "open":
        tree = trees.edit(repo, merge.tree, advice.first_choices(found))
        merge = run.standing.make(Merge(True, tree, {}, merge.answers))
    return Way(
        merge.tree if merge.clean else None,
        [each.path for each in found if each.status == "recorded"],
        {each.path: each.candidates[0].rules[0] for each in found if each.status == "suggested"},
        found,
        merge.failures,
    )


def mark(todo: Todo, guessed: dict[str, str], onto: str, commit: str) -> Guess:
    patch, rules = todo.patch, {printable(path): rule for path, rule in guessed.items()}
    return Guess(patch=patch.id, name=patch.name, rules=rules, source=todo.source, onto=onto, commit=commit)


def draft(repo: Repository, step: Step, way: Way, onto: str) -> Guess | None:
    """The guess of a patch that has to stop all the same. Until the user has done the rest, its commit has
    what can be taken, and that commit's parent has git's markers.
    """
    files = advice.first_choices(each for each in way.found if each.status == "suggested")
    rules = dict(way.suggested)
    for each in way.found:
        if part := choices.partly(repo, each):
            files |= part.files
            rules[each.path] = part.rules[0]
    if not rules:
        return None
    writer = commits.private_writer(repo)
    marked = writer.create(step.merge.tree, [onto], "")
    taken = writer.create(trees.edit(repo, step.merge.tree, files), [marked], "")
    return mark(step.todo, rules, onto, taken)


def write_draft(repo: Repository, guess: Guess, stopped: PatchFate) -> None:
    """Into the conflict that git has just staged. Rerere is told of a guess only at its review."""
    rerere.disregard(repo, [path for path in stopped.paths if printable(path) in guess.rules])
    if guess.commit == guess.onto:
        return
    taken = commits.read(repo, guess.commit)
    files = trees.changed(repo, commits.tree_of(repo, taken.parents[0]), taken.tree)
    files |= {path: trees.entry_at(repo, taken.tree, path) for path in stopped.suggested_paths}
    unfinished = set(stopped.paths) - set(stopped.suggested_paths)
    stop.write(repo, files, unfinished)
    worktree.refresh(repo)


def failed_checks(ctx: Context, progress: RewriteProgress, todo: Todo, commit: str) -> list[Finding]:
    """The patch's own checks, on its new commit. Those of every patch, for a merge."""
    series = progress.wanted(ctx.repo)
    patches = series.patches if todo.is_merge else [todo.patch.replacing(commit=commit)]
    return list(declared.run(ctx, series.replacing(patches=patches, tip=commit)))
