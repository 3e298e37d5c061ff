"""Taking branches onto a tip in order, each judged on the exact result. No ref moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from git_agentscm.changes import stacks
from git_agentscm.changes.change import Changes
from git_agentscm.changes.landing import health, queue_entries, reverts, review_gate
from git_agentscm.changes.landing.checks import Checker, GateVerdict, failure
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.changes.landing.results import Landed, Refused, SetAside
from git_agentscm.changes.landing.rules import Policies, Policy, Strategy
from git_agentscm.changes.landing.strategies import Builder, Built
from git_agentscm.changes.review import remote, views
from git_agentscm.changes.review.approvals import Approval
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.work.state import Work
from git_agentscm.core.command import Context
from git_agentscm.core.landings import has_landed
from git_agentscm.git import history, refs
from git_agentscm.git.errors import Error, command_line
from git_agentscm.resolve.standing import Standing


@dataclass(eq=False)
class Hopeful:
    """A branch on top of those before it. With neither `built` nor `refusal`, it brings nothing new."""

    entry: QueueEntry
    built: Built | None = None
    policies: list[Policy] = field(default_factory=list)
    approvals: list[Approval] = field(default_factory=list)
    refusal: SetAside | None = None
    passed: GateVerdict | None = None
    # In a batch: the later branch whose result passed, or the failure that may be an earlier branch's.
    checked_with: str | None = None
    suspicion: SetAside | None = None

    @property
    def lands(self) -> bool:
        return bool(self.built) and not self.refusal

    @property
    def is_open(self) -> bool:
        return self.lands and not self.passed


class LandingTrial(NamedTuple):
    """What would become of an entry that is alone in the queue. `land` gives the first of the `refusals`."""

    refusals: list[Refused]
    is_in_target: bool
    has_checks_to_run: bool


def declared_blocker(work: Work) -> SetAside:
    unblock = command_line(
        "work", "checkpoint", work.id, "--unblock", *(["--as", work.lead] if work.lead else [])
    )
    return SetAside("declared", "; ".join(work.texts("blockers")), unblock)


def refuse_halted(works: Sequence[Work | None], *, override: bool = False) -> None:
    """By what the lead has said of the work. An override passes a declared blocker."""
    for work in filter(None, works):
        if work.phase == "abandoned":
            raise SetAside("abandoned", f"{work.id} is abandoned", command_line("work", "show", work.id))
        if work.phase == "blocked" and not override:
            raise declared_blocker(work)


class Queue:
    def __init__(
        self,
        ctx: Context,
        changes: Changes,
        authority: Authority,
        strategy: Strategy | None,
        checker: Checker,
        notes: str | None,
        rehearse: Callable[[str], None],
    ) -> None:
        """`rehearse` raises if the target could not move to a commit, and is asked before a check runs."""
        self.changes, self.log, self.authority = changes, changes.logs[0], authority
        self.checker, self._notes, self._rehearse = checker, notes, rehearse
        self.start = self.tip = authority.head
        self.ctx, self._rehearsed = ctx, set[str]()
        self._policies = Policies(authority)
        # Whether an override stands in for some of the target's policy, which cannot be read.
        self._is_unreadable = checker.override and self._policies.salvage(self.start)
        try:
            self.policy = self._policies.at(self.start)
        except Error as error:
            if error.code == "policy_invalid" and not authority.is_memory:
                repair = command_line("land", "BRANCH", "--override", "REASON")
                error.causes.append(f"a branch that repairs it lands with `{repair}`")
            raise
        self.strategy: Strategy = "squash" if authority.is_memory else strategy or self.policy.land.strategy
        if not ctx.planning and not authority.is_memory:
            authority.standing = Standing(ctx.repo, self.start, ctx, needs_trust=False)
        self._builder = Builder(ctx, authority, self.strategy)
        self.landed: list[tuple[QueueEntry, Landed]] = []
        self.refused: list[Refused] = []
        # The entry of each of those.
        self.set_aside: list[QueueEntry] = []
        self.already: list[str] = []
        # Reviews of those.
        self.found_merged: list[Review] = []
        self.gated = self._is_unreadable
        self.total = 0
        # By tip: what is known of its health, and the checks that have been run for that.
        self._health: dict[str | None, RedTarget | None] = {}
        self._examined: set[tuple[str | None, str]] = set()

    def no_longer_waiting(self) -> list[QueueEntry]:
        """Takes back the refusals that a red target has caused, if that is mended."""
        places = [place for place, each in enumerate(self.refused) if each.reason == "target_red"]
        if not places or self.red():
            return []
        again = [self.set_aside[place] for place in places]
        for place in reversed(places):
            del self.set_aside[place], self.refused[place]
        return again

    def red(self, failed: Sequence[str] = ()) -> RedTarget | None:
        """Of the tip. Checks that have `failed` on top of it are run on it, once."""
        if self._is_unreadable:
            return None
        due = [name for name in failed if (self.tip, name) not in self._examined and not self.ctx.planning]
        if due or self.tip not in self._health:
            self._examined.update((self.tip, name) for name in due)
            found = health.red(self.ctx, self.authority, run=due, tip=self.tip, notes=self._notes)
            self._health[self.tip] = found
        return self._health[self.tip]

    def _blamed(self, why: SetAside) -> SetAside:
        """An entry answers only for the failures that the target does not have by itself."""
        if not why.failed or not (red := self.red(why.failed)):
            return why
        if own := [name for name in why.failed if name not in red.checks]:
            return failure(own, why.checks, [each for each in why.findings if each.subject in own])
        return SetAside("target_red", red.text, red.next_action, checks=why.checks, findings=why.findings)

    def try_alone(self, entry: QueueEntry) -> LandingTrial:
        """For a queue that plans. Its tip stays, and the checks are judged even if a review is lacking."""
        repo, verifies = self.ctx.repo, self.ctx.repo.verifies
        repo.verifies = False
        try:
            hopeful = self.build(entry, [])
        finally:
            repo.verifies = verifies
        reasons, runs = [hopeful.refusal] if hopeful.refusal else [], []
        try:
            runs = self.judge(hopeful).runs if hopeful.built else []
        except SetAside as why:
            reasons.append(why)
        # What its lead has declared is said even where a conflict comes first.
        if hopeful.refusal and hopeful.refusal.reason != "declared":
            reasons += [declared_blocker(w) for w in self._works_of(entry) if w and w.phase == "blocked"]
        refusals = [self._refused(hopeful, self._blamed(why)) for why in reasons]
        return LandingTrial(refusals, not hopeful.built and not reasons, any(not run.record for run in runs))

    def build(self, entry: QueueEntry, ahead: Sequence[Hopeful]) -> Hopeful:
        """A standing answer's command can run the change's files, so it waits until nothing else refuses."""
        standing = self.authority.standing
        runs, standing.runs, standing.put_off = standing.runs, False, 0
        hopeful = self._build(entry, ahead)
        standing.runs = runs
        return self._build(entry, ahead) if runs and standing.put_off and not hopeful.refusal else hopeful

    def _build(self, entry: QueueEntry, ahead: Sequence[Hopeful]) -> Hopeful:
        """The policy that the queue began with holds throughout, beside any that has landed in it."""
        onto = next((each.built.commit for each in reversed(ahead) if each.built), self.tip)
        built, policies = None, []
        try:
            works = self._works_of(entry)
            self._refuse_reverted(entry, works)
            if self._has_taken(entry, ahead) or not (built := self._builder.build(entry, onto)):
                return Hopeful(entry)
            self._refuse_broken_policy(entry, built)
            now = self._policies.at(onto)
            policies = [self.policy, *([now] if now != self.policy else [])]
            refuse_halted(works, override=self.checker.override)
            counted = [
                review_gate.require(self.log, self.authority, entry, p.review, onto, built.commit)
                for p in policies
            ]
            self._refuse_early(entry, works, str(onto))
        except SetAside as why:
            return Hopeful(entry, built if policies else None, policies, refusal=why)
        self.gated |= any(policy.evidence.gates.checks for policy in policies)
        return Hopeful(entry, built, policies, counted[-1])

    def judge(self, hopeful: Hopeful) -> GateVerdict:
        """Raises SetAside if it has failed."""
        built, branch = hopeful.built, hopeful.entry.parts[0].branch
        assert built
        found = [
            self.checker.judge(p.evidence, built, branch, self._notes) for p in reversed(hopeful.policies)
        ]
        needed = [job for each in found for job in each.needed]
        if needed and built.commit not in self._rehearsed:
            self._rehearse(built.commit)
            self._rehearsed.add(built.commit)
        runs = {(run.name, run.record): run for each in found for run in each.runs}
        overridden = [name for each in found for name in each.overridden]
        overridden += ["policy"] if self._is_unreadable else []
        return GateVerdict(list(runs.values()), needed, list(dict.fromkeys(overridden)))

    def settle(self, hopeful: Hopeful) -> None:
        """For each branch in order, once its fate is certain."""
        entry, built, review = hopeful.entry, hopeful.built, hopeful.entry.review
        if why := hopeful.refusal:
            self.set_aside.append(entry)
            self.refused.append(self._refused(hopeful, self._blamed(why)))
            said = f"refused {entry.name}: {self.refused[-1].message}"
        elif built and hopeful.passed:
            landed = Landed(
                branch=entry.name,
                commit=built.commit,
                tree=built.tree,
                review_id=review.id if review and not review.rejections else None,
                approvals=list(map(views.approval, hopeful.approvals)),
                checks=hopeful.passed.runs,
                checked_with=hopeful.checked_with,
                overridden=hopeful.passed.overridden,
            )
            self.landed.append((entry, landed))
            self.tip = built.commit
            said = f"{'overridden' if landed.overridden else 'passed'} {entry.name}"
        else:
            self.already.append(entry.name)
            self.found_merged += [review] if review else []
            said = f"already landed {entry.name}"
        if self.gated and not self.ctx.planning:
            number = len(self.landed) + len(self.refused) + len(self.already)
            self.ctx.announce(f"[{number}/{self.total}] {said}")

    def _refused(self, hopeful: Hopeful, why: SetAside) -> Refused:
        entry, message, next_action = hopeful.entry, why.message, why.next_action
        if why.reason == "conflict":
            next_action = next_action or self._way_out(entry)
            message += ", once those before it have landed" if self.landed else ""
        elif self._changes_its_gate(hopeful, why):
            message += "; it changes that gate, but it is judged by the target's policy"
            next_action = command_line("land", entry.name, "--override", "REASON")
        return Refused(
            **vars(replace(why, message=message, next_action=next_action)),
            branch=entry.name,
            after=[landed.branch for _, landed in self.landed],
            review_id=entry.review.id if entry.review else None,
        )

    def _changes_its_gate(self, hopeful: Hopeful, why: SetAside) -> bool:
        """Whether it may be the repair of the very gate that refuses it."""
        if not hopeful.built:
            return False
        old, new = hopeful.policies[-1].evidence, self._policies.at(hopeful.built.commit).evidence
        names = {finding.subject for finding in why.findings}
        return any(
            old.checks.get(name) != new.checks.get(name) or old.gates != new.gates
            for name in names & set(old.gates.checks)
        )

    def _has_taken(self, entry: QueueEntry, ahead: Sequence[Hopeful]) -> bool:
        if not entry.review:
            return False
        others = [*(other for other, _ in self.landed), *(each.entry for each in ahead)]
        here = any(other.review is entry.review and other.parts == entry.parts for other in others)
        # Of a branch, its commits tell, since a landing may have been rolled back.
        return here or (
            self.authority.is_memory and queue_entries.has_landed(self.log.repo, entry.review, self.start)
        )

    def _works_of(self, entry: QueueEntry) -> list[Work | None]:
        if self.authority.is_memory:
            return []
        if entry.review:
            return [self.changes.work_of(draft) for draft in entry.review.drafts]
        branch = entry.parts[0].branch or entry.name
        names = [branch, *refs.earlier_names(self.ctx.repo, branch)]
        return [change.work for change in next(filter(None, map(self.changes.on_branch, names)), [])]

    def _refuse_reverted(self, entry: QueueEntry, works: Sequence[Work | None]) -> None:
        for part, work in zip(entry.parts, works, strict=False):
            if reverts.missed(self.authority, work, part.head):
                problem = "its landing was reverted, so it must be proposed again to land whole"
                raise SetAside("review_differs", problem, command_line("propose", part.branch or entry.name))

    def _refuse_early(self, entry: QueueEntry, works: Sequence[Work | None], onto: str) -> None:
        """For a stacked change that has no draft whose base would tell, or was rebased off that base."""
        part = entry.parts[0]
        if entry.review:
            base = entry.review.revisions[0].base
            is_unsure = base and base != part.base and not history.reaches(self.ctx.repo, [onto], base)
        else:
            is_unsure = any(work and work.start.on for work in works)
        footing = is_unsure and stacks.footing(self.changes, self.authority, str(part.branch), part.head)
        if footing and not has_landed(self.ctx.repo, onto, footing.commit):
            problem = f"it is stacked on commits of {footing.lower.branch} that have not landed"
            raise SetAside("review_differs", problem, command_line("propose", str(part.branch)))

    def _refuse_broken_policy(self, entry: QueueEntry, built: Built) -> None:
        """Nothing could land after it."""
        try:
            self._policies.at(built.commit, entry.name)
        except Error as error:
            error.raise_unless("policy_invalid")
            raise SetAside("policy_invalid", error.message) from None

    def _way_out(self, entry: QueueEntry) -> str:
        part = entry.parts[0]
        if part.draft and not (part.branch and refs.get(self.ctx.repo, refs.HEADS + part.branch)):
            return command_line("draft", "reconcile", part.draft)
        return remote.rebase_command(self.authority, str(part.branch) if part.draft else entry.name)
