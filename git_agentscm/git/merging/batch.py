"""Many merges of commits at once, spread over the cores. For use after `Repository.quarantine`."""

import os
import time
from collections.abc import Sequence

from git_agentscm.git import commits
from git_agentscm.git.merging.attributes import Attributes, MergeFolder
from git_agentscm.git.merging.merge import Merge, batched, merge_tree, read_merge
from git_agentscm.git.process import lines, readable
from git_agentscm.git.repository import Repository

# `merge-tree --stdin` keeps memory from each merge, so no process gets more than this many.
_CHUNK = 200

# A merge, or why git could not make it. None if the deadline came first.
Outcome = Merge | str | None


def merge_all(repo: Repository, pairs: Sequence[tuple[str, str]], deadline: float) -> list[Outcome]:
    """As `git merge` would merge each pair. `deadline` is a value of `time.monotonic`."""
    made = repo.shared(batched)
    found = _merge_new(repo, [pair for pair in dict.fromkeys(pairs) if pair not in made], deadline)
    made |= {pair: merge for pair, merge in found.items() if isinstance(merge, Merge)}
    return [made.get(pair) or found[pair] for pair in pairs]


def _merge_new(
    repo: Repository, pairs: Sequence[tuple[str, str]], deadline: float
) -> dict[tuple[str, str], Outcome]:
    size = min(_CHUNK, max(2, -(-len(pairs) // repo.cores)))
    attributes, targets = repo.shared(Attributes), dict.fromkeys(ours for ours, _ in pairs)
    places = {ours: attributes.place(commits.tree_of(repo, ours)) for ours in targets}
    groups: dict[MergeFolder, list[tuple[str, str]]] = {}
    for pair in pairs:
        groups.setdefault(places[pair[0]], []).append(pair)
    counts = {at: -(-len(some) // size) for at, some in groups.items()}
    # Dealt out in turn, since neighbours take about equally long.
    chunks = [(at, some[n :: counts[at]]) for at, some in groups.items() for n in range(counts[at])]
    found: dict[tuple[str, str], Outcome] = {}
    command = ("-c", "merge.conflictStyle=merge", *merge_tree(repo))
    outcomes = repo.map(lambda each: _merge(command, *each, deadline), chunks)
    for (_, chunk), done in zip(chunks, outcomes, strict=True):
        found.update(zip(chunk, done, strict=True))
    return found


def _merge(
    command: Sequence[str], place: MergeFolder, pairs: Sequence[tuple[str, str]], deadline: float
) -> list[Outcome]:
    """A pair that fails ends the process, so the rest go to a new one."""
    found: list[Outcome] = []
    while rest := pairs[len(found) :]:
        if time.monotonic() > deadline:
            return found + [None] * len(rest)
        done = place.git.attempt(*place.options, *command, stdin=lines([" ".join(pair) for pair in rest]))
        records = os.fsdecode(done.stdout).split("\0\0")[:-1]
        found += [read_merge(iter([*record.split("\0"), ""])) for record in records]
        if not records:
            found.append(readable(done.stderr).rpartition("\n")[2] or f"git exited with {done.returncode}")
    return found
