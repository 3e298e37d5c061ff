"""What commits change: paths, fingerprints and text."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.commits import Commit, private_writer
from git_agentscm.git.commits import read as read_commit
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

_DIFF_TREE = ("-c", "diff.suppressBlankEmpty=false", "diff-tree", "-r", "--ignore-submodules=none")
_SPAN, _FEW_SPANS = r"[0-9a-f]{40,64}( [0-9a-f]{40,64})?", 4


class PathChange(NamedTuple):
    path: str
    status: str
    new_mode: str


class Difference(NamedTuple):
    """Each changed file as it was and is, the folders that are gone, and the new ones, outermost first."""

    files: dict[str, tuple[Entry | None, Entry | None]]
    emptied: list[str]
    created: list[str]


def _few(repo: Repository, spans: Sequence[str]) -> list[Difference] | None:
    """`differences` without a process, if they are few and small. Git shows none for a merge alone."""
    if len(spans) > _FEW_SPANS or repo.shallow or not all(re.fullmatch(_SPAN, span) for span in spans):
        return None
    found = []
    for new, *old in map(str.split, spans):
        if not (info := repo.objects.info(new)) or info.kind != "commit":
            return None
        old = old or list(read_commit(repo, new).parents)
        if (pairs := [] if old[1:] else trees.compared(repo, next(iter(old), None), new)) is None:
            return None
        files = {path: (was, now) for path, was, now in pairs if not path.endswith("/")}
        emptied = [path[:-1] for path, _, now in pairs if path not in files and not now]
        created = [path[:-1] for path, was, _ in pairs if path not in files and not was]
        found.append(Difference(files, emptied, created))
    return found


def differences(repo: Repository, spans: Sequence[str]) -> list[Difference]:
    """Each span is the ids of two commits, the newer first, with a space between."""
    if (few := _few(repo, spans)) is not None:
        return few
    args = (*_DIFF_TREE, "-t", "--root", "--always", "--no-renames", "-z", "--stdin")
    fields = iter(repo.recall(*args, stdin=lines(spans)).split("\0")[:-1])
    found: list[Difference] = []
    for field in fields:
        if not field.startswith(":"):
            found.append(Difference({}, [], []))
            continue
        old_mode, new_mode, old, new, status = field[1:].split()
        path = next(fields)
        if "040000" not in (old_mode, new_mode):
            before = None if status == "A" else Entry(old_mode, old)
            found[-1].files[path] = before, None if status == "D" else Entry(new_mode, new)
        elif status == "D":
            found[-1].emptied.append(path)
        elif status == "A":
            found[-1].created.append(path)
    return found


def of_commits(repo: Repository, some: Sequence[Commit]) -> dict[str, Difference]:
    """Each against its first parent."""
    found = differences(repo, [" ".join([commit.oid, *commit.parents[:1]]) for commit in some])
    return {commit.oid: difference for commit, difference in zip(some, found, strict=True)}


def of_blobs(repo: Repository, pairs: Sequence[Sequence[str]]) -> dict[Sequence[str], bytes | None]:
    """The hunks of each two blobs, lined up as a merge does it. None if one is, or may be, binary."""
    # That file outranks ours, and could have git take a binary file for text.
    if (overriding := repo.common_dir / "info/attributes").is_file() and b"diff" in overriding.read_bytes():
        return dict.fromkeys(pairs)
    (folder := repo.scratch / "blobs").mkdir(exist_ok=True)
    (folder / ".gitattributes").write_text("* !diff\n")
    size = max(-(-len(pairs) // repo.cores), 20)
    numbered = [list(enumerate(pairs))[start : start + size] for start in range(0, len(pairs), size)]
    sides = [
        [
            trees.edit(repo, None, {str(n): Entry(trees.FILE, pair[side]) for n, pair in some})
            for side in (0, 1)
        ]
        for some in numbered
    ]
    options = ("--no-renames", "--histogram", "--no-indent-heuristic", "--inter-hunk-context=0", "-U1")
    output = b"".join(repo.map(lambda two: repo.with_files(folder).run(*_DIFF_TREE, *options, *two), sides))
    parts = re.split(rb"(?m)^diff --git a/(\d+) .*\n(?:[-+i].*\n)*", output)
    found = dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))
    texts = (found.get(number, b"") for number in range(len(pairs)))
    return {
        pair: None if text.startswith(b"Binary") else text for pair, text in zip(pairs, texts, strict=True)
    }


def of_path(repo: Repository, old: str, new: str, path: str, context: int = 3, *, was: str = "") -> str:
    """`was` is its name in `old`, if git has found that it was renamed."""
    paths = ("-M", "--", was, path) if was and was != path else ("--", path)
    return os.fsdecode(repo.run("--literal-pathspecs", *_DIFF_TREE, f"-U{context}", old, new, *paths))


def changed_paths(repo: Repository, commits: Sequence[str]) -> dict[str, frozenset[str]]:
    """The paths that each commit changes. A rename counts on both sides."""
    if (few := _few(repo, commits)) is not None:
        return {commit: frozenset(each.files) for commit, each in zip(commits, few, strict=True)}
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


def _change(path: str, was: Entry | None, now: Entry | None) -> PathChange:
    if not was or not now:
        return PathChange(path, "A", now.mode) if now else PathChange(path, "D", "000000")
    return PathChange(path, "M" if was.mode[:2] == now.mode[:2] else "T", now.mode)


def between(repo: Repository, old: str, new: str) -> list[PathChange]:
    if (few := trees.compared(repo, old, new)) is not None:
        return [_change(*pair) for pair in few if not pair[0].endswith("/")]
    fields = repo.fields(*_DIFF_TREE, "--no-renames", "-z", old, new)
    rows = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
    return [PathChange(path, row[4], row[1]) for row, path in rows]


def line_counts(repo: Repository, old: str, new: str) -> Iterator[tuple[str, int, int]]:
    """Each changed or renamed path, with the lines added and removed. A binary file has none."""
    fields = iter(repo.fields(*_DIFF_TREE, "-M", "--numstat", "-z", old, new))
    for added, removed, path in (field.split("\t", 2) for field in fields):
        if not path:
            _, path = next(fields), next(fields)
        yield (path, 0, 0) if added == "-" else (path, int(added), int(removed))


def following_renames(repo: Repository, old: str, new: str) -> list[list[tuple[str, Entry] | None]]:
    """Each changed file's path and entry, as it was and as it is."""
    fields, found = iter(repo.fields(*_DIFF_TREE, "-M", "-z", old, new)), []
    for field in fields:
        old_mode, new_mode, before, after, status = field[1:].split()
        source = next(fields)
        target = next(fields) if status.startswith("R") else source
        found.append(
            [
                None if status == "A" else (source, Entry(old_mode, before)),
                None if status == "D" else (target, Entry(new_mode, after)),
            ]
        )
    return found


