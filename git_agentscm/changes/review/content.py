"""What the engine needs to know of an authority's trees, whether they hold files or documents.

A resource has a key, which for a file is its path, and for a document an id that outlives renames.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from git_agentscm.git.error_details import ConflictKind
from git_agentscm.git.merging.merge import Stages
from git_agentscm.git.trees import Entry


class ContentItem(NamedTuple):
    path: str
    entry: Entry


class Changed(NamedTuple):
    id: str | None
    before: ContentItem | None
    after: ContentItem | None


class ContentConflict(NamedTuple):
    """`sides` are by stage. `path` and `entry` are what did merge, and otherwise the draft's."""

    id: str | None
    kinds: tuple[ConflictKind, ...]
    sides: dict[int, ContentItem]
    path: str
    entry: Entry

    @property
    def key(self) -> str:
        return self.id or self.path

    @property
    def stages(self) -> Stages:
        return {stage: item.entry for stage, item in self.sides.items()}


class Comparison(NamedTuple):
    """`tree` has all that merged, and nothing of a resource that is in conflict."""

    tree: str
    conflicts: list[ContentConflict]
    # By path, the standing answers that it took.
    answers: Mapping[str, str] = {}


# What each key is to hold; None removes it.
Edits = Mapping[str, ContentItem | None]


class Content(Protocol):
    """Each `str` that is not a path or a key is a tree."""

    def changes(self, old: str, new: str) -> list[Changed]: ...

    def compare(self, base: str, current: str, draft: str) -> Comparison: ...

    def edit(self, tree: str, edits: Edits) -> str:
        """Raises if a path is occupied."""

    def find(self, tree: str, key: str) -> tuple[str, ContentItem] | None:
        """`key` can also be a path."""

    def key_for(self, path: str, seed: str, old: str | None = None) -> str:
        """The key of a resource that comes to `path`: a new one, or the one that was `old`."""

    def path(self, given: str) -> str:
        """A path that a request gave, checked."""

    def blob(self, path: str, content: bytes) -> str: ...
