"""Turning a list of patches into the steps that rebuild a branch with its merges.

Commands think of a series as a list. Here the list's changes are made in the branch's shape, and whatever
keeps its parents is left as it is.
"""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from git_agentscm.git import commits, history
from git_agentscm.git.merging import remerge
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import new_root
from git_agentscm.series.model.operation import PatchFate, Todo
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Patch, Series
from git_agentscm.series.model.shape import Shape
from git_agentscm.series.rewrite.upstreamed import UpstreamChanges

_AMENDED = "Keep what was amended into a merge that only made the branch fast-forward\n"


class Beside(NamedTuple):
    """Where a patch was asked to go, which also says in which topic.

    `kept` means where the shape has it, and `listed` where the list has it.
    """

    side: Literal["before", "after", "top", "kept", "listed"]
    other: str = ""


class Steps(NamedTuple):
    """`head` is where the first of `todo` goes, or the tip if there is none. `placed` is by node."""

    done: list[PatchFate]
    todo: list[Todo]
    head: str
    placed: Mapping[str, str] = {}


def bookkeeping_on_top(todo: Sequence[Todo], *versions: Series) -> dict[str, Beside]:
    patches = (item.patch for item in todo)
    return {p.id: Beside("top") for p in patches if any(series.is_bookkeeping(p) for series in versions)}


def footings_that_move(
    repo: Repository, shape: Shape, own: OwnCommits, patches: Sequence[Patch], onto: str, *, every: bool
) -> set[str]:
    """As in `git rebase --rebase-merges`, a topic that was begun on another commit of upstream's stays there.
    But it moves too if the new base lacks that commit, or upstream ever took one of its patches.
    """
    parents = {each for above in shape.parents.values() for each in above}
    footings = parents - {*shape.parents, new_root.of(repo)}
    moving = footings if every else footings & {own.base, shape.first_parents(shape.tip)[-1]}
    moving |= {footing for footing in footings - moving if not history.reaches(repo, [onto], footing)}
    roots = (
        {patch.commit: shape.first_parents(patch.id)[-1] for patch in patches} if footings - moving else {}
    )
    if staying := [commit for commit in own.commits if roots.get(commit.oid) in footings - moving]:
        oldest = history.common_ancestor(repo, own.footings) or own.base
        upstream = UpstreamChanges(repo, oldest, onto, staying)
        moving |= {roots[commit.oid] for commit in staying if upstream.verdict(commit).taken_by}
    return moving


def steps(repo: Repository, shape: Shape, todo: Sequence[Todo], beside: Mapping[str, Beside]) -> Steps:
    """Changes `shape`. What `todo` has for a merge is folded into it."""
    entries = {key: list(group) for key, group in groupby(todo, lambda item: item.patch.id)}
    late = {key: entries.pop(key) for key in shape.merges if key in entries}
    _arrange(shape, list(entries), beside)
    done, placed, topics = [], dict[str, str](), shape.topic_names()
    for node in shape.order():
        own = entries.get(node) or late.get(node) or []
        if not own and (merge := shape.merges.get(node)):
            own = [Todo.of(merge)]
        parents = tuple(placed.get(each, each) for each in shape.parents[node])
        if not own:  # A joint stays only while all below it does.
            if commits.read(repo, node).parents[0] == parents[0]:
                placed[node] = node
            else:
                shape.remove(node)
        elif (
            not own[1:]
            and own[0].is_as_it_was
            and new_root.below(repo, commits.read(repo, own[0].source))[: len(parents)] == parents
        ):
            placed[node] = own[0].source
            facts = {"new_commit": own[0].source, "topic": topics.get(node), "is_merge": node in shape.merges}
            done.append(PatchFate.model_validate(dict(own[0].patch) | facts | {"fate": "clean"}))
    waiting = [node for node in shape.order() if node not in placed]
    old = commits.read_many(repo, [shape.merges[node].commit for node in waiting if shape.parents[node][1:]])
    changes, result = remerge.own_changes(repo, old), list[Todo]()
    for node in waiting:
        below, *others = shape.parents[node]
        first, *rest = entries.get(node) or _of_merge(repo, shape.merges[node], others, changes)
        if node in late:
            first, rest = first.replacing(words=late[node][0].words), rest + late[node]
        on = None if result and result[-1].patch.id == below else below
        result += [first.replacing(on=on, topic=topics.get(node)), *rest]
    start = result[0].on if result else shape.tip
    assert start
    return Steps(done, result, placed.get(start, start), placed)


def _of_merge(repo: Repository, merge: Patch, others: list[str], changes: Mapping[str, str]) -> list[Todo]:
    if not others:
        old = commits.read(repo, merge.commit)
        change = commits.private_writer(repo).copy(old.saying(_AMENDED), old.tree, old.parents[:1])
        return [Todo(patch=merge.replacing(subject=_AMENDED.strip()), source=change, is_merge=True)]
    joins = [
        Todo(patch=merge, source=merge.commit, joins=other, is_merge=True, folds=number > 0)
        for number, other in enumerate(others)
    ]
    own = changes.get(merge.commit)
    return [*joins, Todo(patch=merge, source=own, is_merge=True, folds=True)] if own else joins


def _arrange(shape: Shape, wanted: list[str], beside: Mapping[str, Beside]) -> None:
    """Takes out the patches that are gone or have moved, and puts in those that have moved or are new."""
    present = [node for node in shape.order() if node not in shape.merges and node not in shape.joints]
    old, new = ([key for key in each if key not in beside] for each in (present, wanted))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    staying = {key for start, _, size in blocks for key in old[start : start + size]}
    staying |= {key for key in present if key in wanted and beside.get(key) == Beside("kept")}
    for key in present:
        if key not in staying:
            shape.remove(key)
    for number, key in enumerate(wanted):
        if key in staying:
            continue
        side, other = beside.get(key, Beside("listed"))
        if side == "before" and other in shape.parents:
            shape.put_before(key, other)
        elif side == "after" and other in shape.parents:
            shape.put_after(key, other)
        elif side == "top" or staying.isdisjoint(wanted[number:]):
            shape.put_after(key, shape.tip)
        else:
            shape.put_after(key, _end_of(shape, wanted[number - 1] if number else None))


def _end_of(shape: Shape, patch: str | None) -> str:
    """The patch, or the merges that close its topic if it is the last there. For None, the base."""
    order = shape.order()
    following = order[order.index(patch) + 1 :] if patch else order
    closing = list(takewhile(lambda node: node in shape.merges or node in shape.joints, following))
    if closing:
        return closing[-1]
    return patch or shape.first_parents(shape.tip)[-1]
