"""Which approvals of a review count for what it now proposes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from git_agentscm.changes.review import records
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import ReviewEvent, Revision
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review, content_hash
from git_agentscm.git import commits, diffs, history, signing
from git_agentscm.git.errors import Error
from git_agentscm.git.merging import containment
from git_agentscm.git.repository import Repository

State = Literal["current", "rebased", "void", "own", "not_maintainer", "spent"]
# An approval counts in any other state.
WHY_NOT: dict[State, str] = {
    "void": "was given for other content",
    "spent": "is spent, as this change has landed once before",
    "own": "is an author's",
    "not_maintainer": "is not signed by a listed maintainer",
}


class Approval(NamedTuple):
    event: ReviewEvent
    state: State
    # The maintainer whose key signed it.
    signer: str | None


def replayed(
    authority: Authority, revisions: Sequence[Revision], tree: str, like: str | None = None
) -> str | None:
    """`tree` with these changes, and nothing else. None if they conflict, or are damaged.

    Where a standing answer's command is due and none may run, the tree `like` is believed for its paths.
    """
    due: dict[str, str] = {}
    for each in revisions:
        try:
            tree, conflicts, answers = authority.content.compare(
                authority.tree(each.base), tree, authority.tree(each.head)
            )
        except Error as error:
            error.raise_unless("operation_conflict", "manifest_invalid")
            return None
        if conflicts:
            return None
        due |= answers
    due = {path: name for path, name in due.items() if authority.standing.rules[name].run}
    is_believed = due and not authority.standing.runs
    return authority.standing.made_like(tree, like, due) if like and is_believed else tree


def judge(review: Review, rules: ReviewRules, revisions: Sequence[Revision] | None = None) -> list[Approval]:
    """For `revisions`, or else for the review's own. Only those since its last submission are listed."""
    authority, found = review.authority, []
    to_land, revisions = bool(revisions) or review.phase == "open", revisions or review.revisions
    for key, event in review.of_kind("approved").items():
        if event.submission != review.submission[0]:
            continue
        who = signer(review, key, rules)
        state = freshness_of(authority, review, key, revisions)
        if state == "rebased" and not rules.keep_after_rebase:
            state = "void"
        if is_author(review, event.by, who):
            state = "own"
        elif rules.maintainers and not who:
            state = "not_maintainer"
        elif (
            state != "void" and to_land and _has_come_and_gone(authority, event.revisions[0].base, revisions)
        ):
            state = "spent"
        found.append(Approval(event, state, who))
    return found


def is_in(authority: Authority, revisions: Sequence[Revision], tree: str) -> bool:
    """Whether `tree` has all of these changes. A draft counts together with one that it is stacked on."""
    if authority.is_memory:
        return replayed(authority, revisions, tree) == tree
    bases: dict[str, str | None] = {}
    for each in revisions:
        bases[each.head] = bases.pop(each.base or "", each.base)
    return all(
        containment.has_change(authority.repo, tree, head, since=authority.tree(base))
        for head, base in bases.items()
    )


def is_brought(authority: Authority, change: Revision, before: str, after: str) -> bool:
    """Whether going from the tree `before` to `after` makes this change, among any others."""
    repo, old, new = authority.repo, authority.tree(change.base), authority.tree(change.head)
    if authority.is_memory:
        is_clear = replayed(authority, [change], after) is not None
    else:
        is_clear = containment.by_lines(repo, after, new, since=old).clean
    if is_clear:
        return is_in(authority, [change], after) and not is_in(authority, [change], before)
    # A squash with an edit right beside the change leaves no commit to know, and git cannot merge the two.
    own = diffs.changed_lines(repo, old, new)
    return bool(own) and own <= diffs.changed_lines(repo, before, after)


def paths_of(authority: Authority, changes: Sequence[Sequence[Revision]]) -> list[set[str]]:
    """The paths that each of several changes touches, for the price of one process."""
    spans = [f"{each.head} {each.base}" for change in changes for each in change if each.base]
    found = iter(diffs.differences(authority.repo, spans))
    return [{path for each in change if each.base for path in next(found).files} for change in changes]


def _has_come_and_gone(authority: Authority, since: str | None, revisions: Sequence[Revision]) -> bool:
    """Whether the authority has had this content after the commit `since`, by any means, and has it no more.

    It is told from the trees, since a squash by plain git leaves no other sign.
    """
    repo, head = authority.repo, authority.head
    if not head or not since or head == since or not repo.objects.info(since):
        return False
    paths = sorted(paths_of(authority, [revisions])[0])
    landings = history.having_touched(repo, head, since, paths) if paths else []
    came = any(is_in(authority, revisions, authority.tree(commit)) for commit in landings)
    return came and not is_in(authority, revisions, authority.tree(head))


