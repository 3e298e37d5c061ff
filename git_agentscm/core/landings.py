"""Branches that landed by squash or rebase, as `land` or the forge recorded it.

Git would merge such a branch, or one that is stacked on it, from its old fork point. So it is given a
stand-in for the target, which also has the landed commits as parents, as it would after a merge.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from git_agentscm.git import commits, diffs, history, refs
from git_agentscm.git.merging.containment import has_change, lacks_part
from git_agentscm.git.repository import Repository
from git_agentscm.store import unions

# `git commit --amend` keeps the header, so a record counts only on a commit with the tree that it names.
_RECORD = re.compile(
    rb"(?ms)^tree (?P<tree>\w+)$.*^%s (?P<head>[0-9a-f]{40,64}) (?P<before>[0-9a-f]{40,64}) (?P=tree)$"
    % commits.LANDED
)


class Landing(NamedTuple):
    """The target went from `before` to `commit` by taking in `head`."""

    commit: str
    head: str
    before: str


def record(head: str, before: str, tree: str) -> tuple[bytes, bytes]:
    """The header for a landing's last commit."""
    return commits.LANDED, f"{head} {before} {tree}".encode()


def recorded_in(repo: Repository, commit: str) -> Landing | None:
    said = _RECORD.search(repo.objects.read(commit).partition(b"\n\n")[0])
    return Landing(commit, said["head"].decode(), said["before"].decode()) if said else None


def has_landed(repo: Repository, target: str, tip: str) -> bool:
    """Whether landing `tip` would bring the commit `target` nothing."""
    if not history.common_ancestor(repo, [target, tip]):
        return False
    return has_change(repo, Landings(repo, target).stand_in([tip]), tip)


