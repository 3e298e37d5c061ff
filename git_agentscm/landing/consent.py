"""Whether a branch has the review that its target asks for, and for exactly what would land."""

from collections.abc import Sequence

from git_agentscm.errors import Error, command_line, count
from git_agentscm.git import history
from git_agentscm.landing.arrivals import Arrival
from git_agentscm.landing.outcomes import SetAside
from git_agentscm.review import approvals, decisions
from git_agentscm.review.approvals import Approval
from git_agentscm.review.book import Book
from git_agentscm.review.records import Revision
from git_agentscm.review.rules import ReviewRules
from git_agentscm.review.state import Review

_WHY_NOT = {
    "void": "was given for other content",
    "own": "is an author's",
    "not_maintainer": "is not signed by a listed maintainer",
}


def require(book: Book, arrival: Arrival, rules: ReviewRules, before: str, after: str) -> list[Approval]:
    """Returns the approvals that count. `before` and `after` are the target's trees."""
    review, needed = arrival.review, rules.to_merge if arrival.whole else rules.to_land
    if review is None:
        if needed:
            start = command_line("draft", "create", arrival.name)
            raise SetAside(
                "review_required", f"it has no review, and needs {count(needed, 'approval')}", start
            )
        return []
    authority, look = book.authority_of(review), command_line("review", "show", review.id)
    landing = [Revision(draft=str(part.draft), base=part.base, head=part.head) for part in arrival.parts]
    _refuse_closed(book, arrival, review, landing, needed)
    _refuse_older(book, review, landing)
    given = approvals.judge(book, review, rules, landing)
    if len(counted := approvals.counted(given)) < needed:
        stale = [f"; that of {e.event.by} {_WHY_NOT[e.state]}" for e in given if e.state in _WHY_NOT]
        has = f"{review.id} has {len(counted)} of {count(needed, 'approval')}"
        raise SetAside("review_required", has + "".join(dict.fromkeys(stale[-3:])), look)
    if needed and not rules.keep_after_rebase and any(authority.tree(e.base) != before for e in landing):
        problem = f"{review.id} was approved on another state of {authority.name}, and the policy minds that"
        raise SetAside("review_differs", problem, command_line("draft", "reconcile", landing[0].draft))
    if needed and approvals.replayed(authority, landing, before) != after:
        problem = f"it would bring {authority.name} other changes than {review.id} shows"
        raise SetAside("review_differs", problem, command_line("draft", "reconcile", landing[0].draft))
    return counted if approvals.replayed(authority, landing, before) == after else []


def _refuse_closed(
    book: Book, arrival: Arrival, review: Review, landing: Sequence[Revision], needed: int
) -> None:
    """Where no approval is needed, a rejection still stands for the content that it was about."""
    look = command_line("review", "show", review.id)
    for event in review.rejections.values():
        same = approvals.freshness(book.authority_of(review), event.revisions, landing) != "void"
        if needed or arrival.whole or (same and event.by != review.author):
            raise SetAside("review_rejected", f"{event.by} has rejected {review.id}", look)
    if review.phase == "withdrawn":
        raise SetAside("review_required", f"{review.id} is withdrawn", look)
    try:
        decisions.refuse_rivals(book, review)
    except Error as error:
        raise SetAside("review_differs", error.message, error.suggest) from None


def _refuse_older(book: Book, review: Review, landing: Sequence[Revision]) -> None:
    """Landing a stale copy of the branch would close the review without its last edits."""
    for now, proposed in zip(landing, review.revisions, strict=True):
        if now.head == proposed.head or review.phase != "open":
            continue
        earlier = any(event.head == now.head for event in review.known[now.draft].events.values())
        older = earlier or history.reaches(book.repo, [proposed.head], now.head)
        if older and approvals.freshness(book.authority_of(review), [now], [proposed]) == "void":
            problem = f"this clone has an older state of it than {review.id}"
            raise SetAside("review_differs", problem, command_line("land", review.id))
