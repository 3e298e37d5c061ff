"""Which approvals of a review count for what it now proposes."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from git_agentscm.changes.review import records
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import ReviewEvent, Revision
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.changes.review.state import Review
from git_agentscm.git import commits, diffs, history, signing
from git_agentscm.git.errors import Error
from git_agentscm.git.merging import containment
from git_agentscm.store import unions

# The first two count.
State = Literal["current", "rebased", "void", "own", "not_maintainer", "spent"]


class Approval(NamedTuple):
    event: ReviewEvent
    state: State
    # The maintainer whose key signed it.
    signer: str | None


def content_hash(authority: Authority, revisions: Sequence[Revision]) -> str:
    """Of each draft's trees before and after, so a commit's message or date is no part of it."""
    trees = [[authority.tree(each.base), authority.tree(each.head)] for each in revisions]
    return hashlib.sha256(unions.encode({authority.ref: trees})).hexdigest()


def replayed(authority: Authority, revisions: Sequence[Revision], tree: str) -> str | None:
    """`tree` with these changes, and nothing else. None if they conflict, or are damaged."""
    for each in revisions:
        try:
            tree, conflicts = authority.content.compare(
                authority.tree(each.base), tree, authority.tree(each.head)
            )
        except Error as error:
            if error.code not in ("operation_conflict", "manifest_invalid"):
                raise
            return None
        if conflicts:
            return None
    return tree


def judge(
    log: ReviewLog, review: Review, rules: ReviewRules, revisions: Sequence[Revision] | None = None
) -> list[Approval]:
    """For `revisions`, or else for the review's own. Only those since its last submission are listed."""
    authority, found = log.authority_of(review), []
    to_land, revisions = bool(revisions) or review.phase == "open", revisions or review.revisions
    for key, event in review.of_kind("approved").items():
        if event.submission != review.submission[0]:
            continue
        who = signer(log, review, key, rules)
        state = freshness_of(authority, review, key, revisions)
        if state == "rebased" and not rules.keep_after_rebase:
            state = "void"
        if is_author(log, review, event.by, who):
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
    """Whether `tree` has all of these changes."""
    if authority.is_memory:
        return replayed(authority, revisions, tree) == tree
    spans = _spans(authority, revisions)
    return all(containment.has_change(authority.repo, tree, new, since=old) for old, new in spans)


def _spans(authority: Authority, revisions: Sequence[Revision]) -> list[tuple[str, str]]:
    """The trees before and after. A draft counts together with one that it is stacked on."""
    bases: dict[str | None, str | None] = {}
    for each in revisions:
        bases[each.head] = bases.pop(each.base, each.base)
    return [(authority.tree(base), authority.tree(head)) for head, base in bases.items()]


def is_brought(authority: Authority, revisions: Sequence[Revision], before: str, after: str) -> bool:
    """Whether going from the tree `before` to `after` makes these changes, among any others."""
    repo, spans = authority.repo, _spans(authority, revisions)
    if authority.is_memory:
        is_clear = replayed(authority, revisions, after) is not None
    else:
        is_clear = all(containment.by_lines(repo, after, new, since=old).clean for old, new in spans)
    if is_clear:
        return is_in(authority, revisions, after) and not is_in(authority, revisions, before)
    # Git cannot merge a change with an edit right beside it, but its lines still tell.
    own = {row for span in spans for row in diffs.changed_lines(repo, *span)}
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


def signer(log: ReviewLog, review: Review, key: str, rules: ReviewRules) -> str | None:
    signature = review.events[key].signature
    if not signature or not rules.maintainers:
        return None
    payload = records.payload(log.line(review, key))
    return signing.signer(log.repo, records.NAMESPACE, payload, signature, rules.maintainers)


def is_author(log: ReviewLog, review: Review, name: str, signer: str | None) -> bool:
    """A key's owner is also the author under any other name, if the drafts or commits have their address."""
    written = [event for draft in review.drafts for event in draft.events.values()]
    names = {review.author, *(author for draft in review.drafts for author in draft.authors)}
    if name in names or not signer:
        return name in names
    names |= {event.email for event in written if event.email}
    for each in review.revisions:
        own = history.walk(log.repo, [each.head], filter(None, [each.base]))
        names |= {address(commit.author) for commit in commits.read_many(log.repo, own)}
    return signer.casefold() in map(str.casefold, names)


def address(identity: bytes) -> str:
    return identity.partition(b"<")[2].partition(b">")[0].decode(errors="replace")


def freshness_of(authority: Authority, review: Review, key: str, now: Sequence[Revision]) -> State:
    """Of a decision. Without the commits that it was about, only its hash can tell."""
    event = review.events[key]
    if key in review.absent:
        return "current" if event.content_hash == content_hash(authority, now) else "void"
    return freshness(authority, event.revisions, now)


def freshness(authority: Authority, approved: Sequence[Revision], now: Sequence[Revision]) -> State:
    if len(approved) != len(now):
        return "void"
    if any(_has_unseen_commits(authority, old, new) for old, new in zip(approved, now, strict=True)):
        return "void"
    if content_hash(authority, approved) == content_hash(authority, now):
        return "current"
    pure = all(
        replayed(authority, [old], authority.tree(new.base)) == authority.tree(new.head)
        for old, new in zip(approved, now, strict=True)
    )
    return "rebased" if pure else "void"


def _has_unseen_commits(authority: Authority, approved: Revision, now: Revision) -> bool:
    """Whether commits that were not approved bring content into the history, and take it out again."""
    repo = authority.repo
    if now.head == approved.head or authority.is_memory:
        return False
    old, new = (history.walk(repo, [e.head], filter(None, [e.base]), "--no-merges") for e in (approved, now))
    if len(new) < 2 or not (unseen := set(new).difference(old)):
        return False

    def added(oids: Iterable[str]) -> set[str]:
        spans = (
            (commit.parents[0], commit.tree)
            for commit in commits.read_many(repo, list(oids))
            if commit.parents
        )
        return {row.text for span in spans for row in diffs.changed_lines(repo, *span) if row.is_added}

    passing = added(unseen) - {
        row.text for row in diffs.changed_lines(repo, authority.tree(now.base), now.head)
    }
    if not passing:
        return False
    return bool(passing - added(old))
