"""The kinds of record: the one table that a push, `sync`, `doctor` and `activity` go by.

A kind's models and functions belong to its feature. They are named here as `module:name`, and loaded on use.
"""

import importlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from git_agentscm.store.documents import PREFIX
from git_agentscm.store.unions import EVIDENCE


class RecordKind(NamedTuple):
    name: str
    # It is a folder of refs, such as one for each series.
    several: bool = False
    # A remote can have it.
    published: bool = False
    # What its commits have at their top: the model of each document or folder of events, and a pattern for
    # the rest. A commit with anything else is a user's.
    models: Mapping[str, str] = {}
    others: str = ""
    # Opens what has no model here, given the repository, the commit and the ref. It raises if that cannot be
    # used. That of a ref that only grows returns the problem of each record that is ignored.
    reader: str | None = None
    # Only for a ref that grows, and is merged by union: chooses what of it goes to a remote.
    parcel: str | None = None

    @property
    def ref(self) -> str:
        return EVIDENCE if self.name == "evidence" else f"{PREFIX}/{self.name}"

    @property
    def ending(self) -> str:
        """A pattern for what follows the prefix in the names of its refs."""
        return f"/{self.name}/.+" if self.several else f"/{self.name}"

    def holds(self, entry: str) -> bool:
        return entry in self.models or bool(re.fullmatch(self.others, entry))


_TABLE = (
    RecordKind(
        "series",
        several=True,
        published=True,
        others=r"series\.toml|patch-folder",
        reader="series.model.record:read",
    ),
    RecordKind("conversations", several=True, published=True, others=r"[0-9a-f]{32}\.jsonl"),
    RecordKind("recovery", several=True, published=True),
    RecordKind("leases", published=True, others=r"leases\.json", reader="leases.table:read"),
    RecordKind("memory", published=True, reader="changes.review.remote:open_memory"),
    RecordKind("evidence", published=True, others="inputs|[0-9a-f]{2,64}", parcel="checks.sharing:parcel"),
    RecordKind(
        "work",
        published=True,
        models={
            "skills": "changes.skills.runs:SkillEvent",
            "inbox": "changes.inbox.letters:Letter",
            "bundles": "memory.bundles:BundleEvent",
            "completions": "changes.work.completions:Completion",
        },
        others="work",
        reader="changes.work.state:problems",
        parcel="memory.sharing:parcel",
    ),
    RecordKind(
        "reviews",
        published=True,
        others="drafts|reviews",
        reader="changes.review.review_log:problems",
        parcel="changes.review.sharing:parcel",
    ),
    RecordKind(
        "publications",
        published=True,
        others=r"publications|statuses|series\.toml|patch-folder",
        reader="forge.publication_log:problems",
        parcel="forge.sharing:parcel",
    ),
    RecordKind(
        "resolutions",
        published=True,
        others=r"format\.json|[0-9a-f]{40,64}",
        parcel="series.remote.shared_resolutions:parcel",
    ),
    RecordKind("active", several=True, models={"active.json": "series.model.active_patch:ActiveState"}),
    RecordKind("journal", several=True, models={"operation.json": "series.model.operation:SeriesOperation"}),
    RecordKind("runs", several=True, models={"run.json": "checks.workflows.runs:Run"}),
    RecordKind("timeline", several=True, reader="store.timeline:read"),
    RecordKind("oplog", reader="store.oplog:read"),
)
KINDS = {kind.name: kind for kind in _TABLE}
PUBLISHED = [kind for kind in _TABLE if kind.published]
# Those that `sync` lists. Resolutions grow too, and are told of with the series.
EXCHANGED = [kind for kind in _TABLE if kind.parcel and kind.name != "resolutions"]


def on_a_remote(ref: str) -> RecordKind | None:
    """Of one of our refs there, under any prefix."""
    return next((kind for kind in PUBLISHED if re.search(f"{kind.ending}$", ref)), None)


def here(ref: str) -> RecordKind | None:
    """Of one of our refs in this clone, which can also be a copy of another repository's."""
    name = ref.removeprefix(f"{PREFIX}/").partition("/")[0]
    if name in ("remotes", "shared"):
        name = "series" if "/series/" in ref else ref.rpartition("/")[2].removesuffix("-remote")
    return KINDS.get(name)


def load(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(f"git_agentscm.{module}"), attribute)
