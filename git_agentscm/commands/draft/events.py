"""Follow what happens to your drafts."""

import re
from typing import Literal

from git_agentscm.changes import change
from git_agentscm.changes.change import Changes
from git_agentscm.changes.review.records import DraftEvent
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import option
from git_agentscm.core.paging import Limit
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import trees
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Model, Oid

_COMMITS = r"(?:[0-9a-f]{40,64})?_(?:[0-9a-f]{40,64})?"
_CURSOR = re.compile(rf"([0-9]{{1,9}})\.({_COMMITS})\.({_COMMITS})")


class EventsArguments(Acting):
    after_cursor: str | None = option(None, "CURSOR", "The last `next_cursor`. Default: from the beginning.")
    limit: Limit = 50


class EventView(Model):
    """`commit` is the draft's revision; an event of a review has `review_id` instead."""

    event_id: str
    draft_id: str
    kind: Literal["created", "updated", "rebased", "discarded", "submitted", "rejected", "merged", "reopened"]
    by: str
    time: str
    commit: Oid | None
    review_id: str | None


class Events(Model):
    """Keep `next_cursor` even without `has_more`: it gives whatever happens later."""

    events: list[EventView]
    next_cursor: str
    has_more: bool


def run(ctx: Context, args: EventsArguments) -> Events:
    """What has happened to your drafts. Following the cursor gives each event exactly once, whenever and
    from wherever it arrives.
    """
    changes, me = change.read(ctx), ctx.me
    now = _joined([log.commit for log in changes.logs])
    if not (cursor := _CURSOR.fullmatch(args.after_cursor or "0._._")):
        raise invalid("after_cursor", "after_cursor must be a `next_cursor` of `draft events`")
    read, older, newer = int(cursor[1]), cursor[2], cursor[3]
    mine, known = _mine(changes, me), _held(ctx, newer)
    between = known - _held(ctx, older)
    begun = [event for event in mine if event.event_id in between][read:]
    waiting = [*begun, *(event for event in mine if event.event_id not in known)]
    page = waiting[: args.limit]
    if len(page) < len(begun):
        following = f"{read + len(page)}.{older}.{newer}"
    else:
        following = f"{len(page) - len(begun)}.{newer}.{now}"
    return Events(events=page, next_cursor=following, has_more=len(waiting) > len(page))


def cursor_at(commits: list[str | None]) -> str:
    """The one after every event in these commits of the reviews refs."""
    return f"0.{_joined(commits)}.{_joined(commits)}"


def _joined(commits: list[str | None]) -> str:
    return "_".join([*(commit or "" for commit in commits), ""][:2])


def _mine(changes: Changes, me: str) -> list[EventView]:
    changes.all_work()  # At once, rather than for each draft.
    found = [
        (event.position, key, draft.id, event)
        for log in changes.logs
        for draft in log.drafts.values()
        if me in (*draft.authors, changes.of_draft(draft).lead)
        for key, event in draft.history.items()
    ]
    return [
        EventView(
            **event.model_dump(include={"kind", "by", "time"}),
            event_id=key,
            draft_id=draft_id,
            commit=event.head if isinstance(event, DraftEvent) else None,
            review_id=None if isinstance(event, DraftEvent) else event.review,
        )
        for _, key, draft_id, event in sorted(found, key=lambda each: each[:3])
    ]


def _held(ctx: Context, commits: str) -> set[str]:
    found = set()
    for commit in filter(None, commits.split("_")):
        if not ctx.repo.objects.info(f"{commit}^{{commit}}"):
            raise invalid("after_cursor", "after_cursor comes from another clone; sync, or begin without one")
        found |= {path.rpartition("/")[2].removesuffix(".json") for path in trees.files(ctx.repo, commit)}
    return found


def show(out: Terminal, page: Events) -> Hints:
    if not page.events:
        out.line("No events.")
    out.table(
        [
            (("dim", e.time), ("bold", e.draft_id), e.kind, e.by, e.review_id or (e.commit or "")[:10])
            for e in page.events
        ]
    )
    return [(f"--after-cursor {page.next_cursor}", "for more")] if page.has_more else []
