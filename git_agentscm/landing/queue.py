"""Taking branches onto a tip in order, each judged on the exact result. No ref moves."""

from collections.abc import Callable

from git_agentscm.core.command import Context
from git_agentscm.git import commits
from git_agentscm.git.errors import Error, command_line, git_command
from git_agentscm.landing import queue_entries, review_gate
from git_agentscm.landing.checks import Checker
from git_agentscm.landing.queue_entries import QueueEntry
from git_agentscm.landing.results import Landed, Refused, SetAside
from git_agentscm.landing.rules import Policies, Strategy
from git_agentscm.landing.strategies import Builder, Built
from git_agentscm.review import views
from git_agentscm.review.authority import Authority
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.review.state import Review


class Queue:
    def __init__(
        self,
        ctx: Context,
        log: ReviewLog,
        authority: Authority,
        strategy: Strategy | None,
        checker: Checker,
        notes: str | None,
        rehearse: Callable[[str], None],
    ) -> None:
        """`rehearse` raises if the target could not move to a commit, and is asked before a check runs."""
        self.log, self.authority = log, authority
        self._checker, self._notes, self._rehearse = checker, notes, rehearse
        self.start = self.tip = authority.head
        self._policies = Policies(authority)
        self.policy = self._policies.at(self.start)
        self.strategy: Strategy = "squash" if authority.is_memory else strategy or self.policy.land.strategy
        plain = ctx.planning or authority.is_memory
        writer = (
            commits.private_writer(ctx.repo) if plain else commits.history_writer(ctx.repo, authority.name)
        )
        self._builder = Builder(authority, writer, self.strategy)
        self.landed: list[tuple[QueueEntry, Landed]] = []
        self.refused: list[Refused] = []
        # The entry of each of those.
        self.set_aside: list[QueueEntry] = []
        self.already: list[str] = []
        # Reviews of those.
        self.found_merged: list[Review] = []
        self.gated = False

    def take(self, entry: QueueEntry) -> None:
        try:
            if landed := self._judge(entry):
                self.landed.append((entry, landed))
                self.tip = landed.commit
            else:
                self.already.append(entry.name)
                self.found_merged += [entry.review] if entry.review else []
        except SetAside as why:
            facts = {
                name: getattr(why, name)
                for name in (
                    "reason",
                    "message",
                    "paths",
                    "recorded_resolutions",
                    "suggested_paths",
                    "checks",
                    "findings",
                )
            }
            self.set_aside.append(entry)
            self.refused.append(
                Refused(
                    **facts,
                    branch=entry.name,
                    after=[landed.branch for _, landed in self.landed],
                    review_id=entry.review.id if entry.review else None,
                    next_action=why.next_action
                    or (self._way_out(entry) if why.reason == "conflict" else None),
                )
            )

    def _judge(self, entry: QueueEntry) -> Landed | None:
        """The policy that the queue began with holds throughout, beside any that has landed in it."""
        review, before = entry.review, self.authority.tree(self.tip)
        if review and self._has_taken(entry):
            return None
        if not (built := self._builder.build(entry, self.tip)):
            return None
        self._refuse_broken_policy(entry, built)
        now = self._policies.at(self.tip)
        policies = [self.policy, *([now] if now != self.policy else [])]
        counted = [
            review_gate.require(self.log, self.authority, entry, p.review, before, built.tree)
            for p in policies
        ][-1]
        self.gated |= any(policy.evidence.gates.checks for policy in policies)
        runs = {
            (run.name, run.record): run
            for policy in reversed(policies)
            for run in self._checker.require(
                policy.evidence,
                built,
                entry.parts[0].branch,
                self._notes,
                lambda: self._rehearse(built.commit),
            )
        }
        return Landed(
            branch=entry.name,
            commit=built.commit,
            tree=built.tree,
            review_id=review.id if review and not review.rejections else None,
            approvals=list(map(views.approval, counted)),
            checks=list(runs.values()),
        )

    def _has_taken(self, entry: QueueEntry) -> bool:
        assert entry.review
        here = any(other.review is entry.review and other.parts == entry.parts for other, _ in self.landed)
        as_reviewed = [part.head for part in entry.parts] == [each.head for each in entry.review.revisions]
        return here or (as_reviewed and queue_entries.has_landed(self.log.repo, entry.review, self.start))

    def _refuse_broken_policy(self, entry: QueueEntry, built: Built) -> None:
        """Nothing could land after it."""
        try:
            self._policies.at(built.commit, entry.name)
        except Error as error:
            if error.code != "policy_invalid":
                raise
            raise SetAside("policy_invalid", error.message) from None

    def _way_out(self, entry: QueueEntry) -> str:
        if draft := entry.parts[0].draft:
            return command_line("draft", "reconcile", draft)
        return git_command("rebase", self.authority.name, entry.name)
