"""A change: a piece of work, a branch, a draft and a review. Each of their names finds all of them.

A draft records its work, or work that began later records the draft. Only older records, which have neither
field, are tied by their branch. A change can lack any of its parts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from git_agentscm.changes.review import review_log
from git_agentscm.changes.review.authority import Authority, Home, of_branch
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.changes.work.index import WorkIndex
from git_agentscm.changes.work.state import Work
from git_agentscm.core import base
from git_agentscm.core.command import Context
from git_agentscm.git import history, refs
from git_agentscm.git.errors import command_line, invalid, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store.events import Event
from git_agentscm.store.unions import WORK

PartName = Literal["work", "draft", "review"]
_ID = re.compile(r"(wrk_|drf_|rev_)[0-9a-f]+|[0-9a-f]{6,}")
_WHOLE_ID = re.compile(r"(wrk|drf|rev)_\w{12}")


@dataclass
class Change:
    branch: str | None
    work: Work | None = None
    draft: Draft | None = None
    review: Review | None = None

    @property
    def id(self) -> str | None:
        part = self.work or self.draft
        return part.id if part else None

    @property
    def lead(self) -> str | None:
        if self.work:
            return self.work.lead
        return self.draft.author if self.draft else None

    @property
    def authors(self) -> list[str]:
        """A lead who has only filed the work is none of them."""
        if self.draft:
            return self.draft.authors
        return self.work.authors if self.work else []

    @property
    def landings(self) -> dict[str, Event]:
        """By commit, as `land` has recorded them. A landing that was not pushed can have been made again."""
        work, merges = self.work, self.review.merges.values() if self.review else ()
        found: dict[str, Event] = {event.commit: event for event in merges if event.commit}
        ends = [event for event in work.applied if event.outcome] if work and not work.open else []
        return found | {event.landed: event for event in ends[-1:] if event.landed}

    @property
    def abandoned(self) -> bool:
        if self.draft and self.draft.merged_by:
            return False
        if self.work:
            return self.work.phase == "abandoned"
        return bool(self.draft and self.draft.discarded)

    @property
    def open(self) -> bool:
        """Work that is done stays an open change while its draft waits."""
        going_on = (self.work and self.work.open) or (self.draft and self.draft.live)
        return bool(going_on) and not self.abandoned


class Changes(WorkIndex):
    """The changes of `logs`, whose first is this repository's own. Ended ones are read only when named."""

    def __init__(self, logs: Sequence[ReviewLog], work_commit: str | None = None) -> None:
        super().__init__(logs[0].repo, work_commit)
        self.logs = logs

    def log(self, home: Home) -> ReviewLog:
        return next(log for log in self.logs if log.home == home)

    def target(self, into: str | None = None) -> Authority:
        """A branch that changes are meant for; by default, the usual one."""
        return self.logs[0].authority(of_branch(self.repo, into))

    def work_of(self, draft: Draft) -> Work | None:
        first = draft.first
        self._read_ended([first.work], [] if first.work else [first.branch])
        if first.work:
            return self._works.get(first.work)
        if first.work is not None or not first.branch:
            return self._by_draft.get(draft.id)
        older = (work for work in self._by_branch.get(first.branch, ()) if _overlap_in_time(work, draft))
        return self._by_draft.get(draft.id) or next(older, None)

    def drafts_of(self, work: Work) -> list[Draft]:
        """The oldest first."""
        taken_on = work.start.drafts or ()
        branches = {event.branch for event in work.events.values() if event.branch}
        for branch in branches:
            self.logs[0].current_reviews(branch)
        near = (
            d for d in self.logs[0].current_drafts() if d.first.branch in branches or d.first.work == work.id
        )
        return [draft for draft in near if draft.id in taken_on or self.work_of(draft) is work]

    def of_draft(self, draft: Draft, review: Review | None = None) -> Change:
        return Change(draft.first.branch, self.work_of(draft), draft, review or draft.review)

    def of_review(self, review: Review) -> Change:
        """That of its first draft."""
        return self.of_draft(review.drafts[0], review)

    def _all_of(self, work: Work, names: Sequence[str] = ()) -> list[Change]:
        """Several only if it has several live drafts. `names` are those of one branch, the present first."""
        drafts = [draft for draft in self.drafts_of(work) if not names or draft.first.branch in names]
        found = [draft for draft in drafts if draft.live] or drafts[-1:]
        if not found:
            return [Change(names[0] if names else work.text("branch"), work)]
        return [Change(names[0] if names else d.first.branch, work, d, d.review) for d in found]

    def current(self) -> list[Change]:
        """All that are open, but for tasks: those with work first, and of each kind the oldest first."""
        live = [self.of_draft(draft) for log in self.logs for draft in log.current_drafts() if draft.live]
        proposed = {change.id for change in live}
        works = [work for work in self._works.values() if (work.open and work.lead) or work.id in proposed]
        found = [change for work in works for change in self._all_of(work)]
        found += [change for change in live if not change.work]
        return [change for change in found if change.open]

    def on_branch(self, branch: str, me: str = "") -> list[Change]:
        """The open changes that the name stands for, or else the one that has ended last."""
        ever = self._ever_on([branch])
        if not any(change.open for change in ever) and (earlier := self._earlier_names(branch)):
            ever += [change for change in self._ever_on([branch, *earlier]) if change.open]
        if going_on := [change for change in ever if change.open and self._continues(change, branch, me)]:
            return going_on
        ended = sorted((change for change in ever if not change.open), key=_beginning)
        return [change for change in ended[-1:] if self._continues(change, branch, me)]

    def history_of(self, branch: str) -> list[Change]:
        """All that the branch has had, and none from an earlier branch of that name."""
        return [change for change in self._ever_on([branch]) if self._continues(change, branch, "")]

    def nearest_work(self, me: str) -> Work | None:
        """The open work that someone on this branch means."""
        branch = refs.current_branch(self.repo)
        here = {change.id for change in self.on_branch(branch, me)} if branch else set()
        works = [work for work in self.all_work(ended=0) if work.open]
        mine = [work for work in works if me in (work.lead, *work.rivals)]
        return next((work for work in [*mine, *works] if work.id in here), next(iter(mine), None))

    def has_its_branch(self, change: Change) -> bool:
        """Whether the name of its branch still stands for it."""
        named = self.on_branch(change.branch, change.lead or "") if change.branch else []
        return any(each.id == change.id for each in named)

    def is_checked_out(self, change: Change) -> bool:
        """Here, on a branch that has had its latest revision."""
        if not change.branch or change.branch != refs.current_branch(self.repo):
            return False
        values = ["HEAD", *refs.reflog(self.repo, refs.HEADS + change.branch)]
        return not change.draft or history.reaches(self.repo, values, change.draft.latest.head)

    def _ever_on(self, names: Sequence[str]) -> list[Change]:
        log = self.logs[0]
        self._read_ended([], names)
        log.current_reviews(names[0])
        drafted = [self.of_draft(draft) for draft in log.current_drafts() if draft.first.branch in names]
        tied = {change.id for change in drafted}
        works = [work for work in self._works.values() if work.text("branch") in names or work.id in tied]
        found = [replace(change, branch=names[0]) for change in drafted if not change.work]
        return found + [change for work in works for change in self._all_of(work, names)]

    def _earlier_names(self, branch: str) -> list[str]:
        return refs.earlier_names(self.repo, branch) if self._lacks_a_branch else []

    @cached_property
    def _lacks_a_branch(self) -> bool:
        named = {work.text("branch") for work in self._works.values() if work.open}
        named |= {draft.first.branch for draft in self.logs[0].current_drafts() if draft.live}
        return not all(refs.get(self.repo, refs.HEADS + name) for name in named if name)

    def work_for(self, branch: str, me: str) -> Work | None:
        """What a new draft of the branch belongs to: open work, or work that was done and never proposed."""
        found = [change for change in self.on_branch(branch, me) if change.work]
        if going_on := [change for change in found if change.open]:
            return ([change for change in going_on if _leads(me, change)] or going_on)[-1].work
        if not found or found[0].draft or not (work := found[0].work):
            return None
        last, tip = work.applied[-1], refs.get(self.repo, refs.HEADS + branch)
        return work if work.phase == "done" and not last.landed and tip and last.head == tip else None

    def authors_of(self, work: Work) -> list[str]:
        """Those of its discarded drafts too."""
        drafted = (name for draft in self.drafts_of(work) for name in draft.authors)
        return list(dict.fromkeys([*work.authors, *drafted]))

    def _continues(self, change: Change, branch: str, me: str) -> bool:
        """Not if the local branch was made anew from the target, and never had the change's commits."""
        work, draft, heads, ref = change.work, change.draft, _heads(change), refs.HEADS + branch
        if not heads or not (tip := refs.get(self.repo, ref)):
            return True
        if work and not draft and (landed := work.applied[-1].landed):
            # Only the landing's own commit is recorded.
            beginning = refs.values_since_creation(self.repo, ref)[-1:]
            return not (self.repo.objects.info(landed) and history.reaches(self.repo, beginning, landed))
        was_handed_to_me = change.open and work and work.generation > 1 and work.lead == me
        if tip in heads or was_handed_to_me:
            return True
        usual = None if draft else base.usual(self.repo)
        target = draft.authority.head if draft else usual and usual.commit
        return not target or not _is_made_anew(self.repo, ref, target, heads)

    def find(self, name: str | None, me: str = "", part: PartName | None = None) -> Change:
        """`name` is a branch, or the start of an id. Without it: this branch's change, or one's only one.

        The change has `part`, or for work at least implies it.
        Without `part`, a branch that has no records is a change too.
        """
        branch = (name or refs.current_branch(self.repo) or "").removeprefix(refs.HEADS)
        is_local = bool(branch and refs.get(self.repo, refs.HEADS + branch))
        # A whole id comes before a branch of that name, and a branch before the start of an id.
        found = self._by_id(name) if name and _WHOLE_ID.fullmatch(name) else []
        found = found or self._on_any_branch(branch, me)
        if not name and not any(each.open and _has(each, part) for each in found):
            found = self._own(me, part) or found
        if not found and is_local:
            if not part:
                return Change(branch)
            # Another clone's, whose branch has the same name.
            found = [each for each in self._ever_on([branch]) if each.open]
        elif not found and name and (may_be_id(name) or part == "work"):
            found = self._by_id(name)
        return _only(found, name, me, part)

    def _on_any_branch(self, name: str, me: str) -> list[Change]:
        """`origin/topic` stands for `topic`."""
        found = self.on_branch(name, me) if name else []
        if not found and "/" in name and refs.get(self.repo, f"refs/remotes/{name}"):
            return self.on_branch(name.partition("/")[2], me)
        return found

    def _own(self, me: str, part: PartName | None) -> list[Change]:
        if part == "review":
            reviews = (review for log in self.logs for review in log.current_reviews())
            return [self.of_review(review) for review in reviews if review.phase == "open"]
        going_on = (each for each in self.current() if part != "work" or (each.work and each.work.open))
        return [each for each in going_on if _has(each, part) and _leads(me, each)]

    def takes_as_id(self, name: str) -> bool:
        """Without its prefix, only the start of an id that exists."""
        return is_id(name) or (may_be_id(name) and bool(self._by_id(name)))

    def _by_id(self, start: str) -> list[Change]:
        def begins(key: str) -> bool:
            return key.startswith(start) or key[4:].startswith(start)

        is_whole = _WHOLE_ID.fullmatch(start)
        self._read_ended([start] if is_whole else [each.id for each in self._ended if begins(each.id)])
        works = [work for work in self._works.values() if begins(work.id)]
        found = [change for work in works for change in self._all_of(work)]
        if start.startswith("wrk_") and not found:  # The id of work that a draft only implies.
            return [each for each in self._by_id(f"drf_{start[4:]}") if not each.work]
        for log in self.logs if _ID.fullmatch(start) and not start.startswith("wrk_") else ():
            found += [self.of_draft(draft) for key, draft in log.drafts.items() if begins(key)]
            found += [self.of_review(review) for key, review in log.reviews.items() if begins(key)]
        return found


