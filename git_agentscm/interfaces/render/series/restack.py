"""What every command that rewrites the series shows alike."""

from typing import TYPE_CHECKING

from git_agentscm.git.errors import command_line
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.model.operation import PatchFate

if TYPE_CHECKING:
    from git_agentscm.series.rewrite.restack import Restacked, RestackPlan


def done(out: Terminal, result: "Restacked") -> lists.Hints:
    lists.labelled(out, "generated", result.generated_paths, limit=4)
    lists.findings(out, result.check.findings)
    return [(command_line("undo"), "to take it back")] if result.recovery_tag else []


def planned(out: Terminal, plan: "RestackPlan") -> None:
    lists.labelled(out, "generates", plan.generated_paths, limit=4)
    stop(out, plan.stops_at)
    lists.effects(out, plan)


def stop(out: Terminal, patch: PatchFate | None) -> None:
    if patch:
        out.line(("yellow", "It would stop"), " at a conflict in ", ("bold", patch.name), ":")
        lists.some(out, patch.paths, "    ")
