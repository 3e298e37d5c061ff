"""The `[workflows]` of `.agentscm.toml`."""

import graphlib

from pydantic import Field

from git_agentscm.checks import rules
from git_agentscm.checks.rules import Check, PolicyTable, Rules
from git_agentscm.core import policy
from git_agentscm.git.errors import not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model, Name, Text


class _Step(PolicyTable):
    check: Name | None = None
    needs: list[Name] = []
    optional: bool = False


class _Workflow(PolicyTable):
    description: Text | None = None
    steps: dict[Name, _Step] = Field(min_length=1, max_length=256)


class _Workflows(Rules):
    workflows: dict[Name, _Workflow] = {}


class WorkflowStep(Model):
    name: str
    check: str
    needs: list[str]
    optional: bool
    definition: Check


class Workflow(Model):
    """Each step comes after those that it needs."""

    name: str
    description: str | None
    steps: list[WorkflowStep]


def declared(repo: Repository, commit: str | None = None) -> dict[str, Workflow]:
    """The working tree's, or if it has none, those of `commit`, which in a bare repository is HEAD."""
    commit = commit or (repo.resolve("HEAD") if repo.bare else None)
    return of_policy(policy.read(repo)) or (of_policy(policy.read(repo, commit)) if commit else {})


def of_policy(data: dict[str, object]) -> dict[str, Workflow]:
    found = rules.parse(_Workflows, data)
    return {name: _resolved(name, each, found.checks) for name, each in found.workflows.items()}


def named(repo: Repository, name: str, commit: str | None = None) -> Workflow:
    known = declared(repo, commit)
    if name not in known:
        have = f"there are {', '.join(known)}" if known else f"{policy.FILE} declares none"
        raise not_found(f"there is no workflow {name}; {have}")
    return known[name]


def _resolved(name: str, workflow: _Workflow, checks: dict[str, Check]) -> Workflow:
    steps, where = {}, f"workflows.{name}.steps"
    for key, step in workflow.steps.items():
        if (check := step.check or key) not in checks:
            raise policy.invalid(f"{where}.{key}: there is no [checks.{check}]")
        if unknown := [need for need in step.needs if need not in workflow.steps]:
            raise policy.invalid(f"{where}.{key} needs {unknown[0]}, which is not one of its steps")
        steps[key] = WorkflowStep(
            name=key, check=check, needs=step.needs, optional=step.optional, definition=checks[check]
        )
    try:
        order = list(
            graphlib.TopologicalSorter({key: step.needs for key, step in steps.items()}).static_order()
        )
    except graphlib.CycleError as error:
        raise policy.invalid(f"{where} need each other in a circle: {', '.join(error.args[1])}") from None
    return Workflow(name=name, description=workflow.description, steps=[steps[key] for key in order])
