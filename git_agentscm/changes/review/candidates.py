"""Comparing a draft that is behind with the authority's head.

A candidate is not stored. Its id is a digest of all that it was made from, so it is valid for as long as
making it again gives the same id.
"""

from typing import Literal, NamedTuple

from git_agentscm.changes.review.content import Comparison
from git_agentscm.changes.review.state import Draft
from git_agentscm.git import history
from git_agentscm.git.error_details import CandidateDetails, DraftConflict
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.store import events, unions


class Candidate(NamedTuple):
    id: str
    draft: Draft
    base: str | None
    current: str
    comparison: Comparison

    @property
    def details(self) -> CandidateDetails:
        conflicts = [DraftConflict(k, c.id, c.path) for c in self.comparison.conflicts for k in c.kinds]
        status: Literal["clean", "conflicts"] = "conflicts" if conflicts else "clean"
        return CandidateDetails(
            self.id, self.draft.id, self.draft.version, self.base, self.current, status, conflicts
        )

    def required(self) -> Error:
        conflicts = self.comparison.conflicts
        how = f"has {count(len(conflicts), 'conflict')} with it" if conflicts else "merges cleanly with it"
        return Error(
            "reconciliation_required",
            f"{self.draft.id} is behind {self.current[:10]}, and {how}",
            details=self.details,
            suggest=command_line("draft", "reconcile", self.draft.id),
        )


def make(draft: Draft) -> Candidate:
    authority, base, head = draft.authority, draft.latest.base, draft.latest.head
    if not (current := authority.head) or not draft.is_behind:
        raise Error(
            "draft_already_current",
            f"{draft.id} is not behind {authority.name}, so there is nothing to reconcile",
            suggest=command_line("draft", "show", draft.id),
        )
    # A branch that was stacked on one that has landed now begins later.
    shared = history.common_ancestor(authority.repo, [current, head]) if draft.first.branch else None
    if base and shared and history.reaches(authority.repo, [shared], base):
        base = shared
    return between(draft, base, current)


def between(draft: Draft, base: str | None, current: str, head: str | None = None) -> Candidate:
    """The draft's change since `base`, on `current`. `head` is for an earlier revision."""
    authority = draft.authority
    comparison = authority.content.compare(*map(authority.tree, (base, current, head or draft.latest.head)))
    made_from = [draft.version, list(draft.heads), current, comparison.tree]
    key = f"rcn_{events.digest(unions.encode({draft.id: made_from}))[:12]}"
    return Candidate(key, draft, base, current, comparison)


def confirm(draft: Draft, given: str | None) -> Candidate:
    candidate = make(draft)
    if given is None:
        raise candidate.required()
    if given != candidate.id:
        raise Error(
            "candidate_invalid",
            f"{given} is not the candidate of {draft.id} and {draft.authority.name} as they are now",
            details=candidate.details,
            suggest=command_line("draft", "reconcile", draft.id),
        )
    return candidate
