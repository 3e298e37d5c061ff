"""Which drafts and reviews go to a remote, and which of their commits.

A draft's events go together, and only its present revision's commits go with them. So an amended commit, or a
discarded draft, stays in this clone, and so does an earlier title or description.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Literal

from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.authority import Home
from git_agentscm.changes.review.records import DRAFTS, REVIEWS, DraftEvent, Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.core.command import Context, NoticeCode
from git_agentscm.core.forks import other_remotes
from git_agentscm.core.landings import Landings
from git_agentscm.git import commits, diffs, history, refs, remotes
from git_agentscm.git.errors import Error, command_line
from git_agentscm.store import cache, sightings, unions
from git_agentscm.store.outbox import Outbox
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote

SyncState = Literal["local", "synced", "ahead", "rivals"]
_LOCAL = "proposed-locally"


def state_of(draft: Draft) -> SyncState:
    """Without the network."""
    if draft.rivals:
        return "rivals"
    repo, ref = draft.authority.repo, draft.authority.home.local(unions.REVIEWS)
    seen = [each.commit for each in sightings.of(repo, ref).values()]
    there = [
        [bool(repo.objects.info(f"{commit}:{DRAFTS}/{draft.id}/{key}.json")) for key in draft.events]
        for commit in seen
    ]
    return "synced" if any(map(all, there)) else "ahead" if any(map(any, there)) else "local"


def note_proposed(ctx: Context, draft: Draft, *, locally: bool) -> None:
    """A revision that was proposed `locally` leaves only by its proposer's command."""
    if locally:
        cache.write(ctx.repo, draft.id, [ctx.me, list(draft.heads)], _LOCAL)
    else:
        cache.path(ctx.repo, draft.id, _LOCAL).unlink(missing_ok=True)


def parcel(
    ctx: Context, remote: Remote, home: Home, commit: str | None, only: Collection[str] | None = None
) -> Parcel:
    """`only` has the ids of the reviews to send, with their drafts."""
    box = Outbox(remote, unions.REVIEWS, commit)
    if not box.news:
        return Parcel()
    log, touched = ReviewLog(ctx.repo, home, commit), box.subjects
    choice, held_back, kept = _Choice(ctx, remote, log, box), box.foreign_subjects(), list[str]()
    if ctx.new_drafts is not None:
        others = (f"{DRAFTS}/{key}" for key in log.drafts if key not in ctx.new_drafts)
        held_back |= {subject for subject in others if subject in touched and not box.is_there(subject)}
    if only is not None:
        choice.landing = {key for each in only for key in log.reviews[each].known}
        wanted = {f"{DRAFTS}/{key}" for key in choice.landing}
        held_back |= touched - wanted - {f"{REVIEWS}/{each}" for each in only}
    else:
        held_back |= box.premature("commit")
    for draft in log.drafts.values():
        subject = f"{DRAFTS}/{draft.id}"
        subjects = {subject, *(f"{REVIEWS}/{review.id}" for review in draft.reviews)}
        if subject in held_back or touched.isdisjoint(subjects):
            continue
        there = box.is_there(subject)
        going = choice.commits(draft) if there or not choice.is_for_another_remote(draft) else []
        kept += going
        if not going and (draft.live or not there):
            held_back.add(subject)
        # One that has been discarded stays as the remote last had it.
        shown = [e for key, e in draft.events.items() if box.is_there(f"{subject}/{key}.json")]
        now = draft.latest if going or not shown else shown[-1]
        box.present[subject] |= {"title": now.title, "description": now.description}
        for review in (each for each in draft.reviews if each.drafts[0] is draft):
            _restate(remote, box, review, now, going)
    for review in log.reviews.values():
        unsent = {key for key in review.known if f"{DRAFTS}/{key}" in held_back & touched}
        if unsent.intersection(draft.id for draft in review.drafts):
            held_back.add(f"{REVIEWS}/{review.id}")
        for key, event in review.events.items():
            if unsent.intersection(each.draft for each in event.revisions):
                held_back.add(f"{REVIEWS}/{review.id}/{key}.json")
    return box.parcel(box.events(held_back), kept)


