"""Applying a diff to a tree as GNU patch would. Once lines have moved, `git apply` finds other places."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.merging.hunks import Lines, lines_of
from git_agentscm.git.process import readable
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.series.files.unified_diff import DiffHunk, FileDiff

# How many lines of a hunk's context may differ at either end.
_FUZZ = 2
Files = dict[str, Entry | None]


class Misfit(ValueError):
    """Why a diff does not apply."""


class DiffOptions(NamedTuple):
    """As patch's -p, -R and -d."""

    strip: int = 1
    reverse: bool = False
    directory: str = ""

    def path(self, name: str, strip: int | None = None) -> str | None:
        """None if the name has too few folders."""
        parts = [part for number, part in enumerate(name.split("/")) if part or not number]
        rest = parts[self.strip if strip is None else strip :]
        if not rest:
            return None
        path = posixpath.normpath(posixpath.join(self.directory, *rest))
        if not rest[0] or {"..", ".", ".git"} & set(path.lower().split("/")):
            raise Misfit(f"{name} is not a path inside the repository")
        return path


@dataclass
class Applier:
    """Applies one diff after another to `tree`. `changes` has the result.

    With `three_way`, a diff that does not fit is applied to what it was made for, which `bases` then has.
    A file that has its change already stays as it is, and is named in `had_it`.
    """

    repo: Repository
    tree: str
    options: DiffOptions
    three_way: bool = False
    changes: Files = field(default_factory=dict)
    bases: Files = field(default_factory=dict)
    had_it: list[str] = field(default_factory=list)
    fuzzy: bool = False
    moved: bool = False
    # Git's diff of some file names another blob than it had.
    on_other_blob: bool = False

    def apply(self, diff: FileDiff) -> list[str]:
        """Returns the paths that it changes. Raises Misfit."""
        diff = _reversed(diff) if self.options.reverse else diff
        source, target = self._paths(diff)
        old = self._at(source)
        self.on_other_blob |= bool(old and not old.oid.startswith(_named_blob(diff)))
        if diff.is_binary or any(trees.SUBMODULE in fact.split() for fact in diff.facts.values()):
            new = self._by_git(diff, source, target)
        else:
            new = self._patched(diff, source, old)
        if "rename from" in diff.facts:
            self.changes[source] = None
        self.changes[target] = new
        return list(dict.fromkeys([source, target] if "rename from" in diff.facts else [target]))

    def named(self, diff: FileDiff) -> list[str]:
        """The paths that it is about, whether it fits or not."""
        try:
            return list(dict.fromkeys(self._paths(diff)))
        except Misfit:
            return []

    def result(self) -> str:
        return trees.edit(self.repo, self.tree, self.changes)

    def _at(self, path: str) -> Entry | None:
        return self.changes[path] if path in self.changes else trees.entry_at(self.repo, self.tree, path)

    def _paths(self, diff: FileDiff) -> tuple[str, str]:
        for verb in ("rename", "copy"):
            if f"{verb} from" in diff.facts:
                strip = max(self.options.strip - 1, 0)
                source, target = (
                    self.options.path(diff.facts.get(f"{verb} {end}", ""), strip) for end in ("from", "to")
                )
                if not source or not target or not self._at(source):
                    raise Misfit(f"there is no file {source} to {verb}")
                return source, target
        named = [path for name in (diff.old, diff.new) if name and (path := self.options.path(name))]
        if not named:
            raise Misfit(f"{diff.new or diff.old} has too few folders for -p{self.options.strip}")
        path = min(
            [each for each in named if self._at(each)] or named, key=lambda each: (each.count("/"), len(each))
        )
        return path, path

    def _patched(self, diff: FileDiff, path: str, old: Entry | None) -> Entry | None:
        lines = lines_of(self.repo.objects.read(old.oid)) if old else []
        if lines and all(line.endswith(b"\r\n") for line in lines[:-1] or lines):
            diff = _with_crlf(diff)
        try:
            return self._fitted(diff, path, old, lines)
        except Misfit:
            if not self.three_way:
                raise
            base = self._named(diff)
            if base is None and old and _has_change(diff, lines):
                self.had_it.append(path)
                return old
            if base is None and not old:
                raise
        base = _made_for(diff, lines) if base is None else base
        blob = self.repo.objects.write("blob", b"".join(base))
        self.bases[path] = Entry(old.mode if old else _old_mode(diff), blob) if diff.old else None
        return self._fitted(diff, path, self.bases[path], base)

    def _fitted(self, diff: FileDiff, path: str, old: Entry | None, lines: Lines) -> Entry | None:
        creates = not any(hunk.old or hunk.start for hunk in diff.hunks)
        if not old and not (creates and (diff.hunks or not diff.old)):
            raise Misfit(f"there is no file {path}")
        if lines and not diff.old and creates:
            raise Misfit(f"{path} exists already")
        new = self._with_hunks(path, lines, diff.hunks)
        if not diff.new and not new:
            return None
        if not diff.new and diff.is_gits:
            raise Misfit(f"{path} has more lines than the patch deletes")
        return Entry(_mode(diff, old), self.repo.objects.write("blob", b"".join(new)))

    def _with_hunks(self, path: str, lines: Lines, hunks: Sequence[DiffHunk]) -> Lines:
        """Where the context differs, the file's own lines stay."""
        result, done, offset = Lines(), 0, 0
        for number, hunk in enumerate(hunks, 1):
            for fuzz in range(_FUZZ + 1):
                if (place := _locate(lines, hunk, hunk.start + offset, done, fuzz)) is not None:
                    break
            else:
                raise Misfit(f"hunk {number} does not fit {path}, at line {hunk.start + 1}")
            offset = place - hunk.start
            self.fuzzy, self.moved = self.fuzzy or fuzz > 0, self.moved or offset != 0
            for row in hunk.rows:
                if row.startswith(b"+"):
                    result += [*lines[done:place], row[1:]]
                    done = place
                    continue
                if row.startswith(b"-"):
                    result += lines[done:place]
                    done = place + 1
                place += 1
        result += lines[done:]
        return [*(line if line.endswith(b"\n") else line + b"\n" for line in result[:-1]), *result[-1:]]

    def _named(self, diff: FileDiff) -> Lines | None:
        """The file that it was made for, if it has none or git's diff names one that is here."""
        if not diff.old:
            return []
        blob = self.repo.objects.info(named) if (named := _named_blob(diff)) else None
        return lines_of(self.repo.objects.read(blob.oid)) if blob and blob.kind == "blob" else None

    def _by_git(self, diff: FileDiff, source: str, target: str) -> Entry | None:
        """Git's own notation for binary files and submodules."""
        repo, env = self.repo, {"GIT_INDEX_FILE": str(self.repo.spare_index())}
        if old := self._at(source):
            repo.run("update-index", "--add", "--cacheinfo", f"{old.mode},{old.oid},{source}", env=env)
        strip, reverse, directory = self.options
        options = [f"-p{strip}"]
        if reverse:
            options.append("-R")
        if directory:
            options.append(f"--directory={directory}")
        done = repo.attempt("apply", "--cached", *options, stdin=diff.head + diff.body, env=env)
        if done.returncode:
            raise Misfit(readable(done.stderr).rpartition("\n")[2].removeprefix("error: "))
        return trees.entry_at(repo, repo.text("write-tree", "--missing-ok", env=env), target)


