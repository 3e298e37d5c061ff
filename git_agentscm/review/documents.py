"""The memory's tree: Markdown files, and `.ids.json`, which gives each an id. They are merged by id."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Protocol, TypeVar

from git_agentscm.core import policy
from git_agentscm.git import trees
from git_agentscm.git.checkout import paths
from git_agentscm.git.error_details import ConflictKind
from git_agentscm.git.errors import Error, invalid
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.review import files
from git_agentscm.review.content import Changed, Comparison, ContentConflict, ContentItem, Edits
from git_agentscm.store import documents, events

INDEX = ".ids.json"
ID = r"mem_[0-9a-f]{12}"
MAX_BYTES = 1 << 20
_UNPRINTABLE = re.compile('[\0-\x1f\x7f-\x9f\\\\:*?"<>|\u2028-\u202e\u2066-\u2069\ud800-\udfff]')

T = TypeVar("T")


def problem_with(path: str) -> str | None:
    """Documents are exported on every kind of system, so a path must be harmless on each."""
    parts = path.split("/")
    if path == policy.FILE:
        return None
    if found := _UNPRINTABLE.search(path):
        return f"has the character {found[0]!a}"
    if any(not part or part[0] in ". " or part[-1] in ". " for part in parts) or files.names_git(path):
        return "must be relative, and no part of it may begin or end with a dot or a space"
    if len(path.encode()) > 1000 or len(parts) > 20 or any(len(part.encode()) > 240 for part in parts):
        return "can have 1000 bytes in 20 parts, and 240 in each"
    return None if path.lower().endswith(".md") else "must end in .md"


class _Places:
    """Paths that are taken, as a file system that ignores case and normal form sees them."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._folders: dict[str, str] = {}

    def take(self, path: str) -> str | None:
        """Returns what is in the way instead, if something is."""
        key = unicodedata.normalize("NFC", path.casefold())
        above = list(paths.folders(key))
        rivals = [self._folders.get(key), *map(self._files.get, (key, *above))]
        if rival := next(filter(None, rivals), None):
            return rival
        self._files[key] = path
        self._folders |= dict.fromkeys(above, path)
        return None


