"""How a series' patches and merges descend from one another, as a graph that a rewrite can edit.

A node is a patch by its id, or a merge by an id that survives a rewrite. A parent that is no node is a commit
of upstream's, or the new root. A topic is what a merge brings in besides its first parent.
"""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from git_agentscm.git import commits, text
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import new_root, own_commits
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Patch

_BRANCH = re.compile(r"Merge (?:[\w-]+ ){0,2}'([^']+)'|Merge pull request #\d+ from [^/\s]+/(\S+)")


@dataclass
class Shape:
    parents: dict[str, list[str]]
    # Each has the name of its topic.
    merges: dict[str, Patch]
    # By their commits, the merges that only make the branch a fast-forward. Each has one parent here.
    joints: set[str]
    tip: str

    def order(self) -> list[str]:
        return own_commits.parents_first(self.parents, self.tip)

    def first_parents(self, node: str) -> list[str]:
        """From `node` down to a commit of upstream's, with both."""
        line = [node]
        while line[-1] in self.parents:
            line.append(self.parents[line[-1]][0])
        return line

    def topics(self) -> dict[str, str]:
        """For each node off the main line, the innermost merge that brings it in."""
        found, seen = dict[str, str](), set[str]()
        waiting: list[tuple[str, str | None]] = [(self.tip, None)]
        while waiting:
            start, merge = waiting.pop()
            line = []
            while start in self.parents and start not in seen:
                line.append(start)
                seen.add(start)
                start = self.parents[start][0]
            found |= dict.fromkeys(line, merge) if merge else {}
            # The lowest merge is looked at first, since it was the first to bring its commits.
            waiting += [(side, node) for node in line for side in reversed(self.parents[node][1:])]
        return found

    def topic_names(self) -> dict[str, str]:
        return {node: self.merges[merge].name for node, merge in self.topics().items()}

    def topic_called(self, name: str) -> list[str]:
        """Its nodes, parents first, and then its merge. Empty if there is no such topic."""
        for key, merge in self.merges.items():
            if merge.name == name:
                below = set(own_commits.parents_first(self.parents, self.parents[key][0]))
                nodes = [node for node in own_commits.parents_first(self.parents, key) if node not in below]
                return nodes if nodes[1:] else []
        return []

    def take_topic(self, other: "Shape", topic: list[str], patches: list[str]) -> list[str]:
        """Adds these `patches` of a topic of `other`: on top with its merges, or else at the end of the topic
        as it is here. Returns the nodes that were added.
        """
        if topic[-1] in self.merges:
            for node in patches:
                self.parents[node], self.parents[topic[-1]][-1] = self.parents[topic[-1]][-1:], node
            return patches
        added = [n for n in topic if n in patches or (n in other.merges and n not in self.merges)]
        for node in added:
            lines = map(other.first_parents, other.parents[node])
            self.parents[node] = [next((n for n in line if n in added), self.tip) for line in lines]
        self.merges |= {node: other.merges[node] for node in added if node in other.merges}
        self.tip = topic[-1]
        return added

    def redirect(self, new: Mapping[str, str]) -> None:
        """Whatever rests on a key of `new` rests on its value instead."""
        self.parents = {node: [new.get(each, each) for each in above] for node, above in self.parents.items()}
        self.tip = new.get(self.tip, self.tip)

    def remove(self, node: str) -> None:
        self.redirect({node: self.parents.pop(node)[0]})

    def put_after(self, node: str, other: str) -> None:
        self.redirect({other: node})
        self.parents[node] = [other]

    def put_before(self, node: str, other: str) -> None:
        self.parents[node] = self.parents[other][:1]
        self.parents[other] = [node, *self.parents[other][1:]]

    def put_back(self, node: str, old: "Shape", below: Collection[str] = ()) -> None:
        """Into the topic that it has in `old`, whose merge comes back too, above what it followed there and
        what is to be `below` it.
        """
        earlier = {*own_commits.parents_first(old.parents, node), *below}
        holder, side = [self.tip], 0
        if merge := old.topics().get(node):
            if merge not in self.parents:
                self.put_back(merge, old, below)
            holder = self.parents[merge]
            side = next(n for n, each in enumerate(old.parents[merge]) if node in old.first_parents(each))
        while holder[side] in self.parents and holder[side] not in earlier:
            holder, side = self.parents[holder[side]], 0
        self.parents[node] = [holder[side], *(self._nearest(each, old) for each in old.parents[node][1:])]
        if not merge and holder[side] == self.tip:
            self.tip = node
        holder[side] = node
        if node in old.merges:
            self.merges[node] = old.merges[node]

    def _nearest(self, node: str, other: "Shape") -> str:
        """The first that is here too, down from a node of `other`."""
        return next(e for e in other.first_parents(node) if e in self.parents or e not in other.parents)

    def take_new_topics(self, other: "Shape", old: "Shape", *, published: bool) -> list[str]:
        """Puts on top the merges that `other` has made since `old`, with what they bring and what lies
        between them. Returns the nodes that were added.

        A new patch below those keeps its place if it is under an old one, or `other` is `published`.
        """
        new = [node for node in other.order() if node not in self.parents and node not in old.parents]
        merges, topics, added = other.merges.keys() & set(new), other.topics(), []
        below = takewhile(lambda node: node not in merges and topics.get(node) not in merges, other.order())
        in_place = list(below if published else dropwhile(new.__contains__, reversed(list(below))))
        for node in new if merges else ():
            inside_new = topics.get(node) in merges
            if node in other.joints or not (node in merges or inside_new or node not in topics):
                continue
            self.parents[node] = [self._nearest(parent, other) for parent in other.parents[node]]
            if node in in_place:
                self.put_after(node, self.parents[node][0])
            elif not inside_new:
                self.parents[node][0], self.tip = self.tip, node
            added.append(node)
        self.merges |= {node: other.merges[node] for node in merges}
        return added


def of(repo: Repository, own: OwnCommits, tip: str, patches: Sequence[Patch]) -> Shape:
    ids = {patch.commit: patch.id for patch in patches}
    others = commits.read_many(
        repo, [oid for oid in own_commits.parents_first(own.parents, tip) if oid not in ids]
    )
    # One that has been amended has a change of its own, and so counts as a merge.
    joints = {
        commit.oid
        for commit in others
        if len(above := own.parents[commit.oid]) == 1 and commit.tree == commits.tree_of(repo, above[0])
    }
    taken_ids, taken_names = set(ids.values()), {patch.name for patch in patches}
    merges = {}
    for commit in (each for each in others if each.oid not in joints):
        merge = as_patch(commit)
        ids[commit.oid] = key = text.claim_name(merge.id, taken_ids)
        merges[key] = merge.replacing(id=key, name=text.claim_name(merge.name, taken_names))
    parents = {
        ids.get(oid, oid): [ids.get(each, each) for each in above or [new_root.of(repo)]]
        for oid, above in own.parents.items()
    }
    return Shape(parents, merges, joints, ids.get(tip, tip))


def as_patch(merge: commits.Commit) -> Patch:
    """Its id comes from its author, date and subject, which a rewrite keeps."""
    branch = _BRANCH.match(merge.subject)
    return Patch(
        id="merge-" + hashlib.sha256(merge.author + merge.subject.encode()).hexdigest()[:12],
        name=text.slug(branch[1] or branch[2] if branch else merge.subject),
        commit=merge.oid,
        subject=merge.subject,
    )
