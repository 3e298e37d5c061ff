"""What commits change: paths, fingerprints and text."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository

_DIFF_TREE = ("-c", "diff.suppressBlankEmpty=false", "diff-tree", "-r", "--ignore-submodules=none")


class PathChange(NamedTuple):
    path: str
    status: str
    new_mode: str


def changed_paths(repo: Repository, commits: Sequence[str]) -> dict[str, frozenset[str]]:
    """The paths that each commit changes. A rename counts on both sides."""
    if not commits:
        return {}
    paths: dict[str, list[str]] = {commit: [] for commit in commits}
    fields = iter(
        repo.fields(*_DIFF_TREE, "--root", "--no-renames", "-z", "--stdin", stdin=lines(list(paths)))
    )
    current: list[str] = []
    for field in fields:
        if field.startswith(":"):
            current.append(next(fields))
        else:
            current = paths[field]
    return {commit: frozenset(found) for commit, found in paths.items()}


def between(repo: Repository, old: str, new: str) -> list[PathChange]:
    fields = repo.fields(*_DIFF_TREE, "--no-renames", "-z", old, new)
    rows = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
    return [PathChange(path, row[4], row[1]) for row, path in rows]


def renames(repo: Repository, old: str, new: str) -> dict[str, str]:
    fields = repo.fields(*_DIFF_TREE, "-M", "--diff-filter=R", "-z", old, new)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def patch_ids(repo: Repository, commits: Sequence[str], *, context: int = 3) -> dict[str, str]:
    """Git's patch-id of each commit that changes something.

    White space counts, since it can be the whole change. With no context, equal ids mean the same lines
    added and removed, wherever in the file.
    """
    if not commits:
        return {}
    options = ("--root", "--no-renames", "--full-index", f"-U{context}", "--stdin")
    patches = repo.run(*_DIFF_TREE, *options, stdin=lines(commits))
    rows = repo.text("patch-id", "--verbatim", stdin=patches).splitlines()
    return {commit: patch_id for patch_id, commit in map(str.split, rows)}


def patch_text(repo: Repository, commit: str) -> str:
    return os.fsdecode(repo.run(*_DIFF_TREE, "--root", "-M", "-p", "--no-commit-id", commit))


def added_lines(repo: Repository, commit: str) -> set[str]:
    rows = patch_text(repo, commit).split("\n")
    return {row[1:].strip() for row in rows if row.startswith("+") and not row.startswith("+++ ")} - {""}


def range_diff(repo: Repository, old: tuple[str, str], new: tuple[str, str]) -> str:
    """How two commits differ as patches, each given after its parent. They are paired however unlike."""
    ranges = ("..".join(old), "..".join(new))
    output = repo.text("range-diff", "--no-color", "--no-notes", "--creation-factor=100000", *ranges)
    return "\n".join(line[4:] for line in output.split("\n") if line.startswith("    "))
