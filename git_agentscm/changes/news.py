"""Waiting until a branch or a record moves, here or on the remote."""

import time

from git_agentscm.changes.review import review_log
from git_agentscm.changes.review.authority import Home
from git_agentscm.changes.review.remote import remember
from git_agentscm.core import base
from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import refs
from git_agentscm.git.errors import Error
from git_agentscm.store import outbox, retry, unions
from git_agentscm.store.remote import Remote

RECORDS = (unions.EVIDENCE, unions.WORK, unions.REVIEWS)


def fetch_targets(ctx: Context, there: Remote, *also: str) -> None:
    """A change that builds on a newer target than this clone has seen would look blocked."""
    log, usual = review_log.read(ctx, Home()), base.usual(ctx.repo)
    targets = {each.first.authority for each in log.current_drafts() if each.first.branch}
    targets |= {refs.HEADS + usual.branch} if usual and usual.branch else set()
    there.fetch(*targets, *also)
    for ref in targets:
        if there.destination == there.name and not ctx.planning and (tip := there.value(ref)):
            remember(log.authority(ref), there.name, tip)


class News:
    """It fetches records and the targets of changes, sends nothing, and moves no local branch."""

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._repo = ctx, ctx.repo
        self.remote = binding.likely_downstream(ctx.repo, refs.current_branch(ctx.repo) or "", None)
        self._here: dict[str, str] | None = None
        self._there: dict[str, str] | None = None
        # The refs of records that it has added to, or in a plan would.
        self.received: set[str] = set()
        self._pause, self._due = retry.PAUSE, 0.0

    def wait(self, seconds: float) -> bool:
        """Whether anything has moved since the last call, as it has at the first. Else the time is up."""
        end = time.monotonic() + seconds
        while True:
            if self.remote and self._due <= time.monotonic():
                self._pause = retry.next_pause(self._pause, idle=not self._fetch(self.remote))
                self._due = time.monotonic() + self._pause
            before, self._here = self._here, refs.read(self._repo, refs.HEADS, "refs/remotes/", *RECORDS)
            if self._here != before:
                return True
            if (left := end - time.monotonic()) <= 0 or self._ctx.stop.wait(min(left, retry.PAUSE)):
                return False

    def _fetch(self, name: str) -> bool:
        """Whether the remote has changed. If not, that costs one listing of its refs."""
        try:
            there = Remote(self._repo, name)
            if there.listed == self._there:
                return False
            fetch_targets(self._ctx, there, *RECORDS)
            for ref in RECORDS:
                intake = outbox.take_in(there, ref, planning=self._ctx.planning)
                self.received |= {ref} if intake.commit != intake.before else set()
        except Error as error:
            self._ctx.notice_once("remote_unreadable", f"News from {name} may be missing: {error.message}.")
            self.remote = name if error.retryable else None
            return False
        self._there = there.listed
        return True
