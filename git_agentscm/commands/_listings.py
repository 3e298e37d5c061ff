"""What `draft list` and `review list` share."""

from collections.abc import Iterable

from git_agentscm.changes.review.review_log import SubjectT
from git_agentscm.core.command import Acting
from git_agentscm.core.declarations import flag
from git_agentscm.core.paging import Paging


class Listing(Paging, Acting):
    all: bool = flag("Those that have ended too.")
    mine: bool = flag("Only your own.")


def newest_first(subjects: Iterable[SubjectT]) -> dict[str, SubjectT]:
    ordered = sorted(subjects, key=lambda each: (each.first.time, each.first.position, each.id), reverse=True)
    return {each.id: each for each in ordered}
