from typing import TYPE_CHECKING

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import draft, land, lists
from git_agentscm.interfaces.terminal import Part, Style, Terminal
from git_agentscm.review.authority import title
from git_agentscm.review.commands.reviews import ReviewChanged
from git_agentscm.review.commands.show import ReviewDetail, ReviewDiff, ReviewPage
from git_agentscm.review.views import ReviewView

if TYPE_CHECKING:
    from git_agentscm.landing.commands import MergeResult

_STYLES: dict[str, Style] = {"approved": "green", "merged": "green", "rejected": "red"}


def review_change(out: Terminal, result: ReviewChanged) -> lists.Hints:
    review = result.review
    if out.planning:
        out.line("The review would be ", ("bold", result.event), f": {review.title}")
        _facts(out, review)
        return []
    verb = "Commented on" if result.event == "commented" else result.event.capitalize()
    out.line(f"{verb} ", ("bold", review.review_id), f": {review.title}")
    if result.event != "commented":
        _facts(out, review)
    merge = [(command_line("review", "merge", review.review_id), "to land it")]
    if result.event == "rejected":
        return [(command_line("sync"), "to share it; until then, another clone can still land the change")]
    return [
        *(merge if review.status == "approved" else []),
        (command_line("sync"), "to share this with other clones"),
    ]


def review_list(out: Terminal, page: ReviewPage) -> lists.Hints:
    if not page.items:
        out.line("No reviews found.")
    lists.table(
        out,
        [
            (
                ("dim", r.review_id),
                _status(r),
                ("yellow", "behind" if _behind(r) else ""),
                f"{r.approvals_counted}/{r.approvals_required}",
                r.author,
                title(r.authority),
                ("bold", r.title),
            )
            for r in page.items
        ],
    )
    return lists.next_page(page.next_cursor)


def review_show(out: Terminal, detail: ReviewDetail) -> lists.Hints:
    review = detail.review
    _heading(out, review)
    for each in detail.drafts:
        out.gap()
        source = f", from {each.draft.branch}" if each.draft.branch else ""
        out.line("  ", ("bold", each.draft.draft_id), f"{source}: {each.draft.title}")
        draft.operations(out, each.operations, 200)
    for comment in detail.comments:
        out.gap()
        line = f":{comment.line}" if comment.line else ""
        place = f" on {comment.path}{line}" if comment.path else ""
        remark = f" {comment.kind}{place}, {comment.time}" + (
            ", on earlier content" if comment.outdated else ""
        )
        out.line("  ", ("bold", comment.by), ("dim", remark))
        for row in comment.body.split("\n"):
            out.line("    ", row)
    read = [(command_line("review", "diff", review.review_id), "to read the change")]
    return [*lists.next_page(detail.next_cursor), *read, *_next_steps(review)]


def review_diff(out: Terminal, result: ReviewDiff) -> lists.Hints:
    _heading(out, result.review)
    for each in result.drafts:
        out.gap()
        if result.drafts[1:]:
            out.line(("bold", each.draft.draft_id), f": {each.draft.title}")
        lists.diff(out, each.patch or "")
    return _next_steps(result.review)


def review_merge(out: Terminal, result: "MergeResult") -> lists.Hints:
    verb = out.did("Merged", "Would merge")
    review, changes = result.review, count(result.applied_operation_count, "change")
    where = f" into {land.place(result)} as {result.commit_id[:10]}, with {changes}: {review.title}"
    out.line(("green", verb), " ", ("bold", review.review_id), where)
    lists.labelled(
        out, "approved by", [land.approval(e) for e in review.approvals if e.state in land.COUNTING]
    )
    lists.check_runs(out, result.checks, "would run")
    return land.aftermath(out, result)


def _heading(out: Terminal, review: ReviewView) -> None:
    out.line(("bold", review.review_id), " ", _status(review), f": {review.title}")
    _facts(out, review)
    lists.text(out, "why", review.description)


def _facts(out: Terminal, review: ReviewView) -> None:
    behind = ", which has moved on since" if _behind(review) else ""
    lists.labelled(out, "for", [f"{title(review.authority)}{behind}"])
    lists.labelled(out, "author", [review.author])
    lists.labelled(out, "version", [f"{review.version}, content {review.content_hash[:10]}"])
    signed = ", signed by maintainers" if review.signatures_required else ""
    needed = f"{review.approvals_counted} of {review.approvals_required}{signed}"
    lists.labelled(out, "approvals", [needed, *dict.fromkeys(map(land.approval, review.approvals))])
    lists.text(out, "policy", review.policy_problem)
    lists.labelled(out, "rejected by", [each.by for each in review.rejections])
    lists.text(out, "merged as", review.commit_id and review.commit_id[:10])
    lists.text(out, "rivals", "it was submitted in several clones at once" if review.rivals else "")


def _status(review: ReviewView) -> Part:
    return _STYLES.get(review.status, "yellow"), review.status


def _behind(review: ReviewView) -> bool:
    return review.coordination.freshness == "behind" and review.status in ("open", "approved")


def _next_steps(review: ReviewView) -> lists.Hints:
    key = review.review_id
    if review.rivals or review.status in ("rejected", "withdrawn"):
        return [(command_line("review", "resubmit", key), "for its author, once it is ready again")]
    if review.status == "approved":
        return [(command_line(*(["land"] if _behind(review) else ["review", "merge"]), key), "to land it")]
    if review.status != "open":
        return []
    return [
        (command_line("accept", key), "to approve and land it"),
        (command_line("review", "approve", key), "to approve only; or reject, or comment"),
    ]
