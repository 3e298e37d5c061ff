"""Which change a branch is stacked on. Only records tell: drafts' revisions, and `work start --on`."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from git_agentscm.changes import lookups
from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.state import Draft
from git_agentscm.core.landings import Landings, has_landed
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.errors import Error
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository


class Footing(NamedTuple):
    """A branch's own commits begin after `commit`, which `lower` had. They now belong on `onto`."""

    lower: Change
    commit: str
    onto: str
    has_landed: bool = False

    @property
    def has_moved(self) -> bool:
        return self.commit != self.onto


def fork_point(authority: Authority, tip: str) -> str | None:
    """After what has landed of it, by a squash too."""
    stand_in = Landings(authority.repo, str(authority.head)).stand_in([tip])
    return history.common_ancestor(authority.repo, [stand_in, tip])


def target_of(changes: Changes, branch: str, into: str | None) -> Authority:
    """Without `into`, that of the change that the branch is stacked on, or else the usual one."""
    repo, log = changes.repo, changes.logs[0]
    if into or not branch:
        return changes.target(into)
    if declared := declared_target(changes, _open_on(changes, branch)):
        return declared
    usual = changes.target()
    others = {draft.first.authority for draft in log.current_drafts() if draft.live and draft.first.branch}
    if others - {usual.ref} and usual.head and (tip := remotes.branch_tip(repo, branch)):
        for target in (usual, *map(log.authority, sorted(others - {usual.ref}))):
            found = target.head and footing(changes, target, branch, tip)
            if found and not history.reaches(repo, [usual.head], found.commit):
                return target
    return usual


def declared_target(changes: Changes, upper: Change) -> Authority | None:
    """That of the nearest change with a draft, of those that its work was started on."""
    visited = {upper.id}
    while (lower := _started_on(changes, upper)) and lower.id not in visited:
        if lower.draft:
            return lower.draft.authority
        visited.add((upper := lower).id)
    return None


def _open_on(changes: Changes, branch: str) -> Change:
    return next((each for each in changes.on_branch(branch) if each.open), Change(branch))


def footing(
    changes: Changes, authority: Authority, branch: str, tip: str, *, abandoned: bool = False
) -> Footing | None:
    """What a branch keeps of an abandoned change is its own, unless `abandoned` asks for those too."""
    repo, target = changes.repo, str(authority.head)
    if not (fork := fork_point(authority, tip)):
        return None
    own, names = _open_on(changes, branch), [None, branch, *refs.earlier_names(repo, branch)]
    drafts = [
        draft
        for draft in changes.logs[0].drafts.values()
        if draft.first.authority == authority.ref and draft.first.branch not in names
        if abandoned or not draft.discarded
    ]
    drafts.sort(key=lambda draft: not draft.discarded)  # Of two with one revision, the last counts.
    proposed = {head: draft for draft in drafts for head in _own_heads(draft, own)}
    declared, line = _declared(changes, own, target), history.walk(repo, [tip], [fork], "--first-parent")
    bases = {each.base for each in (own.draft.events.values() if own.draft else ())}
    was_stacked = not bases.isdisjoint(line)
    heads = [*declared, *(key for key, each in proposed.items() if each.live or key in bases or was_stacked)]
    copies = _copies(repo, branch, line, fork, heads, {*declared, *bases})
    # Its own draft can have been made on a copy.
    copies = {key: head for key, head in copies.items() if key not in {*proposed, *(declared.keys() - bases)}}
    for commit in [*(line if copies.get(tip, tip) in declared else line[1:]), fork]:
        was = copies.get(commit, commit)
        lower = changes.of_draft(proposed[was]) if was in proposed else declared.get(was)
        if not lower or not history.reaches(repo, [commit], fork):
            continue
        is_awaited = commit in declared and lower.open
        if history.reaches(repo, [target], commit) and not is_awaited and not _stood_on(own, lower, commit):
            return None
        now = proposed[was].latest.head if was in proposed else _successor(changes, lower, was)
        # Moving off copies that were edited would lose the edits.
        is_edited = was != commit and not _is_unedited(repo, commit, was, fork)
        landings = filter(repo.objects.info, [] if lower.open else lower.landings)
        if any(history.reaches(repo, [target], each) for each in landings) or has_landed(repo, target, now):
            return None if is_edited else Footing(lower, commit, target, has_landed=True)
        # Or a move would only undo the plain rebase, or the lower change has taken this one in.
        if is_edited or now == was or history.reaches(repo, [now], tip):
            return Footing(lower, commit, commit)
        is_merged_in = history.reaches(repo, [tip], now) and not history.reaches(repo, [commit], now)
        return Footing(lower, now if is_merged_in else commit, now)
    return None


