"""What every command that rewrites the series shows alike."""

from git_agentscm.core import lists
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.rewrite.restack import Restacked


def done(out: Terminal, result: Restacked) -> Hints:
    out.labelled(out.did("generated", "generates"), result.generated_paths, limit=4)
    lists.findings(out, result.check.findings if result.check else [])
    stop(out, result.stops_at)
    return [(command_line("undo"), "to take it back")] if result.recovery_tag else []


def stop(out: Terminal, patch: PatchFate | None) -> None:
    if patch:
        out.line(("yellow", "It would stop"), " at a conflict in ", ("bold", patch.name), ":")
        out.some(patch.paths, "    ")
