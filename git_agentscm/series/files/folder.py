"""The folder that a series was imported from, as it is to be now."""

import hashlib
import statistics
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import filterfalse
from typing import NamedTuple

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.checkout.paths import PathSet
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import file_names, listing, rewriting
from git_agentscm.series.files.applying import DiffOptions
from git_agentscm.series.files.trial import Tool, Wanted
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import FOLDER_TREE, FolderFile, PatchFolder, Series
from git_agentscm.store.documents import blob

# How many contents of a file are remembered as ones that nobody has edited.
_KNOWN = 12


class Rendered(NamedTuple):
    """`gone` are files that it had and no longer has, and `left_out` the patches without a file.

    `faults` says, by name, why the folder's tool would not get a patch's tree from its file.
    """

    folder: PatchFolder
    files: dict[str, bytes]
    gone: list[str]
    left_out: list[str]
    faults: dict[str, str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def words_of(commit: Commit) -> str:
    return digest(f"{commit.author_name}\n{commit.message}".encode())


def contents(repo: Repository, folder: PatchFolder) -> dict[str, bytes]:
    found = trees.files(repo, folder.commit)
    texts = repo.objects.read_many([entry.oid for entry in found.values()])
    return {path.removeprefix(f"{FOLDER_TREE}/"): text for path, text in zip(found, texts, strict=True)}


def holding(repo: Repository, folder: PatchFolder, files: Mapping[str, bytes]) -> PatchFolder:
    """With these contents. The same ones always give the same commit."""
    entries = {f"{FOLDER_TREE}/{name}": blob(repo, text) for name, text in files.items()}
    writer = commits.Writer(repo, b"git agentscm <agentscm@invalid> 1 +0000")
    known = {
        name: list(dict.fromkeys([*folder.known.get(name, []), digest(text)]))[-_KNOWN:]
        for name, text in files.items()
    }
    commit = writer.create(trees.edit(repo, None, entries), [], "patch folder\n")
    return folder.replacing(commit=commit, known=folder.known | known)


def render(
    repo: Repository,
    series: Series,
    line: Sequence[Todo],
    *,
    refresh: bool = False,
    everything: bool = False,
    for_dpkg: bool = False,
) -> Rendered:
    """`line` has the patches without merges. With `everything`, those beneath the folder get files too."""
    folder = series.folder
    assert folder
    old, filed = contents(repo, folder), {file.patch: file for file in folder.files}
    changed, packaging = diffs.changed_paths(repo, [item.source for item in line]), packaging_of(folder)
    # By patch, those that its file is to change.
    paths = {item.patch.id: frozenset(filterfalse(packaging.covers, changed[item.source])) for item in line}
    left_out = [] if everything else [item for item in line if item.patch.id in folder.beneath]

    def gets_a_file(item: Todo) -> bool:
        if item.patch.id in filed:
            return True
        return bool(paths[item.patch.id]) and item not in left_out and not series.is_bookkeeping(item.patch)

    items = list(filter(gets_a_file, line))
    entries, files = _placed(folder, items, old.get(folder.listing or "", b"")), dict[str, bytes]()
    tool, faults = "dpkg-source" if for_dpkg else _tool(folder, old), {}
    for number, commit in enumerate(commits.read_many(repo, [item.source for item in items])):
        file, name = entries[number], items[number].patch.name
        options = DiffOptions(file.strip, file.reverse, folder.directory or "")
        wanted = Wanted(repo, name, commit, paths[file.patch], options, tool, file.fuzzy, refresh, not number)
        if (was := filed.get(file.patch)) and was.name in old:
            written = rewriting.rewritten(old[was.name], wanted, is_reworded=was.words != words_of(commit))
        else:
            neighbours = [*reversed(entries[:number]), *entries[number:]]
            like = next((old[each.name] for each in neighbours if each.name in old), b"")
            written = rewriting.fresh(like, wanted)
        files[file.name] = written.text
        if written.fault:
            faults[file.name] = written.fault
        entries[number] = file.replacing(words=words_of(commit))
    disabled = [filed[patch.id] for patch in series.disabled if patch.id in filed]
    # Without a listing, a disabled patch's file has to go: every file there would be applied.
    commented_out = [file.name for file in disabled] if folder.listing else []
    if folder.listing:
        listed = {file.name: _listed_options(file) for file in entries}
        dropped = {file.name for file in folder.files}.difference(listed, commented_out)
        files[folder.listing] = listing.updated(old.get(folder.listing, b""), listed, commented_out, dropped)
    kept = {file.name: old[file.name] for file in disabled if file.name in old}
    return Rendered(
        holding(repo, folder.replacing(files=entries + disabled), kept | files),
        files,
        [name for name in folder.known if name not in files and name not in commented_out],
        [item.patch.name for item in left_out if paths[item.patch.id]],
        faults,
    )


def _tool(folder: PatchFolder, files: Mapping[str, bytes]) -> Tool:
    """Electron applies its patches with `git am`, as must whoever keeps binary ones without a listing."""
    has_binary = any(b"\nGIT binary patch\n" in text for text in files.values())
    return "git" if folder.listing == ".patches" or (has_binary and not folder.listing) else "quilt"


def packaging_of(folder: PatchFolder) -> PathSet:
    return PathSet([folder.packaging] if folder.packaging else [])


def unfiled_paths(repo: Repository, folder: PatchFolder, line: Sequence[Todo]) -> list[str]:
    """What these patches change in the packaging. No file gets that, so only their commits have it."""
    sources = [item.source for item in line if folder.packaging and item.patch.id not in folder.beneath]
    changed = frozenset[str]().union(*diffs.changed_paths(repo, sources).values())
    return sorted(filter(packaging_of(folder).covers, changed))


def _listed_options(file: FolderFile) -> list[str]:
    options = [] if file.strip == 1 else [f"-p{file.strip}"]
    return [*options, "-R"] if file.reverse else options


def _placed(folder: PatchFolder, items: Sequence[Todo], listed: bytes) -> list[FolderFile]:
    """A file for each patch. Where names give the order, one that has moved gets a new name."""
    by_patch = {file.patch: file for file in folder.files}
    names = [by_patch[item.patch.id].name if item.patch.id in by_patch else None for item in items]
    if not folder.listing:
        present = list(filter(None, names))
        blocks = SequenceMatcher(None, present, sorted(present), autojunk=False).get_matching_blocks()
        in_order = {name for start, _, size in blocks for name in present[start : start + size]}
        names = [name if name in in_order else None for name in names]
    taken = {*(file.name for file in folder.files), folder.listing or "", *listing.commented_out(listed)}
    usual = statistics.mode([file.strip for file in folder.files] or [1])
    found: list[FolderFile] = []
    for number, item in enumerate(items):
        name = names[number] or file_names.between(
            item.patch.name,
            found[-1].name if found else None,
            next(filter(None, names[number:]), None),
            taken,
            sorted_by_name=not folder.listing,
        )
        taken.add(name)
        own = by_patch.get(item.patch.id) or FolderFile(patch=item.patch.id, name=name, strip=usual)
        found.append(own.replacing(name=name))
    return found


def for_a_remote(repo: Repository, series: Series, line: Sequence[Todo]) -> PatchFolder:
    """With only the files that it is to have now, so that none has a line that was amended or dropped."""
    found = render(repo, series, line)
    return holding(repo, found.folder, found.files)
