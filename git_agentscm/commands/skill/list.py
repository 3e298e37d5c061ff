"""List the skills, and which are adopted."""

from typing import Literal

from git_agentscm.changes.skills import catalog, lock
from git_agentscm.changes.skills.catalog import Skill
from git_agentscm.changes.skills.lock import Pin
from git_agentscm.checks import target as targets
from git_agentscm.commands.skill import _runs
from git_agentscm.commands.skill._runs import Targeted
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import Route, Tool
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, count
from git_agentscm.store.model import Model


class CatalogEntry(Skill):
    """`params` are those in effect. `runs` counts the branches that have evidence."""

    adopted: bool
    runs: int


class SkillList(Model):
    """`source` says whose lock file gave the pins; null if there is none."""

    skills: list[CatalogEntry]
    source: Literal["target", "reported_by_checkout"] | None
    pins: list[Pin]


def run(ctx: Context, args: Targeted) -> SkillList:
    """The target's agentscm-skills.lock.json says what is adopted; without one, the working tree's."""
    repo = ctx.repo
    adoption = lock.adoption(repo, targets.find(repo, args.target, refs.current_branch(repo)))
    used = [some[0].skill for some in _runs.recorded(ctx)]
    entries = [
        CatalogEntry(**dict(skill), adopted=name in adoption.skills, runs=used.count(name))
        for name, skill in (catalog.skills() | adoption.skills).items()
    ]
    return SkillList(skills=entries, source=adoption.source, pins=adoption.pins)


def show(out: Terminal, result: SkillList) -> Hints:
    where = "the target" if result.source == "target" else "this working tree"
    for skill in result.skills:
        state = f"adopted by {where}, {count(skill.runs, 'run')}" if skill.adopted else "not adopted"
        out.line(("bold", skill.id), f" version {skill.version}, {state}")
        out.labelled("when", [skill.when])
        out.labelled("needs", skill.prerequisites)
        out.labelled("not for", [skill.not_for])
        out.labelled("gates", [f"{g.id} ({g.enforce}, by {g.by})" for g in skill.gates])
        out.labelled("parameters", _runs.params(skill.params))
    _runs.pins(out, result.pins)
    return [(command_line("skill", "adopt", s.id), "to adopt it") for s in result.skills if not s.adopted]


TOOL = Tool(
    "repo",
    "List the procedures, such as the way to a merged pull request: when to follow each, what it is not "
    "for, and whether this repository has adopted it.",
    lambda d: "\n".join(
        f"{e['id']} ({'adopted' if e['adopted'] else 'not adopted'}): {e['when']}" for e in d["skills"]
    ),
)


ROUTES = [Route("/v1/hub/skills", "repo")]
