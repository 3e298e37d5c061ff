"""Choosing which documents a series keeps, and where."""

import os
from itertools import combinations

from git_agentscm.core import globs
from git_agentscm.core.command import Arguments
from git_agentscm.core.declarations import option
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import is_plain
from git_agentscm.series.generated import documents
from git_agentscm.series.model import patch_arguments
from git_agentscm.series.model.record import DocumentSettings, Line, Metadata, PatchName, Series

_PLACES = ("ledger", "exports", "manifest")


class DocumentArguments(Arguments):
    ledger: Line | None = option(
        None, "FILE", "Keep a table of the patches in this Markdown file, such as PATCHES.md."
    )
    exports: Line | None = option(None, "DIR", "Keep each source patch as a file in this folder.")
    manifest: Line | None = option(None, "FILE", "Keep the patches' metadata in this .toml or .json file.")
    bookkeeping_patch: PatchName | None = option(
        None,
        "NAME",
        "The last patch, which owns them; made if there is none of this name. Default: bookkeeping.",
    )
    bookkeeping_scope: patch_arguments.Globs = option(
        [], "GLOB", "What else that patch may change. Can be repeated."
    )


def choose(repo: Repository, series: Series, args: DocumentArguments) -> Series:
    """`series` with these settings on top of those that it has. Nothing of the user's may be in their way."""
    old = series.documents
    given = {key: paths.from_root(repo, text) for key, text in args if key in _PLACES and text}
    places = {key: path for key, path in old or () if key in _PLACES and path} | given
    if not places:
        if args.bookkeeping_patch or args.bookkeeping_scope:
            raise invalid(
                "bookkeeping_patch", "a bookkeeping patch needs a ledger, exports or a manifest to keep"
            )
        return series
    _refuse_overlap(places)
    name = args.bookkeeping_patch or (old.name if old else "bookkeeping")
    named = next((patch for patch in series.patches if patch.name == name), None)
    if old and args.bookkeeping_patch and not (named and series.is_bookkeeping(named)):
        raise invalid(
            "bookkeeping_patch", "the series has a bookkeeping patch already; `patch rename` renames it"
        )
    patch_id = old.patch if old else named.id if named else f"documents-{os.urandom(3).hex()}"
    chosen = series.replacing(documents=DocumentSettings(patch=patch_id, name=name, **places))
    held = diffs.changed_paths(repo, [patch.commit for patch in series.patches if patch.id == patch_id])
    own = {path for some in held.values() for path in some}
    _refuse_occupied(repo, chosen, given, own)
    before = series.metadata.get(patch_id, Metadata())
    versions = (chosen.documents, old)
    others = (path for path in own if not any(documents.is_generated(each, path) for each in versions))
    scope = globs.literal(others) if before.scope is None else before.scope
    scope = globs.checked([*scope, *args.bookkeeping_scope], "bookkeeping_scope")
    metadata = before.replacing(kind="tooling", scope=scope)
    return chosen.replacing(metadata=series.metadata | {patch_id: metadata})


def _refuse_overlap(places: dict[str, str]) -> None:
    for key, path in places.items():
        if not path or not is_plain(path) or ".git" in path.lower().split("/"):
            raise invalid(
                key, f"{key} must be a printable path below the repository's root, and outside .git"
            )
    if not places.get("manifest", ".toml").lower().endswith((".toml", ".json")):
        raise invalid(
            "manifest", "the manifest's name must end in .toml or .json; `import` reads forkctl's YAML"
        )
    for (_, first), (key, second) in combinations(places.items(), 2):
        files = {first, second} - {places.get("exports")}
        if first == second or any(file in (*paths.folders(first), *paths.folders(second)) for file in files):
            raise invalid(key, f"{first} and {second} are in each other's way")


def _refuse_occupied(repo: Repository, series: Series, given: dict[str, str], own: set[str]) -> None:
    tree = commits.tree_of(repo, series.tip)
    for key, path in given.items():
        inside = [f"{path}/{name}" for name in trees.listing(repo, tree, path)]
        taken = [p for p in (path, *paths.folders(path)) if p and trees.entry_at(repo, tree, p)]
        taken += [p for p in inside if key != "exports" or documents.is_generated(series.documents, p)]
        if foreign := [p for p in taken if p not in own or not documents.is_generated(series.documents, p)]:
            raise invalid(key, f"the branch has {foreign[0]} already, and it would be overwritten")