def _restate(remote: Remote, box: Outbox, review: Review, draft: DraftEvent, going: list[str]) -> None:
    """In its last words, and without the paths that only a revision which stays here has."""
    said, repo = review.submitted_as(draft), remote.repo
    ends = {c for each in review.known.values() for e in each.at_hand.values() for c in (e.base, e.head) if c}
    others = [each.latest.head for each in review.drafts[1:]]
    for key, event in review.events.items():
        if (path := f"{REVIEWS}/{review.id}/{key}.json") not in box.news:
            continue
        if event.kind == "submitted":
            box.present[path] |= {"title": said.title, "body": said.body}
        elif event.path:
            holders = {commit for commit in ends if repo.objects.info(f"{commit}:{event.path}")}
            if holders and holders <= set(remote.lacks(holders, [*going, *others])):
                box.present[path] |= {"path": None, "line": None}


class _Choice:
    def __init__(self, ctx: Context, remote: Remote, log: ReviewLog, box: Outbox) -> None:
        self._ctx, self._repo, self._remote, self._log = ctx, ctx.repo, remote, log
        self._box = box
        # The drafts that this very push lands.
        self.landing: Collection[str] = ()

    @cached_property
    def _foreign_commits(self) -> set[str]:
        return other_remotes.foreign_commits(self._remote)

    def is_for_another_remote(self, draft: Draft) -> bool:
        authority, remote, latest = draft.authority, self._remote, draft.latest
        if authority.is_memory:
            return False
        if other_remotes.foreign_branches(remote) & {authority.name, latest.branch}:
            return True
        usual, own = self._remote_of(authority.name), self._remote_of(latest.branch, pushed=True)
        if remote.name in (usual, own) or (usual in (None, "upstream") and not own):
            return False
        # A sync that goes there only because another branch is checked out says nothing about this draft.
        here = refs.current_branch(self._repo)
        if own or (here != latest.branch and self._remote_of(here) == remote.name):
            return True
        return not (remote.value(authority.ref) and latest.base and remote.has(latest.base))

    def _remote_of(self, branch: str | None, *, pushed: bool = False) -> str | None:
        """With `pushed`, not a remote that it was only started from."""
        settings = self._repo.settings
        name = settings.get(f"branch.{branch}.pushremote")
        if not pushed or settings.get(f"branch.{branch}.merge") == f"{refs.HEADS}{branch}":
            name = name or settings.get(f"branch.{branch}.remote")
        return name if branch and name in remotes.names(self._repo) else None

    def commits(self, draft: Draft) -> list[str]:
        """What another clone needs of it. Nothing, if that is not to be sent."""
        if draft.discarded and not draft.merged_by:
            return []
        if proposer := self._kept_here_by(draft):
            self._mention(draft, f"{proposer} proposed it with --local", "records_not_sent")
            return []
        heads = [event.head for event in draft.heads.values()] or [draft.latest.head]
        if self._foreign_commits and self._foreign_commits.intersection(self._remote.lacks(heads)):
            return []
        approved = [each for review in draft.reviews for each in self._approved(review, draft)]
        branch = draft.latest.branch
        update, discard = (command_line("draft", verb, draft.id) for verb in ("update", "discard"))
        if self._was_dropped(draft) and (draft.live or not approved):
            exists = refs.get(self._repo, f"{refs.HEADS}{branch}")
            advice = f"Run `{update}`" if exists else f"Bring the branch back, or run `{discard}`"
            self._mention(draft, f"{branch} no longer has its commit. {advice}")
            return []
        if draft.live and self._was_put_on_unpushed_commits(draft):
            name, there = draft.authority.name, self._remote.name
            self._mention(draft, f"it builds on commits of {name} that {there} lacks. Push {name} first")
            return []
        if not self._has_meant_base(draft):
            advice = (
                f"Propose the change that has them, or rebase {branch} off them and run `{update}`"
                if branch
                else f"Run `{discard}`, and make it again"
            )
            self._mention(draft, f"it builds on commits that are unproposed, amended or dropped. {advice}")
            return []
        going = [*heads, *(each.head for each in approved if self._has_only(each.head, draft.revision))]
        try:
            self._repo.guard(going, self._remote.tips, [])
        except Error as error:  # The push would be refused, with every other draft in it.
            self._mention(
                draft, f"it has unreviewed guesses in {'; '.join(error.causes)}", "records_not_sent"
            )
            return []
        return going

    def _kept_here_by(self, draft: Draft) -> str | None:
        """Whoever else proposed it with --local, until the remote has that revision or its landing."""
        proposer, events = cache.read(self._repo, draft.id, _LOCAL) or (None, ())
        if not proposer or proposer == self._ctx.me or draft.id in self.landing:
            return None
        if all(self._box.is_there(f"{DRAFTS}/{draft.id}/{key}.json") for key in events):
            return None
        landings = [each.commit for each in draft.merged_by.merges.values()] if draft.merged_by else []
        return None if any(map(self._remote.has, filter(None, landings))) else str(proposer)

    def _mention(self, draft: Draft, why: str, code: NoticeCode = "draft_outdated") -> None:
        message = f"{draft.id} stays here: {why}."
        if draft.live and all(notice.message != message for notice in self._ctx.notices):
            self._ctx.notice(code, message, commit=draft.latest.head)

    def _was_dropped(self, draft: Draft) -> bool:
        """Whether the branch was amended, or deleted, before the remote had the draft's commit."""
        repo, latest = self._repo, draft.latest
        if not latest.branch or self._remote.has(latest.head):
            return False
        if tip := refs.get(repo, refs.HEADS + latest.branch):
            return not history.reaches(repo, [tip], latest.head)
        if latest.kind == "rebased" or not draft.live:  # A rebase needs no branch, and a landed one may go.
            return False
        return not history.reaches(
            repo, list(refs.read(repo, refs.HEADS, "refs/remotes/").values()), latest.head
        )

    def _was_put_on_unpushed_commits(self, draft: Draft) -> bool:
        """By a rebase of ours. They would go with the draft, and nobody chose to send them."""
        base, authority = draft.latest.base, draft.authority
        if not base or authority.is_memory or not self._remote.value(authority.ref):
            return False
        ontos = {event.base for event in draft.at_hand.values() if event.kind == "rebased"}
        return not ontos.isdisjoint(self._remote.lacks([base]) if ontos else ())

    def _has_meant_base(self, draft: Draft) -> bool:
        """Whether what it builds on is the remote's, the authority's or a draft's that goes too, or has
        landed by a squash.
        """
        authority, base = draft.authority, draft.latest.base
        if not base or authority.is_memory or self._remote.has(base):
            return True
        tips = refs.read(self._repo, authority.ref, f"refs/remotes/*/{authority.name}")
        if history.reaches(self._repo, list(tips.values()), base):
            return True
        below = (e for e in self._log.drafts.values() if e.latest.head == base and e.latest.base != base)
        # A plain rebase has copied the commits below, which the remote has.
        sent = (e.revision for e in self._log.drafts.values() if e.live and self._remote.has(e.latest.head))
        if any(map(self.commits, below)) or any(self._has_only(base, each) for each in sent):
            return True
        if not authority.head:
            return False
        stand_in = Landings(self._repo, authority.head).stand_in([draft.latest.head])
        return history.reaches(self._repo, [stand_in], base)

    def _approved(self, review: Review, draft: Draft) -> list[Revision]:
        """The draft as it was when approvals that still count were given. They are judged by it."""
        rules = review.authority.rules if review.of_kind("approved") else None
        counted = approvals.counted(approvals.judge(review, rules)) if rules else []
        found = (each for approval in counted for each in approval.event.revisions if each.draft == draft.id)
        return [each for each in found if self._repo.objects.info(each.head)]

    def _has_only(self, earlier: str, now: Revision) -> bool:
        """Whether each commit that `earlier` would take along has its like in the present revision."""
        if not (old := self._remote.lacks([earlier], [now.head])):
            return True
        new = history.walk(self._repo, [now.head], filter(None, [now.base]))
        ids = diffs.patch_ids(self._repo, [*old, *new], context=0)
        was, present = (
            {(ids.get(each.oid), each.message) for each in commits.read_many(self._repo, some)}
            for some in (old, new)
        )
        return was <= present
