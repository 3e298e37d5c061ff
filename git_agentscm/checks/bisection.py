"""Finding where a check begins to fail, in a line of commits or of things that commits are made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

from git_agentscm.checks.rules import Check
from git_agentscm.checks.runner import Job, Runner
from git_agentscm.core.command import Context
from git_agentscm.git import commits
from git_agentscm.git.error_details import CheckRun, Verdict
from git_agentscm.git.merging.merge import Merger

T = TypeVar("T")

# Without a limit, a set-up that never works would be tried on every commit.
_MOST_UNKNOWN = 16


class Observation(NamedTuple):
    """What a run showed. `problem` and `output` are empty for a pass."""

    result: Verdict
    problem: str = ""
    output: str = ""


# A check that leaves no evidence, as a function of the commit.
Probe = Callable[[str], Observation]


class Bisection:
    """Checks run in disposable checkouts, and never twice on one content. Passes on record are reused."""

    def __init__(
        self, ctx: Context, checks: Mapping[str, Check | Probe], jobs: int = 1, *, force: bool = False
    ) -> None:
        self._ctx, self._checks, self._jobs = ctx, checks, jobs
        running = replace(ctx, planning=False, progress=self._show_progress)
        self._runner = Runner(running, None, force=force, sign=None)
        self._seen: dict[tuple[str, str], Observation] = {}
        self._merger, self._merges = Merger(ctx.repo), dict[tuple[str, str], str | None]()
        self._started = self._expected = 0

    def on(self, name: str, commit: str | None) -> Observation:
        """None stands for a commit that a conflict kept from being made."""
        if not commit:
            return Observation("unknown", "cannot run, because of a conflict")
        self.run([(name, commit)])
        return self._seen.get(self._key(name, commit), Observation("unknown", "was interrupted"))

    def first(
        self, name: str, line: Sequence[T], commit_of: Callable[[T], str | None], sought: Verdict = "failed"
    ) -> list[T]:
        """The result must be `sought` on the last of `line`, and not before it. For commits, give `str`.

        The answer is one entry, or several neighbours if unknown results leave it open which of them it is.
        """
        good, bad, unknown = -1, len(line) - 1, list[int]()
        while len(unknown) < _MOST_UNKNOWN:
            gaps = pairwise(sorted([good, bad, *(place for place in unknown if good < place < bad)]))
            low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
            parts = min(self._jobs + 1, high - low)
            if parts <= 1:
                break
            self._expected = self._started + (bad - good - 1).bit_length()
            places = (low + (high - low) * part // parts for part in range(1, parts))
            made = {place: commit_of(line[place]) for place in places}
            self.run((name, commit) for commit in made.values() if commit)
            for place, commit in made.items():
                result = self.on(name, commit).result
                if result == sought:
                    bad = place
                    break
                if result == "unknown":
                    unknown.append(place)
                else:
                    good = place
        return list(line[good + 1 : bad + 1])

    def has_passed(self, name: str) -> bool:
        """On any commit so far."""
        return any(key[0] == name and seen.result == "passed" for key, seen in self._seen.items())

    def merged(self, ours: str, theirs: str) -> str | None:
        """A commit to run checks on, unless the two conflict."""
        if (ours, theirs) not in self._merges:
            merge, writer = self._merger.of_commits(ours, theirs), commits.private_writer(self._ctx.repo)
            self._merges[ours, theirs] = (
                writer.create(merge.tree, [ours, theirs], "") if merge.clean else None
            )
        return self._merges[ours, theirs]

    def _key(self, name: str, commit: str) -> tuple[str, str]:
        check, tree = self._checks[name], commits.tree_of(self._ctx.repo, commit)
        return name, (isinstance(check, Check) and self._runner.judge.inputs(check, tree)) or tree

    def run(self, wanted: Iterable[tuple[str, str]]) -> None:
        """These checks on these commits, side by side. `on` then has the results."""
        jobs = []
        for key, (name, commit) in {self._key(*each): each for each in wanted}.items():
            if key in self._seen:
                continue
            if isinstance(check := self._checks[name], Check):
                jobs.append(Job(name, check, commits.tree_of(self._ctx.repo, commit), commit))
            else:
                self._show_progress(f"Running {name}")
                self._seen[key] = check(commit)
        waiting = iter(jobs)
        self._runner.run(lambda: next(waiting, None), self._note, self._jobs, len(jobs))

    def _note(self, job: Job, run: CheckRun) -> None:
        seen = Observation("passed")
        if run.result != "passed":
            finding = self._runner.findings[-1]
            seen = Observation(run.result, finding.message, finding.output)
        self._seen[self._key(job.name, str(job.commit))] = seen

    def _show_progress(self, text: str, *_: int) -> None:
        """It counts the runs of the whole search, where the runner would count those of one step."""
        self._ctx.progress(text, self._started, max(self._expected, self._started + 1))
        self._started += 1
        self._ctx.announce(f"{text} (run {self._started})")
