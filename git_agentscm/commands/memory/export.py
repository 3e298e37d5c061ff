"""Write the documents into a folder."""

import contextlib
import json
import os
from pathlib import Path

from git_agentscm.changes.review import documents, files
from git_agentscm.core import policy
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.core.declarations import argument
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.disk import spelling
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, count, invalid
from git_agentscm.memory import view
from git_agentscm.memory.view import Narrowing, Origin
from git_agentscm.store import cache
from git_agentscm.store.documents import FORMAT

MANIFEST = ".agentscm-memory.json"


class MemoryExportArguments(Narrowing):
    directory: str = argument(..., "DIR", "It is created if need be.", pattern=r"^[^\x00]+$")


class MemoryExported(Origin):
    """Paths are relative to `directory`. `removed` has files of an earlier export that the view now lacks.

    `unreviewed` has those with text from a draft.
    """

    directory: str
    written: list[str]
    unchanged: list[str]
    removed: list[str]
    unreviewed: list[str]


def run(ctx: Context, args: MemoryExportArguments) -> Write[MemoryExported]:
    """Writes the effective view, byte for byte, and brings an earlier export up to date. It replaces or
    removes only what it wrote itself and nobody has edited, and follows no link below DIR.
    """
    root = spelling.real(ctx.repo.start / args.directory)
    if files.names_git(args.directory) or root.is_relative_to(ctx.repo.common_dir):
        raise invalid("directory", f"{args.directory} is inside a git directory")
    if root.exists() and not root.is_dir():
        raise invalid("directory", f"{args.directory} is not a folder")
    seen = view.read(ctx, args)
    used = list(seen.used.values())
    wanted = dict(zip((each.path for each in used), seen.contents(used), strict=True))
    digests, earlier = {path: view.digest(content) for path, content in wanted.items()}, _earlier(root)
    there = {path: _digest(root, path) for path in earlier | wanted}
    removed = [path for path in earlier if path not in wanted and there[path] == earlier[path]]
    written = [path for path in wanted if there[path] != digests[path]]
    ours = set(earlier.values())
    if blocked := [p for p in written if there[p] not in ours and _is_taken(root, p, removed)]:
        raise Error(
            "dirty_worktree",
            f"nothing was exported: {count(len(blocked), 'path')} in {args.directory} would overwrite what "
            "someone else put or edited there, or lead through a link",
            details=PathDetails(blocked),
        )
    facts = MemoryExported(
        **dict(seen.origin),
        directory=str(root),
        written=written,
        unchanged=[path for path in wanted if there[path] == digests[path]],
        removed=removed,
        unreviewed=[each.path for each in used if each.drafts],
    )

    def apply() -> None:
        for path in removed:
            (root / path).unlink()
            with contextlib.suppress(OSError):
                for folder in Path(path).parents[:-1]:
                    (root / folder).rmdir()
        for path in written:
            cache.replace(root / path, wanted[path])
        cache.replace(
            root / MANIFEST, json.dumps({"format": FORMAT, "files": digests}, indent=1).encode() + b"\n"
        )

    writes = [str(root / path) for path in (*written, *removed, MANIFEST)]
    return Write.of(facts, Effects(writes=writes), apply)


def _earlier(root: Path) -> dict[str, str]:
    """The hash of each file of the last export. The folder may have come with a checkout."""
    if not os.path.lexists(file := root / MANIFEST):
        return {}
    try:
        data = json.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else None
    except (ValueError, RecursionError):
        data = None
    found = data.get("files") if isinstance(data, dict) and data.get("format") == FORMAT else None
    if not isinstance(found, dict) or any(
        documents.problem_with(path) or path == policy.FILE or not isinstance(digest, str)
        for path, digest in found.items()
    ):
        raise Error(
            "manifest_invalid", f"{file} is not as `memory export` wrote it; remove it, and try again"
        )
    return found


def _digest(root: Path, path: str) -> str | None:
    """None unless it is a plain file that could be a document, and no link leads to it."""
    file = root / path
    plain = file.is_file() and file.resolve() == file and file.stat().st_size <= documents.MAX_BYTES
    return view.digest(file.read_bytes()) if plain else None


def _is_taken(root: Path, path: str, leaving: list[str]) -> bool:
    for folder in reversed(Path(path).parents[:-1]):
        place = root / folder
        if place.is_symlink() or (place.exists() and not place.is_dir()):
            return folder.as_posix() not in leaving
    place = root / path
    if place.is_dir() and not place.is_symlink():
        inside = [each.relative_to(root).as_posix() for each in place.rglob("*") if not each.is_dir()]
        return not inside or not set(inside) <= set(leaving)
    return os.path.lexists(place)


def show(out: Terminal, result: MemoryExported) -> None:
    verb = out.did("Exported", "Would export")
    total = count(len(result.written) + len(result.unchanged), "document")
    out.line(f"{verb} {total} to ", ("bold", result.directory), ".")
    out.labelled(out.did("written", "to write"), result.written)
    out.labelled(out.did("removed", "to remove"), result.removed)
    out.labelled("unreviewed", result.unreviewed)
