"""Applying diffs to a tree, with `git apply` or with GNU patch. Neither touches the user's files."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.errors import unmet
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.series.files.unified_diff import FileDiff, joined

PROGRAM, LINK = "100755", "120000"
# Earlier ones follow a link out of their folder.
_OLDEST_PATCH = (2, 7, 6)


class Misfit(ValueError):
    """Why a diff does not apply."""


class Applied(NamedTuple):
    """`moved`: a hunk is at other lines than it says. `fuzzy`: some of its context differs."""

    tree: str
    moved: bool = False
    fuzzy: bool = False


class DiffOptions(NamedTuple):
    """As patch's -p, -R and -d."""

    strip: int = 1
    reverse: bool = False
    directory: str = ""

    def path(self, name: str, strip: int | None = None) -> str | None:
        """None if the name has too few folders, or leads out of the repository."""
        parts = [part for number, part in enumerate(name.split("/")) if part or not number]
        rest = parts[self.strip if strip is None else strip :]
        path = posixpath.normpath(posixpath.join(self.directory, *rest))
        return path if rest and rest[0] and not {"..", ".", ".git"} & set(path.lower().split("/")) else None

    def paths(self, diff: FileDiff) -> list[str]:
        """Those that its names may mean, the old one first."""
        moves = [name for fact, name in diff.facts.items() if fact.endswith((" from", " to"))]
        found = [self.path(name, max(self.strip - 1, 0)) for name in moves]
        found = found or [self.path(name) for name in (diff.old, diff.new) if name]
        return list(dict.fromkeys(filter(None, found)))

    @property
    def flags(self) -> list[str]:
        return [f"-p{self.strip}", *(["-R"] if self.reverse else [])]


def apply(repo: Repository, tree: str, diffs: Sequence[FileDiff], options: DiffOptions) -> Applied:
    """By git, or by GNU patch where git wants an exact fit. Raises Misfit."""
    if lost := [diff.new or diff.old for diff in diffs if not options.paths(diff)]:
        raise Misfit(f"with -p{options.strip}, {lost[0]} is not a path inside the repository")
    try:
        return by_git(repo, tree, diffs, options)
    except Misfit:
        if any(diff.needs_git for diff in diffs) or _would_overwrite(repo, tree, diffs, options):
            raise
    return by_patch(repo, tree, diffs, options)


def _would_overwrite(repo: Repository, tree: str, diffs: Sequence[FileDiff], options: DiffOptions) -> bool:
    """GNU patch renames or copies onto a file that is there, without a word."""
    moves = [options.paths(diff) for diff in diffs if diff.facts.keys() & {"rename to", "copy to"}]
    old, new = (-1, 0) if options.reverse else (0, -1)
    targets = {paths[new] for paths in moves} - {options.paths(diff)[old] for diff in diffs}
    return any(trees.entry_at(repo, tree, path) for path in targets)


class _Index:
    """A spare one, which is read again only when the next patch is for another tree."""

    def __init__(self, repo: Repository) -> None:
        self.env = {"GIT_INDEX_FILE": str(repo.spare_index()), "LC_ALL": "C"}
        self.tree: str | None = None


def by_git(repo: Repository, tree: str, diffs: Sequence[FileDiff], options: DiffOptions) -> Applied:
    if not diffs:
        return Applied(tree)
    if any(hunk.start and not hunk.has_context for diff in diffs for hunk in diff.hunks):
        raise Misfit("git would put a hunk without context at the end of its file")
    index, alone = repo.shared(_Index), ("-c", "core.splitIndex=false")
    if index.tree != tree:
        repo.run(*alone, "read-tree", tree, env=index.env)
        index.tree = tree
    flags = ["--cached", "--verbose", "--whitespace=nowarn", "--no-ignore-whitespace", *options.flags]
    if options.directory:
        flags.append(f"--directory={options.directory}")
    done = repo.attempt(*alone, "apply", *flags, stdin=joined(diffs), env=index.env)
    if done.returncode:
        raise Misfit(readable(done.stderr).rpartition("\n")[2].removeprefix("error: "))
    index.tree = repo.text(*alone, "write-tree", "--missing-ok", env=index.env)
    return Applied(index.tree, moved=b"\nHunk #" in done.stderr)


