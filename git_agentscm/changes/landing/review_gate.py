"""The one judge of reviews: whether exactly what would land may. Landing, `gate status`, the page and the
server's hook all ask here. Evidence has its one judge in `evidence.gates.each`.
"""

from collections.abc import Sequence

from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.review import approvals, decisions
from git_agentscm.changes.review.approvals import Approval
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import ReviewEvent, Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review
from git_agentscm.git import diffs, history
from git_agentscm.git.errors import Error, command_line, count

_WHY_NOT = {
    "void": "was given for other content",
    "spent": "no longer counts, since this change has landed once before",
    "own": "is an author's",
    "not_maintainer": "is not signed by a listed maintainer",
}


def require(
    log: ReviewLog, authority: Authority, entry: QueueEntry, rules: ReviewRules, before: str, after: str
) -> list[Approval]:
    """Returns the approvals that count. `before` and `after` are the target's trees."""
    review, needed = entry.review, rules.to_merge if entry.whole else rules.to_land
    if review is None:
        if needed:
            start = command_line("draft", "create", entry.name)
            raise SetAside(
                "review_required", f"it has no review, and needs {count(needed, 'approval')}", start
            )
        refuse_rejected(log, authority, rules, before, after)
        return []
    look = command_line("review", "show", review.id)
    landing = [Revision(draft=str(part.draft), base=part.base, head=part.head) for part in entry.parts]
    _refuse_closed(log, review, strict=bool(needed) or entry.whole)
    _refuse_older(log, review, landing)
    given = approvals.judge(log, review, rules, landing)
    counted = approvals.counted(given)
    refuse_rejected(log, authority, rules, before, after)
    # Whoever lands an approved branch relies on that approval, even where the policy asks for none.
    if review.phase == "open" and any(each.state != "own" for each in given):
        needed = max(needed, 1)
    if len(counted) < needed:
        stale = [f"; that of {e.event.by} {_WHY_NOT[e.state]}" for e in given if e.state in _WHY_NOT]
        has = f"{review.id} has {len(counted)} of {count(needed, 'approval')}"
        if len(approvals.counted(approvals.judge(log, review, rules))) >= needed:
            whole = command_line("land", review.id)
            stale.append(f"; the branch has changed since, and `{whole}` lands just what was approved")
        raise SetAside("review_required", has + "".join(dict.fromkeys(stale[-3:])), look)
    if needed and not rules.keep_after_rebase and any(authority.tree(e.base) != before for e in landing):
        problem = f"{review.id} was approved before {authority.name} moved, and needs a new approval"
        raise SetAside("review_differs", problem, command_line("draft", "reconcile", landing[0].draft))
    as_reviewed = approvals.replayed(authority, landing, before) == after
    if needed and not as_reviewed:
        problem = f"it would bring {authority.name} other changes than {review.id} shows"
        raise SetAside("review_differs", problem, command_line("draft", "reconcile", landing[0].draft))
    return counted if as_reviewed else []


def refuse_rejected(
    log: ReviewLog, authority: Authority, rules: ReviewRules, before: str, after: str
) -> None:
    """A rejection holds for its content, whatever branch brings that, until its review is submitted again or
    the content gets a later approval. An author who takes a review back rejects nothing.
    """
    standing = [
        (review, event)
        for review in log.current_reviews()
        if review.first.authority == authority.ref and review.phase == "rejected"
        for key, event in review.rejections.items()
        if event.by != review.author and key not in review.absent
    ]
    if not standing:
        return
    changing = {change.path for change in diffs.between(log.repo, before, after)}
    touched = approvals.paths_of(authority, [event.revisions for _, event in standing])
    for (review, event), paths in zip(standing, touched, strict=True):
        if changing.isdisjoint(paths) or not approvals.is_brought(authority, event.revisions, before, after):
            continue
        if not _is_overruled(log, authority, rules, event, after):
            look = command_line("review", "show", review.id)
            raise SetAside(
                "review_rejected", f"{event.by} has rejected {review.id}, whose change it has", look
            )


def _is_overruled(
    log: ReviewLog, authority: Authority, rules: ReviewRules, rejection: ReviewEvent, after: str
) -> bool:
    """Whether another review that has the rejected change was approved later, and lands in `after`."""
    for review in log.reviews.values():
        later = any(event.position > rejection.position for event in review.of_kind("approved").values())
        if not later or review.first.authority != authority.ref or review.phase not in ("open", "merged"):
            continue
        counted = approvals.counted(approvals.judge(log, review, rules, review.revisions))
        spans = [(authority.tree(each.base), authority.tree(each.head)) for each in review.revisions]
        if (
            any(each.event.position > rejection.position for each in counted)
            and any(approvals.is_brought(authority, rejection.revisions, *span) for span in spans)
            and approvals.is_in(authority, review.revisions, after)
        ):
            return True
    return False


def _refuse_closed(log: ReviewLog, review: Review, *, strict: bool) -> None:
    look = command_line("review", "show", review.id)
    if strict and review.rejections:
        by = next(iter(review.rejections.values())).by
        raise SetAside("review_rejected", f"{by} has rejected {review.id}", look)
    if review.phase == "withdrawn":
        raise SetAside("review_required", f"{review.id} is withdrawn", look)
    try:
        decisions.refuse_rivals(log, review)
    except Error as error:
        raise SetAside("review_differs", error.message, error.suggest) from None


def _refuse_older(log: ReviewLog, review: Review, landing: Sequence[Revision]) -> None:
    """Landing a stale copy of the branch would close the review without its last edits."""
    for now, proposed in zip(landing, review.revisions, strict=True):
        if now.head == proposed.head or review.phase != "open":
            continue
        earlier = any(event.head == now.head for event in review.known[now.draft].events.values())
        older = earlier or history.reaches(log.repo, [proposed.head], now.head)
        if older and approvals.freshness(log.authority_of(review), [now], [proposed]) == "void":
            problem = f"this clone has an older state of it than {review.id}"
            raise SetAside("review_differs", problem, command_line("land", review.id))
