"""Whether the conflicts of a scan have a recorded resolution or a suggestion."""

import time
from collections.abc import Sequence

from git_agentscm.collisions.cache import Cache
from git_agentscm.git import commits
from git_agentscm.git.merging import batch, conflicts, rerere
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.merge import Merge
from git_agentscm.git.repository import Repository
from git_agentscm.resolve.advice import Adviser, Status

# Of a scan's conflicts, only so many are looked at.
MOST = 50
# One tip, for its conflict with the base, or two.
Tips = tuple[str, ...]


def of(repo: Repository, base: str, wanted: Sequence[Tips], deadline: float) -> dict[Tips, dict[str, Status]]:
    """By path. Of two tips, the first lands first."""
    if not wanted:
        return {}
    cache, known = Cache(repo, base), rerere.fingerprint(repo)
    keys = {tips: " ".join(["remedy", known, *tips]) for tips in wanted[:MOST]}
    found = {tips: stored for tips, key in keys.items() if (stored := cache.get(key)) is not None}
    new = [tips for tips in keys if tips not in found]
    firsts = list({tips[0] for tips in new})
    merges: dict[Tips, batch.Outcome] = {
        (tip,): merge
        for tip, merge in zip(
            firsts, batch.merge_all(repo, [(base, tip) for tip in firsts], deadline), strict=True
        )
    }
    landed = {
        tips: commits.private_writer(repo).create(conflicts.forced(repo, first), [base, tips[0]], "")
        for tips in new
        if tips[1:] and isinstance(first := merges[tips[:1]], Merge)
    }
    seconds = batch.merge_all(repo, [(commit, tips[1]) for tips, commit in landed.items()], deadline)
    merges |= zip(landed, seconds, strict=True)
    conflicted = [path for merge in merges.values() if isinstance(merge, Merge) for path in merge.conflicts]
    if conflicted:  # One question for all.
        repo.shared(Attributes).of(commits.tree_of(repo, base), conflicted)
    for tips in new:
        if isinstance(merge := merges.get(tips), Merge) and time.monotonic() < deadline:
            found[tips] = {advice.path: advice.status for advice in Adviser(repo, merge, base).advise()}
            cache.put(keys[tips], found[tips], merge.conflicts)
    cache.save()
    return found
