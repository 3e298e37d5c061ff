from git_agentscm.core.command import Context
from git_agentscm.git.error_details import PatchDetails
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.series.model import current, operation
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.record import Series


def refuse_taken_name(series: Series, name: str) -> None:
    """Exports are named after patches, and some file systems ignore letter case."""
    if any(patch.name.lower() == name.lower() for patch in (*series.patches, *series.disabled)):
        raise invalid("name", f"there is a patch called {name} already", command_line("patch", "list"))


def series(ctx: Context) -> Series:
    series = current.load(ctx).series
    operation.refuse_unfinished(ctx.repo, series.id)
    return series


def occupied(series: Series, selected: SelectedPatch, wanted: str) -> Error:
    return Error(
        "active_patch_exists",
        f"{selected.name} is the active patch"
        + (", and a draft: refresh or drop it" if not selected.patch else ""),
        details=PatchDetails(wanted, [patch.name for patch in series.patches], selected.name),
        suggest=command_line("patch", "finish" if selected.patch else "refresh"),
    )
