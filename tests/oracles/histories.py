"""Awkward histories from a seed. They are made in memory, and written by one `git fast-import`."""

import difflib
import os
import random
from typing import NamedTuple

from world import Repo

FILE, PROGRAM, LINK = "100644", "100755", "120000"
ODD_NAMES = ["with space", "-dash", "naïve", 'quo"te', "star*", "tab\there", ":colon", "new\nline"]
AUTHORS = ["Ann <ann@example.com>", "Bob <bob@example.com>"]


def seeds(default):
    """AGENTSCM_TEST_SEEDS is how many, and AGENTSCM_TEST_FIRST_SEED where they begin."""
    first = int(os.environ.get("AGENTSCM_TEST_FIRST_SEED", "0"))
    return range(first, first + int(os.environ.get("AGENTSCM_TEST_SEEDS", default)))


class File(NamedTuple):
    mode: str
    lines: tuple[str, ...]


class Commit(NamedTuple):
    mark: int
    parents: tuple["Commit", ...]
    files: dict[str, File]
    author: str
    message: str

    @property
    def before(self):
        return self.parents[0].files if self.parents else {}


class History:
    """`tips` are the branches. A step that would conflict takes one side, as a person might."""

    def __init__(self, seed, *, odd_names=True):
        self.chance = random.Random(seed)
        self.commits, self.tips, self.oids = [], {}, {}
        self._names = ["p", "q", "one/p", "p/inner", *(self.chance.sample(ODD_NAMES, 2) if odd_names else ())]
        self._repetition = self.chance.choice([0, 0.5, 0.9])
        paths = ["top", "one/a", "one/b", "two/deep/c", self._names[-1]]
        self.commit("main", {path: self._new_file() for path in paths}, "Start")

    def commit(self, branch, files, message=None, *, also=(), author=None):
        """`also` are further parents. A branch that is not there yet gets a root of its own."""
        mark = len(self.commits) + 1
        parents = (*([self.tips[branch]] if branch in self.tips else []), *also)
        author = author or f"{self.chance.choice(AUTHORS)} {_date(mark)}"
        self.tips[branch] = Commit(mark, parents, files, author, message or f"Change {mark}")
        self.commits.append(self.tips[branch])
        return self.tips[branch]

    def branch(self, name, start="main"):
        """`start` is a branch or a commit."""
        self.tips[name] = self.tips[start] if isinstance(start, str) else start

    def reached(self, branch):
        """By mark, which also sorts them parents first."""
        found, waiting = {}, [self.tips[branch]]
        while waiting:
            if (commit := waiting.pop()).mark not in found:
                found[commit.mark] = commit
                waiting += commit.parents
        return dict(sorted(found.items()))

    def own(self, branch, other):
        """The plain commits of `other..branch`, oldest first."""
        theirs = self.reached(other)
        return [c for mark, c in self.reached(branch).items() if mark not in theirs and len(c.parents) == 1]

    def change(self, branch):
        """Edits, adds, deletes or renames a file, moves a folder, or changes a mode."""
        chance, files = self.chance, dict(self.tips[branch].files)
        path = chance.choice(sorted(files.keys() - {".gitattributes"}))
        kind = chance.choice(["edit"] * 9 + ["add", "add", "delete", "rename", "move", "mode", "link"])
        mode, lines = files[path]
        if kind == "add":
            _put(files, chance.choice(self._names), self._new_file())
        elif kind == "delete" and len(files) > 3:
            del files[path]
        elif kind == "rename":
            _put(files, chance.choice(self._names), files.pop(path))
        elif kind == "move" and "/" in path:
            folder, suffix = path.partition("/")[0], chance.choice("xy")
            for old in [each for each in files if each.startswith(f"{folder}/")]:
                _put(files, folder + suffix + old.removeprefix(folder), files.pop(old))
        elif kind == "link" or mode == LINK:
            _put(files, "link", File(LINK, (f"target-{len(self.commits)}",)))
        elif kind == "mode":
            files[path] = File(PROGRAM if mode == FILE else FILE, lines)
        else:
            at = chance.randrange(len(lines) + 1)
            new = self._lines(chance.randrange(3))
            edited = lines[:at] + new + lines[at + chance.randrange(3) :]
            files[path] = File(mode, edited if edited != lines else (*lines, f"end {len(self.commits)}\n"))
        return self.commit(branch, files)

    def cherry_pick(self, branch, commit):
        files = _combined(commit.before, self.tips[branch].files, commit.files)
        return self.commit(branch, files, commit.message, author=commit.author)

    def revert(self, branch, commit):
        files = _combined(commit.files, self.tips[branch].files, commit.before)
        return self.commit(branch, files, f'Revert "{commit.message}"')

    def squash(self, branch, other):
        own = self.own(other, branch)
        author, message = (own[0].author, own[0].message) if own else (None, None)
        return self.commit(branch, self._merged(branch, other), message, author=author)

    def merge(self, branch, other):
        if self.tips[other].mark in self.reached(branch):
            return self.tips[branch]
        return self.commit(branch, self._merged(branch, other), f"Merge {other}", also=[self.tips[other]])

    def criss_cross(self, first, second):
        """Each merges the other, so that they have two merge bases."""
        self.change(first)
        self.change(second)
        self.branch("before", first)
        self.merge(first, second)
        self.merge(second, "before")
        del self.tips["before"]

    def subtree(self, branch):
        """Merges a history with a root of its own into a folder."""
        folder = f"vendor{len(self.commits)}"
        self.commit(folder, {"top": self._new_file(), "lib": self._new_file()})
        self.change(folder)
        theirs = self.tips.pop(folder)
        files = self.tips[branch].files | {f"{folder}/{path}": file for path, file in theirs.files.items()}
        return self.commit(branch, files, f"Add {folder}", also=[theirs])

    def attributes(self, branch, text):
        files = self.tips[branch].files | {".gitattributes": File(FILE, (f"{text}\n",))}
        return self.commit(branch, files, "Set attributes")

    def step(self, branch, other, *, merges=True):
        """Anything that may happen on `branch`, which lives beside `other`."""
        kinds = ["change"] * 6 + ["pick", "pick", "revert", "revert", "squash"]
        kind = self.chance.choice(kinds + (["merge", "criss-cross", "subtree"] if merges else []))
        theirs, ours = self.own(other, branch), self.own(branch, other)
        if kind == "pick" and theirs:
            self.cherry_pick(branch, self.chance.choice(theirs))
        elif kind == "revert" and ours:
            self.revert(branch, self.chance.choice(ours))
        elif kind == "squash" and theirs:
            self.squash(branch, other)
        elif kind == "merge" and theirs:
            self.merge(branch, other)
        elif kind == "criss-cross":
            self.criss_cross(branch, other)
        elif kind == "subtree":
            self.subtree(branch)
        else:
            self.change(branch)

    def write(self, path, checkout="main"):
        """A new repository with these branches. `oids` then has each commit's id by its mark."""
        path.mkdir()
        repo, stream = Repo(path), []
        for commit in self.commits:
            stream += ["reset refs/making\n", f"commit refs/making\nmark :{commit.mark}\n"]
            stream += [f"author {commit.author}\ncommitter {AUTHORS[0]} {_date(commit.mark)}\n"]
            stream += [_data(f"{commit.message}\n")]
            stream += [f"{'merge' if n else 'from'} :{each.mark}\n" for n, each in enumerate(commit.parents)]
            stream += [f"D {_quoted(name)}\n" for name in commit.before if name not in commit.files]
            for name, file in commit.files.items():
                if commit.before.get(name) != file:
                    stream += [f"M {file.mode} inline {_quoted(name)}\n", _data("".join(file.lines))]
        stream += [f"reset refs/heads/{name}\nfrom :{tip.mark}\n" for name, tip in self.tips.items()]
        stream += ["reset refs/making\n\n", *(f"get-mark :{commit.mark}\n" for commit in self.commits)]
        repo.git("init", f"--initial-branch={checkout or 'main'}")
        self.oids = dict(enumerate(repo.git("fast-import", stdin="".join(stream).encode()).split(), 1))
        if checkout:
            repo.git("reset", "--hard")
        return repo

    def _lines(self, count):
        chance = self.chance
        return tuple(
            f"{chance.choice('abcd') if chance.random() < self._repetition else chance.randrange(10_000)}\n"
            for _ in range(count)
        )

    def _new_file(self):
        return File(FILE, self._lines(self.chance.randint(8, 24)))

    def _merged(self, branch, other):
        shared = self.reached(branch).keys() & self.reached(other)
        base = self.commits[max(shared) - 1].files if shared else {}
        return _combined(base, self.tips[branch].files, self.tips[other].files)


