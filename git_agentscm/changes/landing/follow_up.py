"""What a landing means for reviews, work and leases, and how the first two are taken back."""

from collections.abc import Collection

from git_agentscm.changes import leases, lookups
from git_agentscm.changes.change import Change, Changes, is_superseded
from git_agentscm.changes.inbox import letters, seen
from git_agentscm.changes.inbox.letters import Letter
from git_agentscm.changes.landing import reverts
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.queue_entries import Part, QueueEntry
from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.work import state
from git_agentscm.changes.work.state import Work, WorkEvent
from git_agentscm.core import landings
from git_agentscm.core.command import Context
from git_agentscm.git import diffs, history, remotes
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import command_line
from git_agentscm.git.repository import Repository
from git_agentscm.leases.table import Lease
from git_agentscm.store import events


def close_reviews(queue: Queue, me: str) -> None:
    """Also those that the target turned out to have, as after a merge with plain git."""

    def close(review: Review, commit: str | None) -> None:
        facts = {"revisions": review.revisions, "content_hash": review.content_hash, "commit": commit}
        queue.log.note_review(review, me, kind="merged", sign=False, **facts)

    for entry, landed in queue.landed:
        if entry.review and landed.review_id:
            close(entry.review, landed.commit)
    for review in queue.found_merged:
        if review.phase == "open":
            close(review, queue.tip)


def revise_reviews(
    log: ReviewLog, ref: str, me: str, gone: Collection[str], back: Collection[str] = ()
) -> list[str]:
    """Reopens those whose merge commit has left the authority, and closes again those whose has come back."""
    changed = []
    for review in [each for each in log.reviews.values() if each.first.authority == ref]:
        if lost := [key for key, event in review.merges.items() if event.commit in gone]:
            log.note_review(review, me, kind="reopened", after=lost, revisions=review.revisions)
            changed.append(review.id)
        elif again := [
            e for e in review.of_kind("merged").values() if e.commit in back and not review.merges
        ]:
            facts = {name: getattr(again[-1], name) for name in ("revisions", "content_hash", "commit")}
            log.note_review(review, me, kind="merged", **facts)
            changed.append(review.id)
    return changed


class Works:
    """The work records at one commit, and a commit with what a landing adds to them."""

    def __init__(self, changes: Changes, me: str) -> None:
        self._changes, self._me, self.commit = changes, me, changes.work_commit
        self._added = events.Appender(changes.repo, self.commit, changes.work_log)
        self.changed: list[Work] = []
        # Branches that have commits beyond what landed.
        self.ahead: list[str] = []
        self.ended: list[Change] = []
        self.going_on: list[Change] = []
        self.reopened: list[str] = []

    def finish(self, queue: Queue) -> None:
        changes, made = self._changes, [landed.commit for _, landed in queue.landed]
        for (entry, landed), before in zip(queue.landed, [queue.start, *made], strict=False):
            if entry.review and approvals.is_revert(entry.review):
                self._reopen(entry.review, landed.commit)
            for part in entry.parts:
                found = _changes_of(changes, entry, part)
                if part.branch and self._is_ahead(found[0], part.head, landed.commit):
                    self.ahead.append(part.branch)
                    continue
                self.ended += found
                waiting = [each.work for each in found if each.work and each.work.open]
                for work in waiting or _finished_unproposed(changes, part):
                    if all(work.id != each.id for each in self.changed):
                        self._finish(work, queue.authority.name, landed.commit, before, landed.commit)
        over = {each.id for each in self.ended}
        self.going_on = [each for each in changes.current() if each.id not in over]
        self.going_on += [Change(branch) for branch in self.ahead]

    def _reopen(self, revert: Review, commit: str) -> None:
        """All that had landed in that move. Work that a draft only implied is stored now."""
        changes, said = self._changes, revert.drafts[0].first
        if not (move := said.reverts) or not changes.takes_as_id(move.draft[4:]):
            return
        named = changes.find(move.draft)
        for change in map(changes.of_draft, named.review.drafts) if named.review else [named]:
            work = change.work or lookups.implied_work(change)
            for event in () if change.work else work.events.values():
                self._added.add(state.FOLDER, work.id, event)
            text = letters.fitted(
                f"Reverted on {revert.authority.name}: {' '.join(str(said.description).split())}"
            )
            again = work.passing_to(work.lead, takeover=False)
            step = (
                f"fix it on its branch; without a rebase, `{command_line('propose')}` brings all of it back"
            )
            letter = {"kind": "revert", "to": [work.lead], "text": text, "work": work.id, "landed": commit}
            self._added.add(seen.FOLDER, "shared", self._added.new(Letter, self._me, letter))
            self._add(
                work, landed=commit, base=move.base, head=move.head, summary=text, next_action=step, **again
            )
            self.reopened.append(work.id)

    def _is_ahead(self, change: Change, landed: str, target: str) -> bool:
        repo = self._changes.repo
        tip = remotes.branch_tip(repo, str(change.branch))
        if not tip or history.reaches(repo, [landed], tip) or is_superseded(change, tip):
            return False
        draft = change.draft
        if draft and tip != draft.latest.head and tip in (each.head for each in draft.events.values()):
            return False  # A reviewer's copy of an earlier revision.
        # A reworded or rebased copy of what landed has nothing more.
        return not landings.has_landed(repo, target, tip)

    def release_leases(self, ctx: Context, queue: Queue) -> list[Lease]:
        def test() -> leases.LeaseTest:
            paths = [each.path for each in diffs.between(ctx.repo, str(queue.start), str(queue.tip))]
            return leases.held_for(ctx.repo, self.ended, self.going_on, queue.authority.name, paths, ctx.me)

        return leases.give_up(ctx, test)

    def revise(self, target: str, gone: Collection[str], back: Collection[str]) -> None:
        for work in self._changes.all_work():
            ends = [event for event in work.applied if event.kind == "finish"]
            commit, revert = ends[-1].landed if ends else None, reverts.reopening(work)
            if commit and commit in gone and not work.open:
                again = work.passing_to(work.lead, takeover=False)
                self._add(work, landed=commit, summary="Its landing was undone.", **again)
            elif commit and work.open and (commit in back or (revert and revert.landed in gone)):
                self._finish(work, target, commit, ends[-1].base, ends[-1].head)

    def _finish(self, work: Work, target: str, commit: str, base: str | None, head: str | None) -> None:
        summary = f"Landed on {target[:200]} as {commit[:10]}."
        done = {"kind": "finish", "outcome": "done", "generation": work.generation}
        self._add(work, landed=commit, base=base, head=head, summary=summary, **done)

    def _add(self, work: Work, **fields: object) -> None:
        self._added.add(state.FOLDER, work.id, self._added.new(WorkEvent, self._me, fields))
        self.commit = self._added.write()
        self.changed.append(work)