def _heads(change: Change) -> set[str]:
    """Where its branch was recorded to be: by its draft, or else by work that has ended."""
    if change.draft:
        return {event.head for event in change.draft.events.values()}
    ended = change.work.applied if change.work and not change.work.open else []
    return {event.head for event in ended if event.head}


def _is_made_anew(repo: Repository, ref: str, target: str, heads: set[str]) -> bool:
    """Whether the branch began in `target`, and has had none of `heads` since."""
    values = refs.values_since_creation(repo, ref)
    if not values or not history.reaches(repo, [target], values[-1]):
        return False
    return heads.isdisjoint([*values[:-1], *history.walk(repo, values, [target])])


def _overlap_in_time(work: Work, draft: Draft) -> bool:
    """For older records. One branch has had many changes, but one after another."""
    began_in_time = draft.live or work.start.time <= max(event.time for event in draft.history.values())
    proposals = [event.time for event in draft.events.values() if event.kind in ("created", "updated")]
    # A draft that was revised after its work had been abandoned went on without that work.
    since = proposals[-1] if work.phase == "abandoned" else draft.first.time
    return began_in_time and (work.open or since <= work.applied[-1].time)


def _beginning(change: Change) -> str:
    if change.work:
        return change.work.start.time
    return change.draft.first.time if change.draft else ""


