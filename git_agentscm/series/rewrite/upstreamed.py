"""Has upstream taken a patch, taken it back, or got something like it?

A patch is dropped only if upstream has its change now. Resemblance is reported, and left to the user.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice

from git_agentscm.git import commits, diffs, history
from git_agentscm.git.commits import Commit
from git_agentscm.git.diffs import Difference
from git_agentscm.git.merging import backouts
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.containment import has_change
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import new_root
from git_agentscm.series.model.record import Patch

_PICKED_FROM = re.compile(r"\(cherry picked from commit ([0-9a-f]{40,64})\)")
# How many upstream commits are tried for a patch whose change arrived inside a larger one.
_SEARCH_LIMIT = 100
# A subject that more upstream commits share, such as "Update", counts only with the very same files.
_COMMON_SUBJECT = 5


@dataclass(frozen=True)
class UpstreamVerdict:
    taken_by: str | None = None
    reverted_by: str | None = None
    # Newest first, and including `taken_by`.
    similar: list[str] = field(default_factory=list)

    @property
    def kept_from(self) -> str | None:
        """The commit that took it, if upstream has at most edited it since."""
        return None if self.reverted_by else self.taken_by


@dataclass
class _Survey:
    # Newest first.
    upstream: dict[str, Commit]
    paths: dict[str, frozenset[str]]
    similar: dict[str, list[str]] = field(default_factory=dict)
    # Patch-ids without context.
    line_ids: dict[str, str] = field(default_factory=dict)
    verdicts: dict[str, UpstreamVerdict] = field(default_factory=dict)


def _begun(repo: Repository) -> dict[tuple[str, ...], tuple[Future[dict[str, Difference]], Future[_Survey]]]:
    """The surveys of this command. A plan needs the same survey as its forecast."""
    return {}


class UpstreamChanges:
    """The commits from `base` to `onto`. They are compared with `patches` while the replay gets going."""

    def __init__(self, repo: Repository, base: str, onto: str, patches: Sequence[Commit]):
        self._repo, self._onto = repo, onto
        begun, key = repo.shared(_begun), (base, onto, *(patch.oid for patch in patches))
        if key not in begun:
            own = repo.background.submit(diffs.of_commits, repo, patches)
            begun[key] = own, repo.background.submit(_survey, repo, base, onto, patches, own.result)
        self.differences, self._survey = begun[key]

    def paths(self, patch: Commit) -> frozenset[str]:
        known = self.differences.result()  # It lacks the hand edits of a patch that a command makes.
        return frozenset((known.get(patch.oid) or diffs.of_commits(self._repo, [patch])[patch.oid]).files)

    def known_paths(self) -> dict[str, frozenset[str]]:
        return self._survey.result().paths

    def verdict(self, patch: Commit) -> UpstreamVerdict:
        survey = self._survey.result()
        if patch.oid not in survey.verdicts:
            similar = survey.similar.get(patch.oid, [])
            taker = next((oid for oid in similar if self._took(survey.upstream[oid], patch)), None)
            survey.verdicts[patch.oid] = UpstreamVerdict(taker, taker and self._reverter(taker), similar)
        return survey.verdicts[patch.oid]

    def has(self, holder: str, patch: Commit) -> bool:
        return has_change(self._repo, holder, patch.oid, since=new_root.tree_below(self._repo, patch))

    def still_has(self, patch: Commit) -> bool:
        return bool(self.verdict(patch).kept_from or self.has(self._onto, patch))

    def containing(self, patch: Commit) -> str | None:
        """The upstream commit from which on `patch` has nothing left to change."""
        survey, paths = self._survey.result(), self.paths(patch)
        if self.has(self._onto, patch):
            touching = (commit for oid, commit in survey.upstream.items() if survey.paths[oid] & paths)
            for commit in islice(touching, _SEARCH_LIMIT):
                if self.has(commit.oid, patch) and not self.has(commit.parents[0], patch):
                    return commit.oid
        # A patch that leans on the fork's other patches applies to no tree of upstream's.
        lines = survey.line_ids.get(patch.oid)
        twins = (oid for oid in survey.similar.get(patch.oid, ()) if survey.line_ids.get(oid) == lines)
        return next((oid for oid in twins if lines and not self._reverter(oid)), None)

    def _took(self, commit: Commit, patch: Commit) -> bool:
        """By a merge, since a patch-id does not tell two places with the same lines apart."""
        repo, before = self._repo, new_root.tree_below(self._repo, commit)
        place = repo.shared(Attributes).by_lines
        merge = repo.shared(Merger).merge(new_root.tree_below(repo, patch), before, patch.tree, place=place)
        return merge.clean and merge.tree == commit.tree != before

    def _reverter(self, taker: str) -> str | None:
        survey = self._survey.result()
        if self.has(self._onto, commit := survey.upstream[taker]):
            return None
        return backouts.first(self._repo, commit, survey.paths[taker], self._onto)


def in_base(repo: Repository, old: str, patches: Sequence[Patch], new: str) -> set[str]:
    """The ids of those of `patches` on the base `old` whose change the base `new` has."""
    found = commits.read_many(repo, [patch.commit for patch in patches])
    upstream = UpstreamChanges(repo, old, new, found)
    # A patch that only takes back another has nothing for a base to have.
    pairs = zip(patches, found, strict=True) if old != new else ()
    return {
        patch.id for patch, commit in pairs if upstream.still_has(commit) and not upstream.has(old, commit)
    }


def _survey(
    repo: Repository,
    base: str,
    onto: str,
    patches: Sequence[Commit],
    own: Callable[[], dict[str, Difference]],
) -> _Survey:
    oids = history.walk(repo, [onto], [base], "--no-merges", "--min-parents=1") if onto != base else []
    survey = _Survey(
        upstream={commit.oid: commit for commit in commits.read_many(repo, oids)},
        paths=diffs.changed_paths(repo, oids) | {oid: frozenset(each.files) for oid, each in own().items()},
    )
    paths = survey.paths
    # Only commits that change the same paths can have the same patch-id, and diffs are the costly part.
    shared = {paths[oid] for oid in oids} & {paths[patch.oid] for patch in patches}
    survey.line_ids = lines = diffs.patch_ids(
        repo, [oid for oid, changed in paths.items() if changed in shared], context=0
    )
    index: defaultdict[object, list[Commit]] = defaultdict(list)
    for commit in survey.upstream.values():
        for key in {lines.get(commit.oid), commit.subject.casefold(), commit.author} - {None, ""}:
            index[key].append(commit)
        for origin in _PICKED_FROM.findall(commit.message):
            index[origin].append(commit)
    for patch in patches:
        found = {commit.oid for key in (lines.get(patch.oid), patch.oid) for commit in index.get(key, ())}
        found |= survey.upstream.keys() & _PICKED_FROM.findall(patch.message)
        namesakes = index.get(patch.subject.casefold(), [])
        telling = len(namesakes) <= _COMMON_SUBJECT
        found |= {
            commit.oid
            for commit in namesakes
            if paths[commit.oid] == paths[patch.oid]
            or (telling and (paths[commit.oid] & paths[patch.oid] or commit.author_name == patch.author_name))
        }
        found |= {
            commit.oid
            for commit in index.get(patch.author, ())
            if commit.oid not in found
            and paths[commit.oid] & paths[patch.oid]
            and diffs.added_lines(repo, commit.oid) & diffs.added_lines(repo, patch.oid)
        }
        if found and paths[patch.oid]:
            survey.similar[patch.oid] = [oid for oid in oids if oid in found]
    return survey
