"""What a landing means for reviews, work and leases, and how the first two are taken back."""

from collections.abc import Collection, Iterable, Sequence

from git_agentscm.changes.inbox import letters
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.results import Refused
from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.work import state
from git_agentscm.changes.work.state import Work, WorkEvent
from git_agentscm.core import actor, landings
from git_agentscm.core.actor import Actor
from git_agentscm.core.command import Context
from git_agentscm.git import diffs, history, refs, remotes
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import Error, command_line, git_command
from git_agentscm.git.repository import Repository
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.table import Lease
from git_agentscm.store import events
from git_agentscm.store.unions import WORK


def close_reviews(queue: Queue, me: str) -> None:
    """Also those that the target turned out to have, as after a merge with plain git."""

    def close(review: Review, commit: str | None) -> None:
        digest = approvals.content_hash(queue.authority, review.revisions)
        facts = {"revisions": review.revisions, "content_hash": digest, "commit": commit}
        queue.log.note_review(review.id, me, kind="merged", sign=False, **facts)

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
            log.note_review(review.id, me, kind="reopened", after=lost, revisions=review.revisions)
            changed.append(review.id)
        elif again := [
            e for e in review.of_kind("merged").values() if e.commit in back and not review.merges
        ]:
            facts = {name: getattr(again[-1], name) for name in ("revisions", "content_hash", "commit")}
            log.note_review(review.id, me, kind="merged", **facts)
            changed.append(review.id)
    return changed


class Works:
    """The work records at one commit, and a commit with what a landing adds to them."""

    def __init__(self, repo: Repository, commit: str | None, me: str, *, ended_too: bool = False) -> None:
        self._repo, self._me, self.commit = repo, me, commit
        self.all, log = state.load(repo, commit) if ended_too else state.load_open(repo, commit)
        self._added = events.Appender(repo, commit, log)
        self.changed: list[Work] = []
        # Branches that have commits beyond what landed.
        self.ahead: list[str] = []

    def finish(self, queue: Queue) -> None:
        tips = {part.branch: e.commit for entry, e in queue.landed for part in entry.parts if part.branch}
        parts = ((part, e.commit) for entry, e in queue.landed for part in entry.parts)
        self.ahead = [
            p.branch for p, commit in parts if p.branch and self._is_ahead(p.branch, p.head, commit)
        ]
        tips = {branch: commit for branch, commit in tips.items() if branch not in self.ahead}
        made = [landed.commit for _, landed in queue.landed]
        before = dict(zip(made, [queue.start, *made], strict=False))
        for work in self.all:
            if work.open and (commit := tips.get(work.text("branch") or "")):
                self._finish(work, commit, queue.authority.name, base=before[commit], head=commit)

    def _is_ahead(self, branch: str, landed: str, target: str) -> bool:
        repo, tip = self._repo, remotes.branch_tip(self._repo, branch)
        if not tip or history.reaches(repo, [landed], tip):
            return False
        # A reworded or rebased copy of what landed has nothing more.
        return not landings.has_landed(repo, target, tip)

    def revise(self, target: str, gone: Collection[str], back: Collection[str]) -> None:
        for work in self.all:
            ends = [event for event in work.applied if event.kind == "finish"]
            commit = ends[-1].landed if ends else None
            if commit and commit in gone and not work.open:
                seen = [key for key, event in work.events.items() if event.generation == work.generation]
                facts = {"generation": work.generation + 1, "to": work.lead, "takeover": False, "seen": seen}
                self._add(work, kind="handover", landed=commit, summary="Its landing was undone.", **facts)
            elif commit and commit in back and work.open:
                self._finish(work, commit, target)

    def _finish(self, work: Work, commit: str, target: str, **span: str | None) -> None:
        summary = f"Landed on {target[:200]} as {commit[:10]}."
        self._add(
            work,
            kind="finish",
            outcome="done",
            generation=work.generation,
            landed=commit,
            summary=summary,
            **span,
        )

    def _add(self, work: Work, **fields: object) -> None:
        self._added.add(state.FOLDER, work.id, self._added.new(WorkEvent, self._me, fields))
        self.commit = self._added.write()
        self.changed.append(work)


