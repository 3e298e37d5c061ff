"""Taking merged results through the target's gates: evidence is reused, and what is missing is run."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.landing.strategies import Built
from git_agentscm.checks import gates
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.rules import Rules
from git_agentscm.checks.runner import Job, Runner, Trial, first_to_end
from git_agentscm.core.command import Context
from git_agentscm.git.checkout import submodules
from git_agentscm.git.error_details import CheckRun, Finding
from git_agentscm.git.errors import command_line


class Needed(NamedTuple):
    """A run that a result waits for. `content` is its tree, or the digest of the check's declared inputs."""

    job: Job
    runner: Runner
    content: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.job.name, self.job.check.recipe, self.content


class GateVerdict(NamedTuple):
    """The result has passed once nothing is `needed`."""

    runs: list[CheckRun]
    needed: list[Needed]
    overridden: list[str]


def failure(names: list[str], runs: Sequence[CheckRun], findings: Sequence[Finding]) -> SetAside:
    record = next((run.record for run in runs if run.name == names[0]), None)
    look = command_line("evidence", "show", record, "--output") if record else None
    problem = f"{', '.join(names)} did not pass on the merged result"
    return SetAside("check_failed", problem, look, checks=runs, findings=findings, failed=names)


class Checker:
    """It outlasts a rebuild of the queue, in which nothing runs again on a tree that it has run on."""

    def __init__(self, ctx: Context, *, sign: bool | None, jobs: int, override: bool) -> None:
        self._ctx, self._sign = ctx, sign
        self.jobs, self.override = jobs, override
        self._ran: dict[tuple[str, str, str], tuple[CheckRun, list[Finding]]] = {}
        self._running: dict[Trial, Needed] = {}

    def judge(self, rules: Rules, built: Built, branch: str | None, notes: str | None) -> GateVerdict:
        """By what is known now; nothing is run. `notes` stands in for the evidence in a plan."""
        if not rules.gates.checks:
            return GateVerdict([], [], [])
        runner = Runner(self._ctx, branch, force=False, sign=self._sign)
        runner.judge = judge = Judge(self._ctx.repo, lambda: rules.gates.signers, notes)
        runs, needed, closed, findings = [], [], {}, []
        for name, found in gates.each(judge, rules, built.tree).items():
            check, least = rules.checks.get(name), rules.gates.least(name)
            ran = self._ran.get((name, check.recipe, built.tree)) if check else None
            # A failure is run again for its output, unless that would change nothing.
            is_settled = found.state == "failed" and (self._ctx.planning or self.override)
            can_run = (runner.signs or least != "signed") and not ran and not is_settled
            if found.state != "passed" and check and can_run and self._has_submodules(built.tree):
                job = Job(name, check, built.tree, built.commit)
                needed.append(Needed(job, runner, judge.inputs(check, built.tree) or built.tree))
                continue
            if ran:
                runs.append(ran[0])
            elif found.basis:
                runs.append(judge.report(found.basis, built.tree, built.commit, found.earlier_failures))
            if found.state != "passed":
                closed[name] = found
                lacking = Finding(f"gate_{found.state}", name, gates.shortfall(judge, found, least))
                findings += ran[1] if ran and ran[1] else [lacking]
        if closed and not self.override:
            broken = {finding.subject for finding in findings if finding.code.startswith("check_")}
            if failed := [name for name in closed if closed[name].state == "failed" or name in broken]:
                raise failure(failed, runs, findings)
            why = self._unsatisfied(rules, built, list(closed), signs=runner.signs)
            raise replace(why, checks=runs, findings=findings)
        if self._ctx.planning:
            return GateVerdict([*runs, *(each.job.skipped() for each in needed)], [], list(closed))
        return GateVerdict(runs, needed, list(closed))

    def _has_submodules(self, tree: str) -> bool:
        """Only an override gets past a gate that cannot run with them."""
        repo = self._ctx.repo
        shortage = submodules.shortage(repo, submodules.of_tree(repo, tree))
        if shortage and not self.override:
            raise SetAside("gate_unsatisfied", f"its gates cannot run: {shortage.message}", shortage.suggest)
        return not shortage

    def _unsatisfied(self, rules: Rules, built: Built, closed: list[str], *, signs: bool) -> SetAside:
        name, problem = closed[0], f"the merged result does not satisfy {', '.join(closed)}"
        if name in rules.checks:
            sign = "; a signer lands it with --sign" if rules.gates.least(name) == "signed" else ""
            return SetAside("gate_unsatisfied", problem if signs else problem + sign)
        report = command_line("evidence", "record", name, "--rev", built.commit[:12], "--result", "passed")
        return SetAside("gate_unsatisfied", problem, None if self._ctx.planning else f"{report} -m TEXT")

    def work_on(self, needed: Sequence[Needed]) -> None:
        """Cancels every other run, starts the first of these that there is room for, and waits for one."""
        wanted = {each.key for each in needed}
        for trial, each in self._running.items():
            if each.key not in wanted:
                trial.stop.set()
        for each in needed:
            if len(self._running) < self.jobs and each.key not in (e.key for e in self._running.values()):
                self._running[Trial(each.runner, each.job, threading.Event())] = each
        self._conclude_one()

    def cancel(self) -> None:
        for trial in self._running:
            trial.stop.set()

    def drain(self) -> None:
        """Cancels what still runs, and records how it ended."""
        self.cancel()
        while self._running:
            self._conclude_one()

    def _conclude_one(self) -> None:
        ended = first_to_end(self._running)
        if not (outcome := ended.conclude()):
            return
        job, runner, _ = self._running.pop(ended)
        runner.mention()
        # A cancelled run may have been denied its retries.
        if outcome.result == "passed" or not ended.stop.is_set():
            findings = [finding for finding in runner.findings if finding.subject == job.name]
            self._ran[job.name, job.check.recipe, job.tree] = outcome, findings
