"""Judging a push on the server, by the policy that its branch had before."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from git_agentscm.changes.change import Changes
from git_agentscm.changes.landing import queue, queue_entries, rejections, review_gate
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.landing.rules import Policies, Policy
from git_agentscm.changes.review import approvals, remote
from git_agentscm.changes.review.authority import MEMORY, Authority, Home
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review
from git_agentscm.checks import gates
from git_agentscm.checks.judge import Judge
from git_agentscm.core import globs
from git_agentscm.git import history, refs
from git_agentscm.git.errors import count
from git_agentscm.git.repository import Repository
from git_agentscm.store import namespace, unions
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.unions import EVIDENCE, REVIEWS, WORK

PROTECT = "agentscm.protect"


class Move(NamedTuple):
    old: str | None
    new: str | None


class Push:
    def __init__(self, repo: Repository, moves: Mapping[str, Move]) -> None:
        self._repo, self._moves = repo, moves
        self._prefixes = list(dict.fromkeys([*namespace.candidates(repo), PREFIX, namespace.BRANCH_PREFIX]))
        self._default = refs.symbolic(repo, "HEAD")
        wanted = re.findall(r"\S+", " ".join(repo.values_of(PROTECT)), re.ASCII)
        patterns = [refs.HEADS + each.removeprefix(refs.HEADS) for each in wanted]
        self._protects = globs.matcher(patterns or globs.literal(filter(None, [self._default])))

    def problems(self, ref: str) -> list[str]:
        """Why the ref may not move."""
        old, new = self._moves[ref]
        if ref in (*self._names(EVIDENCE), *self._names(REVIEWS), *self._names(unions.PUBLICATIONS)):
            grows = not old or (new and unions.union(self._repo, ref, old, new) == new)
            return [] if grows else ["its records may be added to, but not changed or removed"]
        if ref in self._names(MEMORY):
            return self._of_memory(old, new)
        ours = ref.startswith(tuple(f"{prefix}/" for prefix in self._prefixes))
        return list(self._of_branch(ref, old, new)) if self._protects(ref) and not ours else []

    def _names(self, ref: str) -> list[str]:
        return [namespace.remote_name(ref, prefix) for prefix in self._prefixes]

    def _records(self, ref: str) -> str | None:
        """With those that come in this push."""
        stored, found = refs.read(self._repo, *self._names(ref)), None
        for name in self._names(ref):
            value = self._moves[name].new if name in self._moves else None
            found = unions.union(self._repo, ref, found, value or stored.get(name))
        return found

    def _of_memory(self, old: str | None, new: str | None) -> list[str]:
        if not new or not remote.leads_to(self._repo, old, new):
            return ["the memory can only move forward"]
        authority = Authority(self._repo, Home(), MEMORY)
        remote.require_memory(authority, new)
        policies = Policies(authority)
        policies.at(new, "the push")
        rules = policies.at(old).review
        return self._of_reviews(authority, rules, rules.to_merge, old, new)

    def _of_branch(self, ref: str, old: str | None, new: str | None) -> Iterator[str]:
        """A new protected branch is judged as a change of the default branch."""
        repo, authority = self._repo, Authority(self._repo, Home(), ref)
        source = old or (refs.get(repo, self._default) if self._default else None)
        policies = Policies(authority)
        policy = policies.at(source)
        if not new:
            if _asks_anything(policy):
                yield "it has gates or needs reviews, so it cannot be deleted"
            return
        arriving = policies.at(new, "the push")
        if not old and _asks_anything(policy) and arriving[:2] != policy[:2]:
            yield "a new protected branch must begin with the gates and reviews of the default branch"
        if not source or (not old and history.reaches(repo, [source], new)):
            return
        judge = Judge(repo, lambda: policy.evidence.gates.signers, self._records(EVIDENCE))
        for name, found in gates.each(judge, policy.evidence, authority.tree(new)).items():
            if found.state != "passed":
                yield f"the gate {name} {gates.shortfall(judge, found, policy.evidence.gates.least(name))}"
        needed = policy.review.to_land
        if needed and old and not history.reaches(repo, [new], old):
            yield "it needs reviews, so it can only move forward"
        else:
            start = old or history.common_ancestor(repo, [source, new])
            yield from self._of_reviews(authority, policy.review, needed, start, new)

    def _of_reviews(
        self, authority: Authority, rules: ReviewRules, needed: int, old: str | None, new: str
    ) -> list[str]:
        authority.head, move = old, Revision(draft="", base=old, head=new)
        log = ReviewLog(self._repo, Home(), self._records(REVIEWS), authority)
        try:
            rejections.refuse(log, authority, rules, move)
            if needed:
                changes = Changes([log], self._records(WORK))
                approved = _approved_changes(changes, authority, rules, needed, move)
                review_gate.require_commits(log, authority, rules, approved, move)
        except SetAside as why:
            return [why.message]
        return []


def _approved_changes(
    changes: Changes, authority: Authority, rules: ReviewRules, needed: int, move: Revision
) -> list[Revision]:
    """The new tree must be the old one with approved changes, and nothing else. No commit message and no
    record of a merge is believed: each change is replayed, in the order in which its tree turns up.
    """
    repo, log = changes.repo, changes.logs[0]
    tree, approved = authority.tree(move.base), list[Revision]()
    waiting = [
        review
        for review in log.reviews.values()
        if review.first.authority == authority.ref
        and review.phase in ("open", "merged")
        and review.of_kind("approved")
        and not queue_entries.has_landed(repo, review, move.base)
    ]

    def allows(review: Review, before: str, after: str) -> bool:
        entry = QueueEntry(review.id, queue_entries.parts_of(review), review, whole=authority.is_memory)
        try:
            review_gate.require_content(authority, entry, rules, before, after)
        except SetAside:
            return False
        return True

    line = history.graph(repo, move.head, filter(None, [move.base]), "--first-parent", "--reverse")
    expected, first = None, None
    for commit, node in line.items():
        if node.tree == tree:
            continue
        if expected is None:
            expected = {review: approvals.replayed(authority, review.revisions, tree) for review in waiting}
        alike = authority.standing.made_like
        fitting = (each for each, made in expected.items() if made and alike(made, node.tree) == node.tree)
        if used := next((review for review in fitting if allows(review, tree, node.tree)), None):
            queue.refuse_halted([changes.work_of(draft) for draft in used.drafts])
            waiting.remove(used)
            # The tree of this commit is approved, and none below it is yet.
            approved += [*used.revisions, Revision(draft="", base=commit, head=commit)]
            tree, expected, first = node.tree, None, None
        else:
            first = first or commit
    if tree != authority.tree(move.head):
        signed = " signed by maintainers" if rules.maintainers else ""
        review = f"a review with {count(needed, 'approval')}{signed}"
        raise SetAside(
            "review_required", f"from {(first or move.head)[:10]} on, it is not what {review} proposes"
        )
    return approved


def _asks_anything(policy: Policy) -> bool:
    return bool(policy.evidence.gates.checks or policy.review.to_land)
