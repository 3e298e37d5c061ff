"""The index and the files.

There is one way to change them, `switch`, a two-way merge that git refuses if it would lose a change.
Work that is to be discarded is first saved by `snapshot` and staged by `absorb`.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from git_agentscm.git import commits, diffs, refs, trees
from git_agentscm.git.checkout import index
from git_agentscm.git.errors import Error, count
from git_agentscm.git.process import Coprocess, Git, lines
from git_agentscm.git.repository import Repository

_GITS_OWN_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
}
_STATUS = (
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "--ignore-submodules=dirty",
)
_RESERVATIONS = {
    "BISECT_START": "bisect",
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
}


class WorktreeChanges(NamedTuple):
    staged: list[str]
    unstaged: list[str]
    unmerged: list[str]
    untracked: list[str]

    @property
    def tracked(self) -> list[str]:
        return sorted({*self.staged, *self.unstaged, *self.unmerged})


def changes(repo: Repository, *, untracked: bool = False) -> WorktreeChanges:
    """What is not committed. As for `git rebase`, a submodule's own checkout does not count."""
    return WorktreeChanges([], [], [], []) if repo.bare else status(repo, "normal" if untracked else "no")


def begin_changes(repo: Repository, *, untracked: bool = False) -> Callable[[], WorktreeChanges]:
    """Git looks while the caller goes on."""
    if repo.bare:
        return lambda: changes(repo)
    process = Coprocess(repo, *_STATUS, "-unormal" if untracked else "-uno")
    repo.cleanup.callback(process.close)
    return lambda: _changes_in(process.whole())


def status(git: Git, untracked: Literal["no", "normal", "all"]) -> WorktreeChanges:
    return _changes_in(git.run(*_STATUS, f"-u{untracked}"))


def _changes_in(output: bytes) -> WorktreeChanges:
    found = WorktreeChanges([], [], [], [])
    for row in os.fsdecode(output).split("\0"):
        if row.startswith("? "):
            found.untracked.append(row[2:])
        elif row.startswith("u "):
            found.unmerged.append(row.split(" ", 10)[10])
        elif row.startswith("1 "):
            _, state, submodule, *_, path = row.split(" ", 8)
            if state[0] != ".":
                found.staged.append(path)
            if state[1] != "." and not submodule.startswith("S"):
                found.unstaged.append(path)
    return found


def staged_paths(repo: Repository, against: str = "HEAD") -> list[str]:
    """Both sides of a rename. Before the first commit, all that is in the index."""
    head = repo.objects.info(against)
    options = ("--cached", "--name-only", "--no-renames", "--ita-invisible-in-index", "-z")
    return repo.fields("diff-index", *options, head.oid, "--") if head else repo.fields("ls-files", "-z")


def matching(repo: Repository, pathspec: str) -> set[str]:
    """The files, tracked or not or deleted, that a pathspec names from where the command began."""
    options = ("--cached", "--others", "--exclude-standard", "--with-tree=HEAD", "--full-name", "-z")
    return set(repo.fields("-C", str(repo.start), "ls-files", *options, "--", pathspec))


def stage(
    git: Git, paths: Sequence[str], env: dict[str, str] | None = None, options: Sequence[str] = ()
) -> None:
    """`options` go before git's subcommand."""
    if paths:
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git.run(*options, *update, stdin=lines(paths, "\0"), env=env)


def stages(repo: Repository) -> dict[str, dict[int, trees.Entry]]:
    """The index stages that each unmerged path has."""
    found: dict[str, dict[int, trees.Entry]] = {}
    for staged, _, path in (row.partition("\t") for row in repo.fields("ls-files", "--unmerged", "-z")):
        mode, oid, stage = staged.split()
        found.setdefault(path, {})[int(stage)] = trees.Entry(mode, oid)
    return found


def refresh(repo: Repository) -> None:
    """`read-tree` takes a file that was only touched for a changed one until the index is refreshed."""
    repo.run("update-index", "--unmerged", "--ignore-submodules", "--refresh", ok=(0, 1))


