"""The commit that landing would make the target's tip. No ref moves."""

from functools import cached_property
from typing import NamedTuple

from git_agentscm.changes.landing.queue_entries import Part, QueueEntry
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.landing.rules import Strategy
from git_agentscm.changes.review import approvals, records, remote
from git_agentscm.changes.review.authority import Authority
from git_agentscm.core import landings
from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding, outline
from git_agentscm.core.landings import Landing, Landings
from git_agentscm.git import commits, history, hooks, messages, refs
from git_agentscm.git.error_details import Finding
from git_agentscm.git.errors import Error, command_line, count, git_command
from git_agentscm.git.merging import cherry_pick
from git_agentscm.git.merging.containment import differs_beside_conflicts, has_change
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.text import BLANKS
from git_agentscm.resolve.advice import Adviser

TRAILER = "Agentscm-Review"


class Built(NamedTuple):
    commit: str
    tree: str


class Builder:
    def __init__(self, ctx: Context, authority: Authority, strategy: Strategy) -> None:
        self._authority, self._repo = authority, authority.repo
        self._planning, self._strategy = ctx.planning, strategy
        self._writer = commits.private_writer(ctx.repo) if authority.is_memory else ctx.writer(authority.name)
        self._merger = self._repo.shared(Merger)
        self._landings = Landings(self._repo, str(authority.head))

    def build(self, entry: QueueEntry, tip: str | None) -> Built | None:
        """None if `tip` has all that would land."""
        if self._authority.is_memory:
            return self._documents(entry, tip)
        assert tip
        built = Built(tip, commits.tree_of(self._repo, tip))
        try:
            for part in entry.parts:
                before, built = built.commit, self._add(entry, part, built)
                if built.commit != before:
                    self._landings.note([Landing(built.commit, part.head, before)])
        except hooks.HookRefusal as refusal:
            said = Finding("hook_refused", entry.name, refusal.message, output="\n".join(refusal.causes))
            raise SetAside("hook_refused", refusal.message, findings=[said]) from None
        return built if built.commit != tip else None

    def _documents(self, entry: QueueEntry, tip: str | None) -> Built:
        review, authority = entry.review, self._authority
        assert review
        tree = approvals.replayed(authority, review.revisions, authority.tree(tip))
        if tree is None:
            raise SetAside("conflict", "it conflicts with the memory as that now is, or is damaged")
        said = review.submission[1]
        words = self._naming_review(records.message(str(said.title), said.body), entry)
        author = commits.read(self._repo, entry.parts[0].head).author
        return Built(self._writer.create(tree, [tip] if tip else [], words, author), tree)

    def _add(self, entry: QueueEntry, part: Part, onto: Built) -> Built:
        repo, stand_in = self._repo, self._landings.stand_in([part.head], onto.commit)
        self._refuse_replaced(entry, part, stand_in)
        self._refuse_unpushed(entry, part, stand_in)
        self._refuse_unlanded_base(part, stand_in)
        if history.reaches(repo, [stand_in], part.head):
            return onto
        merge = self._authority.standing.settle(self._merge(stand_in, part.head))
        # A merge commit also brings history.
        if merge.clean and merge.tree == onto.tree and self._strategy != "merge":
            if has_change(repo, stand_in, part.head):
                return onto
            cause = "a standing answer" if merge.answers else "a merge driver or attribute"
            raise SetAside("cannot_merge", f"{cause} discards all that it changes")
        if self._strategy == "rebase":
            return self._rebased(part, onto.commit, merge, stand_in)
        if not merge.clean:
            raise self._conflict(merge, "it")
        if self._strategy == "squash":
            return Built(self._squashed(entry, part, onto.commit, merge.tree, stand_in), merge.tree)
        branch = part.branch and repo.shared(refs.renamed).get(part.branch, part.branch)
        what = f"branch '{branch}'" if branch else part.draft or entry.name
        into = f" into {self._authority.name}" if self._authority.name not in ("main", "master") else ""
        body = records.message(part.title, part.description).strip(BLANKS) if part.title else None
        words = records.message(f"Merge {what}{into}", body)
        parents = [onto.commit, part.head]
        return Built(self._writer.create(merge.tree, parents, self._naming_review(words, entry)), merge.tree)

    def _refuse_unlanded_base(self, part: Part, stand_in: str) -> None:
        """Nothing below a draft may come with it."""
        repo, name = self._repo, self._authority.name
        if not part.base or not (below := history.walk(repo, [part.base], [stand_in])):
            return
        if self._has(stand_in, part.base):
            return
        last = commits.read(repo, below[0])
        lacks = f"{count(len(below), 'commit')} that {name} lacks, up to {last.oid[:10]}, {last.subject[:80]}"
        rewritten = self._authority.has_passed(part.base)
        raise SetAside(
            "review_differs",
            f"its review builds on {lacks}; that has to land, or be pushed or fetched, first"
            + (", or rebase the draft" if rewritten else ""),
            command_line("draft", "reconcile", str(part.draft)) if rewritten else None,
        )

    def _refuse_unpushed(self, entry: QueueEntry, part: Part, stand_in: str) -> None:
        """A branch that was begun on them would publish commits that nobody has asked to land."""
        below = [] if part.base else remote.unpushed_below(self._authority, part.head, self._authority.head)
        if below and below[0] == part.head:  # It has landed here, and is now to be pushed.
            return
        if below and not self._has(stand_in, below[0]):
            name, last = self._authority.name, commits.read(self._repo, below[0])
            raise SetAside(
                "cannot_merge",
                f"it builds on {count(len(below), 'unpushed commit')} of {name}, up to {last.oid[:10]}, "
                f"{last.subject[:80]}; push {name} first, or rebase the branch off them",
                git_command("rebase", "--onto", str(self._authority.head)[:12], last.oid[:12], entry.name),
            )

    @cached_property
    def _replaced(self) -> set[str]:
        """Commits that the target's patch series has had, and has rewritten or dropped."""
        repo, bound = self._repo, binding.of_branch(self._repo, self._authority.name)
        series = outline.stored(repo, bound.series) if bound else None
        tips = [each.old_tip for each in series.history if repo.objects.info(each.old_tip)] if series else []
        return set(history.walk(repo, tips, [str(self._authority.head)])) if tips else set()

    def _refuse_replaced(self, entry: QueueEntry, part: Part, stand_in: str) -> None:
        own = history.walk(self._repo, [part.head], [stand_in]) if self._replaced else []
        if fork := next((commit for commit in own if commit in self._replaced), None):
            name = self._authority.name
            rebase = git_command("rebase", "--onto", name, fork[:12], part.branch or entry.name)
            raise SetAside(
                "cannot_merge",
                f"it is based on an old version of the series on {name}, and would bring that back",
                command_line("draft", "reconcile", part.draft) if part.draft else rebase,
            )

    def _has(self, stand_in: str, commit: str) -> bool:
        return self._merge(stand_in, commit).clean and has_change(self._repo, stand_in, commit)

    def _merge(self, ours: str, theirs: str) -> Merge:
        try:
            return self._merger.of_commits(ours, theirs)
        except Error as error:
            error.raise_unless("subprocess_failed")
            said = " ".join(error.causes[-1:])
        if history.common_ancestor(self._repo, [ours, theirs]):
            raise SetAside("cannot_merge", f"git could not merge it: {said}")
        problem = f"it has no history in common with {self._authority.name}"
        deepen = "git fetch --unshallow" if self._repo.shallow else None
        raise SetAside("cannot_merge", problem + (" in this shallow clone" if deepen else ""), deepen)

    def _conflict(self, merge: Merge, what: str) -> SetAside:
        where = f" in {count(len(merge.paths), 'file')}" if merge.paths else ""
        found = Adviser(self._repo, merge, None).advise()
        return SetAside(
            "conflict",
            f"{what} conflicts with {self._authority.name}{where}",
            paths=merge.paths,
            recorded_resolutions=[each.path for each in found if each.status == "recorded"],
            suggested_paths=[each.path for each in found if each.status == "suggested"],
            findings=merge.failures,
        )

    def _rebased(self, part: Part, tip: str, merge: Merge, stand_in: str) -> Built:
        repo, standing = self._repo, self._authority.standing
        if merge.answers and merge.failures:
            raise self._conflict(merge, "it")
        picked = cherry_pick.pick_all(
            repo, self._merger, self._writer, stand_in, part.head, tip, standing.settle
        )
        if picked.stopped:
            commit, failed = picked.stopped
            raise self._conflict(failed, f"its commit {commit.oid[:10]}, {commit.subject[:80]},")
        # What the answers make of the whole change at once is what counts as approved.
        tree = standing.made_like(picked.tree, merge.tree, merge.answers) if merge.clean else picked.tree
        if (picked.merges and not merge.clean) or differs_beside_conflicts(repo, merge, tree):
            problem = "a rebase would give other content than a merge; land it by merge or squash"
            raise SetAside("cannot_merge", problem)
        if picked.head == tip:
            raise self._conflict(merge, "it")
        if picked.head == part.head:
            return Built(picked.head, picked.tree)
        last = commits.read(repo, picked.head)
        header = landings.record(part.head, tip, tree)
        return Built(self._writer.copy(last, tree, last.parents, header), tree)

    def _squashed(self, entry: QueueEntry, part: Part, tip: str, tree: str, stand_in: str) -> str:
        every = commits.read_many(self._repo, history.walk(self._repo, [part.head], [stand_in], "--reverse"))
        own = [commit for commit in every if len(commit.parents) < 2] or every
        first = own[0]
        repo, message = self._repo, first.message
        if len(own) > 1:
            parts = [messages.split(repo, commit.message) for commit in own]
            body = "\n\n".join(filter(None, [part.description, *(f"* {each.text}" for each in parts)]))
            rows = [row for each in parts for row in each.trailers]
            rows += messages.co_authors(first.author_name, (commit.author_name for commit in own))
            message = messages.joined(records.message(part.title or first.subject, body), rows)
        message = messages.vetted(repo, self._naming_review(message, entry))
        worded = first if message == first.message else first.saying(message)
        return self._writer.copy(worded, tree, [tip], landings.record(part.head, tip, tree))

    def _naming_review(self, message: str, entry: QueueEntry) -> str:
        """A trailer costs a process, and nobody reads the messages of a plan."""
        rows = [f"{TRAILER}: {entry.review.id}"] if entry.review and not self._planning else []
        return messages.with_trailers(self._repo, message, rows)
