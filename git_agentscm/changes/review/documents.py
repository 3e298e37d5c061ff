"""The memory's tree: Markdown files, and `.ids.json`, which gives each an id. They are merged by id."""

import bisect
import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from git_agentscm.changes.review import files
from git_agentscm.changes.review.content import Changed, Comparison, ContentConflict, ContentItem, Edits
from git_agentscm.core import policy
from git_agentscm.git import trees
from git_agentscm.git.error_details import ConflictKind
from git_agentscm.git.errors import Error, invalid
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store import documents, events

INDEX = ".ids.json"
ID = r"mem_[0-9a-f]{12}"
MAX_BYTES = 1 << 20
_UNPRINTABLE = re.compile('[\0-\x1f\x7f-\x9f\\\\:*?"<>|\u2028-\u202e\u2066-\u2069\ud800-\udfff]')

T = TypeVar("T")
# By id.
Items = dict[str, ContentItem]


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


class Places:
    """Paths that are taken, as a file system that ignores case and normal form sees them."""

    def __init__(self, paths: Iterable[str]) -> None:
        """None of `paths` is in another's way."""
        self._taken = sorted((_place(path), path) for path in paths)

    def rival_of(self, path: str) -> str | None:
        """In order, a place comes right before those below it. So a rival is a neighbour."""
        own = _place(path)
        index = bisect.bisect(self._taken, (own, ""))
        near = self._taken[max(index - 1, 0) : index + 1]
        return next((other for place, other in near if place.startswith(own) or own.startswith(place)), None)

    def take(self, path: str) -> str | None:
        """Returns what is in the way instead, if something is."""
        if not (rival := self.rival_of(path)):
            bisect.insort(self._taken, (_place(path), path))
        return rival


@lru_cache(1 << 16)
def _place(path: str) -> str:
    return unicodedata.normalize("NFC", path.casefold()) + "/"


class MemoryContent:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._read: dict[str, Items] = {}

    def items(self, tree: str, like: str | None = None) -> Items:
        """The tree may have come from anyone. Only where it differs from `like` is it read."""
        if tree not in self._read:
            self._read[tree] = self._validated(tree, like, f"the memory's tree {tree[:10]}")
        return self._read[tree]

    def _validated(self, tree: str, like: str | None, where: str) -> Items:
        known = self.items(like) if like else {}
        news = self._news(tree, like if known else None)
        found = {path: entry for path, entry in known.values() if path not in news}
        places = Places(found)
        for path, (entry, size) in news.items():
            if not entry:
                continue
            problem = problem_with(path)
            if not problem and (entry.mode != trees.FILE or size > MAX_BYTES):
                problem = f"is not a plain file of at most {MAX_BYTES} bytes"
            if not problem and (rival := places.take(path)):
                problem = f"cannot exist beside {rival}"
            if problem:
                raise documents.damaged(where, f"{path[:200]} {problem}")
            found[path] = entry
        ids = documents.read(self._repo, tree, INDEX, where).get("ids") if found else {}
        if (
            not isinstance(ids, dict)
            or not all(
                isinstance(path, str) and (key in known or re.fullmatch(ID, key)) for key, path in ids.items()
            )
            or len(ids) != len(found)
            or set(ids.values()) != found.keys()
        ):
            raise documents.damaged(where, f"{INDEX} does not give each document one id")
        return {key: ContentItem(path, found[path]) for key, path in ids.items()}

    def _news(self, tree: str, like: str | None) -> dict[str, tuple[Entry | None, int]]:
        """Each document that `like` lacks, has otherwise or alone has, with its size."""
        found: dict[str, tuple[Entry | None, int]] = {}
        if like:
            for path, entry in trees.changed(self._repo, like, tree).items():
                info = self._repo.objects.info(entry.oid) if entry else None
                found[path] = entry, info.size if info else MAX_BYTES + 1
        else:
            for facts, _, path in (row.partition("\t") for row in self._repo.fields("ls-tree", "-rlz", tree)):
                mode, _, oid, size = facts.split()
                found[path] = Entry(mode, oid), int(size) if size.isdigit() else 0
        found.pop(INDEX, None)
        return found

    def changes(self, old: str, new: str) -> list[Changed]:
        before, after = self.items(old), self.items(new, like=old)
        by_path = sorted((before | after).items(), key=lambda pair: pair[1].path)
        found = (Changed(key, before.get(key), after.get(key)) for key, _ in by_path)
        return [each for each in found if each.before != each.after]

    def compare(self, base: str, current: str, draft: str) -> Comparison:
        items, found = self.merged(base, draft, self.items(current))
        return Comparison(self._write(current, items), found)

    def merged(self, base: str, draft: str, ours: Items) -> tuple[Items, list[ContentConflict]]:
        """What a draft makes of `ours`. What conflicts is left out of it."""
        old = self.items(base, like=next(iter(self._read), None))
        theirs = self.items(draft, like=base)
        changed = [key for key in old | theirs if theirs.get(key) not in (old.get(key), ours.get(key))]
        items, found = dict(ours), []
        for key in changed:
            items.pop(key, None)
        places = Places(item.path for item in items.values())
        for key in changed:
            stages = {BASE: old.get(key), OURS: ours.get(key), THEIRS: theirs.get(key)}
            sides = {stage: item for stage, item in stages.items() if item}
            result, kinds = self._merge(sides)
            if result and not kinds and places.take(result.path):
                kinds = ["occupied_path"]
            if result and kinds:
                found.append(ContentConflict(key, tuple(kinds), sides, *result))
            elif result:
                items[key] = result
        return items, found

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
        items = {key: item for key, item in self.items(tree).items() if key not in edits}
        places = Places(item.path for item in items.values())
        for item in edits.values():
            if item and (rival := places.take(item.path)):
                raise files.occupied(item.path, rival)
        return self._write(tree, items | {key: item for key, item in edits.items() if item})

    def _write(self, like: str, items: Items) -> str:
        ids = {key: items[key].path for key in sorted(items)}
        index = json.dumps({"format": documents.FORMAT, "ids": ids}, indent=1, ensure_ascii=False) + "\n"
        before, after = dict(self.items(like).values()), dict(items.values())
        entries = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
        entries[INDEX] = Entry(trees.FILE, self._repo.objects.write("blob", index.encode())) if ids else None
        tree = trees.edit(self._repo, like, entries)
        self._read[tree] = dict(items)
        return tree

    def find(self, tree: str, key: str) -> tuple[str, ContentItem] | None:
        items = self.items(tree)
        found = key if key in items else id_at(key, ((key, item.path) for key, item in items.items()))
        return (found, items[found]) if found else None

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


def id_at(path: str, known: Iterable[tuple[str, str]]) -> str | None:
    """`known` are ids with their paths, which may be in any normal form."""
    wanted = unicodedata.normalize("NFC", path)
    return next((key for key, other in known if unicodedata.normalize("NFC", other) == wanted), None)


def text(path: str, content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise Error("manifest_invalid", f"{path} is not UTF-8, at byte {error.start}") from None


def _agreed(base: T | None, ours: T, theirs: T) -> T | None:
    return theirs if ours in (base, theirs) else ours if theirs == base else None