def gits_own_operation(repo: Repository) -> str | None:
    """The git command that has stopped half way in this worktree."""
    for name, command in _GITS_OWN_OPERATIONS.items():
        if (repo.git_dir / name).exists():
            return command
    heads = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
    return next((command for head, command in heads.items() if repo.objects.info(head)), None)


def reserved(repo: Repository) -> dict[str, str]:
    """By ref, the git command that has stopped in some worktree, and will come back to that branch."""
    found: dict[str, str] = {}
    for place in (repo.common_dir, *(repo.common_dir / "worktrees").glob("*")):
        for name, command in _RESERVATIONS.items():
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                # A bisect leaves out the prefix, and --update-refs follows each ref with two ids.
                branches = os.fsdecode((place / name).read_bytes()).split("\n")[::3]
                found |= {refs.HEADS + each.removeprefix(refs.HEADS): command for each in branches}
    return found


def refuse_reserved(repo: Repository, moving: Iterable[str]) -> None:
    held = reserved(repo)
    if ref := next((ref for ref in moving if ref in held), None):
        message = f"git {held[ref]} has reserved {ref.removeprefix(refs.HEADS)}; finish or abort that first"
        raise Error("operation_in_progress", message, suggest="git worktree list")


def exists(repo: Repository, name: str) -> bool:
    """Whether the worktree that `Repository.worktree_name` called `name` is still registered."""
    return not name or (repo.common_dir / "worktrees" / name).is_dir()


def refuse_obstacles(repo: Repository, old: str, new: str) -> None:
    """Raise if going from tree `old` to `new` would replace a file that git does not track.

    Git itself protects untracked files, but overwrites ignored ones.
    """
    changed = diffs.between(repo, old, new)
    fold = str.casefold if repo.ignores_case else str
    leaving = {fold(change.path) for change in changed if change.status == "D"}
    arriving = (change for change in changed if change.status == "A")
    found = {path for change in arriving for path in _occupants(repo, change) if fold(path) not in leaving}
    if found:
        from git_agentscm.git.error_details import PathDetails

        raise Error(
            "dirty_worktree",
            f"{count(len(found), 'untracked or ignored file')} would be overwritten; move these away first",
            details=PathDetails(sorted(found)),
        )


def _occupants(repo: Repository, change: diffs.PathChange) -> Iterator[str]:
    path = PurePosixPath(change.path)
    for step in [*reversed(path.parents[:-1]), path]:
        place = repo.cwd / step
        if not os.path.lexists(place):
            return
        if place.is_symlink() or not place.is_dir():
            yield str(step)
            return
    if change.new_mode != trees.SUBMODULE:
        inside = (file for file in (repo.cwd / path).rglob("*") if file.is_symlink() or not file.is_dir())
        yield from (file.relative_to(repo.cwd).as_posix() for file in inside)


def rehearse_absorbed(repo: Repository, also: Sequence[str], new: str) -> None:
    """Raise if `switch` would refuse after `absorb`, as it does for an edit under assume-unchanged."""
    env = index.copied(repo)
    repo.run("read-tree", "-m", "-u", "--no-recurse-submodules", "-n", absorb(repo, also, env), new, env=env)


def switch(repo: Repository, old: str, new: str, *, dry_run: bool = False) -> None:
    """Take the index and files from tree `old` to `new`. HEAD stays."""
    workers = () if "checkout.workers" in repo.settings else ("-c", "checkout.workers=0")
    repo.run(
        *workers, "read-tree", "-m", "-u", "--no-recurse-submodules", *(["-n"] if dry_run else []), old, new
    )


def snapshot(repo: Repository, also: Sequence[str] = ()) -> str:
    """A commit of the tracked files as they are on disk, and of the paths in `also`. Nothing is touched.

    Its parents are HEAD and, unless it has conflicts, the index.
    """
    env = index.copied(repo)
    writer = commits.private_writer(repo)
    parents = [head] if (head := repo.resolve("HEAD")) else []
    if staged := repo.text("write-tree", env=env, ok=(0, 128)):
        parents.append(writer.create(staged, parents[:1], "Index, saved by git agentscm\n"))
    return writer.create(absorb(repo, also, env), parents, "Working tree, saved by git agentscm\n")