def text_between(repo: Repository, old: str, new: str, *pathspecs: str) -> str:
    """Away from the working tree, whose attributes could hide a file's lines from a reviewer."""
    (nowhere := repo.scratch / "nowhere").mkdir(exist_ok=True)
    git = repo.with_files(nowhere)
    options = ("-c", "core.quotePath=false", "-c", f"attr.tree={trees.empty(repo)}")
    return os.fsdecode(git.run(*options, *_DIFF_TREE, "-M", "-p", old, new, "--", *pathspecs))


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


def portable(
    repo: Repository, commits: Sequence[str], *, quoted: bool = True, renames: bool = False
) -> dict[str, bytes]:
    """Each commit's change as other tools can apply it, in bytes that no setting of the user's alters."""
    if not commits:
        return {}
    moves = ("-M", "-l0") if renames else ("--no-renames",)
    options = ("--root", "--always", *moves, "--binary", "--full-index", "--indent-heuristic", "-U3")
    output = repo.run(
        "-c", f"core.quotePath={quoted}", *_DIFF_TREE, *options, "--stdin", stdin=lines(commits)
    )
    parts = re.split(rb"(?m)^([0-9a-f]{40}|[0-9a-f]{64})\n", output)
    return dict(zip(map(bytes.decode, parts[1::2]), parts[2::2], strict=True))


def for_patch(
    repo: Repository,
    old: str,
    new: str,
    paths: Sequence[str],
    prefixes: Sequence[str],
    directory: str,
    digits: int,
) -> bytes:
    """The same for some paths, as seen from `directory`, with these prefixes and so many digits of an id."""
    names = (f"--src-prefix={prefixes[0]}", f"--dst-prefix={prefixes[1]}", f"--abbrev={digits}")
    options = ("--no-renames", "--binary", "--indent-heuristic", "-U3", *names, *_relative(directory))
    return repo.run(
        "--literal-pathspecs", "-c", "core.quotePath=false", *_DIFF_TREE, *options, old, new, "--", *paths
    )


