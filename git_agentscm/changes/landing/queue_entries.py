"""What a name in the queue stands for: some commits, and the review that is about them."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.changes import change
from git_agentscm.changes.change import Changes
from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Review
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.errors import command_line, invalid, not_found
from git_agentscm.git.repository import Repository

_REMOTES = "refs/remotes/"


class Named(NamedTuple):
    """As it was when the command began. With neither `tip` nor `review_id`, it is looked for among drafts."""

    name: str
    branch: str | None = None
    tip: str | None = None
    review_id: str | None = None


class Part(NamedTuple):
    """Commits that land together. A review has a part for each draft."""

    head: str
    branch: str | None
    title: str | None = None
    description: str | None = None
    # Set for a part of a review.
    draft: str | None = None
    base: str | None = None


class QueueEntry(NamedTuple):
    """`whole` says that the review itself was named, and not a branch of it."""

    name: str
    parts: list[Part]
    review: Review | None
    whole: bool = False


def name_all(repo: Repository, logs: Sequence[ReviewLog], names: Sequence[str]) -> list[Named]:
    known = refs.read(repo, refs.HEADS.rstrip("/"), _REMOTES.rstrip("/"))
    drafted = {draft.first.branch for log in logs for draft in log.drafts.values()}
    found = []
    for name in dict.fromkeys(names):
        ref = next((r for r in (name, refs.HEADS + name, _REMOTES + name) if r in known), None)
        if ref:
            found.append(Named(name, ref.split("/", 2 + ref.startswith(_REMOTES))[-1], known[ref]))
        elif change.may_be_id(name) and name not in drafted and not repo.resolve(name):
            found.append(_of_id(Changes(logs), name))
        else:
            found.append(Named(name, name))
    return found


def _of_id(changes: Changes, name: str) -> Named:
    """A review's id stands for just what it proposes. Any other stands for the change's branch."""
    found = changes.find(name, part="review" if name.startswith("rev_") else None)
    branch = found.branch or ""
    tip = remotes.branch_tip(changes.repo, branch) if branch and not name.startswith("rev_") else None
    if tip and changes.has_its_branch(found):
        return Named(branch, branch, tip)
    if not found.review:
        raise not_found(f"{name} has neither a branch here nor a review", command_line("sync"))
    return Named(name, review_id=found.review.id)


def has_landed(repo: Repository, review: Review, tip: str | None) -> bool:
    """By us or by plain git. A review that was merged in some clone, and never pushed, can land again."""

    def arrived(commit: str | None) -> bool:
        return bool(tip and commit and repo.objects.info(commit) and history.reaches(repo, [tip], commit))

    merges = (event.commit for event in review.merges.values())
    return any(map(arrived, merges)) or all(arrived(each.head) for each in review.revisions)


def find_all(changes: Changes, authority: Authority, names: Sequence[Named]) -> list[QueueEntry]:
    """Each branch that is named lands as it is now, and its approvals are judged by that."""
    log = changes.logs[0]
    reviews = [log.review(e.review_id) if e.review_id else _review_of(changes, authority, e) for e in names]
    for place, named in enumerate(names):
        if not reviews[place] and named.tip:
            reviews[place] = _approved_twin(log, authority, named.tip, reviews)
    found = []
    for named, review in zip(names, reviews, strict=True):
        if not named.review_id and named.name.removeprefix(refs.HEADS) == authority.name:
            raise invalid("branches", f"{named.name} is the target itself; name another with --into")
        if review:
            tips = {e.branch: e.tip for e, its in zip(names, reviews, strict=True) if its is review and e.tip}
            if named.tip and len(review.drafts) == 1:  # Perhaps under another name.
                tips = {review.drafts[0].first.branch: named.tip}
            parts = [_at(authority, part, tips.get(part.branch)) for part in parts_of(review)]
        else:
            parts = [Part(named.tip or _elsewhere(log, authority, named), named.branch)]
        found.append(QueueEntry(named.name, parts, review, whole=bool(named.review_id)))
    return found


def lower_first(entries: Sequence[QueueEntry]) -> list[QueueEntry]:
    """In the order given, except that a draft comes after the one that it is stacked on."""
    ordered: list[QueueEntry] = []
    waiting = list(entries)
    while waiting:
        heads = {part.head for entry in waiting for part in entry.parts}
        ready = (e for e in waiting if e.parts[0].base not in heads)
        ordered.append(entry := next(ready, waiting[0]))
        waiting.remove(entry)
    return ordered


def _approved_twin(
    log: ReviewLog, authority: Authority, tip: str, taken: Sequence[Review | None]
) -> Review | None:
    """The approved review of this content under another name."""
    repo = log.repo
    approved = [
        review
        for review in log.current_reviews()
        if review.first.authority == authority.ref and review.of_kind("approved") and review not in taken
        if review.phase == "open" and len(review.drafts) == 1
    ]
    base = history.common_ancestor(repo, [str(authority.head), tip]) if approved else None
    if not base:
        return None
    own = [Revision(draft="", base=base, head=tip)]
    paths, *theirs = approvals.paths_of(authority, [own, *(review.revisions for review in approved)])
    for review, touched in zip(approved, theirs, strict=True):
        is_alike = touched == paths and approvals.freshness(authority, review.revisions, own) != "void"
        if is_alike or review.revisions[0].head == tip:
            return review
    return None


def _review_of(changes: Changes, authority: Authority, named: Named) -> Review | None:
    found = [
        each.review
        for each in changes.on_branch(named.branch or "")
        if each.review and each.review.first.authority == authority.ref and each.review.phase != "withdrawn"
    ]
    found = [review for review in found if named.tip in _heads(review)] or found
    if len(waiting := [review for review in found if review.phase == "open"]) > 1:
        ids = ", ".join(review.id for review in waiting[:10])
        raise invalid("branches", f"say which review {named.name} stands for: {ids}")
    if not found:
        return None
    review = (waiting or found)[-1]
    ended = review.phase == "merged" and has_landed(changes.repo, review, authority.head)
    return None if ended and named.tip not in (None, *(each.head for each in review.revisions)) else review


def _heads(review: Review) -> set[str]:
    return {event.head for draft in review.drafts for event in draft.events.values()}


def name_of(review: Review) -> str:
    """Its branch, if it has just one."""
    return (review.drafts[0].first.branch if len(review.drafts) == 1 else None) or review.id


def parts_of(review: Review) -> list[Part]:
    found = []
    for each in review.revisions:
        said = review.submission[1] if len(review.revisions) == 1 else None
        draft = review.known[each.draft].latest
        title, description = (said.title, said.body) if said else (draft.title, draft.description)
        found.append(Part(each.head, draft.branch, title, description, each.draft, each.base))
    return found


def _at(authority: Authority, part: Part, tip: str | None) -> Part:
    """The draft's base stays for as long as the branch has it, and has not taken in a newer target."""
    if not tip or tip == part.head:
        return part
    repo = authority.repo
    base = history.common_ancestor(repo, [str(authority.head), tip])
    kept = (
        base
        and part.base
        and history.reaches(repo, [part.base], base)
        and history.reaches(repo, [tip], part.base)
    )
    return part._replace(head=tip, base=part.base if kept else base)


def _elsewhere(log: ReviewLog, authority: Authority, named: Named) -> str:
    """A branch that this clone lacks: as a draft has it, or the remote, or any revision."""
    drafts = [
        draft.latest.head
        for draft in log.current_drafts()
        if draft.live and (draft.first.authority, draft.first.branch) == (authority.ref, named.name)
    ]
    repo = log.repo
    tip = refs.get(repo, f"{_REMOTES}{authority.remote}/{named.name}") or next(reversed(drafts), None)
    if not tip:  # As a mere revision, it would pass by what blocks the branch.
        refs.refuse_other_spelling(repo, refs.HEADS + named.name)
    if found := tip or repo.resolve(named.name):
        return found
    raise not_found(
        f"there is no branch {named.name}, so nothing has landed",
        "git branch --all",
        causes=[
            f"other clones' branches come with `git fetch`, and their drafts with `{command_line('sync')}`"
        ],
    )
