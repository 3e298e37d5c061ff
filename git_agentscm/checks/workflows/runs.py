"""A run of a workflow: a record in a ref of its own, whose parent holds the tree. It is never pushed."""

import fcntl
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from git_agentscm.checks.workflows.graph import Workflow, WorkflowStep
from git_agentscm.git import refs
from git_agentscm.git.error_details import Assurance, CheckRun
from git_agentscm.git.errors import Error, command_line, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store import records, retry, unions
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.records import Record

REFS = f"{PREFIX}/runs/"
KEPT = 256
FILE = "run.json"

StepState = Literal["pending", "running", "passed", "failed", "blocked"]
RunState = Literal["running", "interrupted", "passed", "failed", "cancelled"]


class Run(Record):
    """`workflow` is as it was at the start. `in_place` says that it began in a working tree."""

    id: int
    workflow: Workflow
    tree: Oid
    commit: Oid
    branch: str | None
    in_place: bool
    by: str
    started_at: str
    started: list[str] = []
    finished: dict[str, CheckRun] = {}
    cancelled_by: str | None = None

    def states(self) -> dict[str, StepState]:
        """A step that was started counts as running. One that is optional holds up no other."""
        found: dict[str, StepState] = {}
        stuck: set[str] = set()
        for step in self.workflow.steps:
            if step.name in self.finished:
                found[step.name] = "passed" if self.finished[step.name].result == "passed" else "failed"
            else:
                waiting: StepState = "running" if step.name in self.started else "pending"
                found[step.name] = "blocked" if stuck.intersection(step.needs) else waiting
            if found[step.name] == "blocked" or (found[step.name] == "failed" and not step.optional):
                stuck.add(step.name)
        return found

    def ready(self) -> list[WorkflowStep]:
        states = self.states()
        unfinished = {name for name in states if name not in self.finished}
        return [
            s for s in self.workflow.steps if states[s.name] == "pending" and unfinished.isdisjoint(s.needs)
        ]


class StepView(Model):
    name: str
    check: str
    needs: list[str]
    optional: bool
    state: StepState
    cached: bool
    record: str | None
    assurance: Assurance | None


class RunView(Model):
    """A run approves nothing: only gates say whether its tree may be published."""

    run_id: int
    workflow: str
    state: RunState
    tree: Oid
    commit: Oid
    branch: str | None
    by: str
    started_at: str
    steps: list[StepView]
    next_action: str | None
    admission: Literal["not_assessed"] = "not_assessed"


def ids(repo: Repository) -> list[int]:
    """Newest first."""
    names = (ref.removeprefix(REFS) for ref in refs.read(repo, REFS))
    return sorted((int(name) for name in names if name.isascii() and name.isdigit()), reverse=True)


def load(repo: Repository, number: int | None) -> Run:
    """Without a number, the newest."""
    number = number or next(iter(ids(repo)), None)
    if not (commit := refs.get(repo, f"{REFS}{number}")):
        message = f"there is no run {number}" if number else "no workflow has been run"
        raise not_found(message, command_line("workflow", "list"))
    return records.read(repo, commit, FILE, Run, f"{REFS}{number}")


def next_id(repo: Repository) -> int:
    return max(ids(repo), default=0) + 1


def create(repo: Repository, run: Run) -> Run:
    """Under the first number that is free. The oldest runs make room."""
    known = ids(repo)

    def claim() -> Run:
        numbered = run.replacing(id=next_id(repo))
        refs.swap(repo, [(f"{REFS}{numbered.id}", None, _write(repo, numbered))], "workflow")
        return numbered

    run = retry.until_won(claim)
    for old in (old for old in known[KEPT - 1 :] if not is_running(repo, old)):
        unions.update(repo, f"{REFS}{old}", "workflow", lambda _: (None, None))
        _lock_file(repo, old).unlink(missing_ok=True)
    return run


def change(repo: Repository, number: int, edit: Callable[[Run], dict[str, object]]) -> Run:
    ref = f"{REFS}{number}"

    def apply(commit: str | None) -> tuple[str | None, Run]:
        old = records.read(repo, commit, FILE, Run, ref) if commit else load(repo, number)
        new = old.replacing(**edit(old))
        return commit if new == old else _write(repo, new), new

    return unions.update(repo, ref, "workflow", apply)


def is_cancelled(repo: Repository, number: int) -> bool:
    """Safe to call from another thread."""
    done = repo.attempt("cat-file", "blob", f"{REFS}{number}:{FILE}")
    return not done.returncode and bool(json.loads(done.stdout)["cancelled_by"])


def _write(repo: Repository, run: Run) -> str:
    return records.write(repo, FILE, run, [run.commit], f"run {run.id}")


def _lock_file(repo: Repository, number: int) -> Path:
    """The kernel lets go of a lock when its process dies, which is how an interrupted run is told."""
    return repo.common_dir / "agentscm" / "runs" / str(number)


def is_running(repo: Repository, number: int) -> bool:
    try:
        with suppress(FileNotFoundError), _lock_file(repo, number).open() as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def locked(repo: Repository, number: int) -> IO[str]:
    """The run counts as running until this is closed."""
    (file := _lock_file(repo, number)).parent.mkdir(parents=True, exist_ok=True)
    stream = repo.cleanup.enter_context(file.open("a"))
    for attempt in range(5):  # `is_running` holds the lock for a moment too.
        with suppress(BlockingIOError):
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return stream
        retry.back_off(attempt)
    raise still_running(number)


def still_running(number: int) -> Error:
    suggest = command_line("workflow", "cancel", str(number))
    return Error("operation_in_progress", f"run {number} is still running", suggest=suggest)


def view(repo: Repository, run: Run) -> RunView:
    states, live = run.states(), not run.cancelled_by and is_running(repo, run.id)
    state: RunState = "cancelled"
    if not run.cancelled_by and {"pending", "running"} & {*states.values()}:
        state = "running" if live else "interrupted"
    elif not run.cancelled_by:
        passed = all(step.optional or states[step.name] == "passed" for step in run.workflow.steps)
        state = "passed" if passed else "failed"
    steps = [
        StepView(
            **step.model_dump(exclude={"definition"}),
            state="pending" if states[step.name] == "running" and not live else states[step.name],
            cached=bool(done and done.cached),
            record=done.record if done else None,
            assurance=done.assurance if done else None,
        )
        for step, done in ((step, run.finished.get(step.name)) for step in run.workflow.steps)
    ]
    resume = command_line("workflow", "resume", str(run.id))
    return RunView(
        **run.model_dump(include={"tree", "commit", "branch", "by", "started_at"}),
        run_id=run.id,
        workflow=run.workflow.name,
        state=state,
        steps=steps,
        next_action={"interrupted": resume, "failed": f"{resume} --retry"}.get(state),
    )
