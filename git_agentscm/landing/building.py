"""The commit that landing would make the target's tip. No ref moves."""

from typing import NamedTuple

from git_agentscm.errors import Error, count
from git_agentscm.git import commits, history, picking
from git_agentscm.git.commits import Writer
from git_agentscm.git.merge import Merge, Merger
from git_agentscm.landing.arrivals import Arrival, Part
from git_agentscm.landing.outcomes import SetAside
from git_agentscm.landing.rules import Strategy
from git_agentscm.review import approvals, revising
from git_agentscm.review.authority import Authority

TRAILER = "Agentscm-Review"


class Built(NamedTuple):
    commit: str
    tree: str


class Builder:
    def __init__(self, authority: Authority, writer: Writer, strategy: Strategy) -> None:
        self._authority, self._repo = authority, authority.repo
        self._writer, self._strategy = writer, strategy
        self._merger = Merger(self._repo)

    def build(self, arrival: Arrival, tip: str | None) -> Built | None:
        """None if `tip` has all that would land."""
        if self._authority.is_memory:
            return self._documents(arrival, tip)
        assert tip
        built = Built(tip, commits.tree_of(self._repo, tip))
        for part in arrival.parts:
            built = self._add(arrival, part, built)
        return built if built.commit != tip else None

    def _documents(self, arrival: Arrival, tip: str | None) -> Built:
        review, authority = arrival.review, self._authority
        assert review
        tree = approvals.replayed(authority, review.revisions, authority.tree(tip))
        if tree is None:
            raise SetAside("conflict", "it conflicts with the memory as that now is, or is damaged")
        said = review.submission[1]
        words = _with_trailers(revising.message(str(said.title), said.body), arrival)
        author = commits.read(self._repo, arrival.parts[0].head).author
        return Built(self._writer.create(tree, [tip] if tip else [], words, author), tree)

    def _add(self, arrival: Arrival, part: Part, onto: Built) -> Built:
        merge = self._merge(onto.commit, part.head)
        if merge.clean and merge.tree == onto.tree and self._adds_nothing(part, onto):
            return onto
        if self._strategy == "rebase":
            return self._rebased(part, onto, merge)
        if not merge.clean:
            raise self._conflict(merge, "it")
        if self._strategy == "squash":
            return Built(self._squashed(arrival, part, onto.commit, merge.tree), merge.tree)
        what = f"branch '{part.branch}'" if part.branch else part.draft or arrival.name
        into = f" into {self._authority.name}" * (self._authority.name not in ("main", "master"))
        body = revising.message(part.title, part.description).strip() if part.title else None
        words = revising.message(f"Merge {what}{into}", body)
        parents = [onto.commit, part.head]
        return Built(self._writer.create(merge.tree, parents, _with_trailers(words, arrival)), merge.tree)

    def _adds_nothing(self, part: Part, onto: Built) -> bool:
        """A merge also brings history."""
        return self._strategy != "merge" or history.reaches(self._repo, [onto.commit], part.head)

    def _merge(self, ours: str, theirs: str) -> Merge:
        try:
            return self._merger.of_commits(ours, theirs)
        except Error as error:
            if error.code != "subprocess_failed":
                raise
            if history.common_ancestor(self._repo, [ours, theirs]):
                raise SetAside(
                    "cannot_merge", f"git could not merge it: {' '.join(error.causes[-1:])}"
                ) from None
            problem = f"it has no history in common with {self._authority.name}"
            deepen = "git fetch --unshallow" if self._repo.shallow else None
            raise SetAside(
                "cannot_merge", problem + " in this shallow clone" * bool(deepen), deepen
            ) from None

    def _conflict(self, merge: Merge, what: str) -> SetAside:
        where = f" in {count(len(merge.paths), 'file')}" * bool(merge.paths)
        return SetAside("conflict", f"{what} conflicts with {self._authority.name}{where}", paths=merge.paths)

    def _rebased(self, part: Part, onto: Built, merge: Merge) -> Built:
        picked = picking.pick_all(self._repo, self._merger, self._writer, onto.commit, part.head, onto.commit)
        if picked.stopped:
            commit, failed = picked.stopped
            raise self._conflict(failed, f"its commit {commit.oid[:10]}, {commit.subject[:80]},")
        if picked.merges and (not merge.clean or merge.tree != picked.tree):
            problem = "its merge commits have changes that a rebase would lose; land it by merge or squash"
            raise SetAside("cannot_merge", problem)
        return Built(picked.head, picked.tree)

    def _squashed(self, arrival: Arrival, part: Part, tip: str, tree: str) -> str:
        every = commits.read_many(self._repo, history.walk(self._repo, [part.head], [tip], "--reverse"))
        own = [commit for commit in every if len(commit.parents) < 2] or every
        first = own[0]
        if len(own) == 1:
            said = first.saying(_with_trailers(first.message, arrival)) if arrival.review else first
            return self._writer.copy(said, tree, [tip])
        messages = [f"* {commit.message.strip()}" for commit in own]
        body = "\n\n".join(filter(None, [part.description, *messages]))
        others = dict.fromkeys(c.author_name for c in own if c.author_name != first.author_name)
        words = _with_trailers(
            revising.message(part.title or first.subject, body),
            arrival,
            *(f"Co-authored-by: {o}" for o in others),
        )
        return self._writer.create(tree, [tip], words, first.author)


def _with_trailers(message: str, arrival: Arrival, *more: str) -> str:
    rows = [*more, *([f"{TRAILER}: {arrival.review.id}"] if arrival.review else [])]
    if not rows:
        return message
    *before, last = message.rstrip().split("\n\n")
    continues = before and all(": " in row and " " not in row.partition(": ")[0] for row in last.split("\n"))
    return message.rstrip() + ("\n" if continues else "\n\n") + "".join(f"{row}\n" for row in rows)
