"""What drafts are proposed to: a branch, or the memory. Each has one head, and a policy in it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from git_agentscm.changes.review import rules
from git_agentscm.changes.review.content import Content
from git_agentscm.changes.review.documents import MemoryContent
from git_agentscm.changes.review.files import BranchContent
from git_agentscm.changes.review.rules import ReviewRules
from git_agentscm.checks import target
from git_agentscm.core import base, policy
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs, remotes, trees
from git_agentscm.git.errors import Error, invalid, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials
from git_agentscm.resolve.standing import Standing
from git_agentscm.store.documents import PREFIX

MEMORY = f"{PREFIX}/memory"
# The head of an authority that has no commit yet.
NONE = "ref-none"
Scope = Literal["org", "project"]


class Home(NamedTuple):
    """The repository that keeps an authority and its reviews: this one, or one that shares its memory."""

    repository: str | None = None

    @property
    def shown(self) -> str | None:
        return self.repository and without_credentials(self.repository)

    def local(self, ref: str) -> str:
        """This clone's name for one of that repository's refs."""
        if not self.repository:
            return ref
        key = hashlib.sha256(self.repository.encode()).hexdigest()[:12]
        return f"{PREFIX}/shared/{key}{ref.removeprefix(PREFIX)}"


def memory_home(repo: Repository) -> Home:
    return Home(rules.memory(repo).repository)


def of_branch(repo: Repository, given: str | None, field: str = "into") -> str:
    """The ref of the branch that work is meant for."""
    if given is None:
        found = base.usual(repo)
        given = found.branch if found else None
        if not given:
            raise not_found(f"there is no default branch to land on; name one with --{field}")
    ref = refs.HEADS + given.removeprefix(refs.HEADS)
    if not refs.is_valid(repo, ref):
        raise invalid(field, f"{given} cannot be the name of a branch")
    return ref


def title(ref: str) -> str:
    return "the memory" if ref == MEMORY else ref.removeprefix(refs.HEADS)


@dataclass
class Authority:
    repo: Repository
    home: Home
    ref: str

    @property
    def is_memory(self) -> bool:
        return self.ref == MEMORY

    @property
    def name(self) -> str:
        return title(self.ref)

    @property
    def local_ref(self) -> str:
        return self.home.local(self.ref)

    @cached_property
    def remote(self) -> str | None:
        return self.home.repository or binding.likely_downstream(self.repo, self.name, None)

    @cached_property
    def repository_name(self) -> str:
        repo, remote = self.repo, binding.likely_downstream(self.repo, "", None)
        place = remotes.url(repo, remote) if remote else str(repo.common_dir).removesuffix("/.git")
        return place.rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git")[:50] or "project"

    @property
    def project(self) -> str | None:
        """What this repository is called among those that share the memory."""
        return (rules.memory(self.repo).project or self.repository_name) if self.home.repository else None

    @cached_property
    def scope(self) -> Scope:
        """`project` for this repository's own memory, where it lies on top of one that another keeps."""
        with suppress(Error):  # A policy that cannot be used names no other.
            if self.is_memory and not self.home.repository and memory_home(self.repo).repository:
                return "project"
        return "org"

    @cached_property
    def content(self) -> Content:
        if self.is_memory:
            return MemoryContent(self.repo)
        return BranchContent(self.repo, lambda merge: self.standing.settle(merge))

    @cached_property
    def standing(self) -> Standing:
        """It runs nothing. A queue that lands puts one here that does."""
        return Standing(self.repo, None if self.is_memory else self.head, needs_trust=False)

    @cached_property
    def head(self) -> str | None:
        """For a branch, the remote's as last fetched, if the local one is only behind that."""
        if self.is_memory:
            return refs.get(self.repo, self.local_ref)
        tracking = f"refs/remotes/{self.remote}/{self.name}"
        found = refs.read(self.repo, self.ref, tracking)
        here, there = found.get(self.ref), found.get(tracking)
        return there if there and (not here or history.reaches(self.repo, [there], here)) else here

    def existing_head(self) -> str:
        if not self.head:
            raise not_found(f"there is no branch {self.name}", "git branch --all")
        return self.head

    @cached_property
    def rules(self) -> ReviewRules:
        return self.rules_at(self.head)

    def rules_at(self, commit: str | None) -> ReviewRules:
        """A repository's own memory is judged as its default branch is, until it has a policy itself."""
        own = commit and self.repo.objects.info(f"{commit}:{policy.FILE}")
        if self.is_memory and not self.home.repository and not own:
            aim = target.find(self.repo, None, None)
            return rules.review(self.repo, aim.commit if aim else None, aim.name if aim else self.name)
        return rules.review(self.repo, commit, self.name)

    def tree(self, commit: str | None) -> str:
        return commits.tree_of(self.repo, commit) if commit else self._empty

    @cached_property
    def _empty(self) -> str:
        return trees.empty(self.repo)

    def has_passed(self, base: str | None) -> bool:
        """Whether the head has something that a draft on `base` was not written for."""
        return bool(self.head) and not (base and history.reaches(self.repo, [base], str(self.head)))
