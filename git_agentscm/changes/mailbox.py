"""An identity's messages: from its reviews, from letters, and from a look at what its branch
collides with.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from git_agentscm.changes import change, draft_items
from git_agentscm.changes.inbox import letters, seen
from git_agentscm.changes.inbox.kinds import KINDS
from git_agentscm.changes.review.state import Review
from git_agentscm.collisions import scan
from git_agentscm.core.command import Context
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents, events, unions
from git_agentscm.store.model import Model, one_of

if TYPE_CHECKING:
    from git_agentscm.changes.verdict import Verdicts

_SECONDS = 3
# So many landings are looked at beside that of this branch, so that a long history costs nothing.
_LANDINGS = 20
_CONFLICT = "conflict-"


class InboxMessage(Model):
    """`text` and `subject` were written by others. A conflict has no `by` and no `time`."""

    id: str
    kind: Annotated[str, one_of(*KINDS)]
    by: str | None = None
    time: str | None = None
    subject: str | None = None
    text: str
    next_action: str | None = None
    seen: bool = False


class Mailbox:
    """`all` are the messages that still hold, oldest first. Unless `complete`, some conflicts are unknown."""

    def __init__(self, repo: Repository, name: str, *, conflicts: bool = True) -> None:
        self._repo, self._name, self._branch = repo, name, refs.current_branch(repo)
        self._state, self._seen = seen.state_of_records(repo), seen.read(repo, name)
        self.complete = conflicts
        self._changes = change.read(Context(repo))
        reviews = (review for log in self._changes.logs for review in log.current_reviews())
        found = [message for review in reviews for message in self._of_review(review)]
        found = sorted([*found, *self._landings(), *self._letters()], key=lambda each: each.time or "")
        found += self._conflicts() if conflicts and not repo.bare else []
        known = set(self._seen)
        self.all = [each.replacing(seen=each.id in known) for each in found]
        self.unseen = [each for each in self.all if not each.seen]

    def mark(self, shown: Sequence[InboxMessage]) -> None:
        """A conflict that has gone is forgotten, so that it is new if it comes back."""
        present, own = {each.id for each in self.all}, self._conflict_prefix
        kept = [key for key in self._seen if key in present or not (self.complete and key.startswith(own))]
        ids = list(dict.fromkeys([*kept, *(each.id for each in shown)]))
        seen.write(self._repo, self._name, ids, self._state if present.issubset(ids) else None)

    @property
    def _conflict_prefix(self) -> str:
        return f"{_CONFLICT}{events.digest(unions.encode({'': self._branch}))[:6]}"

    def _of_review(self, review: Review) -> Iterator[InboxMessage]:
        if review.phase == "merged" or not any(draft.live for draft in review.drafts):
            return
        me, own = self._name, self._changes.of_review(review)
        branches = [draft.first.branch for draft in review.drafts if draft.first.branch]
        here = self._changes.on_branch(self._branch, me) if self._branch and self._branch in branches else []
        mine = taking_part = me in (own.lead, *own.authors) or any(each.review is review for each in here)
        decided = dict.fromkeys(review.rejections if mine else (), "rejection")
        if mine and review.phase == "open":
            approved = review.of_kind("approved").items()
            decided = {key: "approval" for key, event in approved if event.revisions == review.revisions}
        for key, event in review.events.items():
            if event.replaced_leads:  # A letter tells of the handover.
                continue
            if event.by == me:
                taking_part = True
            elif key in decided or (taking_part and event.kind == "commented"):
                where = ":".join(str(part) for part in (event.path, event.line) if part)
                unsaid = "It is approved." if event.kind == "approved" else "No reason was given."
                yield InboxMessage(
                    id=key,
                    kind=decided.get(key, "comment"),
                    by=event.by,
                    time=event.time,
                    subject=next(iter(branches), review.id),
                    text=f"{where} {event.body or unsaid}".lstrip(),
                    next_action=command_line("review", "show", review.id),
                )

    def _landings(self) -> Iterator[InboxMessage]:
        changes, me = self._changes, self._name
        here = changes.on_branch(self._branch, me) if self._branch else []
        recent = [changes.of_review(review) for log in changes.logs for review in log.last_merged(_LANDINGS)]
        works = sorted(
            (w for w in changes.all_work(_LANDINGS) if not w.open), key=lambda w: w.applied[-1].position
        )
        recent += [change.Change(work.text("branch"), work) for work in works[-_LANDINGS:]]
        mine = [*here, *(each for each in recent if me in (each.lead, *each.authors))]
        found = {commit: (event, each) for each in mine for commit, event in each.landings.items()}
        for commit, (event, each) in found.items():
            if event.by != me:
                yield InboxMessage(
                    id=f"landing-{commit}",
                    kind="landing",
                    by=event.by,
                    time=event.time,
                    subject=each.branch or each.id,
                    text=f"It has landed as {commit[:10]}.",
                )

    def _letters(self) -> Iterator[InboxMessage]:
        repo, now, refusals = self._repo, documents.now(), set()
        for key, letter in letters.read(repo).items():
            on_its_branch = letter.branch and letter.branch == self._branch and letter.by != self._name
            if not (self._name in letter.to or on_its_branch) or (letter.until or now) < now:
                continue
            if letter.branch and remotes.branch_tip(repo, letter.branch) not in (None, letter.head):
                continue
            if letter.kind == "refusal":  # Each watcher of a queue leaves the same.
                if (letter.head, letter.text) in refusals:
                    continue
                refusals.add((letter.head, letter.text))
            look = ("work", "show", letter.work) if letter.work else KINDS[letter.kind].look
            step = command_line(*look) if look else None
            if letter.kind == "refusal" and letter.branch:
                verdict = self._verdicts.of_branch(letter.branch)
                if verdict.state in ("ready", "landed", "abandoned"):
                    continue
                step = verdict.next
                # Only the clone that ran the checks has their output.
                if remotes.branch_tip(repo, letter.branch) and letters.is_received(repo, key):
                    step = letter.rerun or step
            yield InboxMessage(
                id=key,
                kind=letter.kind,
                by=letter.by,
                time=letter.time,
                subject=letter.branch,
                text=letter.text,
                next_action=step,
            )

    @cached_property
    def _verdicts(self) -> "Verdicts":
        """It is loaded late, since hooks read the inbox."""
        from git_agentscm.changes.verdict import Verdicts

        return Verdicts(Context(self._repo, identity=self._name), self._changes)

    def _conflicts(self) -> list[InboxMessage]:
        request = scan.ScanRequest(draft_items.find, worktrees=True, mine=True, timeout=_SECONDS)
        try:
            report = scan.scan(self._repo, request)
        except Error as error:
            self.complete = error.code == "not_found"  # No base, as before the first commit.
            return []
        self.complete, paths = not report.truncated, defaultdict[str, set[str]](set)
        for pair, _, verdict in report.collisions:
            other = pair[1] if pair[0].mine else pair[0]
            # The same conflict, whether the other has committed its side or not.
            name = other.refs[0] if other.kind == "worktree" and other.refs else other.id
            if verdict.result == "conflict":
                paths[name.removeprefix(refs.HEADS)].update(verdict.conflicts)
        for landing in (report.landings[item.tip] for item in report.items if item.mine):
            if landing.result == "conflict":
                paths[report.base.branch or report.base.name].update(landing.conflicts)
        return [
            InboxMessage(
                id=self._conflict_prefix + events.digest(unions.encode({name: sorted(some)})),
                kind="conflict",
                subject=name,
                text=f"Your work here conflicts with {name} in {', '.join(sorted(some)[:20])}",
                next_action=command_line("collisions", "--mine", "--worktrees", "--diff"),
            )
            for name, some in paths.items()
        ]
