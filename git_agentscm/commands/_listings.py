"""What `draft list` and `review list` share."""

from pydantic import Field

from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.core.command import Acting
from git_agentscm.core.paging import Paging


class Listing(Paging, Acting):
    all: bool = Field(False, description="Those that have ended too.")
    mine: bool = Field(False, description="Only your own.")


def newest_first(pair: tuple[ReviewLog, Draft] | tuple[ReviewLog, Review]) -> tuple[str, int, str]:
    return pair[1].first.time, pair[1].first.position, pair[1].id
