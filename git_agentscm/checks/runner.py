"""Reusing or running checks, some at a time, with each run's start and end recorded."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from operator import attrgetter

from git_agentscm.checks import outputs, record
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.record import Evidence, Output, StoredEvidence
from git_agentscm.checks.rules import Check
from git_agentscm.core import execution
from git_agentscm.core.command import Context
from git_agentscm.core.execution import Execution, Recipe
from git_agentscm.git import shell, signing
from git_agentscm.git.checkout import snapshots, submodules
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.error_details import Assurance, CheckRun, Finding
from git_agentscm.git.errors import unmet
from git_agentscm.git.process import readable
from git_agentscm.store import documents

SIGN_SETTING = "agentscm.sign"
_FINGERPRINT_SECONDS = 60


@dataclass(frozen=True)
class Job:
    """Without `commit` it runs in the working tree. `subject` is what to call the commit.

    A check that `is_gate` runs in a fresh checkout instead, if the working tree differs from one, and does
    not run without its submodules.
    """

    name: str
    check: Check
    tree: str
    commit: str | None = None
    subject: str | None = None
    is_gate: bool = False

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.check.run, self.check.timeout, self.check.setup, self.check.env)

    def skipped(self) -> CheckRun:
        return CheckRun(self.name, "unknown", False, self.tree, self.commit, self.subject)


class Trial:
    """A job's run, and its retries. One in a checkout goes on in a thread; one in place has already ended."""

    def __init__(self, runner: "Runner", job: Job, stop: threading.Event) -> None:
        self._runner, self.job, self.stop = runner, job, stop
        self._in_place, self._retries = not runner.needs_checkout(job), job.check.retries
        self._launch()

    def _launch(self) -> None:
        from concurrent.futures import Future, ThreadPoolExecutor

        runner, repo, job = self._runner, self._runner.repo, self.job
        self._start = runner.start(job, in_place=self._in_place)
        if self._in_place:
            self.future = Future[Execution]()
            self.future.set_result(runner.in_working_tree(job))
        else:
            pool = repo.cleanup.enter_context(ThreadPoolExecutor(1))
            commit = job.commit or runner.snapshot.commit(repo)
            self.future = pool.submit(execution.in_checkout, repo, job.recipe, commit, self.stop)
            pool.shutdown(wait=False)

    def conclude(self) -> CheckRun | None:
        """Records its end. A failure that has retries left is started again, and gives None."""
        ran = self.future.result()
        again = ran.result == "failed" and self._retries > 0 and not self.stop.is_set()
        run = self._runner.finish(self.job, self._start, ran, last=not again)
        if not again:
            return run
        self._retries -= 1
        self._launch()
        return None