def release_leases(ctx: Context, me: Actor, queue: Queue, works: Works) -> list[Lease]:
    """The landing stands whatever happens here, and a lease expires anyway. A plan only lists them."""
    try:
        authority = LeaseAuthority(ctx.repo)
        held = [] if queue.authority.is_memory else authority.read().table.leases
        over = _over(ctx.repo, me, queue, works, held) if held else set()
        if ctx.planning or not over:
            return [lease for lease in held if lease.generation in over]
        return authority.change(me, lambda editor: editor.release_where(lambda e: e.generation in over))[1]
    except Error as error:
        again = command_line("lease", "release")
        ctx.notice("leases_not_released", f"No lease was released: {error.message}. Holders can `{again}`.")
        return []


def _over(repo: Repository, me: Actor, queue: Queue, works: Works, held: Sequence[Lease]) -> set[int]:
    """A lease does not say what it is for, so this goes by its branch, its holder and its paths."""
    target = queue.authority.name
    branches = {part.branch for entry, _ in queue.landed for part in entry.parts if part.branch}
    branches -= set(works.ahead)
    going_on = [work for work in works.all if work.open and work not in works.changed]
    leads, busy = {work.lead for work in works.changed}, {work.lead for work in going_on}
    owners = leads | {entry.review.author for entry, _ in queue.landed if entry.review}
    elsewhere = {work.text("branch") for work in going_on}.union(works.ahead) - {target}
    changed = scope.of(repo, (c.path for c in diffs.between(repo, str(queue.start), str(queue.tip))))
    places = _worktrees(repo, branches)

    def ends(lease: Lease) -> bool:
        nameless = lease.automatic or lease.holder == lease.worktree
        taken_there = lease.branch in branches or (nameless and lease.worktree in places)
        overlaps, unplaced = any(map(changed.overlaps, lease.paths)), lease.branch in ("", target)
        if lease.branch in elsewhere:
            return False
        if lease.holder in owners:
            return taken_there or overlaps or (unplaced and lease.holder not in busy)
        if taken_there:
            return nameless or not leads
        return lease.holder == me.name and overlaps and unplaced and lease.holder not in busy

    return {lease.generation for lease in held if ends(lease)}


def _worktrees(repo: Repository, branches: Iterable[str]) -> set[str]:
    wanted = {refs.HEADS + branch for branch in branches}
    found = (each.path for each in uncommitted.checkouts(repo) if each.branch in wanted)
    return {actor.identify(repo.at(path)).worktree for path in found if (path / ".git").exists()}


def tell_refused(repo: Repository, me: str, queue: Queue) -> bool:
    """Others who work on a branch that was refused get a message. It is shared if its review is.

    Returns whether any is.
    """
    any_shared = False
    works = state.load_open(repo, refs.get(repo, WORK))[0]
    for entry, refused in zip(queue.set_aside, queue.refused, strict=True):
        part = entry.parts[0]
        concerned = {work.lead for work in works if work.open and work.text("branch") == part.branch}
        concerned |= {entry.review.author} if entry.review else set()
        elsewhere = part.branch and uncommitted.other_checkout(repo, part.branch)
        if (to := sorted(concerned - {me})) or elsewhere:
            text = f"It did not land on {queue.authority.name}: {refused.message}."
            text += f" In {', '.join(refused.paths[:20])}." if refused.paths else ""
            text += f" Next: {step}" if (step := _step_for_the_author(refused, queue, part.branch)) else ""
            letter = {
                "kind": "refusal",
                "to": to,
                "text": letters.fitted(text),
                "branch": part.branch,
                "head": part.head,
                "onto": queue.tip,
            }
            is_known = entry.review and any(part.head == each.head for each in entry.review.revisions)
            letters.post(repo, me, [letter], shared=bool(is_known))
            any_shared |= bool(is_known)
    return any_shared


def _step_for_the_author(refused: Refused, queue: Queue, branch: str | None) -> str | None:
    """A check's output stays in the clone that ran it."""
    if not branch or refused.reason not in ("check_failed", "conflict"):
        return refused.next_action
    rebase = git_command("rebase", queue.authority.name, branch)
    again = f", run `{command_line('verify')}`" if refused.reason == "check_failed" else ""
    return f"with the latest {queue.authority.name}, `{rebase}`{again}, fix it and propose it again"
