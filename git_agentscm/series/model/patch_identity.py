"""Finding each patch again after plain git has rewritten it, and naming the commits that are new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field

from git_agentscm.git import commits, diffs
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import claim_name, slug
from git_agentscm.series.model.record import Patch


@dataclass
class Matching:
    """`found` is by the new commit. Each of `ambiguous` could be any of several patches."""

    found: dict[str, Patch] = field(default_factory=dict)
    ambiguous: dict[str, list[Patch]] = field(default_factory=dict)


def match(
    repo: Repository, recorded: Sequence[Patch], present: Sequence[Commit], *, strictly: bool = False
) -> Matching:
    """`strictly` is for two branches, on which an author and a date, or a subject, may agree by chance."""
    patches = {patch.commit: patch for patch in recorded}
    matching = Matching({commit.oid: patches[commit.oid] for commit in present if commit.oid in patches})
    new = [commit for commit in present if commit.oid not in patches]
    if not new or len(matching.found) == len(patches):
        return matching
    everything = commits.read_many(repo, list(patches))
    old = [commit for commit in everything if commit.oid not in matching.found]
    oids = [commit.oid for commit in (*old, *new)]
    patch_ids, paths = diffs.patch_ids(repo, oids), diffs.changed_paths(repo, oids)
    # A script makes many commits in one second, and then the author line alone proves nothing.
    authors = Counter(commit.author for commit in everything)
    keys: list[Callable[[Commit], Hashable]] = [
        lambda commit: (patch_ids.get(commit.oid), commit.author, commit.subject),
        lambda commit: patch_ids.get(commit.oid),
        lambda commit: (commit.author, commit.subject),
        lambda commit: authors[commit.author] == 1 and commit.author,
        lambda commit: (commit.author, paths[commit.oid]),
        lambda commit: commit.subject,
    ]
    for key in keys[:3] if strictly else keys:
        olds, news = _grouped(old, key), _grouped(new, key)
        for value in olds.keys() & news.keys():
            candidates = [patches[oid] for oid in olds[value]]
            if len(candidates) == len(news[value]) == 1:
                matching.found[news[value][0]] = candidates[0]
            else:
                matching.ambiguous |= dict.fromkeys(news[value], candidates)
        claimed = {patch.commit for patch in matching.found.values()}
        old = [commit for commit in old if commit.oid not in claimed]
        new = [commit for commit in new if commit.oid not in matching.found]
    unclaimed = [patches[commit.oid] for commit in old]
    rivals = ((c.oid, [p for p in matching.ambiguous.get(c.oid, ()) if p in unclaimed]) for c in new)
    return Matching(matching.found, {oid: candidates for oid, candidates in rivals if candidates})


def _grouped(some: Sequence[Commit], key: Callable[[Commit], Hashable]) -> dict[Hashable, list[str]]:
    groups: defaultdict[Hashable, list[str]] = defaultdict(list)
    for commit in some:
        if value := key(commit):
            groups[value].append(commit.oid)
    return groups


class Namer:
    """Gives new commits ids and names that depend only on the series, so that a read need store nothing."""

    def __init__(self, existing: Collection[Patch]) -> None:
        self._ids = {patch.id for patch in existing}
        self._names = {patch.name for patch in existing}

    def patch(self, commit: Commit, name: str | None = None) -> Patch:
        return Patch(
            id=claim_name(commit.oid[:12], self._ids),
            name=claim_name(name or slug(commit.subject), self._names),
            commit=commit.oid,
            subject=commit.subject,
        )


def patches_for(present: Sequence[Commit], found: dict[str, Patch]) -> list[Patch]:
    namer = Namer(found.values())
    return [
        found[commit.oid].replacing(commit=commit.oid, subject=commit.subject)
        if commit.oid in found
        else namer.patch(commit)
        for commit in present
    ]