def counted(approvals: Sequence[Approval]) -> list[Approval]:
    """One for each person."""
    good = [each for state in ("rebased", "current") for each in approvals if each.state == state]
    return list({each.signer or each.event.by: each for each in good}.values())


def signer(review: Review, key: str, rules: ReviewRules) -> str | None:
    signature = review.events[key].signature
    if not signature or not rules.maintainers:
        return None
    payload = records.payload(review.line(key))
    return signing.signer(review.authority.repo, records.NAMESPACE, payload, signature, rules.maintainers)


def is_author(review: Review, name: str, signer: str | None) -> bool:
    """A key's owner is also the author under any other name, if the drafts or commits have their address."""
    if is_revert(review):
        return False
    written = [event for draft in review.drafts for event in draft.events.values()]
    names = {review.author, *(author for draft in review.drafts for author in draft.authors)}
    if name in names or not signer:
        return name in names
    names |= {event.email for event in written if event.email}
    repo = review.authority.repo
    own = commits.read_many(repo, commits_of(repo, review.revisions))
    names |= {address(commit.author) for commit in own}
    return signer.casefold() in map(str.casefold, names)


def is_revert(review: Review) -> bool:
    """Whether it only takes back a move of its target, so that nobody wrote it. Its content decides."""
    authority, now, move = review.authority, review.revisions[0], review.drafts[0].first.reverts
    repo = authority.repo
    if not move or not move.base or not now.base or review.drafts[1:] or not repo.objects.info(move.base):
        return False
    line = history.graph(repo, now.base, [move.base], "--first-parent")
    inverse = Revision(draft="", base=move.head, head=move.base)
    return (
        move.head in line
        and list(line.values())[-1].parents[:1] == [move.base]
        and commits.read(repo, now.head).parents == (now.base,)
        and replayed(authority, [inverse], authority.tree(now.base), authority.tree(now.head))
        == authority.tree(now.head)
    )


def address(identity: bytes) -> str:
    return identity.partition(b"<")[2].partition(b">")[0].decode(errors="replace")


def freshness_of(authority: Authority, review: Review, key: str, now: Sequence[Revision]) -> State:
    """Of a decision. Without the commits that it was about, only its hash can tell."""
    event = review.events[key]
    if key in review.absent:
        is_same = event.content_hash == content_hash(authority, now)
        return "current" if is_same and not any(first_unseen(authority, [], each) for each in now) else "void"
    return freshness(authority, event.revisions, now)


def freshness(authority: Authority, approved: Sequence[Revision], now: Sequence[Revision]) -> State:
    if len(approved) != len(now):
        return "void"
    for old, new in zip(approved, now, strict=True):
        is_same = content_hash(authority, [old]) == content_hash(authority, [new])
        result = authority.tree(new.head)
        if not is_same and replayed(authority, [old], authority.tree(new.base), result) != result:
            return "void"
        if old != new and not authority.is_memory and first_unseen(authority, [old], new):
            return "void"
    return "current" if content_hash(authority, approved) == content_hash(authority, now) else "rebased"


def commits_of(repo: Repository, revisions: Sequence[Revision]) -> list[str]:
    return [oid for each in revisions for oid in history.walk(repo, [each.head], filter(None, [each.base]))]


def first_unseen(authority: Authority, approved: Sequence[Revision], now: Revision) -> str | None:
    """The oldest commit of `now` with content that neither its head has, nor any approved commit.

    A commit has none if what it adds to one of its parents is in one of those. So a merge, a copy and a
    squash pass, and a merge's own content or a commit that a later one takes back does not. A copy that
    took a standing answer is known by replaying its original.
    """
    repo = authority.repo
    if not (new := [oid for oid in commits_of(repo, [now]) if oid != now.head]):
        return None
    seen = commits_of(repo, approved)
    holders = dict.fromkeys(map(authority.tree, [now.head, *(each.head for each in approved), *seen]))
    others = [commit for commit in commits.read_many(repo, new[::-1]) if commit.tree not in holders]
    ids = diffs.patch_ids(repo, [*seen, *(commit.oid for commit in others)], context=0) if others else {}
    copied = {ids[oid] for oid in seen if oid in ids}
    originals = {
        (each.author, each.message): each for each in commits.read_many(repo, seen if others else [])
    }
    for commit in others:
        parents = [authority.tree(parent) for parent in commit.parents] or [authority.tree(None)]
        if ids.get(commit.oid) in copied or any(
            containment.has_change(repo, holder, commit.tree, since=parent)
            for holder in holders
            for parent in parents
        ):
            continue
        old = originals.get((commit.author, commit.message))
        change = [Revision(draft="", base=old.parents[0], head=old.oid)] if old and old.parents else []
        if not change or replayed(authority, change, parents[0], commit.tree) != commit.tree:
            return commit.oid
    return None
