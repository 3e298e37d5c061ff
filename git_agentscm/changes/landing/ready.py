"""The reviews that `land --approved` takes, and those that a watch does not try again yet."""

from collections.abc import Collection, Iterator

from git_agentscm.changes.landing import queue_entries
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.review import views
from git_agentscm.changes.review.state import Review

# A failed check costs a run, and is more likely the review's fault each time.
_TRIES = 3


def entry_of(review: Review) -> QueueEntry:
    return QueueEntry(queue_entries.name_of(review), queue_entries.parts_of(review), review, whole=True)


def entries(queue: Queue, taken: Collection[Review | None]) -> list[QueueEntry]:
    """In the order of approval. Each lands as it was reviewed, whatever its branch has had since."""
    approved = [
        review
        for review in queue.log.current_reviews()
        if review.phase == "open" and review.first.authority == queue.authority.ref and review not in taken
        if review.of_kind("approved") and views.review(review).status == "approved"
    ]
    approved.sort(key=lambda review: max(event.position for event in review.of_kind("approved").values()))
    return list(map(entry_of, approved))


def marks(queue: Queue) -> Iterator[str]:
    """What a watch keeps of each refusal."""
    for entry, refused in zip(queue.set_aside, queue.refused, strict=True):
        if review := entry.review:
            yield f"{review.id} {review.version} {queue.tip} {refused.reason}"


def is_held_back(queue: Queue, entry: QueueEntry, kept: Collection[str]) -> bool:
    """Until the review changes, or the target. A red target can also be mended by a pass on the same tip."""
    assert entry.review
    own = [mark.split()[2:] for mark in kept if mark.startswith(f"{entry.review.id} {entry.review.version} ")]
    failures = sum(reason == "check_failed" for _, reason in own)
    here = {reason for tip, reason in own if tip == queue.start}
    return failures >= _TRIES or bool(here - {"target_red"}) or bool(here and queue.red())
