"""Which drafts and reviews go to a remote, and which of their commits.

A draft's events go together, and only its present revision's commits go with them. So an amended commit, or a
discarded draft, stays in this clone.
"""

from collections.abc import Collection
from functools import cached_property

from git_agentscm.core.command import Context
from git_agentscm.git import diffs, history, refs, remotes
from git_agentscm.git.errors import command_line
from git_agentscm.review import approvals
from git_agentscm.review.authority import Home
from git_agentscm.review.records import DRAFTS, REVIEWS, Revision
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.review.state import Draft, Review
from git_agentscm.series.remote import other_remotes
from git_agentscm.store import unions
from git_agentscm.store.outbox import Outbox, subject_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote


def parcel(
    ctx: Context, remote: Remote, home: Home, commit: str | None, only: Collection[str] | None = None
) -> Parcel:
    """`only` has the ids of the reviews to send, with their drafts."""
    box = Outbox(remote, unions.REVIEWS, commit)
    if not box.news:
        return Parcel()
    book, touched = ReviewLog(ctx.repo, home, commit), set(map(subject_of, box.news))
    choice, held_back, kept = _Choice(ctx, remote, book), box.foreign_subjects(), list[str]()
    if only is not None:
        wanted = {f"{DRAFTS}/{key}" for each in only for key in book.reviews[each].known}
        held_back |= touched - wanted - {f"{REVIEWS}/{each}" for each in only}
    else:
        held_back |= box.premature("commit")
    for draft in book.drafts.values():
        subject = f"{DRAFTS}/{draft.id}"
        subjects = {subject, *(f"{REVIEWS}/{review.id}" for review in draft.reviews)}
        if subject in held_back or touched.isdisjoint(subjects):
            continue
        there = box.is_there(subject)
        commits = choice.commits(draft) if there or not choice.is_for_another_remote(draft) else []
        kept += commits
        if not commits and (draft.live or not there):
            held_back.add(subject)
    for review in book.reviews.values():
        unsent = {key for key in review.known if f"{DRAFTS}/{key}" in held_back & touched}
        if unsent.intersection(draft.id for draft in review.drafts):
            held_back.add(f"{REVIEWS}/{review.id}")
        for key, event in review.events.items():
            if unsent.intersection(each.draft for each in event.revisions):
                held_back.add(f"{REVIEWS}/{review.id}/{key}.json")
    return box.parcel(box.events(held_back), kept)


class _Choice:
    def __init__(self, ctx: Context, remote: Remote, book: ReviewLog) -> None:
        self._ctx, self._repo, self._remote, self._book = ctx, ctx.repo, remote, book

    @cached_property
    def _foreign_commits(self) -> set[str]:
        return other_remotes.foreign_commits(self._remote)

    def is_for_another_remote(self, draft: Draft) -> bool:
        authority, remote, latest = self._book.authority_of(draft), self._remote, draft.latest
        if authority.is_memory:
            return False
        if other_remotes.foreign_branches(remote) & {authority.name, latest.branch}:
            return True
        keys = (f"branch.{authority.name}.{key}" for key in ("pushremote", "remote"))
        usual = next(filter(None, map(self._repo.settings.get, keys)), None)
        if usual in (remote.name, "upstream") or usual not in remotes.names(self._repo):
            return False
        return not (remote.value(authority.ref) and latest.base and remote.has(latest.base))

    def commits(self, draft: Draft) -> list[str]:
        """What another clone needs of it. Nothing, if that is not to be sent."""
        if draft.discarded and not draft.merged_by:
            return []
        heads = [event.head for event in draft.heads.values()] or [draft.latest.head]
        if self._foreign_commits and self._foreign_commits.intersection(self._remote.lacks(heads)):
            return []
        approved = [each for review in draft.reviews for each in self._approved(review, draft)]
        if self._was_amended(draft) and (draft.live or not approved):
            if draft.live:
                again = command_line("draft", "update", draft.id)
                message = (
                    f"{draft.id} stays here: {draft.latest.branch} no longer has its commit. Run `{again}`."
                )
                if all(notice.message != message for notice in self._ctx.notices):
                    self._ctx.notice("draft_outdated", message, commit=draft.latest.head)
            return []
        return [*heads, *(each.head for each in approved if self._has_only(each, draft.revision))]

    def _was_amended(self, draft: Draft) -> bool:
        latest = draft.latest
        tip = refs.get(self._repo, refs.HEADS + latest.branch) if latest.branch else None
        return bool(
            tip and not history.reaches(self._repo, [tip], latest.head) and not self._remote.has(latest.head)
        )

    def _approved(self, review: Review, draft: Draft) -> list[Revision]:
        """The draft as it was when approvals that still count were given. They are judged by it."""
        rules = self._book.authority_of(review).rules if review.of_kind("approved") else None
        counted = approvals.counted(approvals.judge(self._book, review, rules)) if rules else []
        found = (each for approval in counted for each in approval.event.revisions if each.draft == draft.id)
        return [each for each in found if self._repo.objects.info(each.head)]

    def _has_only(self, earlier: Revision, now: Revision) -> bool:
        """Whether each commit of an earlier revision has its like in the present one."""
        old, new = (history.walk(self._repo, [e.head], filter(None, [e.base])) for e in (earlier, now))
        ids = diffs.patch_ids(self._repo, list({*old, *new}), context=0)
        return set(map(ids.get, old)) <= {None, *map(ids.get, new)}