class Runner:
    def __init__(self, ctx: Context, branch: str | None, *, force: bool, sign: bool | None) -> None:
        self.ctx, self.repo, self.judge = ctx, ctx.repo, Judge(ctx.repo)
        self._by, self._branch, self._force = ctx.me, branch, force
        self.signs = self.repo.enabled(SIGN_SETTING) if sign is None else sign
        self._fingerprints: dict[str, str] = {}
        self._can_sign = False
        # The gates that run in a checkout only because of such files.
        self._moved: set[str] = set()
        self._snapshot: Snapshot | None = None
        self.stop = ctx.stop
        self.findings: list[Finding] = []

    @property
    def snapshot(self) -> Snapshot:
        """The working tree, as the last check left it."""
        self._snapshot = self._snapshot or snapshots.take(self.repo)
        return self._snapshot

    def reusable(self, job: Job) -> CheckRun | None:
        """A failure is never reused: it is run again, for its output. A plan runs no fingerprint."""
        if self._force or (not job.commit and self.snapshot.dirty_submodules):
            return None
        if job.check.fingerprint and self.ctx.planning:
            return None
        least: Assurance = "signed" if self.signs else "observed"
        fresh = bool(job.commit) or job.is_gate
        found = self.judge.status(job.name, job.check, job.tree, least, self._fingerprint(job), fresh=fresh)
        if found.state != "passed" or not found.basis:
            return None
        allowed = job.check.timeout * (2 if job.check.setup else 1)
        in_time = (found.basis.record.seconds or 0) <= allowed
        return self._report(job, found.basis, found.earlier_failures) if in_time else None

    def run(
        self,
        upcoming: Callable[[], Job | None],
        done: Callable[[Job, CheckRun], None],
        at_once: int,
        total: int,
    ) -> None:
        """`upcoming` gives a job that is ready, and is asked again whenever one is done."""
        running: list[Trial] = []
        asked = 0
        try:
            while True:
                has_room = len(running) < at_once and not any(each.future.done() for each in running)
                job = upcoming() if has_room and not self.stop.is_set() else None
                asked += bool(job)
                if job is None and not running:
                    return
                if job is None:
                    ended = first_to_end(running)
                    if outcome := ended.conclude():
                        running.remove(ended)
                        done(ended.job, outcome)
                elif reused := self.reusable(job):
                    done(job, reused)
                else:
                    self.ctx.progress(f"Running {job.name}", asked - 1, total)
                    running.append(Trial(self, job, self.stop))
        finally:
            if running:
                self.stop.set()
            self.mention()

    def in_working_tree(self, job: Job) -> Execution:
        ran, self._snapshot = execution.in_working_tree(self.repo, job.recipe, self.snapshot, self.stop)
        return ran

    def needs_checkout(self, job: Job) -> bool:
        if job.commit or job.check.isolated:
            return True
        can_move = job.is_gate and not self.snapshot.dirty_submodules
        if can_move and self.snapshot.differs_from_a_checkout(self.repo):
            self._moved.add(job.name)
        return job.name in self._moved

    def start(self, job: Job, *, in_place: bool) -> Evidence:
        """Records the start. What it returns also has what a pass would say of earlier failures."""
        if self.signs and not self._can_sign:  # Better to learn now than after an hour.
            self._can_sign = bool(signing.sign(self.repo, f"{record.NAMESPACE}-probe", b""))
        here = None if job.commit else self.snapshot
        if here:
            from git_agentscm.store import timeline

            timeline.capture_automatically(self.repo, here, "check", job.name)
        named = submodules.of_tree(self.repo, job.tree)
        absent = any(not e.source or (in_place and not e.is_checked_out(self.repo.cwd)) for e in named)
        if job.is_gate and (shortage := submodules.shortage(self.repo, named)):
            raise shortage
        partial = absent or (here and in_place and (here.sparse or here.dirty_submodules))
        names_submodules = self.repo.objects.info(f"{job.tree}:{submodules.FILE}")
        inputs = self.judge.inputs(job.check, job.tree)
        start = Evidence(
            id=record.new_id(job.tree),
            name=job.name,
            kind=job.check.kind,
            tree=job.tree,
            outcome="incomplete",
            result="unknown",
            coverage="partial" if partial else "declared_inputs" if inputs else "whole_tree",
            assurance="observed",
            by=self._by,
            branch=self._branch,
            started_at=documents.now(),
            recipe_digest=job.check.recipe,
            setup_digest=self._fingerprint(job),
            inputs_digest=inputs,
            extra_files=True if here and in_place and here.differs_from_a_checkout(self.repo) else None,
            submodules=True if names_submodules and not absent else None,
        )
        self.judge.notes.add(start)
        failures = self.judge.failures(job.name, job.check, job.tree)
        flaky = any(_is_the_same_run(start, each) for each in failures) or None
        return start.replacing(overrules=[each.id for each in failures], flaky=flaky)

    def finish(self, job: Job, start: Evidence, ran: Execution, *, last: bool) -> CheckRun:
        ended = ran.ended
        end = start.replacing(
            outcome=ran.outcome,
            result=ran.result,
            seconds=round(ran.seconds, 2),
            exit_code=ended.code if ended.how == "exited" else None,
            signal=ended.code if ended.how == "signalled" else None,
            output=Output(digest=ended.digest, size=ended.size),
            overrules=start.overrules if ran.result == "passed" else [],
            flaky=start.flaky if ran.result == "passed" else None,
        )
        try:
            end = record.signed(self.repo, end) if self.signs else end
        finally:
            self.judge.notes.add(end)
        outputs.save(self.repo, end.id, ended.output)
        report = self._report(job, record.encoded(end), len(end.overrules))
        if ran.result != "passed" and last:
            subject = f"{job.subject}: {job.name}" if job.subject else job.name
            problem = _problem(job, ran)
            if job.name in self._moved:
                problem += "; a gate runs in a fresh checkout, without your ignored files: see `setup`"
            self.findings.append(
                Finding(f"check_{ran.outcome}", subject, problem, ran.changed, ran.shown_output)
            )
        if self.signs and report.assurance != "signed":
            self.ctx.notice_once(
                "signer_unknown",
                "Your key is not among the target's gates.signers, so gates ignore its signature.",
            )
        if end.coverage == "partial":
            self.ctx.notice_once(
                "coverage_partial",
                "The checkout is sparse, or a submodule is absent or changed, so gates ignore this run.",
            )
        return replace(report, cached=False, reused=None)

    def _report(self, job: Job, stored: StoredEvidence, earlier_failures: int) -> CheckRun:
        return replace(self.judge.report(stored, job.tree, job.commit, earlier_failures), subject=job.subject)

    def _fingerprint(self, job: Job) -> str | None:
        check = job.check
        if check.fingerprint and check.recipe not in self._fingerprints:
            where = job.recipe.place(self.repo, shell.environment(self.repo))
            ended = shell.run(where, check.fingerprint, _FINGERPRINT_SECONDS)
            if not ended.well:
                causes = readable(ended.output).splitlines()[-10:]
                raise unmet(f"the fingerprint command of {job.name} failed", causes=causes)
            self._fingerprints[check.recipe] = ended.digest
        return self._fingerprints.get(check.recipe)

    def mention(self) -> None:
        """Once the runs are over."""
        self.judge.digests.remember()
        self.judge.mention_malformed(self.ctx)
        if unmatched := ", ".join(sorted(self.judge.digests.unmatched)):
            self.ctx.notice_once(
                "nothing_matched", f"The inputs {unmatched} match no file, so only the same tree is reused."
            )
        if self._snapshot and (absent := self._snapshot.left_out):
            kind = "a nested repository" if absent[0].endswith("/") else "an oversized untracked file"
            more = f", and {len(absent) - 1} more" if len(absent) > 1 else ""
            message = (
                f"The tree lacks {absent[0]}, {kind}{more}. A change there does not make a check run again."
            )
            self.ctx.notice("files_left_out", message, paths=absent)


def first_to_end(running: Collection[Trial]) -> Trial:
    from concurrent.futures import FIRST_COMPLETED, wait

    ended = wait([each.future for each in running], return_when=FIRST_COMPLETED).done
    return next(each for each in running if each.future in ended)


def _is_the_same_run(start: Evidence, failure: Evidence) -> bool:
    """A failure with another command or set-up, or without files that are now there, has its own reason."""
    facts = attrgetter("recipe_digest", "setup_digest", "extra_files", "coverage")
    return failure.result == "failed" and facts(start) == facts(failure)


def _problem(job: Job, ran: Execution) -> str:
    ending = ran.ended.in_words(job.check.timeout)
    if ran.outcome == "source_changed":
        advice = "" if job.commit or job.check.isolated else "; ignore what it writes, or set isolated = true"
        return f"{ending}, but files changed while it ran, so the run does not count{advice}"
    return f"was not run: its set-up {ending}" if ran.outcome == "setup_failed" else ending