def stat(repo: Repository, old: str, new: str, paths: Sequence[str], directory: str) -> bytes:
    """As `git format-patch` puts it above a diff."""
    options = ("--no-renames", "--stat=72", "--summary", *_relative(directory))
    return repo.run(
        "--literal-pathspecs", *_DIFF_TREE, *options, old, new, "--", *paths, env={"LANGUAGE": "en"}
    )


def _relative(directory: str) -> list[str]:
    return [f"--relative={directory}/"] if directory else []


def added_lines(repo: Repository, commit: str) -> set[str]:
    rows = patch_text(repo, commit).split("\n")
    return {row[1:].strip() for row in rows if row.startswith("+") and not row.startswith("+++ ")} - {""}


class Hunk(NamedTuple):
    """`start` counts the old lines before it."""

    start: int
    removed: int
    added: int


def hunks(old: bytes, new: bytes, *, patience: bool = False) -> list[Hunk]:
    """Of two texts, without context and without a process."""
    import pygit2

    options = pygit2.enums.DiffOption
    flag = options.FORCE_TEXT | options.PATIENCE if patience else options.FORCE_TEXT
    patch = pygit2.Patch.create_from(old, new, flag=flag, context_lines=0)
    return [
        Hunk(h.old_start - 1 if h.old_lines else h.old_start, h.old_lines, h.new_lines) for h in patch.hunks
    ]


def hunks_of_path(repo: Repository, old: str, new: str, path: str) -> list[Hunk]:
    """The same between two trees, for a file of any size: pygit2 crashes when it runs out of memory."""
    options = ("-U0", "--text", "--patience", "--no-indent-heuristic", "--inter-hunk-context=0")
    output = repo.run("--literal-pathspecs", *_DIFF_TREE, *options, old, new, "--", path)
    return [
        Hunk(int(start) - (removed != b"0"), int(removed or 1), int(added or 1))
        for start, removed, added in re.findall(rb"(?m)^@@ -(\d+),?(\d*) \+\d+,?(\d*) @@", output)
    ]


class ChangedLine(NamedTuple):
    """`file` is the diff's header for it. A binary file has one line, with its id."""

    file: str
    is_added: bool
    text: str


def changed_lines(repo: Repository, old: str, new: str, *paths: str) -> set[ChangedLine]:
    """Without those that are blank."""
    found, file, ids, in_hunks = set(), "", "", False
    for row in repo.rows(
        "--literal-pathspecs", *_DIFF_TREE, "--no-renames", "--full-index", "-U0", old, new, "--", *paths
    ):
        if row.startswith("diff --git "):
            file, in_hunks = row, False
        elif row.startswith("index "):
            ids = row.split()[1]
        elif row.startswith("Binary files "):
            found.add(ChangedLine(file, True, ids.partition("..")[2]))
        elif row.startswith("@@"):
            in_hunks = True
        elif in_hunks and row[0] in "+-" and row[1:].strip():
            found.add(ChangedLine(file, row[0] == "+", row[1:]))
    return found


def range_diff(repo: Repository, old: Commit, new: Commit) -> str:
    """How two commits differ as patches. They are paired however unlike."""

    def alone(commit: Commit) -> str:
        if commit.parents:
            return f"{commit.parents[0]}..{commit.oid}"
        writer = private_writer(repo)
        return writer.copy(commit, commit.tree, [writer.create(trees.empty(repo), [], "")]) + "^!"

    ranges = (alone(old), alone(new))
    output = repo.text("range-diff", "--no-color", "--no-notes", "--creation-factor=100000", *ranges)
    return "\n".join(line[4:] for line in output.split("\n") if line.startswith("    "))


def text_lines(repo: Repository, tree: str, path: str) -> list[str]:
    """Empty if it is no text file of up to 4 MiB."""
    info = repo.objects.info(f"{tree}:{path}")
    content = repo.objects.read(info.oid) if info and info.kind == "blob" and info.size <= 4 << 20 else b""
    return [] if not content or b"\0" in content else os.fsdecode(content).removesuffix("\n").split("\n")
