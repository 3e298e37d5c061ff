"""Drafts that can land without a branch of this clone's: those that `sync` brought, and any that has none."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from git_agentscm.collisions import items
from git_agentscm.collisions.items import Item
from git_agentscm.core.base import Base, Ref
from git_agentscm.git import commits, refs
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache
from git_agentscm.store.unions import RECEIVED, REVIEWS

_CACHE = "drafts"


class _LiveDraft(NamedTuple):
    id: str
    authority: str
    branch: str | None
    head: str
    received: bool


def find(
    repo: Repository, base: Base, known: Mapping[str, Ref], branches: Sequence[Item], days: int
) -> list[Item]:
    found, tips, since = [], {item.tip for item in branches}, items.cutoff(days)
    drafts = [each for each in _live(repo) if each.authority == refs.HEADS + base.branch]
    names = [draft.branch for draft in drafts]
    for draft in drafts:
        has_its_branch = not draft.received and f"{refs.HEADS}{draft.branch}" in known
        if has_its_branch or draft.head in tips or not repo.objects.info(draft.head):
            continue
        if (time := commits.read(repo, draft.head).time) >= since:
            name = draft.branch if draft.branch and names.count(draft.branch) == 1 else draft.id
            found.append(Item(f"draft:{name}", "draft", draft.head, draft.head, time, branch=draft.branch))
            tips.add(draft.head)
    return found


def _live(repo: Repository) -> list[_LiveDraft]:
    """Cached, since reading the events would take the pre-commit hook longer than all else."""
    if not refs.get(repo, REVIEWS):
        return []
    state = refs.read(repo, REVIEWS, f"{RECEIVED}reviews")
    if not (kept := cache.read(repo, _CACHE)) or kept["state"] != state:
        cache.write(repo, _CACHE, kept := {"state": state, "drafts": _read(repo, state)})
    return [_LiveDraft(*row) for row in kept["drafts"]]


def _read(repo: Repository, state: Mapping[str, str]) -> list[_LiveDraft]:
    from git_agentscm.changes.review.authority import Home
    from git_agentscm.changes.review.review_log import ReviewLog

    arrivals, found = [commit for ref, commit in state.items() if ref != REVIEWS], []
    for draft in ReviewLog(repo, Home(), state[REVIEWS]).current_drafts():
        if draft.live and draft.heads:
            file = f"drafts/{draft.id}/{list(draft.heads)[-1]}.json"
            received = any(repo.objects.info(f"{commit}:{file}") for commit in arrivals)
            found.append(
                _LiveDraft(draft.id, draft.first.authority, draft.latest.branch, draft.latest.head, received)
            )
    return found
