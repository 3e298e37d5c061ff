"""What is compared: the base, the branches, and each worktree's uncommitted work."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from git_agentscm.core.base import REMOTES, Base, Ref, branch_name, short
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, refs
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.checkout.uncommitted import Checkout, UncommittedWork
from git_agentscm.git.errors import Error, count, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import namespace

ACTIVE_DAYS = 14


class Skipped(NamedTuple):
    id: str
    reason: str
    message: str


class Item(NamedTuple):
    """`tip` is what gets merged. For a worktree that is a snapshot on top of `commit`, its HEAD."""

    id: str
    kind: Literal["branch", "draft", "worktree"]
    commit: str
    tip: str
    time: int
    refs: tuple[str, ...] = ()
    worktree: str | None = None
    mine: bool = False
    # Another item answers for the commits, so only what is uncommitted counts.
    only_uncommitted: bool = False
    # The branch that a draft was made from.
    branch: str | None = None


def branches(
    repo: Repository, known: dict[str, Ref], wanted: Sequence[str], days: int, checkouts: Sequence[Checkout]
) -> tuple[list[Item], list[Item]]:
    """One item for each commit that branches point to: those that are active or named, and the rest."""
    ours = tuple(branch_name(p) + "/" for p in namespace.candidates(repo) if p.startswith(refs.HEADS))
    chosen = {
        name: ref for name, ref in known.items() if not ref.target and not branch_name(name).startswith(ours)
    }
    named: dict[str, Ref] = {}
    if wanted:
        chosen, named = _select(repo, chosen, wanted)
    elif upstreams := _upstreams(repo):
        chosen = {name: ref for name, ref in chosen.items() if not name.startswith(upstreams)}
    places = {checkout.branch: checkout.path for checkout in checkouts}
    found: dict[str, Item] = {}
    # The first name becomes the id: the one checked out here, else a local one.
    for name in sorted(chosen, key=lambda name: (places.get(name) != repo.cwd, name)):
        commit, when, _ = chosen[name]
        clash = name.startswith(REMOTES) and refs.HEADS + short(name) in known
        item = found.setdefault(
            commit, Item(("remotes/" if clash else "") + short(name), "branch", commit, commit, when)
        )
        if name in places and not item.worktree:
            item = item._replace(worktree=str(places[name]), mine=places[name] == repo.cwd)
        found[commit] = item._replace(refs=(*item.refs, name)) if name.startswith("refs/") else item
    always, since = {ref.commit for ref in named.values()}, cutoff(days)
    active = [item for item in found.values() if item.time >= since or item.commit in always]
    return active, [item for item in found.values() if item.time < since and item.commit not in always]


def of_name(name: str, items: Sequence[Item], checkouts: Sequence[Checkout]) -> list[Item]:
    """An id changes when a branch gets a second name, or work is committed, so any name of an item will do.

    A worktree is its uncommitted work, if it has any, and then the branch under that.
    """
    found = [item for item in items if item.id == name]
    others = [item for item in items if item.kind != "worktree"]
    if heads := [each.head for each in checkouts if name == f"worktree:{each.path}"]:
        return found + [item for item in others if item.commit in heads]
    branch = name.removeprefix("draft:")
    spellings = (refs.HEADS + branch, REMOTES + branch, f"refs/{name}", name)
    return found or [item for ref in spellings for item in others if ref in item.refs][:1]


def _upstreams(repo: Repository) -> tuple[str, ...]:
    """Where a fork has upstream's branches. A series is rebased onto those, and they never land here."""
    bound = binding.everywhere(repo).values()
    own = {binding.downstream(repo, each) for each in bound}
    return tuple(f"{REMOTES}{each.upstream_remote}/" for each in bound if each.upstream_remote not in own)


def cutoff(days: int) -> float:
    return time.time() - days * 86400 if days else float("-inf")


def _select(
    repo: Repository, known: dict[str, Ref], wanted: Sequence[str]
) -> tuple[dict[str, Ref], dict[str, Ref]]:
    """All that `wanted` matches, and the part of it that was named exactly."""
    from fnmatch import fnmatchcase

    matched: dict[str, Ref] = {}
    named: dict[str, Ref] = {}
    for text in wanted:
        if name := next((r for r in (text, refs.HEADS + text, REMOTES + text) if r in known), None):
            named[name] = known[name]
            continue
        globs = (text, f"{text.rstrip('/')}/*")
        some = {
            n: ref for n, ref in known.items() if any(fnmatchcase(f, g) for f in (n, short(n)) for g in globs)
        }
        if some:
            matched |= some
        elif commit := repo.resolve(text):
            named[text] = Ref(commit, commits.read(repo, commit).time, "")
        else:
            raise invalid("refs", f"{text} matches no branch, and names no commit", "git branch --all")
    return matched | named, named


def worktrees(
    repo: Repository, checkouts: Sequence[Checkout], covered: set[str], days: int
) -> tuple[list[Item], list[Skipped]]:
    """`covered` are the tips of the branches that are items. A detached HEAD's own commits are work too."""
    found, skipped = [], []
    for checkout, work in zip(checkouts, repo.map(lambda each: _work(repo, each), checkouts), strict=True):
        name = f"worktree:{checkout.path}"
        if isinstance(work, Skipped):
            skipped.append(work._replace(id=name))
            continue
        if work.too_large:
            limit = f"{uncommitted.LARGEST_UNTRACKED >> 20} MiB"
            skipped.append(
                Skipped(name, "large_files", f"untracked and over {limit}: {', '.join(work.too_large)}")
            )
        assert checkout.head
        head = commits.read(repo, checkout.head)
        tree = uncommitted.combined(repo, work, head.tree) if work.tree else head.tree
        detached = not checkout.branch and head.oid not in covered and head.time >= cutoff(days)
        if tree != head.tree or detached:
            found.append(of_tree(repo, checkout, tree, only_uncommitted=head.oid in covered))
    return found, skipped


def of_tree(repo: Repository, checkout: Checkout, tree: str, *, only_uncommitted: bool) -> Item:
    assert checkout.head
    head = commits.read(repo, checkout.head)
    # The same work in the same place is always the same commit, and so is found in the cache.
    writer = commits.Writer(repo, b"snapshot <> %d +0000" % (head.time + 1))
    return Item(
        id=f"worktree:{checkout.path}",
        kind="worktree",
        commit=head.oid,
        tip=writer.create(tree, [head.oid], f"{checkout.path}\n"),
        time=int(time.time()),
        refs=(checkout.branch,) if checkout.branch else (),
        worktree=str(checkout.path),
        mine=checkout.path == repo.cwd,
        only_uncommitted=only_uncommitted,
    )


def _work(repo: Repository, checkout: Checkout) -> UncommittedWork | Skipped:
    if checkout.path != repo.cwd and not (checkout.path / ".git").exists():
        return Skipped("", "missing", "its folder is gone; `git worktree prune` forgets it")
    if not checkout.head:
        return Skipped("", "unborn", "its branch has no commit yet")
    try:
        work = uncommitted.read(repo, checkout)
    except Error as error:
        return Skipped("", "unreadable", "; ".join([error.message, *error.causes[-1:]]))
    except OSError as error:
        return Skipped("", "unreadable", str(error))
    if work.unmerged:
        return Skipped(
            "", "unmerged", f"it is in the middle of a conflict, in {count(len(work.unmerged), 'file')}"
        )
    return work


# Given the base, the refs, the branches' items and the days that count as active: what else can land there.
DraftFinder = Callable[[Repository, Base, Mapping[str, Ref], Sequence[Item], int], list[Item]]
