from typing import Literal

from git_agentscm.series.model.active_patch import ActivePatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.record import DisabledPatch, Patch
from git_agentscm.store.model import Model, Oid


class ListedPatch(PatchInfo, Patch):
    """`topic` names the merge that brings it in. In a fork that merges, `upstream_commit` is where upstream
    has taken it, and otherwise it is `undone` if merges or later patches have left its files as upstream's.
    """

    active: bool
    topic: str | None
    guessed: bool
    upstream_commit: Oid | None
    undone: bool


class PatchList(Model):
    """Oldest first. A draft is `active`, and is not yet among `patches`."""

    type: Literal["patch_list"] = "patch_list"
    branch: str
    base: Oid
    base_name: str | None
    patches: list[ListedPatch]
    merges: list[Patch]
    # The names of the patches and merges with a guess that waits for a review.
    guessed: list[str]
    active: ActivePatch | None
    disabled: list[DisabledPatch]