def _named_blob(diff: FileDiff) -> str:
    """The start of the id that git's diff has for the old file, or nothing."""
    found = re.match(r"[0-9a-f]{4,}(?=\.\.)", diff.facts.get("index", ""))
    return found[0] if found else ""


def _has_change(diff: FileDiff, lines: Lines) -> bool:
    """Lines that a hunk only removes are missing in many places, so it must fit at its very own."""

    def is_there(undone: DiffHunk) -> bool:
        place = _locate(lines, undone, undone.start, 0, 0) if undone.old else None
        return place is not None and (place == undone.start or any(row[:1] == b"-" for row in undone.rows))

    return bool(diff.hunks) and "new mode" not in diff.facts and all(map(is_there, _reversed(diff).hunks))


def _made_for(diff: FileDiff, lines: Lines) -> Lines:
    """The file with each hunk's old lines where they fit best."""
    base, done = Lines(), 0
    for hunk in diff.hunks:
        start, end = _likest(lines, hunk.old, done, hunk.start)
        base, done = base + lines[done:start] + hunk.old, end
    return base + lines[done:]


def _old_mode(diff: FileDiff) -> str:
    stated = diff.facts.get("old mode") or diff.facts.get("deleted file mode") or diff.facts.get("index", "")
    return next((mode for mode in ("100755", "120000") if stated.endswith(mode)), trees.FILE)


