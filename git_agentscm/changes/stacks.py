"""Which change a branch is stacked on. Only records tell: drafts' revisions, and `work start --on`."""

from contextlib import suppress
from typing import NamedTuple

from git_agentscm.changes import lookups
from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.state import Draft
from git_agentscm.core.landings import Landings, has_landed
from git_agentscm.git import history, refs
from git_agentscm.git.errors import Error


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


def footing(
    changes: Changes, authority: Authority, branch: str, tip: str, *, abandoned: bool = False
) -> Footing | None:
    """What a branch keeps of an abandoned change is its own, unless `abandoned` asks for those too."""
    repo, target = changes.repo, str(authority.head)
    if not (fork := fork_point(authority, tip)):
        return None
    own = next((each for each in changes.on_branch(branch) if each.open), Change(branch))
    names = [None, branch, *refs.earlier_names(repo, branch)]
    drafts = [
        draft
        for draft in changes.logs[0].drafts.values()
        if draft.first.authority == authority.ref and draft.first.branch not in names
        if abandoned or not draft.discarded
    ]
    drafts.sort(key=lambda draft: not draft.discarded)  # Of two with one revision, the last counts.
    proposed = {head: draft for draft in drafts for head in _own_heads(draft, own)}
    declared, line = _declared(changes, own, target), history.walk(repo, [tip], [fork], "--first-parent")
    for commit in [*(line if tip in declared else line[1:]), fork]:
        lower = changes.of_draft(proposed[commit]) if commit in proposed else declared.get(commit)
        if not lower or not history.reaches(repo, [commit], fork):
            continue
        is_awaited = commit in declared and lower.open
        if history.reaches(repo, [target], commit) and not is_awaited and not _stood_on(own, lower, commit):
            return None
        now = proposed[commit].latest.head if commit in proposed else _successor(changes, lower, commit)
        landings = filter(repo.objects.info, [] if lower.open else lower.landings)
        if any(history.reaches(repo, [target], each) for each in landings) or has_landed(repo, target, now):
            return Footing(lower, commit, target, has_landed=True)
        if history.reaches(repo, [now], tip):  # The lower change has taken this one in.
            return Footing(lower, commit, commit)
        is_merged_in = history.reaches(repo, [tip], now) and not history.reaches(repo, [commit], now)
        return Footing(lower, now if is_merged_in else commit, now)
    return None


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


def _declared(changes: Changes, own: Change, target: str) -> dict[str, Change]:
    """The change that the work was started on, by each commit of it that the work can be standing on."""
    if own.work and (start := own.work.start).on:
        with suppress(Error):  # Its records have not come to this clone.
            lower = changes.find(start.on)
            later = [lookups.tip_of(changes, lower), own.draft.latest.base if own.draft else None]
            known = {each for each in later if each and not history.reaches(changes.repo, [target], each)}
            known -= {revision.head for revision in own.draft.events.values()} if own.draft else set()
            return {} if lower.abandoned else dict.fromkeys([str(start.on_commit), *known], lower)
    return {}


def _stood_on(own: Change, lower: Change, commit: str) -> bool:
    """Whether `own` was proposed on it before it landed. A branch begun on a landing stands on nothing."""
    merges = lower.review.merges.values() if lower.review else ()
    revisions = own.draft.events.values() if own.draft else ()
    return any(each.base == commit and each.position < end.position for each in revisions for end in merges)
