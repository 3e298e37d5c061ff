"""What state a change is in, what blocks it, and what to run next. All that shows any of these asks here.

Whether a change can land is not decided here: the change is tried in the queue that `land` uses.
"""

import contextlib
import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator

from git_agentscm.changes import prerequisites, stacks
from git_agentscm.changes.change import Change, Changes, is_superseded
from git_agentscm.changes.inbox import letters
from git_agentscm.changes.inbox.letters import Letter
from git_agentscm.changes.landing import queue_entries, ready
from git_agentscm.changes.landing.checks import Checker
from git_agentscm.changes.landing.queue import LandingTrial, Queue, declared_blocker
from git_agentscm.changes.landing.queue_entries import Named, Part, QueueEntry
from git_agentscm.changes.landing.results import Reason, Refused
from git_agentscm.changes.review import approvals, decisions, remote
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.work.state import Work
from git_agentscm.core import lists
from git_agentscm.core.command import Context
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.errors import Error, command_line, git_command
from git_agentscm.git.merging import batch
from git_agentscm.git.text import one_line
from git_agentscm.store.model import Model

State = Literal["working", "in_review", "ready", "blocked", "landed", "abandoned"]
Code = Literal[
    Reason,
    "no_commits",
    "not_proposed",
    "landing_refused",
    "not_pushed",
    "not_fetched",
    "unclaimed",
    "prerequisite_open",
    "prerequisite_lost",
    "unknown",
]

_PURPOSES = {
    "working": "once it is complete",
    "in_review": "for a reviewer",
    "ready": "to land it",
    "blocked": "for its lead",
    "landed": "to share the landing",
}
# A rebase is the first step towards mending these.
_AGAINST_THE_TARGET = ("conflict", "check_failed", "review_differs", "landing_refused")


class Blocker(Model):
    """`code` is a reason of `land`'s, or one that only a verdict has. `text` may be someone else's."""

    code: Code
    text: Annotated[str, AfterValidator(lambda text: one_line(text, 300))]


class Verdict(Model):
    """`blockers` has the gravest first. `next` is null if no command helps, as before the first commit."""

    state: State
    blockers: list[Blocker] = []
    next: str | None = None


_NOT_PROPOSED = Blocker(code="not_proposed", text="it is not proposed")


