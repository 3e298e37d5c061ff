"""A rejection holds for its commits, on any branch, until its review is proposed again.

A later approval of a review with those commits overrules it. Taking one's own review back rejects nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import ReviewEvent, Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review
from git_agentscm.core.landings import Landings
from git_agentscm.git import commits, diffs, history
from git_agentscm.git.errors import command_line


class HistoryStep(NamedTuple):
    """One commit, or a whole revision. `origin` is what git keeps of a commit that it copies or amends."""

    head: str
    parents: Sequence[str | None]
    paths: set[str]
    origin: tuple[bytes, str] | None

    @property
    def change(self) -> Revision:
        return Revision(draft="", base=self.parents[0], head=self.head)


def standing(review: Review) -> list[ReviewEvent]:
    if review.phase != "rejected" or all(draft.review is not review for draft in review.drafts):
        return []
    writers = {review.author, *(draft.latest.by for draft in review.drafts)}
    return [event for event in review.rejections.values() if writers != {event.by}]


def refuse(
    log: ReviewLog, authority: Authority, rules: ReviewRules, landing: Revision, sources: Sequence[str] = ()
) -> None:
    """`landing` is the target's move. `sources` are the heads that it may have squashed or copied."""
    rejected = {
        review: [*review.revisions, *(draft.revision for draft in review.drafts)]
        for review in log.current_reviews()
        if review.of_kind("rejected") and review.first.authority == authority.ref and standing(review)
    }
    if not rejected:
        return
    repo, arriving = log.repo, _steps(authority, [landing], landing.base, sources)
    steps = _steps(authority, [each for some in rejected.values() for each in some], landing.base)
    steps = [step for step in steps if len(step.parents) == 1 and _is_among(authority, step, arriving)]
    if steps and landing.base and sources and not authority.is_memory:  # Some may have landed as a squash.
        arriving = _steps(authority, [landing], Landings(repo, landing.base).stand_in(sources), sources)
        steps = [step for step in steps if _is_among(authority, step, arriving)]
    for step in steps:
        if approvals.is_in(authority, [step.change], authority.tree(landing.base)):
            continue
        for review, revisions in rejected.items():
            rejection = standing(review)[-1]
            is_own = step.head in approvals.commits_of(repo, revisions)
            if is_own and not _is_overruled(log, authority, rules, rejection, step, arriving):
                problem = f"{rejection.by} has rejected {review.id}, whose change it has"
                raise SetAside("review_rejected", problem, command_line("review", "show", review.id))


def _steps(
    authority: Authority, revisions: Sequence[Revision], stop: str | None, sources: Sequence[str] = ()
) -> list[HistoryStep]:
    """The revisions, and then each commit beyond `stop` that they or `sources` reach."""
    repo, heads = authority.repo, [*(each.head for each in revisions), *sources]
    own = [] if authority.is_memory else history.walk(repo, heads, filter(None, [stop]))
    steps = [HistoryStep(each.head, [each.base], set(), None) for each in revisions]
    for commit in commits.read_many(repo, own):
        steps.append(
            HistoryStep(commit.oid, commit.parents or [None], set(), (commit.author, commit.subject))
        )
    spans = [" ".join(filter(None, [step.head, step.parents[0]])) for step in steps]
    for step, difference in zip(steps, diffs.differences(repo, spans), strict=True):
        step.paths.update(difference.files)
    return steps


def _is_among(authority: Authority, step: HistoryStep, others: Sequence[HistoryStep]) -> bool:
    """Whether one of `others` is that commit, or a rewrite of it, or makes its change."""
    for other in others:
        is_rewrite = step.origin is not None and step.origin == other.origin
        shares_a_file = not step.paths.isdisjoint(other.paths)
        if is_rewrite and shares_a_file:
            return True
        if (is_rewrite or shares_a_file) and all(
            approvals.is_brought(authority, step.change, authority.tree(parent), authority.tree(other.head))
            for parent in other.parents
        ):
            return True
    return False


def _is_overruled(
    log: ReviewLog,
    authority: Authority,
    rules: ReviewRules,
    rejection: ReviewEvent,
    step: HistoryStep,
    arriving: Sequence[HistoryStep],
) -> bool:
    """Whether another review that has the rejected step was approved later, and lands with it."""
    heads, result = {each.head for each in arriving}, authority.tree(arriving[0].head)
    for review in log.reviews.values():
        later = any(event.position > rejection.position for event in review.of_kind("approved").values())
        if not later or review.first.authority != authority.ref or review.phase not in ("open", "merged"):
            continue
        revisions = review.revisions
        counted = approvals.counted(approvals.judge(review, rules, revisions))
        if (
            any(each.event.position > rejection.position for each in counted)
            and (heads >= {each.head for each in revisions} or approvals.is_in(authority, revisions, result))
            and _is_among(authority, step, _steps(authority, revisions, revisions[0].base))
        ):
            return True
    return False
