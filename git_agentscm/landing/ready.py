"""The reviews that `land --approved` takes, and those that a watch does not try again yet."""

from collections.abc import Collection, Iterator

from git_agentscm.landing import queue_entries
from git_agentscm.landing.queue import Queue
from git_agentscm.landing.queue_entries import QueueEntry
from git_agentscm.review import approvals
from git_agentscm.review.state import Review


def entries(queue: Queue, taken: Collection[Review | None], held: Collection[str]) -> list[QueueEntry]:
    """In the order of approval. Each lands as it was reviewed, whatever its branch has had since."""
    log, rules, found = queue.log, queue.policy.review, []
    for review in log.reviews.values():
        if review.phase != "open" or review.first.authority != queue.authority.ref or review in taken:
            continue
        if _mark(review) in held or _mark(review, queue.start) in held:
            continue
        counted = approvals.counted(approvals.judge(log, review, rules))
        if len(counted) >= max(rules.to_merge, 1):
            name = review.drafts[0].first.branch if len(review.drafts) == 1 else None
            entry = QueueEntry(name or review.id, queue_entries.parts_of(review), review, whole=True)
            found.append((max(each.event.position for each in counted), entry))
    return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def held_back(queue: Queue) -> Iterator[str]:
    """A failed check costs a run, so it waits for the review to change. Others also for the target to."""
    for entry, refused in zip(queue.set_aside, queue.refused, strict=True):
        if entry.review:
            yield _mark(entry.review, None if refused.reason == "check_failed" else queue.tip)


def _mark(review: Review, target: str | None = None) -> str:
    return f"{review.id} {review.version} {target}"