def absorb(repo: Repository, also: Sequence[str] = (), env: dict[str, str] | None = None) -> str:
    """Stage what `snapshot` saves, so that `switch` may replace it. Returns the index's tree."""
    lenient = ("-c", "core.safecrlf=false")
    repo.run(*lenient, "add", "--update", "--sparse", env=env)
    if present := [path for path in also if (repo.cwd / path).is_file() or (repo.cwd / path).is_symlink()]:
        args = ("update-index", "--add", "--replace", "-z", "--stdin")
        repo.run(*lenient, *args, stdin=lines(present, "\0"), env=env)
    return repo.text("write-tree", env=env)


def stage_from(repo: Repository, tree: str, paths: Iterable[str]) -> None:
    """Give the index these paths as `tree` has them. No file is touched."""
    differing = sorted(staged_against(repo, tree).intersection(paths))
    set_entries(repo, {path: trees.entry_at(repo, tree, path) for path in differing})
    refresh(repo)


def set_entries(
    repo: Repository, entries: Mapping[str, trees.Entry | None], env: dict[str, str] | None = None
) -> None:
    """None takes a path out of the index."""
    if entries:
        gone = trees.Entry("0", "0" * len(trees.empty(repo)))
        rows = [f"{' '.join(entry or gone)}\t{path}" for path, entry in entries.items()]
        repo.run("update-index", "-z", "--index-info", stdin=lines(rows, "\0"), env=env)


def staged_against(repo: Repository, tree: str) -> set[str]:
    """The paths at which the index differs from `tree`."""
    return set(
        repo.fields("diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", tree, "--")
    )


def stage_conflict(repo: Repository, commit: str, original: str, *options: str, merged: str | None) -> None:
    """Cherry-pick into the index and files, so that stages, markers and rerere are git's own.

    REBASE_HEAD names `original`, the user's commit that `commit` stands for. If it stands for the merge of
    `merged`, git makes that, since no one parent can stand for several merge bases.
    """
    from git_agentscm.git.merging import rerere

    merge = ("merge", "--squash", "--ff", "--no-verify-signatures", "--allow-unrelated-histories")
    verb = merge if merged else ("cherry-pick",)
    asked = (*verb, "--no-commit", "--rerere-autoupdate", merged or commit)
    repo.run(*options, *rerere.setting(repo), *asked, ok=(0, 1))
    if merged:
        (repo.git_dir / "SQUASH_MSG").unlink(missing_ok=True)
        (repo.git_dir / "MERGE_MSG").write_bytes(commits.read(repo, commit).raw_message)
    repo.run("update-ref", "--no-deref", "REBASE_HEAD", original)


def conflict_was_reset(repo: Repository) -> bool:
    """Whether `reset`, `stash`, `checkout` or `commit` has ended what `stage_conflict` began."""
    return not (repo.git_dir / "MERGE_MSG").exists()


def end_conflict(repo: Repository, *, resolved: bool) -> None:
    """Let rerere learn the resolution, or forget the conflict, and remove what the cherry-pick left."""
    from git_agentscm.git.merging import rerere

    repo.run(*rerere.setting(repo), "rerere", *([] if resolved else ["clear"]))
    repo.run("cherry-pick", "--quit")
    repo.run("update-ref", "--no-deref", "-d", "REBASE_HEAD")


def never_conflicting(repo: Repository, paths: Sequence[str]) -> set[str]:
    """Those that are ignored, and so private to a worktree, or that are merged by keeping both sides."""
    given = lines(paths, "\0")
    ignored = repo.run("--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=given, ok=(0, 1, 128))
    said = repo.fields("check-attr", "-z", "--stdin", "merge", stdin=given)
    united = {path for path, value in zip(said[::3], said[2::3], strict=True) if value == "union"}
    return united | set(os.fsdecode(ignored).split("\0")[:-1])


def refuse_gits_own(repo: Repository) -> None:
    if command := gits_own_operation(repo):
        raise Error(
            "operation_in_progress",
            f"git {command} is in progress here; finish or abort it first",
            suggest="git status",
        )
