"""Running the checks on a forecast's result, and finding the patch and upstream commit behind a failure."""

from collections.abc import Mapping, Sequence
from functools import partial

from git_agentscm.checks import failures, rules
from git_agentscm.checks.bisection import Bisection, Observation, Probe
from git_agentscm.checks.failures import Break
from git_agentscm.checks.rules import Check
from git_agentscm.core import policy
from git_agentscm.core.command import Context
from git_agentscm.git import commits, history
from git_agentscm.git.errors import not_found
from git_agentscm.git.merging.merge import Merger
from git_agentscm.resolve.standing import Standing
from git_agentscm.series.checks import declared
from git_agentscm.series.model import current
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.record import Patch, PatchCheck, Series
from git_agentscm.series.remote import proposed, published
from git_agentscm.series.rewrite.steps.rebasing import RebaseJob


class BreakSearch:
    """`placed` has the commit that the forecast was at after each of its steps, by id and in order."""

    def __init__(
        self, ctx: Context, job: RebaseJob, fates: Sequence[PatchFate], placed: Mapping[str, str]
    ) -> None:
        self._ctx, self._repo, self._job, self._onto = ctx, ctx.repo, job, job.target.commit
        self._placed = {fate.id: fate.commit for fate in fates} | dict(placed)
        self._tip = [job.tip, *placed.values()][-1]
        # A step that changes nothing stays on the commit of the one that made it.
        self._makers = {self._placed[fate.id]: fate for fate in reversed(fates)}
        self._lacking = [fate for fate in fates if fate.id in placed and _is_lacking(fate)]
        answers = Standing(ctx.repo, job.tip).rules
        self._unmade = [path for f in fates for path, n in f.standing_answers.items() if answers[n].run]
        self._gone = {fate.id for fate in fates if fate.id in placed and fate.fate == "upstreamed"}
        # Whether the old commits make the result's change: none is lacking, made again, or left behind.
        is_same = not self._lacking and not any(fate.run for fate in fates)
        self._is_alike = is_same and history.reaches(ctx.repo, [self._onto], job.own.base)
        # Once the rebase is done, the series as it was before is the one that is published.
        self._earlier = None if placed else _published_on_another_base(ctx, job)
        self._old = self._earlier or job
        self._old_base = self._earlier.base if self._earlier else job.own.base
        self.passed: list[str] = []
        self.breaks: list[Break] = []
        # The upstream commits that they name.
        self.blamed: list[str] = []
        self.unjudged = [f"{fate.name}, which the forecast could not apply" for fate in self._lacking]

    def run(self, jobs: int) -> None:
        of_policy = rules.read(self._repo).checks or rules.read(self._repo, self._job.tip).checks
        checks, owners = dict[str, Check | Probe](of_policy), dict[str, tuple[Patch, PatchCheck]]()
        if series := self._job.series:
            for patch, check in declared.checks(series):
                owners[name := f"{patch.name}: {check.name}"] = patch, check
                checks[name] = partial(_observe, self._ctx, series, patch, check)
        if not checks:
            raise not_found(f"neither {policy.FILE} nor a patch declares a check")
        if any(fate.is_merge for fate in self._lacking):
            self.unjudged.append("every check, since there is no result without that merge")
            return
        self._bisection = Bisection(self._ctx, checks, jobs)
        self._bisection.run((name, self._tip) for name in of_policy)
        for name in of_policy:
            self._judge(name, None, self._tip)
        for name, (patch, check) in owners.items():
            if patch.id not in {*self._gone, *(fate.id for fate in self._lacking)}:
                self._judge(name, patch, self._placed.get(patch.id) if check.at == "patch" else None)
        failures.remember(self._repo, self._tip, self.breaks)

    def _judge(self, name: str, owner: Patch | None, top: str | None) -> None:
        seen = self._bisection.on(name, top := top or self._tip)
        if seen.result == "passed":
            self.passed.append(name)
        elif seen.result == "unknown":
            self.unjudged.append(f"{name}, which {seen.problem}")
        elif self._unmade:
            self.unjudged.append(f"{name}, which fails, but no forecast makes {self._unmade[0]} again")
        else:
            self._explain(name, owner, top, seen.output)

    def _explain(self, name: str, owner: Patch | None, top: str, output: str) -> None:
        """A patch's own check means nothing below that patch, so it is not run there."""
        bisection, base = self._bisection, self._old_base
        alone = None if owner else bisection.on(name, self._onto).result
        if needed := self._needed(name) if alone == "failed" else None:
            owner, alone = needed, None
        patches: Sequence[Patch] = []
        if owner and top != self._tip:
            patches = [owner]
        elif alone != "failed":
            patches = self._first(name, owner, top)
        has_passed = bisection.has_passed(name)
        # A series need not pass at every patch, so the whole of it is the second choice.
        for upto in [*patches[-1:], *([None] if top == self._tip else [])]:
            if (before := bisection.on(name, self._series_on(upto, base)).result) == "passed":
                break
        if before != "passed" and self._lacking and patches:
            self.unjudged.append(f"{name}, which fails, perhaps only for want of such a patch")
            return
        line = history.walk(self._repo, [self._onto], [base], "--first-parent")[::-1]
        moved = partial(self._series_on, upto)
        causes = bisection.first(name, line, moved) if before == "passed" else []
        if causes[1:] and list(patches) == [upto]:
            causes = self._narrowed(name, patches[0], causes)
        names = [each.name for each in patches]
        if (alone == "unknown" and not has_passed) or (needed and needed.name in names):
            names.insert(0, self._job.target.name)
        found = Break(
            check=name,
            patch=names[0] if len(names) == 1 else None,
            without_patches=alone == "failed",
            upstream_commit=causes[0] if len(causes) == 1 else None,
            before=before,
            suspects=[each for some in (names, causes) if len(some) > 1 for each in some],
            output=output,
        )
        self.breaks.append(found)
        self.blamed += causes

    def _narrowed(self, name: str, patch: Patch, causes: list[str]) -> list[str]:
        """Where the patches below it conflict, this one may still apply alone, and pass and fail the same."""
        moved, on = partial(self._moved_back, self._placed[patch.id], alone=True), self._bisection.on
        good, bad = commits.read(self._repo, causes[0]).parents[:1], causes[-1]
        if good and on(name, moved(good[0])).result == "passed" and on(name, moved(bad)).result == "failed":
            return self._bisection.first(name, causes, moved)
        return causes

    def _needed(self, name: str) -> Patch | None:
        """The patch without which the check failed on the old base too, as if that patch adds its script."""
        patches, on = [each for each in self._old.patches if each.id in self._placed], self._bisection.on
        if not patches or on(name, self._old.tip).result != "passed":
            return None
        if on(name, self._old_base).result != "failed":
            return None
        return self._bisection.first(name, patches, lambda each: each.commit, "passed")[-1]

    def _first(self, name: str, owner: Patch | None, top: str) -> Sequence[Patch]:
        """Along the first parents, and then into the topic of a merge that fails, if that fails alone."""
        line = history.walk(self._repo, [top], [self._onto], "--first-parent")[::-1]
        is_real = self._job.by_merge or top in self._job.own.parents
        line = [e for e in line if (is_real or e in self._makers) and self._has(e, owner)]
        found = self._bisection.first(name, line, self._moved)
        makers = [self._makers[each] for each in found if each in self._makers]
        for topic in commits.read(self._repo, found[0]).parents[1:] if len(found) == 1 else ():
            if self._has(topic, owner) and self._bisection.on(name, self._moved(topic)).result == "failed":
                return self._first(name, owner, topic) or makers
        return makers

    def _moved(self, commit: str) -> str | None:
        """A merge rewrites no patch, so the branch as it was at each one is merged instead."""
        if not self._job.by_merge or commit == self._tip:
            return commit
        return self._bisection.merged(self._onto, commit) if self._is_alike else None

    def _has(self, commit: str, patch: Patch | None) -> bool:
        return not patch or history.reaches(self._repo, [commit], self._placed.get(patch.id, self._tip))

    def _series_on(self, upto: Patch | None, upstream: str) -> str | None:
        """The series, or its part up to a patch, on another commit of upstream's. None if that conflicts."""
        old: str | None = self._old.tip if self._is_alike else None
        new, merged = self._tip, self._bisection.merged
        if upto and self._placed[upto.id] != new:
            was = (each.commit for each in self._old.patches if each.id == upto.id)
            old, new = old and next(was, None), self._placed[upto.id]
        if self._earlier:  # It lacks the edits that were made since, so it is only the second choice.
            return self._moved_back(new, upstream) or (old and merged(upstream, old))
        return (old and merged(upstream, old)) or self._moved_back(new, upstream)

    def _moved_back(self, new: str, upstream: str, *, alone: bool = False) -> str | None:
        repo = self._repo
        if not history.reaches(repo, [new], self._onto):
            return None
        below = commits.read(repo, new).parents[0] if alone else self._onto
        merge = repo.shared(Merger).merge(*(commits.tree_of(repo, each) for each in (below, upstream, new)))
        return commits.private_writer(repo).create(merge.tree, [upstream], "") if merge.clean else None


def _published_on_another_base(ctx: Context, job: RebaseJob) -> Series | None:
    if not job.series or not (bound := current.bound(ctx.repo)):
        return None
    last = published.last_exchanged(ctx.repo, bound._replace(series=proposed.for_the_fork(job.series).id))
    return last.record if last and last.record.base != job.target.commit else None


def _is_lacking(fate: PatchFate) -> bool:
    is_recorded = fate.paths and set(fate.paths) <= set(fate.recorded_resolutions)
    return fate.is_stop and not is_recorded


def _observe(ctx: Context, series: Series, patch: Patch, check: PatchCheck, commit: str) -> Observation:
    if not (found := declared.one(ctx, series, patch, check, commit)):
        return Observation("passed")
    return Observation(
        "unknown" if found.code == "check_untrusted" else "failed", found.message, found.output
    )