def _date(mark):
    return f"{1_700_000_000 + 60 * mark} +0000"


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"


def _quoted(path):
    return '"' + path.replace('"', '\\"').replace("\n", "\\n") + '"'


def _put(files, path, file):
    """In place of a folder of that name, or of a file with the name of one of its folders."""
    for other in [each for each in files if each.startswith(f"{path}/") or path.startswith(f"{each}/")]:
        del files[other]
    files[path] = file


def _combined(base, ours, theirs):
    files = dict(ours)
    for path in sorted(base.keys() - theirs.keys()):
        files.pop(path, None)
    for path, new in theirs.items():
        old, own = base.get(path), ours.get(path)
        if old and own and LINK not in (old.mode, own.mode, new.mode):
            mode = own.mode if old.mode == new.mode else new.mode
            files[path] = File(mode, _combined_lines(old.lines, own.lines, new.lines))
        elif old != new:
            _put(files, path, new)
    return files if files.keys() - {".gitattributes"} else dict(ours)


def _combined_lines(base, ours, theirs):
    def edits(side):
        found = difflib.SequenceMatcher(None, base, side, autojunk=False).get_opcodes()
        return [(start, end, side[first:last]) for kind, start, end, first, last in found if kind != "equal"]

    winning = edits(theirs)
    kept = [
        (start, end, new)
        for start, end, new in edits(ours)
        if not any(start == first or (start < last and first < end) for first, last, _ in winning)
    ]
    lines = list(base)
    for start, end, new in sorted(winning + kept, reverse=True):
        lines[start:end] = new
    return tuple(lines)
