"""Adopt a skill for this repository."""

import json
from typing import Any

from git_agentscm.changes.skills import catalog, lock
from git_agentscm.commands.skill import _runs
from git_agentscm.commands.skill._runs import SkillName
from git_agentscm.core.command import Arguments, Context, Effects, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import git_command, invalid, not_found, unmet
from git_agentscm.store import cache
from git_agentscm.store.model import Model


class AdoptArguments(Arguments):
    skill: SkillName
    params: list[str] = option([], "--param NAME=true|false", "Can be repeated.")


class Adopted(Model):
    skill: str
    params: dict[str, bool]
    file: str
    changed: bool


def run(ctx: Context, args: AdoptArguments) -> Write[Adopted]:
    """Pins the skill in agentscm-skills.lock.json, and keeps the other pins. Commit that file."""
    repo, known = ctx.repo, catalog.skills()
    if repo.bare:
        raise unmet("a bare repository has no working tree")
    if not (skill := known.get(args.skill)):
        raise not_found(f"there is no skill {args.skill}; there is {', '.join(known)}")
    before = lock.document(repo) or {"format": 1, "skills": []}
    old: dict[str, Any] = next((entry for entry in before["skills"] if entry["id"] == skill.id), {})
    params = {k: v for k, v in old.get("params", {}).items() if k in skill.params and type(v) is bool}
    for key, _, value in (each.partition("=") for each in args.params):
        if key not in skill.params or value not in ("true", "false"):
            raise invalid("params", f"{skill.id} has {' and '.join(skill.params)}, each =true or =false")
        params[key] = value == "true"
    params = skill.params | params
    new = old | {"id": skill.id, "version": skill.version, "source": lock.BUILTIN, "params": params}
    pins = [new if entry is old else entry for entry in before["skills"]] + ([new] if not old else [])
    facts = Adopted(skill=skill.id, params=params, file=lock.FILE, changed=new != old)

    def apply() -> None:
        if facts.changed:
            text = json.dumps(before | {"skills": pins}, indent=2) + "\n"
            cache.replace(repo.cwd / lock.FILE, text.encode())

    return Write.of(facts, Effects(writes=[lock.FILE] if facts.changed else []), apply)


def show(out: Terminal, result: Adopted) -> Hints:
    verb = out.did("Pinned", "Would pin")
    said = f"{verb} {result.skill}" if result.changed else f"{result.skill} is already pinned"
    out.line(f"{said} in {result.file}, with {', '.join(_runs.params(result.params))}.")
    add = git_command("add", f":/{result.file}")
    return [(add, "and commit it; the target branch's copy is the one that counts")] if result.changed else []
