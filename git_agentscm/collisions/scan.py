"""One scan: choose the items, land each on the base, and judge the pairs that overlap."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from git_agentscm.collisions.base_merge import BaseMerge, BaseMerger
from git_agentscm.collisions.cache import Cache
from git_agentscm.collisions.items import (
    ACTIVE_DAYS,
    DraftFinder,
    Item,
    Skipped,
    branches,
    of_name,
    of_tree,
    worktrees,
)
from git_agentscm.collisions.overlap import Index, Overlap
from git_agentscm.collisions.pairs import PairJudge, PairVerdict
from git_agentscm.collisions.shared_commits import SharedCommits, members
from git_agentscm.core.base import Base, Ref, branch_name, find_base, listing, short
from git_agentscm.core.landings import Landings
from git_agentscm.git import refs
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.checkout.uncommitted import Checkout
from git_agentscm.git.repository import Repository

MAX_PAIRS = 50_000


class ScanRequest(NamedTuple):
    """With `staged`, this worktree is its index alone, and is all that is `mine`.

    With `everything`, neither `mine` nor `wanted` leaves an item out. What is `named` is never too old.
    """

    drafts: DraftFinder
    base: str | None = None
    refs: Sequence[str] = ()
    active_days: int = ACTIVE_DAYS
    worktrees: bool = False
    staged: bool = False
    mine: bool = False
    wanted: Callable[[str], bool] | None = None
    timeout: float = float("inf")
    max_pairs: int = MAX_PAIRS
    everything: bool = False
    named: Sequence[str] = ()


class FoundCollision(NamedTuple):
    items: tuple[Item, Item]
    shared: list[str]
    verdict: PairVerdict

    @property
    def ids(self) -> tuple[str, str]:
        return self.items[0].id, self.items[1].id


class ScanReport:
    def __init__(self, base: Base) -> None:
        self.base = base
        # What the items were merged into: the base, with what it took in by squash or rebase as parents.
        self.stand_in = base.commit
        self.items: list[Item] = []
        # By tip.
        self.landings: dict[str, BaseMerge] = {}
        # By id, the items that each is stacked on.
        self.below: dict[str, list[str]] = {}
        # What each name of the request stands for, whether or not it has anything to land.
        self.named: dict[str, list[Item]] = {}
        self.collisions: list[FoundCollision] = []
        self.skipped: list[Skipped] = []
        self.merged: list[str] = []
        self.inactive = 0
        self.truncated = False

    def own_paths(self, item: Item) -> list[str]:
        """What landing it changes; for a worktree, beyond the branch that is an item of its own."""
        landing = self.landings[item.tip]
        if not item.only_uncommitted or item.commit not in self.landings:
            return landing.paths
        before = self.landings[item.commit]
        return [p for p in {*landing.paths, *before.paths} if landing.changes.get(p) != before.changes.get(p)]


def scan(repo: Repository, request: ScanRequest) -> ScanReport:
    """Moves no ref. The caller's quarantine keeps the merges' objects out of the repository."""
    deadline = time.monotonic() + request.timeout
    report, items = _choose(repo, request)
    tips, cache = [item.tip for item in items], Cache(repo, report.base.commit)
    recorded = Landings(repo, report.base.commit, known := cache.get("landings") or {})
    base = report.stand_in = recorded.stand_in(tips)
    if recorded.answers != known:
        cache.put("landings", recorded.answers, ())
    common = SharedCommits(repo, base, tips)
    base_merger = BaseMerger(repo, base, common, cache, deadline)
    needed = [*tips, *common.junctions]
    report.landings = base_merger.landings([tip for tip in needed if not common.in_base(tip)])
    live = _sort_out(report, items, common, base_merger)

    def is_wanted(item: Item) -> bool:
        return not request.wanted or any(map(request.wanted, report.own_paths(item)))

    subjects = sum(
        1 << p for p in members(live) if is_wanted(items[p]) and (items[p].mine or not request.mine)
    )
    found = Index(items, live, common, report.landings).overlaps(subjects)
    overlaps = list(islice(_relevant(repo, request, items, found), request.max_pairs + 1))
    report.truncated |= len(overlaps) > request.max_pairs
    del overlaps[request.max_pairs :]
    verdicts = PairJudge(repo, base, items, report.landings, cache).verdicts(overlaps, base_merger, deadline)
    cache.save()

    shown = live if request.everything else subjects
    for overlap, verdict in zip(overlaps, verdicts, strict=True):
        pair = items[overlap.first], items[overlap.second]
        if verdict.problem:
            report.skipped.append(Skipped(f"{pair[0].id} {pair[1].id}", "merge_failed", verdict.problem))
        report.truncated |= verdict.result == "unknown" and not verdict.problem
        if overlap.shared or verdict.result != "clean":
            report.collisions.append(FoundCollision(pair, overlap.shared, verdict))
            shown |= 1 << overlap.first | 1 << overlap.second
    report.collisions.sort(key=lambda c: (c.verdict.result != "conflict", c.ids))
    report.items = [items[place] for place in members(shown)]
    report.below = {
        items[p].id: [items[q].id for q in members(common.below[p] & shown)] for p in members(shown)
    }
    return report


def _choose(repo: Repository, request: ScanRequest) -> tuple[ScanReport, list[Item]]:
    known, checkouts = listing(repo), uncommitted.checkouts(repo)
    report = ScanReport(find_base(repo, known, request.base))
    items, inactive = branches(repo, known, request.refs, request.active_days, checkouts)
    here = [checkout for checkout in checkouts if checkout.path == repo.cwd and checkout.head]
    if request.mine and here:
        items = _with_head(repo, known, checkouts, items, here[0])
    asked = {item.id for name in request.named for item in of_name(name, [*items, *inactive], checkouts)}
    items += [item for item in inactive if item.id in asked and item not in items]
    chosen = {report.base.commit, *(item.commit for item in items)}
    report.inactive = sum(item.commit not in chosen for item in inactive)
    if not request.refs:
        items += request.drafts(repo, report.base, known, items, 0 if request.named else request.active_days)
    if not request.staged:
        here = []
    if request.worktrees:
        others = [checkout for checkout in checkouts if checkout not in here]
        dirty, report.skipped = worktrees(repo, others, {item.tip for item in items}, request.active_days)
        items += dirty
    if here:
        items = [item._replace(mine=False) for item in items]
        items.append(of_tree(repo, here[0], uncommitted.staged(repo), only_uncommitted=True))
    report.named = {name: of_name(name, items, checkouts) for name in request.named}
    return report, sorted(items, key=lambda item: (item.kind, item.id))


def _with_head(
    repo: Repository, known: dict[str, Ref], checkouts: Sequence[Checkout], items: list[Item], here: Checkout
) -> list[Item]:
    """What is checked out here is an item, even if it is old, detached, or not among the refs that were
    named.
    """
    if all(item.commit != here.head for item in items):
        items = items + branches(repo, known, [here.branch or "HEAD"], 0, checkouts)[0]
    return [item._replace(mine=item.commit == here.head) for item in items]


def _sort_out(
    report: ScanReport, items: Sequence[Item], common: SharedCommits, base_merger: BaseMerger
) -> int:
    """The items that have something to land. The others are recorded as merged or skipped."""
    live = 0
    for place, item in enumerate(items):
        if failure := base_merger.failures.get(item.tip):
            report.skipped.append(Skipped(item.id, *failure))
            report.truncated |= failure.reason == "timeout"
        elif not common.in_base(item.tip) and report.landings[item.tip].result != "merged":
            live |= 1 << place
        elif item.kind == "branch":
            names = [short(ref) for ref in item.refs if branch_name(ref) != report.base.branch]
            report.merged += names[:1] if item.refs else [item.id]
    return live


def _relevant(
    repo: Repository, request: ScanRequest, items: Sequence[Item], found: Iterator[Overlap]
) -> Iterator[Overlap]:
    for overlap in found:
        paths = chain(overlap.shared, *overlap.changed) if overlap.entangled else overlap.shared
        wanted = not request.wanted or any(map(request.wanted, paths))
        pair = items[overlap.first], items[overlap.second]
        if wanted and not has_replaced(repo, *pair) and not has_replaced(repo, *pair[::-1]):
            yield overlap


def has_replaced(repo: Repository, newer: Item, remote: Item) -> bool:
    """Whether `remote` is only what a local branch, or a draft's, was before it was amended or rebased."""
    if remote.kind != "branch":
        return False
    names = {refs.HEADS + branch_name(ref) for ref in remote.refs if not ref.startswith(refs.HEADS)}
    if newer.kind == "draft":
        return f"{refs.HEADS}{newer.branch}" in names and not remote.mine
    return any(remote.commit in refs.reflog(repo, ref) for ref in names.intersection(newer.refs))
