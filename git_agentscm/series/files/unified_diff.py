"""A patch file, cut into its header, each file's diff and its end. Every byte is in one of the parts."""

import codecs
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from git_agentscm.git.merging.hunks import Lines, lines_of

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")
_EXTENDED = re.compile(
    rb"(index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index)"
    rb" (.*)"
)
# What tools write above the names of a file.
_PREAMBLE = (b"Index: ", b"====", b"diff ", b"index ", b"RCS file: ", b"retrieving revision ")
_BINARY = re.compile(rb"(?:Binary files|Files) (.*) and (.*) differ$")
_QUOTED = rb'"(?:[^"\\]|\\.)*"'
# `diff -N` dates a file that does not exist to the start of 1970, in any time zone.
_EPOCH = rb"(1970-01-01|1969-12-31) \d\d:\d\d:00|Jan +1 \d\d:\d\d:00 1970"


class BadPatchFile(ValueError):
    """Its text completes a sentence about the patch file."""


class DiffHunk(NamedTuple):
    """Each of `rows` begins with a space, a plus or a minus. `start` counts the old lines before it."""

    start: int
    rows: Lines
    heading: bytes

    @property
    def old(self) -> Lines:
        return [row[1:] for row in self.rows if not row.startswith(b"+")]

    @property
    def new(self) -> Lines:
        return [row[1:] for row in self.rows if not row.startswith(b"-")]

    @property
    def has_context(self) -> bool:
        return any(row.startswith(b" ") for row in self.rows)


@dataclass
class FileDiff:
    """`old` and `new` are the names as they are written, and None if the file does not exist on that side.

    `between` is any text after the diff before it, `head` has the names, and `facts` are git's further lines.
    """

    between: bytes = b""
    head: bytes = b""
    body: bytes = b""
    old: str | None = None
    new: str | None = None
    is_gits: bool = False
    facts: dict[str, str] = field(default_factory=dict)
    hunks: list[DiffHunk] = field(default_factory=list)

    @property
    def needs_git(self) -> bool:
        """GNU patch knows neither binary files nor submodules."""
        return self.body.startswith(b"GIT binary") or any(
            "160000" in each.split() for each in self.facts.values()
        )

    @property
    def old_blob(self) -> str:
        """The start of the id that git's diff has for the old file, or nothing."""
        found = re.match(r"[0-9a-f]{4,}(?=\.\.)", self.facts.get("index", ""))
        return found[0] if found else ""


class PatchText(NamedTuple):
    header: bytes
    files: list[FileDiff]
    footer: bytes


def parse(text: bytes) -> PatchText:
    """Raises BadPatchFile."""
    rows, files, at, done = lines_of(text), list[FileDiff](), 0, 0
    while at < len(rows):
        if not _begins(rows, at):
            if (binary := _BINARY.match(rows[at])) and (files or _is_above_a_diff(rows, at)):
                raise _binary(binary)
            at += 1
            continue
        start = at
        while start > done and rows[start - 1].startswith(_PREAMBLE):
            start -= 1
        files.append(file := FileDiff(between=b"".join(rows[done:start])))
        at = _read_head(file, rows, at)
        done = _read_body(file, rows, at)
        file.head, file.body, at = b"".join(rows[start:at]), b"".join(rows[at:done]), done
    if not files:
        if re.search(rb"(?m)^(\*{15}|@@ -\d|\d[\d,]*[acd]\d[\d,]*\n[<>] )", text):
            raise BadPatchFile("is not a unified diff with file names")
        return PatchText(text, [], b"")
    header, files[0].between = files[0].between, b""
    footer = b"".join(rows[done:])
    if stray := re.search(rb"(?m)^(\*{15}|@@ -\d.*)", b"".join([*(file.between for file in files), footer])):
        raise BadPatchFile(
            f"has a hunk that belongs to no file of a unified diff: {os.fsdecode(stray[0])[:60]}"
        )
    return PatchText(header, files, footer)


def joined(diffs: Sequence[FileDiff]) -> bytes:
    """Without the text around them."""
    return b"".join((diff.head + diff.body).removesuffix(b"\n") + b"\n" for diff in diffs)


def _begins(rows: Lines, at: int) -> bool:
    first, second, third = [*rows[at : at + 3], b"", b""][:3]
    if first.startswith(b"diff --git "):
        return bool(_EXTENDED.match(second)) or second.startswith(b"--- ")
    return first.startswith(b"--- ") and second.startswith(b"+++ ") and third.startswith(b"@@ -")