class Landings:
    def __init__(self, repo: Repository, target: str, answers: dict[str, Any] | None = None) -> None:
        """`answers` are those that an earlier command found for this target."""
        self._repo, self._target = repo, target
        self.answers = dict(answers or {})
        self._known: set[Landing] = set()
        # For each commit that the target lacks, the landings that took it in, oldest first.
        self._takers: defaultdict[str, list[Landing]] = defaultdict(list)

    def note(self, landings: Sequence[Landing]) -> None:
        """Also for those that a queue has built on the target."""
        new = [each for each in landings if each not in self._known]
        self._known.update(new)
        graph = self._beyond([each.head for each in new]) if new else {}
        for landing in new:
            waiting = [landing.head]
            while waiting:
                if (commit := waiting.pop()) in graph and landing not in self._takers[commit][-1:]:
                    self._takers[commit].append(landing)
                    waiting += graph[commit]

    def stand_in(self, tips: Sequence[str], onto: str | None = None) -> str:
        """What to merge `tips` into, in place of the target or of a commit that a queue has built on it."""
        onto, own = onto or self._target, self._beyond(tips)
        self.note(self._recorded({parent for some in own.values() for parent in some} - own.keys()))
        # Git need not walk through a queue's commits to find that they have nothing of these tips.
        is_related = any(self._takers[commit] for commit in own)
        parents = [onto, *self._taken(own, tips, onto)] if is_related else [self._target]
        if parents == [onto]:
            return onto
        real = commits.read(self._repo, onto)
        return commits.Writer(self._repo, real.header(b"committer")).create(real.tree, parents, "")

    def _beyond(self, tips: Sequence[str]) -> dict[str, list[str]]:
        """A head that has landed may never have been in this clone."""
        return history.parents(self._repo, tips, [self._target], "--ignore-missing", "--missing=allow-any")

    def _taken(self, own: dict[str, list[str]], tips: Sequence[str], onto: str) -> Iterator[str]:
        """The latest of the tips' own commits that a landing took in, and that `onto` still has."""
        covered, void = set[str](), set[Landing]()
        holders = defaultdict(set, {tip: {tip} for tip in tips})
        for commit, parents in own.items():
            for landing in reversed(self._takers[commit]):
                if commit in covered or landing in void:
                    continue
                if self._counts(landing, onto, commit, holders[commit]):
                    covered.add(commit)
                    yield commit
                else:
                    void.add(landing)
            covered.update(parents if commit in covered else ())
            for parent in parents:
                holders[parent] |= holders[commit]

    def _counts(self, landing: Landing, onto: str, commit: str, holders: set[str]) -> bool:
        """For the tips in `holders`, which have `commit`. One that has merged the landing needs no help. One
        that has nothing more lands again if any part of it has been taken out.
        """
        repo, whole = self._repo, commit in holders
        if not whole and all(history.reaches(repo, [tip], landing.commit) for tip in holders):
            return False
        if (key := f"{onto} {' '.join(landing)} {whole}") not in self.answers:
            self.answers[key] = (
                history.reaches(repo, [onto], landing.commit)
                and not (whole and lacks_part(repo, onto, landing.head))
                and not _was_rolled_back(repo, landing, onto)
            )
        return bool(self.answers[key])

    def _recorded(self, footings: set[str]) -> list[Landing]:
        """Those since these commits of the target, oldest first."""
        repo, forge = self._repo, refs.get(self._repo, unions.PUBLICATIONS)
        if footings <= {self._target}:
            return []
        if (key := f"{forge} {' '.join(sorted(footings))}") not in self.answers:
            stop = history.common_ancestor(repo, sorted(footings))
            options = ("--header", "--reverse", "--min-parents=1", "--max-parents=1")
            span = [self._target, *([f"^{stop}"] if stop else [])]
            output = repo.run("rev-list", *options, *span, "--", env={"GIT_FLUSH": "0"})
            merged, found = _merged_requests(repo, forge), []
            for raw in output.split(b"\0")[:-1] if merged or commits.LANDED in output else ():
                headers = raw.partition(b"\n\n")[0]
                commit = headers.partition(b"\n")[0].decode()
                if said := _RECORD.search(headers):
                    found.append((commit, said["head"].decode(), said["before"].decode()))
                elif commit in merged:
                    found.append((commit, merged[commit], commits.read(repo, commit).parents[0]))
            self.answers[key] = found
        return [Landing(*row) for row in self.answers[key]]


def _merged_requests(repo: Repository, publications: str | None) -> dict[str, str]:
    """The head of each, by the commit that the forge made of it."""
    if not publications:
        return {}
    from git_agentscm.store import events
    from git_agentscm.store.model import Oid, Open

    class Request(Open):
        head_sha: Oid | None = None
        merge_commit: Oid | None = None

    class Reading(events.Event):
        request: Request = Request()

    log = events.read(repo, publications, "publications", Reading)
    requests = (event.request for some in log.subjects.values() for event in some.values())
    return {each.merge_commit: each.head_sha for each in requests if each.merge_commit and each.head_sha}


def _was_rolled_back(repo: Repository, landing: Landing, onto: str) -> bool:
    """Whether some later commit had nothing left of it, unless all of it is back. An edit is no rollback."""
    commit, _, before = landing
    if not repo.objects.info(f"{before}^{{commit}}"):
        return True
    if has_change(repo, onto, commit, since=before):
        return False
    # A few paths find the commits, and many would only slow the walk.
    paths = [change.path for change in diffs.between(repo, before, commit)][:200]
    later = repo.rows("--literal-pathspecs", "rev-list", "--ancestry-path", onto, f"^{commit}", "--", *paths)
    return any(has_nothing_of(repo, landing, each) for each in (onto, *later))


def has_nothing_of(repo: Repository, landing: Landing, holder: str) -> bool:
    """Lines of the landing that were edited tell nothing, so its other lines decide."""
    commit, _, before = landing
    if lacks_part(repo, holder, before, since=commit):
        return False
    return has_change(repo, holder, before, since=commit) or lacks_part(repo, holder, commit, since=before)
