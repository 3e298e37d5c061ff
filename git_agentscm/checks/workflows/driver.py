"""Taking a run as far as it goes."""

import threading
from dataclasses import replace

from git_agentscm.checks import rules
from git_agentscm.checks.runner import Job, Runner
from git_agentscm.checks.workflows import runs
from git_agentscm.checks.workflows.graph import WorkflowStep
from git_agentscm.checks.workflows.runs import Run, RunView
from git_agentscm.git.error_details import CheckDetails, CheckRun
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.repository import Repository

_LOOK_EVERY = 0.3


def job(runner: Runner, run: Run, step: WorkflowStep) -> Job:
    """In the working tree while that has the run's tree, and otherwise in a disposable checkout."""
    here = run.in_place and not runner.repo.bare and runner.snapshot.tree == run.tree
    is_gate = step.check in rules.read(runner.repo, run.tree).gates.checks
    return Job(step.check, step.definition, run.tree, None if here else run.commit, is_gate=is_gate)


def drive(runner: Runner, number: int, at_once: int, *, retry: bool = False) -> RunView:
    repo, steps = runner.repo, dict[int, str]()
    run: Run

    def upcoming() -> Job | None:
        nonlocal run
        if run.cancelled_by or not (ready := run.ready()):
            return None
        found = job(runner, run, ready[0])
        # A step that changed the files has failed. The rest are not moved from under what is installed here.
        if run.in_place and found.commit and began_here:
            return None
        steps[id(found)] = ready[0].name
        run = runs.change(repo, number, lambda old: {"started": [*old.started, ready[0].name]})
        return found

    def done(finished: Job, outcome: CheckRun) -> None:
        nonlocal run
        if outcome.outcome != "interrupted":
            run = runs.change(
                repo, number, lambda old: {"finished": old.finished | {steps[id(finished)]: outcome}}
            )

    with runs.locked(repo, number):
        run = runs.change(repo, number, lambda old: afresh(runner, old, retry=retry))
        began_here = not job(runner, run, run.workflow.steps[0]).commit
        ended = threading.Event()
        watcher = threading.Thread(target=_watch, args=(repo, number, runner.stop, ended))
        watcher.start()
        try:
            runner.run(upcoming, done, at_once, len(run.workflow.steps) - len(run.finished))
        finally:
            ended.set()
            watcher.join()
    run = runs.load(repo, number)
    shown = runs.view(repo, run)
    if shown.state != "passed":
        raise _failure(runner, run, shown)
    return shown


def afresh(runner: Runner, run: Run, *, retry: bool) -> dict[str, object]:
    finished = {
        s.name: _by_now(runner, s, done) for s in run.workflow.steps if (done := run.finished.get(s.name))
    }
    kept = {name: done for name, done in finished.items() if not retry or done.result == "passed"}
    return {"started": [], "finished": kept}


def _by_now(runner: Runner, step: WorkflowStep, done: CheckRun) -> CheckRun:
    """A step that passed has failed if its check has, on the same content, since."""
    if done.result != "passed":
        return done
    state, basis, _ = runner.judge.status(step.check, step.definition, done.tree, "observed")
    if state != "failed" or not basis:
        return done
    return replace(runner.judge.report(basis, done.tree, done.commit, 0), cached=False, reused=None)


def _watch(repo: Repository, number: int, stop: threading.Event, ended: threading.Event) -> None:
    """`workflow cancel` comes from another process, and only through the record."""
    while not ended.wait(_LOOK_EVERY):
        if runs.is_cancelled(repo, number):
            stop.set()


def _failure(runner: Runner, run: Run, shown: RunView) -> Error:
    name = f"run {run.id} of {run.workflow.name}"
    if shown.state == "cancelled":
        status = command_line("workflow", "status", str(run.id))
        return unmet(f"{name} was cancelled by {run.cancelled_by}", status)
    failed = ", ".join(step.name for step in shown.steps if step.state == "failed" and not step.optional)
    blocked = ", ".join(step.name for step in shown.steps if step.state == "blocked")
    causes = [f"not run, since they need it: {blocked}"] if blocked else []
    if shown.state == "interrupted":
        causes.append(
            "the working tree no longer has the run's content, so resuming uses disposable checkouts"
        )
    return Error(
        "check_failed",
        f"{name} failed at {failed}" if failed else f"{name} has stopped",
        details=CheckDetails(runner.findings, list(run.finished.values())),
        causes=causes,
        suggest=shown.next_action,
    )