class MemoryContent:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._read: dict[str, dict[str, ContentItem]] = {}

    def items(self, tree: str) -> dict[str, ContentItem]:
        """By id. The tree may have come from anyone."""
        if tree not in self._read:
            self._read[tree] = self._validated(tree, f"the memory's tree {tree[:10]}")
        return self._read[tree]

    def _validated(self, tree: str, where: str) -> dict[str, ContentItem]:
        found, places = {}, _Places()
        for facts, _, path in (row.partition("\t") for row in self._repo.fields("ls-tree", "-rlz", tree)):
            mode, _, oid, size = facts.split()
            if path == INDEX:
                continue
            rival = places.take(path)
            problem = problem_with(path) or (rival and f"cannot exist beside {rival}")
            if problem or mode != trees.FILE or int(size) > MAX_BYTES:
                problem = problem or f"is no plain file of at most {MAX_BYTES} bytes"
                raise documents.damaged(where, f"{path[:200]} {problem}")
            found[path] = Entry(mode, oid)
        ids = documents.read(self._repo, tree, INDEX, where).get("ids") if found else {}
        if (
            not isinstance(ids, dict)
            or not all(re.fullmatch(ID, key) and isinstance(path, str) for key, path in ids.items())
            or sorted(ids.values()) != sorted(found)
        ):
            raise documents.damaged(where, f"{INDEX} does not give each document one id")
        return {key: ContentItem(path, found[path]) for key, path in ids.items()}

    def changes(self, old: str, new: str) -> list[Changed]:
        before, after = self.items(old), self.items(new)
        found = (Changed(key, before.get(key), after.get(key)) for key in before | after)
        return sorted((each for each in found if each.before != each.after), key=lambda each: each.path)

    def compare(self, base: str, current: str, draft: str) -> Comparison:
        old, ours, theirs = map(self.items, (base, current, draft))
        changed = [key for key in old | theirs if theirs.get(key) not in (old.get(key), ours.get(key))]
        merged, places, found = {k: item for k, item in ours.items() if k not in changed}, _Places(), []
        for item in merged.values():
            places.take(item.path)
        stages = {BASE: old, OURS: ours, THEIRS: theirs}
        for key in changed:
            sides = {stage: some[key] for stage, some in stages.items() if key in some}
            result, kinds = self._merge(sides)
            if result and not kinds and places.take(result.path):
                kinds = ["occupied_path"]
            if result and kinds:
                found.append(ContentConflict(key, tuple(kinds), sides, *result))
            elif result:
                merged[key] = result
        return Comparison(self._write(current, merged), found)

    def _merge(self, sides: dict[int, ContentItem]) -> tuple[ContentItem | None, list[ConflictKind]]:
        base, ours, theirs = map(sides.get, (BASE, OURS, THEIRS))
        if base == ours:
            return theirs, []
        if not ours or not theirs:
            return ours or theirs, ["existence"]
        path = _agreed(base.path if base else None, ours.path, theirs.path)
        entry = _agreed(base.entry if base else None, ours.entry, theirs.entry)
        if entry is None:
            text = conflicts.merged_text(self._repo, {stage: s.entry for stage, s in sides.items()}, ())
            if text and text.clean and len(text.content) <= MAX_BYTES:
                entry = Entry(trees.FILE, self._repo.objects.write("blob", text.content))
        disputed: dict[ConflictKind, bool] = {"content": not entry, "path": not path}
        return ContentItem(path or theirs.path, entry or theirs.entry), [
            kind for kind in disputed if disputed[kind]
        ]

    def edit(self, tree: str, edits: Edits) -> str:
        kept = {key: item for key, item in self.items(tree).items() if key not in edits}
        items, places = kept | {key: item for key, item in edits.items() if item}, _Places()
        for item in items.values():
            if rival := places.take(item.path):
                raise files.occupied(item.path, rival)
        return self._write(tree, items)

    def _write(self, like: str, items: Mapping[str, ContentItem]) -> str:
        ids = {key: items[key].path for key in sorted(items)}
        index = json.dumps({"format": documents.FORMAT, "ids": ids}, indent=1, ensure_ascii=False) + "\n"
        before, after = dict(self.items(like).values()), dict(items.values())
        entries = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
        entries[INDEX] = Entry(trees.FILE, self._repo.objects.write("blob", index.encode())) if ids else None
        tree = trees.edit(self._repo, like, entries)
        self._read[tree] = dict(items)
        return tree

    def find(self, tree: str, key: str) -> tuple[str, ContentItem] | None:
        return named(self.items(tree), key)

    def key_for(self, path: str, seed: str, old: str | None = None) -> str:
        return old or f"mem_{events.digest(seed.encode())[:12]}"

    def path(self, given: str) -> str:
        if problem := problem_with(given):
            raise invalid("path", f"the path {given[:200]} {problem}")
        return given

    def blob(self, path: str, content: bytes) -> str:
        if len(content) > MAX_BYTES:
            raise invalid("content", f"{path} would have {len(content)} bytes, and the limit is {MAX_BYTES}")
        if b"\0" in content:
            raise invalid("content", f"{path} has a NUL, so it is not text; save it as UTF-8")
        text(path, content)
        return self._repo.objects.write("blob", content)


class _Placed(Protocol):
    @property
    def path(self) -> str: ...


PlacedT = TypeVar("PlacedT", bound=_Placed)


def named(items: Mapping[str, PlacedT], name: str) -> tuple[str, PlacedT] | None:
    """By id, or by path in any normal form."""
    if name in items:
        return name, items[name]
    wanted = unicodedata.normalize("NFC", name)
    return next(
        (pair for pair in items.items() if unicodedata.normalize("NFC", pair[1].path) == wanted), None
    )


def text(path: str, content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise Error("manifest_invalid", f"{path} is not UTF-8, at byte {error.start}") from None


def _agreed(base: T | None, ours: T, theirs: T) -> T | None:
    return theirs if ours in (base, theirs) else ours if theirs == base else None
