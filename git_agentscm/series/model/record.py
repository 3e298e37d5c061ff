"""`series.toml`: the commits that a branch carried when we last wrote, their names, and their history.

The branch is the truth about content. The record adds only what git cannot know, and may lag behind it.
"""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, StringConstraints

from git_agentscm.core.forks.binding import FILE, NEWEST_FORMAT, SERIES
from git_agentscm.git import commits, refs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials
from git_agentscm.store import documents, records, recovery
from git_agentscm.store.model import ANY_SCRIPT, Model, Oid, Sparse, Word
from git_agentscm.store.records import Record

# The one entry at the top of the commit that has the contents of a patch folder.
FOLDER_TREE = "patch-folder"
# Safe as one component of a ref or of a file's name.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$", max_length=200), ANY_SCRIPT]
PatchName = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$", max_length=200), ANY_SCRIPT]
Line = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=1000)]
Script = Annotated[str, StringConstraints(pattern=r"^[^\x00]+$", max_length=10_000)]
Kind = Literal["source", "tooling"]


def _inside_the_tree(path: str) -> str:
    if not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")):
        raise ValueError(f"{path} is not a path inside the repository")
    return path


TreePath = Annotated[Line, AfterValidator(_inside_the_tree)]


class PatchCheck(Model):
    """`run` is a shell command, in which `{files}` stands for the files that `glob` matches.

    Without a glob, those are the files in the patch's scope. `at` says which commit is checked out.
    """

    name: PatchName
    run: Script
    glob: list[Line] = []
    at: Literal["series", "patch"] = "series"
    timeout: int = Field(default=1800, ge=1, le=86400)


class PickedVersion(Model):
    """The version of a patch that was last picked, and the record that its series then had. We keep neither
    commit alive, since that series may be private.
    """

    series: Word
    state: Oid
    commit: Oid


class Metadata(Model):
    """What a commit cannot say of a patch. Without a `scope`, it owns the paths that it changes.

    `run` is the shell command that makes it, and `made` a digest of the change that this last made.
    """

    kind: Kind = "source"
    scope: list[Line] | None = None
    checks: list[PatchCheck] = []
    run: Sparse[Script] = None
    made: Sparse[Word] = None
    picked: Sparse[PickedVersion] = None


class DocumentSettings(Model):
    """`patch` is the id of the bookkeeping patch, and `name` what to call it if it has to be made."""

    patch: Name
    name: PatchName
    ledger: TreePath | None = None
    exports: TreePath | None = None
    manifest: TreePath | None = None


class RequiredText(Model):
    path: TreePath
    contains: Annotated[str, StringConstraints(min_length=1, max_length=10_000)]


class Patch(Model):
    id: Name
    name: PatchName
    commit: Oid
    subject: str

    def bare(self) -> "Patch":
        """Without the fields that a dropped or a disabled patch adds."""
        return Patch(id=self.id, name=self.name, commit=self.commit, subject=self.subject)


class Upstream(Model):
    """`remote` is only a suggested name. Without a `url`, upstream is in the fork's own repository."""

    remote: Word
    url: Annotated[Word, AfterValidator(without_credentials)] | None = None
    ref: Annotated[str, StringConstraints(pattern=r"^refs/(heads|tags)/[^\x00-\x20*:^~?\[\\\x7f]+$")]


class DroppedPatch(Patch):
    """`reason` is `upstreamed`, `skipped`, `empty`, `dropped`, `disabled`, `waiting` or `squashed`."""

    reason: str
    upstream_commit: Oid | None = None
    # The id of the patch that it was squashed into.
    into: Name | None = None


class Obstacle(Model):
    """The paths in conflict, upstream's commits that changed them or look like it, and the ids it needs."""

    paths: list[str] = []
    upstream_commits: list[Oid] = []
    similar_commits: list[Oid] = []
    needs: list[Name] = []


class DisabledPatch(Patch):
    """`after` is the id of the patch that it followed. If it `waits`, a rebase set it aside, and nobody has
    decided on it.
    """

    reason: str
    after: Name | None = None
    waits: Sparse[Obstacle] = None


class LostPaths(Model):
    """Paths that a patch changed before a rebase, and no longer does."""

    patch: PatchName
    paths: list[str]


class Rewrite(Model):
    """One replacement of the branch's tip. `before` is the commit that holds the record as it was.

    In a published record, a tip that the remote never had is all zeros.
    """

    id: Name
    kind: str
    summary: str
    reason: str | None = None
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

    @property
    def has_old_tip(self) -> bool:
        return bool(self.old_tip.strip("0"))


class Guess(Model):
    """A conflict of `source` on `onto` that suggestions made into `commit`, and that nobody has reviewed.

    `patch` is the id of the patch or merge that has it now, and `rules` has the rule for each file.
    """

    patch: Name
    name: PatchName
    rules: dict[str, str]
    source: Oid
    onto: Oid
    commit: Oid


class FolderFile(Model):
    """`words` is a digest of the author and message that its header stands for, and `exported` one of
    its content when it was last read or written. `fuzzy` says that some of its context differed at import.
    """

    patch: Name
    name: TreePath
    strip: int = Field(default=1, ge=0, le=99)
    reverse: bool = False
    fuzzy: bool = False
    words: str = ""
    exported: str = ""


class PatchFolder(Model):
    """The folder of patch files that the series was imported from. `commit` has their contents.

    `known` has, by name, digests of the contents that were imported or exported, and so are nobody's edit.
    `beneath` are the patches that the series had before. `directory` is where the files apply, and
    `packaging` is the part of this repository that holds the folder, and that no patch file changes.
    """

    commit: Oid
    listing: TreePath | None = None
    files: list[FolderFile] = []
    known: dict[TreePath, list[str]] = {}
    beneath: list[Name] = []
    directory: TreePath | None = None
    packaging: TreePath | None = None


