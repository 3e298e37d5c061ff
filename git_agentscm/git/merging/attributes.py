"""Where to run a merge, so that it sees the attributes that `git merge` would see.

Those are the ones of the tree that is merged into. `git merge-tree` reads whatever is checked out, so it runs
in a folder that has that tree's `.gitattributes` files, and nothing else.
"""

import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.process import Coprocess, Git, lines
from git_agentscm.git.repository import Repository

NAME = ".gitattributes"
# The first few trees of a command lie far apart, such as the old base and the new.
_FIRST = 3
# After so many, one process that answers for all the rest is cheaper than comparing them here.
_MANY = 30
_OF_A_MERGE = ("merge", "conflict-marker-size", "text", "eol", "filter")
_AS_TEXT = "git merge-file --marker-size=%L -L HEAD -L base -L patch %A %O %B || exit 1"

# The path and blob of each attributes file.
_Files = frozenset[tuple[str, str]]


class MergeFolder(NamedTuple):
    """`options` go before git's subcommand."""

    git: Git
    options: tuple[str, ...]


def drivers(repo: Repository) -> dict[str, str]:
    """The command of each merge driver that the user has set up."""
    found = ((re.fullmatch(r"merge\.(.+)\.driver", key), value) for key, value in repo.settings.items())
    return {name[1]: command for name, command in found if name}


def are_settings_usual(repo: Repository) -> bool:
    """Whether a file with no `merge` attribute is merged by a histogram diff of its stored lines."""
    return {"merge.default", "merge.renormalize"}.isdisjoint(repo.settings) and not algorithm(repo)


def algorithm(repo: Repository) -> tuple[str, ...]:
    """From 2.47 on, `git merge` and `git rebase` obey `diff.algorithm`. `merge-tree` has to be told."""
    name = repo.settings.get("diff.algorithm", "histogram").lower()
    return (f"-Xdiff-algorithm={name}",) if name != "histogram" and repo.version >= (2, 47) else ()


def without_drivers(repo: Repository) -> tuple[str, ...]:
    """Options under which a file is merged by its lines, and no driver can drop one side."""
    return tuple(w for name in (*drivers(repo), "union") for w in ("-c", f"merge.{name}.driver={_AS_TEXT}"))