def _is_above_a_diff(rows: Lines, at: int) -> bool:
    """A description may well speak of binary files that differ."""
    following = b"".join(rows[at + 1 : at + 2])
    return (
        not following
        or following.startswith((*_PREAMBLE, b"--- ", b"Binary files "))
        or rows[at - 1].startswith(b"diff ")
    )


def _binary(found: re.Match[bytes]) -> BadPatchFile:
    name = os.fsdecode(found[1] if found[2] == b"/dev/null" else found[2])
    return BadPatchFile(f"says only that the binary file {name} differs; make it with `git diff --binary`")


def _read_head(file: FileDiff, rows: Lines, at: int) -> int:
    if rows[at].startswith(b"diff --git "):
        file.is_gits, names = True, rows[at].removeprefix(b"diff --git ").rstrip(b"\n")
        quoted = re.fullmatch(rb"(%s|\S+) (%s|\S+)" % (_QUOTED, _QUOTED), names)
        # With spaces in them, the two are alike unless further lines name them.
        halves = quoted.groups() if quoted else (names[: len(names) // 2], names[len(names) // 2 + 1 :])
        file.old, file.new = map(unquoted, halves)
        while (at := at + 1) < len(rows) and (fact := _EXTENDED.match(rows[at])):
            file.facts[fact[1].decode()] = unquoted(fact[2])
        file.old = None if "new file mode" in file.facts else file.old
        file.new = None if "deleted file mode" in file.facts else file.new
    old, new = [*rows[at : at + 2], b"", b""][:2]
    if old.startswith(b"--- ") and new.startswith(b"+++ "):
        file.old, file.new = _name(old), _name(new)
        return at + 2
    if binary := _BINARY.match(old):
        raise _binary(binary)
    return at


def _name(row: bytes) -> str | None:
    """None if the file does not exist."""
    written = row[4:].strip()
    if quoted := re.match(_QUOTED, written):
        name, date = quoted[0], written[quoted.end() :]
    else:
        # Git ends a name that has a space with a tab.
        name, _, date = written.partition(b"\t" if b"\t" in row[4:].lstrip() else b" ")
    if name == b"/dev/null" or re.search(_EPOCH, date):
        return None
    if b"\\" in name and not quoted:
        raise BadPatchFile(f"has the name {os.fsdecode(name)}: write it with / between folders")
    return unquoted(name.rstrip())


def unquoted(name: bytes) -> str:
    if re.fullmatch(_QUOTED, name):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1", "replace")
    return os.fsdecode(name)


def _read_body(file: FileDiff, rows: Lines, at: int) -> int:
    if rows[at : at + 1] == [b"GIT binary patch\n"]:
        at += 1
        while at < len(rows) and rows[at].startswith((b"literal ", b"delta ")):
            at = rows.index(b"\n", at) + 1 if b"\n" in rows[at:] else len(rows)
        return at
    while at < len(rows) and (found := _HUNK.match(rows[at])):
        old, new = (1 if count is None else int(count) for count in (found[2], found[4]))
        hunk = DiffHunk(max(int(found[1]) - 1, 0) if old else int(found[1]), [], found[5])
        at = _read_rows(hunk, rows, at + 1, old, new)
        file.hunks.append(hunk)
    return at


def _read_rows(hunk: DiffHunk, rows: Lines, at: int, old: int, new: int) -> int:
    first = at
    while at < len(rows) and (old or new or rows[at].startswith(b"\\")):
        # An editor may have taken the space from a line that has no more, or that goes on with a tab.
        row = b" " + rows[at] if rows[at][:1] in b"\n\t" else rows[at]
        if row.startswith(b"\\") and hunk.rows:
            hunk.rows[-1] = hunk.rows[-1].removesuffix(b"\n")
        elif row[:1] in b" +-":
            old, new = old - (row[:1] != b"+"), new - (row[:1] != b"-")
            hunk.rows.append(row if row.endswith(b"\n") else row + b"\n")
        else:
            break
        at += 1
    # Blank lines at the very end are often cut off.
    if at == len(rows) and 0 < old == new <= 3:
        hunk.rows.extend([b" \n"] * old)
    elif old or new or b"".join(rows[at : at + 1]).startswith(b"+"):
        raise BadPatchFile(f"has a hunk at line {first} whose length does not match its @@ line")
    return at
