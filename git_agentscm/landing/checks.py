"""Taking a merged result through the target's gates: evidence is reused, and what is missing is run."""

from collections.abc import Callable

from git_agentscm.core.command import Context
from git_agentscm.evidence import gates
from git_agentscm.evidence.judge import Judge
from git_agentscm.evidence.rules import Rules
from git_agentscm.evidence.runner import Job, Runner
from git_agentscm.git.error_details import CheckRun, Finding
from git_agentscm.git.errors import command_line
from git_agentscm.landing.results import SetAside
from git_agentscm.landing.strategies import Built


class Checker:
    """It outlasts a rebuild of the queue, in which nothing runs again on a tree that it has run on."""

    def __init__(self, ctx: Context, me: str, *, sign: bool | None, jobs: int) -> None:
        self._ctx, self._me, self._sign, self._jobs = ctx, me, sign, jobs
        self._ran: dict[tuple[str, str, str], tuple[CheckRun, list[Finding]]] = {}

    def require(
        self, rules: Rules, built: Built, branch: str | None, notes: str | None, first: Callable[[], None]
    ) -> list[CheckRun]:
        """`notes` stands in for the evidence in a plan. `first` is called before anything runs."""
        if not rules.gates.checks:
            return []
        runner = Runner(self._ctx, self._me, branch, force=False, sign=self._sign)
        runner.judge = judge = Judge(self._ctx.repo, lambda: rules.gates.signers, notes)
        before = gates.each(judge, rules, built.tree)
        closed = {name: found for name, found in before.items() if found.state != "passed"}
        jobs = [
            Job(name, rules.checks[name], built.tree, built.commit) for name in closed if name in rules.checks
        ]
        runnable = [job for job in jobs if runner.signs or rules.gates.least(job.name) != "signed"]
        ran: dict[str, tuple[CheckRun, list[Finding]]] = {}
        if self._ctx.planning:
            hopeful = [job for job in runnable if closed[job.name].state != "failed"]
            ran = {job.name: (job.skipped(), []) for job in hopeful}
            closed = {name: found for name, found in closed.items() if name not in ran}
        elif closed and len(runnable) == len(closed):
            first()
            ran = self._run(runner, runnable)
            closed = {n: s for n, s in gates.each(judge, rules, built.tree).items() if s.state != "passed"}
        elif closed:
            closed = {name: s for name, s in closed.items() if name not in (job.name for job in runnable)}
        reused = {
            name: runner.report(name, built.tree, built.commit, found.basis, found.earlier_failures)
            for name, found in before.items()
            if found.basis and name not in ran and (found.state == "passed" or name in closed)
        }
        runs = [ran[name][0] if name in ran else reused[name] for name in before if name in ran | reused]
        if not closed:
            return runs
        findings = [
            finding
            for name, found in closed.items()
            for finding in (ran[name][1] if name in ran else [])
            or [Finding(f"gate_{found.state}", name, gates.shortfall(judge, found, rules.gates.least(name)))]
        ]
        if failed := [n for n, s in closed.items() if s.state == "failed" or (n in ran and ran[n][1])]:
            record = next((run.record for run in runs if run.name == failed[0]), None)
            look = command_line("evidence", "show", record, "--output") if record else None
            problem = f"{', '.join(failed)} did not pass on the merged result"
            raise SetAside("check_failed", problem, look, checks=runs, findings=findings)
        name = next(iter(closed))
        report = command_line("evidence", "record", name, "--rev", built.commit[:12], "--result", "passed")
        sign = rules.gates.least(name) == "signed" and not runner.signs and name in rules.checks
        raise SetAside(
            "gate_unsatisfied",
            f"the merged result does not satisfy {', '.join(closed)}"
            + ("; a signer lands it with --sign" if sign else ""),
            None if name in rules.checks or self._ctx.planning else f"{report} -m TEXT",
            checks=runs,
            findings=findings,
        )

    def _run(self, runner: Runner, jobs: list[Job]) -> dict[str, tuple[CheckRun, list[Finding]]]:
        def key(job: Job) -> tuple[str, str, str]:
            return job.name, job.check.recipe, job.tree

        def done(job: Job, run: CheckRun) -> None:
            self._ran[key(job)] = run, [finding for finding in runner.findings if finding.subject == job.name]

        waiting = [job for job in reversed(jobs) if key(job) not in self._ran]
        runner.run(lambda: waiting.pop() if waiting else None, done, self._jobs, len(waiting))
        return {job.name: self._ran[key(job)] for job in jobs}
