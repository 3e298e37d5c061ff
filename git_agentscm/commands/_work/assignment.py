"""One task of `work run`: what its agent is told, and what becomes of the answer.

Each turn of the agent is recorded in the work as a command that began, and then ended. So the records and the
verdict say what is next, wherever a run was cut off.
"""

import dataclasses
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from git_agentscm.agents import clients
from git_agentscm.agents.clients import AgentClient, Turn
from git_agentscm.changes import change, leases
from git_agentscm.changes.landing import health, reverts
from git_agentscm.changes.landing.rules import Policies
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.changes.work import worktrees
from git_agentscm.changes.work.state import ReportedAction, Work
from git_agentscm.commands import _guard, propose, verify
from git_agentscm.commands._work import recording
from git_agentscm.core import actor, branch_move
from git_agentscm.core.command import Context
from git_agentscm.git import commits, committing, refs, shell
from git_agentscm.git.checkout import snapshots, worktree
from git_agentscm.git.error_details import CheckDetails
from git_agentscm.git.errors import Error, unmet
from git_agentscm.git.merging import markers
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal, recovery
from git_agentscm.store.journal import RefUpdate

_TURN = "the agent of `work run`"
# To hand in one answer: commit, merge, commit, squash and propose, and again if the target moves.
_MOST_STEPS = 20
_SETTLING = (
    "To keep a conflicted file that has no markers, `touch` or `git add` it. Else replace or delete it."
)
_BRIEF = """\
Do the task below in this worktree, which may already have earlier work on it. Leave no scratch files.
You need not commit. When you end, all that is here is committed, checked and proposed for review.
So stay on this branch, do not wait for the review, and do not finish, approve or land the work.
If it cannot be done, say why with `git agentscm work checkpoint --blocker TEXT`."""


@contextmanager
def anew(ctx: Context, identity: str | None = None, place: Path | None = None) -> Iterator[Context]:
    """A repository remembers what it has read, and serves one thread."""
    with Repository(place or ctx.repo.cwd, env=shell.environment(ctx.repo)) as repo:
        fresh = dataclasses.replace(ctx, repo=repo, identity=identity)
        fresh.progress, fresh.announce = lambda *_: None, lambda _: None
        repo.guard = partial(_guard.refuse_undecided, fresh)
        yield fresh


def crashes(work: Work) -> int:
    """The turns that have failed, also in tries that it has been given back."""
    return sum(bool(e.action and e.action.command == _TURN and e.action.exit_status) for e in work.applied)


def _turns(work: Work) -> list[int | None]:
    """The exit status of each turn since the work was last claimed, reverted, or unblocked between turns.

    The last is None if it was cut off.
    """
    found: list[int | None] = []
    for event in work.applied:
        is_revert = event.kind == "handover" and event.landed and event.base
        if event.claim_id or is_revert or (event.blockers == [] and None not in found):
            found = []
        elif event.action and event.action.command == _TURN:
            found = [*(each for each in found if each is not None), event.action.exit_status]
    return found


def is_due(work: Work, verdict: Verdict) -> bool:
    """An agent that has proposed by itself may not have been through."""
    if work.phase == "blocked" or verdict.state in ("landed", "abandoned"):
        return False
    return verdict.state in ("working", "blocked") or any(status != 0 for status in _turns(work)[-1:])