class Verdicts:
    """No check or hook is run, and no remote is contacted. Changes with one target share one queue."""

    def __init__(self, ctx: Context, changes: Changes) -> None:
        self._ctx, self._repo, self.changes = dataclasses.replace(ctx, planning=True), ctx.repo, changes
        self._shown, self.me = Expectations(ctx), ctx.me
        self._queues: dict[str, Queue] = {}
        self._given: dict[tuple[object, ...], Verdict] = {}
        self._unpushed: dict[str, set[str]] = {}

    def of(self, change: Change) -> Verdict:
        key = (change.id, change.branch, change.draft, change.review)
        if key not in self._given:
            self._given[key] = self._of(change)
        return self._given[key]

    def foresee(self, changes: Sequence[Change]) -> None:
        """Walk and merge at once for all that are about to be tried on the usual target."""
        heads = [
            each.draft.latest.head if each.draft else self._tips.get(f"{refs.HEADS}{each.branch}")
            for each in changes
            if each.open and not (each.draft and each.draft.authority.is_memory)
        ]
        tips = [head for head in heads if head]
        with contextlib.suppress(Error):  # Each verdict names its own trouble.
            if tips[1:] and (target := self._usual.head):
                history.foresee(self._repo, tips, target)
                batch.merge_all(self._repo, [(target, tip) for tip in tips], math.inf)

    def _of(self, change: Change) -> Verdict:
        if change.abandoned:
            return Verdict(state="abandoned")
        try:
            return self._judge(change)
        except Error as error:  # As `land` would fail, for a policy that cannot be read or a missing target.
            code: Code = "policy_invalid" if error.code == "policy_invalid" else "unknown"
            blocker = Blocker(code=code, text=error.message)
            return Verdict(state="blocked", blockers=[blocker], next=error.suggest)

    def of_review(self, review: Review) -> Verdict:
        return self.of(self.changes.of_review(review))

    def of_branch(self, branch: str) -> Verdict:
        """A branch that has gone on after its change has landed, or lost its draft, is not proposed."""
        bare = Change(branch)
        change = next(iter(self.changes.on_branch(branch, self.me)), bare)
        if change.open or change is bare or (change.work and change.abandoned):
            return self.of(change)
        ended, now = self.of(change), self.of(bare)
        codes = {each.code for each in [*ended.blockers, *now.blockers]}
        # Until a landing is fetched, its commits look new.
        return ended if codes & {"no_commits", "not_fetched"} else now

    def refused_branches(self) -> set[str]:
        """Those that are still as they were when a landing refused them."""
        tips = self._tips
        return {
            str(e.branch) for e in self._letters if e.head and tips.get(f"{refs.HEADS}{e.branch}") == e.head
        }

    def unpushed(self) -> set[str]:
        try:
            return self._unpushed_of(self._usual)
        except Error:  # There is no usual target.
            return set()

    def unshared_changes(self, branch: str | None) -> list[Change]:
        """Of the landings that are not pushed, or not fetched: the last, and that of `branch`."""
        found = self.changes.on_branch(branch) if branch else []
        found += map(self.changes.of_review, self.changes.logs[0].last_merged(1))
        ended = {change.id: change for change in found if change.landings and not change.open}.values()
        return [each for each in ended if self.of(each).state == "landed" and self.of(each).blockers]

    def _judge(self, change: Change) -> Verdict:
        work, draft, review = change.work, change.draft, change.review
        if work and work.open and not work.lead:
            return self._unclaimed(work)
        if not draft and not self._tips:  # As before the first commit.
            return _without_commits(change)
        authority = draft.authority if draft else stacks.declared_target(self.changes, change) or self._usual
        if draft and draft.live and review and review.phase != "withdrawn" and draft in review.drafts:
            moved = self.moved_branch(change, authority)
            return self._unproposed(change, authority, moved) if moved else self._proposed(change, authority)
        if draft and draft.live and not change.branch:
            submit = command_line("review", "create", draft.id)
            return Verdict(state="working", blockers=[_NOT_PROPOSED], next=submit)
        landings = list(change.landings)
        if landings and not change.open:
            return self._landed(change, authority, landings)
        verdict = self._unproposed(change, authority, change.branch)
        has_ended = landings or (work and not work.open)
        is_empty = verdict.blockers[0].code == "no_commits"
        return self._landed(change, authority, landings) if has_ended and is_empty else verdict

    def _unclaimed(self, task: Work) -> Verdict:
        unmet = prerequisites.unmet(self.changes, task, lambda each: self.of(each).state == "landed")
        blockers = [Blocker(code=each.code, text=f"it comes after {each.text}") for each in unmet]
        if task.phase == "blocked":
            declared = _without_commits(Change(None, task))
            return declared.replacing(blockers=[*declared.blockers, *blockers])
        if unmet:
            state: State = "blocked" if unmet[0].code == "prerequisite_lost" else "working"
            return Verdict(state=state, blockers=blockers, next=unmet[0].step)
        blocker = Blocker(code="unclaimed", text="nobody has claimed it")
        return Verdict(state="working", blockers=[blocker], next=command_line("work", "claim", task.id))

    @cached_property
    def _usual(self) -> Authority:
        return self.changes.logs[0].authority(authorities.of_branch(self._repo, None))

    @cached_property
    def _tips(self) -> dict[str, str]:
        return refs.read(self._repo, refs.HEADS.rstrip("/"))

    def _try(self, authority: Authority, entry: QueueEntry) -> LandingTrial:
        if not authority.is_memory:
            authority.existing_head()
        if authority.local_ref not in self._queues:
            checker = Checker(self._ctx, sign=None, jobs=1, override=False)
            log = self.changes.log(authority.home)
            changes = self.changes if log is self.changes.logs[0] else Changes([log])
            queue = Queue(self._ctx, changes, authority, None, checker, None, lambda _: None)
            self._queues[authority.local_ref] = queue
        return self._queues[authority.local_ref].try_alone(entry)

    def _unproposed(self, change: Change, authority: Authority, branch: str | None) -> Verdict:
        """The branch is tried as `land BRANCH` would try it."""
        tip = remotes.branch_tip(self._repo, branch) if branch and branch != authority.name else None
        if not branch or not tip or tip == authority.head:
            return _without_commits(change)
        (entry,) = queue_entries.find_all(self.changes, authority, [Named(branch, branch, tip)])
        trial = self._try(authority, entry)
        if trial.is_in_target:
            return _without_commits(change)
        lacking = Blocker(code="not_proposed", text=f"{branch} has commits that its review lacks")
        unproposed = lacking if entry.review else _NOT_PROPOSED
        # Proposing it is the answer to what a review has against it.
        refusals = [each for each in trial.refusals if not each.reason.startswith("review_")]
        stacked = self._stacked(authority, entry.parts[0], refusals)
        if blocked := stacked or self._blocked(authority, entry, trial._replace(refusals=refusals)):
            return blocked.replacing(blockers=[*blocked.blockers, unproposed])
        return Verdict(state="working", blockers=[unproposed], next=command_line("propose", branch))

    def _proposed(self, change: Change, authority: Authority) -> Verdict:
        """The review is tried as `land REVIEW`, `land --approved` and `accept` would try it."""
        review = change.review
        assert review
        entry = ready.entry_of(review)
        trial = self._try(authority, entry)
        if trial.is_in_target:
            return self._landed(change, authority, [review.revisions[-1].head])
        if stacked := self._stacked(authority, entry.parts[0], trial.refusals):
            return stacked
        if blocked := self._blocked(authority, entry, trial):
            return blocked
        if trial.refusals and trial.refusals[0].reason == "target_red":
            return Verdict(state="ready", blockers=_blockers(trial.refusals))
        if trial.refusals:
            step = self._reviewing(review)
            return Verdict(state="in_review", blockers=_blockers(trial.refusals), next=step)
        return Verdict(state="ready", next=self._landing(authority, review.id))

    def _stacked(self, authority: Authority, part: Part, refusals: Sequence[Refused]) -> Verdict | None:
        """A part waits for the change below it, unless that change has been rewritten or has ended."""
        if not part.branch or not refusals or refusals[0].reason not in ("review_differs", "conflict"):
            return None
        footing = stacks.footing(self.changes, authority, part.branch, part.head, abandoned=True)
        if not footing or history.reaches(self._repo, [str(authority.head)], footing.commit):
            return None
        state: State = "blocked"
        if footing.lower.abandoned:
            step: str | None = remote.rebase_command(authority, part.branch, without=footing.commit)
        elif footing.has_moved:
            step = command_line("propose", part.branch)
        else:
            below = self.of(footing.lower)
            is_waiting = part.draft and below.state in ("in_review", "ready")
            state, step = "in_review" if is_waiting else state, below.next
        return Verdict(state=state, blockers=_blockers(refusals), next=step)

    def _landing(self, authority: Authority, name: str) -> str:
        """With `--push`, a landing begins at the remote's tip, so that must be the tip that was judged."""
        pushes = not authority.is_memory and authority.head == self._pushed(authority)
        return command_line("land", name, *(["--push"] if pushes else []))

    def moved_branch(self, change: Change, authority: Authority) -> str | None:
        """A branch here with commits that the review has never had. A stale copy of the branch has none."""
        review = change.review
        assert review
        for draft in review.drafts:
            branch = change.branch if draft is change.draft else draft.first.branch
            if branch and refs.HEADS + branch not in self._tips:
                branch = self._repo.shared(refs.renamed).get(branch)
            tip = self._tips.get(refs.HEADS + branch) if branch else None
            if not branch or not tip or any(event.head == tip for event in draft.events.values()):
                continue
            known = filter(None, [draft.latest.head, authority.head])
            if is_superseded(change, tip) or history.reaches(self._repo, known, tip):
                continue
            (entry,) = queue_entries.find_all(self.changes, authority, [Named(branch, branch, tip)])
            if entry.review is review:
                return branch
        return None

    def _blocked(self, authority: Authority, entry: QueueEntry, trial: LandingTrial) -> Verdict | None:
        """None unless the change waits for its lead."""
        review, part = entry.review, entry.parts[0]
        # An approval of an open review also overrules another review's rejection of its commits.
        is_open = review and review.phase == "open"
        for_reviewers = ("review_required", "review_rejected") if is_open else ("review_required",)
        if grave := [each for each in trial.refusals if each.reason not in (*for_reviewers, "target_red")]:
            blockers, step = _blockers(grave), grave[0].next_action
        elif letter := self._refused_landing(authority, entry, trial):
            blockers = [Blocker(code="landing_refused", text=letter.text)]
            if letter.rerun and (self._is_unfetched(letter) or letter.merged_into == authority.head):
                return Verdict(state="blocked", blockers=blockers, next=letter.rerun)
            step = self._second_try(authority, entry, letter)
            if self._is_unfetched(letter):
                return Verdict(state="blocked", blockers=blockers, next=step)
        else:
            return None
        branch = part.branch if self._tips.get(f"{refs.HEADS}{part.branch}") == part.head else None
        if branch and blockers[0].code in _AGAINST_THE_TARGET and authority.has_passed(part.head):
            step = remote.rebase_command(authority, branch)
        elif review and review.rejections and blockers[0].code == "review_rejected":
            blockers[:1] = [
                Blocker(code="review_rejected", text=f"rejected by {each.by}: {each.body or 'no reason'}")
                for each in review.rejections.values()
            ]
            step = (
                command_line("propose", branch) if branch else command_line("review", "resubmit", review.id)
            )
        waiting = _blockers([each for each in trial.refusals if each not in grave])
        return Verdict(state="blocked", blockers=[*blockers, *waiting], next=step)

    def _refused_landing(self, authority: Authority, entry: QueueEntry, trial: LandingTrial) -> Letter | None:
        """A refusal that a trial cannot repeat stands: a hook's, a command's, or one on an unfetched tip."""
        part = entry.parts[0]
        for letter in sorted(self._letters, key=lambda each: each.position, reverse=True):
            if (letter.branch, letter.head) == (part.branch, part.head) and (
                letter.reason == "hook_refused"
                or (letter.reason == "check_failed" and trial.has_checks_to_run)
                or (
                    letter.reason == "conflict"
                    and (letter.onto == authority.head or self._is_unfetched(letter))
                )
            ):
                return letter
        return None

    def _is_unfetched(self, letter: Letter) -> bool:
        return bool(letter.onto) and not self._repo.objects.info(str(letter.onto))

    def _second_try(self, authority: Authority, entry: QueueEntry, letter: Letter) -> str:
        if self._is_unfetched(letter):
            return git_command("fetch")
        if letter.reason == "check_failed":
            return command_line("verify", "--rev", entry.parts[0].head[:12])
        return self._landing(authority, entry.review.id if entry.review and entry.whole else entry.name)

    @cached_property
    def _letters(self) -> list[Letter]:
        return [letter for letter in letters.read(self._repo).values() if letter.reason]

    def _reviewing(self, review: Review) -> str:
        """Nobody is told to approve their own work, or what they have not been shown."""
        me = self.me
        is_read = self._shown.seen(review.id, "version") == review.version
        may_approve = is_read and not approvals.is_author(review, me, None)
        verb = "approve" if may_approve and not decisions.has_approved(review, me) else "diff"
        return command_line("review", verb, review.id)

    def _landed(self, change: Change, authority: Authority, landings: Sequence[str]) -> Verdict:
        at_hand = set(filter(self._repo.objects.info, landings))
        if landings and not at_hand:
            text = f"it landed in another clone as {landings[-1][:10]}, which this clone lacks"
            fetch = command_line("sync") if authority.is_memory else git_command("fetch")
            return Verdict(state="landed", blockers=[Blocker(code="not_fetched", text=text)], next=fetch)
        if not at_hand or not at_hand <= self._unpushed_of(authority):
            return Verdict(state="landed")
        if authority.is_memory:
            step = command_line("sync")
        elif remote.leads_to(self._repo, self._pushed(authority), authority.head):
            step = git_command("push", str(authority.remote), authority.name)
        else:
            step = command_line("land", change.review.id if change.review else str(change.branch), "--push")
        text = f"it has landed in this clone, and {authority.remote} lacks it"
        return Verdict(state="landed", blockers=[Blocker(code="not_pushed", text=text)], next=step)

    def _pushed(self, authority: Authority) -> str | None:
        name = authority.remote
        return refs.get(self._repo, remote.last_seen(authority, name)) if name else None

    def _unpushed_of(self, authority: Authority) -> set[str]:
        """The commits of a target that its remote lacked when it was last seen."""
        if authority.ref not in self._unpushed:
            head, pushed = authority.head, self._pushed(authority)
            ahead = history.walk(self._repo, [head], [pushed]) if head and pushed and head != pushed else []
            self._unpushed[authority.ref] = set(ahead)
        return self._unpushed[authority.ref]