def _with_crlf(diff: FileDiff) -> FileDiff:
    """For a file with such lines. Saving a whole patch with CRLF hides that its hunks had them."""
    rows = [row for hunk in diff.hunks for row in hunk.rows]
    if any(row.endswith(b"\r\n") for row in rows) or all(row.startswith(b"+") for row in rows):
        return diff
    hunks = [hunk._replace(rows=[row.replace(b"\n", b"\r\n") for row in hunk.rows]) for hunk in diff.hunks]
    return replace(diff, hunks=hunks)


def _mode(diff: FileDiff, old: Entry | None) -> str:
    """One that git can store."""
    mode = diff.facts.get("new mode") or diff.facts.get("new file mode") or (old.mode if old else trees.FILE)
    if mode == "120000":
        return mode
    return "100755" if re.search("[1357]..$", mode) else trees.FILE


def _locate(lines: Lines, hunk: DiffHunk, expected: int, done: int, fuzz: int) -> int | None:
    """The place nearest to `expected` whose first change is not before `done`.

    A hunk with less context at one end was at that end of the file, and must be there still.
    """
    old = hunk.old
    if not old:
        return min(max(expected, done), len(lines))
    above, below = (
        len(list(takewhile(lambda row: row.startswith(b" "), rows)))
        for rows in (hunk.rows, reversed(hunk.rows))
    )
    context, last = max(above, below), len(lines) - len(old)
    if fuzz > context:
        return None
    skip_above, skip_below = fuzz + above - context, fuzz + below - context
    places: Sequence[int] = range(max(done - above, 0), last + max(skip_below, 0) + 1)
    if skip_above < 0 and hunk.start == 0:
        places = [place for place in places[:1] if place == 0 and (skip_below >= 0 or last == 0)]
    elif skip_below < 0:
        places = [last] if last in places else []
    start, end = max(skip_above, 0), len(old) - max(skip_below, 0)
    wanted = old[start:end]
    if expected in places and lines[expected + start : expected + end] == wanted:
        return expected
    fitting = (p for p in places if lines[p + start : p + start + 1] == wanted[:1] or not wanted)
    return min(
        (p for p in fitting if lines[p + start : p + end] == wanted),
        key=lambda p: (abs(p - expected), -p),
        default=None,
    )


def _likest(lines: Lines, old: Lines, done: int, expected: int) -> tuple[int, int]:
    """The lines that stand where `old` stood. If half of them have changed, only the likeliest place."""
    telling = {line for line in old if line.strip()}
    scores = {
        start: len(telling.intersection(lines[start : start + len(old)]))
        for start in range(done, len(lines))
        if lines[start] in telling
    }
    usual = min(max(expected, done), len(lines))
    best = max(scores, key=lambda start: (scores[start], -abs(start - expected)), default=usual)
    if not scores or 2 * scores[best] < len(telling):
        return best, best
    first = max(best - len(old), done)
    around = lines[first : best + 2 * len(old)]
    *blocks, _ = SequenceMatcher(None, old, around, autojunk=False).get_matching_blocks()
    start, end = blocks[0].b - blocks[0].a, blocks[-1].b + len(old) - blocks[-1].a
    return max(first + start, done), min(first + end, len(lines))


def _reversed(diff: FileDiff) -> FileDiff:
    signs, hunks, shift = bytes.maketrans(b"+-", b"-+"), [], 0
    for hunk in diff.hunks:
        hunks.append(
            DiffHunk(
                hunk.start + shift, [row[:1].translate(signs) + row[1:] for row in hunk.rows], hunk.heading
            )
        )
        shift += len(hunk.new) - len(hunk.old)
    pairs = [("old mode", "new mode"), ("new file mode", "deleted file mode"), ("rename from", "rename to")]
    opposite = {one: other for pair in pairs for one, other in (pair, pair[::-1])}
    facts = {opposite.get(name, name): value for name, value in diff.facts.items() if name != "index"}
    return replace(diff, old=diff.new, new=diff.old, facts=facts, hunks=hunks)
