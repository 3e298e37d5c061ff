"""The patch that this clone is working on. A draft is one that has no commit until its first refresh."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git import refs
from git_agentscm.git.error_details import PatchDetails
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import metadata
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.record import Metadata, Name, Patch, PatchName, Series
from git_agentscm.store import records
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.records import Record

REFS = f"{PREFIX}/active/"
FILE = "active.json"


class DraftPatch(Model):
    name: PatchName
    message: str
    metadata: Metadata


class ActiveState(Record):
    patch: Name
    draft: DraftPatch | None = None


class ActivePatch(Model):
    """A draft has no commit."""

    id: str
    name: str
    draft: bool
    commit: Oid | None


class SelectedPatch(NamedTuple):
    """A patch of the series, or the draft."""

    id: str
    name: str
    patch: Patch | None
    draft: DraftPatch | None = None

    @property
    def view(self) -> ActivePatch:
        commit = self.patch.commit if self.patch else None
        return ActivePatch(id=self.id, name=self.name, draft=self.patch is None, commit=commit)

    def profile(self, repo: Repository, series: Series) -> PatchInfo:
        if self.patch:
            return metadata.of(repo, series, [self.patch])[0]
        assert self.draft
        return metadata.info(self.draft.metadata, self.draft.message, [])


def read(repo: Repository, series: Series) -> SelectedPatch | None:
    """A patch that has since been dropped is active no more."""
    if not (commit := refs.get(repo, REFS + series.id)):
        return None
    state = records.read(repo, commit, FILE, ActiveState, REFS + series.id)
    if patch := next((patch for patch in series.patches if patch.id == state.patch), None):
        return SelectedPatch(patch.id, patch.name, patch)
    dropped = any(patch.id == state.patch for rewrite in series.history for patch in rewrite.dropped)
    if dropped or not state.draft:
        return None
    return SelectedPatch(state.patch, state.draft.name, None, state.draft)


def update(repo: Repository, series: Series, target: SelectedPatch | None) -> RefUpdate:
    """What makes `target` the active patch. No ref moves."""
    state = target and records.write(
        repo, FILE, ActiveState(patch=target.id, draft=target.draft), [], "select"
    )
    return RefUpdate(ref=REFS + series.id, old=refs.get(repo, REFS + series.id), new=state or None)


def target(repo: Repository, series: Series, wanted: str | None) -> SelectedPatch:
    """The patch with this name, id or commit; without one, the active patch."""
    active = read(repo, series)
    if active and wanted in (None, active.name):
        return active
    patch = find(repo, series.patches, wanted, active)
    return SelectedPatch(patch.id, patch.name, patch)


def find(
    repo: Repository, patches: Sequence[Patch], wanted: str | None, active: SelectedPatch | None = None
) -> Patch:
    names = [patch.name for patch in patches]
    details = PatchDetails(wanted, names, active.name if active else None)
    listing = command_line("patch", "list")
    if wanted is None:
        message = "no patch is active: name one, select one, or create one"
        raise Error("active_patch_required", message, details=details, suggest=listing)
    found = next((p for p in patches if p.name == wanted), None) or next(
        (p for p in patches if p.id == wanted), None
    )
    commit = None if found else repo.resolve(wanted)
    if found := found or next((patch for patch in patches if patch.commit == commit), None):
        return found
    import difflib

    close = [name for name in names if wanted.lower() in name][:5] or difflib.get_close_matches(wanted, names)
    raise Error(
        "patch_not_found",
        f"there is no patch {wanted}",
        causes=[f"similar: {', '.join(close)}"] if close else [],
        details=details,
        suggest=command_line("patch", "show", close[0]) if len(close) == 1 else listing,
    )


def refuse_taken_name(series: Series, name: str) -> None:
    """Exports are named after patches, and some file systems ignore letter case."""
    if any(patch.name.lower() == name.lower() for patch in (*series.patches, *series.disabled)):
        raise invalid("name", f"there is a patch called {name} already", command_line("patch", "list"))


def occupied(series: Series, selected: SelectedPatch, wanted: str) -> Error:
    return Error(
        "active_patch_exists",
        f"{selected.name} is the active patch"
        + (", and a draft: refresh or drop it" if not selected.patch else ""),
        details=PatchDetails(wanted, [patch.name for patch in series.patches], selected.name),
        suggest=command_line("patch", "finish" if selected.patch else "refresh"),
    )
