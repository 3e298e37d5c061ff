"""Show the change that a review proposes."""

from git_agentscm.changes.review import approvals, candidates, resolution, views
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.review.views import ReviewedDraft
from git_agentscm.commands.review import _reviews
from git_agentscm.commands.review._reviews import Reviewing
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import Error


class DiffArguments(Reviewing):
    since_last: bool = flag("Only what has changed since your last decision, without what a rebase brought.")


class ReviewDiff(_reviews.JudgedContent):
    """`since` has, for each draft whose `patch` is not whole, the commit that you last decided on.

    `conflicts` are the paths where that revision does not merge with the present base. There the patch
    begins with both sides between markers, as in `git show --remerge-diff`, so a dropped side shows too.
    """

    since: dict[str, str] = {}
    conflicts: list[str] = []


def run(ctx: Context, args: DiffArguments) -> ReviewDiff:
    """The whole change of each draft. What this shows is what your next `approve`, `reject` or `merge` is
    about. With --since-last it is whole too, unless this clone has a revision that you have decided on.
    """
    tx, review, shown = _reviews.read(ctx, args, patches=True)
    result = ReviewDiff(**dict(shown))
    if args.since_last:
        result = result.replacing(drafts=[_since_last(review, tx.me, each, result) for each in shown.drafts])
        if not result.since:
            ctx.notice("nothing_matched", f"This is all of it: no revision that {tx.me} decided on is here.")
    tx.expect.remember()
    return result


def _since_last(review: Review, me: str, now: ReviewedDraft, result: ReviewDiff) -> ReviewedDraft:
    """Git merges the decided revision onto the present base, and what differs from that is new."""
    authority, draft = review.authority, review.known[now.draft.draft_id]
    decided = [
        revision
        for key, event in review.events.items()
        if event.kind in ("approved", "rejected") and event.by == me and key not in review.absent
        # Anyone can write an unsigned decision in a maintainer's name, which must hide nothing from them.
        if not authority.rules.maintainers or approvals.signer(review, key, authority.rules)
        for revision in event.revisions
        if revision.draft == draft.id
    ]
    if not decided:
        return now
    try:
        candidate = candidates.between(draft, decided[-1].base, now.base_commit_id or "", decided[-1].head)
        seen = resolution.with_markers(candidate)
    except Error as error:  # A conflict that no side settles.
        error.raise_unless("operation_conflict", "precondition_failed")
        return now
    result.since[draft.id] = decided[-1].head
    result.conflicts.extend(each.path for each in candidate.comparison.conflicts)
    return now.replacing(patch=views.patch(authority, seen, now.commit))


def show(out: Terminal, result: ReviewDiff) -> Hints:
    _reviews.heading(out, result.review, result.verdict)
    out.labelled("conflicted", [f"{path}: what you saw there did not merge" for path in result.conflicts])
    for each in result.drafts:
        out.gap()
        if result.drafts[1:]:
            out.line(("bold", each.draft.draft_id), f": {each.draft.title}")
        if last := result.since.get(each.draft.draft_id):
            news = "Changed" if each.patch or result.conflicts else "Nothing is new"
            out.line(f"{news} since you decided on {last[:10]}.")
        out.diff(each.patch or "")
    return _reviews.next_steps(result.review, result.verdict)


ROUTES = [Route(LOCAL + "reviews/{review_id}/diff")]
