"""`agentscm-skills.lock.json`: which skills a repository has adopted, at which version."""

import json
from typing import Any, Literal, NamedTuple

from git_agentscm.changes.skills import catalog
from git_agentscm.changes.skills.catalog import Skill
from git_agentscm.checks.target import Target
from git_agentscm.core import policy
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store.documents import FORMAT
from git_agentscm.store.model import Line, Model, Open, problem_of

FILE = "agentscm-skills.lock.json"
BUILTIN = "builtin"
PinStatus = Literal["adopted", "unknown_version", "unsupported_source", "invalid_params"]


class _Entry(Open):
    id: Line
    version: Line | int
    source: Line = BUILTIN
    params: dict[str, Any] = {}


class _Lock(Open):
    format: int = FORMAT
    skills: list[_Entry]


class Pin(Model):
    id: str
    version: str
    source: str
    status: PinStatus


class Adoption(NamedTuple):
    """`skills` has those whose pin is `adopted`, with their parameters applied."""

    source: Literal["target", "reported_by_checkout"] | None
    pins: list[Pin]
    skills: dict[str, Skill]


def document(repo: Repository, target: Target | None = None) -> dict[str, Any] | None:
    """The target's copy, or the working tree's, checked but as it was written."""
    try:
        if (text := policy.content(repo, FILE, target.commit if target else None)) is None:
            return None
        data: dict[str, Any] = json.loads(text)
        lock = _Lock.model_validate(data)
        if lock.format > FORMAT:
            raise Error("unsupported_format", f"{FILE} has format {lock.format}: upgrade git agentscm")
        if len({entry.id for entry in lock.skills}) < len(lock.skills):
            raise ValueError("it pins a skill twice")
    except (ValueError, RecursionError) as error:
        where = f" of {target.name}" if target else ""
        raise Error("policy_invalid", f"{FILE}{where} cannot be used: {problem_of(error)}") from None
    return data


def adoption(repo: Repository, target: Target | None) -> Adoption:
    """The target's lock wins, so that a branch cannot excuse itself."""
    theirs = document(repo, target) if target else None
    if (data := theirs or document(repo)) is None:
        return Adoption(None, [], {})
    known, pins, skills = catalog.skills(), [], {}
    for entry in _Lock.model_validate(data).skills:
        skill = known.get(entry.id)
        status: PinStatus = "adopted"
        if entry.source != BUILTIN:
            status = "unsupported_source"
        elif not skill or skill.version != str(entry.version):
            status = "unknown_version"
        elif not all(key in skill.params and type(value) is bool for key, value in entry.params.items()):
            status = "invalid_params"
        else:
            skills[skill.id] = skill.configured(entry.params)
        pins.append(Pin(id=entry.id, version=str(entry.version), source=entry.source, status=status))
    return Adoption("target" if theirs else "reported_by_checkout", pins, skills)
