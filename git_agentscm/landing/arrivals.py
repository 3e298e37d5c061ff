"""What a name in the queue stands for: some commits, and the review that is about them."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.errors import Error, command_line, invalid
from git_agentscm.git import history, refs
from git_agentscm.git.repository import Repository
from git_agentscm.review import book as books
from git_agentscm.review.authority import Authority
from git_agentscm.review.book import Book
from git_agentscm.review.state import Review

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


class Arrival(NamedTuple):
    """`whole` says that the review itself was named, and not a branch of it."""

    name: str
    parts: list[Part]
    review: Review | None
    whole: bool = False


def name_all(repo: Repository, shelf: Sequence[Book], names: Sequence[str]) -> list[Named]:
    known = refs.read(repo, refs.HEADS.rstrip("/"), _REMOTES.rstrip("/"))
    found = []
    for name in dict.fromkeys(names):
        ref = next((r for r in (name, refs.HEADS + name, _REMOTES + name) if r in known), None)
        if ref:
            found.append(Named(name, ref.split("/", 2 + ref.startswith(_REMOTES))[-1], known[ref]))
        elif name.startswith("rev_"):
            found.append(Named(name, review_id=books.find_review(shelf, name)[1].id))
        else:
            found.append(Named(name, name))
    return found


def has_landed(repo: Repository, review: Review, tip: str | None) -> bool:
    """A review that was merged in some clone, and never pushed, can land again."""
    merges = (event.commit for event in review.merges.values())
    return bool(tip) and any(
        commit and repo.objects.info(f"{commit}^{{commit}}") and history.reaches(repo, [str(tip)], commit)
        for commit in merges
    )


def find(book: Book, authority: Authority, named: Named) -> Arrival:
    if named.review_id:
        review = book.reviews[named.review_id]
        return Arrival(named.name, _parts(review), review, whole=True)
    if named.branch == authority.name and named.name.removeprefix(refs.HEADS) == authority.name:
        raise invalid("branches", f"{named.name} is the target itself; name another with --into")
    if about := _review_of(book, authority, named):
        return Arrival(named.name, [_as_named(authority, part, named) for part in _parts(about)], about)
    return Arrival(named.name, [Part(named.tip or _elsewhere(book, authority, named), named.branch)], None)


def _review_of(book: Book, authority: Authority, named: Named) -> Review | None:
    """An open one comes first. A closed one is about the branch only while it has that content."""
    ever = [
        review
        for review in book.reviews.values()
        if review.first.authority == authority.ref
        and review.phase != "withdrawn"
        and any(draft.first.branch == named.branch for draft in review.drafts)
    ]
    ever.sort(key=lambda review: (review.phase == "open", review.submission[1].position))
    if not ever:
        return None
    review = ever[-1]
    ended = review.phase == "merged" and has_landed(book.repo, review, authority.head)
    return None if ended and named.tip not in (None, *(each.head for each in review.revisions)) else review


def _parts(review: Review) -> list[Part]:
    found = []
    for each in review.revisions:
        said = review.submission[1] if len(review.revisions) == 1 else None
        draft = review.known[each.draft].latest
        title, description = (said.title, said.body) if said else (draft.title, draft.description)
        found.append(Part(each.head, draft.branch, title, description, each.draft, each.base))
    return found


def _as_named(authority: Authority, part: Part, named: Named) -> Part:
    """The branch lands as it is now, and its approvals are judged by that."""
    if part.branch != named.branch or not named.tip or named.tip == part.head:
        return part
    base = history.common_ancestor(authority.repo, [str(authority.head), named.tip])
    return part._replace(head=named.tip, base=base)


def _elsewhere(book: Book, authority: Authority, named: Named) -> str:
    """A branch that this clone lacks: as a draft has it, or the remote, or any revision."""
    drafts = [
        draft.latest.head
        for draft in book.drafts.values()
        if draft.live and (draft.first.authority, draft.first.branch) == (authority.ref, named.name)
    ]
    repo = book.repo
    tip = refs.get(repo, f"{_REMOTES}{authority.remote}/{named.name}") or next(reversed(drafts), None)
    if found := tip or repo.resolve(named.name):
        return found
    raise Error(
        "not_found",
        f"there is no branch {named.name}, so nothing has landed",
        causes=[
            f"other clones' branches come with `git fetch`, and their drafts with `{command_line('sync')}`"
        ],
        suggest="git branch --all",
    )
