"""A command's events, added in one commit: all or none, and decided again if someone else was first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic

from git_agentscm.changes.review import draft_revisions
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.core.command import Context, Effects, Planned, ResultT, Write
from git_agentscm.store import unions
from git_agentscm.store.journal import RefUpdate


@dataclass
class Decided(Generic[ResultT]):
    """`moves` take branches along with their drafts, and `then` runs once all is written."""

    facts: ResultT
    moves: list[RefUpdate] = field(default_factory=list)
    then: Callable[[], None] = lambda: None


def change(
    ctx: Context,
    log: ReviewLog,
    expect: Expectations,
    reason: str,
    decide: Callable[[ReviewLog], Decided[ResultT]],
) -> Write[ResultT]:
    unused, notices = [log], len(ctx.notices)

    def plan() -> Planned[ResultT]:
        decided = decide(log)
        writes = [log.ref] if log.written() != log.commit else []
        updates = [*draft_revisions.recovery_tags(ctx.repo, decided.moves), *decided.moves]
        return decided.facts, Effects(writes=writes, ref_updates=updates)

    def edit(old: str | None) -> tuple[str | None, Decided[ResultT]]:
        del ctx.notices[notices:]
        now = unused.pop() if unused and old == log.commit else ReviewLog(ctx.repo, log.home, old)
        decided = decide(now)
        new = now.written()
        if not decided.moves:
            return new, decided
        draft_revisions.move_branches(ctx, decided.moves, RefUpdate(ref=log.ref, old=old, new=new))
        return old, decided  # The move has written it.

    def apply() -> ResultT:
        decided = unions.update(ctx.repo, log.ref, reason, edit)
        expect.remember()
        decided.then()
        return decided.facts

    return Write(plan, apply)