def _leads(me: str, change: Change) -> bool:
    return me == change.lead or bool(change.work and me in change.work.rivals)


def _has(change: Change, part: PartName | None) -> bool:
    return not part or bool(getattr(change, part))


def _key(change: Change, part: PartName | None) -> str | None:
    """The id of that part, if the change has it."""
    if part == "review":
        return change.review.id if change.review else None
    if part == "draft":
        return change.draft.id if change.draft else None
    return change.id if change.work or change.branch or not part else None


def _only(found: list[Change], name: str | None, me: str, part: PartName | None) -> Change:
    noun, having = part or "change", [change for change in found if _key(change, part)]
    if part == "review":
        likely = [change for change in having if change.review and change.review.phase == "open"]
    else:
        likely = [change for change in having if _leads(me, change)]
    chosen = {str(_key(change, part)): change for change in likely or having}
    if len(chosen) > 1:
        raise invalid(f"{noun}_id", f"say which {noun} is meant: {', '.join(list(chosen)[:10])}")
    if chosen:
        return chosen.popitem()[1]
    if name:
        message = f"{name} has no {noun}" if found else f"there is no {noun} {name}"
    elif part == "work":
        message = f"neither this branch nor {me} has open work"
    else:
        message = f"there is no {noun} of this branch; name one"
    causes = [f"those of other clones come with `{command_line('sync')}`"]
    raise not_found(message, command_line(part or "work", "list", "--all"), causes=causes)


def is_id(name: str) -> bool:
    """With its prefix, so that it is no commit."""
    return may_be_id(name) and "_" in name


def may_be_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def read(ctx: Context) -> Changes:
    changes = Changes(review_log.read_all(ctx))
    ctx.mention_unreadable(changes.work_log.unreadable, WORK)
    return changes


def read_own(ctx: Context, work_commit: str | None = None) -> Changes:
    """Without those of a memory that another repository keeps."""
    return Changes([review_log.read(ctx, Home())], work_commit)


def is_superseded(change: Change, tip: str) -> bool:
    """Whether the branch is as it was handed over, and a later lead has revised the change since."""
    work, draft = change.work, change.draft
    if not work or not draft:
        return False
    handovers = [event for event in work.applied if event.kind == "handover" and not event.landed]
    left = {event.head for event in handovers} | {event.head for event in draft.events.values()}
    return tip in left and any(event.to == draft.latest.by for event in handovers)
