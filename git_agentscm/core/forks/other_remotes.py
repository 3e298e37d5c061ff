"""What belongs to a series that is published to another remote, and so is not for this one."""

from git_agentscm.core.forks import binding, outline
from git_agentscm.core.forks.binding import SERIES, Binding
from git_agentscm.git import refs
from git_agentscm.store.remote import Remote


def _elsewhere(remote: Remote) -> list[Binding]:
    every = binding.everywhere(remote.repo).values()
    return [each for each in every if binding.downstream(remote.repo, each) != remote.name]


def foreign_branches(remote: Remote) -> set[str]:
    return {each.branch for each in _elsewhere(remote)}


def foreign_commits(remote: Remote) -> set[str]:
    """Their patches as they are and have been, unless the remote has them."""
    found: set[str] = set()
    for each in _elsewhere(remote):
        if series := outline.stored(remote.repo, each.series):
            bases = [series.base, *series.other_bases, *(r.old_base for r in series.history if r.old_base)]
            tips = [refs.get(remote.repo, ref) for ref in (SERIES + each.series, each.ref)]
            found.update(remote.lacks(filter(None, tips), bases))
    return found
