"""The tree that a candidate gives once its conflicts are resolved: by a request, by a side, or by hand."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from git_agentscm.changes.review import files, operations
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.candidates import Candidate
from git_agentscm.changes.review.content import ContentConflict, ContentItem
from git_agentscm.changes.review.operations import Resource, Text
from git_agentscm.core.command import Arguments, Cli, Pair
from git_agentscm.core.declarations import flag, option
from git_agentscm.git import trees
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, invalid, not_found
from git_agentscm.git.merging import conflicts, hunks, mergetool
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

_STAGES = {"current": OURS, "draft": THEIRS}


def _as_text(given: object) -> object:
    return {"content": given} if isinstance(given, str) else given


class ResolvedResource(Arguments):
    """With an id, the path is where the document is to be. Content can be left out unless it conflicts.

    An item of a candidate's own states is one too; its last two fields mean nothing here.
    """

    resource: Resource
    exists: bool
    content: Annotated[Text | None, BeforeValidator(_as_text, Text | str | None)] = None
    content_hash: str | None = None
    omitted: bool = False


def _listed(given: object) -> object:
    return [given] if isinstance(given, dict) else given


# One alone needs no list.
Resolved = Annotated[
    list[ResolvedResource] | None, BeforeValidator(_listed, list[ResolvedResource] | ResolvedResource | None)
]


class Resolving(Arguments):
    """Ways to arrive at a resolved state without spelling it out."""

    take: Literal["current", "draft"] | None = option(
        None,
        "current|draft",
        "Decide each conflict for this side. With an editor, only those that it cannot show.",
    )
    edit: bool = flag("Resolve in git's editor. Emptying a file deletes it.")
    mergetool: bool = flag("Resolve with `git mergetool`.")
    moves: list[Pair] = option([], "--move PATH NEW", "Put what conflicts at PATH at NEW. Can be repeated.")

    @property
    def asked(self) -> bool:
        return bool(self.take or self.edit or self.mergetool or self.moves)


ResolvedState = Annotated[
    Resolved,
    Cli(metavar="FILE", build=operations.read_json),
    Field(description="A JSON list of {resource, exists, content}, one for each conflict."),
]


def tree(candidate: Candidate, states: Sequence[ResolvedResource] | None, how: Resolving | None) -> str:
    authority, (merged, disputed, _) = candidate.draft.authority, candidate.comparison
    how = how if how and how.asked else None
    if not disputed:
        if states is not None or how:
            raise invalid("resolved_state", f"{candidate.id} is clean, and takes no resolved state")
        return merged
    if states is not None and how:
        raise invalid("resolved_state", "give a resolved state, or an option that produces one, but not both")
    if how:
        edits = _decided(authority, candidate, how)
    elif states is not None:
        edits = dict(_stated(authority, candidate, state) for state in states)
    else:
        raise invalid(
            "resolved_state",
            f"{candidate.id} has conflicts, and needs a resolved state",
            command_line("draft", "rebase", candidate.draft.id, "--edit"),
        )
    if left := [conflict.path for conflict in disputed if conflict.key not in edits]:
        raise invalid("resolved_state", f"the resolved state says nothing of {', '.join(left[:10])}")
    _refuse_markers(authority.repo, candidate, edits)
    return authority.content.edit(merged, edits)


def with_markers(candidate: Candidate) -> str:
    """As git would leave it in a worktree. A conflict that is not between two texts has the current side."""
    authority = candidate.draft.authority
    edits = _decided(authority, candidate, Resolving(take="current"))
    for conflict in filter(_has_two_texts, candidate.comparison.conflicts):
        if (item := edits[conflict.key]) and (text := _to_edit(authority.repo, conflict)):
            marked = Entry(item.entry.mode, authority.content.blob(item.path, text))
            edits[conflict.key] = ContentItem(item.path, marked)
    return authority.content.edit(candidate.comparison.tree, edits)


def _stated(
    authority: Authority, candidate: Candidate, state: ResolvedResource
) -> tuple[str, ContentItem | None]:
    content, resource = authority.content, state.resource
    path = content.path(resource.path) if resource.path else None
    named = (
        c
        for c in candidate.comparison.conflicts
        if (c.id == resource.id if resource.id else path in _paths(c))
    )
    conflict = next(named, None)
    found = (
        (conflict.key, ContentItem(conflict.path, conflict.entry))
        if conflict
        else operations.locate(authority, candidate.comparison.tree, resource)
    )
    if not found and resource.id and not state.exists:
        return resource.id, None
    if not found and (not path or resource.id):
        raise not_found(f"{resource.id} is neither in conflict nor in {authority.name}")
    key, item = found or (content.key_for(str(path), f"{candidate.id} {path}"), None)
    if not state.exists:
        if state.content:
            raise invalid("resolved_state", f"{path or key} is marked as deleted, so it cannot have content")
        return key, None
    place = path or (item.path if item else "")
    if state.content:
        mode = item.entry.mode if item and item.entry.mode.startswith("100") else trees.FILE
        return key, ContentItem(place, Entry(mode, content.blob(place, state.content.content.encode())))
    if not item or (conflict and _has_two_texts(conflict)):
        raise invalid("resolved_state", f"{place} is to exist, and needs its content")
    return key, item._replace(path=place)


def _paths(conflict: ContentConflict) -> set[str]:
    return {item.path for item in conflict.sides.values()}


def _has_two_texts(conflict: ContentConflict) -> bool:
    """For a file that both sides added, the kind is `occupied_path`."""
    return "content" in conflict.kinds or (not conflict.id and {OURS, THEIRS} <= conflict.sides.keys())


def _decided(authority: Authority, candidate: Candidate, how: Resolving) -> dict[str, ContentItem | None]:
    content, disputed, moves = authority.content, candidate.comparison.conflicts, {}
    for old, new in how.moves:
        if not (conflict := next((c for c in disputed if content.path(old) in _paths(c)), None)):
            raise invalid("moves", f"{old} is not in conflict")
        moves[conflict.key] = content.path(new)
    texts = _by_hand(authority, candidate, how) if how.edit or how.mergetool else {}
    edits: dict[str, ContentItem | None] = {}
    for conflict in disputed:
        key, placed = conflict.key, {"path", "occupied_path"}.isdisjoint(conflict.kinds)
        taken = _taken(authority.repo, conflict, _STAGES[how.take]) if how.take else None
        if key in texts:
            entry, settled = texts[key], placed or not conflict.id or key in moves or bool(how.take)
        elif how.take:
            entry, settled = taken.entry if taken else None, True
        else:
            entry, settled = conflict.entry, key in moves and "content" not in conflict.kinds
        if not settled and entry:
            problem = f"{conflict.path} is still in conflict ({', '.join(conflict.kinds)})"
            raise invalid("resolved_state", f"{problem}: add --take, or --move PATH NEW")
        path = moves.get(key) or (taken.path if taken else conflict.path)
        # Of two files that were added at one path, the current one stays there.
        edits[key] = (
            conflict.sides.get(OURS) if conflict.kinds == ("occupied_path",) and key not in texts else None
        )
        if (new := content.key_for(path, "", key)) != key and content.find(candidate.comparison.tree, new):
            raise files.occupied(path, path)
        edits[new] = ContentItem(path, entry) if entry else None
    return edits


def _taken(repo: Repository, conflict: ContentConflict, stage: int) -> ContentItem | None:
    """What merged cleanly stays merged, in the same file too."""
    if not (side := conflict.sides.get(stage)):
        return None
    entry = conflict.entry if conflict.id and "content" not in conflict.kinds else side.entry
    if "content" in conflict.kinds and (split := conflicts.sides(repo, conflict.stages)):
        entry = split[stage].write(repo)
    return ContentItem(side.path if conflict.kinds != ("content",) else conflict.path, entry)


def folder_of(repo: Repository, candidate: Candidate) -> Path:
    """It stays until the rebase is done, so that a failure loses no edit."""
    return repo.common_dir / "agentscm" / "resolve" / candidate.id


def clear(repo: Repository, candidate: Candidate) -> None:
    shutil.rmtree(folder_of(repo, candidate), ignore_errors=True)


def _by_hand(authority: Authority, candidate: Candidate, how: Resolving) -> dict[str, Entry | None]:
    repo, folder, shown = authority.repo, folder_of(authority.repo, candidate), {}
    for conflict in candidate.comparison.conflicts:
        if (text := _to_edit(repo, conflict)) is not None and conflict.path not in shown:
            shown[conflict.path] = conflict
            if not (file := folder / conflict.path).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text)
    if not shown:
        return {}
    results: dict[str, bytes | None] = {}
    if how.mergetool:
        merged = mergetool.merge_with_tool(repo, folder, {path: c.stages for path, c in shown.items()})
        results = {path: repo.objects.read(entry.oid) if entry else None for path, entry in merged.items()}
    else:
        mergetool.edit(repo, folder, list(shown))
        results = {p: ((folder / p).read_bytes() or None) if (folder / p).exists() else None for p in shown}
    return {
        shown[path].key: None
        if text is None
        else Entry(shown[path].entry.mode, authority.content.blob(path, text))
        for path, text in results.items()
    }


def _to_edit(repo: Repository, conflict: ContentConflict) -> bytes | None:
    """None unless the conflict is about text. A fetched tree can have any path."""
    harmless = {"", ".", ".."}.isdisjoint(conflict.path.split("/")) and not files.names_git(conflict.path)
    if harmless and _has_two_texts(conflict):
        merged = conflicts.merged_text(repo, conflict.stages, ("current", "base", "draft"))
        return merged.content if merged else None
    if harmless and "existence" in conflict.kinds and conflict.entry.mode.startswith("100"):
        return text if b"\0" not in (text := repo.objects.read(conflict.entry.oid)) else None
    return None


def _refuse_markers(repo: Repository, candidate: Candidate, edits: dict[str, ContentItem | None]) -> None:
    def text(item: ContentItem | None) -> bytes:
        return repo.objects.read(item.entry.oid) if item and item.entry.mode.startswith("100") else b""

    def is_marked(conflict: ContentConflict) -> bool:
        base, ours, theirs = (text(conflict.sides.get(stage)) for stage in (BASE, OURS, THEIRS))
        return hunks.has_new_markers(text(edits[conflict.key]), base, ours, theirs)

    if left := [conflict.path for conflict in candidate.comparison.conflicts if is_marked(conflict)]:
        kept = folder_of(repo, candidate)
        raise Error(
            "invalid_request",
            "the resolved state still has conflict markers",
            details=PathDetails(left),
            causes=[f"your edits are kept in {os.fspath(kept)}; run this again to continue with them"]
            if kept.exists()
            else [],
        )
