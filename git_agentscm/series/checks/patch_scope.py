"""Whether changes belong to a patch."""

from collections.abc import Callable, Sequence

from git_agentscm.core import globs
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import documents
from git_agentscm.series.model.active_patch import SelectedPatch
from git_agentscm.series.model.record import Series

# Tells the pre-commit hook which patch a refresh is for.
VARIABLE, ANY = "AGENTSCM_PATCH", "*"


def owner(repo: Repository, series: Series, target: SelectedPatch) -> Callable[[str], bool]:
    """Nobody's changes go into generated files. A patch that has no scope and no change yet
    takes any other.
    """
    about = target.profile(repo, series)
    owned = globs.matcher(about.scope if about.scope or about.scope_declared else ["**"])
    return lambda path: owned(path) and not documents.is_generated(series.documents, path)


def refuse_foreign(repo: Repository, series: Series, target: SelectedPatch, paths: Sequence[str]) -> None:
    if error := violation(repo, series, target, paths):
        raise error


def violation(repo: Repository, series: Series, target: SelectedPatch, paths: Sequence[str]) -> Error | None:
    owned = owner(repo, series, target)
    if not (outside := sorted(path for path in paths if not owned(path))):
        return None
    generated = [path for path in outside if documents.is_generated(series.documents, path)]
    adding = (word for glob in globs.storable(outside[:20]) for word in ("--add-scope", glob))
    return Error(
        "staged_scope_violation",
        f"{count(len(outside), 'staged path')} {'are' if outside[1:] else 'is'} outside patch {target.name}",
        causes=[f"{path} is generated, and cannot be edited" for path in generated],
        details=PathDetails(outside, target.name),
        suggest=None if generated else command_line("patch", "edit", target.name, *adding),
    )
