"""The one judge of reviews: whether exactly what would land may. Landing, `gate status`, the page and the
server's hook all ask here. Evidence has its one judge in `checks.gates.each`.
"""

from collections.abc import Sequence

from git_agentscm.changes.landing import rejections
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.review import approvals, decisions
from git_agentscm.changes.review.approvals import WHY_NOT, Approval
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review
from git_agentscm.git import history
from git_agentscm.git.errors import Error, command_line, count, git_command


def require(
    log: ReviewLog, authority: Authority, entry: QueueEntry, rules: ReviewRules, onto: str | None, result: str
) -> list[Approval]:
    """Returns the approvals that count. The target would move from the commit `onto` to `result`."""
    move, review = Revision(draft="", base=onto, head=result), entry.review
    if review:
        _refuse_closed(review, strict=entry.whole or bool(rules.to_land))
    rejections.refuse(log, authority, rules, move, [part.head for part in entry.parts])
    counted = require_content(authority, entry, rules, authority.tree(onto), authority.tree(result))
    if counted:
        require_commits(log, authority, rules, _revisions(entry), move)
    return counted


def _revisions(entry: QueueEntry) -> list[Revision]:
    return [Revision(draft=str(part.draft), base=part.base, head=part.head) for part in entry.parts]


def require_content(
    authority: Authority, entry: QueueEntry, rules: ReviewRules, before: str, after: str
) -> list[Approval]:
    """The tree `after` must be `before` with the approved change, and nothing else."""
    review, needed = entry.review, rules.to_merge if entry.whole else rules.to_land
    if review is None:
        if needed:
            start = command_line("propose", entry.name)
            raise SetAside(
                "review_required", f"it has no review, and needs {count(needed, 'approval')}", start
            )
        return []
    look, landing = command_line("review", "show", review.id), _revisions(entry)
    try:
        decisions.refuse_rivals(review)
    except Error as error:
        raise SetAside("review_differs", error.message, error.suggest) from None
    _refuse_older(review, landing)
    given = approvals.judge(review, rules, landing)
    counted = approvals.counted(given)
    # Whoever lands an approved branch relies on that approval, even where the policy asks for none.
    if review.phase == "open" and any(each.state != "own" for each in given):
        needed = max(needed, 1)
    if len(counted) < needed:
        stale = [f"; that of {e.event.by} {WHY_NOT[e.state]}" for e in given if e.state in WHY_NOT]
        has = f"its review has {len(counted)} of {count(needed, 'approval')}"
        if len(approvals.counted(approvals.judge(review, rules))) >= needed:
            whole = command_line("land", review.id)
            stale.append(f"; the branch has changed since, and `{whole}` lands just what was approved")
        raise SetAside("review_required", has + "".join(dict.fromkeys(stale[-3:])), look)
    if needed and not rules.keep_after_rebase and any(authority.tree(e.base) != before for e in landing):
        problem = f"{review.id} was approved before {authority.name} moved, and needs a new approval"
        raise SetAside("review_differs", problem, command_line("draft", "reconcile", landing[0].draft))
    as_reviewed = approvals.replayed(authority, landing, before, after) == after
    if needed and not as_reviewed:
        problem = f"it would bring {authority.name} other changes than {review.id} shows"
        raise SetAside("review_differs", problem, command_line("draft", "reconcile", landing[0].draft))
    return counted if as_reviewed else []


def require_commits(
    log: ReviewLog, authority: Authority, rules: ReviewRules, approved: Sequence[Revision], move: Revision
) -> None:
    """No commit that the target's `move` makes reachable may have content that nobody approved."""
    if not approvals.first_unseen(authority, approved, move):
        return
    # A branch still has the commits of a review below it that landed as a squash or as copies.
    arriving, below = set(approvals.commits_of(log.repo, [move])), list[Revision]()
    for review in log.reviews.values():
        is_below = review.phase in ("open", "merged") and review.revisions[-1].head in arriving
        if is_below and len(approvals.counted(approvals.judge(review, rules))) >= rules.to_land:
            below += review.revisions
    if unseen := approvals.first_unseen(authority, [*approved, *below], move):
        problem = f"it would bring {authority.name} the commit {unseen[:10]}, which no approval covers"
        raise SetAside("review_differs", problem, git_command("show", unseen[:10]))


def _refuse_closed(review: Review, *, strict: bool) -> None:
    look = command_line("review", "show", review.id)
    if review.rejections and (strict or rejections.standing(review)):
        by = next(iter(review.rejections.values())).by
        raise SetAside("review_rejected", f"{by} has rejected {review.id}", look)
    if review.phase == "withdrawn":
        raise SetAside("review_required", f"{review.id} is withdrawn", look)


def _refuse_older(review: Review, landing: Sequence[Revision]) -> None:
    """Landing a stale copy of the branch would close the review without its last edits."""
    for now, proposed in zip(landing, review.revisions, strict=True):
        if now.head == proposed.head or review.phase not in ("open", "merged"):
            continue
        earlier = any(event.head == now.head for event in review.known[now.draft].events.values())
        older = earlier or history.reaches(review.authority.repo, [proposed.head], now.head)
        if older and approvals.freshness(review.authority, [now], [proposed]) == "void":
            problem = f"this clone has an older state of it than {review.id}"
            raise SetAside("review_differs", problem, command_line("land", review.id))
