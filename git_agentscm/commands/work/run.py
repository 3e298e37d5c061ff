"""Keep agents at work on the tasks that are ready."""

import fcntl
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

from git_agentscm.agents import clients
from git_agentscm.changes import change
from git_agentscm.changes.backlog import Backlog
from git_agentscm.changes.inbox import letters
from git_agentscm.changes.news import News
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.changes.work import claims, sharing, views
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.views import WorkItem
from git_agentscm.commands._work import assignment, recording
from git_agentscm.commands._work.assignment import Assignment, anew
from git_agentscm.commands.work import claim
from git_agentscm.core import actor, sessions
from git_agentscm.core.command import Arguments, Context, Effects, Findings, Planned, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import Error, command_line, count, unmet
from git_agentscm.git.text import squeezed
from git_agentscm.store import outbox
from git_agentscm.store.model import Word
from git_agentscm.store.unions import WORK


class WorkRunArguments(Arguments):
    agent: Word = option(..., "NAME", "claude, codex, or one that agentscm.agent.NAME.command names.")
    jobs: int = option(1, "-j --jobs N", "How many agents work at once.", ge=1, le=64)
    tries: int = option(4, "N", "How often an agent is given one task, before that is blocked.", ge=1, le=100)


class AgentTask(WorkItem):
    """`log` is the file with its agent's briefs and output, once there are any."""

    verdict: Verdict
    log: str


class WorkedOff(Findings):
    """`tasks` are those that agents had, or in a plan would begin with. `waiting` counts the others."""

    tasks: list[AgentTask]
    waiting: int

    @property
    def failing(self) -> bool:
        """If a task is blocked, or cannot start."""
        return bool(self.waiting) or any(each.verdict.state == "blocked" for each in self.tasks)


def run(ctx: Context, args: WorkRunArguments) -> Write[WorkedOff]:
    """Claims each task that is ready, starts the agent in a new worktree, and commits, verifies and proposes
    what it leaves there. A failed check, a rejection or a conflict goes back to the agent. It never approves
    or lands, and waits for those who do until no task can become ready or come back.

    After Ctrl-C or a crash, no agent is left running, and the same command goes on.
    """
    foreman = _Foreman(ctx, args)
    return Write(foreman.plan, foreman.work_off)


