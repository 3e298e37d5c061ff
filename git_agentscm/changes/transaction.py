"""One command's view of the drafts and reviews, and the events that it adds to them.

They are added in one commit: all or none, and decided again if someone else was first.
"""

from collections.abc import Callable

from git_agentscm.changes import change
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.preconditions import Expectations
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.core import branch_move
from git_agentscm.core.command import Context, Effects, Planned, ResultT, Write
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line
from git_agentscm.store import journal, recovery, retry
from git_agentscm.store.journal import RefUpdate


class Transaction:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.repo, self.changes = ctx, ctx.repo, change.read(ctx)
        self.expect = Expectations(ctx)
        self.me = self.expect.me
        # Branches that move along with their drafts.
        self.moves: list[RefUpdate] = []
        # It runs once all is written.
        self.then: Callable[[], None] = lambda: None

    def log(self, authority: Authority) -> ReviewLog:
        return self.changes.log(authority.home)

    def draft(self, name: str | None) -> Draft:
        found = self.changes.find(name, self.me, "draft").draft
        assert found
        return found

    def review(self, name: str | None) -> Review:
        found = self.changes.find(name, part="review").review
        assert found
        return found

    def require_reviser(self, draft: Draft) -> None:
        """Its lead may revise it, and until a handover so may whoever made it. Anyone may propose it from its
        worktree, except a lead who has been replaced.
        """
        own, me = self.changes.of_draft(draft), self.me
        if own.work:
            own.work.refuse_replaced(me)
        if me == own.lead or (me == draft.author and not (own.work and len(own.work.leads) > 1)):
            return
        if not (self.ctx.proposing and self.changes.is_checked_out(own)):
            causes = ["if that is your name, give it with --as; others can propose it from its worktree"]
            take = command_line("work", "handover", draft.id, "--take", "-m", "REASON")
            message = f"{draft.id} belongs to {own.lead}, and you are {me}"
            raise Error("forbidden", message, causes=causes, suggest=take if own.branch else None)

    def require_editable(self, draft: Draft, version: int | None) -> None:
        self.require_reviser(draft)
        self.expect.version(draft, version)
        draft.require_live()

    def updates(self) -> list[RefUpdate]:
        """Of the reviews refs, to commits with what was added."""
        every = (RefUpdate(ref=log.ref, old=log.commit, new=log.written()) for log in self.changes.logs)
        return [each for each in every if each.new != each.old]

    def recovery_tags(self) -> list[RefUpdate]:
        tips = {each.ref.removeprefix(refs.HEADS): str(each.old) for each in self.moves}
        return [
            recovery.tag(self.repo, journal.new_id(), tip, f"{name} before its rebase")
            for name, tip in tips.items()
        ]

    def commit(self, reason: str) -> None:
        updates = self.updates()
        if self.moves:  # The branches, their worktrees and the drafts' records change in one operation.
            self.ctx.operation_id = branch_move.move(
                self.repo,
                self.moves[0],
                "draft-rebase",
                "rebase with its draft",
                others=self.moves[1:],
                also=self.recovery_tags(),
                unmoved={each.ref: each.old for each in updates},
                records={each.ref: str(each.new) for each in updates},
            )
        elif updates:
            refs.swap(self.repo, [each.swap for each in updates], reason)


def write(ctx: Context, reason: str, decide: Callable[[Transaction], ResultT]) -> Write[ResultT]:
    notices = len(ctx.notices)

    def plan() -> Planned[ResultT]:
        outcome = decide(tx := Transaction(ctx))
        writes = [each.ref for each in tx.updates()]
        return outcome, Effects(writes=writes, ref_updates=[*tx.recovery_tags(), *tx.moves])

    def attempt() -> ResultT:
        del ctx.notices[notices:]
        outcome = decide(tx := Transaction(ctx))
        tx.commit(reason)
        tx.expect.remember()
        tx.then()
        return outcome

    return Write(plan, lambda: retry.until_won(attempt))
