"""Walks that a few commits settle. They go through the open `cat-file`, and so start no process."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from git_agentscm.git.commits import read as read_commit
from git_agentscm.git.errors import Error
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository

# After how many commits to look whether they settle the question. More take longer than asking git.
_ROUNDS = (3, 6, 12, 24, 48)
_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PARTIAL = re.compile(r"extensions\.partialclone|remote\..+\.(promisor|partialclonefilter)")
# In a partial clone, git would otherwise fetch each commit that is asked about.
AS_THEY_ARE = ("--missing=allow-any", "--ignore-missing")
_PLAIN = {"--first-parent", "--no-merges", "--min-parents=1", "--reverse", *AS_THEY_ARE}


class Node(NamedTuple):
    tree: str
    parents: list[str]
    time: int = 0


def _reader(repo: Repository) -> Callable[[str], Node]:
    @lru_cache(maxsize=2048)
    def node(oid: str) -> Node:
        commit = read_commit(repo, oid)
        return Node(commit.tree, list(commit.parents), commit.time)

    return node


def _ancestry(nodes: Mapping[str, Node], tips: Iterable[str]) -> set[str]:
    """As far as `nodes` tell, and with the tips."""
    found, waiting = set(), list(tips)
    while waiting:
        if (oid := waiting.pop()) not in found:
            found.add(oid)
            waiting += nodes[oid].parents if oid in nodes else ()
    return found


def _settled(node: Callable[[str], Node], tips: list[str], stops: list[str]) -> dict[str, Node] | None:
    """Clocks only say where to look next. The proof is that whatever is left unread lies below all that was
    found, and so cannot reach any of it.
    """
    read: dict[str, Node] = {}
    waiting = dict.fromkeys([*tips, *stops])
    for size in _ROUNDS:
        while waiting and len(read) < size:
            del waiting[oid := max(waiting, key=lambda each: node(each).time)]
            read[oid] = node(oid)
            waiting |= {parent: None for parent in read[oid].parents if parent not in read}
        own = _ancestry(read, tips) - _ancestry(read, stops)
        lowest = (oid for oid in own if own.isdisjoint(read[oid].parents))
        if own.isdisjoint(waiting) and all(waiting.keys() <= _ancestry(read, [oid]) for oid in lowest):
            return {oid: read[oid] for oid in own}
    return None


def _in_order(own: dict[str, Node], tips: list[str], options: Sequence[str]) -> dict[str, Node]:
    """That of `--topo-order`: the latest tip first, and a merge's last parent before its first."""
    followed = 1 if "--first-parent" in options else None
    children = Counter(parent for node in own.values() for parent in node.parents if not followed)
    heads = [tip for tip in dict.fromkeys(tips) if tip in own and not children[tip]]
    ready, found = sorted(heads, key=lambda tip: -own[tip].time)[::-1], []
    while ready:
        node = own[oid := ready.pop()]
        for parent in node.parents[:followed]:
            children[parent] -= 1
            if parent in own and children[parent] <= 0:
                ready.append(parent)
        hidden_by = "--no-merges" if node.parents[1:] else None if node.parents else "--min-parents=1"
        if hidden_by not in options:
            found.append((oid, node._replace(parents=list(node.parents))))
    return dict(found[::-1] if "--reverse" in options else found)


def nearby(repo: Repository, tips: list[str], stops: list[str], *options: str) -> dict[str, Node] | None:
    """What git would list, or None if git has to be asked."""
    named = [*tips, *stops]
    if repo.shallow or len(named) > _ROUNDS[-2] or not all(map(_ID.fullmatch, named)):
        return None
    if not _PLAIN.issuperset(options) or ("--first-parent" in options and len(tips) > 1):
        return None
    if set(AS_THEY_ARE) & set(options) and any(map(_PARTIAL.fullmatch, repo.settings)):
        return None
    kinds = {oid: info.kind if (info := repo.objects.info(oid)) else None for oid in named}
    if not set(kinds.values()) <= {"commit", None if "--ignore-missing" in options else "commit"}:
        return None
    tips, stops = ([oid for oid in some if kinds[oid]] for some in (tips, stops))
    try:
        own = _settled(repo.shared(_reader), tips, stops)
    except Error as error:
        error.raise_unless("unsupported_repository")  # Git knows whether the missing parent matters.
        return None
    return own and _in_order(own, tips, options)


def present(repo: Repository, oids: set[str]) -> set[str]:
    """The commits that these ids name, also by way of a tag, and that this clone has. None is fetched."""
    if len(oids) > _ROUNDS[-1] or any(map(_PARTIAL.fullmatch, repo.settings)):
        return set(repo.rows("rev-list", *AS_THEY_ARE, "--no-walk", "--stdin", stdin=lines(list(oids))))
    return {info.oid for oid in oids if (info := repo.objects.info(f"{oid}^{{commit}}"))}
