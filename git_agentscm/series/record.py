"""`series.toml`: the commits that a branch carried when we last wrote, their names, and their history.

The branch is the truth about content. The record adds only what git cannot know, and may lag behind it.
"""

from collections.abc import Iterable
from typing import Annotated

from pydantic import StringConstraints

from git_agentscm.git import commits, refs
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model, Oid, Word
from git_agentscm.store import documents, records, recovery
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.records import Record

SERIES = f"{PREFIX}/series/"
FILE = "series.toml"

# Safe as one component of a ref or of a file's name.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$", max_length=200)]


class Patch(Model):
    id: Name
    name: Name
    commit: Oid
    subject: str


class Upstream(Model):
    """`remote` is only a suggested name. Without a `url`, upstream is in the fork's own repository."""

    remote: Word
    url: Word | None = None
    ref: Annotated[str, StringConstraints(pattern=r"^refs/(heads|tags)/[^\x00-\x20*:^~?\[\\\x7f]+$")]


class DroppedPatch(Patch):
    """`reason` is `upstreamed`, `skipped` or `empty`."""

    reason: str
    upstream_commit: Oid | None = None


class LostPaths(Model):
    """Paths that a patch changed before a rebase, and no longer does."""

    patch: Name
    paths: list[str]


class Rewrite(Model):
    """One replacement of the branch's tip. `before` is the commit that holds the record as it was."""

    id: Name
    kind: str
    summary: str
    time: str
    old_tip: Oid
    new_tip: Oid
    old_base: Oid | None = None
    new_base: Oid | None = None
    before: Oid | None = None
    dropped: list[DroppedPatch] = []
    lost_paths: list[LostPaths] = []

    @property
    def recovery_tag(self) -> str:
        return recovery.TAGS + self.id


class Series(Record):
    id: Word
    # The branch's name where it is published.
    branch: Word
    base: Oid
    base_name: Word | None = None
    # Further upstream commits that a branch with merges rests on.
    other_bases: list[Oid] = []
    tip: Oid
    upstream: Upstream
    patches: list[Patch] = []
    history: list[Rewrite] = []

    @property
    def ref(self) -> str:
        return SERIES + self.id

    @property
    def bases(self) -> list[str]:
        return [self.base, *self.other_bases]


def read(repo: Repository, commit: str, where: str) -> Series:
    series = records.read(repo, commit, FILE, Series, where)
    if series.tip not in commits.read(repo, commit).parents:
        raise documents.damaged(where, "its tip is not one of its parents")
    for field in ("id", "name"):
        if len({getattr(patch, field) for patch in series.patches}) < len(series.patches):
            raise documents.damaged(where, f"two patches have the same {field}")
    return series


def stored(repo: Repository, series_id: str) -> tuple[str, Series] | None:
    """This clone's record, and the commit that holds it."""
    state = refs.get(repo, SERIES + series_id)
    return (state, read(repo, state, SERIES + series_id)) if state else None


def write(repo: Repository, series: Series, earlier: Iterable[str | None], message: str) -> str:
    """A commit of `series` that descends from the `earlier` states and tips. No ref moves."""
    return records.write(repo, FILE, series, [*earlier, series.tip], message)