def _gnu_patch(repo: Repository) -> str | None:
    """The program, if it is installed."""
    installed = (shutil.which(name, path=repo.env.get("PATH")) for name in ("patch", "gpatch"))
    for program in filter(None, installed):
        said = re.match(rb"GNU patch ([\d.]+\d)", repo.attempt("--version", program=program).stdout)
        if said and tuple(map(int, said[1].split(b"."))) >= _OLDEST_PATCH:
            return program
    return None


def has_patch(repo: Repository) -> bool:
    return repo.shared(_gnu_patch) is not None


def by_patch(
    repo: Repository,
    tree: str,
    diffs: Sequence[FileDiff],
    options: DiffOptions,
    *flags: str,
    whole: bytes | None = None,
) -> Applied:
    """In a temporary folder with only the files that the diffs name. `whole` is all of their patch file."""
    if not (program := repo.shared(_gnu_patch)):
        raise unmet(
            "this needs GNU patch 2.7.6 or newer, as `patch` or `gpatch` on PATH",
            causes=["it applies the patches that git does not, and tries those that are to be exported"],
        )
    before = _at_and_around(repo, tree, {path for diff in diffs for path in options.paths(diff)})
    with tempfile.TemporaryDirectory(dir=repo.scratch) as scratch:
        (place := Path(scratch, "files", options.directory)).mkdir(parents=True)
        _write(repo, Path(scratch, "files"), before)
        # Backups as quilt makes them, since they are in each other's way where a file becomes a folder.
        usual = (
            "--unified",
            "--batch",
            "--forward",
            "--reject-file=-",
            "--backup",
            f"--prefix={scratch}/old/",
        )
        done = Git(place, {"LC_ALL": "C", "TMPDIR": scratch}).attempt(
            *usual, *options.flags, *flags, stdin=whole or joined(diffs), program=program
        )
        if done.returncode:
            raise Misfit(_complaint(done.stdout + done.stderr))
        after = _read(repo, Path(scratch, "files"))
    for path in after.keys() - before.keys():
        if not DiffOptions(0).path(path) or _at_and_around(repo, tree, [path]).keys() - before.keys():
            raise Misfit(f"{path} cannot be created")
    fits = b"".join(re.findall(rb"(?m)^Hunk #\d+ succeeded .*", done.stdout))
    return Applied(trees.edit(repo, tree, dict.fromkeys(before) | after), b"offset" in fits, b"fuzz" in fits)


def _complaint(output: bytes) -> str:
    """The first, with the file that it is about."""
    said = [row for row in readable(output).split("\n") if not re.match(r"Hunk #\d+ succeeded", row)]
    first = next((number for number, row in enumerate(said) if not row.startswith("patching ")), 0)
    return ": ".join(said[max(first - 1, 0) : first + 1])


def _at_and_around(repo: Repository, tree: str, paths: Collection[str]) -> dict[str, Entry]:
    """The files at these paths, and those that are in their way."""
    found = {}
    for path in paths:
        for each in map(str, [path, *PurePosixPath(path).parents[:-1]]):
            entry = trees.anything_at(repo, tree, each.split("/"))
            if entry and entry.mode != trees.DIRECTORY:
                found[each] = entry
            elif entry and each == path:
                found |= {f"{path}/{name}": inner for name, inner in trees.files(repo, entry.oid).items()}
    return found


def _write(repo: Repository, folder: Path, files: dict[str, Entry]) -> None:
    for path, entry in files.items():
        if entry.mode == trees.SUBMODULE:
            raise Misfit(f"{path} is a submodule")
        (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
        if entry.mode != LINK:
            file.write_bytes(repo.objects.read(entry.oid))
            file.chmod(0o755 if entry.mode == PROGRAM else 0o644)
    # Last, so that nothing is written through one, where names differ only in case.
    for path in (path for path, entry in files.items() if entry.mode == LINK):
        (folder / path).symlink_to(os.fsdecode(repo.objects.read(files[path].oid)))


def _read(repo: Repository, folder: Path) -> dict[str, Entry]:
    found = {}
    for file in (Path(above, name) for above, inner, names in os.walk(folder) for name in (*inner, *names)):
        if file.is_symlink():
            mode, content = LINK, os.fsencode(os.readlink(file))  # noqa: PTH115 A Path would tidy it.
        elif file.is_file():
            mode, content = PROGRAM if file.stat().st_mode & 0o100 else trees.FILE, file.read_bytes()
        else:
            continue
        found[str(file.relative_to(folder))] = Entry(mode, repo.objects.write("blob", content))
    return found