class _Foreman:
    def __init__(self, ctx: Context, args: WorkRunArguments) -> None:
        self._ctx, self._args = ctx, args
        self._client = clients.find(ctx.repo, args.agent, own_code=True)
        self._clone = actor.id_of(ctx.repo, ctx.repo.common_dir)
        self._running: dict[str, Future[None]] = {}
        # For each task that it has had: its title, its last step, and when that began.
        self._steps: dict[str, tuple[str, str, float]] = {}
        self._speaking = threading.Lock()
        # Every turn of an agent in this run, and the tasks that the run has blocked.
        self._heard, self._blocked = list[clients.Turn](), list[str]()

    def _lead(self, key: str) -> str:
        """It is the same in each run of this clone, which is how a run knows its tasks."""
        return f"{self._client.name[:100]}-{sessions.digest(self._clone + key)}"

    def _own(self, backlog: Backlog) -> list[Work]:
        return [work for work in backlog.open if work.lead == self._lead(work.id)]

    def plan(self) -> Planned[WorkedOff]:
        backlog = Backlog(self._ctx, change.read(self._ctx))
        keys = [work.id for work in [*self._own(backlog), *backlog.ready()]]
        return self._outcome(self._ctx, keys), Effects(writes=[WORK] if keys else [])

    def work_off(self) -> WorkedOff:
        ctx, news = self._ctx, News(self._ctx)
        with ThreadPoolExecutor(self._args.jobs) as pool:
            try:
                news.wait(0)
                while self._assign(pool) and not ctx.stop.is_set():
                    # A task that another run holds can come free without any news.
                    for _ in range(10):
                        self._show()
                        if news.wait(0.5) or any(job.done() for job in self._running.values()):
                            break
            except KeyboardInterrupt:
                again = command_line("work", "run", "--agent", self._args.agent, "-j", str(self._args.jobs))
                raise Error("interrupted", "interrupted; all edits are kept", suggest=again) from None
            finally:
                ctx.stop.set()
        with anew(ctx) as last:
            return self._outcome(last, list(self._steps))

    def _assign(self, pool: ThreadPoolExecutor) -> bool:
        """Whether there is, or can yet be, anything to do."""
        for key in [key for key, job in self._running.items() if job.done()]:
            try:
                self._running.pop(key).result()
            except Error as error:
                self._block(key, error)
                self._blocked.append(key)
            self._share(key)
        # An agent that has only ever failed, and on several tasks, is at fault itself.
        if self._blocked[1:] and self._heard and all(turn.failure for turn in self._heard):
            if not self._running:
                raise self._broken_client()
            return True  # A turn that is under way may yet show that the tasks are.
        with anew(self._ctx) as ctx:
            ctx.repo.quarantine()
            backlog = Backlog(ctx, change.read(ctx))
            verdicts, own, due = Verdicts(ctx, backlog.changes), self._own(backlog), list[Work]()
            for key in self._steps.keys() - self._running.keys() - {work.id for work in own}:
                gone = backlog.changes.find(key)
                assert gone.work
                fate = "it has another lead" if gone.work.lead else "it was given back"
                self._report(gone.work, fate if gone.open else verdicts.of(gone).state)
            for work in (each for each in own if each.id not in self._running):
                if assignment.is_due(work, verdict := verdicts.of(backlog.changes.find(work.id))):
                    due.append(work)
                else:
                    self._report(work, _in_words(verdict))
            # An agent can call its work finished before it has been handed in.
            due += [task for task in backlog.ready() if self._running.keys().isdisjoint(task.after)]
            # What was given back is for someone else, or the next run.
            given_back = {task.id for task in backlog.tasks if task.id in self._steps}
            due = [work for work in due if work.id not in given_back]
            moving = {work.id for work in backlog.open if work.lead and work.phase == "active"}
            stuck = {work.id for work in backlog.open} - moving
            can_start = any(
                stuck.isdisjoint(task.after)
                and all(each.code == "prerequisite_open" for each in backlog.blockers(task))
                for task in backlog.tasks
                if task.id not in given_back
            )
            # After a merge by plain git, work that has landed is still open.
            can_return = any(
                work.id in moving and verdicts.of(backlog.changes.find(work.id)).state != "landed"
                for work in own
            )
        # Tasks on which the agent crashes must not keep it from the others, run after run.
        for work in sorted(due, key=assignment.crashes):
            if len(self._running) < self._args.jobs:
                self._start(pool, work)
        return bool(self._running or due or can_start or can_return)

    def _start(self, pool: ThreadPoolExecutor, work: Work) -> None:
        log, lead = clients.open_log(self._ctx.repo, work.id), self._lead(work.id)
        try:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            place = self._worktree(work, lead)
        except BlockingIOError:  # Another run has it, or a killed run's agent is still ending.
            log.close()
        except Error as error:
            log.close()
            if not self._block(work.id, error) and not self._running:
                raise
            self._share(work.id)
        else:
            report, tries = partial(self._report, work), self._args.tries
            report(f"in {place}, with its output in {log.name}")
            job = Assignment(self._ctx, self._client, work.id, lead, place, tries, log, report, self._heard)
            self._running[work.id] = pool.submit(job.pursue)
            self._running[work.id].add_done_callback(lambda _: log.close())

    def _worktree(self, work: Work, lead: str) -> Path:
        """Claiming one's own task again completes a claim that was cut off, and is otherwise refused."""
        with anew(self._ctx, lead) as ctx:
            try:
                asked = claim.ClaimArguments.model_validate({"work_id": work.id, "worktree": True})
                made = claim.run(ctx, asked).apply().worktree
            except Error:
                if not work.lead:
                    raise
                made = None
            branch = made.branch if made else str(work.text("branch"))
            for place in filter(Path.is_dir, uncommitted.checked_out(ctx.repo, refs.HEADS + branch)):
                return place
            opening = command_line("work", "open", work.id)
            raise unmet(f"no worktree has its branch: make one with `{opening}`")

    def _block(self, key: str, error: Error) -> bool:
        """False if the task is still for anyone to take, and so the fault is not its own."""
        with anew(self._ctx, self._lead(key)) as ctx:
            work = change.read(ctx).find(key).work
            assert work
            if work.lead == ctx.me and work.open:
                reason = letters.fitted(squeezed(" ".join([error.message, *error.causes])))
                recording.note(ctx, key, blockers=[*work.texts("blockers"), reason])
            return bool(work.lead) or not work.open

    def _broken_client(self) -> Error:
        """The tasks that it has failed on get their tries back."""
        for key in self._blocked:
            with anew(self._ctx, self._lead(key)) as ctx:
                recording.note(ctx, key, blockers=[])
            self._share(key)
        last, log = self._heard[-1], clients.log_of(self._ctx.repo, self._blocked[-1])
        causes = [*last.last_words.splitlines()[-3:], f"its output is in {log}; the tasks keep their tries"]
        return unmet(f"{self._client.name} has failed in every turn, and last {last.failure}", causes=causes)

    def _share(self, key: str) -> None:
        """Runs in other clones wait for a task until they learn that it is blocked or given back."""
        try:
            with anew(self._ctx) as ctx:
                if remote := claims.deciding_remote(ctx.repo, None):
                    outbox.send(remote, WORK, lambda at: sharing.parcel(remote, at, [key]))
        except Error:
            again = command_line("sync")
            self._ctx.notice("records_not_sent", f"The state of {key} was not sent. `{again}` tries again.")

    def _report(self, work: Work, step: str) -> None:
        if step != self._steps.get(work.id, ("", ""))[1]:
            self._steps[work.id] = str(work.text("title")), step, time.monotonic()
            with self._speaking:
                self._ctx.announce(f"{work.label}: {step}")

    def _show(self) -> None:
        rows = [
            f"{title[:24]:24} {timedelta(seconds=int(time.monotonic() - since))}  {step[:34]}"
            for title, step, since in list(self._steps.values())
            if step != "landed"
        ]
        done = sum(step == "landed" for _, step, _ in list(self._steps.values()))
        self._ctx.progress("\n".join(rows) or "Waiting for reviews and landings", done, len(self._steps))

    def _outcome(self, ctx: Context, keys: list[str]) -> WorkedOff:
        changes = change.read(ctx)
        verdicts = Verdicts(ctx, changes)
        tasks = [
            AgentTask(
                **dict(views.item(found.work)),
                verdict=verdicts.of(found),
                log=str(clients.log_of(ctx.repo, found.work.id)),
            )
            for found in map(changes.find, keys)
            if found.work
        ]
        waiting = sum(each.id not in keys for each in Backlog(ctx, changes).tasks)
        return WorkedOff(tasks=tasks, waiting=waiting)


def _in_words(verdict: Verdict) -> str:
    return ": ".join([verdict.state.replace("_", " "), *(each.text for each in verdict.blockers[:1])])


def show(out: Terminal, result: WorkedOff) -> Hints:
    had = out.did("Nothing more can be done. The agents had", "The agents would begin with")
    out.line(f"{had} {count(len(result.tasks), 'task')}.")
    for task in result.tasks:
        out.line("  ", ("dim", task.id), " ", ("bold", task.title), f": {_in_words(task.verdict)}")
        out.text("output", out.did(task.log, ""))
    hints = [
        (command_line("work", "checkpoint", task.id, "--unblock", "--as", task.lead_agent), "for new tries")
        for task in result.tasks
        if task.state == "blocked"
    ]
    waiting = f"for why {count(result.waiting, 'task')} cannot start"
    return hints + ([(command_line("work", "ready"), waiting)] if result.waiting else [])