@dataclasses.dataclass
class Assignment:
    """`log` is locked, so that nobody else works on the task. `report` is told each step, and `heard` gets
    each turn.
    """

    ctx: Context
    client: AgentClient
    key: str
    lead: str
    place: Path
    tries: int
    log: BinaryIO
    report: Callable[[str], None]
    heard: list[Turn]

    def pursue(self) -> None:
        """Until the task waits for someone else. Raises if the agent can do no more."""
        steps = 0
        while not self.ctx.stop.is_set():
            with anew(self.ctx, self.lead, self.place) as ctx:
                work, verdict, target = self._look(ctx)
                has_more = verdict.state in ("in_review", "ready") and _uncommitted(ctx.repo)
                if work.lead != self.lead or not (is_due(work, verdict) or has_more):
                    leases.release_proposed(ctx, self.lead)
                    return
                turns = _turns(work)
                if turns[-1:] == [0]:
                    faults = self._hand_in(ctx, work, verdict, target)
                else:
                    faults = [f"the agent ended with status {status}" for status in turns[-1:] if status]
                    if verdict.blockers[:1] and verdict.blockers[0].code != "no_commits":
                        faults += _failed_checks(ctx, target) + _objections(verdict)
                if (steps := steps + 1 if faults is None else 0) > _MOST_STEPS:
                    raise unmet("its answer keeps changing, as when a commit hook edits files")
                if faults is None or ctx.stop.is_set():
                    continue
                if (given := len(turns) - turns.count(None)) >= self.tries:
                    # A check's output ends with what went wrong.
                    what, *output = faults[0].strip().splitlines() if faults else ["there is no answer"]
                    raise unmet("; ".join([f"after try {given}, {what}", *output[-2:]]))
                why = f": {faults[0].splitlines()[0]}" if faults else ""
                self.report(f"{self.client.name} is at work, try {given + 1} of {self.tries}{why}")
                self._ask(ctx, _brief(work, target, faults))

    def _look(self, ctx: Context) -> tuple[Work, Verdict, Authority]:
        changes = change.read(ctx)
        found = changes.find(self.key)
        assert found.work
        target = found.draft.authority if found.draft else changes.target()
        return found.work, Verdicts(ctx, changes).of(found), target

    def _ask(self, ctx: Context, brief: str) -> None:
        recording.note(ctx, self.key, action=ReportedAction(command=_TURN))
        place = Git(self.place, shell.environment(ctx.repo) | {actor.VARIABLE: self.lead})
        turn = clients.run(self.client, place, brief, self.log, ctx.stop)
        if ctx.stop.is_set():
            return
        self.heard.append(turn)
        with anew(ctx, self.lead, self.place) as after:
            work = change.read(after).find(self.key).work
            # It is done only once it has landed.
            if work and work.phase == "done" and not work.applied[-1].landed:
                recording.note(after, self.key, **work.passing_to(self.lead, takeover=False))
            recording.note(after, self.key, action=ReportedAction(command=_TURN, exit_status=turn.status))

    def _hand_in(self, ctx: Context, work: Work, verdict: Verdict, target: Authority) -> list[str] | None:
        """Takes the answer one step towards its review, or else gives what the agent has to mend."""
        self.report("checking")
        repo, codes = ctx.repo, {each.code for each in verdict.blockers}
        if refs.current_branch(repo) != work.text("branch"):
            return [f"the worktree is no longer on the branch {work.text('branch')}"]
        if faults := _leftovers(repo):
            return faults
        _stage(repo)
        if (is_merging := repo.resolve("MERGE_HEAD")) or worktree.staged_paths(repo):
            message = ("--no-edit", "--cleanup=strip") if is_merging else ("-m", str(work.text("title")))
            done = repo.attempt("commit", "--quiet", *message)
            said = readable((done.stdout + done.stderr)[-4000:])
            return [f"git commit failed:\n{said}"] if done.returncode else None
        faults = [] if "no_commits" in codes else _failed_checks(ctx, target)
        if target.has_passed(head := str(repo.resolve("HEAD"))):
            is_failing = faults or codes & {"conflict", "check_failed", "landing_refused"}
            # Merging its own revert would take the work out of the branch.
            if is_failing and not reverts.missed(target, work, head):
                return _merge(repo, work, target)
        elif codes & {"conflict", "cannot_merge"} and _squash(repo, work, target):
            return None
        if faults or "not_proposed" not in codes:
            return faults + _objections(verdict)
        try:
            propose.run(ctx, propose.ProposeBranchArguments.model_validate({})).apply()
        except Error as error:
            error.raise_unless("reconciliation_required")
            return _merge(repo, work, target) if target.has_passed(repo.resolve("HEAD")) else None
        return None


def _objections(verdict: Verdict) -> list[str]:
    for_others = ("not_proposed", "review_required", "target_red")
    return [each.text for each in verdict.blockers if each.code not in for_others]


def _merge(repo: Repository, work: Work, target: Authority) -> list[str] | None:
    """An agent may not be allowed to run git. A merge, unlike a rebase, stops only once."""
    message = f"Merge branch '{target.name}' into {work.text('branch')}"
    words = ("merge", "--ff", "--no-commit", "--no-overwrite-ignore", "-m", message, str(target.head))
    done = repo.attempt(*words)
    if paths := ", ".join(worktree.changes(repo).unmerged):
        merging = f"{target.name} is now being merged in, and you have to resolve the conflicts in {paths}"
        return [f"{merging}\n{_SETTLING}"]
    if done.returncode:
        raise repo.failure(words, done.returncode, done.stderr)
    return None