def _changes_of(changes: Changes, entry: QueueEntry, part: Part) -> list[Change]:
    """Its own first. Other work on its branch that has no draft lands with it."""
    own = [changes.of_draft(entry.review.known[part.draft])] if entry.review and part.draft else []
    beside = changes.on_branch(part.branch) if part.branch else []
    own += [each for each in beside if each.open and not (own and each.draft)]
    return own or [Change(part.branch)]


def _finished_unproposed(changes: Changes, part: Part) -> list[Work]:
    """It has no review that would tell other clones of its landing."""
    last = changes.on_branch(part.branch) if part.branch and not part.draft else []
    works = [each.work for each in last if each.work and not each.draft and not each.landings]
    return [work for work in works if work.phase == "done" and work.applied[-1].head]


def tell_refused(repo: Repository, me: str, queue: Queue) -> bool:
    """Each refusal is kept as a letter to the others who work on its branch. It is shared if there are any,
    and its review is. Returns whether any is.
    """
    any_shared = False
    for entry, refused in zip(queue.set_aside, queue.refused, strict=True):
        if refused.reason == "target_red":
            continue
        part = entry.parts[0]
        found = _changes_of(queue.changes, entry, part)
        concerned = {name for each in found for name in (each.lead, *each.authors) if name}
        elsewhere = part.branch and uncommitted.other_checkout(repo, part.branch)
        to = sorted(concerned - {me})
        text = f"It did not land on {queue.authority.name}: {refused.message}."
        text += f" In {', '.join(refused.paths[:20])}." if refused.paths else ""
        letter = {
            "kind": "refusal",
            "to": to,
            "text": letters.fitted(text),
            "branch": part.branch,
            "head": part.head,
            "onto": queue.tip,
            "reason": refused.reason,
        }
        if refused.failed and len(entry.parts) == 1:
            tips = [queue.start, *(landed.commit for _, landed in queue.landed)]
            letter |= {"checks": refused.failed, "merged_into": tips[len(refused.after)]}
        is_known = entry.review and any(part.head == each.head for each in entry.review.revisions)
        shared = bool(is_known and (to or elsewhere))
        letters.post(repo, me, [letter], shared=shared)
        any_shared |= shared
    return any_shared