_SHELF = 200
# A record that has one of these is of format 2. Any other stays readable by a release that knows only 1.
_SINCE_FORMAT_2 = ("method", "guesses", "shelved", "folder")


class Series(Record):
    newest_format: ClassVar[int] = NEWEST_FORMAT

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
    # By patch id, where it is not the default.
    metadata: dict[Name, Metadata] = {}
    disabled: list[DisabledPatch] = []
    documents: DocumentSettings | None = None
    required_text: list[RequiredText] = []
    history: list[Rewrite] = []
    # How the fork takes upstream, if not by a rebase.
    method: Literal["merge"] | None = None
    guesses: list[Guess] = []
    # Those that were dropped or undone. Plain git may bring their commits back.
    shelved: list[Guess] = []
    folder: PatchFolder | None = None

    def stored(self, *, sparse: bool) -> dict[str, Any]:
        data = {
            key: value
            for key, value in super().stored(sparse=sparse).items()
            if value or key not in _SINCE_FORMAT_2
        }
        if self.waiting or any(each.run or each.picked for each in self.metadata.values()):
            return data | {"format": 3}
        return data if data.keys().isdisjoint(_SINCE_FORMAT_2) else data | {"format": 2}

    def name_of(self, guess: Guess) -> str:
        """That of its patch now, which may have been renamed or squashed."""
        return next((p.name for p in (*self.patches, *self.disabled) if p.id == guess.patch), guess.name)

    def shelving(self, earlier: "Series") -> "Series":
        """With the guesses of `earlier` that it no longer has on the shelf."""
        standing = {guess.commit for guess in self.guesses}
        gone = [guess for guess in (*earlier.shelved, *earlier.guesses) if guess.commit not in standing]
        return self.replacing(shelved=gone[-_SHELF:])

    def commands(self, patches: Iterable[Patch]) -> list[tuple[str, str]]:
        """The name and the command of each of these that a command makes."""
        return [(p.name, run) for p in patches if p.id in self.metadata and (run := self.metadata[p.id].run)]

    @property
    def guessed(self) -> list[str]:
        return list(dict.fromkeys(map(self.name_of, self.guesses)))

    @property
    def waiting(self) -> list[DisabledPatch]:
        return [patch for patch in self.disabled if patch.waits]

    @property
    def ref(self) -> str:
        return SERIES + self.id

    def is_bookkeeping(self, patch: Patch) -> bool:
        return self.documents is not None and self.documents.patch == patch.id

    def is_like(self, other: "Series") -> bool:
        """The same, however each came to be."""
        return self.replacing(history=other.history) == other

    def renaming(self, names: Mapping[str, str]) -> "Series":
        """`names` are by id."""
        patches, disabled = (
            [patch.replacing(name=names.get(patch.id, patch.name)) for patch in some]
            for some in (self.patches, self.disabled)
        )
        return self.replacing(patches=patches, disabled=disabled)

    def as_published(self, known: Iterable[Patch]) -> "Series":
        """With each disabled patch as `known` last has it, and without those that it lacks. One that
        waits stays as it is, for a proposal to carry.
        """
        versions = {p.id: p.model_dump(include={"commit", "subject"}) for p in (*known, *self.waiting)}
        disabled = [patch.replacing(**versions[patch.id]) for patch in self.disabled if patch.id in versions]
        present = {patch.id for patch in (*self.patches, *disabled)} | {
            self.documents and self.documents.patch
        }
        metadata = {key: value for key, value in self.metadata.items() if key in present}
        folder = self.folder and self.folder.replacing(
            files=[file for file in self.folder.files if file.patch in present]
        )
        return self.replacing(disabled=disabled, metadata=metadata, folder=folder, guesses=[], shelved=[])

    def is_published_as(self, other: "Series") -> bool:
        """Whether `other` has all of it that a publication would send."""
        known = [*other.patches, *other.disabled]
        ours, theirs = (
            each.as_published(known).model_dump(exclude={"history": True, "folder": {"commit", "known"}})
            for each in (self, other)
        )
        return ours == theirs

    @property
    def bases(self) -> list[str]:
        return [self.base, *self.other_bases]


def _known(repo: Repository) -> dict[str, Series]:
    """By commit, the records that this command has read."""
    return {}


def read(repo: Repository, commit: str, where: str) -> Series:
    if commit in (known := repo.shared(_known)):
        return known[commit]
    series = records.read(repo, commit, FILE, Series, where)
    if series.tip not in commits.read(repo, commit).parents:
        raise documents.damaged(where, "its tip is not one of its parents")
    for field in ("id", "name"):
        if len({getattr(patch, field) for patch in series.patches}) < len(series.patches):
            raise documents.damaged(where, f"two patches have the same {field}")
    known[commit] = series
    return series


def is_state(repo: Repository, commit: str) -> bool:
    """Whether a commit holds a record, and is not merely one that a record keeps alive."""
    return list(trees.entries(repo, commits.tree_of(repo, commit))) == [FILE]


def stored(repo: Repository, series_id: str) -> tuple[str, Series] | None:
    """This clone's record, and the commit that holds it."""
    state = refs.get(repo, SERIES + series_id)
    return (state, read(repo, state, SERIES + series_id)) if state else None


def write(repo: Repository, series: Series, earlier: Iterable[str | None], message: str) -> str:
    """A commit of `series` that descends from the `earlier` states and tips. No ref moves."""
    guessed = (oid for guess in series.guesses + series.shelved for oid in (guess.source, guess.commit))
    files = series.folder.commit if series.folder else None
    return records.write(repo, FILE, series, [*earlier, *guessed, files, series.tip], message)