def _uncommitted(repo: Repository) -> set[str]:
    found = worktree.status(repo, "all")
    return {*found.tracked, *found.untracked} - worktrees.made_by_setup(repo).keys()


def _stage(repo: Repository) -> None:
    """All but what the set-up command has made, which may be private to this machine."""
    made = worktrees.made_by_setup(repo)
    repo.run("add", "--update")
    worktree.stage(repo, [path for path in worktree.status(repo, "all").untracked if path not in made])
    if made:
        worktree.stage_from(repo, commits.tree_of(repo, str(repo.resolve("HEAD"))), made)


def _leftovers(repo: Repository) -> list[str]:
    """What staging would take wrongly: a conflict that is not resolved, and a mere link to a repository."""
    now, stages, ignored = snapshots.take(repo), worktree.stages(repo), list[str]()
    merge = Merge(False, now.tree, stages)
    if theirs := repo.resolve("MERGE_HEAD"):
        merge = Merger(repo).of_commits(str(now.head), theirs)  # A file with markers may have been staged.
        # Git leaves one side of a binary or deleted file, so only a write since tells that it was chosen.
        stopped = (repo.git_dir / "MERGE_HEAD").stat().st_mtime_ns
        files = {path: repo.cwd / path for path in stages if os.path.lexists(repo.cwd / path)}
        ignored = [path for path, file in files.items() if file.lstat().st_ctime_ns <= stopped]
    marked = markers.left_in(repo, merge, now.tree, {*merge.conflicts, *stages})
    nested = [path for path in now.left_out if path.endswith("/")]
    return [
        *(f"conflict markers are left in {path}" for path in marked),
        *(f"a conflict is left in {path}\n{_SETTLING}" for path in ignored if path not in marked),
        *(f"{path} is a git repository, whose files cannot be committed" for path in nested),
    ]


def _squash(repo: Repository, work: Work, target: Authority) -> bool:
    """A target that lands by rebase cannot take a resolution in a merge. Returns whether there was one."""
    tip, ref = commits.read(repo, str(repo.resolve("HEAD"))), f"{refs.HEADS}{work.text('branch')}"
    if tip.parents[1:] != (target.head,):
        return False
    writer = committing.history_writer(repo, work.text("branch"))
    new = writer.create(tip.tree, [str(target.head)], f"{work.text('title')}\n", tip.author)
    kept = recovery.tag(repo, journal.new_id(), tip.oid, f"{work.text('branch')} before its rebase")
    update = RefUpdate(ref=ref, old=tip.oid, new=new)
    branch_move.move(repo, update, "draft-rebase", "rebase as one commit", also=[kept])
    return True


def _checks(target: Authority) -> dict[str, str | None]:
    """The target's gates, or without any, all its checks."""
    rules = Policies(target).at(target.existing_head()).evidence
    return {
        name: rules.checks[name].run for name in rules.gates.checks or rules.checks if name in rules.checks
    }


def _failed_checks(ctx: Context, target: Authority) -> list[str]:
    """But for those that the target fails by itself."""
    asked = {"names": list(_checks(target)), "rev": "HEAD", "policy": target.head}
    try:
        if asked["names"]:
            verify.run(ctx, verify.VerifyArguments.model_validate(asked)).apply()
    except Error as error:
        if not isinstance(error.details, CheckDetails):
            raise
        failed = error.details.findings
        red = health.red(ctx, target, run=[each.subject for each in failed])
        own = [each for each in failed if not (red and each.subject in red.checks)]
        return [f"the check {each.subject} {each.message}\n{each.output}" for each in own]
    return []


def _brief(work: Work, target: Authority, faults: list[str]) -> str:
    notes = [work.text("summary"), *(event.decision for event in work.applied), work.text("next_action")]
    task = [work.text("title"), work.text("intent"), work.text("source_issue")]
    sections = {
        f"The task, {work.id}:": list(filter(None, task)),
        "The paths that it is expected to touch:": work.texts("scope"),
        "Notes so far:": list(filter(None, notes)),
        "These checks will be run:": [f"{name}: {command}" for name, command in _checks(target).items()],
        "What is here cannot land yet. Mend this:": faults,
    }
    return _BRIEF + "".join(clients.section(title, rows) for title, rows in sections.items())
