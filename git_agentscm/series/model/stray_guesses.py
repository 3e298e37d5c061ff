"""Guesses that plain git has brought into a series: back from its shelf, or from another series."""

import contextlib
from collections.abc import Iterator

from git_agentscm.core.forks import binding
from git_agentscm.git import diffs, history
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import record
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Guess, Patch, Series


def marked(repo: Repository, series: Series, old: Series, own: OwnCommits) -> Series:
    """`series` is what a reset, a cherry-pick or a merge has made of `old`."""
    commits, ids = {patch.commit for patch in old.patches}, {patch.id for patch in old.patches}
    changed = [patch for patch in series.patches if patch.commit not in commits]
    found = list(_among(repo, old.shelved, [], changed, own))
    for other in _others(repo, old):
        # What this series had before, it may have reviewed since.
        unseen = [guess for guess in other.guesses if not history.reaches(repo, [old.tip], guess.commit)]
        found += _among(repo, unseen, other.patches, [patch for patch in changed if patch.id not in ids], own)
    new = [guess for guess in found if guess not in series.guesses]
    return series.replacing(guesses=[*series.guesses, *new]).shelving(old) if new else series


def _among(
    repo: Repository, guesses: list[Guess], holders: list[Patch], patches: list[Patch], own: OwnCommits
) -> Iterator[Guess]:
    """Those that `patches` have: as they were made, or as their patches among `holders` are now."""
    if not guesses:
        return
    now = {patch.id: patch.commit for patch in holders}
    versions = [[guess.commit, now.get(guess.patch, guess.commit)] for guess in guesses]
    every = [*(patch.commit for patch in patches), *(commit for some in versions for commit in some)]
    changes = diffs.patch_ids(repo, list(dict.fromkeys(every)))
    by_change = {changes[patch.commit]: patch.id for patch in patches if patch.commit in changes}
    for guess, some in zip(guesses, versions, strict=True):
        if same := [by_change[changes[commit]] for commit in some if changes.get(commit) in by_change]:
            yield guess.replacing(patch=same[0])
        elif guess.commit in own.parents:
            yield guess


def _others(repo: Repository, series: Series) -> Iterator[Series]:
    """One that is damaged does not stop this one."""
    for key in sorted(binding.everywhere(repo).keys() - {series.id}):
        with contextlib.suppress(Error):
            if stored := record.stored(repo, key):
                yield stored[1]
