"""Git's recorded resolutions: reading and adding them, and applying one in memory as git would."""

import hashlib
import os
import re
import zlib
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.merging.merge import OURS, THEIRS, Merge
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository

_CONFLICT = rb"(?ms)^<{N} [^\n]*\n(.*?)(?:^\|{N}(?:\s[^\n]*)??\n.*?)?^={N}\r?\n(.*?)^>{N} [^\n]*\n"


class RecordedResolution(NamedTuple):
    preimage: bytes
    postimage: bytes


def is_on(repo: Repository) -> bool:
    """For our own operations it is on unless the user has turned it off."""
    return "rerere.enabled" not in repo.settings or repo.enabled("rerere.enabled")


def setting(repo: Repository) -> tuple[str, ...]:
    return ("-c", "rerere.enabled=true") if is_on(repo) else ()


def awaited(repo: Repository) -> list[str]:
    """The ids of the conflicts in this worktree whose resolution git is waiting to record."""
    file = repo.git_dir / "MERGE_RR"
    rows = file.read_bytes() if file.exists() else b""
    return [each.decode() for each in re.findall(rb"(?:^|\0)([0-9a-f]+)", rows)]


def recorded(repo: Repository, conflict: str) -> list[RecordedResolution]:
    pairs = (
        (post.with_name(post.name.replace("post", "pre")), post)
        for post in _folder(repo, conflict).glob("postimage*")
    )
    return [
        RecordedResolution(pre.read_bytes(), post.read_bytes()) for pre, post in sorted(pairs) if pre.exists()
    ]


def add(repo: Repository, conflict: str, resolution: RecordedResolution) -> bool:
    """Unless this clone has its own resolution of the very same conflict."""
    if any(known.preimage == resolution.preimage for known in recorded(repo, conflict)):
        return False
    (folder := _folder(repo, conflict)).mkdir(parents=True, exist_ok=True)
    endings = (f".{number}" if number else "" for number in count())
    variant = next(ending for ending in endings if not any(folder.glob(f"*image{ending}")))
    (folder / f"preimage{variant}").write_bytes(resolution.preimage)
    (draft := folder / "incoming").write_bytes(resolution.postimage)
    draft.replace(folder / f"postimage{variant}")
    return True


def resolve(repo: Repository, merge: Merge) -> dict[str, trees.Entry]:
    """The file that a recorded resolution makes of each conflict that has one."""
    found: dict[str, trees.Entry] = {}
    if not (repo.common_dir / "rr-cache").is_dir() or not is_on(repo):
        return found
    for path, stages in merge.conflicts.items():
        entry = trees.entry_at(repo, merge.tree, path)
        if entry and entry.mode.startswith("100") and {OURS, THEIRS} <= stages.keys():
            conflict, image = _normalised(repo.objects.read(entry.oid), _algorithm(entry))
            results = (_replay(repo, image, resolution) for resolution in recorded(repo, conflict))
            if (text := next((each for each in results if each is not None), None)) is not None:
                found[path] = entry._replace(oid=repo.objects.write("blob", text))
    return found


def fingerprint(repo: Repository) -> str:
    """It changes when what `resolve` would answer may."""
    files = (repo.common_dir / "rr-cache").glob("*/postimage*") if is_on(repo) else ()
    return f"{zlib.crc32(ascii(sorted((str(file), file.stat().st_size) for file in files)).encode()):08x}"


def record(repo: Repository, marked: trees.Entry, answer: trees.Entry) -> str:
    """Records the resolution of a file with conflict markers, and returns the conflict's id."""
    conflict, image = _normalised(repo.objects.read(marked.oid), _algorithm(marked))
    add(repo, conflict, RecordedResolution(image, repo.objects.read(answer.oid)))
    return conflict


def disregard(repo: Repository, paths: Collection[str]) -> None:
    """Git is not to record what becomes of these conflicted files."""
    if paths and (file := repo.git_dir / "MERGE_RR").exists():
        rows = os.fsdecode(file.read_bytes()).split("\0")[:-1]
        file.write_bytes(lines([row for row in rows if row.partition("\t")[2] not in paths], "\0"))


def forget(repo: Repository, conflicts: Collection[str], paths: Collection[str]) -> None:
    """Takes back the resolutions of these conflicts that the working tree has in these files."""
    answers = {file.read_bytes() for path in paths if (file := repo.cwd / path).is_file()}
    for conflict in conflicts:
        for file in _folder(repo, conflict).glob("postimage*"):
            if file.read_bytes() in answers:
                file.unlink()


def carried_over(repo: Repository, then: bytes, now: bytes, answer: bytes) -> bytes | None:
    """What the answer to the file with markers `then` makes of `now`, if that has the same conflicts."""
    (was, preimage), (conflict, image) = _normalised(then, "sha1"), _normalised(now, "sha1")
    same = was == conflict and preimage != then
    return _replay(repo, image, RecordedResolution(preimage, answer)) if same else None


def _algorithm(entry: trees.Entry) -> str:
    return "sha1" if len(entry.oid) == 40 else "sha256"


def _normalised(text: bytes, algorithm: str) -> tuple[str, bytes]:
    """A conflict's id is the hash of its hunks' sides, each pair in byte order, without labels or base."""
    digest = hashlib.new(algorithm)
    opening = re.search(rb"(?m)^(<+) [0-9a-f]{40}", text)  # A merge in memory labels a side with its id.
    size = len(opening[1]) if opening else 7

    def hunk(found: re.Match[bytes]) -> bytes:
        first, second = sorted(found.groups())
        digest.update(first + b"\0" + second + b"\0")
        return b"%s\n%s%s\n%s%s\n" % (b"<" * size, first, b"=" * size, second, b">" * size)

    image = re.sub(_CONFLICT.replace(b"N", b"%d" % size), hunk, text)
    return digest.hexdigest(), image


def _replay(repo: Repository, image: bytes, resolution: RecordedResolution) -> bytes | None:
    files = [repo.scratch / name for name in ("thisimage", "preimage", "postimage")]
    for file, text in zip(files, (image, *resolution), strict=True):
        file.write_bytes(text)
    done = repo.attempt("merge-file", "--stdout", *map(str, files))
    return None if done.returncode else done.stdout


def _folder(repo: Repository, conflict: str) -> Path:
    return repo.common_dir / "rr-cache" / conflict
