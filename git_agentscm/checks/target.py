"""The branch that work is meant for, whose policy judges it."""

from typing import NamedTuple

from git_agentscm.checks import rules
from git_agentscm.checks.rules import Rules
from git_agentscm.core import base
from git_agentscm.core.forks import binding
from git_agentscm.git import refs
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository


class Target(NamedTuple):
    name: str
    commit: str


def find(repo: Repository, given: str | None, branch: str | None) -> Target | None:
    """For a series, its published branch. For any other branch, the base of `collisions`."""
    if given:
        if not (commit := repo.resolve(given)):
            raise invalid("target", f"the target, {given}, does not name a commit", "git branch --all")
        return Target(given, commit)
    if bound := binding.of_branch(repo, branch):
        from git_agentscm.core.forks import outline

        series = outline.stored(repo, bound.series)
        name = f"{binding.downstream(repo, bound)}/{series.branch if series else branch}"
        return Target(name, tip) if (tip := refs.get(repo, f"refs/remotes/{name}")) else None
    found = base.usual(repo)
    return Target(found.name, found.commit) if found else None


def _read_rules(repo: Repository) -> dict[Target, Rules]:
    return {}


def governing(repo: Repository, target: Target | None, tree: str | None) -> tuple[Rules, Target | None]:
    """The target's rules, and the target. Only while those have no gates or signers, the candidate's own."""
    if target:
        known = repo.shared(_read_rules)
        theirs = known[target] = known.get(target) or rules.read(repo, target.commit, target.name)
        if theirs.gates.checks or theirs.gates.signers:
            return theirs, target
    return rules.read(repo, tree), None