def _copies(
    repo: Repository, branch: str, line: list[str], fork: str, heads: list[str], recorded: Collection[object]
) -> dict[str, str]:
    """For each commit of `line` that a plain rebase has made of one of `heads`, that head.

    A record or the reflog must say that the branch stood on it. Git keeps a copy's author and date.
    """

    def marks(oids: Sequence[str]) -> list[tuple[bytes, str]]:
        return [(each.author, each.subject) for each in commits.read_many(repo, oids)]

    at_hand = list(filter(repo.objects.info, heads))
    own, found, ref = marks(line) if at_hand else [], dict[str, str](), refs.HEADS + branch
    for head, mark in zip(at_hand, marks(at_hand), strict=True):
        if mark in own and head not in line and not history.reaches(repo, [head], fork):
            place, values = own.index(mark), refs.reflog(repo, ref) if refs.get(repo, ref) else []
            stood_on_it = head in recorded or history.reaches(repo, values, head)
            if stood_on_it and set(own[place:]) <= set(marks(history.walk(repo, [head], [fork]))):
                is_same = _is_unedited(repo, line[place], head, fork)
                found[line[place]] = head if is_same else found.get(line[place], head)
    return found


def _is_unedited(repo: Repository, copy: str, head: str, fork: str) -> bool:
    return Merger(repo).of_commits(fork, head).tree == commits.tree_of(repo, copy)


def _successor(changes: Changes, lower: Change, commit: str) -> str:
    """Of a commit that was no revision. Unproposed commits are followed only until a revision replaces it."""
    repo, tip = changes.repo, lookups.tip_of(changes, lower) or commit
    head = lower.draft.latest.head if lower.draft else tip
    return head if history.reaches(repo, [tip], head) and not history.reaches(repo, [commit], head) else tip


def _own_heads(draft: Draft, upper: Change) -> set[str]:
    """Not those that it was later stacked on, or that `upper` had proposed before it. They are borrowed."""
    earlier = upper.draft.events.values() if upper.draft else ()
    heads = {
        revision.head
        for revision in draft.events.values()
        if not any(each.head == revision.head and each.position < revision.position for each in earlier)
    }
    return heads - {revision.base for revision in draft.events.values()}


def _started_on(changes: Changes, own: Change) -> Change | None:
    if own.work and own.work.start.on:
        with suppress(Error):  # Its records have not come to this clone.
            return changes.find(own.work.start.on)
    return None


def _declared(changes: Changes, own: Change, target: str) -> dict[str, Change]:
    """The change that the work was started on, by each commit of it that the work can be standing on."""
    if not own.work or not (lower := _started_on(changes, own)) or lower.abandoned:
        return {}
    later = [lookups.tip_of(changes, lower), own.draft.latest.base if own.draft else None]
    known = {each for each in later if each and not history.reaches(changes.repo, [target], each)}
    known -= {revision.head for revision in own.draft.events.values()} if own.draft else set()
    return dict.fromkeys([str(own.work.start.on_commit), *known], lower)


def _stood_on(own: Change, lower: Change, commit: str) -> bool:
    """Whether `own` was proposed on it before it landed. A branch begun on a landing stands on nothing."""
    merges = lower.review.merges.values() if lower.review else ()
    revisions = own.draft.events.values() if own.draft else ()
    return any(each.base == commit and each.position < end.position for each in revisions for end in merges)
