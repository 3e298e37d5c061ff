from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.import_ import Imported, ImportPlan, ImportResult


def import_(out: Terminal, result: ImportResult) -> lists.Hints:
    _names(out, result, "Imported")
    return restack.done(out, result)


def import_plan(out: Terminal, plan: ImportPlan) -> None:
    _names(out, plan, "Would import")
    restack.planned(out, plan)


def _names(out: Terminal, facts: Imported, verb: str) -> None:
    out.line(f"{verb} {count(len(facts.patches), 'patch')} from {facts.kind}.")
    lists.some(out, facts.patches, "    ", 10)
    lists.labelled(out, "disabled", facts.disabled, limit=10)
