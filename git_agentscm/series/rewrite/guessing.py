"""Going through a conflict without the user, and keeping track of the guesses that this took."""

from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.git import trees
from git_agentscm.git.error_details import Finding
from git_agentscm.git.text import printable
from git_agentscm.resolve import advice, external
from git_agentscm.resolve.advice import Adviser
from git_agentscm.series.checks import declared
from git_agentscm.series.model.record import Guess, Series
from git_agentscm.series.rewrite.replay import Replay, Step


class Way(NamedTuple):
    """`tree` is the result, if every file has an answer. `suggested` has the rule of each that is a guess."""

    tree: str | None
    recorded: list[str]
    suggested: dict[str, str]

    @property
    def facts(self) -> dict[str, object]:
        """As a patch's fate has them."""
        return {"recorded_resolutions": self.recorded, "suggested_paths": list(self.suggested)}


def way_through(ctx: Context, run: Replay, step: Step, *, ask_resolver: bool = False) -> Way:
    repo, merge = ctx.repo, step.merge
    found = Adviser(repo, merge, next(iter(step.source.parents), None)).advise()
    # It is not troubled if the patch has to stop anyway.
    if ask_resolver and external.is_set(repo) and all(each.candidates or each.text for each in found):
        for each in (each for each in found if not each.candidates):
            alone = merge._replace(conflicts={each.path: each.stages})
            external.consult(repo, each, step.source.message, run.search_upstream(step, alone)(), ctx.stop)
            if not each.candidates:
                ctx.notice("resolver_failed", f"{each.path} stays open: {each.reason}.", paths=[each.path])
    complete = advice.overall(found) != "open"
    return Way(
        trees.edit(repo, merge.tree, advice.first_choices(found)) if complete else None,
        [each.path for each in found if each.status == "recorded"],
        {each.path: each.candidates[0].rules[0] for each in found if each.status == "suggested"},
    )


def mark(step: Step, way: Way, onto: str, commit: str) -> Guess:
    patch, rules = step.todo.patch, {printable(path): rule for path, rule in way.suggested.items()}
    return Guess(
        patch=patch.id, name=patch.name, rules=rules, source=step.source.oid, onto=onto, commit=commit
    )


def failed_checks(ctx: Context, series: Series, step: Step, commit: str) -> list[Finding]:
    """The patch's own checks, on its new commit. Those of every patch, for a merge."""
    patches = series.patches if step.todo.is_merge else [step.todo.patch]
    at_commit = [patch.replacing(commit=commit) if not step.todo.is_merge else patch for patch in patches]
    return list(declared.run(ctx, series.replacing(patches=at_commit, tip=commit)))