class Attributes:
    """Not for use from several threads."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._differ: Coprocess | None = None
        self._files: dict[str, _Files] = {}
        self._places: dict[_Files, MergeFolder] = {}
        self._said: dict[MergeFolder, dict[str, list[tuple[str, str, str]]]] = {}
        # For the result of a merge, the tree that it merged into, from which it differs little.
        self.made_from: dict[str, str] = {}
        repo.cleanup.callback(self._close)

    def place(self, tree: str, *, with_drivers: bool = True) -> MergeFolder:
        if (files := self._files_of(tree)) not in self._places:
            self._places[files] = self._make(files)
        place = self._places[files]
        return place if with_drivers else place._replace(options=place.options + without_drivers(self._repo))

    def note_pick(self, before: str, after: str, paths: Iterable[str], onto: str, result: str) -> None:
        """Saves a look at `result`, of merging into `onto` the change of `paths` from `before` to `after`.

        A change of other files reaches no attributes file, unless `onto` has made one by a rename.
        """
        if onto == before or any(path.lower().endswith(NAME) for path in paths):
            return
        own = self._files[after] = self._files_of(before)
        if dict(self._files_of(onto)).keys() <= dict(own).keys():
            self._files[result] = self._files[onto]

    def note_same(self, tree: str, other: str) -> None:
        """Saves a look at `tree`, which has the attributes files of `other`."""
        self._files[tree] = self._files_of(other)

    def as_text(self, marker: int) -> MergeFolder:
        """Where every file is merged by its lines, and a conflict has its base and markers of this size."""
        rule = f"* conflict-marker-size={marker} merge=text -text -filter\n".encode()
        if (files := frozenset({(NAME, self._repo.objects.write("blob", rule))})) not in self._places:
            self._places[files] = self._make(files)
        place = self._places[files]
        return place._replace(options=(*place.options, "-c", "merge.conflictStyle=diff3"))

    @cached_property
    def by_lines(self) -> MergeFolder:
        """Where nothing but its lines decides a file's merge, whatever `info/attributes` says."""
        place = self.as_text(7)
        # The style has a say in the merge of several merge bases.
        style = f"merge.conflictStyle={self._repo.settings.get('merge.conflictstyle', 'merge')}"
        options = (*place.options, *without_drivers(self._repo), "-c", style, "-c", "merge.renormalize=false")
        return place._replace(options=options)

    def of(self, tree: str, paths: Sequence[str]) -> list[tuple[str, str, str]]:
        """Each path, attribute and value that has a say in a merge into `tree`."""
        said = self._said.setdefault(place := self.place(tree), {})
        new = [path for path in dict.fromkeys(paths) if path not in said]
        said |= {path: [] for path in new}
        for row in _check(place, new):
            said.setdefault(row[0], []).append(row)
        return [row for path in paths for row in said[path]]

    def with_own_merge(self, tree: str, paths: Sequence[str]) -> set[str]:
        """Those that have a `merge` attribute in a merge into `tree`."""
        return {path for path, attribute, _ in self.of(tree, paths) if attribute == "merge"}

    def driven(self, paths: Sequence[str]) -> set[str]:
        """The paths on whose merge, in any place so far, a program of the user's has a say."""
        repo, names = self._repo, drivers(self._repo)
        filtered = repo.enabled("merge.renormalize")
        if repo.settings.get("merge.default") in names:
            return set(paths)
        places = self._places.values() if names or filtered else ()
        return {
            path
            for place in places
            for path, name, value in _check(place, paths)
            if (name == "merge" and value in names) or (name == "filter" and filtered)
        }

    def _close(self) -> None:
        if self._differ:
            self._differ.close()
        self._differ = None

    def _files_of(self, tree: str) -> _Files:
        if tree not in self._files:
            self._files[tree] = self._find(tree)
        return self._files[tree]

    def _find(self, tree: str) -> _Files:
        """From its difference to a tree whose files are known."""
        last = self.made_from.get(tree, "")
        is_near = last in self._files or len(self._files) > _FIRST
        last = last if last in self._files else next(reversed(self._files), "")
        files = dict(self._files.get(last, ()))
        asks_git = self._differ or len(self._files) > _MANY
        few = None if asks_git else trees.compared(self._repo, last or None, tree)
        for path, _, now in self._asked(last, tree) if few is None else few:
            files.pop(path, None)
            parts = path.lower().split("/")
            is_read = f"/{path}".endswith(f"/{NAME}") and {"", ".", "..", ".git"}.isdisjoint(parts)
            if is_read and now and now.mode.startswith("100"):
                files[path] = now.oid
        if not is_near:  # Git may have read every folder, and would keep them all in memory.
            self._close()
        return frozenset(files.items())

    def _asked(self, last: str, tree: str) -> Iterator[trees.Pair]:
        last = last or self._repo.objects.name_of("tree", b"")
        if not self._differ:
            globbing = {f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
            git = Git(self._repo.cwd, self._repo.env | globbing)
            self._differ = Coprocess(git, "diff-tree", "--stdin", "-r", "-z", "--", NAME, f"*/{NAME}")
        # Git repeats the request, and after the answer any line that names no object.
        self._differ.send(f"{last} {tree}\n.")
        if self._differ.read_until(b"\n") == ".":
            raise self._repo.failure(["diff-tree"], None, f"{tree} is not a tree of this clone".encode())
        while self._differ.read(1) == b":":
            _, mode, _, oid, _ = self._differ.read_until(b"\0").split()
            yield self._differ.read_until(b"\0"), None, trees.Entry(mode, oid)
        self._differ.read_until(b"\n")

    def _make(self, files: _Files) -> MergeFolder:
        repo = self._repo
        folder = Path(tempfile.mkdtemp(dir=repo.scratch))
        for path, oid in files:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(repo.objects.read(oid))
        for path, git_dir in self._submodules.items():
            link = folder / path / ".git"
            if link.resolve().is_relative_to(folder.resolve()) and not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.write_bytes(lines([f"gitdir: {git_dir}"]))
        commands = {name: _at_home(repo.cwd, folder, command) for name, command in drivers(repo).items()}
        options = [word for name, text in commands.items() for word in ("-c", f"merge.{name}.driver={text}")]
        if "core.attributesfile" in repo.settings:
            file = repo.cwd / repo.text("config", "--type=path", "core.attributesFile")
            options += ["-c", f"core.attributesFile={file}"]
        return MergeFolder(repo.with_files(folder), tuple(options))

    @cached_property
    def _submodules(self) -> dict[str, str]:
        """Git looks into a submodule that both sides have moved, to see if one is ahead of the other."""
        repo = self._repo
        return {
            path: repo.text("rev-parse", "--resolve-git-dir", str(real), ok=(0, 128))
            for path in trees.submodule_paths(repo)
            if (real := repo.cwd / path / ".git").exists()
        }


def _at_home(top: Path, folder: Path, command: str) -> str:
    """A driver expects to run at the top of the working tree, while git makes its files in `folder`."""
    there, here = (shlex.quote(str(path)).replace("%", "%%") for path in (top, folder))
    moved = re.sub("%[%OAB]", lambda found: found[0] if found[0] == "%%" else f"{here}/{found[0]}", command)
    return f"unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd {there} || exit 1; {moved}"


def _check(place: MergeFolder, paths: Sequence[str]) -> list[tuple[str, str, str]]:
    asked = (*place.options, "check-attr", "-z", "--stdin", *_OF_A_MERGE)
    fields = place.git.fields(*asked, stdin=lines(paths, "\0")) if paths else []
    rows = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    return [row for row in rows if row[2] != "unspecified"]
