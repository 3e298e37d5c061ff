"""Running the base's gates on all items landed together, and finding those that fail only together."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement

from git_agentscm.checks import rules
from git_agentscm.checks.bisection import Bisection
from git_agentscm.checks.failures import FailingItems
from git_agentscm.collisions import order
from git_agentscm.collisions.scan import ScanReport, has_replaced
from git_agentscm.core.command import Context
from git_agentscm.git.error_details import Verdict
from git_agentscm.git.errors import not_found


class CombinationSearch:
    def __init__(self, ctx: Context, report: ScanReport, jobs: int) -> None:
        self._repo, self._report = ctx.repo, report
        declared = rules.read(ctx.repo, report.base.commit, report.base.name)
        names = declared.gates.checks or list(declared.checks)
        self._gates = {name: declared.checks[name] for name in names if name in declared.checks}
        if not self._gates:
            raise not_found(f"the policy of {report.base.name} has no check that can be run")
        self._bisection = Bisection(ctx, self._gates, jobs)
        self._items = {item.id: item for item in report.items}
        self.passed: list[str] = []
        self.failing: list[FailingItems] = []
        self.unjudged = [f"{name}, which has no command" for name in names if name not in self._gates]

    def run(self, first: Sequence[str]) -> None:
        """The items in `first` are landed before the others, so that those give way in a conflict."""
        pile: list[str] = []
        for name in sorted((step.item for step in order.suggest(self._report)), key=lambda n: n not in first):
            if any(has_replaced(self._repo, other, self._items[name]) for other in self._items.values()):
                continue
            if self._landed([*pile, name]):
                pile.append(name)
            else:
                self.unjudged.append(f"{name}, which conflicts with the base or with what lands before it")
        if pile and (everything := self._landed(pile)):
            self._bisection.run((check, everything) for check in self._gates)
            for check in self._gates:
                self._judge(check, pile)

    def _judge(self, check: str, pile: list[str]) -> None:
        """Until any two items have passed together, or are known to fail."""
        trial, passing, groups = pile, list[set[str]](), list[set[str]]()
        # If every item breaks every other, there are too many pairs to run them all.
        while trial and len(groups) <= len(pile):
            if (seen := self._bisection.on(check, self._landed(trial))).result == "unknown":
                self.unjudged.append(f"{check}, which {seen.problem}")
                return
            if seen.result == "passed":
                passing.append(set(trial))
            elif (group := self._smallest(check, trial)) is None:
                self.unjudged.append(f"{check}, which fails; conflicts or unknown results hide with what")
                return
            else:
                output = self._bisection.on(check, self._landed(group)).output
                self.failing.append(FailingItems(items=group, check=check, output=output))
                groups.append(set(group))
                above = [name for name in pile if len(group) == 1 and group[0] in self._report.below[name]]
                self.unjudged += [f"{check} on {name}, which is stacked on {group[0]}" for name in above]
            trial = self._untried(pile, passing, groups)
        if trial:
            self.unjudged.append(f"{check} on the other pairs, since so many fail")
        elif not groups:
            self.passed.append(check)

    def _untried(self, pile: list[str], passing: list[set[str]], groups: list[set[str]]) -> list[str]:
        """As many pairs that have not passed as can be landed together without one of the failing groups."""
        chosen = set[str]()
        for one, other in combinations_with_replacement(pile, 2):
            if not any({one, other} <= each for each in passing):
                more = chosen.union([one, other], self._report.below[one], self._report.below[other])
                if not any(group <= more for group in groups):
                    chosen = more
        return [name for name in pile if name in chosen]

    def _smallest(self, check: str, pile: list[str]) -> list[str] | None:
        """Each bisection finds one more item that the failure needs, among those before the last it found."""
        group: list[str] = []
        while (result := self._result(check, group)) == "passed":
            beginnings = [pile[:size] for size in range(1, len(pile) + 1)]
            found = self._bisection.first(check, beginnings, partial(self._landed, then=group))
            if len(found) != 1:
                return None
            pile, group = found[0][:-1], [found[0][-1], *group]
        alone = {name: self._result(check, [name]) for name in group}
        if result == "unknown" or "unknown" in alone.values():
            return None
        return next(([name] for name in group if alone[name] == "failed"), group)

    def _result(self, check: str, names: Sequence[str]) -> Verdict:
        return self._bisection.on(check, self._landed(names)).result

    def _landed(self, names: Sequence[str], then: Sequence[str] = ()) -> str | None:
        commit: str | None = self._report.stand_in
        for name in (*names, *then):
            commit = commit and self._bisection.merged(commit, self._items[name].tip)
        return commit