def _without_commits(change: Change) -> Verdict:
    if change.work and change.work.phase == "blocked":
        why = declared_blocker(change.work)
        return Verdict(
            state="blocked", blockers=[Blocker(code=why.reason, text=why.message)], next=why.next_action
        )
    lacking = Blocker(code="no_commits", text="it has no commit of its own")
    return Verdict(state="working", blockers=[lacking])


def _blockers(refusals: Sequence[Refused]) -> list[Blocker]:
    return [
        Blocker(code=each.reason, text=each.message + (f": {lists.few(each.paths)}" if each.paths else ""))
        for each in refusals
    ]


def describe(out: Terminal, verdict: Verdict) -> None:
    out.text("state", verdict.state.replace("_", " "))
    out.labelled("blocker", [each.text for each in verdict.blockers], 5)


def hints(verdict: Verdict) -> Hints:
    if verdict.next and any(each.code.startswith(("unclaimed", "prerequisite")) for each in verdict.blockers):
        return [(verdict.next, "towards starting it")]
    # These block a change, unless it only waits for the one below it, whose step it then has.
    is_stacked = verdict.state == "in_review" and verdict.blockers[0].code in ("review_differs", "conflict")
    purpose = "for the change below it" if is_stacked else _PURPOSES.get(verdict.state, "")
    return [(verdict.next, purpose)] if verdict.next else []
